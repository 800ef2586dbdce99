//! A message's unknown fields.

use prost::Message as _;
use prost_reflect::{DynamicMessage, Value as Dynamic};

use super::Message;
use super::build::cannot_hold;
use crate::error::Result;
use crate::schema::MessageDef;
use crate::view::Document;
use crate::wire::{UnknownField, Writer};

impl Message {
    /// The records that the type has no field for, grouped by number.
    pub fn unknown_fields(&self) -> impl Iterator<Item = UnknownField<'_>> {
        self.view().unknown_fields()
    }

    /// Adds an unknown field. Its number must not be that of a known one.
    pub fn push_unknown_field(&mut self, field: UnknownField<'_>) -> Result<()> {
        let def = self.home.schema.def(self.ty);
        // The parser holds groups to the depth limit, and a trial keeps a failure from leaving half a field.
        Document::parse_at(&self.home.schema, def, encoded(def, &field)?.into(), 0)?;
        add_unknown(def, &mut Message::new(&self.message_type()).dynamic, &field)?;
        add_unknown(def, &mut self.dynamic, &field)
    }

    /// Replaces this message's own unknown fields. With none, it discards them.
    pub fn set_unknown_fields<'f>(&mut self, fields: impl IntoIterator<Item = UnknownField<'f>>) -> Result<()> {
        let mut checked = Message::new(&self.message_type());
        fields.into_iter().try_for_each(|field| checked.push_unknown_field(field))?;
        self.dynamic.take_unknown_fields().for_each(drop);
        checked
            .unknown_fields()
            .try_for_each(|field| add_unknown(self.home.schema.def(self.ty), &mut self.dynamic, &field))
    }

    /// Discards the unknown fields of this message and of every message in it, and gives their number.
    pub fn discard_unknown_fields(&mut self) -> usize {
        discard(&mut self.dynamic)
    }
}

fn encoded(def: &MessageDef, field: &UnknownField<'_>) -> Result<Vec<u8>> {
    if let Some(known) = def.field_numbered(field.number()) {
        return Err(cannot_hold(&format!(
            "an unknown field with the number {} of {}.{}",
            known.number, def.full_name, known.name
        )));
    }
    let mut out = Writer::default();
    field.write(&mut out, false);
    Ok(out.finish())
}

/// `merge` is the only way in for an unknown field.
pub(super) fn add_unknown(def: &MessageDef, message: &mut DynamicMessage, field: &UnknownField<'_>) -> Result<()> {
    message.merge(&encoded(def, field)?[..]).map_err(|_| cannot_hold("unknown groups nested this deep"))
}

fn discard(message: &mut DynamicMessage) -> usize {
    fn inside(value: &mut Dynamic) -> usize {
        match value {
            Dynamic::Message(message) => discard(message),
            Dynamic::List(elements) => elements.iter_mut().map(inside).sum(),
            Dynamic::Map(entries) => entries.values_mut().map(inside).sum(),
            _ => 0,
        }
    }
    message.take_unknown_fields().count()
        + message.fields_mut().map(|(_, value)| inside(value)).sum::<usize>()
        + message.extensions_mut().map(|(_, value)| inside(value)).sum::<usize>()
}

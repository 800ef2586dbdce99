//! A message's unknown fields.

use prost::Message as _;
use prost_reflect::{DynamicMessage, Value as Dynamic};

use super::Message;
use super::cursor::MessageMut;
use super::store::Store;
use super::vet::cannot_hold;
use crate::error::Result;
use crate::schema::{MessageDef, Schema};
use crate::view::{Document, Raw, Stub, View};
use crate::wire::{UnknownField, UnknownValue, Writer};

impl Message {
    /// Adds an unknown field.
    ///
    /// # Errors
    ///
    /// If its number is that of a known field, or it is a group that nests past the depth limit.
    pub fn push_unknown_field(&mut self, field: UnknownField<'_>) -> Result<()> {
        self.as_cursor().push_unknown_field(field)
    }

    /// Replaces this message's own unknown fields. With none, it discards them.
    ///
    /// # Errors
    ///
    /// As [`Message::push_unknown_field`].
    pub fn set_unknown_fields<'f>(&mut self, fields: impl IntoIterator<Item = UnknownField<'f>>) -> Result<()> {
        self.as_cursor().set_unknown_fields(fields)
    }

    /// Discards the unknown fields of this message and of every message in it, and gives their number.
    ///
    /// It takes a pass over the message, and opens only the way to those that it finds.
    pub fn discard_unknown_fields(&mut self) -> usize {
        self.as_cursor().discard_unknown_fields()
    }
}

impl MessageMut<'_> {
    /// Adds an unknown field.
    ///
    /// # Errors
    ///
    /// As [`Message::push_unknown_field`].
    pub fn push_unknown_field(&mut self, field: UnknownField<'_>) -> Result<()> {
        self.check_new_unknown(&field)?;
        add_vetted_unknown(self.opened(), &field);
        Ok(())
    }

    /// Replaces this message's own unknown fields. With none, it discards them.
    ///
    /// # Errors
    ///
    /// As [`Message::push_unknown_field`].
    pub fn set_unknown_fields<'f>(&mut self, fields: impl IntoIterator<Item = UnknownField<'f>>) -> Result<()> {
        let fields: Vec<_> = fields.into_iter().collect();
        fields.iter().try_for_each(|field| self.check_new_unknown(field))?;
        let message = self.opened();
        message.take_unknown_fields().for_each(drop);
        fields.iter().for_each(|field| add_vetted_unknown(message, field));
        Ok(())
    }

    /// Discards the unknown fields of this message and of every message in it, and gives their number.
    pub fn discard_unknown_fields(&mut self) -> usize {
        self.store.backing.before_write();
        discard(self.store, self.store.def(self.ty), self.value)
    }

    fn opened(&mut self) -> &mut DynamicMessage {
        self.store.backing.before_write();
        self.store.open_message(self.store.def(self.ty), self.value)
    }

    fn check_new_unknown(&self, field: &UnknownField<'_>) -> Result<()> {
        let def = self.store.def(self.ty);
        check_number(def, field)?;
        // The parser holds groups to the depth limit.
        Document::parse_at(self.store.schema(), def, encoded(field).into(), self.depth)?;
        check_unknown(self.store.schema(), def, field)
    }
}

fn check_number(def: &MessageDef, field: &UnknownField<'_>) -> Result<()> {
    let Some(known) = def.field_numbered(field.number()) else { return Ok(()) };
    Err(cannot_hold(&format!("an unknown field with the number {} of {}.{}", known.number, def.full_name, known.name)))
}

/// Whether a `DynamicMessage` of type `def` can hold `field`.
pub(super) fn check_unknown(schema: &Schema, def: &MessageDef, field: &UnknownField<'_>) -> Result<()> {
    check_number(def, field)?;
    if let UnknownValue::Group(_) = field.value() {
        // prost has a depth limit of its own, which only a trial shows.
        let mut trial = DynamicMessage::new(def.reflected(schema).message.clone());
        trial.merge(&encoded(field)[..]).map_err(|_| cannot_hold("unknown groups nested this deep"))?;
    }
    Ok(())
}

/// `merge` is the only way in for an unknown field.
pub(super) fn add_vetted_unknown(message: &mut DynamicMessage, field: &UnknownField<'_>) {
    message.merge(&encoded(field)[..]).expect("`check_unknown` has passed the field");
}

fn encoded(field: &UnknownField<'_>) -> Vec<u8> {
    let mut out = Writer::default();
    field.write(&mut out, false);
    out.finish()
}

fn discard(store: &Store, def: &MessageDef, value: &mut Dynamic) -> usize {
    let was_stub = Stub::of(value).is_some();
    if was_stub && !has_unknown_below(store.backing.view(def, value)) {
        return 0;
    }
    let mut count = store.open_message(def, value).take_unknown_fields().count();
    for field in &def.fields {
        let Some(child) = store.backing.default_view(def).field(field).held().child() else { continue };
        if store.backing.view(def, value).raw(field).is_none() {
            continue;
        }
        let held = store.field_mut(field, value);
        count += match (field.is_repeated(), store.def(field.message.unwrap_or(child.id)).is_map_entry) {
            (false, _) => discard(store, child, held),
            (true, false) => {
                store.open_list(field, held).iter_mut().map(|element| discard(store, child, element)).sum()
            }
            (true, true) => store.open_map(field, held).values_mut().map(|value| discard(store, child, value)).sum(),
        };
    }
    if was_stub && store.is_crowded() {
        store.finish(def, value);
    }
    count
}

fn has_unknown_below(view: View<'_>) -> bool {
    let inside = |raw: Raw<'_>| match raw {
        Raw::Message(view) => has_unknown_below(view),
        Raw::List(list) => list.field().kind().is_message() && list.messages().any(has_unknown_below),
        Raw::Map(map) => map.unordered().any(has_unknown_below),
        Raw::Bits(_) | Raw::Bytes(_) => false,
    };
    view.is_unusual() && (view.has_unknown_fields() || view.raw_fields().any(|(_, raw)| inside(raw)))
}

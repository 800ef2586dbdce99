//! Reading messages: [`Document`], and the [`View`] that every consumer is written against.
//!
//! Only this folder knows whether a view reads an index or a `DynamicMessage`.

mod backing;
mod caches;
mod copy;
mod declared;
mod document;
mod encode;
mod fields;
mod from_value;
mod iter;
mod key_order;
mod list;
mod map;
mod order;
mod output;
mod raw;
mod required;
mod stub;
mod survey;
mod value;

use prost_reflect::{DynamicMessage, MapKey};

pub(crate) use backing::Backing;
pub use document::Document;
pub(crate) use encode::{write_element, write_field};
pub use from_value::FromValue;
pub(crate) use from_value::Sealed;
pub use iter::MapIter;
pub(crate) use list::RawElements;
pub use list::{List, ListIter};
pub use map::Map;
pub(crate) use order::{cmp_raw, hash_raw, ordered_by_content};
pub(crate) use output::Output;
pub(crate) use raw::{Key, Raw, number_of_dynamic};
pub(crate) use stub::Stub;
pub use value::Value;

use crate::error::{Error, Result};
use crate::index::Slot;
use crate::schema::{Field, FieldDef, MessageDef, MessageType, Schema};
use crate::wire::{Records, UnknownField};

/// A message to read, borrowed from a [`Document`] or a [`Message`](crate::Message).
///
/// Views are equal, ordered and hashed by content, whatever they borrow from and however it was encoded. `Display`
/// is text format.
///
/// ```
/// use tfreflect::{Document, Schema};
///
/// let node = Document::parse(&Schema::tensorflow().message("NodeDef")?, b"\x0a\x01x\x12\x03Add".to_vec())?;
/// let fields: Vec<String> = node.view().fields().map(|(field, value)| format!("{} {value}", field.name())).collect();
/// assert_eq!(fields, [r#"name "x""#, r#"op "Add""#]);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct View<'a> {
    backing: &'a Backing,
    def: &'a MessageDef,
    node: Node<'a>,
}

#[derive(Clone, Copy)]
enum Node<'a> {
    /// With no slots, this is any type's default message.
    Indexed(&'a [Slot]),
    Dynamic(&'a DynamicMessage),
    DynamicEntry(&'a MapKey, &'a prost_reflect::Value),
}

impl<'a> View<'a> {
    /// The default message of another type of the same schema.
    #[inline]
    pub(crate) fn empty(&self, def: &'a MessageDef) -> Self {
        View { backing: self.backing, def, node: Node::Indexed(&[]) }
    }

    /// The message's type.
    pub fn message_type(&self) -> MessageType {
        self.schema().message_type(self.def.id)
    }

    /// The schema of the message's type.
    #[inline]
    pub fn schema(&self) -> &'a Schema {
        &self.backing.schema
    }

    /// The fields that are set, by number, with their values.
    #[inline]
    pub fn fields(&self) -> impl Iterator<Item = (Field<'a>, Value<'a>)> + use<'a> {
        fields::Fields(self.raw_fields())
    }

    /// The case of the oneof `name` that is set, with its value.
    ///
    /// # Errors
    ///
    /// If the type has no such oneof.
    pub fn oneof(&self, name: &str) -> Result<Option<(Field<'a>, Value<'a>)>> {
        let index = self.def.oneof_named(name).ok_or_else(|| {
            Error::not_found(format!("{} has no oneof `{name}`", self.def.full_name))
                .suggesting(name, self.def.oneofs.iter().map(String::as_str))
        })?;
        Ok(self.fields().find(|(field, _)| field.def.oneof == Some(index)))
    }

    /// The records that the type has no field for: in wire order from a [`Document`], grouped by number from a
    /// [`Message`](crate::Message).
    pub fn unknown_fields(&self) -> impl Iterator<Item = UnknownField<'a>> + use<'a> {
        let slots = self.unknown_slots();
        let mut encoded = Vec::new();
        if let Node::Dynamic(message) = self.node {
            // prost-reflect keeps their values private, but will encode them.
            message.unknown_fields().for_each(|field| field.encode(&mut encoded));
        }
        let owned: Vec<_> = Records::trusted(&encoded).map(UnknownField::into_owned).collect();
        let bytes = &self.backing.bytes;
        slots.iter().map(|slot| slot.to_unknown(bytes)).chain(owned)
    }

    /// Whether no field is set, known or unknown.
    pub fn is_empty(&self) -> bool {
        self.raw_fields().next().is_none() && !self.has_unknown_fields()
    }

    #[inline(always)]
    pub(crate) fn has_unknown_fields(&self) -> bool {
        #[inline(never)]
        fn in_dynamic(message: &DynamicMessage) -> bool {
            message.unknown_fields().next().is_some()
        }
        match self.node {
            Node::Indexed(slots) => slots.last().is_some_and(|slot| slot.is_unknown()),
            Node::Dynamic(message) => in_dynamic(message),
            Node::DynamicEntry(..) => false,
        }
    }

    fn unknown_slots(&self) -> &'a [Slot] {
        match self.node {
            Node::Indexed(slots) => &slots[slots.partition_point(|slot| !slot.is_unknown())..],
            _ => &[],
        }
    }

    #[inline]
    pub(crate) fn def(&self) -> &'a MessageDef {
        self.def
    }

    /// One of this message's fields, as the public API shows it.
    #[inline]
    pub(crate) fn field(&self, def: &'a FieldDef) -> Field<'a> {
        Field::new(self.schema(), def)
    }

    /// Tells this message from every other that has a field set, for as long as it is borrowed.
    pub(crate) fn address(&self) -> usize {
        match self.node {
            Node::Indexed([]) => 0,
            Node::Indexed(slots) => slots.as_ptr().addr(),
            Node::Dynamic(message) => std::ptr::from_ref(message).addr(),
            Node::DynamicEntry(key, _) => std::ptr::from_ref(key).addr(),
        }
    }

    /// All the input of the document that this is a part of; nothing for an opened part of a `Message`.
    #[inline]
    pub(crate) fn source(&self) -> &'a bytes::Bytes {
        &self.backing.bytes
    }

    /// Reads `bytes`, which lie in this message, as one of type `def` at `depth`. Its index lives as long as the view.
    pub(crate) fn embedded(&self, def: &MessageDef, bytes: &'a [u8], depth: u32) -> Result<View<'a>> {
        Ok(self.backing.embedded(def, bytes, depth)?.view())
    }

    /// Like [`View::embedded`], for a message that is needed only for a moment.
    pub(crate) fn parse_embedded(&self, def: &MessageDef, bytes: &[u8], depth: u32) -> Result<Document> {
        self.backing.parse_part(def, bytes, depth)
    }

    /// The type and the contents of an `Any`, unless this is none. The type is `None` if the schema lacks it.
    pub(crate) fn any_parts(&self) -> Option<(&'a str, Option<&'a MessageDef>, &'a [u8])> {
        let [url, value] = &self.def.is_any().then_some(&self.def.fields)?[..] else { return None };
        let url = std::str::from_utf8(self.raw_or_default(url).bytes()).ok()?;
        Some((url, self.schema().def_at_url(url), self.raw_or_default(value).bytes()))
    }

    /// The message inside this `google.protobuf.Any`. The first call parses it.
    ///
    /// # Errors
    ///
    /// If this is no `Any`, the schema lacks the type that it names, or its bytes are damaged.
    pub fn unpack(&self) -> Result<View<'a>> {
        match self.any_parts() {
            Some((_, Some(def), bytes)) => self.embedded(def, bytes, 1),
            Some((url, None, _)) => Err(Error::not_found(format!("the schema has no type for the URL `{url}`"))),
            None => Err(Error::mismatch(format!("{} is not an Any, so it cannot be unpacked", self.def.full_name))),
        }
    }

    /// The records of `field` in the input, if it has some and they are all there is to it.
    fn records_of(&self, field: &FieldDef) -> Option<impl Iterator<Item = &'a [u8]> + use<'a>> {
        let backing = self.backing;
        let slots = self.slots_of(field);
        let is_whole = !slots.is_empty() && slots.iter().all(|slot| slot.record_start().is_some());
        is_whole.then(|| slots.iter().filter_map(|&slot| backing.record(slot)))
    }

    /// Writes `field` as the input had it where it can, else canonically.
    pub(crate) fn copy_field(&self, field: &FieldDef, out: &mut impl Output) {
        if let Some(records) = self.records_of(field) {
            records.for_each(|record| out.raw(record));
        } else if let Some(raw) = self.raw(field) {
            write_field(field, raw, out);
        }
    }
}

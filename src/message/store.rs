//! A message's storage: opens stubs on the way to a write, and turns finished values back into stubs.

use std::collections::HashMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use prost_reflect::{DynamicMessage, MapKey, Value as Dynamic};

use super::convert::{Converter, Parts};
use super::vet::{not_utf8, vet};
use crate::edit::{Destination, Extent, Outline, ToValue};
use crate::error::Result;
use crate::schema::{Field, FieldDef, Kind, MessageDef, Schema, Shape, TypeId};
use crate::view::{Backing, Document, Raw, Stub, Value, View};

const JUST_OPENED: &str = "the value was opened just now";

/// Names a field without borrowing its schema, which a cursor holds mutably along with the rest of the store.
#[derive(Clone, Copy)]
pub(super) struct FieldId {
    owner: TypeId,
    index: u32,
}

impl From<&FieldDef> for FieldId {
    #[inline]
    fn from(field: &FieldDef) -> Self {
        FieldId { owner: field.owner, index: field.index }
    }
}

pub(super) struct Store {
    pub(super) backing: Backing,
    /// Whether there are no stubs, and none are to be made, so that `as_dynamic` costs nothing.
    pub(super) stays_open: bool,
    /// How many messages have been opened. Only writes count them, but through a shared borrow.
    opened: AtomicUsize,
}

impl Store {
    /// A larger message stays open when it is finished: its parts are stubs already, and its `Bytes` are not copied.
    const MAX_FINISHED_SIZE: usize = 64 << 10;
    /// Past this many, some 70 MB, an edit of many messages closes each again when it is done with it.
    const MAX_OPENED: usize = 100_000;

    #[inline]
    pub(super) fn new(backing: Backing) -> Self {
        Store { backing, stays_open: false, opened: AtomicUsize::new(0) }
    }

    #[inline]
    pub(super) fn schema(&self) -> &Schema {
        &self.backing.schema
    }

    #[inline]
    pub(super) fn def(&self, id: TypeId) -> &MessageDef {
        self.schema().def(id)
    }

    #[inline]
    pub(super) fn field(&self, id: FieldId) -> Field<'_> {
        Field::new(self.schema(), &self.def(id.owner).fields[id.index as usize])
    }

    #[inline]
    fn converter(&self, parts: Parts) -> Converter<'_> {
        Converter { backing: &self.backing, parts }
    }

    /// Opens `value`, a message of type `def`, by one level.
    #[inline]
    pub(super) fn open_message<'v>(&self, def: &MessageDef, value: &'v mut Dynamic) -> &'v mut DynamicMessage {
        if let Some(stub) = Stub::of(value) {
            *value = Dynamic::Message(self.opened_stub(def, stub, value));
        }
        value.as_message_mut().expect(JUST_OPENED)
    }

    fn opened_stub(&self, def: &MessageDef, stub: Stub<'_>, value: &Dynamic) -> DynamicMessage {
        self.opened.store(self.opened.load(Relaxed) + 1, Relaxed);
        match stub {
            Stub::Indexed(_) => self.converter(Parts::Indexed).message(self.backing.view(def, value)),
            Stub::Encoded(bytes) => self.converter(Parts::Encoded).message(self.backing.index_stub(def, bytes).view()),
        }
    }

    /// What `message` holds for `field`, which is set to its default first if need be. The rest of its oneof is cleared.
    #[inline]
    pub(super) fn field_mut<'v>(&self, field: &FieldDef, message: &'v mut Dynamic) -> &'v mut Dynamic {
        let def = self.def(field.owner);
        def.reflected(self.schema()).fields[field.index as usize].stored_mut(self.open_message(def, message))
    }

    /// Puts `new` into `field` of `message`.
    #[inline]
    pub(super) fn set_field(&self, field: &FieldDef, message: &mut Dynamic, new: Dynamic) {
        // A oneof is often all that its message has, as in an `AttrValue`. Opening that would cost ten times as much.
        if field.oneof.is_some()
            && field.kind.is_numeric()
            && matches!(Stub::of(message), Some(Stub::Indexed(slots)) if slots.is_empty())
        {
            *message = self.backing.stub_of_number(field, Raw::from_dynamic(&self.backing, field, &new).bits());
        } else if self.counts_as_unset(field, &new) {
            // To `DynamicMessage`'s own `==`, a stored zero differs from none.
            self.clear_field(field, message);
        } else {
            *self.field_mut(field, message) = new;
        }
    }

    #[inline]
    fn counts_as_unset(&self, field: &FieldDef, value: &Dynamic) -> bool {
        match field.shape {
            Shape::Explicit => false,
            Shape::Implicit => Raw::from_dynamic(&self.backing, field, value).is_zero(),
            Shape::List | Shape::Map => Raw::from_repeated(&self.backing, field, value).is_zero(),
        }
    }

    pub(super) fn clear_field(&self, field: &FieldDef, message: &mut Dynamic) {
        let def = self.def(field.owner);
        def.reflected(self.schema()).fields[field.index as usize].clear(self.open_message(def, message));
    }

    /// Opens `value`, the whole of `field`. Messages in it stay stubs.
    #[inline]
    pub(super) fn open_list<'v>(&self, field: &FieldDef, value: &'v mut Dynamic) -> &'v mut Vec<Dynamic> {
        self.open_repeated(field, value);
        value.as_list_mut().expect(JUST_OPENED)
    }

    /// Opens `value`, the whole of `field`. Messages in it stay stubs.
    #[inline]
    pub(super) fn open_map<'v>(&self, field: &FieldDef, value: &'v mut Dynamic) -> &'v mut HashMap<MapKey, Dynamic> {
        self.open_repeated(field, value);
        value.as_map_mut().expect(JUST_OPENED)
    }

    #[inline]
    fn open_repeated(&self, field: &FieldDef, value: &mut Dynamic) {
        if Stub::of(value).is_some() {
            *value = self.converter(Parts::Indexed).value(field, Raw::from_repeated(&self.backing, field, value));
        }
    }

    /// The default of a single value or element of `field`.
    #[inline]
    pub(super) fn default_element(&self, field: &FieldDef) -> Dynamic {
        match field.message {
            Some(id) if self.stays_open => {
                Dynamic::Message(DynamicMessage::new(self.def(id).reflected(self.schema()).message.clone()))
            }
            Some(_) => Stub::EMPTY,
            None => self.def(field.owner).reflected(self.schema()).fields[field.index as usize].default.clone(),
        }
    }

    /// Turns `value`, a message of type `def` that is likely to be done with, into a stub.
    pub(super) fn finish(&self, def: &MessageDef, value: &mut Dynamic) {
        if self.stays_open || Stub::of(value).is_some() {
            return;
        }
        if let Some(stub) = self.backing.encoded_stub(self.backing.view(def, value), Self::MAX_FINISHED_SIZE) {
            *value = stub;
        }
    }

    /// Whether a message that an edit of many has just opened should be finished, to bound the memory.
    #[inline]
    pub(super) fn is_crowded(&self) -> bool {
        self.opened.load(Relaxed) > Self::MAX_OPENED
    }

    /// The whole of `field` or one of its elements, to keep. It must be vetted, and of this schema.
    #[inline]
    pub(super) fn keep(&self, field: &FieldDef, raw: Raw<'_>) -> Dynamic {
        self.keeper().value(field, raw)
    }

    /// The same for a message that may be in no field.
    pub(super) fn keep_message(&self, view: View<'_>) -> Dynamic {
        self.keeper().part(view)
    }

    #[inline]
    fn keeper(&self) -> Converter<'_> {
        self.converter(if self.stays_open { Parts::Opened } else { Parts::Encoded })
    }

    /// Whether `value`, a message of type `def`, is empty, without the cost of indexing a stub.
    pub(super) fn is_known_empty(&self, def: &MessageDef, value: &Dynamic) -> bool {
        !matches!(Stub::of(value), Some(Stub::Encoded(_))) && self.backing.view(def, value).is_empty()
    }

    /// Checks `value` for its destination, and gives it in the form to keep: a list or a map, unless it is for one value.
    #[inline]
    pub(super) fn checked(&self, to: Destination<'_>, value: &impl ToValue) -> Result<Dynamic> {
        let limits = self.schema().limits();
        limits.check_depth(to.depth)?;
        let field = to.field.def;
        match value.outline() {
            Outline::Shared(bytes) if to.extent == Extent::One && field.kind == Kind::Bytes => {
                limits.check_size(bytes.len() as u64)?;
                Ok(Dynamic::Bytes(bytes.clone()))
            }
            Outline::One(one) if to.extent == Extent::One => match (to.admit(one)?, one) {
                (Raw::Message(view), _) => self.checked_message(to, view),
                (Raw::Bytes(_), Value::String(text)) if field.kind == Kind::String => {
                    limits.check_size(text.len() as u64)?;
                    Ok(Dynamic::String(text.to_owned()))
                }
                (Raw::Bytes(bytes), _) if field.kind == Kind::String && std::str::from_utf8(bytes).is_err() => {
                    Err(not_utf8())
                }
                (raw, _) => {
                    limits.check_size(raw.bytes().len() as u64)?;
                    Ok(self.keep(field, raw))
                }
            },
            _ => self.parsed(to, value),
        }
    }

    fn checked_message(&self, to: Destination<'_>, view: View<'_>) -> Result<Dynamic> {
        let is_trusted =
            view.schema().shares_types_with(self.schema()) && !view.is_unusual() && !view.def().is_map_entry;
        let stub = (is_trusted && !self.stays_open).then(|| self.backing.encoded_stub(view, usize::MAX)).flatten();
        let Some(stub) = stub else { return self.parsed(to, &view) };
        let limits = self.schema().limits();
        limits.check_depth(to.depth + 1)?;
        // Each level takes at least two bytes, so a small message cannot be too deep.
        if let Some(Stub::Encoded(bytes)) = Stub::of(&stub)
            && bytes.len() / 2 > (limits.max_depth() - to.depth - 1) as usize
        {
            Document::parse_at(self.schema(), view.def(), bytes.clone(), to.depth + 1)?;
        }
        Ok(stub)
    }

    /// The way that takes any value: it is encoded, and the parser checks it.
    fn parsed(&self, to: Destination<'_>, value: &dyn ToValue) -> Result<Dynamic> {
        let mut checked = to.check(value)?;
        vet(&mut checked)?;
        let field = to.field.def;
        Ok(match checked.view().raw_or_default(field) {
            Raw::List(list) if to.extent == Extent::One => {
                list.raw_at(0).map_or_else(|| self.default_element(field), |element| self.keep(field, element))
            }
            raw => self.keep(field, raw),
        })
    }

    /// Appends `added` to `whole`. Both are the whole of `field`, a list or a map.
    pub(super) fn append(&self, field: &FieldDef, whole: &mut Dynamic, mut added: Dynamic) {
        match added {
            _ if Raw::from_repeated(&self.backing, field, whole).is_zero() => *whole = added,
            Dynamic::Map(entries) => self.open_map(field, whole).extend(entries),
            _ => self.open_list(field, whole).append(self.open_list(field, &mut added)),
        }
    }
}

impl Clone for Store {
    fn clone(&self) -> Self {
        Store { backing: self.backing.clone(), stays_open: self.stays_open, opened: self.opened.load(Relaxed).into() }
    }
}

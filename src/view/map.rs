//! The entries of a map field.

use std::collections::HashMap;

use prost_reflect::{MapKey, Value as Dynamic};
use smallvec::SmallVec;

use super::home::Home;
use super::raw::Key;
use super::value::Value;
use super::{Node, View};
use crate::schema::{Field, FieldDef, Kind, MessageDef};
use crate::wire::Slot;

/// The entries of a map field, borrowed. Of entries with the same key, the last one counts.
///
/// In a [`Document`](crate::Document) entries stay in wire order: [`Map::get`] scans them, and iterating sorts them.
#[derive(Clone, Copy)]
pub struct Map<'a> {
    home: &'a Home,
    field: &'a FieldDef,
    items: Items<'a>,
}

#[derive(Clone, Copy)]
enum Items<'a> {
    Slots(&'a [Slot]),
    Dynamic(&'a HashMap<MapKey, Dynamic>),
}

impl<'a> Map<'a> {
    #[inline]
    pub(super) fn indexed(home: &'a Home, field: &'a FieldDef, slots: &'a [Slot]) -> Self {
        Map { home, field, items: Items::Slots(slots) }
    }

    pub(super) fn dynamic(home: &'a Home, field: &'a FieldDef, entries: &'a HashMap<MapKey, Dynamic>) -> Self {
        Map { home, field, items: Items::Dynamic(entries) }
    }

    /// The field that holds the map.
    #[inline]
    pub fn field(&self) -> Field<'a> {
        Field::new(&self.home.schema, self.field)
    }

    /// The number of different keys.
    pub fn len(&self) -> usize {
        match self.items {
            Items::Slots(_) => self.entries().len(),
            Items::Dynamic(entries) => entries.len(),
        }
    }

    /// Whether there are no entries.
    #[inline]
    pub fn is_empty(&self) -> bool {
        match self.items {
            Items::Slots(slots) => slots.is_empty(),
            Items::Dynamic(entries) => entries.is_empty(),
        }
    }

    /// The value under `key`: a string, a bool or an integer of any width.
    pub fn get<'k>(&self, key: impl Into<Value<'k>>) -> Option<Value<'a>> {
        let (key_field, value_field) = self.field().entry_fields()?;
        let key = match (key.into(), key_field.kind()) {
            (Value::String(text), Kind::String) => Key::Text(text.as_bytes()),
            (Value::Bytes(text), Kind::String) => Key::Text(text),
            (Value::Bool(key), Kind::Bool) => Key::Bool(key),
            (key, kind) if kind.is_signed() => Key::Signed(key.integer()?.try_into().ok()?),
            (key, _) => Key::Unsigned(key.integer()?.try_into().ok()?),
        };
        Some(self.entry(key)?.entry_value().into_value(value_field.def))
    }

    /// The keys and their values, in order of key.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Value<'a>, Value<'a>)> + use<'a> {
        self.entries().map(|entry| {
            let fields = &entry.def.fields;
            (entry.entry_key().raw().into_value(&fields[0]), entry.entry_value().into_value(&fields[1]))
        })
    }

    /// The entries as messages with the fields `key` and `value`, in order of key.
    #[inline]
    pub fn entries(&self) -> impl ExactSizeIterator<Item = View<'a>> + use<'a> {
        let (map, def) = (*self, self.entry_def());
        let (mut indexed, mut dynamic) = (SmallVec::<[(u64, u32); 8]>::new(), SmallVec::<[_; 4]>::new());
        match self.items {
            Items::Slots(slots) => self.sort_slots(slots, &mut indexed),
            Items::Dynamic(entries) => {
                dynamic.extend(entries.iter().map(|(key, value)| (Key::from_dynamic(key).prefix(), key, value)));
                dynamic.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.cmp(b.1)));
            }
        }
        (0..indexed.len() + dynamic.len()).map(move |at| match map.items {
            Items::Slots(slots) => map.entry_at(def, slots[indexed[at].1 as usize]),
            Items::Dynamic(_) => View { home: map.home, def, node: Node::DynamicEntry(dynamic[at].1, dynamic[at].2) },
        })
    }

    /// Fills `order` with the prefix of each key and the position of the last entry that has it.
    fn sort_slots(&self, slots: &'a [Slot], order: &mut SmallVec<[(u64, u32); 8]>) {
        let def = self.entry_def();
        let key = |at: u32| self.entry_at(def, slots[at as usize]).entry_key();
        order.extend((0..slots.len() as u32).map(|at| (key(at).prefix(), at)));
        if order.is_sorted_by(|a, b| a.0 < b.0) {
            return;
        }
        order.sort_unstable_by_key(|entry| entry.0);
        if order.is_sorted_by(|a, b| a.0 < b.0) {
            return;
        }
        for tied in order.chunk_by_mut(|a, b| a.0 == b.0) {
            tied.sort_unstable_by(|a, b| key(a.1).cmp(&key(b.1)).then(b.1.cmp(&a.1)));
        }
        order.dedup_by(|a, b| a.0 == b.0 && key(a.1) == key(b.1));
    }

    /// The entries without the cost of sorting. A key may come again, and then the later entry counts.
    #[inline]
    pub(crate) fn unordered(&self) -> impl Iterator<Item = View<'a>> + use<'a> {
        let (map, def) = (*self, self.entry_def());
        let (slots, dynamic) = match self.items {
            Items::Slots(slots) => (slots, None),
            Items::Dynamic(entries) => (&[][..], Some(entries)),
        };
        let dynamic = dynamic.into_iter().flatten().map(move |(key, value)| View {
            home: map.home,
            def,
            node: Node::DynamicEntry(key, value),
        });
        slots.iter().map(move |&slot| map.entry_at(def, slot)).chain(dynamic)
    }

    pub(crate) fn entry(&self, key: Key<'_>) -> Option<View<'a>> {
        /// Hashing needs an owned key, which a scan of a few entries does without.
        const SCANNED: usize = 64;
        let def = self.entry_def();
        let (key, value) = match self.items {
            Items::Slots(slots) => {
                return slots.iter().rev().map(|&slot| self.entry_at(def, slot)).find(|entry| entry.entry_key() == key);
            }
            Items::Dynamic(entries) if entries.len() <= SCANNED => {
                entries.iter().find(|entry| Key::from_dynamic(entry.0) == key)?
            }
            Items::Dynamic(entries) => entries.get_key_value(&key.to_dynamic(def.fields.first()?.kind)?)?,
        };
        Some(View { home: self.home, def, node: Node::DynamicEntry(key, value) })
    }

    #[inline]
    pub(crate) fn entry_def(&self) -> &'a MessageDef {
        self.home.schema.def(self.field.message.unwrap_or(self.field.owner))
    }

    #[inline(always)]
    fn entry_at(&self, def: &'a MessageDef, slot: Slot) -> View<'a> {
        View { home: self.home, def, node: Node::Indexed(&self.home.slots[slot.range()]) }
    }
}

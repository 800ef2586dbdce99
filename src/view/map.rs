//! The entries of a map field.

use std::collections::HashMap;
use std::vec;

use prost_reflect::{MapKey, Value as Dynamic};

use super::backing::Backing;
use super::iter::MapIter;
use super::key_order::{Keys, text_prefix};
use super::raw::Key;
use super::value::Value;
use super::{Node, View};
use crate::index::Slot;
use crate::schema::{Field, FieldDef, Kind, MessageDef};

/// The entries of a map field, borrowed. Of entries with the same key, the last one counts.
///
/// Iterating sorts the entries, unless they were written in order. On a large map that was parsed, the first few calls
/// of [`Map::get`] and [`Map::len`] scan it, and later ones take logarithmic and constant time.
///
/// ```
/// use tfreflect::{Document, Map, Schema};
///
/// let text = "ret { key: 'y' value: 'old' } ret { key: 'y' value: 'new' }";
/// let function = Document::parse_text(&Schema::tensorflow().message("FunctionDef")?, text)?;
/// let outputs: Map = function.view().get("ret")?;
/// assert_eq!(outputs.len(), 1);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Map<'a> {
    backing: &'a Backing,
    field: &'a FieldDef,
    items: Items<'a>,
}

#[derive(Clone, Copy)]
enum Items<'a> {
    Slots(&'a [Slot]),
    Dynamic(&'a HashMap<MapKey, Dynamic>),
}

impl<'a> Map<'a> {
    /// A scan of this many entries beats a table, and the owned key that hashing needs.
    const SCANNED: usize = 64;

    #[inline]
    pub(super) fn indexed(backing: &'a Backing, field: &'a FieldDef, slots: &'a [Slot]) -> Self {
        Map { backing, field, items: Items::Slots(slots) }
    }

    pub(crate) fn dynamic(backing: &'a Backing, field: &'a FieldDef, entries: &'a HashMap<MapKey, Dynamic>) -> Self {
        Map { backing, field, items: Items::Dynamic(entries) }
    }

    /// The field that holds the map.
    #[inline]
    pub fn field(&self) -> Field<'a> {
        Field::new(&self.backing.schema, self.field)
    }

    /// The number of different keys.
    pub fn len(&self) -> usize {
        match self.items {
            Items::Slots(slots) => self.by_key(slots).map_or_else(|| self.entries().len(), <[u32]>::len),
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
    #[inline(always)]
    pub fn iter(&self) -> MapIter<'a> {
        MapIter(self.in_order())
    }

    /// The entries as messages with the fields `key` and `value`, in order of key.
    #[inline]
    pub fn entries(&self) -> impl ExactSizeIterator<Item = View<'a>> + use<'a> {
        self.in_order()
    }

    /// Like [`Map::entries`], each with its record as the input had it, if it was parsed.
    pub(crate) fn entries_with_records(&self) -> impl Iterator<Item = (View<'a>, Option<&'a [u8]>)> + use<'a> {
        let map = *self;
        let def = self.entry_def();
        let (slots, opened) = match self.items {
            Items::Slots(slots) => (slots, None),
            Items::Dynamic(_) => (&[][..], Some(self.in_order())),
        };
        let parsed = SortedSlots::new(self.backing, def, slots);
        let opened = opened.into_iter().flatten().map(|entry| (entry, None));
        parsed.map(move |&slot| (map.entry_at(def, slot), map.backing.record(slot))).chain(opened)
    }

    #[inline(always)]
    fn in_order(&self) -> Entries<'a> {
        let Map { backing, field, items } = *self;
        let def = backing.schema.def(field.message.unwrap_or(field.owner));
        let rest = match items {
            Items::Slots(slots) => Order::Indexed(SortedSlots::new(backing, def, slots)),
            Items::Dynamic(entries) => Order::Dynamic(sorted_dynamic(entries).into_iter()),
        };
        Entries { backing, def, rest }
    }

    /// The positions of the entries that count, in order of key, where such a table saves time.
    fn by_key(&self, slots: &'a [Slot]) -> Option<&'a [u32]> {
        if slots.len() <= Self::SCANNED {
            return None;
        }
        self.backing.caches().table(slots.as_ptr().addr(), || {
            let sorted = SortedSlots::new(self.backing, self.entry_def(), slots);
            sorted.filter_map(|slot| slots.element_offset(slot)).map(|at| at as u32).collect()
        })
    }

    fn key_at(&self, def: &'a MessageDef, entry: Slot) -> Key<'a> {
        self.entry_at(def, entry).entry_key()
    }

    /// The entries without the cost of sorting. A key may come again, and then the later entry counts.
    #[inline]
    pub(crate) fn unordered(&self) -> impl Iterator<Item = View<'a>> + use<'a> {
        let map = *self;
        let def = self.entry_def();
        let (slots, dynamic) = match self.items {
            Items::Slots(slots) => (slots, None),
            Items::Dynamic(entries) => (&[][..], Some(entries)),
        };
        let dynamic = dynamic.into_iter().flatten().map(move |(key, value)| View {
            backing: map.backing,
            def,
            node: Node::DynamicEntry(key, value),
        });
        slots.iter().map(move |&slot| map.entry_at(def, slot)).chain(dynamic)
    }

    pub(crate) fn entry(&self, key: Key<'_>) -> Option<View<'a>> {
        let def = self.entry_def();
        let (key, value) = match self.items {
            Items::Slots(slots) => {
                if let Some(order) = self.by_key(slots) {
                    let found = order.binary_search_by(|&at| self.key_at(def, slots[at as usize]).cmp(&key)).ok()?;
                    return Some(self.entry_at(def, slots[order[found] as usize]));
                }
                return slots.iter().rev().map(|&slot| self.entry_at(def, slot)).find(|entry| entry.entry_key() == key);
            }
            Items::Dynamic(entries) if entries.len() <= Self::SCANNED => {
                entries.iter().find(|entry| Key::from_dynamic(entry.0) == key)?
            }
            Items::Dynamic(entries) => entries.get_key_value(&key.to_dynamic(def.fields.first()?.kind)?)?,
        };
        Some(View { backing: self.backing, def, node: Node::DynamicEntry(key, value) })
    }

    #[inline]
    pub(crate) fn entry_def(&self) -> &'a MessageDef {
        self.backing.schema.def(self.field.message.unwrap_or(self.field.owner))
    }

    #[inline(always)]
    fn entry_at(&self, def: &'a MessageDef, slot: Slot) -> View<'a> {
        View { backing: self.backing, def, node: Node::Indexed(&self.backing.slots[slot.range()]) }
    }
}

fn sorted_dynamic(entries: &HashMap<MapKey, Dynamic>) -> Vec<(u64, &MapKey, &Dynamic)> {
    let mut order: Vec<_> = entries.iter().map(|(key, value)| (Key::from_dynamic(key).prefix(), key, value)).collect();
    order.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| a.1.cmp(b.1)));
    order
}

/// The slots of the entries that count, in order of key.
pub(super) struct SortedSlots<'a> {
    slots: &'a [Slot],
    /// Their positions, or nothing if they were written in order.
    order: Vec<u64>,
    rest: std::ops::Range<usize>,
}

impl<'a> SortedSlots<'a> {
    #[inline(always)]
    pub(super) fn new(backing: &Backing, def: &MessageDef, slots: &'a [Slot]) -> Self {
        let order = if slots.len() < 2 { Vec::new() } else { order_of(backing, def, slots) };
        let count = if order.is_empty() { slots.len() } else { order.len() };
        SortedSlots { slots, order, rest: 0..count }
    }
}

impl<'a> Iterator for SortedSlots<'a> {
    type Item = &'a Slot;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a Slot> {
        let next = self.rest.next()?;
        self.slots.get(self.order.get(next).map_or(next, |&at| at as usize))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.rest.size_hint()
    }
}

#[inline(never)]
fn order_of(backing: &Backing, def: &MessageDef, entries: &[Slot]) -> Vec<u64> {
    let has_text_keys = def.fields.first().is_some_and(|key| key.kind == Kind::String);
    let own = |at: usize| &backing.slots[entries[at].range()];
    let whole = |at| View { backing, def, node: Node::Indexed(own(at)) }.entry_key();
    let keys = Keys::new(
        entries.len(),
        #[inline(always)]
        |at| match own(at) {
            [key, ..] if has_text_keys && key.field() == 0 => text_prefix(&backing.bytes, key.range()),
            _ => whole(at).prefix(),
        },
        whole,
    );
    let mut order = Vec::new();
    if !keys.ascend() {
        keys.sort_into(&mut order);
    }
    order
}

pub(super) struct Entries<'a> {
    backing: &'a Backing,
    def: &'a MessageDef,
    rest: Order<'a>,
}

enum Order<'a> {
    Indexed(SortedSlots<'a>),
    Dynamic(vec::IntoIter<(u64, &'a MapKey, &'a Dynamic)>),
}

impl<'a> Iterator for Entries<'a> {
    type Item = View<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<View<'a>> {
        let node = match &mut self.rest {
            Order::Indexed(rest) => Node::Indexed(&self.backing.slots[rest.next()?.range()]),
            Order::Dynamic(rest) => rest.next().map(|(_, key, value)| Node::DynamicEntry(key, value))?,
        };
        Some(View { backing: self.backing, def: self.def, node })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        match &self.rest {
            Order::Indexed(rest) => rest.size_hint(),
            Order::Dynamic(rest) => rest.size_hint(),
        }
    }
}

impl ExactSizeIterator for Entries<'_> {}

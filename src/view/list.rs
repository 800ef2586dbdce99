//! The elements of a repeated field.

use prost_reflect::Value as Dynamic;

use super::encode::write_element;
use super::home::Home;
use super::raw::{Raw, number_of_dynamic};
use super::value::{FromValue, Value};
use crate::error::Result;
use crate::index::Slot;
use crate::schema::{Field, FieldDef};
use crate::wire::{Packed, Writer};

/// The elements of a repeated field, borrowed.
///
/// [`List::get`] and [`List::len`] take constant time, except on a packed list of varints, which is decoded when read.
/// [`List::to_vec`] and `iter().for_each(…)` read packed lists in bulk.
#[derive(Clone, Copy)]
pub struct List<'a> {
    home: &'a Home,
    field: &'a FieldDef,
    items: Items<'a>,
}

#[derive(Clone, Copy)]
enum Items<'a> {
    Slots(&'a [Slot]),
    Packed(&'a [u8]),
    Dynamic(&'a [Dynamic]),
}

impl<'a> List<'a> {
    #[inline(always)]
    pub(super) fn indexed(home: &'a Home, field: &'a FieldDef, slots: &'a [Slot]) -> Self {
        let items = match slots {
            [run] if run.is_packed() => Items::Packed(&home.bytes[run.range()]),
            _ => Items::Slots(slots),
        };
        List { home, field, items }
    }

    pub(super) fn dynamic(home: &'a Home, field: &'a FieldDef, elements: &'a [Dynamic]) -> Self {
        List { home, field, items: Items::Dynamic(elements) }
    }

    /// The field that holds the list.
    #[inline]
    pub fn field(&self) -> Field<'a> {
        Field::new(&self.home.schema, self.field)
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        match self.items {
            Items::Slots(slots) => slots.len(),
            Items::Packed(run) => Packed::new(run, self.field.kind).len(),
            Items::Dynamic(elements) => elements.len(),
        }
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        matches!(self.items, Items::Slots([]) | Items::Packed([]) | Items::Dynamic([]))
    }

    /// The element at `index`.
    pub fn get(&self, index: usize) -> Option<Value<'a>> {
        Some(self.raw_iter().nth(index)?.into_value(self.field))
    }

    /// The elements in order.
    #[inline]
    pub fn iter(&self) -> ListIter<'a> {
        ListIter(self.raw_iter())
    }

    /// The elements as plain values.
    pub fn to_vec<T: FromValue<'a>>(&self) -> Result<Vec<T>> {
        let (mut values, mut failure) = (Vec::with_capacity(self.len()), None);
        self.iter().for_each(|value| match T::from_value(value) {
            Some(value) => values.push(value),
            None => failure = failure.or(Some(value)),
        });
        failure.map_or(Ok(values), |value| Err(value.not_a::<T>(Some(self.field()))))
    }

    #[inline]
    pub(crate) fn raw_iter(&self) -> RawElements<'a> {
        RawElements(*self)
    }

    /// The elements that are messages: all or none.
    #[inline]
    pub(crate) fn messages(&self) -> impl Iterator<Item = super::View<'a>> + use<'a> {
        self.raw_iter().filter_map(Raw::message)
    }

    /// Calls `each` with the bits of every element of a list of numbers, in bulk.
    #[inline]
    pub(crate) fn for_each_bits(&self, mut each: impl FnMut(u64)) {
        match self.items {
            Items::Packed(run) => Packed::new(run, self.field.kind).for_each(each),
            Items::Slots(slots) => slots.iter().for_each(|slot| each(slot.bits())),
            Items::Dynamic(elements) => elements.iter().for_each(|element| each(number_of_dynamic(element))),
        }
    }

    /// The little-endian elements as they lie in the input, if they are one packed run of a fixed width.
    #[inline]
    pub(crate) fn fixed_run(&self) -> Option<&'a [u8]> {
        match self.items {
            Items::Packed(run) if self.field.kind.fixed_width().is_some() => Some(run),
            _ => None,
        }
    }

    /// The elements as they lie in the input, if they are one packed run that is known to be canonical.
    #[inline]
    pub(super) fn canonical_run(&self) -> Option<&'a [u8]> {
        match self.items {
            Items::Packed(run) if Packed::new(run, self.field.kind).is_canonical() => Some(run),
            _ => None,
        }
    }

    /// Writes `element`, the one at `index`, as the input had it where it can, else canonically.
    pub(crate) fn copy_element(&self, index: usize, element: Raw<'_>, out: &mut Writer) {
        let slot = if let Items::Slots(slots) = self.items { slots.get(index) } else { None };
        match slot.and_then(|&slot| self.home.record(slot)) {
            Some(record) => out.raw(record),
            None => write_element(self.field, element, out),
        }
    }
}

/// What is left of a list.
#[derive(Clone)]
pub(crate) struct RawElements<'a>(List<'a>);

impl<'a> Iterator for RawElements<'a> {
    type Item = Raw<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Raw<'a>> {
        let List { home, field, items } = &mut self.0;
        Some(match items {
            Items::Slots(slots) => Raw::from_slot(home, field, *slots.split_off_first()?),
            Items::Dynamic(elements) => Raw::from_dynamic(home, field, elements.split_off_first()?),
            Items::Packed(run) => {
                let mut numbers = Packed::new(run, field.kind);
                let bits = numbers.next()?;
                *run = numbers.as_bytes();
                Raw::Bits(bits)
            }
        })
    }

    fn nth(&mut self, n: usize) -> Option<Raw<'a>> {
        match &mut self.0.items {
            Items::Slots(slots) => *slots = slots.get(n..).unwrap_or_default(),
            Items::Dynamic(elements) => *elements = elements.get(n..).unwrap_or_default(),
            Items::Packed(run) => {
                let mut numbers = Packed::new(run, self.0.field.kind);
                let bits = numbers.nth(n);
                *run = numbers.as_bytes();
                return bits.map(Raw::Bits);
            }
        }
        self.next()
    }
}

/// The elements of a [`List`], in order.
#[derive(Clone)]
pub struct ListIter<'a>(RawElements<'a>);

impl<'a> Iterator for ListIter<'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        Some(self.0.next()?.into_value(self.0.0.field))
    }

    fn nth(&mut self, n: usize) -> Option<Value<'a>> {
        Some(self.0.nth(n)?.into_value(self.0.0.field))
    }

    #[inline]
    fn fold<B, F: FnMut(B, Value<'a>) -> B>(self, init: B, mut each: F) -> B {
        use crate::schema::Kind::{Float, Int64};
        let List { field, items, .. } = self.0.0;
        // The kinds that Examples hold get a loop of their own, with no test of the kind inside it.
        match (items, field.kind) {
            (Items::Packed(run), Float) => {
                Packed::new(run, Float).fold(init, |state, bits| each(state, Value::F32(f32::from_bits(bits as u32))))
            }
            (Items::Packed(run), Int64) => {
                Packed::new(run, Int64).fold(init, |state, bits| each(state, Value::I64(bits as i64)))
            }
            (Items::Slots(slots), _) => {
                let home = self.0.0.home;
                slots.iter().fold(init, |state, &slot| each(state, Raw::from_slot(home, field, slot).into_value(field)))
            }
            _ => self.0.fold(init, |state, raw| each(state, raw.into_value(field))),
        }
    }
}

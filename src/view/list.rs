//! The elements of a repeated field.

use bytes::Bytes;
use prost_reflect::Value as Dynamic;

use super::backing::{Backing, slice_of};
use super::encode::write_element;
use super::fields::apart;
use super::from_value::FromValue;
use super::output::Output;
use super::raw::{Raw, number_of_dynamic};
use super::stub::Stub;
use super::value::Value;
use crate::error::Result;
use crate::index::Slot;
use crate::schema::{Field, FieldDef, Kind};
use crate::wire::{Packed, take_varint};

/// The elements of a repeated field, borrowed.
///
/// [`List::get`] and [`List::len`] take constant time. On a long packed list of varints, the first few calls scan it,
/// and later ones take logarithmic time.
/// [`List::to_vec`] and `iter().for_each(…)` read packed lists in bulk.
///
/// ```
/// use tfreflect::{Document, List, Schema};
///
/// let node = Document::parse_text(&Schema::tensorflow().message("NodeDef")?, "input: ['a', 'b']")?;
/// let inputs: List = node.view().get("input")?;
/// assert_eq!(inputs.len(), 2);
/// assert_eq!(inputs.to_vec::<&str>()?, ["a", "b"]);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct List<'a> {
    backing: &'a Backing,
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
    pub(super) fn indexed(backing: &'a Backing, field: &'a FieldDef, slots: &'a [Slot]) -> Self {
        let items = match slots {
            [run] if run.is_packed() => Items::Packed(&backing.bytes[run.range()]),
            _ => Items::Slots(slots),
        };
        List { backing, field, items }
    }

    pub(super) fn packed(backing: &'a Backing, field: &'a FieldDef, run: &'a [u8]) -> Self {
        List { backing, field, items: Items::Packed(run) }
    }

    /// The list as an encoded stub, if it is a packed run that can be read without a table.
    pub(crate) fn run_stub(&self) -> Option<Dynamic> {
        match self.items {
            Items::Packed(run) if !self.needs_table(run) => Some(Stub::encoded(self.backing.share(run))),
            _ => None,
        }
    }

    #[inline]
    fn needs_table(&self, run: &[u8]) -> bool {
        const SCANNED_BYTES: usize = 1024;
        run.len() > SCANNED_BYTES && self.field.kind.fixed_width().is_none()
    }

    pub(crate) fn dynamic(backing: &'a Backing, field: &'a FieldDef, elements: &'a [Dynamic]) -> Self {
        List { backing, field, items: Items::Dynamic(elements) }
    }

    /// The field that holds the list.
    #[inline]
    pub fn field(&self) -> Field<'a> {
        Field::new(&self.backing.schema, self.field)
    }

    /// The number of elements.
    #[inline]
    pub fn len(&self) -> usize {
        match self.items {
            Items::Slots(slots) => slots.len(),
            Items::Packed(run) => match self.block_counts(run) {
                Some(counts) => counts.last().map_or(0, |&count| count as usize),
                None => Packed::new(run, self.field.kind).len(),
            },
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
        Some(self.raw_at(index)?.into_value(self.field))
    }

    pub(crate) fn raw_at(&self, index: usize) -> Option<Raw<'a>> {
        self.raw_iter().nth(index)
    }

    /// [`Packed::block_counts`], where they save time.
    #[inline]
    fn block_counts(&self, run: &[u8]) -> Option<&'a [u32]> {
        if !self.needs_table(run) {
            return None;
        }
        self.backing.caches().table(run.as_ptr().addr(), || Packed::new(run, self.field.kind).block_counts())
    }

    /// The elements of an opened list.
    #[inline]
    pub(super) fn stored(&self) -> Option<(&'a Backing, &'a [Dynamic])> {
        match self.items {
            Items::Dynamic(elements) => Some((self.backing, elements)),
            _ => None,
        }
    }

    /// `part` of the element at `index`, without a copy if it lies in the input or in `Bytes`.
    pub(crate) fn share(&self, index: usize, part: &[u8]) -> Bytes {
        let stored = self.stored().and_then(|(_, elements)| elements.get(index)?.as_bytes());
        stored.and_then(|whole| slice_of(whole, part)).unwrap_or_else(|| self.backing.share(part))
    }

    /// The elements in order.
    #[inline]
    pub fn iter(&self) -> ListIter<'a> {
        ListIter(self.raw_iter())
    }

    /// The elements as plain values.
    ///
    /// # Errors
    ///
    /// If an element cannot be read as a `T` exactly: see [`FromValue`].
    pub fn to_vec<T: FromValue<'a>>(&self) -> Result<Vec<T>> {
        let mut values = Vec::with_capacity(self.len());
        let mut failure = None;
        self.iter().for_each(|value| match T::from_shared(value, &|part| self.share(values.len(), part)) {
            Some(value) => values.push(value),
            None => failure = failure.or(Some(value)),
        });
        failure.map_or(Ok(values), |value| Err(value.not_a::<T>(Some(self.field()))))
    }

    #[inline]
    pub(crate) fn raw_iter(&self) -> RawElements<'a> {
        let whole_run = if let Items::Packed(run) = self.items { run.len() } else { 0 };
        RawElements { rest: *self, whole_run }
    }

    /// Calls `each` with every element and its index, in the way of [`View::try_each_field`](super::View).
    #[inline(always)]
    pub(crate) fn try_each(&self, mut each: impl FnMut(usize, Raw<'a>) -> Result<()>) -> Result<()> {
        let Items::Slots(slots) = self.items else {
            return apart(|| self.raw_iter().enumerate().try_for_each(|(index, raw)| each(index, raw)));
        };
        for (index, &slot) in slots.iter().enumerate() {
            each(index, Raw::from_slot(self.backing, self.field, slot))?;
        }
        Ok(())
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

    /// The bits of the element of a packed run that has just one, as most features of an Example do.
    #[inline]
    pub(crate) fn only_number(&self) -> Option<u64> {
        let Items::Packed(run) = self.items else { return None };
        let mut numbers = Packed::new(run, self.field.kind);
        numbers.next().filter(|_| numbers.as_bytes().is_empty())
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

    /// The record of the element at `index` in the input, if it has one of its own.
    pub(crate) fn record_at(&self, index: usize) -> Option<&[u8]> {
        let Items::Slots(slots) = self.items else { return None };
        self.backing.record(*slots.get(index)?)
    }

    /// Writes `element`, the one at `index`, as the input had it where it can, else canonically.
    pub(crate) fn copy_element(&self, index: usize, element: Raw<'_>, out: &mut impl Output) {
        match self.record_at(index) {
            Some(record) => out.raw(record),
            None => write_element(self.field, element, out),
        }
    }
}

#[derive(Clone)]
pub(crate) struct RawElements<'a> {
    rest: List<'a>,
    /// The size of a packed run before any of it was read. Only a whole run has a table to seek with.
    whole_run: usize,
}

impl<'a> Iterator for RawElements<'a> {
    type Item = Raw<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Raw<'a>> {
        let List { backing, field, items } = &mut self.rest;
        Some(match items {
            Items::Slots(slots) => Raw::from_slot(backing, field, *slots.split_off_first()?),
            Items::Dynamic(elements) => Raw::from_dynamic(backing, field, elements.split_off_first()?),
            Items::Packed(run) => {
                let mut numbers = Packed::new(run, field.kind);
                let bits = numbers.next()?;
                *run = numbers.as_bytes();
                Raw::Bits(bits)
            }
        })
    }

    fn nth(&mut self, n: usize) -> Option<Raw<'a>> {
        let list = self.rest;
        match &mut self.rest.items {
            Items::Slots(slots) => *slots = slots.get(n..).unwrap_or_default(),
            Items::Dynamic(elements) => *elements = elements.get(n..).unwrap_or_default(),
            Items::Packed(run) => {
                let mut numbers = Packed::new(run, list.field.kind);
                let counts = if n > 0 && run.len() == self.whole_run { list.block_counts(run) } else { None };
                let bits = match counts {
                    Some(counts) => numbers.seek(n, counts),
                    None => numbers.nth(n),
                };
                *run = numbers.as_bytes();
                return bits.map(Raw::Bits);
            }
        }
        self.next()
    }
}

/// Apart, so that a loop over a list stays small.
#[inline(never)]
fn stored_element<'a>(backing: &'a Backing, field: &FieldDef, element: &'a Dynamic) -> Raw<'a> {
    Raw::from_dynamic(backing, field, element)
}

/// The elements of a [`List`], in order.
#[derive(Clone)]
pub struct ListIter<'a>(RawElements<'a>);

impl<'a> Iterator for ListIter<'a> {
    type Item = Value<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        let List { backing, field, ref mut items } = self.0.rest;
        // The kinds that Examples hold come first. No branch here changes its way within one list.
        Some(match items {
            Items::Packed(run) if field.kind == Kind::Int64 => Value::I64(take_varint(run)? as i64),
            Items::Packed(run) if field.kind == Kind::Float => {
                let word;
                (word, *run) = run.split_first_chunk()?;
                Value::F32(f32::from_le_bytes(*word))
            }
            Items::Packed(run) => {
                let mut numbers = Packed::new(run, field.kind);
                let bits = numbers.next()?;
                *run = numbers.as_bytes();
                Value::from_bits(field, bits)
            }
            Items::Slots(slots) => Value::from_slot(backing, field, *slots.split_off_first()?),
            Items::Dynamic(elements) => stored_element(backing, field, elements.split_off_first()?).into_value(field),
        })
    }

    fn nth(&mut self, n: usize) -> Option<Value<'a>> {
        Some(self.0.nth(n)?.into_value(self.0.rest.field))
    }

    #[inline]
    fn fold<B, F: FnMut(B, Value<'a>) -> B>(self, init: B, mut each: F) -> B {
        use Kind::{Float, Int64};
        let List { field, items, .. } = self.0.rest;
        // The kinds that Examples hold get a loop of their own, with no test of the kind inside it.
        match (items, field.kind) {
            (Items::Packed(run), Float) => {
                Packed::new(run, Float).fold(init, |state, bits| each(state, Value::F32(f32::from_bits(bits as u32))))
            }
            (Items::Packed(run), Int64) => {
                Packed::new(run, Int64).fold(init, |state, bits| each(state, Value::I64(bits as i64)))
            }
            (Items::Slots(slots), _) => {
                let backing = self.0.rest.backing;
                slots.iter().fold(init, |state, &slot| each(state, Value::from_slot(backing, field, slot)))
            }
            _ => self.0.fold(init, |state, raw| each(state, raw.into_value(field))),
        }
    }
}

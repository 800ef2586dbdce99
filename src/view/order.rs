//! Equality, order and hashing by content.
//!
//! Messages compare by type name, then field by field in order of number, where a set field is greater than an unset
//! one, then by unknown fields. Floats compare by IEEE 754's total order: a NaN equals itself, and `-0.0 < 0.0`.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use super::document::Document;
use super::raw::Raw;
use super::value::Value;
use super::{List, Map, View};
use crate::schema::Kind;
use crate::wire::{UnknownField, Writer};

impl View<'_> {
    fn cmp_contents(&self, other: &View<'_>) -> Ordering {
        let known = if self.def.is_map_entry && other.def.is_map_entry {
            // An entry's key and value are never told from their defaults.
            let kind = |entry: &View<'_>| entry.def.fields.last().map_or(Kind::Bytes, |value| value.kind);
            self.entry_key()
                .cmp(&other.entry_key())
                .then_with(|| cmp_raw(kind(self), self.entry_value(), other.entry_value()))
        } else {
            cmp_sequences(self.raw_fields(), other.raw_fields(), |(a, ours), (b, theirs)| {
                let kinds = (a.kind as u8).cmp(&(b.kind as u8));
                b.number.cmp(&a.number).then(kinds).then_with(|| cmp_raw(a.kind, ours, theirs))
            })
        };
        known.then_with(|| self.unknown_content().cmp(&other.unknown_content()))
    }

    /// The unknown fields, in a form that does not depend on how those of different numbers were interleaved.
    pub(crate) fn unknown_content(&self) -> Vec<u8> {
        if !self.has_unknown_fields() {
            return Vec::new();
        }
        let mut out = Writer::default();
        UnknownField::write_all(self.unknown_fields(), &mut out, true);
        out.finish()
    }

    fn hash_contents(&self, state: &mut impl Hasher) {
        if self.def.is_map_entry {
            self.entry_key().hash(state);
            hash_raw(self.entry_value(), state);
        } else {
            for (field, raw) in self.raw_fields() {
                state.write_u32(field.number);
                hash_raw(raw, state);
            }
        }
        state.write_u32(0);
        self.unknown_content().hash(state);
    }
}

/// Compares two values of a field of this kind.
pub(crate) fn cmp_raw(kind: Kind, a: Raw<'_>, b: Raw<'_>) -> Ordering {
    match (a, b) {
        (Raw::Bits(a), Raw::Bits(b)) => match kind {
            Kind::Float => f32::from_bits(a as u32).total_cmp(&f32::from_bits(b as u32)),
            Kind::Double => f64::from_bits(a).total_cmp(&f64::from_bits(b)),
            _ if kind.is_signed() => (a as i64).cmp(&(b as i64)),
            _ => a.cmp(&b),
        },
        (Raw::Bytes(a), Raw::Bytes(b)) => a.cmp(b),
        (Raw::Message(a), Raw::Message(b)) => a.cmp_contents(&b),
        (Raw::List(a), Raw::List(b)) => cmp_sequences(a.raw_iter(), b.raw_iter(), |a, b| cmp_raw(kind, a, b)),
        (Raw::Map(a), Raw::Map(b)) => cmp_sequences(a.entries(), b.entries(), |a, b| a.cmp_contents(&b)),
        // Only where two schemas disagree about a type.
        (a, b) => rank(a).cmp(&rank(b)),
    }
}

fn rank(raw: Raw<'_>) -> u8 {
    match raw {
        Raw::Bits(_) => 0,
        Raw::Bytes(_) => 1,
        Raw::Message(_) => 2,
        Raw::List(_) => 3,
        Raw::Map(_) => 4,
    }
}

fn cmp_sequences<A, B>(
    mut a: impl Iterator<Item = A>,
    mut b: impl Iterator<Item = B>,
    compare: impl Fn(A, B) -> Ordering,
) -> Ordering {
    loop {
        match (a.next(), b.next()) {
            (Some(a), Some(b)) => match compare(a, b) {
                Ordering::Equal => {}
                unequal => return unequal,
            },
            (a, b) => return a.is_some().cmp(&b.is_some()),
        }
    }
}

pub(crate) fn hash_raw(raw: Raw<'_>, state: &mut impl Hasher) {
    let count = match raw {
        Raw::Bits(bits) => return state.write_u64(bits),
        Raw::Bytes(bytes) => return bytes.hash(state),
        Raw::Message(view) => return view.hash_contents(state),
        Raw::List(list) => list.raw_iter().map(|element| hash_raw(element, state)).count(),
        Raw::Map(map) => map.entries().map(|entry| entry.hash_contents(state)).count(),
    };
    state.write_usize(count);
}

/// Gives a type `Eq`, `Ord` and `Hash` through the [`View`] that `$view` makes of it.
macro_rules! ordered_by_content {
    ($ty:ty, $view:expr) => {
        impl Ord for $ty {
            fn cmp(&self, other: &Self) -> std::cmp::Ordering {
                $crate::view::View::total_cmp(&$view(self), &$view(other))
            }
        }

        impl PartialOrd for $ty {
            fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
                Some(self.cmp(other))
            }
        }

        impl PartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                self.cmp(other).is_eq()
            }
        }

        impl Eq for $ty {}

        impl std::hash::Hash for $ty {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                $view(self).hash_into(state);
            }
        }
    };
}
pub(crate) use ordered_by_content;

impl View<'_> {
    pub(crate) fn total_cmp(&self, other: &View<'_>) -> Ordering {
        self.def.full_name.cmp(&other.def.full_name).then_with(|| self.cmp_contents(other))
    }

    pub(crate) fn hash_into(&self, state: &mut impl Hasher) {
        self.def.full_name.hash(state);
        self.hash_contents(state);
    }
}

ordered_by_content!(View<'_>, View::clone);
ordered_by_content!(Document, Document::view);

impl PartialEq for List<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl PartialEq for Map<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl PartialEq for Value<'_> {
    /// By content. Floats are equal when their bits are, as they are in messages.
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::F32(a), Value::F32(b)) => a.to_bits() == b.to_bits(),
            (Value::F64(a), Value::F64(b)) => a.to_bits() == b.to_bits(),
            (Value::String(a), Value::String(b)) => a == b,
            (Value::Bytes(a), Value::Bytes(b)) => a == b,
            (Value::Enum(a), Value::Enum(b)) => a == b,
            (Value::Message(a), Value::Message(b)) => a == b,
            (Value::List(a), Value::List(b)) => a == b,
            (Value::Map(a), Value::Map(b)) => a == b,
            (a, b) => std::mem::discriminant(&a) == std::mem::discriminant(&b) && a.integer() == b.integer(),
        }
    }
}

impl Eq for List<'_> {}
impl Eq for Map<'_> {}
impl Eq for Value<'_> {}

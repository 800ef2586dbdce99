//! The value of a field.

use super::backing::Backing;
use super::from_value::FromValue;
use super::list::List;
use super::map::Map;
use super::raw::as_text;
use super::{Node, View};
use crate::error::{Error, Result};
use crate::index::Slot;
use crate::schema::{EnumValue, Field, FieldDef, Kind};

/// The value of a field or of one of its elements, borrowed. `Display` is text format.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub enum Value<'a> {
    /// `bool`.
    Bool(bool),
    /// `int32`, `sint32` or `sfixed32`.
    I32(i32),
    /// `int64`, `sint64` or `sfixed64`.
    I64(i64),
    /// `uint32` or `fixed32`.
    U32(u32),
    /// `uint64` or `fixed64`.
    U64(u64),
    /// `float`.
    F32(f32),
    /// `double`.
    F64(f64),
    /// `string`.
    String(&'a str),
    /// `bytes`, or a proto2 `string` that is not UTF-8.
    Bytes(&'a [u8]),
    /// An enum.
    Enum(EnumValue<'a>),
    /// A message, a group or a map's entry.
    Message(View<'a>),
    /// A whole repeated field.
    List(List<'a>),
    /// A whole map field.
    Map(Map<'a>),
}

impl<'a> Value<'a> {
    #[inline(always)]
    pub(super) fn from_bits(field: &'a FieldDef, bits: u64) -> Self {
        match field.kind {
            Kind::Float => Value::F32(f32::from_bits(bits as u32)),
            Kind::Double => Value::F64(f64::from_bits(bits)),
            Kind::Bool => Value::Bool(bits != 0),
            Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => Value::I64(bits as i64),
            Kind::Uint32 | Kind::Fixed32 => Value::U32(bits as u32),
            Kind::Uint64 | Kind::Fixed64 => Value::U64(bits),
            _ => field.enum_type.as_ref().map_or(Value::I32(bits as i32), |ty| Value::Enum(ty.value(bits as i32))),
        }
    }

    /// A single value or element of `field`. It goes by no [`Raw`](super::Raw), so that a caller's `match` on it can
    /// become a part of this one.
    #[inline(always)]
    pub(super) fn from_slot(backing: &'a Backing, field: &'a FieldDef, slot: Slot) -> Self {
        if let Some(id) = field.message {
            let node = Node::Indexed(&backing.slots[slot.range()]);
            return Value::Message(View { backing, def: backing.schema.def(id), node });
        }
        match field.kind {
            Kind::String => {
                let bytes = &backing.bytes[slot.range()];
                as_text(bytes).map_or(Value::Bytes(bytes), Value::String)
            }
            Kind::Bytes => Value::Bytes(&backing.bytes[slot.range()]),
            _ => Value::from_bits(field, slot.bits()),
        }
    }

    /// As a plain Rust value: see [`FromValue`].
    ///
    /// # Errors
    ///
    /// If the value is of another kind, or a `T` cannot hold it exactly.
    pub fn to<T: FromValue<'a>>(self) -> Result<T> {
        T::from_value(self).ok_or_else(|| self.not_a::<T>(None))
    }

    /// An integer of any width, or an enum's number.
    #[inline]
    pub(crate) fn integer(self) -> Option<i128> {
        Some(match self {
            Value::I32(n) => n.into(),
            Value::I64(n) => n.into(),
            Value::U32(n) => n.into(),
            Value::U64(n) => n.into(),
            Value::Enum(value) => value.number().into(),
            _ => return None,
        })
    }

    /// A few words for an error message.
    pub(crate) fn describe(self) -> String {
        match self {
            Value::Bool(value) => format!("the bool {value}"),
            Value::F32(value) => format!("the float {value:?}"),
            Value::F64(value) => format!("the double {value:?}"),
            Value::String(_) => "a string".to_owned(),
            Value::Bytes(_) => "bytes".to_owned(),
            Value::Enum(value) => format!("{value} of {}", value.enum_type().full_name()),
            Value::Message(view) => format!("a {}", view.def.full_name),
            Value::List(list) => format!("a list of {}", list.field().element_type_name()),
            Value::Map(map) => format!("a {}", map.field().type_name()),
            integer => format!("the integer {}", integer.integer().unwrap_or(0)),
        }
    }

    /// The error for a value that `T` cannot stand for.
    #[cold]
    pub(crate) fn not_a<T: FromValue<'a>>(self, field: Option<Field<'_>>) -> Error {
        if let Some(error) = T::refusal(self) {
            return error;
        }
        // `alloc::vec::Vec<u8>` becomes `Vec<u8>`.
        let wanted: String = std::any::type_name::<T>()
            .split_inclusive(['<', ' ', '&', '('])
            .map(|part| part.rsplit("::").next().unwrap_or(part))
            .collect();
        let error = Error::mismatch(match field {
            Some(field) => format!("{field} holds {}, which cannot be read as {wanted}", self.describe()),
            None => format!("{} cannot be read as {wanted}", self.describe()),
        });
        match self {
            Value::List(_) => error.with_hint("read its elements with `vec`, or add `[0]` for the first"),
            Value::Map(_) => error.with_hint("read its elements with `vec`"),
            _ => error,
        }
    }
}

macro_rules! into_value {
    ($($source:ty => $variant:ident),*) => {$(
        impl<'a> From<$source> for Value<'a> {
            fn from(value: $source) -> Self {
                Value::$variant(value)
            }
        }
    )*};
}

impl<'a> From<&'a String> for Value<'a> {
    fn from(text: &'a String) -> Self {
        Value::String(text)
    }
}

into_value!(bool => Bool, i32 => I32, i64 => I64, u32 => U32, u64 => U64, f32 => F32, f64 => F64);
into_value!(&'a str => String, &'a [u8] => Bytes, EnumValue<'a> => Enum, View<'a> => Message, List<'a> => List, Map<'a> => Map);

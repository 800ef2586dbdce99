//! The value of a field, and plain Rust values out of it.

use super::View;
use super::list::List;
use super::map::Map;
use crate::error::{Error, Result};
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

    /// As a plain Rust value: see [`FromValue`].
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
        if matches!(self, Value::List(_) | Value::Map(_)) {
            error.with_hint("read its elements with `vec`")
        } else {
            error
        }
    }
}

/// A plain Rust value that a [`Value`] can be read as, exactly.
///
/// | Rust | Reads |
/// | --- | --- |
/// | `bool` | a bool |
/// | `i32`, `i64`, `u32`, `u64`, `usize` | any integer that fits, or an enum's number |
/// | `f32`, `f64` | a float or a double that it can hold without rounding |
/// | `&str`, `String` | a string, bytes that are UTF-8, or an enum's name |
/// | `&[u8]`, `Vec<u8>` | bytes or a string |
/// | [`EnumValue`] | an enum |
/// | [`View`], [`Message`](crate::Message) | a message |
/// | `(K, V)` | a map's entry |
/// | `Vec<T>`, [`List`], [`Map`] | a whole repeated field |
/// | [`Value`] | anything |
///
/// This trait is sealed. For a type of your own, read a [`View`] and convert that.
///
/// ```compile_fail,E0277
/// struct Mine;
/// impl tfreflect::FromValue<'_> for Mine {
///     fn from_value(_: tfreflect::Value<'_>) -> Option<Self> { None }
/// }
/// ```
pub trait FromValue<'a>: Sized + Sealed {
    /// `None` if the value is of another kind, or does not fit.
    #[doc(hidden)]
    fn from_value(value: Value<'a>) -> Option<Self>;

    /// Why `from_value` refused a value of the right kind.
    #[doc(hidden)]
    fn refusal(_: Value<'a>) -> Option<Error> {
        None
    }
}

#[allow(unnameable_types, reason = "this is what seals the trait")]
pub trait Sealed {}

impl<T: Sealed> Sealed for Vec<T> {}
impl<K: Sealed, V: Sealed> Sealed for (K, V) {}

macro_rules! from_value {
    ($($target:ty: $value:ident => $read:expr;)*) => {$(
        impl<'a> Sealed for $target {}

        impl<'a> FromValue<'a> for $target {
            #[inline]
            fn from_value($value: Value<'a>) -> Option<Self> {
                $read
            }
        }
    )*};
}

from_value! {
    Value<'a>: value => Some(value);
    bool: value => if let Value::Bool(value) = value { Some(value) } else { None };
    i32: value => value.integer()?.try_into().ok();
    i64: value => value.integer()?.try_into().ok();
    u32: value => value.integer()?.try_into().ok();
    u64: value => value.integer()?.try_into().ok();
    usize: value => value.integer()?.try_into().ok();
    f32: value => match value {
        Value::F32(value) => Some(value),
        Value::F64(value) => Some(value as f32).filter(|&narrow| f64::from(narrow) == value || value.is_nan()),
        _ => None,
    };
    f64: value => match value {
        Value::F32(value) => Some(value.into()),
        Value::F64(value) => Some(value),
        _ => None,
    };
    &'a str: value => match value {
        Value::String(text) => Some(text),
        Value::Bytes(bytes) => std::str::from_utf8(bytes).ok(),
        Value::Enum(value) => value.name(),
        _ => None,
    };
    &'a [u8]: value => match value {
        Value::String(text) => Some(text.as_bytes()),
        Value::Bytes(bytes) => Some(bytes),
        _ => None,
    };
    String: value => <&str>::from_value(value).map(str::to_owned);
    Vec<u8>: value => <&[u8]>::from_value(value).map(<[u8]>::to_vec);
    EnumValue<'a>: value => if let Value::Enum(value) = value { Some(value) } else { None };
    View<'a>: value => if let Value::Message(view) = value { Some(view) } else { None };
    List<'a>: value => if let Value::List(list) = value { Some(list) } else { None };
    Map<'a>: value => if let Value::Map(map) = value { Some(map) } else { None };
}

impl<'a, T: FromValue<'a>> FromValue<'a> for Vec<T> {
    fn from_value(value: Value<'a>) -> Option<Self> {
        match value {
            Value::List(list) => list.to_vec().ok(),
            Value::Map(map) => map.entries().map(|entry| T::from_value(Value::Message(entry))).collect(),
            _ => None,
        }
    }

    fn refusal(value: Value<'a>) -> Option<Error> {
        match value {
            Value::List(list) => list.iter().find_map(T::refusal),
            Value::Map(map) => map.entries().map(Value::Message).find_map(T::refusal),
            _ => None,
        }
    }
}

impl<'a, K: FromValue<'a>, V: FromValue<'a>> FromValue<'a> for (K, V) {
    fn from_value(value: Value<'a>) -> Option<Self> {
        let entry = View::from_value(value).filter(|view| view.def.is_map_entry)?;
        let [key, value] = &entry.def.fields[..] else { return None };
        Some((
            K::from_value(entry.entry_key().raw().into_value(key))?,
            V::from_value(entry.entry_value().into_value(value))?,
        ))
    }

    fn refusal(value: Value<'a>) -> Option<Error> {
        let entry = View::from_value(value).filter(|view| view.def.is_map_entry)?;
        V::refusal(entry.entry_value().into_value(entry.def.fields.last()?))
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

into_value!(bool => Bool, i32 => I32, i64 => I64, u32 => U32, u64 => U64, f32 => F32, f64 => F64);
into_value!(&'a str => String, &'a [u8] => Bytes, EnumValue<'a> => Enum, View<'a> => Message, List<'a> => List, Map<'a> => Map);

//! Plain Rust values out of the values of fields.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, Hash};

use bytes::Bytes;

use super::View;
use super::list::List;
use super::map::Map;
use super::value::Value;
use crate::error::Error;
use crate::schema::EnumValue;

/// A plain Rust value that a [`Value`] can be read as, exactly.
///
/// | Rust | Reads |
/// | --- | --- |
/// | `bool` | a bool |
/// | `i32`, `i64`, `u32`, `u64`, `usize` | any integer that fits, or an enum's number |
/// | `f32`, `f64` | a float or a double that it can hold without rounding |
/// | `&str`, `String`, `Cow<str>` | a string, bytes that are UTF-8, or an enum's name |
/// | `&[u8]`, `Vec<u8>`, `Cow<[u8]>` | bytes or a string |
/// | `Bytes` | the same; read through a path, it shares the message's memory |
/// | [`EnumValue`] | an enum |
/// | [`DataType`](crate::tf::tensor::DataType), [`Tensor`](crate::tf::tensor::Tensor) | a `DataType`, a `TensorProto` |
/// | [`View`], [`Message`](crate::Message) | a message |
/// | `(K, V)` | a map's entry |
/// | `Vec<T>`, [`List`], [`Map`] | a whole repeated field |
/// | `HashMap<K, V>`, `BTreeMap<K, V>` | a whole map |
/// | [`Value`] | anything |
///
/// This trait is sealed. For a type of your own, read a [`View`] and convert that, or turn on the `serde` feature
/// for `View::deserialize`.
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

    /// The same, where `share` makes a handle to the value's own bytes.
    #[doc(hidden)]
    #[inline(always)]
    fn from_shared(value: Value<'a>, _share: &impl Fn(&[u8]) -> Bytes) -> Option<Self> {
        Self::from_value(value)
    }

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
    Cow<'a, str>: value => <&str>::from_value(value).map(Cow::Borrowed);
    Cow<'a, [u8]>: value => <&[u8]>::from_value(value).map(Cow::Borrowed);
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
            V::from_shared(entry.entry_value().into_value(value), &|part| entry.share(part))?,
        ))
    }

    fn refusal(value: Value<'a>) -> Option<Error> {
        let entry = View::from_value(value).filter(|view| view.def.is_map_entry)?;
        V::refusal(entry.entry_value().into_value(entry.def.fields.last()?))
    }
}

impl Sealed for Bytes {}

impl<'a> FromValue<'a> for Bytes {
    fn from_value(value: Value<'a>) -> Option<Self> {
        Self::from_shared(value, &Bytes::copy_from_slice)
    }

    fn from_shared(value: Value<'a>, share: &impl Fn(&[u8]) -> Bytes) -> Option<Self> {
        <&[u8]>::from_value(value).map(share)
    }
}

macro_rules! from_map {
    ($([$($generics:tt)*] $target:ty where [$($bounds:tt)*];)*) => {$(
        impl<$($generics)*> Sealed for $target {}

        impl<'a, $($generics)*> FromValue<'a> for $target where K: FromValue<'a>, V: FromValue<'a>, $($bounds)* {
            fn from_value(value: Value<'a>) -> Option<Self> {
                Map::from_value(value)?.entries().map(|entry| <(K, V)>::from_value(Value::Message(entry))).collect()
            }

            fn refusal(value: Value<'a>) -> Option<Error> {
                <Vec<(K, V)>>::refusal(value)
            }
        }
    )*};
}

from_map! {
    [K, V, S] HashMap<K, V, S> where [K: Eq + Hash, S: BuildHasher + Default];
    [K, V] BTreeMap<K, V> where [K: Ord];
}

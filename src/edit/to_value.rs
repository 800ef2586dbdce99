//! The Rust values that can go into a field.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, btree_map, hash_map};
use std::{iter, ops, slice, str, vec};

use bytes::Bytes;

use super::field_writer::FieldWriter;
use super::value_kind;
use crate::error::{Error, Result};
use crate::schema::{EnumValue, Kind};
use crate::view::{Document, List, Map, Value, View};

/// A value in text format, as it would follow `field:`. A message may do without its braces.
///
/// `Text("DT_FLOAT")`, `Text("[1, 2]")`, `Text("dim { size: 3 }")`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Text<'a>(pub &'a str);

/// A Rust value that can be put into a field.
///
/// | Rust | Goes into |
/// | --- | --- |
/// | `bool` | a bool |
/// | `i32`, `i64`, `u32`, `u64`, `usize` | any number that holds it exactly, or an enum |
/// | `f32`, `f64` | a double, or a float, rounded to the nearest |
/// | `&str`, `String`, `Cow<str>` | a string, bytes, or an enum by name |
/// | `&[u8]`, `Vec<u8>`, `Cow<[u8]>` | bytes, or a string if they are UTF-8 |
/// | `Bytes` | the same; a [`Message`](crate::Message) shares it when the path names one bytes field or element |
/// | [`EnumValue`] | an enum of its type |
/// | [`Message`](crate::Message), [`Document`], [`View`] | a message of its type |
/// | [`DataType`](crate::tf::tensor::DataType), [`Tensor`](crate::tf::tensor::Tensor) | a `DataType`, a `TensorProto` |
/// | `Vec<T>`, `&[T]`, `[T; N]`, [`List`] | a whole list |
/// | a range, or an iterator of `std` that can be cloned, such as `names.iter().map(…)` | a whole list or map |
/// | `(K, V)` | a map's entry |
/// | `HashMap`, `BTreeMap`, [`Map`] | a whole map |
/// | [`Text`], [`Value`] | anything |
/// | `Option<T>` | as `T`; `None` clears |
/// | [`Result<T>`] | as `T`; an error ends the edit with nothing changed |
///
/// This trait is sealed. With the `serde` feature, `Serialized` wraps a type of your own.
pub trait ToValue {
    #[doc(hidden)]
    fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()>;

    #[doc(hidden)]
    fn outline(&self) -> Outline<'_> {
        Outline::Other
    }

    /// `Int64`, `Float` or `Bytes`: what this value or its elements are, where a path leaves the kind open.
    #[doc(hidden)]
    fn value_kind(&self) -> Option<Kind> {
        match self.outline() {
            Outline::One(value) => value_kind::of_value(value),
            Outline::Shared(_) => Some(Kind::Bytes),
            _ => None,
        }
    }

    /// The same, if every value of the type is one number or string of that kind.
    #[doc(hidden)]
    fn plain_kind() -> Option<Kind>
    where
        Self: Sized,
    {
        None
    }
}

/// What can be told of a value before it is written.
#[allow(unnameable_types, reason = "this is what seals the trait")]
#[derive(Clone, Copy)]
pub enum Outline<'v> {
    /// It clears its place.
    Absent,
    /// One number, string or message.
    One(Value<'v>),
    /// Bytes that can be kept without a copy.
    Shared(&'v Bytes),
    /// Several elements. Plain ones are numbers or strings, which need no parser to check them.
    Sequence {
        is_plain: bool,
    },
    Other,
}

macro_rules! single_values {
    ($([$($generics:tt)*] $ty:ty $(as $kind:ident)?: |$this:ident| $value:expr;)*) => {$(
        impl<$($generics)*> ToValue for $ty {
            #[inline]
            fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
                let $this = self;
                writer.value($value)
            }

            #[inline]
            fn outline(&self) -> Outline<'_> {
                let $this = self;
                Outline::One($value)
            }

            $(fn plain_kind() -> Option<Kind> {
                Some(Kind::$kind)
            })?
        }
    )*};
}

// Slices come by reference, since only a sized type can say its kind without a value.
single_values! {
    [] bool: |this| Value::Bool(*this);
    [] i32 as Int64: |this| Value::I32(*this);
    [] i64 as Int64: |this| Value::I64(*this);
    [] u32 as Int64: |this| Value::U32(*this);
    [] u64 as Int64: |this| Value::U64(*this);
    [] usize as Int64: |this| Value::U64(*this as u64);
    [] f32 as Float: |this| Value::F32(*this);
    [] f64 as Float: |this| Value::F64(*this);
    [] &str as Bytes: |this| Value::String(this);
    [] String as Bytes: |this| Value::String(this);
    [] Cow<'_, str> as Bytes: |this| Value::String(this);
    [] &[u8] as Bytes: |this| Value::Bytes(this);
    [] Vec<u8> as Bytes: |this| Value::Bytes(this);
    [] Cow<'_, [u8]> as Bytes: |this| Value::Bytes(this);
    [const N: usize] [u8; N] as Bytes: |this| Value::Bytes(this);
    [] EnumValue<'_>: |this| Value::Enum(*this);
    [] View<'_>: |this| Value::Message(*this);
    [] Document: |this| Value::Message(this.view());
}

macro_rules! sequences {
    ($([$($generics:tt)*] $ty:ty $(where [$($bounds:tt)*])?, of $element:ty: |$this:ident| $elements:expr;)*) => {$(
        impl<$($generics)*> ToValue for $ty $(where $($bounds)*)? {
            fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
                let $this = self;
                writer.sequence($elements)
            }

            fn outline(&self) -> Outline<'_> {
                Outline::Sequence { is_plain: <$element>::plain_kind().is_some() }
            }

            fn value_kind(&self) -> Option<Kind> {
                let $this = self;
                <$element>::plain_kind().or_else(|| value_kind::widest($elements.map(|element| element.value_kind())))
            }
        }
    )*};
}

sequences! {
    [T: ToValue] &[T], of T: |this| this.iter();
    [T: ToValue] Vec<T>, of T: |this| this.iter();
    [T: ToValue, const N: usize] [T; N], of T: |this| this.iter();
    [K: ToValue, V: ToValue, S] HashMap<K, V, S>, of (K, V): |this| this.iter();
    [K: ToValue, V: ToValue] BTreeMap<K, V>, of (K, V): |this| this.iter();
    [] Map<'_>, of Value<'_>: |this| this.iter();
}

/// Rust allows no one `impl` for every iterator beside those for references, so each is named.
macro_rules! iterators {
    ($($module:ident::$name:ident<$($parameter:tt),*>),*) => {
        sequences! {$(
            [$($parameter),*] $module::$name<$($parameter),*>
                where [Self: Iterator<Item: ToValue> + Clone], of <Self as Iterator>::Item: |this| this.clone();
        )*}
    };
}

iterators! {
    ops::Range<T>, ops::RangeInclusive<T>, slice::Iter<'a, T>, vec::IntoIter<T>, str::Lines<'a>, str::SplitWhitespace<'a>,
    hash_map::Iter<'a, K, V>, hash_map::Keys<'a, K, V>, hash_map::Values<'a, K, V>,
    btree_map::Iter<'a, K, V>, btree_map::Keys<'a, K, V>, btree_map::Values<'a, K, V>,
    iter::Chain<A, B>, iter::Cloned<I>, iter::Copied<I>, iter::Enumerate<I>, iter::Filter<I, F>, iter::FilterMap<I, F>,
    iter::Map<I, F>, iter::Once<T>, iter::RepeatN<T>, iter::Rev<I>, iter::Skip<I>, iter::SkipWhile<I, F>, iter::StepBy<I>,
    iter::Take<I>, iter::TakeWhile<I, F>, iter::Zip<A, B>
}

sequences! {
    [I, U: IntoIterator, F] iter::FlatMap<I, U, F>
        where [Self: Iterator<Item: ToValue> + Clone], of <Self as Iterator>::Item: |this| this.clone();
}

impl ToValue for Bytes {
    fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
        writer.value(Value::Bytes(self))
    }

    fn outline(&self) -> Outline<'_> {
        Outline::Shared(self)
    }

    fn plain_kind() -> Option<Kind> {
        Some(Kind::Bytes)
    }
}

impl ToValue for Value<'_> {
    fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
        writer.value(*self)
    }

    fn outline(&self) -> Outline<'_> {
        match *self {
            Value::List(_) | Value::Map(_) => Outline::Sequence { is_plain: false },
            value => Outline::One(value),
        }
    }

    fn value_kind(&self) -> Option<Kind> {
        value_kind::of_value(*self)
    }
}

impl ToValue for List<'_> {
    fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
        writer.sequence(self)
    }

    fn outline(&self) -> Outline<'_> {
        Outline::Sequence { is_plain: false }
    }

    fn value_kind(&self) -> Option<Kind> {
        value_kind::of_value(Value::List(*self))
    }
}

impl ToValue for Text<'_> {
    fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
        writer.text(self.0)
    }

    fn outline(&self) -> Outline<'_> {
        if self.0.trim_start().starts_with('[') { Outline::Sequence { is_plain: false } } else { Outline::Other }
    }

    fn value_kind(&self) -> Option<Kind> {
        Some(value_kind::of_text(self.0))
    }
}

impl<K: ToValue, V: ToValue> ToValue for (K, V) {
    fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
        writer.entry(&self.0, &self.1)
    }
}

impl<T: ToValue> ToValue for &T {
    #[inline]
    fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
        (**self).write_to(writer)
    }

    #[inline]
    fn outline(&self) -> Outline<'_> {
        (**self).outline()
    }

    fn value_kind(&self) -> Option<Kind> {
        (**self).value_kind()
    }

    fn plain_kind() -> Option<Kind> {
        T::plain_kind()
    }
}

impl ToValue for &dyn ToValue {
    fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
        (**self).write_to(writer)
    }

    fn outline(&self) -> Outline<'_> {
        (**self).outline()
    }

    fn value_kind(&self) -> Option<Kind> {
        (**self).value_kind()
    }
}

impl<T: ToValue> ToValue for Option<T> {
    fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
        self.as_ref().ok_or_else(|| writer.to.refuse("`None` as an element"))?.write_to(writer)
    }

    fn outline(&self) -> Outline<'_> {
        self.as_ref().map_or(Outline::Absent, T::outline)
    }

    fn value_kind(&self) -> Option<Kind> {
        self.as_ref()?.value_kind()
    }

    fn plain_kind() -> Option<Kind> {
        T::plain_kind()
    }
}

impl<T: ToValue> ToValue for Result<T> {
    fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
        self.as_ref().map_err(Error::clone)?.write_to(writer)
    }

    fn outline(&self) -> Outline<'_> {
        self.as_ref().map_or(Outline::Other, T::outline)
    }

    fn value_kind(&self) -> Option<Kind> {
        self.as_ref().ok()?.value_kind()
    }

    fn plain_kind() -> Option<Kind> {
        T::plain_kind()
    }
}

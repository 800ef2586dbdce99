//! What a `Serialize` value is, from its first number or string alone.

use std::fmt;

use serde::ser::{self, Impossible, Serialize};

use crate::schema::Kind;

/// It travels as the serializer's error, which is serde's only way to stop early.
#[derive(Debug, Default)]
pub(super) struct Glance {
    pub(super) is_sequence: bool,
    /// `Int64`, `Float` or `Bytes`: what the value or its first element is.
    pub(super) kind: Option<Kind>,
}

pub(super) fn glance(value: &(impl Serialize + ?Sized)) -> Glance {
    value.serialize(Glancer).err().unwrap_or_default()
}

impl fmt::Display for Glance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Glance {}

impl ser::Error for Glance {
    fn custom<T>(_: T) -> Self {
        Glance::default()
    }
}

struct Glancer;

type Never = Impossible<(), Glance>;

macro_rules! stops {
    ($($kind:expr => $($method:ident($($argument:ty),*) -> $ok:ty),*;)*) => {$($(
        fn $method(self, $(_: $argument),*) -> Result<$ok, Glance> {
            Err(Glance { is_sequence: false, kind: $kind })
        }
    )*)*};
}

impl ser::Serializer for Glancer {
    type Ok = ();
    type Error = Glance;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Never;
    type SerializeTupleVariant = Never;
    type SerializeMap = Never;
    type SerializeStruct = Never;
    type SerializeStructVariant = Never;

    stops! {
        Some(Kind::Int64) => serialize_i8(i8) -> (), serialize_i16(i16) -> (), serialize_i32(i32) -> (),
            serialize_i64(i64) -> (), serialize_u8(u8) -> (), serialize_u16(u16) -> (), serialize_u32(u32) -> (),
            serialize_u64(u64) -> ();
        Some(Kind::Float) => serialize_f32(f32) -> (), serialize_f64(f64) -> ();
        Some(Kind::Bytes) => serialize_char(char) -> (), serialize_str(&str) -> (), serialize_bytes(&[u8]) -> (),
            serialize_unit_variant(&'static str, u32, &'static str) -> ();
        None => serialize_bool(bool) -> (), serialize_none() -> (), serialize_unit() -> (),
            serialize_unit_struct(&'static str) -> (), serialize_map(Option<usize>) -> Never,
            serialize_struct(&'static str, usize) -> Never, serialize_tuple_struct(&'static str, usize) -> Never,
            serialize_tuple_variant(&'static str, u32, &'static str, usize) -> Never,
            serialize_struct_variant(&'static str, u32, &'static str, usize) -> Never;
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Glance> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result<(), Glance> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: ?Sized>(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: &T,
    ) -> Result<(), Glance> {
        Err(Glance::default())
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Glance> {
        Ok(self)
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Glance> {
        Ok(self)
    }

    fn is_human_readable(&self) -> bool {
        false
    }
}

macro_rules! sequences {
    ($($serde_trait:ident),*) => {$(
        impl ser::$serde_trait for Glancer {
            type Ok = ();
            type Error = Glance;

            fn serialize_element<T: Serialize + ?Sized>(&mut self, element: &T) -> Result<(), Glance> {
                let first = glance(element);
                // The only sequence that can be an element is bytes.
                Err(Glance { is_sequence: true, kind: if first.is_sequence { Some(Kind::Bytes) } else { first.kind } })
            }

            fn end(self) -> Result<(), Glance> {
                Err(Glance { is_sequence: true, kind: None })
            }
        }
    )*};
}

sequences!(SerializeSeq, SerializeTuple);

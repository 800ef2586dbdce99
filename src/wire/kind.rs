//! What a field holds.

use std::fmt;

use prost_types::field_descriptor_proto::Type;

/// A field's declared type. For a repeated field, the type of its elements.
///
/// ```
/// let ty = tfreflect::Schema::tensorflow().message("FloatList")?;
/// assert_eq!(ty.field("value")?.kind(), tfreflect::Kind::Float);
/// assert_eq!(tfreflect::Kind::Float.to_string(), "float");
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the .proto type of the same name")]
pub enum Kind {
    Double,
    Float,
    Int32,
    Int64,
    Uint32,
    Uint64,
    Sint32,
    Sint64,
    Fixed32,
    Fixed64,
    Sfixed32,
    Sfixed64,
    Bool,
    String,
    Bytes,
    Enum,
    Message,
    Group,
}

impl Kind {
    pub(crate) fn from_descriptor(ty: Type) -> Kind {
        match ty {
            Type::Double => Kind::Double,
            Type::Float => Kind::Float,
            Type::Int32 => Kind::Int32,
            Type::Int64 => Kind::Int64,
            Type::Uint32 => Kind::Uint32,
            Type::Uint64 => Kind::Uint64,
            Type::Sint32 => Kind::Sint32,
            Type::Sint64 => Kind::Sint64,
            Type::Fixed32 => Kind::Fixed32,
            Type::Fixed64 => Kind::Fixed64,
            Type::Sfixed32 => Kind::Sfixed32,
            Type::Sfixed64 => Kind::Sfixed64,
            Type::Bool => Kind::Bool,
            Type::String => Kind::String,
            Type::Bytes => Kind::Bytes,
            Type::Enum => Kind::Enum,
            Type::Message => Kind::Message,
            Type::Group => Kind::Group,
        }
    }

    /// The low three bits of a single value's tag.
    #[inline]
    pub(crate) fn wire_type(self) -> u32 {
        match self {
            Kind::Double | Kind::Fixed64 | Kind::Sfixed64 => 1,
            Kind::String | Kind::Bytes | Kind::Message => 2,
            Kind::Group => 3,
            Kind::Float | Kind::Fixed32 | Kind::Sfixed32 => 5,
            _ => 0,
        }
    }

    /// The bytes that each value takes, unless it varies.
    #[inline]
    pub(crate) fn fixed_width(self) -> Option<usize> {
        match self.wire_type() {
            1 => Some(8),
            5 => Some(4),
            _ => None,
        }
    }

    /// Numbers, bools and enums: what is held as bits, and can be packed.
    #[inline]
    pub(crate) fn is_numeric(self) -> bool {
        !matches!(self, Kind::String | Kind::Bytes | Kind::Message | Kind::Group)
    }

    #[inline]
    pub(crate) fn is_message(self) -> bool {
        matches!(self, Kind::Message | Kind::Group)
    }

    /// Whether the bits are a sign-extended integer.
    #[inline]
    pub(crate) fn is_signed(self) -> bool {
        matches!(
            self,
            Kind::Int32 | Kind::Int64 | Kind::Sint32 | Kind::Sint64 | Kind::Sfixed32 | Kind::Sfixed64 | Kind::Enum
        )
    }

    /// The values that an integer or enum field can hold.
    pub(crate) fn integer_range(self) -> Option<std::ops::RangeInclusive<i128>> {
        Some(match self {
            Kind::Int32 | Kind::Sint32 | Kind::Sfixed32 | Kind::Enum => i32::MIN.into()..=i32::MAX.into(),
            Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => i64::MIN.into()..=i64::MAX.into(),
            Kind::Uint32 | Kind::Fixed32 => 0..=u32::MAX.into(),
            Kind::Uint64 | Kind::Fixed64 => 0..=u64::MAX.into(),
            _ => return None,
        })
    }

    /// A number from the wire as *bits*: signed integers sign-extended to 64, bools 0 or 1, floats as IEEE 754.
    #[inline]
    pub(crate) fn bits_from_wire(self, wire: u64) -> u64 {
        let unzigzag = |n: u64| (n >> 1) ^ (n & 1).wrapping_neg();
        match self {
            Kind::Int32 | Kind::Sfixed32 | Kind::Enum => wire as i32 as u64,
            Kind::Uint32 => wire as u32 as u64,
            Kind::Sint32 => unzigzag(wire as u32 as u64),
            Kind::Sint64 => unzigzag(wire),
            Kind::Bool => (wire != 0) as u64,
            _ => wire,
        }
    }

    /// A numeric map key as a path has it.
    pub(crate) fn key_literal(self, bits: u64) -> String {
        match self {
            Kind::Bool => (bits != 0).to_string(),
            kind if kind.is_signed() => (bits as i64).to_string(),
            _ => bits.to_string(),
        }
    }

    /// The inverse of [`Kind::bits_from_wire`].
    #[inline]
    pub(crate) fn bits_to_wire(self, bits: u64) -> u64 {
        match self {
            Kind::Sint32 | Kind::Sint64 => (bits << 1) ^ (bits as i64 >> 63) as u64,
            _ => bits,
        }
    }
}

impl fmt::Display for Kind {
    /// The name in `.proto` source.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

//! The types of elements.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result, named};

macro_rules! data_types {
    ($($variant:ident = $number:literal, $name:literal, $width:literal, $list:literal;)*) => {
        /// The type of a tensor's elements: TensorFlow's `DataType`. `Display` is its name in Python.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DataType {
            $(#[doc = concat!("`tf.", $name, "`.")] $variant = $number,)*
        }

        impl DataType {
            const ALL: &[DataType] = &[$(DataType::$variant),*];

            fn from_base_number(number: i32) -> Option<Self> {
                match number {
                    $($number => Some(DataType::$variant),)*
                    _ => None,
                }
            }

            /// The name in Python: `float32`, `bfloat16`, `string`.
            pub fn name(self) -> &'static str {
                match self { $(DataType::$variant => $name,)* }
            }

            /// The bytes of one element, unless they vary. The 4- and 2-bit types take a byte each.
            #[inline]
            pub fn width(self) -> Option<usize> {
                Some(match self { $(DataType::$variant => $width,)* }).filter(|&width| width > 0)
            }

            /// The field of `TensorProto` that lists values of this type.
            pub(super) fn list_name(self) -> &'static str {
                match self { $(DataType::$variant => $list,)* }
            }
        }
    };
}

data_types! {
    Float32 = 1, "float32", 4, "float_val";
    Float64 = 2, "float64", 8, "double_val";
    Int32 = 3, "int32", 4, "int_val";
    Uint8 = 4, "uint8", 1, "int_val";
    Int16 = 5, "int16", 2, "int_val";
    Int8 = 6, "int8", 1, "int_val";
    String = 7, "string", 0, "string_val";
    Complex64 = 8, "complex64", 8, "scomplex_val";
    Int64 = 9, "int64", 8, "int64_val";
    Bool = 10, "bool", 1, "bool_val";
    Qint8 = 11, "qint8", 1, "int_val";
    Quint8 = 12, "quint8", 1, "int_val";
    Qint32 = 13, "qint32", 4, "int_val";
    Bfloat16 = 14, "bfloat16", 2, "half_val";
    Qint16 = 15, "qint16", 2, "int_val";
    Quint16 = 16, "quint16", 2, "int_val";
    Uint16 = 17, "uint16", 2, "int_val";
    Complex128 = 18, "complex128", 16, "dcomplex_val";
    Float16 = 19, "float16", 2, "half_val";
    Resource = 20, "resource", 0, "resource_handle_val";
    Variant = 21, "variant", 0, "variant_val";
    Uint32 = 22, "uint32", 4, "uint32_val";
    Uint64 = 23, "uint64", 8, "uint64_val";
    Float8E5m2 = 24, "float8_e5m2", 1, "float8_val";
    Float8E4m3fn = 25, "float8_e4m3fn", 1, "float8_val";
    Float8E4m3fnuz = 26, "float8_e4m3fnuz", 1, "float8_val";
    Float8E4m3b11fnuz = 27, "float8_e4m3b11fnuz", 1, "float8_val";
    Float8E5m2fnuz = 28, "float8_e5m2fnuz", 1, "float8_val";
    Int4 = 29, "int4", 1, "int_val";
    Uint4 = 30, "uint4", 1, "int_val";
    Int2 = 31, "int2", 1, "int_val";
    Uint2 = 32, "uint2", 1, "int_val";
    Float4E2m1fn = 33, "float4_e2m1fn", 1, "float8_val";
}

impl DataType {
    /// `DT_FLOAT_REF` is `DT_FLOAT` plus this, and so on.
    const REFERENCE: i32 = 100;

    /// The type with this number in the `DataType` enum. A reference type gives the type that it refers to.
    ///
    /// ```
    /// use tfreflect::tf::tensor::DataType;
    ///
    /// assert_eq!(DataType::from_number(14)?, "bfloat16".parse()?);
    /// assert_eq!(DataType::Bfloat16.widened(), DataType::Float32);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `ErrorKind::Malformed` for 0, which is `DT_INVALID`, and `ErrorKind::Unsupported` for any other number that
    /// TensorFlow 2.22 lacks.
    pub fn from_number(number: i32) -> Result<Self> {
        let base = if number > Self::REFERENCE { number - Self::REFERENCE } else { number };
        Self::from_base_number(base).ok_or_else(|| match number {
            0 => Error::malformed("the tensor has no dtype"),
            _ => Error::unsupported(format!("dtype {number} is none that TensorFlow 2.22 has")),
        })
    }

    /// The number in the `DataType` enum.
    pub fn number(self) -> i32 {
        self as i32
    }

    /// The narrowest type of NumPy's that holds every value of this one. Strings and messages stay as they are.
    pub fn widened(self) -> DataType {
        use DataType::*;
        match self {
            Qint8 | Int4 | Int2 => Int8,
            Quint8 | Uint4 | Uint2 => Uint8,
            Qint16 => Int16,
            Quint16 => Uint16,
            Qint32 => Int32,
            Bfloat16 | Float8E5m2 | Float8E4m3fn | Float8E4m3fnuz | Float8E4m3b11fnuz | Float8E5m2fnuz
            | Float4E2m1fn => Float32,
            other => other,
        }
    }

    /// The numbers in one element.
    pub(crate) fn parts(self) -> usize {
        if matches!(self, DataType::Complex64 | DataType::Complex128) { 2 } else { 1 }
    }

    pub(super) fn is_narrow_integer(self) -> bool {
        matches!(self, DataType::Int4 | DataType::Uint4 | DataType::Int2 | DataType::Uint2)
    }

    /// For types that do not fill their byte, where writers differ in what they leave in the rest of it.
    pub(super) fn byte_cleaner(self) -> Option<fn(u8) -> u8> {
        Some(match self {
            DataType::Bool => |byte| u8::from(byte != 0),
            DataType::Int4 => |byte| ((byte << 4) as i8 >> 4) as u8,
            DataType::Int2 => |byte| ((byte << 6) as i8 >> 6) as u8,
            DataType::Uint4 | DataType::Float4E2m1fn => |byte| byte & 0xf,
            DataType::Uint2 => |byte| byte & 0x3,
            _ => return None,
        })
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for DataType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        named("dtype", name, DataType::ALL.iter().copied())
    }
}

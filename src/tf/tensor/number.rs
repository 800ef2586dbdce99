//! The Rust types that elements are read as.

use half::{bf16, f16};

use super::dtype::DataType;

/// A Rust type that a tensor's elements can be read as, and made from.
///
/// These are `bool`, the integers up to 64 bits, [`f16`](struct@f16), [`bf16`], `f32` and `f64`, and for complex
/// numbers `[f32; 2]` and `[f64; 2]`, the real part first. This trait is sealed.
pub trait Number: Layout {
    /// The dtype of a tensor made from these.
    const DTYPE: DataType;
}

/// Not exported, which seals [`Number`].
pub trait Layout: bytemuck::CheckedBitPattern {
    /// `bytes` has this type's size.
    #[doc(hidden)]
    fn read_le(bytes: &[u8]) -> Self;
    #[doc(hidden)]
    fn write_le(self, out: &mut Vec<u8>);
}

macro_rules! numbers {
    ($($ty:ty => $dtype:ident),*) => {$(
        impl Number for $ty {
            const DTYPE: DataType = DataType::$dtype;
        }
    )*};
}

numbers!(bool => Bool, i8 => Int8, i16 => Int16, i32 => Int32, i64 => Int64);
numbers!(u8 => Uint8, u16 => Uint16, u32 => Uint32, u64 => Uint64);
numbers!(f16 => Float16, bf16 => Bfloat16, f32 => Float32, f64 => Float64, [f32; 2] => Complex64, [f64; 2] => Complex128);

macro_rules! layouts {
    ($($ty:ty),*) => {$(
        impl Layout for $ty {
            #[inline]
            fn read_le(bytes: &[u8]) -> Self {
                Self::from_le_bytes(bytes.try_into().unwrap_or_default())
            }

            #[inline]
            fn write_le(self, out: &mut Vec<u8>) {
                out.extend_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}

layouts!(i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64);

impl Layout for bool {
    #[inline]
    fn read_le(bytes: &[u8]) -> Self {
        bytes != [0]
    }

    #[inline]
    fn write_le(self, out: &mut Vec<u8>) {
        out.push(self.into());
    }
}

impl<T: Layout + bytemuck::Pod> Layout for [T; 2] {
    #[inline]
    fn read_le(bytes: &[u8]) -> Self {
        let (real, imaginary) = bytes.split_at(bytes.len() / 2);
        [T::read_le(real), T::read_le(imaginary)]
    }

    #[inline]
    fn write_le(self, out: &mut Vec<u8>) {
        for part in self {
            part.write_le(out);
        }
    }
}

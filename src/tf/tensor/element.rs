//! One element of a tensor of any dtype.

use half::{bf16, f16};

use super::dense::{Data, Tensor};
use super::dtype::DataType;
use super::minifloat;
use super::number::Layout;
use crate::view::View;

/// One element of a [`Tensor`], in a form that holds it exactly whatever the dtype.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Element<'a> {
    /// A bool.
    Bool(bool),
    /// An integer of any width, or the stored integer of a quantized value.
    Integer(i128),
    /// A float of any width.
    Float(f64),
    /// The real and the imaginary part.
    Complex(f64, f64),
    /// A string, which need not be text.
    String(&'a [u8]),
    /// A `ResourceHandleProto` or a `VariantTensorDataProto`.
    Message(View<'a>),
}

impl Element<'_> {
    /// A bool, an integer or a float as the nearest `f64`.
    #[inline]
    pub fn to_f64(self) -> Option<f64> {
        match self {
            Element::Bool(value) => Some(u8::from(value).into()),
            // Converting 128 bits is a slow library call.
            Element::Integer(value) => Some(i64::try_from(value).map_or_else(|_| value as f64, |value| value as f64)),
            Element::Float(value) => Some(value),
            _ => None,
        }
    }

    /// `bytes` are one element of `dtype`, which is numeric.
    #[inline(always)]
    pub(super) fn from_le_bytes(dtype: DataType, bytes: &[u8]) -> Element<'static> {
        use DataType::*;
        match dtype {
            Float32 => Element::Float(f32::read_le(bytes).into()),
            Float64 => Element::Float(f64::read_le(bytes)),
            Float16 => Element::Float(f16::read_le(bytes).to_f64()),
            Bfloat16 => Element::Float(bf16::read_le(bytes).to_f64()),
            Bool => Element::Bool(bool::read_le(bytes)),
            Int8 | Qint8 | Int4 | Int2 => Element::Integer(i8::read_le(bytes).into()),
            Uint8 | Quint8 | Uint4 | Uint2 => Element::Integer(u8::read_le(bytes).into()),
            Int16 | Qint16 => Element::Integer(i16::read_le(bytes).into()),
            Uint16 | Quint16 => Element::Integer(u16::read_le(bytes).into()),
            Int32 | Qint32 => Element::Integer(i32::read_le(bytes).into()),
            Uint32 => Element::Integer(u32::read_le(bytes).into()),
            Int64 => Element::Integer(i64::read_le(bytes).into()),
            Uint64 => Element::Integer(u64::read_le(bytes).into()),
            Complex64 => {
                let [real, imaginary] = <[f32; 2]>::read_le(bytes);
                Element::Complex(real.into(), imaginary.into())
            }
            Complex128 => {
                let [real, imaginary] = <[f64; 2]>::read_le(bytes);
                Element::Complex(real, imaginary)
            }
            _ => Element::Float(
                minifloat::values(dtype).map_or(f64::NAN, |table| table[usize::from(u8::read_le(bytes))].into()),
            ),
        }
    }
}

impl Tensor {
    /// The element at `index`, counted in row-major order.
    pub fn element(&self, index: usize) -> Option<Element<'_>> {
        (index < self.len()).then(|| self.element_at(index))
    }

    /// The elements in row-major order. [`Tensor::values`] is faster where the dtype is known.
    pub fn elements(&self) -> impl ExactSizeIterator<Item = Element<'_>> {
        (0..self.len()).map(|index| self.element_at(index))
    }

    #[inline(always)]
    pub(super) fn element_at(&self, index: usize) -> Element<'_> {
        match self.data() {
            Data::Numbers(bytes) => {
                let width = self.dtype().width().unwrap_or(1);
                Element::from_le_bytes(self.dtype(), &bytes[index * width..][..width])
            }
            Data::Strings(strings) => Element::String(&strings[index]),
            Data::Messages(messages) => Element::Message(messages[index].view()),
        }
    }
}

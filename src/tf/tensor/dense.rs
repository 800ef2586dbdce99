//! A tensor in memory.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use half::f16;

use super::dtype::DataType;
use super::number::{Layout, Number};
use super::{minifloat, shape};
use crate::error::{Error, Result};
use crate::view::{Document, View};

/// A dtype, a shape and every element, in row-major order.
///
/// Numbers and strings that lie whole in a [`Document`] are shared with it, not copied. `==` compares bits, so a NaN
/// equals itself; [`Tensor::difference`] compares values. `Display` nests and shortens as NumPy does, and `{:#}`
/// leaves nothing out.
///
/// ```
/// use tfreflect::tf::tensor::{DataType, Element, Tensor};
///
/// let tensor = Tensor::new(&[2, 2], &[1_i64, 2, 3, 4])?;
/// assert_eq!(tensor.dtype(), DataType::Int64);
/// assert_eq!(tensor.element(2), Some(Element::Integer(3)));
/// assert_eq!(tensor.values::<i64>()?.iter().sum::<i64>(), 10);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Tensor {
    dtype: DataType,
    shape: Vec<u64>,
    data: Data,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Data {
    /// Little-endian.
    Numbers(Bytes),
    Strings(Vec<Bytes>),
    Messages(Vec<Arc<Document>>),
}

impl Tensor {
    /// A tensor with a copy of these numbers.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Malformed` if the number of values is not that of the shape, or the shape has more than 254
    /// dimensions or overflows.
    pub fn new<T: Number>(shape: &[u64], values: &[T]) -> Result<Self> {
        let mut bytes = Vec::with_capacity(size_of_val(values));
        for value in values.iter() {
            value.write_le(&mut bytes);
        }
        Tensor::from_le_bytes(T::DTYPE, shape, bytes)
    }

    /// A tensor of any numeric dtype, from its little-endian elements. Of a byte that holds a 4- or 2-bit value, only
    /// the low bits count.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Mismatch` if `dtype` is not numeric, and as [`Tensor::new`] if the bytes do not fill the shape
    /// exactly.
    pub fn from_le_bytes(dtype: DataType, shape: &[u64], bytes: impl Into<Bytes>) -> Result<Self> {
        let mut bytes: Bytes = bytes.into();
        if dtype.width().is_none() {
            return Err(Error::mismatch(format!("a {dtype} tensor is not made of numbers")));
        }
        if let Some(clean) = dtype.byte_cleaner().filter(|clean| bytes.iter().any(|&byte| clean(byte) != byte)) {
            bytes = bytes.iter().map(|&byte| clean(byte)).collect();
        }
        Tensor::checked(dtype, shape, Data::Numbers(bytes))
    }

    /// A tensor of these strings, which need not be text.
    ///
    /// # Errors
    ///
    /// As [`Tensor::new`].
    pub fn from_strings(shape: &[u64], strings: impl IntoIterator<Item = impl Into<Bytes>>) -> Result<Self> {
        Tensor::checked(DataType::String, shape, Data::Strings(strings.into_iter().map(Into::into).collect()))
    }

    /// A resource tensor of `ResourceHandleProto`s, or a variant tensor of `VariantTensorDataProto`s.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Mismatch` for any other dtype or type of message, and as [`Tensor::new`].
    pub fn from_messages(dtype: DataType, shape: &[u64], messages: impl IntoIterator<Item = Document>) -> Result<Self> {
        let wanted = match dtype {
            DataType::Resource => "tensorflow.ResourceHandleProto",
            DataType::Variant => "tensorflow.VariantTensorDataProto",
            _ => return Err(Error::mismatch(format!("a {dtype} tensor is not made of messages"))),
        };
        let element = |message: Document| match message.view().def().full_name.as_str() {
            name if name == wanted => Ok(Arc::new(message)),
            name => Err(Error::mismatch(format!("the elements of a {dtype} tensor are {wanted}, not {name}"))),
        };
        Tensor::checked(dtype, shape, Data::Messages(messages.into_iter().map(element).collect::<Result<_>>()?))
    }

    /// `data` must be of the kind that `dtype` calls for.
    pub(crate) fn checked(dtype: DataType, shape: &[u64], data: Data) -> Result<Self> {
        let (found, unit) = match &data {
            Data::Numbers(bytes) => (bytes.len(), "bytes"),
            Data::Strings(strings) => (strings.len(), "strings"),
            Data::Messages(messages) => (messages.len(), "messages"),
        };
        let needed = shape::element_count(shape)? as u128 * dtype.width().unwrap_or(1) as u128;
        if needed != found as u128 {
            return Err(Error::malformed(format!("{dtype} {shape:?} takes {needed} {unit}, but there are {found}")));
        }
        Ok(Tensor { dtype, shape: shape.to_vec(), data })
    }

    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DataType {
        self.dtype
    }

    /// The size of each dimension. A scalar has none.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        match &self.data {
            Data::Numbers(bytes) => bytes.len() / self.dtype.width().unwrap_or(1),
            Data::Strings(strings) => strings.len(),
            Data::Messages(messages) => messages.len(),
        }
    }

    /// Whether a dimension has the size zero.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub(crate) fn data(&self) -> &Data {
        &self.data
    }

    /// The little-endian elements, unless they are strings or messages. A 4- or 2-bit integer fills its byte.
    pub fn as_le_bytes(&self) -> Option<&[u8]> {
        if let Data::Numbers(bytes) = &self.data { Some(bytes) } else { None }
    }

    /// The numbers, borrowed where they lie aligned in memory.
    ///
    /// `T` is the dtype's own Rust type, or that of its [widened](DataType::widened) form: `i8` for `qint8` and `int4`.
    /// Every float of fewer bits also reads as `f32`, exactly.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Mismatch` for any other `T`, and for strings and messages.
    pub fn values<T: Number>(&self) -> Result<Cow<'_, [T]>> {
        let copied = |bytes: &[u8]| Cow::Owned(bytes.chunks_exact(size_of::<T>()).map(T::read_le).collect());
        match self.bytes_as(T::DTYPE) {
            Some(Cow::Borrowed(bytes)) => match bytemuck::checked::try_cast_slice(bytes) {
                Ok(values) if cfg!(target_endian = "little") => Ok(Cow::Borrowed(values)),
                _ => Ok(copied(bytes)),
            },
            Some(Cow::Owned(bytes)) => Ok(copied(&bytes)),
            None => Err(self.not_made_of(T::DTYPE.name())),
        }
    }

    /// The little-endian elements as values of `wanted`, if [`Tensor::values`] allows that.
    pub(crate) fn bytes_as(&self, wanted: DataType) -> Option<Cow<'_, [u8]>> {
        fn floats<'a>(values: impl Iterator<Item = f32>) -> Option<Cow<'a, [u8]>> {
            Some(Cow::Owned(values.map(f32::to_le_bytes).collect::<Vec<_>>().into_flattened()))
        }
        let bytes = self.as_le_bytes()?;
        let halves = bytes.chunks_exact(2);
        match (self.dtype, wanted, minifloat::values(self.dtype)) {
            (_, DataType::Float32, Some(table)) => floats(bytes.iter().map(|&byte| table[usize::from(byte)])),
            (DataType::Float16, DataType::Float32, _) => floats(halves.map(|half| f16::read_le(half).to_f32())),
            // A shift keeps even a signalling NaN as it is.
            (DataType::Bfloat16, DataType::Float32, _) => {
                floats(halves.map(|half| f32::from_bits(u32::from(u16::read_le(half)) << 16)))
            }
            (dtype, ..) => (wanted == dtype || wanted == dtype.widened()).then_some(Cow::Borrowed(bytes)),
        }
    }

    /// The elements of a string tensor.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Mismatch` for any other dtype.
    pub fn strings(&self) -> Result<impl ExactSizeIterator<Item = &[u8]>> {
        match &self.data {
            Data::Strings(strings) => Ok(strings.iter().map(|string| &string[..])),
            _ => Err(self.not_made_of("strings")),
        }
    }

    /// The `ResourceHandleProto`s of a resource tensor, or the `VariantTensorDataProto`s of a variant tensor.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Mismatch` for any other dtype.
    pub fn messages(&self) -> Result<impl ExactSizeIterator<Item = View<'_>>> {
        match &self.data {
            Data::Messages(messages) => Ok(messages.iter().map(|message| message.view())),
            _ => Err(self.not_made_of("messages")),
        }
    }

    fn not_made_of(&self, wanted: &str) -> Error {
        Error::mismatch(format!("a tensor of {} cannot be read as {wanted}", self.dtype)).with_hint(match self.data {
            Data::Numbers(_) => format!("read its `values` as {}, or take its `elements`", self.dtype.widened()),
            Data::Strings(_) => "take its `strings`".to_owned(),
            Data::Messages(_) => "take its `messages`".to_owned(),
        })
    }
}

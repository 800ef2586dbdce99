//! From a `TensorProto` to its values.

use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use super::dense::{Data, Tensor};
use super::dtype::DataType;
use super::shape;
use crate::error::{Error, Result};
use crate::location::Location;
use crate::schema::{FieldDef, Kind, MessageDef};
use crate::tf::fields::FieldsByName;
use crate::view::{Document, Raw, View};
use crate::wire::read_varint;

/// What a typed list that is shorter than the shape means.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Fill {
    /// The last value repeats, and no values are zeros.
    WithLast,
    /// Damage, as in a checkpoint.
    Never,
}

impl Tensor {
    /// The values of a `TensorProto`, from `tensor_content` or from its dtype's list.
    ///
    /// As in TensorFlow, a short list repeats its last value, an empty one means zeros, and a shape with no
    /// elements takes nothing from the list. The numbers in a document's
    /// `tensor_content` are shared with it, not copied.
    ///
    /// # Errors
    ///
    /// - `ErrorKind::Mismatch` if `proto` is not a `tensorflow.TensorProto`.
    /// - `ErrorKind::Malformed` if it has no dtype or no full shape, if there are more values than the shape holds or
    ///   `tensor_content` has too few, or if the values are in another dtype's list.
    /// - `ErrorKind::Unsupported` for a dtype that is not known.
    /// - `ErrorKind::Limit` if repeating the last value expands it too much.
    pub fn from_proto(proto: View<'_>) -> Result<Self> {
        let (dtype, shape) = Tensor::declared_by(proto)?;
        Tensor::from_stored(proto, dtype, &shape, Fill::WithLast)
    }

    /// The dtype and shape of a `TensorProto`, without the cost of its values.
    pub(crate) fn declared_by(proto: View<'_>) -> Result<(DataType, Vec<u64>)> {
        if proto.def().full_name != "tensorflow.TensorProto" {
            return Err(Error::mismatch(format!("{} is not a tensorflow.TensorProto", proto.def().full_name)));
        }
        let shape = shape::read(proto.message_named("tensor_shape"));
        let shape = shape.map_err(|error| error.inside(Location::default().field("tensor_shape")))?;
        Ok((DataType::from_number(proto.int_named("dtype") as i32)?, shape))
    }

    /// The bytes that [`Tensor::from_proto`] would add by repeating the last value, without the cost of doing so.
    pub(crate) fn repeated_size(proto: View<'_>) -> u64 {
        let size = || {
            let (dtype, shape) = Tensor::declared_by(proto).ok()?;
            let count = shape::element_count(&shape).ok().filter(|_| proto.bytes_named("tensor_content").is_empty())?;
            let (listed, each) = match (proto.raw(list_field(proto.def(), dtype).ok()?), dtype.width()) {
                (Some(Raw::List(list)), Some(width)) => (list.len() / dtype.parts(), width),
                (Some(Raw::List(list)), None) => {
                    (list.len(), size_of::<Bytes>() + list.raw_iter().last().map_or(0, |last| last.bytes().len()))
                }
                (raw, width) => (raw.map_or(0, |raw| raw.bytes().len()), width.unwrap_or(size_of::<Bytes>())),
            };
            Some((count.saturating_sub(listed) as u64).saturating_mul(each as u64))
        };
        size().unwrap_or(0)
    }

    /// The values in `proto`, whatever dtype and shape it declares.
    pub(crate) fn from_stored(proto: View<'_>, dtype: DataType, shape: &[u64], fill: Fill) -> Result<Self> {
        let stored = Stored { proto, dtype, shape, count: shape::element_count(shape)?, fill };
        let content = proto.bytes_named("tensor_content");
        let (field, tensor) = if content.is_empty() || stored.ignores_values() {
            (dtype.list_name(), stored.read_list())
        } else {
            ("tensor_content", stored.read_content(proto.share(content)))
        };
        tensor.map_err(|error| error.inside(Location::default().field(field)))
    }
}

/// The field of a `TensorProto` that lists values of `dtype`, if this schema has it as TensorFlow does.
pub(super) fn list_field(proto: &MessageDef, dtype: DataType) -> Result<&FieldDef> {
    let name = dtype.list_name();
    let kind = match name {
        "float_val" | "scomplex_val" => Kind::Float,
        "double_val" | "dcomplex_val" => Kind::Double,
        "int64_val" => Kind::Int64,
        "uint32_val" => Kind::Uint32,
        "uint64_val" => Kind::Uint64,
        "bool_val" => Kind::Bool,
        "string_val" | "float8_val" => Kind::Bytes,
        "resource_handle_val" | "variant_val" => Kind::Message,
        _ => Kind::Int32,
    };
    let is_list = name != "float8_val";
    let suits = |field: &&FieldDef| field.name == name && field.kind == kind && field.is_repeated() == is_list;
    proto.fields.iter().find(suits).ok_or_else(|| {
        Error::mismatch(format!("this schema's TensorProto has no `{name}` that can hold values of {dtype}"))
    })
}

/// The `count` varints that `bytes` starts with, as the ranges of items that lie end to end from 0, and their own size.
pub(crate) fn split_lengths(bytes: &[u8], count: usize) -> Result<(Vec<Range<usize>>, usize)> {
    let too_short = || Error::malformed(format!("{} bytes cannot hold {count} elements of these lengths", bytes.len()));
    let mut ranges = Vec::new();
    let mut at = 0;
    let mut end = 0usize;
    for _ in 0..count {
        let (length, next) = read_varint(bytes, at).ok_or_else(too_short)?;
        let start = end;
        end = usize::try_from(length).ok().and_then(|length| start.checked_add(length)).ok_or_else(too_short)?;
        if end > bytes.len() - next {
            return Err(too_short());
        }
        ranges.push(start..end);
        at = next;
    }
    Ok((ranges, at))
}

struct Stored<'a> {
    proto: View<'a>,
    dtype: DataType,
    shape: &'a [u64],
    count: usize,
    fill: Fill,
}

impl Stored<'_> {
    /// TensorFlow does not look at the values of a tensor with no elements, and `tf.zeros([0], tf.string)` lists one.
    fn ignores_values(&self) -> bool {
        self.count == 0 && self.fill == Fill::WithLast
    }

    fn read_content(&self, content: Bytes) -> Result<Tensor> {
        if self.dtype.width().is_some() {
            return Tensor::from_le_bytes(self.dtype, self.shape, content);
        }
        let (ranges, start) = split_lengths(&content, self.count)?;
        let items = content.slice(start..);
        if let extra @ 1.. = items.len() - ranges.last().map_or(0, |last| last.end) {
            return Err(Error::malformed(format!("{extra} bytes follow the elements of the shape {:?}", self.shape)));
        }
        let items = ranges.into_iter().map(|range| items.slice(range));
        if self.dtype == DataType::String {
            return Tensor::from_strings(self.shape, items);
        }
        self.check_expansion(content.len(), self.count as u64 * size_of::<Document>() as u64, "as messages")?;
        let def = self.element_def()?;
        let messages = items.map(|item| Document::parse_at(self.proto.schema(), def, item, 1).map(Arc::new));
        Tensor::checked(self.dtype, self.shape, Data::Messages(messages.collect::<Result<_>>()?))
    }

    fn read_list(&self) -> Result<Tensor> {
        let mut raw = self.proto.raw(list_field(self.proto.def(), self.dtype)?);
        if self.ignores_values() {
            raw = None;
        } else if raw.is_none() {
            self.check_other_lists()?;
        }
        if let Some(width) = self.dtype.width() {
            return Tensor::from_le_bytes(self.dtype, self.shape, self.numbers(raw, width)?);
        }
        let list = if let Some(Raw::List(list)) = raw { Some(list) } else { None };
        let elements = list.iter().flat_map(|list| list.raw_iter());
        let data = if self.dtype == DataType::String {
            let strings = elements.map(|string| self.proto.share(string.bytes())).collect();
            Data::Strings(self.filled(strings, Bytes::new(), Bytes::len)?)
        } else {
            let messages = elements.filter_map(Raw::message).map(|message| message.to_document().map(Arc::new));
            let default = Arc::new(self.proto.empty(self.element_def()?).to_document()?);
            Data::Messages(self.filled(messages.collect::<Result<_>>()?, default, |last| last.as_bytes().len())?)
        };
        Tensor::checked(self.dtype, self.shape, data)
    }

    fn numbers(&self, raw: Option<Raw<'_>>, width: usize) -> Result<Bytes> {
        let listed = match raw {
            Some(Raw::List(list)) => list.fixed_run().map(|run| self.proto.share(run)).unwrap_or_else(|| {
                let mut bytes = Vec::new();
                let part = width / self.dtype.parts();
                list.for_each_bits(|bits| bytes.extend_from_slice(&bits.to_le_bytes()[..part]));
                bytes.into()
            }),
            Some(raw) => self.proto.share(raw.bytes()),
            None => Bytes::new(),
        };
        if !listed.len().is_multiple_of(width) {
            return Err(Error::malformed("the last complex number lacks its imaginary part"));
        }
        if self.missing(listed.len() / width, listed.len(), width)? == 0 {
            return Ok(listed);
        }
        let Some(last) = listed.rchunks_exact(width).next() else { return Ok(vec![0; self.count * width].into()) };
        let mut bytes = last.repeat(self.count);
        bytes[..listed.len()].copy_from_slice(&listed);
        Ok(bytes.into())
    }

    fn filled<T: Clone>(&self, mut listed: Vec<T>, default: T, size: impl Fn(&T) -> usize) -> Result<Vec<T>> {
        let last = listed.last().cloned().unwrap_or(default);
        self.missing(listed.len(), listed.iter().map(&size).sum(), size(&last) + size_of::<T>())?;
        listed.resize(self.count, last);
        Ok(listed)
    }

    /// How many elements of `each` bytes may and must follow the `listed` ones, which take `size` bytes.
    fn missing(&self, listed: usize, size: usize, each: usize) -> Result<usize> {
        let Stored { count, shape, .. } = *self;
        if listed > count || (listed < count && self.fill == Fill::Never) {
            return Err(Error::malformed(format!("the shape {shape:?} has {count} elements, but {listed} are listed")));
        }
        if listed < count {
            let expanded = ((count - listed) as u64).saturating_mul(each as u64).saturating_add(size as u64);
            self.check_expansion(size, expanded, "as a tensor that repeats its last value")?;
        }
        Ok(count - listed)
    }

    fn check_expansion(&self, size: usize, expanded: u64, how: &str) -> Result<()> {
        self.proto.schema().limits().check_expansion(size as u64, expanded, how)?;
        // With the limit lifted, a shape can still ask for more than there is.
        if Vec::<u8>::new().try_reserve_exact(expanded.try_into().unwrap_or(usize::MAX)).is_err() {
            return Err(std::io::Error::from(std::io::ErrorKind::OutOfMemory).into());
        }
        Ok(())
    }

    /// TensorFlow would pass over such values without a word.
    fn check_other_lists(&self) -> Result<()> {
        match self.proto.raw_fields().find(|(field, _)| field.name.ends_with("_val")) {
            Some((field, _)) => Err(Error::malformed(format!(
                "the dtype is {}, but the values are in `{}`, where TensorFlow ignores them",
                self.dtype, field.name
            ))),
            None => Ok(()),
        }
    }

    fn element_def(&self) -> Result<&MessageDef> {
        let field = list_field(self.proto.def(), self.dtype)?;
        Ok(self.proto.schema().def(field.message.unwrap_or(field.owner)))
    }
}

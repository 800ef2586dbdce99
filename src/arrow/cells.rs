//! Reading the cells of an Arrow array as a feature's values.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::{
    Float16Type, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt8Type, UInt16Type,
    UInt32Type, UInt64Type,
};
use arrow_array::{Array, ArrayAccessor, ArrowPrimitiveType, OffsetSizeTrait};
use arrow_buffer::{ArrowNativeType, ScalarBuffer};
use arrow_schema::{DataType, TimeUnit};

use crate::tf::example::FeatureKind;

/// One value of a feature.
pub(super) enum Cell<'a> {
    /// Wide enough for both `int64` and `uint64`.
    Integer(i128),
    Float(f32),
    Double(f64),
    Bytes(&'a [u8]),
}

pub(super) type Cells<'a> = Box<dyn Fn(usize) -> Cell<'a> + 'a>;
pub(super) type Ranges<'a> = Box<dyn Fn(usize) -> Range<usize> + 'a>;

/// The kind of feature that holds the values of `array`, and a reader of those that are not null.
pub(super) fn cells(array: &dyn Array) -> Option<(FeatureKind, Cells<'_>)> {
    fn integers<T: ArrowPrimitiveType<Native: Into<i128>>>(array: &dyn Array) -> (FeatureKind, Cells<'_>) {
        let array = array.as_primitive::<T>();
        (FeatureKind::Int64, Box::new(|at| Cell::Integer(array.value(at).into())))
    }
    /// Dates, times and durations are counts of their unit.
    fn counts<T: ArrowNativeType + Into<i128>>(array: &dyn Array) -> (FeatureKind, Cells<'_>) {
        let data = array.to_data();
        let counts = ScalarBuffer::<T>::new(data.buffers()[0].clone(), data.offset(), data.len());
        (FeatureKind::Int64, Box::new(move |at| Cell::Integer(counts[at].into())))
    }
    fn floats<T: ArrowPrimitiveType>(
        array: &dyn Array,
        cell: fn(T::Native) -> Cell<'static>,
    ) -> (FeatureKind, Cells<'_>) {
        let array = array.as_primitive::<T>();
        (FeatureKind::Float, Box::new(move |at| cell(array.value(at))))
    }
    fn bytes<'a, T: AsRef<[u8]> + ?Sized + 'a>(
        array: impl ArrayAccessor<Item = &'a T> + 'a,
    ) -> (FeatureKind, Cells<'a>) {
        (FeatureKind::Bytes, Box::new(move |at| Cell::Bytes(array.value(at).as_ref())))
    }
    Some(match array.data_type() {
        DataType::Boolean => (FeatureKind::Int64, Box::new(|at| Cell::Integer(array.as_boolean().value(at).into()))),
        DataType::Int8 => integers::<Int8Type>(array),
        DataType::Int16 => integers::<Int16Type>(array),
        DataType::Int32 => integers::<Int32Type>(array),
        DataType::Int64 => integers::<Int64Type>(array),
        DataType::UInt8 => integers::<UInt8Type>(array),
        DataType::UInt16 => integers::<UInt16Type>(array),
        DataType::UInt32 => integers::<UInt32Type>(array),
        DataType::UInt64 => integers::<UInt64Type>(array),
        DataType::Date32 | DataType::Time32(_) => counts::<i32>(array),
        DataType::Date64 | DataType::Time64(_) | DataType::Timestamp(..) | DataType::Duration(_) => {
            counts::<i64>(array)
        }
        DataType::Float16 => floats::<Float16Type>(array, |value| Cell::Float(value.into())),
        DataType::Float32 => floats::<Float32Type>(array, Cell::Float),
        DataType::Float64 => floats::<Float64Type>(array, Cell::Double),
        DataType::Utf8 => bytes(array.as_string::<i32>()),
        DataType::LargeUtf8 => bytes(array.as_string::<i64>()),
        DataType::Utf8View => bytes(array.as_string_view()),
        DataType::Binary => bytes(array.as_binary::<i32>()),
        DataType::LargeBinary => bytes(array.as_binary::<i64>()),
        DataType::BinaryView => bytes(array.as_binary_view()),
        DataType::FixedSizeBinary(_) => bytes(array.as_fixed_size_binary()),
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let (kind, values) = cells(dictionary.values())?;
            let keys = if dictionary.values().is_empty() { Vec::new() } else { dictionary.normalized_keys() };
            (kind, Box::new(move |at| values(keys[at])))
        }
        _ => return None,
    })
}

/// What the integers count, if they stand for dates, times or durations.
pub(super) fn unit_of_time(data_type: &DataType) -> Option<String> {
    let (unit, origin) = match data_type {
        DataType::Date32 => return Some("days since 1970".to_owned()),
        DataType::Date64 => (&TimeUnit::Millisecond, " since 1970"),
        DataType::Timestamp(unit, _) => (unit, " since 1970"),
        DataType::Time32(unit) | DataType::Time64(unit) => (unit, " since midnight"),
        DataType::Duration(unit) => (unit, ""),
        DataType::Dictionary(_, values) => return unit_of_time(values),
        _ => return None,
    };
    let prefix = match unit {
        TimeUnit::Second => "",
        TimeUnit::Millisecond => "milli",
        TimeUnit::Microsecond => "micro",
        TimeUnit::Nanosecond => "nano",
    };
    Some(format!("{prefix}seconds{origin}"))
}

/// The elements of an array of lists, and which of them each list has.
pub(super) fn lists(array: &dyn Array) -> Option<(&dyn Array, Ranges<'_>)> {
    fn between(offsets: &[impl ArrowNativeType]) -> Ranges<'_> {
        Box::new(|at| offsets[at].as_usize()..offsets[at + 1].as_usize())
    }
    fn viewed<O: OffsetSizeTrait>(array: &dyn Array) -> (&dyn Array, Ranges<'_>) {
        let array = array.as_list_view::<O>();
        let range = |at| array.value_offset(at).as_usize()..(array.value_offset(at) + array.value_size(at)).as_usize();
        (array.values(), Box::new(range))
    }
    Some(match array.data_type() {
        DataType::ListView(_) => viewed::<i32>(array),
        DataType::LargeListView(_) => viewed::<i64>(array),
        DataType::List(_) => (array.as_list::<i32>().values(), between(array.as_list::<i32>().value_offsets())),
        DataType::LargeList(_) => (array.as_list::<i64>().values(), between(array.as_list::<i64>().value_offsets())),
        DataType::FixedSizeList(_, size) => {
            let size = size.as_usize();
            (array.as_fixed_size_list().values(), Box::new(move |at| at * size..(at + 1) * size))
        }
        _ => return None,
    })
}

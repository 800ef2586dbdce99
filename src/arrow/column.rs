//! A column of any type while it is being filled.

use std::sync::Arc;

use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type, UInt32Type, UInt64Type};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BinaryArray, BooleanArray, LargeBinaryArray, LargeListArray, ListArray, MapArray,
    NullArray, PrimitiveArray, StringArray, StructArray,
};
use arrow_buffer::{ArrowNativeType, Buffer, NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, FieldRef};

use super::from_arrow;
use super::validity::Validity;
use crate::error::{Error, Result};
use crate::tf::example::{FeatureKind, PlainFeature};
use crate::view::{List, Raw};

/// Rows that nothing was pushed for are filled in only when a later one is, so that a field costs nothing in the
/// records that lack it. They are null if the column may be, else zero or empty.
pub(super) struct Column {
    field: FieldRef,
    validity: Validity,
    data: ColumnData,
}

#[repr(u8)] // A plain tag is the quickest to test.
enum ColumnData {
    Null,
    Bool(Vec<bool>),
    Narrow(Vec<u32>),
    Wide(Vec<u64>),
    /// Where each value ends, after a zero, and the bytes.
    Bytes(Vec<i32>, Vec<u8>),
    /// Likewise, with the elements or a map's entries.
    List(Vec<i32>, Box<Column>),
    Struct(Vec<Column>),
}

impl Column {
    pub(super) fn new(field: &FieldRef) -> Self {
        let data = match field.data_type() {
            DataType::Boolean => ColumnData::Bool(Vec::new()),
            DataType::Int32 | DataType::UInt32 | DataType::Float32 => ColumnData::Narrow(Vec::new()),
            DataType::Int64 | DataType::UInt64 | DataType::Float64 => ColumnData::Wide(Vec::new()),
            DataType::Binary | DataType::LargeBinary | DataType::Utf8 => ColumnData::Bytes(vec![0], Vec::new()),
            DataType::List(item) | DataType::LargeList(item) | DataType::Map(item, _) => {
                ColumnData::List(vec![0], Box::new(Column::new(item)))
            }
            DataType::Struct(fields) => ColumnData::Struct(fields.iter().map(Column::new).collect()),
            _ => ColumnData::Null,
        };
        Column { field: field.clone(), validity: Validity::default(), data }
    }

    #[inline(always)]
    pub(super) fn len(&self) -> usize {
        self.validity.rows
    }

    /// How many columns it is made of, itself included.
    pub(super) fn width(&self) -> usize {
        1 + match &self.data {
            ColumnData::List(_, items) => items.width(),
            ColumnData::Struct(children) => children.iter().map(Column::width).sum(),
            _ => 0,
        }
    }

    pub(super) fn holds_bytes(&self) -> bool {
        matches!(self.data, ColumnData::Bytes(..))
    }

    /// Fills in rows until it has that many.
    #[inline(always)]
    pub(super) fn pad_to(&mut self, rows: usize) {
        if self.len() < rows {
            self.pad(rows);
        }
    }

    #[inline(never)]
    fn pad(&mut self, rows: usize) {
        if self.field.is_nullable() {
            self.validity.add_nulls(rows - self.len());
        } else {
            self.validity.rows = rows;
        }
        self.resize_data(rows);
    }

    /// Ready for `row` to be pushed. If that has been, since a name came twice in a record, it is dropped.
    #[inline(always)]
    pub(super) fn at_row(&mut self, row: usize) -> &mut Self {
        if self.len() != row {
            self.truncate(row);
            self.pad_to(row);
        }
        self
    }

    /// Drops the rows from `rows` on.
    pub(super) fn truncate(&mut self, rows: usize) {
        if rows < self.len() {
            self.validity.truncate(rows);
            self.resize_data(rows);
        }
        // A row that failed half way has elements, but no end yet.
        match &mut self.data {
            ColumnData::Bytes(ends, bytes) => bytes.truncate(last(ends) as usize),
            ColumnData::List(ends, items) => items.truncate(last(ends) as usize),
            ColumnData::Struct(children) => children.iter_mut().for_each(|child| child.truncate(rows)),
            _ => {}
        }
    }

    fn resize_data(&mut self, rows: usize) {
        match &mut self.data {
            ColumnData::Bool(values) => values.resize(rows, false),
            ColumnData::Narrow(values) => values.resize(rows, 0),
            ColumnData::Wide(values) => values.resize(rows, 0),
            ColumnData::Bytes(ends, _) | ColumnData::List(ends, _) => ends.resize(rows + 1, last(ends)),
            ColumnData::Null | ColumnData::Struct(_) => {}
        }
    }

    #[inline(always)]
    pub(super) fn push_bits(&mut self, bits: u64) {
        match &mut self.data {
            ColumnData::Bool(values) => values.push(bits != 0),
            ColumnData::Narrow(values) => values.push(bits as u32),
            ColumnData::Wide(values) => values.push(bits),
            _ => return self.push_filler(),
        }
        self.validity.rows += 1;
    }

    #[inline(always)]
    pub(super) fn push_bytes(&mut self, value: &[u8]) {
        let ColumnData::Bytes(ends, bytes) = &mut self.data else { return self.push_filler() };
        bytes.extend_from_slice(value);
        ends.push(bytes.len() as i32);
        self.validity.rows += 1;
    }

    /// A null, if the column may have one.
    pub(super) fn push_filler(&mut self) {
        self.pad(self.len() + 1);
    }

    /// A row for each number or byte string of `list`.
    #[inline(always)]
    pub(super) fn extend(&mut self, list: List<'_>) {
        let rows = match &mut self.data {
            ColumnData::Narrow(values) => {
                match list.fixed_run() {
                    Some(run) => values.extend(run.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word))),
                    None => list.for_each_bits(|bits| values.push(bits as u32)),
                }
                values.len()
            }
            ColumnData::Wide(values) => {
                list.for_each_bits(|bits| values.push(bits));
                values.len()
            }
            ColumnData::Bytes(ends, bytes) => {
                for value in list.raw_iter().map(Raw::bytes) {
                    bytes.extend_from_slice(value);
                    ends.push(bytes.len() as i32);
                }
                ends.len() - 1
            }
            _ => return list.for_each_bits(|bits| self.push_bits(bits)),
        };
        self.validity.rows = rows;
    }

    /// A list of the values of `feature`, or in a column that is no list, a row for each.
    #[inline(always)]
    pub(super) fn push_plain(&mut self, feature: PlainFeature<'_>) -> Option<()> {
        let (leaf, list) = match self {
            Column { data: ColumnData::List(ends, items), validity, .. } => (&mut **items, Some((ends, validity))),
            flat => (flat, None),
        };
        let rows = match (feature.kind?, &mut leaf.data) {
            (FeatureKind::Float, ColumnData::Narrow(values)) => {
                match feature.values.as_chunks().0 {
                    [only] => values.push(u32::from_le_bytes(*only)),
                    words => values.extend(words.iter().map(|word| u32::from_le_bytes(*word))),
                }
                values.len()
            }
            (FeatureKind::Int64, ColumnData::Wide(values)) => {
                feature.integers().for_each(|bits| values.push(bits));
                values.len()
            }
            (FeatureKind::Bytes, ColumnData::Bytes(ends, bytes)) => {
                feature.for_each_string(
                    #[inline(always)]
                    |value| {
                        bytes.extend_from_slice(value);
                        ends.push(bytes.len() as i32);
                    },
                );
                ends.len() - 1
            }
            _ => return None,
        };
        leaf.validity.rows = rows;
        if let Some((ends, validity)) = list {
            ends.push(rows as i32);
            validity.rows += 1;
        }
        Some(())
    }

    /// A list or a map, of whatever `fill` pushes to the column of elements.
    #[inline(always)]
    pub(super) fn push_list(&mut self, fill: impl FnOnce(&mut Column) -> Result<()>) -> Result<()> {
        let ColumnData::List(ends, items) = &mut self.data else { return Err(self.misused()) };
        fill(items)?;
        ends.push(items.len() as i32);
        self.validity.rows += 1;
        Ok(())
    }

    /// A struct. `fill` gets its columns and its row in them.
    #[inline(always)]
    pub(super) fn push_struct(&mut self, fill: impl FnOnce(&mut [Column], usize) -> Result<()>) -> Result<()> {
        let ColumnData::Struct(children) = &mut self.data else { return Err(self.misused()) };
        fill(children, self.validity.rows)?;
        self.validity.rows += 1;
        Ok(())
    }

    pub(super) fn is_struct(&self) -> bool {
        matches!(self.data, ColumnData::Struct(_))
    }

    #[cold]
    fn misused(&self) -> Error {
        Error::mismatch(format!("the column `{}` cannot hold this value", self.field.name()))
    }

    /// The array of that many rows. The column starts again, with room for as much.
    pub(super) fn finish(&mut self, rows: usize) -> Result<ArrayRef> {
        self.pad_to(rows);
        let nulls = self.validity.finish();
        let field = &self.field;
        Ok(match (&mut self.data, field.data_type()) {
            (ColumnData::Bool(values), _) => Arc::new(BooleanArray::new(take(values).into(), nulls)),
            (ColumnData::Narrow(values), DataType::Int32) => numbers::<Int32Type>(values, nulls),
            (ColumnData::Narrow(values), DataType::UInt32) => numbers::<UInt32Type>(values, nulls),
            (ColumnData::Narrow(values), _) => numbers::<Float32Type>(values, nulls),
            (ColumnData::Wide(values), DataType::Int64) => numbers::<Int64Type>(values, nulls),
            (ColumnData::Wide(values), DataType::UInt64) => numbers::<UInt64Type>(values, nulls),
            (ColumnData::Wide(values), _) => numbers::<Float64Type>(values, nulls),
            (ColumnData::Bytes(ends, bytes), data_type) => {
                let offsets = offsets(field, ends, bytes.len())?;
                let bytes = Buffer::from_vec(take(bytes));
                match data_type {
                    DataType::Utf8 => Arc::new(StringArray::try_new(offsets, bytes, nulls).map_err(from_arrow)?),
                    DataType::LargeBinary => {
                        Arc::new(LargeBinaryArray::try_new(widened(&offsets), bytes, nulls).map_err(from_arrow)?)
                    }
                    _ => Arc::new(BinaryArray::try_new(offsets, bytes, nulls).map_err(from_arrow)?),
                }
            }
            (ColumnData::List(ends, items), DataType::Map(entry, is_sorted)) => {
                let offsets = offsets(field, ends, items.len())?;
                let entries = StructArray::from(items.finish(items.len())?.to_data());
                Arc::new(MapArray::try_new(entry.clone(), offsets, entries, nulls, *is_sorted).map_err(from_arrow)?)
            }
            (ColumnData::List(ends, items), data_type) => {
                let offsets = offsets(field, ends, items.len())?;
                let values = items.finish(items.len())?;
                let item = items.field.clone();
                match data_type {
                    DataType::LargeList(_) => {
                        Arc::new(LargeListArray::try_new(item, widened(&offsets), values, nulls).map_err(from_arrow)?)
                    }
                    _ => Arc::new(ListArray::try_new(item, offsets, values, nulls).map_err(from_arrow)?),
                }
            }
            (ColumnData::Struct(children), DataType::Struct(fields)) => {
                let arrays = children.iter_mut().map(|child| child.finish(rows)).collect::<Result<_>>()?;
                Arc::new(StructArray::try_new_with_length(fields.clone(), arrays, nulls, rows).map_err(from_arrow)?)
            }
            _ => Arc::new(NullArray::new(rows)),
        })
    }
}

fn last(ends: &[i32]) -> i32 {
    ends.last().copied().unwrap_or(0)
}

fn take<T>(values: &mut Vec<T>) -> Vec<T> {
    std::mem::replace(values, Vec::with_capacity(values.len() + values.len() / 8))
}

fn numbers<T: ArrowPrimitiveType>(bits: &mut Vec<impl ArrowNativeType>, nulls: Option<NullBuffer>) -> ArrayRef {
    Arc::new(PrimitiveArray::<T>::new(Buffer::from_vec(take(bits)).into(), nulls))
}

fn widened(offsets: &OffsetBuffer<i32>) -> OffsetBuffer<i64> {
    OffsetBuffer::new(offsets.iter().map(|&offset| i64::from(offset)).collect())
}

/// The ends were narrowed to 32 bits unchecked. They are right if the last one is.
fn offsets(field: &FieldRef, ends: &mut Vec<i32>, total: usize) -> Result<OffsetBuffer<i32>> {
    if i32::try_from(total).is_err() {
        return Err(Error::unsupported(format!(
            "the column `{}` has more than Arrow's 2 GiB in one batch",
            field.name()
        )));
    }
    let offsets = OffsetBuffer::new(take(ends).into());
    ends.push(0);
    Ok(offsets)
}

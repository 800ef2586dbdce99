//! The way back: rows as `Example`s.

use std::fmt;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, SchemaRef};

use super::cells::{Cell, Cells, Ranges, cells, lists};
use super::features::sequences_in;
use crate::error::{Advice, Error, Result};
use crate::location::{Location, Quoted};
use crate::remark::{RemarkKind, Remarks};
use crate::schema::{FieldDef, Kind, MessageType, Schema};
use crate::tf::example::FeatureKind;
use crate::wire::Writer;

/// Encodes the rows of record batches as `Example`s, a feature a column.
///
/// | Column | Feature |
/// | --- | --- |
/// | integers of any width, booleans | `int64_list` |
/// | floats of any width | `float_list`; a double that has to be rounded gets a remark |
/// | strings and binary of any layout | `bytes_list` |
/// | a dictionary or a list of one of those | the same |
/// | a list of lists, or a column inside [`SEQUENCE_COLUMN`](super::SEQUENCE_COLUMN) | a feature list, which makes every row a `SequenceExample` |
///
/// A null is a missing feature. A null among a feature's values is an error, as is a column of any other type.
///
/// ```
/// use std::sync::Arc;
/// use tfreflect::Document;
/// use tfreflect::arrow::ExampleEncoder;
/// use tfreflect::arrow::arrow_array::{ArrayRef, Int64Array, RecordBatch};
///
/// let batch = RecordBatch::try_from_iter([("label", Arc::new(Int64Array::from(vec![3, 5])) as ArrayRef)])?;
/// let mut encoder = ExampleEncoder::new(batch.schema())?;
/// let records = encoder.encode(&batch)?;
/// let second = Document::parse(encoder.message_type(), records[1].clone())?;
/// assert_eq!(second.view().get::<i64>("@label[0]")?, 5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ExampleEncoder {
    schema: SchemaRef,
    ty: MessageType,
    rows: u64,
    remarks: Remarks,
}

impl ExampleEncoder {
    /// An encoder for batches of this schema.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorKind::Unsupported) if no feature can hold one of the columns, and
    /// [`Mismatch`](crate::ErrorKind::Mismatch) if two have the same name. The error names the column.
    pub fn new(schema: SchemaRef) -> Result<Self> {
        let mut leaves = schema.flattened_fields().into_iter();
        // An empty array cannot even be made of every such type.
        if let Some(odd) =
            leaves.find(|field| matches!(field.data_type(), DataType::Union(..) | DataType::RunEndEncoded(..)))
        {
            return Err(unsupported(odd.name(), odd.data_type()));
        }
        let is_sequence = sources(&RecordBatch::new_empty(schema.clone()))?.iter().any(|source| source.steps.is_some());
        let ty = Schema::tensorflow().message(if is_sequence {
            "tensorflow.SequenceExample"
        } else {
            "tensorflow.Example"
        })?;
        Ok(ExampleEncoder { schema, ty, rows: 0, remarks: Remarks::new() })
    }

    /// `Example`, or `SequenceExample` if there are feature lists.
    pub fn message_type(&self) -> &MessageType {
        &self.ty
    }

    /// The canonical binary of every row, all in memory at once.
    ///
    /// # Errors
    ///
    /// [`Mismatch`](crate::ErrorKind::Mismatch) if the batch has other columns than the encoder's schema.
    /// [`Unsupported`](crate::ErrorKind::Unsupported) for a null among a feature's values, or an integer too large for
    /// `int64`; the error counts rows from 0, over all batches.
    pub fn encode(&mut self, batch: &RecordBatch) -> Result<Vec<Vec<u8>>> {
        if batch.schema_ref().fields() != self.schema.fields() {
            return Err(Error::mismatch("this batch has other columns than the encoder was made for"));
        }
        let sources = sources(batch)?;
        let (features, lists) = sources.split_at(sources.partition_point(|source| source.steps.is_none()));
        let mut examples = Vec::new();
        let mut size = 0;
        for row in 0..batch.num_rows() {
            let mut encoder = RowEncoder { out: Writer::with_capacity(size), remarks: &mut self.remarks, row };
            for (holder, sources) in self.ty.def().fields.iter().zip([features, lists]) {
                encoder
                    .map(holder, sources)
                    .map_err(|error| Error::new(error.kind(), format!("in row {}, {}", self.rows, error.reason())))?;
            }
            size = encoder.out.len();
            examples.push(encoder.out.finish());
            self.rows += 1;
        }
        Ok(examples)
    }

    /// What the features could not carry, since the last call.
    pub fn take_remarks(&mut self) -> Remarks {
        std::mem::take(&mut self.remarks)
    }
}

impl fmt::Debug for ExampleEncoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ExampleEncoder({} columns to {})", self.schema.fields().len(), self.ty)
    }
}

/// A column of a batch, as the levels of lists in it and the values at the bottom.
struct FeatureColumn<'a> {
    name: &'a str,
    nulls: Option<NullBuffer>,
    /// For a feature list: the steps of each row, and which steps are null.
    steps: Option<(Ranges<'a>, Option<NullBuffer>)>,
    /// `None` where a feature is one value.
    ranges: Option<Ranges<'a>>,
    value_nulls: Option<NullBuffer>,
    /// `None` for the null type.
    values: Option<(FeatureKind, Cells<'a>)>,
}

/// The features by name, then the feature lists by name.
fn sources(batch: &RecordBatch) -> Result<Vec<FeatureColumn<'_>>> {
    let mut sources = Vec::new();
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let Some(fields) = sequences_in(field) else {
            let is_list_of_lists = lists(array).is_some_and(|(items, _)| lists(items).is_some());
            sources.push(FeatureColumn::new(field.name(), array, is_list_of_lists)?);
            continue;
        };
        for (field, list) in fields.iter().zip(array.as_struct().columns()) {
            let source = FeatureColumn::new(field.name(), list, true)?;
            sources.push(FeatureColumn { nulls: NullBuffer::union(source.nulls.as_ref(), array.nulls()), ..source });
        }
    }
    sources.sort_by_key(FeatureColumn::order);
    match sources.windows(2).find(|pair| pair[0].order() == pair[1].order()) {
        Some(pair) => Err(Error::mismatch(format!("there are two columns named {}", Quoted(pair[0].name.as_bytes())))),
        None => Ok(sources),
    }
}

impl<'a> FeatureColumn<'a> {
    fn new(name: &'a str, column: &'a dyn Array, has_steps: bool) -> Result<Self> {
        let refusal = || unsupported(name, column.data_type());
        let (features, steps) = if has_steps {
            let (steps, ranges) = lists(column).ok_or_else(refusal)?;
            (steps, Some((ranges, steps.logical_nulls())))
        } else {
            (column, None)
        };
        let (leaves, ranges) = lists(features).map_or((features, None), |(leaves, ranges)| (leaves, Some(ranges)));
        let values = if leaves.data_type().is_null() { None } else { Some(cells(leaves).ok_or_else(refusal)?) };
        Ok(FeatureColumn {
            name,
            nulls: column.logical_nulls(),
            steps,
            ranges,
            value_nulls: leaves.logical_nulls(),
            values,
        })
    }

    fn order(&self) -> (bool, &'a str) {
        (self.steps.is_some(), self.name)
    }
}

fn unsupported(name: &str, data_type: &DataType) -> Error {
    // A nested type can fill screens, so only its outermost name is given.
    let data_type = data_type.to_string();
    let outermost = if data_type.len() > 60 { data_type.split('(').next().unwrap_or_default() } else { &data_type };
    Error::unsupported(format!("no feature can hold the column {}, which is {outermost}", Quoted(name.as_bytes())))
        .with_advice(Advice::PickExampleColumns)
}

fn is_null(nulls: &Option<NullBuffer>, at: usize) -> bool {
    nulls.as_ref().is_some_and(|nulls| nulls.is_null(at))
}

/// The fields of the messages that `field` holds.
fn inside(field: &FieldDef) -> &'static [FieldDef] {
    &Schema::tensorflow().def(field.message.unwrap_or(field.owner)).fields
}

/// It goes down the embedded schema, in which every field that it asks for is there.
struct RowEncoder<'r> {
    out: Writer,
    remarks: &'r mut Remarks,
    row: usize,
}

impl RowEncoder<'_> {
    fn map(&mut self, holder: &FieldDef, sources: &[FeatureColumn<'_>]) -> Result<()> {
        let map = &inside(holder)[0];
        let row = self.row;
        let key = &inside(map)[0];
        let value = &inside(map)[1];
        let whole = self.out.open(holder);
        for source in sources.iter().filter(|source| !is_null(&source.nulls, row)) {
            let entry = self.out.open(map);
            self.out.bytes_field(key, source.name.as_bytes());
            match &source.steps {
                None => self.feature(value, source, Some(row))?,
                Some((steps, nulls)) => {
                    let list = self.out.open(value);
                    for step in steps(row) {
                        self.feature(&inside(value)[0], source, Some(step).filter(|&step| !is_null(nulls, step)))?;
                    }
                    self.out.close(list);
                }
            }
            self.out.close(entry);
        }
        self.out.close(whole);
        Ok(())
    }

    /// The feature at `at` in the source, or one with no kind.
    fn feature(&mut self, field: &FieldDef, source: &FeatureColumn<'_>, at: Option<usize>) -> Result<()> {
        let range = at.map(|at| source.ranges.as_ref().map_or(at..at + 1, |ranges| ranges(at)));
        if range
            .clone()
            .is_some_and(|mut range| source.value_nulls.is_some() && range.any(|at| is_null(&source.value_nulls, at)))
        {
            let name = Quoted(source.name.as_bytes());
            return Err(Error::unsupported(format!(
                "the column {name} has a null inside a list, which no feature can hold"
            )));
        }
        let feature = self.out.open(field);
        if let (Some(range), Some((kind, cells))) = (range, &source.values) {
            let case = &inside(field)[*kind as usize];
            let list = self.out.open(case);
            self.values(&inside(case)[0], source.name, cells, range)?;
            self.out.close(list);
        }
        self.out.close(feature);
        Ok(())
    }

    fn values(&mut self, field: &FieldDef, name: &str, cells: &Cells<'_>, range: Range<usize>) -> Result<()> {
        let name = Quoted(name.as_bytes());
        let mut is_rounded = false;
        let run = (field.is_packed && !range.is_empty()).then(|| self.out.open(field));
        for cell in range.map(cells) {
            match cell {
                Cell::Bytes(bytes) => self.out.bytes_field(field, bytes),
                Cell::Float(value) => self.out.bits(Kind::Float, value.to_bits().into()),
                Cell::Double(value) => {
                    is_rounded |= f64::from(value as f32) != value && !value.is_nan();
                    self.out.bits(Kind::Float, (value as f32).to_bits().into());
                }
                Cell::Integer(value) => {
                    let too_large =
                        |_| Error::unsupported(format!("the column {name} has {value}, which is too large for int64"));
                    self.out.bits(Kind::Int64, i64::try_from(value).map_err(too_large)? as u64);
                }
            }
        }
        if let Some(run) = run {
            self.out.close(run);
        }
        if is_rounded {
            let text =
                format!("doubles of the column {name} are rounded to float32, the only float that features hold");
            self.remarks.note(RemarkKind::Lost, text, Location::default);
        }
        Ok(())
    }
}

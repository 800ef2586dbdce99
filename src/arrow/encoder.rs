//! The way back: rows as `Example`s.

use std::fmt;
use std::ops::Range;

use arrow_array::RecordBatch;
use arrow_schema::{DataType, SchemaRef};

use super::cells::{Cell, Cells};
use super::sources::{FeatureColumn, is_null, sources, unsupported};
use crate::error::{Error, Result};
use crate::limits::Limits;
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
/// | dates, times, timestamps, durations | `int64_list`, in the column's own unit, which a remark names |
/// | a struct | a feature for each member, named `column/member` |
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
    limits: Limits,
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
        let mut is_sequence = false;
        let mut remarks = Remarks::new();
        for source in sources(&RecordBatch::new_empty(schema.clone()))? {
            is_sequence |= source.steps.is_some();
            if let Some(unit) = source.unit_of_time() {
                let text = format!("the column {} becomes integers: {unit}", Quoted(source.name.as_bytes()));
                remarks.note(RemarkKind::Lost, text, Location::default);
            }
        }
        let ty = Schema::tensorflow().message(if is_sequence {
            "tensorflow.SequenceExample"
        } else {
            "tensorflow.Example"
        })?;
        Ok(ExampleEncoder { schema, ty, rows: 0, limits: Limits::new(), remarks })
    }

    pub(super) fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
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
    /// `int64`, and [`Limit`](crate::ErrorKind::Limit) for a row past the default limits on size and expansion. The error
    /// counts rows from 0, over all batches.
    pub fn encode(&mut self, batch: &RecordBatch) -> Result<Vec<Vec<u8>>> {
        let mut examples = Vec::new();
        self.encode_some(batch, usize::MAX, &mut examples)?;
        Ok(examples)
    }

    /// Adds the first rows to `examples`, until they come to `enough` bytes or one fails.
    pub(super) fn encode_some(
        &mut self,
        batch: &RecordBatch,
        enough: usize,
        examples: &mut Vec<Vec<u8>>,
    ) -> Result<()> {
        if batch.schema_ref().fields() != self.schema.fields() {
            return Err(Error::mismatch("this batch has other columns than the encoder was made for"));
        }
        let sources = sources(batch)?;
        let (features, lists) = sources.split_at(sources.partition_point(|source| source.steps.is_none()));
        let stored = batch.get_array_memory_size() as u64;
        let mut size = 0;
        let mut total = 0;
        for row in 0..batch.num_rows() {
            if total >= enough {
                break;
            }
            let out = Writer::with_capacity(size);
            let mut encoder = RowEncoder { out, remarks: &mut self.remarks, row, limits: &self.limits, stored };
            for (holder, sources) in self.ty.def().fields.iter().zip([features, lists]) {
                encoder.map(holder, sources).map_err(|error| error.prefixed(&format!("in row {}, ", self.rows)))?;
            }
            size = encoder.out.len();
            let example = encoder.out.finish();
            total += example.capacity();
            examples.push(example);
            self.rows += 1;
        }
        Ok(())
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

/// The fields of the messages that `field` holds.
fn inside(field: &FieldDef) -> &'static [FieldDef] {
    &Schema::tensorflow().def(field.message.unwrap_or(field.owner)).fields
}

/// It goes down the embedded schema, in which every field that it asks for is there.
struct RowEncoder<'r> {
    out: Writer,
    remarks: &'r mut Remarks,
    row: usize,
    limits: &'r Limits,
    /// The bytes of the batch.
    stored: u64,
}

impl RowEncoder<'_> {
    fn map(&mut self, holder: &FieldDef, sources: &[FeatureColumn<'_>]) -> Result<()> {
        let map = &inside(holder)[0];
        let row = self.row;
        let key = &inside(map)[0];
        let value = &inside(map)[1];
        let whole = self.out.open(holder);
        for source in sources.iter().filter(|source| !source.is_missing(row)) {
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
            self.check_room(*kind, cells, range.clone())?;
            let case = &inside(field)[*kind as usize];
            let list = self.out.open(case);
            self.values(&inside(case)[0], &source.name, cells, range)?;
            self.out.close(list);
        }
        self.out.close(feature);
        Ok(())
    }

    /// A dictionary or a view lets a row name one large value any number of times.
    fn check_room(&self, kind: FeatureKind, cells: &Cells<'_>, range: Range<usize>) -> Result<()> {
        let mut size = (self.out.len() + range.len()) as u64;
        if kind == FeatureKind::Bytes {
            for cell in range.map(cells) {
                if let Cell::Bytes(bytes) = cell {
                    size += bytes.len() as u64;
                }
            }
        }
        self.limits.check_size(size)?;
        self.limits.check_expansion(self.stored, size, "as an Example")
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

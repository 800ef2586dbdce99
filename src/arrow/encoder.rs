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
pub struct ExampleEncoder {
    schema: SchemaRef,
    ty: MessageType,
    rows: u64,
    remarks: Remarks,
}

impl ExampleEncoder {
    /// For batches of this schema. Fails, naming the column, if no feature can hold one of them.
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

    /// The canonical binary of every row. Errors count rows from 0, over all batches.
    pub fn encode(&mut self, batch: &RecordBatch) -> Result<Vec<Vec<u8>>> {
        if batch.schema_ref().fields() != self.schema.fields() {
            return Err(Error::mismatch("this batch has other columns than the encoder was made for"));
        }
        let sources = sources(batch)?;
        let (features, lists) = sources.split_at(sources.partition_point(|source| source.steps.is_none()));
        let (mut examples, mut size) = (Vec::new(), 0);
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
struct Source<'a> {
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
fn sources(batch: &RecordBatch) -> Result<Vec<Source<'_>>> {
    let mut sources = Vec::new();
    for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
        let Some(fields) = sequences_in(field) else {
            let is_list_of_lists = lists(array).is_some_and(|(items, _)| lists(items).is_some());
            sources.push(Source::new(field.name(), array, is_list_of_lists)?);
            continue;
        };
        for (field, list) in fields.iter().zip(array.as_struct().columns()) {
            let source = Source::new(field.name(), list, true)?;
            sources.push(Source { nulls: NullBuffer::union(source.nulls.as_ref(), array.nulls()), ..source });
        }
    }
    sources.sort_by_key(Source::order);
    match sources.windows(2).find(|pair| pair[0].order() == pair[1].order()) {
        Some(pair) => Err(Error::mismatch(format!("there are two columns named {}", Quoted(pair[0].name.as_bytes())))),
        None => Ok(sources),
    }
}

impl<'a> Source<'a> {
    fn new(name: &'a str, column: &'a dyn Array, has_steps: bool) -> Result<Self> {
        let refusal = || unsupported(name, column.data_type());
        let (features, steps) = match has_steps {
            true => lists(column)
                .map(|(steps, ranges)| (steps, Some((ranges, steps.logical_nulls()))))
                .ok_or_else(refusal)?,
            false => (column, None),
        };
        let (leaves, ranges) = lists(features).map_or((features, None), |(leaves, ranges)| (leaves, Some(ranges)));
        let values = if leaves.data_type().is_null() { None } else { Some(cells(leaves).ok_or_else(refusal)?) };
        Ok(Source { name, nulls: column.logical_nulls(), steps, ranges, value_nulls: leaves.logical_nulls(), values })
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
    fn map(&mut self, holder: &FieldDef, sources: &[Source<'_>]) -> Result<()> {
        let (map, row) = (&inside(holder)[0], self.row);
        let (key, value) = (&inside(map)[0], &inside(map)[1]);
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
    fn feature(&mut self, field: &FieldDef, source: &Source<'_>, at: Option<usize>) -> Result<()> {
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
        let (name, mut is_rounded) = (Quoted(name.as_bytes()), false);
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
        run.into_iter().for_each(|run| self.out.close(run));
        if is_rounded {
            let text =
                format!("doubles of the column {name} are rounded to float32, the only float that features hold");
            self.remarks.note(RemarkKind::Lost, text, Location::default);
        }
        Ok(())
    }
}

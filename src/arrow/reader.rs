//! Record batches from any input.

use std::collections::VecDeque;
use std::fmt;
use std::io::Write;
use std::sync::{Mutex, PoisonError};

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_schema::{ArrowError, SchemaRef};

use super::builder::BatchBuilder;
use super::layout::BatchOptions;
use super::table_writer::{TableFormat, TableWriter};
use crate::error::{Error, Result};
use crate::input::{Input, Items};
use crate::remark::Remarks;
use crate::tf::example::PlainExamples;

/// The messages of an [`Input`] as record batches, in bounded memory. It comes from [`BatchOptions::reader`].
///
/// As a [`RecordBatchReader`] it works on the calling thread, and its errors are an [`Error`] inside
/// [`ArrowError::ExternalError`]. [`Reader::process`] uses all cores. Either way, every row before an error is delivered.
pub struct Reader {
    input: Input,
    builder: BatchBuilder,
    ready: VecDeque<Result<RecordBatch>>,
    has_ended: bool,
    remarks: Remarks,
}

impl BatchOptions {
    /// Reads the input that `open` gives. Where the columns are [inferred](BatchOptions::infers), it is opened again for that.
    ///
    /// Inference reads the whole input before this returns, and once more if a feature changes kind.
    ///
    /// ```
    /// let reader = tfreflect::arrow::BatchOptions::new().reader(|| tfreflect::input::open("tests/fixtures/arrow/films.tfrecord"))?;
    /// for batch in reader {
    ///     assert!(batch?.column_by_name("year").is_some());
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of `open` and of [`BatchOptions::builder`], and [`Input::message_type`]'s if the type is not known. While
    /// inferring, also any damage in the input, [`Mismatch`](crate::ErrorKind::Mismatch) if a feature that has a
    /// column changes kind, and [`Unsupported`](crate::ErrorKind::Unsupported) for more than 10,000 features, unless
    /// the columns are picked.
    pub fn reader(&self, mut open: impl FnMut() -> Result<Input>) -> Result<Reader> {
        let mut input = open()?;
        let ty = input.message_type()?;
        if !self.infers(&ty) {
            return Ok(Reader::new(input, self.builder(&ty)?));
        }
        let spec = self.infer_spec(&mut input)?;
        let changes_kind = spec.features().chain(spec.feature_lists()).any(|feature| feature.kinds().len() > 1);
        let builder = self.clone().with_spec(spec).builder(&ty)?;
        if changes_kind {
            // A dry run names the file and the record before anything is written, unless the feature has no column.
            Reader::new(open()?, builder.fork()).process(|_| Ok(()))?;
        }
        Ok(Reader::new(open()?, builder))
    }
}

impl Reader {
    /// Reads `input` into the columns of `builder`.
    pub fn new(input: Input, builder: BatchBuilder) -> Self {
        Reader {
            input: input.with_parsing(true).with_message_cost(builder.row_cost()),
            builder,
            ready: VecDeque::new(),
            has_ended: false,
            remarks: Remarks::new(),
        }
    }

    /// Its builder, to [fork](BatchBuilder::fork) for other inputs that are to have the same columns.
    pub fn builder(&self) -> &BatchBuilder {
        &self.builder
    }

    /// Fills the remaining batches on all cores, and gives them to `sink` in order.
    ///
    /// ```
    /// use tfreflect::{arrow::BatchOptions, input};
    ///
    /// let open = || input::open("tests/fixtures/arrow/films.tfrecord");
    /// let mut rows = 0;
    /// BatchOptions::new().reader(open)?.process(|batch| {
    ///     rows += batch.num_rows();
    ///     Ok(())
    /// })?;
    /// assert_eq!(rows, open()?.count());
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first of: an error in reading the input, a message that [`BatchBuilder::append`] refuses, and an error of
    /// `sink`. Every row before it has gone to `sink`.
    pub fn process(&mut self, mut sink: impl FnMut(RecordBatch) -> Result<()>) -> Result<()> {
        self.ready.drain(..).try_for_each(|batch| sink(batch?))?;
        if std::mem::replace(&mut self.has_ended, true) {
            return Ok(());
        }
        // A builder that is used again knows the order of the features, and how much room each column needs.
        let template = &self.builder;
        let idle = Mutex::new(Vec::new());
        let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        self.input.process_batches(
            |items, (batches, remarks): &mut (Vec<RecordBatch>, Remarks)| {
                let mut builder = idle().pop().unwrap_or_else(|| template.fork());
                let outcome = fill(items, &mut builder, |batch| batches.push(batch));
                *remarks = builder.take_remarks();
                idle().push(builder);
                outcome
            },
            |(batches, remarks)| {
                self.remarks.append(remarks);
                batches.into_iter().try_for_each(&mut sink)
            },
        )
    }

    /// Writes the remaining batches as one table, filling them on all cores.
    ///
    /// ```
    /// use tfreflect::arrow::{BatchOptions, TableFormat};
    ///
    /// let mut reader = BatchOptions::new().reader(|| tfreflect::input::open("tests/fixtures/arrow/films.tfrecord"))?;
    /// let mut parquet = Vec::new();
    /// reader.write(TableFormat::Parquet, &mut parquet)?;
    /// assert!(parquet.starts_with(b"PAR1"));
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`Reader::process`] and of [`TableWriter`]. The table is then left without its end, so write to an
    /// [`AtomicFile`](crate::AtomicFile).
    pub fn write(&mut self, format: TableFormat, out: impl Write + Send) -> Result<()> {
        let mut writer = TableWriter::new(format, self.builder.schema(), out)?;
        self.process(|batch| writer.write(&batch))?;
        Ok(writer.finish()?.flush()?)
    }

    /// What reading has had to say, and what the columns could not carry, since the last call.
    pub fn take_remarks(&mut self) -> Remarks {
        let mut remarks = self.input.take_remarks();
        remarks.append(std::mem::take(&mut self.remarks));
        remarks.append(self.builder.take_remarks());
        remarks
    }

    /// Whether there was more to read.
    fn read_ahead(&mut self) -> Result<bool> {
        let Some(mut items) = self.input.next_items()? else { return Ok(false) };
        let outcome = fill(&mut items, &mut self.builder, |batch| self.ready.push_back(Ok(batch)));
        self.remarks.append(items.remarks().clone());
        outcome.map(|()| true)
    }
}

fn fill(items: &mut Items, builder: &mut BatchBuilder, deliver: impl FnMut(RecordBatch)) -> Result<()> {
    let mut plain = items.message_type().and_then(PlainExamples::of);
    let mut state = (builder, deliver);
    let outcome = items.for_each_unless(
        &mut state,
        |(builder, _), record| {
            !builder.is_full() && plain.as_mut().is_some_and(|plain| builder.append_plain(plain, record))
        },
        |(builder, deliver), item| {
            if builder.is_full() {
                deliver(builder.finish()?);
            }
            builder.append(item.view()?)
        },
    );
    let (builder, mut deliver) = state;
    if !builder.is_empty() {
        deliver(builder.finish()?);
    }
    outcome
}

impl Iterator for Reader {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() && !self.has_ended {
            let has_more = self.read_ahead();
            self.has_ended = !matches!(has_more, Ok(true));
            self.ready.extend(has_more.err().map(Err));
        }
        Some(self.ready.pop_front()?.map_err(|error: Error| ArrowError::ExternalError(Box::new(error))))
    }
}

impl RecordBatchReader for Reader {
    fn schema(&self) -> SchemaRef {
        self.builder.schema().clone()
    }
}

impl fmt::Debug for Reader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Reader").field("input", &self.input).field("builder", &self.builder).finish_non_exhaustive()
    }
}

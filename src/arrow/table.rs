//! Record batches in Parquet files and Arrow IPC streams.

use std::fmt;
use std::fs::File;
use std::io::{BufReader, BufWriter, Read, Seek, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, Schema, SchemaRef};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::arrow::{ArrowWriter, ProjectionMask};
use parquet::basic::Compression;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::properties::WriterProperties;

use super::{from_arrow, from_parquet};
use crate::error::{Error, Result};

/// With the first byte of a Thrift struct, since text may start with the letters.
const PARQUET: &[u8] = b"PAR1\x15";
const ARROW_FILE: &[u8] = b"ARROW1";
const ARROW_STREAM: &[u8] = &[0xff; 4];

type Batches = Box<dyn RecordBatchReader + Send>;

/// Writes record batches as Parquet or as an Arrow IPC stream, in bounded memory.
pub struct TableWriter<W: Write + Send>(Format<W>);

enum Format<W: Write + Send> {
    Parquet(Box<ArrowWriter<W>>),
    Stream(Box<StreamWriter<BufWriter<W>>>),
}

impl<W: Write + Send> TableWriter<W> {
    /// A row group is held in memory until it ends.
    const ROW_GROUP_BYTES: usize = 64 << 20;

    /// Starts a Parquet file, compressed with Snappy.
    pub fn parquet(sink: W, schema: &SchemaRef) -> Result<Self> {
        if schema.fields().is_empty() {
            return Err(Error::unsupported("a Parquet file needs a column, and no selected record has a feature")
                .with_hint("select other records, or give the columns with --arrow-schema or Options::with_schema"));
        }
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
        let writer = ArrowWriter::try_new(sink, schema.clone(), Some(properties)).map_err(from_parquet)?;
        Ok(TableWriter(Format::Parquet(Box::new(writer))))
    }

    /// Starts an Arrow IPC stream.
    pub fn stream(sink: W, schema: &SchemaRef) -> Result<Self> {
        let writer = StreamWriter::try_new(BufWriter::with_capacity(1 << 18, sink), schema).map_err(from_arrow)?;
        Ok(TableWriter(Format::Stream(Box::new(writer))))
    }

    /// Appends the rows of a batch of the same schema.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        match &mut self.0 {
            Format::Stream(writer) => writer.write(batch).map_err(from_arrow),
            Format::Parquet(_) if batch.num_columns() == 0 && batch.num_rows() > 0 => {
                Err(Error::unsupported("Parquet cannot hold rows with no columns, and these records have no features"))
            }
            Format::Parquet(writer) => {
                writer.write(batch).map_err(from_parquet)?;
                if writer.memory_size() >= Self::ROW_GROUP_BYTES {
                    writer.flush().map_err(from_parquet)
                } else {
                    Ok(())
                }
            }
        }
    }

    /// Ends the file or the stream, and gives back the sink.
    pub fn finish(self) -> Result<W> {
        match self.0 {
            Format::Parquet(writer) => writer.into_inner().map_err(from_parquet),
            Format::Stream(writer) => {
                Ok(writer.into_inner().map_err(from_arrow)?.into_inner().map_err(|failure| failure.into_error())?)
            }
        }
    }
}

impl<W: Write + Send> fmt::Debug for TableWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableWriter").finish_non_exhaustive()
    }
}

/// The record batches of a Parquet file, an Arrow IPC stream or an Arrow IPC (Feather) file. The first error ends them.
pub struct TableReader {
    schema: SchemaRef,
    batches: Option<Batches>,
}

impl TableReader {
    /// Reads `file` from its start. Its first bytes tell which of the three it is.
    pub fn new(file: File) -> Result<Self> {
        TableReader::picking(file, None)
    }

    /// Whether the first bytes of a file, eight if it has as many, are those of a table.
    pub fn recognizes(head: &[u8]) -> bool {
        [PARQUET, ARROW_FILE, ARROW_STREAM].iter().any(|magic| head.starts_with(magic))
    }

    pub(super) fn picking(mut file: File, columns: Option<&[String]>) -> Result<Self> {
        let mut head = Vec::new();
        file.rewind()?;
        (&file).take(8).read_to_end(&mut head)?;
        file.rewind()?;
        if !Self::recognizes(&head) {
            return Err(Error::malformed("this is neither Parquet nor Arrow IPC"));
        }
        let batches = guarded(|| match head.starts_with(PARQUET) {
            true => open_parquet(file, columns),
            false => open_ipc(&file, head.starts_with(ARROW_FILE), columns),
        })?;
        Ok(TableReader { schema: batches.schema(), batches: Some(batches) })
    }

    /// The schema of every batch.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }
}

fn open_parquet(file: File, columns: Option<&[String]>) -> Result<Batches> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(file).map_err(from_parquet)?;
    let is_negative = |chunk: &ColumnChunkMetaData| {
        chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()) < 0 || chunk.compressed_size() < 0
    };
    if builder.metadata().row_groups().iter().flat_map(|group| group.columns()).any(is_negative) {
        return Err(Error::malformed("the table is damaged: a column has a negative offset or size"));
    }
    let picked = columns.map(|names| positions(builder.schema(), names)).transpose()?;
    let mask = picked.map_or(ProjectionMask::all(), |picked| ProjectionMask::roots(builder.parquet_schema(), picked));
    let rows = rows_per_batch(builder.metadata());
    Ok(Box::new(builder.with_projection(mask).with_batch_size(rows).build().map_err(from_parquet)?))
}

fn open_ipc(file: &File, has_footer: bool, columns: Option<&[String]>) -> Result<Batches> {
    let open = |picked| -> Result<Batches> {
        let mut file = BufReader::new(file.try_clone()?);
        file.rewind()?;
        Ok(match has_footer {
            true => Box::new(FileReader::try_new(file, picked).map_err(from_arrow)?),
            false => whole_stream(StreamReader::try_new(file, picked).map_err(from_arrow)?),
        })
    };
    let whole = open(None)?;
    let Some(names) = columns else { return Ok(whole) };
    let picked = positions(&whole.schema(), names)?;
    let schema = whole.schema().project(&picked).map_err(from_arrow)?;
    Ok(Box::new(RecordBatchIterator::new(open(Some(picked))?, schema.into())))
}

/// The reader stops at a stream's end marker, which would hide a second stream after it.
fn whole_stream(mut reader: StreamReader<BufReader<File>>) -> Batches {
    let (schema, mut has_ended) = (reader.schema(), false);
    let batches = std::iter::from_fn(move || {
        reader.next().or_else(|| {
            let has_more = !std::mem::replace(&mut has_ended, true) && reader.get_mut().bytes().next().is_some();
            let reason = "more follows the end of the stream; give streams as separate files, not joined";
            has_more.then(|| Err(ArrowError::IpcError(reason.to_owned())))
        })
    });
    Box::new(RecordBatchIterator::new(batches, schema))
}

fn positions(schema: &Schema, names: &[String]) -> Result<Vec<usize>> {
    let known = || schema.fields().iter().map(|column| column.name().as_str());
    match names.iter().find(|name| schema.column_with_name(name).is_none()) {
        Some(name) => Err(Error::not_found(format!("there is no column `{name}`")).suggesting(name, known())),
        None => Ok(known()
            .enumerate()
            .filter(|(_, column)| names.iter().any(|name| name == column))
            .map(|(at, _)| at)
            .collect()),
    }
}

/// A row may be an image, so batches go by bytes too.
fn rows_per_batch(metadata: &ParquetMetaData) -> usize {
    const BATCH_BYTES: i64 = 16 << 20;
    let row_bytes = metadata.row_groups().iter().map(|group| group.total_byte_size() / group.num_rows().max(1)).max();
    (BATCH_BYTES / row_bytes.unwrap_or(1).max(1)).clamp(1, 1024) as usize
}

/// The Arrow and Parquet crates panic on some damaged files.
fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(Error::malformed("the table is damaged")))
}

impl Iterator for TableReader {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let batches = self.batches.as_mut()?;
        guarded(|| batches.next().transpose().map_err(from_arrow)).inspect_err(|_| self.batches = None).transpose()
    }
}

impl fmt::Debug for TableReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TableReader({} columns)", self.schema.fields().len())
    }
}

//! Record batches from Parquet and Arrow IPC.

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader, read_footer_length};
use arrow_schema::{ArrowError, Schema, SchemaRef};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use parquet::column::page::PageReader;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::serialized_reader::SerializedPageReader;

use super::table_file::TableFile;
use super::{from_arrow, from_parquet};
use crate::error::{Error, ErrorKind, Result};
use crate::storage::ReadSeek;

/// With the first byte of a Thrift struct, since text may start with the letters.
const PARQUET: &[u8] = b"PAR1\x15";
const ARROW_FILE: &[u8] = b"ARROW1";
const ARROW_STREAM: &[u8] = &[0xff; 4];

type Batches = Box<dyn RecordBatchReader + Send>;

/// The record batches of a Parquet file, an Arrow IPC stream or an Arrow IPC (Feather) file. The first error ends them.
///
/// ```
/// let table = tfreflect::arrow::TableReader::new(std::fs::File::open("tests/fixtures/arrow/sales.parquet")?)?;
/// let schema = table.schema().clone();
/// for batch in table {
///     assert_eq!(batch?.schema(), schema);
/// }
/// # Ok::<(), tfreflect::Error>(())
/// ```
pub struct TableReader {
    schema: SchemaRef,
    batches: Option<Batches>,
}

impl TableReader {
    /// Reads `file` from its start. Its first bytes tell which of the three it is.
    ///
    /// It reads the schema and any footer, and for Parquet each column's dictionaries, to check their sizes. The rows
    /// are read a batch at a time.
    ///
    /// # Errors
    ///
    /// [`Malformed`](crate::ErrorKind::Malformed) if the file is none of the three or is damaged,
    /// [`Truncated`](crate::ErrorKind::Truncated) if it ends early, and [`Io`](crate::ErrorKind::Io) if it cannot be
    /// read or cannot seek, as a pipe cannot.
    pub fn new(file: File) -> Result<Self> {
        TableReader::picking(Box::new(file), None)
    }

    /// Whether the first bytes of a file, eight if it has as many, are those of a table.
    pub fn recognizes(head: &[u8]) -> bool {
        [PARQUET, ARROW_FILE, ARROW_STREAM].iter().any(|magic| head.starts_with(magic))
    }

    pub(crate) fn picking(file: Box<dyn ReadSeek>, columns: Option<&[String]>) -> Result<Self> {
        let file = TableFile::new(file)?;
        let mut head = Vec::new();
        file.at(0).take(8).read_to_end(&mut head)?;
        if !Self::recognizes(&head) {
            return Err(Error::malformed("this is neither Parquet nor Arrow IPC"));
        }
        let batches = guarded(|| {
            if head.starts_with(PARQUET) {
                open_parquet(file, columns)
            } else {
                open_ipc(&file, head.starts_with(ARROW_FILE), columns)
            }
        })?;
        Ok(TableReader { schema: batches.schema(), batches: Some(batches) })
    }

    /// The schema of every batch.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }
}

fn open_parquet(file: TableFile, columns: Option<&[String]>) -> Result<Batches> {
    let whole = Arc::new(file.clone());
    let builder = ParquetRecordBatchReaderBuilder::try_new(file).map_err(from_parquet)?;
    let picked = columns.map(|names| positions(builder.schema(), names)).transpose()?;
    let mask = picked.map_or(ProjectionMask::all(), |picked| ProjectionMask::roots(builder.parquet_schema(), picked));
    for group in builder.metadata().row_groups() {
        let mut wanted = group.columns().iter().enumerate().filter(|&(leaf, _)| mask.leaf_included(leaf));
        wanted.try_for_each(|(_, chunk)| check_chunk(&whole, chunk))?;
    }
    let rows = rows_per_batch(builder.metadata());
    Ok(Box::new(builder.with_projection(mask).with_batch_size(rows).build().map_err(from_parquet)?))
}

/// The reader would allocate on the word of these numbers.
fn check_chunk(file: &Arc<TableFile>, chunk: &ColumnChunkMetaData) -> Result<()> {
    check_span(
        chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()),
        chunk.compressed_size(),
        file.size(),
    )?;
    let mut pages = SerializedPageReader::new(file.clone(), chunk, 0, None).map_err(from_parquet)?;
    if pages.peek_next_page().map_err(from_parquet)?.is_some_and(|page| page.is_dict)
        && let Some(page) = pages.get_next_page().map_err(from_parquet)?
        && page.num_values() as usize / 8 > page.buffer().len()
    {
        return Err(Error::malformed("the table is damaged: a dictionary claims more values than it has"));
    }
    Ok(())
}

/// Likewise for the blocks that an IPC file's footer lists. Other damage to the footer is the reader's to find.
fn check_footer(file: &TableFile) -> Result<()> {
    let size = file.size();
    let mut trailer = [0; 10];
    let end = size.saturating_sub(10);
    file.at(end).read_exact(&mut trailer)?;
    let length = read_footer_length(trailer).map_err(from_arrow)?;
    check_span(0, length as i64, end)?;
    let mut footer = vec![0; length];
    file.at(end - length as u64).read_exact(&mut footer)?;
    let Ok(footer) = arrow_ipc::root_as_footer(&footer) else { return Ok(()) };
    footer.recordBatches().into_iter().chain(footer.dictionaries()).flatten().try_for_each(|block| {
        check_span(block.offset(), block.metaDataLength().into(), size)?;
        check_span(block.offset(), block.bodyLength(), size)
    })
}

fn check_span(start: i64, length: i64, size: u64) -> Result<()> {
    match (u64::try_from(start), u64::try_from(length)) {
        (Ok(start), Ok(length)) if start + length <= size => Ok(()),
        _ => Err(Error::malformed("the table is damaged: a part of it lies outside the file")),
    }
}

fn open_ipc(file: &TableFile, has_footer: bool, columns: Option<&[String]>) -> Result<Batches> {
    if has_footer {
        check_footer(file)?;
    }
    let open = |picked| -> Result<Batches> {
        let file = BufReader::new(file.at(0));
        Ok(if has_footer {
            Box::new(FileReader::try_new(file, picked).map_err(from_arrow)?)
        } else {
            whole_stream(StreamReader::try_new(file, picked).map_err(from_arrow)?)
        })
    };
    let whole = open(None)?;
    let Some(names) = columns else { return Ok(whole) };
    let picked = positions(&whole.schema(), names)?;
    let schema = whole.schema().project(&picked).map_err(from_arrow)?;
    Ok(Box::new(RecordBatchIterator::new(open(Some(picked))?, schema.into())))
}

/// The reader stops at a stream's end marker, which would hide a second stream after it.
fn whole_stream(mut reader: StreamReader<BufReader<TableFile>>) -> Batches {
    let schema = reader.schema();
    let mut has_ended = false;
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
    let outcome =
        catch_unwind(AssertUnwindSafe(read)).unwrap_or_else(|_| Err(Error::malformed("the table is damaged")));
    outcome.map_err(|error| match error.kind() {
        ErrorKind::Io(io::ErrorKind::UnexpectedEof) => {
            Error::new(ErrorKind::Truncated, "the table is cut off").with_hint("the file may be incomplete")
        }
        ErrorKind::Malformed if error.hint().is_none() => error.with_hint("the file may be cut off or corrupt"),
        _ => error,
    })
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

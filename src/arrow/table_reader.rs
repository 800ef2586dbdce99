//! Record batches from Parquet and Arrow IPC.

use std::fmt;
use std::fs::File;
use std::io::Read;

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};

use super::from_arrow;
use super::guard::guarded;
use super::ipc_reader::{self, IpcBatches};
use super::parquet_reader::ParquetBatches;
use super::table_file::TableFile;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::storage::ReadSeek;

/// With the first byte of a Thrift struct, since text may start with the letters.
const PARQUET: &[u8] = b"PAR1\x15";
const ARROW_FILE: &[u8] = b"ARROW1";
const ARROW_STREAM: &[u8] = &[0xff; 4];

enum Batches {
    Parquet(Box<ParquetBatches>),
    Ipc(IpcBatches),
}

/// How to read a table.
#[derive(Default)]
pub(crate) struct TableOptions<'a> {
    /// `None` for all.
    pub(super) columns: Option<&'a [String]>,
    /// Columns that may be picked though the file lacks them.
    pub(super) other_columns: &'a [&'a str],
    pub(super) limits: Limits,
    /// Whether Parquet's strings may come as views, in place of the type that the file gives them.
    pub(super) shares_values: bool,
}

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
    /// It reads the schema and any footer. The sizes that pages and buffers claim are held to the default [`Limits`]
    /// before they are decoded, and a page that has a checksum is checked. The rows are read a batch at a time.
    ///
    /// The decoders panic on some damage. That is caught, and the first call wraps the panic hook so that it stays silent
    /// for those panics alone.
    ///
    /// # Errors
    ///
    /// [`Malformed`](crate::ErrorKind::Malformed) if the file is none of the three or is damaged,
    /// [`Truncated`](crate::ErrorKind::Truncated) if it ends early, [`Limit`](crate::ErrorKind::Limit) if it expands too
    /// much, and [`Io`](crate::ErrorKind::Io) if it cannot be read or cannot seek, as a pipe cannot.
    pub fn new(file: File) -> Result<Self> {
        TableReader::open(Box::new(file), &TableOptions::default())
    }

    /// Whether the first bytes of a file, eight if it has as many, are those of a table.
    pub fn recognizes(head: &[u8]) -> bool {
        [PARQUET, ARROW_FILE, ARROW_STREAM].iter().any(|magic| head.starts_with(magic))
    }

    pub(crate) fn open(file: Box<dyn ReadSeek>, options: &TableOptions<'_>) -> Result<Self> {
        let file = TableFile::new(file)?;
        let mut head = Vec::new();
        file.at(0).take(8).read_to_end(&mut head)?;
        if !Self::recognizes(&head) {
            return Err(Error::malformed("this is neither Parquet nor Arrow IPC"));
        }
        let batches = guarded(|| {
            if head.starts_with(PARQUET) {
                Ok(Batches::Parquet(Box::new(ParquetBatches::open(file, options)?)))
            } else {
                Ok(Batches::Ipc(ipc_reader::open(&file, head.starts_with(ARROW_FILE), options)?))
            }
        })?;
        let schema = match &batches {
            Batches::Parquet(batches) => batches.schema.clone(),
            Batches::Ipc(batches) => batches.schema(),
        };
        Ok(TableReader { schema, batches: Some(batches) })
    }

    /// The schema of every batch.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }
}

impl TableOptions<'_> {
    /// Where the picked columns are in `schema`, in its order. `None` for all.
    pub(super) fn positions(&self, schema: &Schema) -> Result<Option<Vec<usize>>> {
        let Some(names) = self.columns else { return Ok(None) };
        let known = || schema.fields().iter().map(|column| column.name().as_str());
        for name in names {
            if schema.column_with_name(name).is_none() && !self.other_columns.contains(&name.as_str()) {
                let known = known().chain(self.other_columns.iter().copied());
                return Err(Error::not_found(format!("there is no column `{name}`")).suggesting(name, known));
            }
        }
        let picked = known().enumerate().filter(|(_, column)| names.iter().any(|name| name == column));
        Ok(Some(picked.map(|(at, _)| at).collect()))
    }
}

impl Iterator for TableReader {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        let batches = self.batches.as_mut()?;
        let batch = guarded(|| match batches {
            Batches::Parquet(batches) => batches.next(),
            Batches::Ipc(batches) => batches.next().transpose().map_err(from_arrow),
        });
        batch.inspect_err(|_| self.batches = None).transpose()
    }
}

impl fmt::Debug for TableReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TableReader({} columns)", self.schema.fields().len())
    }
}

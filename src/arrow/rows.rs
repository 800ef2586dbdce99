//! Parquet and Arrow files as an input of examples.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use arrow_array::RecordBatch;
use bytes::Bytes;

use super::encoder::ExampleEncoder;
use super::table_reader::TableReader;
use crate::error::{Error, Result};
use crate::input::{Input, OpenOptions};
use crate::records::BATCH_RECORDS;
use crate::remark::Remarks;
use crate::schema::MessageType;
use crate::storage::FileSystem;

/// Parquet or Arrow IPC files, to be read as the examples that an [`ExampleEncoder`] makes of their rows.
///
/// ```
/// use tfreflect::arrow::{BatchOptions, TableFormat, Tables};
/// use tfreflect::input::{self, OpenOptions};
///
/// let open = || input::open("tests/fixtures/arrow/films.tfrecord");
/// let table = tempfile::NamedTempFile::new()?;
/// BatchOptions::new().reader(open)?.write(TableFormat::Parquet, table.as_file())?;
///
/// let mut examples = Tables::new([table.path()]).open(&OpenOptions::new())?;
/// assert_eq!(examples.next().unwrap()?, open()?.next().unwrap()?);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tables {
    paths: Vec<PathBuf>,
    columns: Option<Vec<String>>,
    remarks: Arc<Mutex<Remarks>>,
}

impl Tables {
    /// The files, in order. Their columns may differ.
    pub fn new(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Tables { paths: paths.into_iter().map(Into::into).collect(), columns: None, remarks: Arc::default() }
    }

    /// Reads only these columns, so that the others may be of any type.
    #[must_use]
    pub fn with_columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// The rows of all the files, as one stream of `Example`s or of `SequenceExample`s, from the file system of
    /// `options` and under the limits of its schema.
    ///
    /// Only the first file is opened now. Rows are read a batch at a time.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if there is no path, or the first table lacks a picked column.
    /// Otherwise those of [`TableReader::new`] and [`ExampleEncoder::new`] for the first table. The errors of later
    /// tables come from the input, as does [`Mismatch`](crate::ErrorKind::Mismatch) if only some have feature lists.
    pub fn open(&self, options: &OpenOptions) -> Result<Input> {
        let first = self.paths.first().ok_or_else(|| Error::not_found("there is no table to open"))?;
        let (table, encoder) = self.open_table(options.file_system(), first).map_err(|error| error.in_file(first))?;
        let ty = encoder.message_type().clone();
        let options =
            options.clone().with_type(&ty.schema().with_limits(*options.schema().limits()).message(ty.full_name())?);
        let files = options.file_system().clone();
        let mut rows =
            Rows { files, tables: self.clone(), at: 0, table, encoder, ty, rest: None, ready: Vec::new().into_iter() };
        let next = move || rows.next().map_err(|error| error.in_file(&rows.tables.paths[rows.at])).transpose();
        Ok(options.open_messages(first, std::iter::from_fn(next)))
    }

    /// What the features could not carry, in the rows read since the last call.
    pub fn take_remarks(&self) -> Remarks {
        std::mem::take(&mut self.remarks.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn open_table(&self, files: &FileSystem, path: &Path) -> Result<(TableReader, ExampleEncoder)> {
        let table = TableReader::picking(files.open(path)?, self.columns.as_deref())?;
        let encoder = ExampleEncoder::new(table.schema().clone())?;
        Ok((table, encoder))
    }
}

struct Rows {
    files: FileSystem,
    tables: Tables,
    /// Which of the paths is open.
    at: usize,
    table: TableReader,
    encoder: ExampleEncoder,
    ty: MessageType,
    /// The rows of a batch that have yet to be encoded.
    rest: Option<RecordBatch>,
    ready: std::vec::IntoIter<Vec<u8>>,
}

impl Rows {
    fn next(&mut self) -> Result<Option<Bytes>> {
        loop {
            if let Some(example) = self.ready.next() {
                return Ok(Some(example.into()));
            }
            match self.rest.take().map(Ok).or_else(|| self.table.next()).transpose()? {
                Some(batch) => {
                    // Nulls and dictionaries let a few bytes stand for any number of rows.
                    let rows = batch.num_rows().min(BATCH_RECORDS);
                    self.rest = (rows < batch.num_rows()).then(|| batch.slice(rows, batch.num_rows() - rows));
                    self.ready = self.encoder.encode(&batch.slice(0, rows))?.into_iter();
                    self.tables
                        .remarks
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner)
                        .append(self.encoder.take_remarks());
                }
                None if self.at + 1 == self.tables.paths.len() => return Ok(None),
                None => {
                    self.at += 1;
                    (self.table, self.encoder) = self.tables.open_table(&self.files, &self.tables.paths[self.at])?;
                    if *self.encoder.message_type() != self.ty {
                        let reason = format!(
                            "this table holds {}, but the first holds {}",
                            self.encoder.message_type(),
                            self.ty
                        );
                        return Err(Error::mismatch(reason));
                    }
                }
            }
        }
    }
}

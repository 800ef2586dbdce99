//! Record batches to Parquet and Arrow IPC.

use std::fmt;
use std::io::{BufWriter, Write};
use std::path::Path;

use arrow_array::RecordBatch;
use arrow_ipc::writer::{FileWriter, StreamWriter};
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::{from_arrow, from_parquet};
use crate::error::{Advice, Error, Result};
use crate::format::{FileType, lowercase_suffix};

/// How a table is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TableFormat {
    /// Parquet, compressed with Snappy: `.parquet`, `.pq`.
    Parquet,
    /// An Arrow IPC stream, which suits a pipe: `.arrows`.
    ArrowStream,
    /// An Arrow IPC file, which has a footer for random access: `.arrow`, `.feather`.
    ArrowFile,
}

impl TableFormat {
    /// The format that the suffix of `path` names.
    pub fn for_path(path: impl AsRef<Path>) -> Option<Self> {
        let suffix = lowercase_suffix(path.as_ref());
        match FileType::for_suffix(&suffix)? {
            FileType::Parquet => Some(TableFormat::Parquet),
            FileType::Arrow if suffix == TableFormat::ArrowStream.suffix() => Some(TableFormat::ArrowStream),
            FileType::Arrow => Some(TableFormat::ArrowFile),
            _ => None,
        }
    }

    pub(super) fn suffix(self) -> &'static str {
        match self {
            TableFormat::Parquet => "parquet",
            TableFormat::ArrowStream => "arrows",
            TableFormat::ArrowFile => "arrow",
        }
    }
}

/// Writes record batches as one table, in bounded memory.
///
/// Parquet holds a row group of up to about 64 MiB. The Arrow formats write each batch as it comes.
///
/// ```
/// use std::sync::Arc;
/// use tfreflect::arrow::arrow_array::{ArrayRef, Int64Array, RecordBatch};
/// use tfreflect::arrow::{TableFormat, TableWriter};
///
/// let batch = RecordBatch::try_from_iter([("label", Arc::new(Int64Array::from(vec![3, 5])) as ArrayRef)])?;
/// let mut writer = TableWriter::new(TableFormat::ArrowFile, batch.schema_ref(), Vec::new())?;
/// writer.write(&batch)?;
/// assert!(writer.finish()?.ends_with(b"ARROW1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct TableWriter<W: Write + Send>(FormatWriter<W>);

enum FormatWriter<W: Write + Send> {
    Parquet(Box<ArrowWriter<W>>),
    Stream(Box<StreamWriter<BufWriter<W>>>),
    File(Box<FileWriter<BufWriter<W>>>),
}

impl<W: Write + Send> TableWriter<W> {
    /// A row group is held in memory until it ends.
    const ROW_GROUP_BYTES: usize = 64 << 20;

    /// Starts a table in `out`, which needs no buffer of its own.
    ///
    /// # Errors
    ///
    /// [`Unsupported`](crate::ErrorKind::Unsupported) for Parquet with no column,
    /// [`Malformed`](crate::ErrorKind::Malformed) if the format cannot store a column's type, and
    /// [`Io`](crate::ErrorKind::Io) if `out` fails.
    pub fn new(format: TableFormat, schema: &SchemaRef, out: W) -> Result<Self> {
        let buffered = |out| BufWriter::with_capacity(1 << 18, out);
        Ok(TableWriter(match format {
            TableFormat::Parquet if schema.fields().is_empty() => {
                return Err(Error::unsupported("a Parquet file needs a column, and no selected record has a feature")
                    .with_advice(Advice::GiveColumns));
            }
            TableFormat::Parquet => FormatWriter::Parquet(
                ArrowWriter::try_new(out, schema.clone(), Some(parquet_properties(schema)))
                    .map_err(from_parquet)?
                    .into(),
            ),
            TableFormat::ArrowStream => {
                FormatWriter::Stream(StreamWriter::try_new(buffered(out), schema).map_err(from_arrow)?.into())
            }
            TableFormat::ArrowFile => {
                FormatWriter::File(FileWriter::try_new(buffered(out), schema).map_err(from_arrow)?.into())
            }
        }))
    }

    /// Appends the rows of a batch of the same schema.
    ///
    /// # Errors
    ///
    /// [`Io`](crate::ErrorKind::Io) if the output fails. For Parquet, also [`Malformed`](crate::ErrorKind::Malformed)
    /// if a column is not of the schema's type, and [`Unsupported`](crate::ErrorKind::Unsupported) for rows with no
    /// columns.
    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        match &mut self.0 {
            FormatWriter::Stream(writer) => writer.write(batch).map_err(from_arrow),
            FormatWriter::File(writer) => writer.write(batch).map_err(from_arrow),
            FormatWriter::Parquet(_) if batch.num_columns() == 0 && batch.num_rows() > 0 => {
                Err(Error::unsupported("Parquet cannot hold rows with no columns, and these records have no features"))
            }
            FormatWriter::Parquet(writer) => {
                writer.write(batch).map_err(from_parquet)?;
                if writer.memory_size() >= Self::ROW_GROUP_BYTES {
                    writer.flush().map_err(from_parquet)
                } else {
                    Ok(())
                }
            }
        }
    }

    /// Ends the table, and gives back what it was written to.
    ///
    /// # Errors
    ///
    /// [`Io`](crate::ErrorKind::Io) if the buffered rows or the footer cannot be written. The table is then not whole.
    pub fn finish(self) -> Result<W> {
        let buffered = match self.0 {
            FormatWriter::Parquet(writer) => return writer.into_inner().map_err(from_parquet),
            FormatWriter::Stream(writer) => writer.into_inner(),
            FormatWriter::File(writer) => writer.into_inner(),
        };
        Ok(buffered.map_err(from_arrow)?.into_inner().map_err(|failure| failure.into_error())?)
    }
}

/// A column's dictionary takes some 70 KiB while it is still empty. In a wide table those alone would fill the row group,
/// and every batch would become a group, each with metadata that stays in memory to the end. So would the index of pages.
fn parquet_properties(schema: &SchemaRef) -> WriterProperties {
    const MOST_DICTIONARIES: usize = 500;
    let mut properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
    let leaves = schema.flattened_fields().into_iter().filter(|field| !field.data_type().is_nested());
    if leaves.count() > MOST_DICTIONARIES {
        properties = properties
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
    }
    properties.build()
}

impl<W: Write + Send> fmt::Debug for TableWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableWriter").finish_non_exhaustive()
    }
}

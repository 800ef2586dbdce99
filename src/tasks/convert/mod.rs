//! Converting between messages and tables.

mod inputs;

use std::path::{Path, PathBuf};

use super::copy::copy_input;
use crate::arrow::{BatchOptions, TableFolder, TableFormat, TableOptions, TableReader, TableWriter};
use crate::error::{Advice, Error, Result};
use crate::format::FileType;
use crate::input::{Query, owned_paths};
use crate::output::Destination;
use crate::path::FieldPath;
use crate::remark::Remarks;
use inputs::ConversionInputs;

/// Like [`copy`](super::copy), where either side may also be Parquet or Arrow.
///
/// Tables are told by their first bytes, and their rows are read as `Example`s. A destination that is a folder gets one
/// table for each shard. Columns of features are inferred by reading the input twice, for which a pipe is first saved
/// to a temporary file.
///
/// ```
/// use tfreflect::input::Query;
/// use tfreflect::output::Destination;
/// use tfreflect::tasks::Conversion;
///
/// # let scratch = tempfile::tempdir()?;
/// let table = scratch.path().join("films.parquet");
/// let query = Query::new();
/// Conversion::new().run(&["tests/fixtures/arrow/films.tfrecord"], &query, Destination::file(&table))?;
///
/// let mut text = Vec::new();
/// Conversion::new().run(&[&table], &query, Destination::writer(&mut text))?;
/// assert!(text.starts_with(b"# record 0\nfeatures {"));
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Conversion {
    reads_tables: bool,
    columns: Vec<String>,
    kept_paths: Vec<FieldPath>,
    flatten: bool,
    columns_from: Option<PathBuf>,
    schema_only: bool,
    max_recursion: Option<u32>,
}

impl Conversion {
    /// Every column, inferred.
    pub fn new() -> Self {
        Conversion::default()
    }

    /// Sets whether the inputs are tables whatever their first bytes, as for a named pipe.
    #[must_use]
    pub fn with_table_inputs(mut self, are_tables: bool) -> Self {
        self.reads_tables = are_tables;
        self
    }

    /// Keeps only these top-level fields, features or columns. With no names, it keeps all.
    #[must_use]
    pub fn with_columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns = names.into_iter().map(Into::into).collect();
        self
    }

    /// Keeps only what these paths match in each message, as [`View::project`](crate::View::project) does. With no
    /// paths, it keeps all. The query's predicate sees the whole message.
    #[must_use]
    pub fn with_kept_paths(mut self, paths: impl IntoIterator<Item = FieldPath>) -> Self {
        self.kept_paths = paths.into_iter().collect();
        self
    }

    /// See [`BatchOptions::with_flatten`].
    #[must_use]
    pub fn with_flatten(mut self, flatten: bool) -> Self {
        self.flatten = flatten;
        self
    }

    /// Takes the columns from this Parquet or Arrow file, so that the input is read only once.
    #[must_use]
    pub fn with_columns_from(mut self, table: impl Into<PathBuf>) -> Self {
        self.columns_from = Some(table.into());
        self
    }

    /// Sets whether a table is written with its columns and no rows.
    #[must_use]
    pub fn with_schema_only(mut self, schema_only: bool) -> Self {
        self.schema_only = schema_only;
        self
    }

    /// See [`BatchOptions::with_max_recursion`].
    #[must_use]
    pub fn with_max_recursion(mut self, times: u32) -> Self {
        self.max_recursion = Some(times);
        self
    }

    /// Writes the wanted messages or rows of `paths` to `destination`, on all cores and in bounded memory.
    ///
    /// # Errors
    ///
    /// Fails as [`copy`](super::copy) does. It also fails if tables are mixed with other inputs, if a pipe that must be
    /// read twice is not the only input, if a value does not suit its column, if a table is to be compressed, or if a
    /// setting for tables would do nothing.
    pub fn run(&self, paths: &[impl AsRef<Path>], query: &Query, destination: Destination<'_>) -> Result<()> {
        self.run_paths(&owned_paths(paths), query, destination)
    }

    fn run_paths(&self, paths: &[PathBuf], query: &Query, destination: Destination<'_>) -> Result<()> {
        let inputs = ConversionInputs::new(paths, query, self.reads_tables, &self.columns)?;
        let spooled = inputs.spooled_table();
        let outcome = self.convert(inputs.with_kept_paths(self.kept_paths.clone()), query, destination);
        outcome.map_err(|error| match &spooled {
            Some((copy, pipe)) => error.in_original(copy, pipe),
            None => error,
        })
    }

    fn convert(&self, inputs: ConversionInputs<'_>, query: &Query, destination: Destination<'_>) -> Result<()> {
        if let Some(file_type) = destination.table_format()? {
            return self.write_tables(inputs, file_type, query, destination);
        }
        self.refuse_unused(inputs.are_tables())?;
        // A table's rows come as one input, which knows only the first of its files.
        if inputs.are_tables() {
            destination.refuse_inputs(inputs.paths())?;
        }
        let copied = copy_input(inputs.open()?, query, destination);
        query.say_all(inputs.take_remarks());
        copied
    }

    /// For output that is not a table.
    fn refuse_unused(&self, reads_tables: bool) -> Result<()> {
        let shapes_columns = self.flatten || self.columns_from.is_some() || self.max_recursion.is_some();
        if shapes_columns || self.schema_only || !self.columns.is_empty() && !reads_tables {
            let error = Error::unsupported("settings for columns are given, and the output is no table");
            return Err(error.with_advice(Advice::WriteTable));
        }
        Ok(())
    }

    fn batch_options(&self, query: &Query) -> Result<BatchOptions> {
        let mut options = BatchOptions::new().with_flatten(self.flatten);
        if let Some(times) = self.max_recursion {
            options = options.with_max_recursion(times);
        }
        if let Some(path) = &self.columns_from {
            let table = query.files().open(path).and_then(|file| TableReader::open(file, &TableOptions::default()));
            let table = table.map_err(|error| error.in_file(path))?;
            options = options.with_arrow_schema(table.schema().clone());
        }
        if !self.columns.is_empty() {
            options = options.with_columns(&self.columns);
        }
        Ok(options)
    }

    fn write_tables(
        &self,
        mut inputs: ConversionInputs<'_>,
        file_type: FileType,
        query: &Query,
        destination: Destination<'_>,
    ) -> Result<()> {
        let options = self.batch_options(query)?;
        let infers_columns = query.given_type().map_or(self.columns_from.is_none(), |ty| options.infers(ty));
        if destination.is_folder() || infers_columns {
            inputs.spool_pipe()?;
        }
        let format = match (file_type, destination.path().and_then(TableFormat::for_path)) {
            (FileType::Parquet, _) => TableFormat::Parquet,
            (_, Some(TableFormat::ArrowFile)) => TableFormat::ArrowFile,
            _ => TableFormat::ArrowStream,
        };
        let remarks = match destination.path() {
            Some(folder) if destination.is_folder() => self.write_folder(&inputs, &options, format, query, folder)?,
            _ => self.write_file(&inputs, &options, format, destination)?,
        };
        query.say_all(remarks);
        query.say_all(inputs.take_remarks());
        Ok(())
    }

    fn write_folder(
        &self,
        inputs: &ConversionInputs<'_>,
        options: &BatchOptions,
        format: TableFormat,
        query: &Query,
        folder: &Path,
    ) -> Result<Remarks> {
        if inputs.paths().len() > 1 && (query.counts_messages() || inputs.are_tables()) {
            let error = Error::unsupported("a skip, a limit and tables as input make one stream, with no shards");
            return Err(error.with_advice(Advice::WriteOneTable));
        }
        let builder = options.reader(|| inputs.open())?.builder().fork();
        let watch = query.watch_together(inputs.paths());
        let open_shard = |shard: &Path| {
            let input = watch(inputs.open_shard(shard, builder.message_type())?);
            Ok(if self.schema_only { input.with_limit(0) } else { input })
        };
        TableFolder::new(folder).with_threads(query.threads()).write(format, &builder, inputs.paths(), open_shard)
    }

    fn write_file(
        &self,
        inputs: &ConversionInputs<'_>,
        options: &BatchOptions,
        format: TableFormat,
        destination: Destination<'_>,
    ) -> Result<Remarks> {
        let mut out = destination.create_binary(inputs.paths())?;
        let mut reader = options.reader(|| inputs.open())?;
        if self.schema_only {
            TableWriter::new(format, reader.builder().schema(), &mut out)?.finish()?;
        } else {
            reader.write(format, &mut out)?;
        }
        out.finish()?;
        Ok(reader.take_remarks())
    }
}

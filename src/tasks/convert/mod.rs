//! Converting between messages and tables.

mod inputs;
mod tables;

use std::path::{Path, PathBuf};

use super::columns::PickedColumns;
use super::copy::copy_input;
use crate::arrow::{BatchOptions, FlatFormat, TableFolder, TableFormat, TableOptions, TableReader, TableWriter};
use crate::error::{Advice, Error, ErrorKind, Result};
use crate::format::FileType;
use crate::input::{Item, Query, owned_paths};
use crate::output::{Destination, ShardSet};
use crate::path::FieldPath;
use crate::remark::Remarks;
use inputs::ConversionInputs;

/// Like [`copy`](super::copy), where either side may also be Parquet, Arrow, CSV or rows of JSON.
///
/// Tables are told by their first bytes, CSV by its suffix, and their rows are read as `Example`s. A destination that is a folder gets one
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
    input_type: Option<FileType>,
    delimiter: Option<char>,
    has_plain_quotes: bool,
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

    /// Says that the inputs are [`FileType::Csv`], [`FileType::Rows`] or tables, whatever their names. For messages,
    /// the query sets the format.
    #[must_use]
    pub fn with_input_format(mut self, file_type: FileType) -> Self {
        self.input_type = Some(file_type);
        self
    }

    /// Sets the character between the cells of CSV, in the input and the output. By default the input's first lines
    /// tell, and the output has commas, or tabs if its name ends in `.tsv`.
    #[must_use]
    pub fn with_delimiter(mut self, delimiter: char) -> Self {
        self.delimiter = Some(delimiter);
        self
    }

    /// As [`FlatFormat::with_quoting`], for the inputs.
    #[must_use]
    pub fn with_quoting(mut self, has_quotes: bool) -> Self {
        self.has_plain_quotes = !has_quotes;
        self
    }

    /// Keeps only these top-level fields, features or columns, in any format. With no names, it keeps all.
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

    /// Whether a feature that always has one value becomes a plain column of a table, and not a list.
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

    /// How often a table unfolds a recursive type inside itself, before it keeps the rest as wire bytes: 1 by default.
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
        let inputs = ConversionInputs::new(paths, query, self)?;
        let spooled = inputs.spooled_table();
        let outcome = self.convert(inputs, query, destination);
        outcome.map_err(|error| match &spooled {
            Some((copy, pipe)) => error.in_original(copy, pipe),
            None => error,
        })
    }

    fn convert(&self, mut inputs: ConversionInputs<'_>, query: &Query, destination: Destination<'_>) -> Result<()> {
        // Whether other formats have shards depends on whether the input is a stream.
        let sharded = destination.for_file(destination.path().unwrap_or("".as_ref())).or_shards();
        let file_type = sharded.given_format().or_else(|| sharded.suggested_format());
        // A delimiter is for the input, where the output's name tells its own.
        let takes_delimiter = |format: FlatFormat| format == FlatFormat::csv() || !inputs.is_csv;
        let flat = match file_type.and_then(FlatFormat::of) {
            Some(format) if takes_delimiter(format) => Some(self.delimiting(format)?),
            flat => flat,
        };
        if self.has_plain_quotes && !inputs.is_csv {
            return Err(Error::unsupported("quotes are to be plain text, and the input is no CSV"));
        }
        if self.delimiter.is_some() && !inputs.is_csv && !flat.is_some_and(FlatFormat::is_csv) {
            return Err(Error::unsupported("a delimiter is given, and neither the input nor the output is CSV"));
        }
        if let (Some(format), Some(file_type)) = (flat, file_type) {
            destination.refuse_unused_printing(file_type)?;
            inputs.spool_pipe()?;
            if self.schema_only || self.max_recursion.is_some() {
                return Err(unused_settings());
            }
            let options = self.batch_options(query)?.with_flatten(true);
            query.say_all(tables::write_flat(&options, &inputs, format, query, destination.or_shards())?);
            query.say_all(inputs.take_remarks());
            return Ok(());
        }
        if let Some(file_type) = sharded.table_format()? {
            return self.write_tables(inputs, file_type, query, destination.or_shards());
        }
        if self.flatten || self.columns_from.is_some() || self.max_recursion.is_some() || self.schema_only {
            return Err(unused_settings());
        }
        // A table's rows come as one input, which knows only the first of its files.
        if inputs.are_tables() {
            destination.refuse_inputs(inputs.paths())?;
        }
        let copied = self.copy(&inputs, query, destination);
        query.say_all(inputs.take_remarks());
        copied
    }

    fn copy(&self, inputs: &ConversionInputs<'_>, query: &Query, destination: Destination<'_>) -> Result<()> {
        let input = inputs.open()?;
        let is_json = FileType::from(input.container().format()).is_json();
        if is_json
            && input.is_stream()
            && let Err(error) = input.message_type_if_any()
            && error.kind() == ErrorKind::NotFound
        {
            return Err(error.with_advice(Advice::ReadAsRows));
        }
        let picks_columns = !self.columns.is_empty() && !inputs.has_picked_columns;
        let Some(ty) = picks_columns.then(|| input.message_type_if_any()).transpose()?.flatten() else {
            return copy_input(input, query, destination, None);
        };
        let picked = PickedColumns::new(&self.columns, &ty)?;
        copy_input(input, query, destination, Some(&|item: Item<'_>| picked.keep(item.view()?).map(Some)))?;
        picked.tell(query);
        Ok(())
    }

    fn delimiting(&self, format: FlatFormat) -> Result<FlatFormat> {
        self.delimiter.filter(|_| format.is_csv()).map_or(Ok(format), FlatFormat::delimited)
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
        if destination.is_folder() || destination.has_shards() || infers_columns {
            inputs.spool_pipe()?;
        }
        let shards = destination.checked_shards(inputs.paths(), query)?;
        let name = shards.as_ref().map(ShardSet::plain_name).or_else(|| destination.path().map(Path::to_owned));
        let format = match (file_type, name.and_then(TableFormat::for_path)) {
            (FileType::Parquet, _) => TableFormat::Parquet,
            (_, Some(TableFormat::ArrowFile)) => TableFormat::ArrowFile,
            _ => TableFormat::ArrowStream,
        };
        let remarks = match (destination.path(), shards) {
            (_, Some(_)) if self.schema_only => return Err(Error::unsupported("columns with no rows make no shards")),
            (_, Some(shards)) => {
                let reader = options.reader(|| inputs.open())?;
                let mut total = 0;
                inputs.open()?.count_into(&mut total)?;
                shards.note_if_sparse(total, query);
                tables::write_shards(reader, format, &shards, total)?
            }
            (Some(folder), _) if destination.is_folder() => {
                self.write_folder(&inputs, &options, format, query, folder)?
            }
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

fn unused_settings() -> Error {
    Error::unsupported("settings for columns are given, and the output is no table").with_advice(Advice::WriteTable)
}

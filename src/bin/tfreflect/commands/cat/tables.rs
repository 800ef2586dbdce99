//! The part of `tfreflect cat` that reads and writes Parquet and Arrow.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use tfreflect::arrow::{BatchOptions, TableFolder, TableFormat, TableReader, TableWriter, Tables};
use tfreflect::input::{self, Input, OpenOptions};
use tfreflect::{Error, ErrorKind, MessageType, Remarks, Result};

use crate::context::Context;
use crate::flags::{Destination, FormatName, InputFlags, is_stdin};

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Parquet and Arrow")]
pub struct ArrowFlags {
    /// Only these top-level fields, features or columns
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    columns: Vec<String>,
    /// Make features that always have one value plain columns, not lists
    #[arg(long, conflicts_with = "arrow_schema")]
    flatten: bool,
    /// Take the columns from this Parquet or Arrow file, instead of reading the input twice
    #[arg(long, value_name = "FILE")]
    arrow_schema: Option<PathBuf>,
    /// Write the columns with no rows, for --arrow-schema
    #[arg(long)]
    schema_only: bool,
    /// How often a recursive type unfolds inside itself, before the rest stays wire bytes [default: 1]
    #[arg(long, value_name = "TIMES")]
    max_recursion: Option<u32>,
}

impl ArrowFlags {
    /// For output that is not a table, where they would do nothing.
    pub fn refuse_unused(&self, reads_tables: bool) -> Result<()> {
        let usable =
            ArrowFlags { columns: if reads_tables { self.columns.clone() } else { Vec::new() }, ..Self::default() };
        if *self == usable {
            return Ok(());
        }
        let reason =
            "--columns, --flatten, --arrow-schema, --schema-only and --max-recursion are for Parquet and Arrow";
        Err(unsupported(reason).with_hint("add --to parquet or --to arrow"))
    }

    fn options(&self) -> Result<BatchOptions> {
        let mut options = self
            .max_recursion
            .into_iter()
            .fold(BatchOptions::new().with_flatten(self.flatten), BatchOptions::with_max_recursion);
        if let Some(path) = &self.arrow_schema {
            let table = File::open(path).map_err(Error::from).and_then(TableReader::new);
            options = options.with_arrow_schema(table.map_err(|error| error.in_file(path))?.schema().clone());
        }
        Ok(if self.columns.is_empty() { options } else { options.with_columns(&self.columns) })
    }
}

/// The inputs of `cat`, which may be tables.
pub struct Sources<'a> {
    pub paths: Vec<PathBuf>,
    flags: &'a InputFlags,
    tables: Option<Tables>,
    /// What a pipe held, if it has to be read twice or from its end.
    spool: Option<NamedTempFile>,
}

impl<'a> Sources<'a> {
    pub fn new(inputs: &[PathBuf], flags: &'a InputFlags, arrow: &ArrowFlags) -> Result<Self> {
        let or_its_tables = |path: PathBuf| {
            let tables = TableFolder::new(&path).tables().unwrap_or_default();
            if tables.is_empty() { vec![path] } else { tables }
        };
        let paths = input::expand(inputs)?.into_iter().flat_map(or_its_tables).collect();
        let mut sources = Sources { paths, flags, tables: None, spool: None };
        let are_tables = match flags.source.from {
            Some(format) => matches!(format, FormatName::Parquet | FormatName::Arrow),
            None => are_all_tables(&sources.paths)?,
        };
        if are_tables {
            if flags.range.is_some() {
                return Err(unsupported("only an uncompressed TFRecord file can be read by byte range"));
            }
            sources.spool_pipe()?;
            let paths = sources.spool.as_ref().map_or(sources.paths.clone(), |spool| vec![spool.path().to_owned()]);
            let tables = Tables::new(paths);
            sources.tables = Some(if arrow.columns.is_empty() { tables } else { tables.with_columns(&arrow.columns) });
        }
        Ok(sources)
    }

    pub fn are_tables(&self) -> bool {
        self.tables.is_some()
    }

    pub fn open(&self, context: &Context) -> Result<Input> {
        let input = match (&self.tables, &self.spool) {
            (Some(tables), _) => {
                // An earlier pass has had the same to say.
                let _ = tables.take_remarks();
                let input =
                    tables.open(&OpenOptions::new().with_schema(&context.schema).with_threads(context.threads))?;
                let (ty, asked) = (input.message_type()?, self.flags.source.ty.as_deref());
                if asked.map(|name| context.schema.message(name)).transpose()?.is_some_and(|asked| asked != ty) {
                    return Err(unsupported(format!("the rows of this table can be read only as {ty}")));
                }
                input
            }
            (_, Some(spool)) => self.options(context)?.open_reader(&self.paths[0], spool.reopen()?)?,
            _ => return self.flags.open(&self.paths, context),
        };
        self.flags.select(input, context)
    }

    fn open_shard(&self, shard: &Path, ty: &MessageType, context: &Context) -> Result<Input> {
        if self.paths.len() == 1 {
            return self.open(context);
        }
        // Among shards, a file with no bytes holds no records, and not one empty message.
        self.flags.select(self.options(context)?.with_type(ty).with_empty_as_stream(true).open(shard)?, context)
    }

    pub fn take_remarks(&self) -> Remarks {
        self.tables.as_ref().map(Tables::take_remarks).unwrap_or_default()
    }

    fn options(&self, context: &Context) -> Result<OpenOptions> {
        Ok(self.flags.range.clone().into_iter().fold(self.flags.source.options(context)?, OpenOptions::with_range))
    }

    fn spool_pipe(&mut self) -> Result<()> {
        let is_pipe =
            |path: &&PathBuf| is_stdin(path) || path.metadata().is_ok_and(|meta| !meta.is_file() && !meta.is_dir());
        let Some(pipe) = self.paths.iter().find(is_pipe).filter(|_| self.spool.is_none()) else { return Ok(()) };
        if self.paths.len() > 1 {
            return Err(unsupported("a pipe cannot be read twice beside other inputs")
                .with_hint("give it alone")
                .in_file(pipe));
        }
        let mut spool = NamedTempFile::with_prefix("tfreflect-pipe-")?;
        let copied = match is_stdin(pipe) {
            true => io::copy(&mut io::stdin().lock(), &mut spool),
            false => File::open(pipe).and_then(|mut pipe| io::copy(&mut pipe, &mut spool)),
        };
        copied.and_then(|_| spool.rewind()).map_err(|error| Error::from(error).in_file(pipe))?;
        self.spool = Some(spool);
        Ok(())
    }
}

/// Fails for a mix.
fn are_all_tables(paths: &[PathBuf]) -> Result<bool> {
    // What cannot be read gets its error when it is opened.
    let mut kinds = paths.iter().filter_map(|path| Some((path, starts_as_table(path).ok()?)));
    let Some((_, are_tables)) = kinds.next() else { return Ok(false) };
    match kinds.find(|&(_, is_table)| is_table != are_tables) {
        Some((odd, _)) => Err(unsupported("tables and other inputs cannot be read as one")
            .with_hint("convert the tables first")
            .in_file(odd)),
        None => Ok(are_tables),
    }
}

/// It takes nothing away from a pipe.
fn starts_as_table(path: &Path) -> io::Result<bool> {
    let mut head = Vec::new();
    if is_stdin(path) {
        head.extend(io::stdin().lock().fill_buf()?.iter().take(8));
    } else if path.metadata()?.is_file() {
        File::open(path)?.take(8).read_to_end(&mut head)?;
    }
    Ok(TableReader::recognizes(&head))
}

/// Writes the messages as one table, or as one for each shard if the destination is a folder.
pub fn write(
    mut sources: Sources<'_>,
    format: FormatName,
    flags: &ArrowFlags,
    destination: &Destination,
    context: &Context,
) -> Result<()> {
    let options = flags.options()?;
    let ty = sources.flags.source.ty.as_deref().map(|name| context.schema.message(name)).transpose()?;
    if destination.is_folder() || ty.map_or(flags.arrow_schema.is_none(), |ty| options.infers(&ty)) {
        sources.spool_pipe()?;
    }
    let format = match (format, destination.path().and_then(TableFormat::for_path)) {
        (FormatName::Parquet, _) => TableFormat::Parquet,
        (_, Some(TableFormat::ArrowFile)) => TableFormat::ArrowFile,
        _ => TableFormat::ArrowStream,
    };
    let rows_of = |input: Input| if flags.schema_only { input.with_limit(0) } else { input };
    let remarks = match destination.path().filter(|_| destination.is_folder()) {
        Some(folder) => {
            let (paths, picks) = (&sources.paths, sources.flags);
            if paths.len() > 1 && (picks.skip.is_some() || picks.limit.is_some() || sources.are_tables()) {
                return Err(unsupported("--skip, --limit and tables as input make one stream, with no shards")
                    .with_hint("give -o FILE"));
            }
            let builder = options.reader(|| sources.open(context))?.builder().fork();
            let open = |shard: &Path| sources.open_shard(shard, builder.message_type(), context).map(rows_of);
            TableFolder::new(folder).with_threads(context.threads).write(format, &builder, paths, open)?
        }
        None => {
            let mut out = destination.create(&sources.paths, context)?.for_binary()?;
            let mut reader = options.reader(|| sources.open(context))?;
            match flags.schema_only {
                true => TableWriter::new(format, reader.builder().schema(), &mut out)?.finish().map(drop)?,
                false => reader.write(format, &mut out)?,
            }
            out.finish().map(|()| reader.take_remarks())?
        }
    };
    context.remarks(&remarks);
    context.remarks(&sources.take_remarks());
    Ok(())
}

fn unsupported(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, reason)
}

//! The part of `tfreflect cat` that reads and writes Parquet and Arrow.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, Read, Seek, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use tempfile::NamedTempFile;
use tfreflect::arrow::{Options, Reader, TableReader, TableWriter, Tables};
use tfreflect::input::{self, Format, Input, OpenOptions};
use tfreflect::{Error, ErrorKind, Remarks, Result};

use crate::common::{Destination, FormatName, InputFlags, Out, is_stdin};
use crate::context::Context;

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

    fn options(&self) -> Result<Options> {
        let mut options =
            self.max_recursion.into_iter().fold(Options::new().with_flatten(self.flatten), Options::with_max_recursion);
        if let Some(path) = &self.arrow_schema {
            let table = File::open(path).map_err(Error::from).and_then(TableReader::new);
            options = options.with_schema(table.map_err(|error| error.in_file(path))?.schema().clone());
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
    pub fn new(inputs: &[PathBuf], flags: &'a InputFlags, arrow: &ArrowFlags, context: &Context) -> Result<Self> {
        let mut sources = Sources { paths: input::expand(inputs)?, flags, tables: None, spool: None };
        let are_tables = match flags.source.from {
            Some(format) => matches!(format, FormatName::Parquet | FormatName::Arrow),
            None => sources.paths.first().is_some_and(|first| starts_as_table(first).unwrap_or(false)),
        };
        if are_tables {
            if flags.range.is_some() {
                return Err(unsupported("only an uncompressed TFRecord file can be read by byte range"));
            }
            sources.spool_pipe()?;
            let paths = sources.spool.as_ref().map_or(sources.paths.clone(), |spool| vec![spool.path().to_owned()]);
            let tables = Tables::new(paths).with_limits(*context.schema.limits());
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
                let input = tables.open(&OpenOptions::new().with_threads(context.threads))?;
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

/// It takes nothing away from a pipe.
fn starts_as_table(path: &Path) -> io::Result<bool> {
    let mut head = Vec::new();
    if is_stdin(path) {
        head.extend(io::stdin().lock().fill_buf()?.iter().take(8));
    } else if path.is_file() {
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
    if ty.map_or(flags.arrow_schema.is_none(), |ty| options.infers(&ty)) {
        sources.spool_pipe()?;
    }
    let job = Job { sources: &sources, options, format, has_rows: !flags.schema_only, context };
    match destination.path().filter(|_| destination.is_folder()) {
        Some(folder) => job.write_shards(folder)?,
        None => {
            let out = destination.create(&sources.paths, context)?.for_binary()?;
            context.remarks(&job.write_table(job.reader()?, out)?);
        }
    }
    context.remarks(&sources.take_remarks());
    Ok(())
}

struct Job<'a> {
    sources: &'a Sources<'a>,
    options: Options,
    format: FormatName,
    has_rows: bool,
    context: &'a Context,
}

impl Job<'_> {
    fn reader(&self) -> Result<Reader> {
        self.options.reader(|| self.sources.open(self.context))
    }

    fn write_table(&self, mut reader: Reader, mut out: Out) -> Result<Remarks> {
        let mut writer = match self.format {
            FormatName::Parquet => TableWriter::parquet(&mut out, reader.builder().schema())?,
            _ => TableWriter::stream(&mut out, reader.builder().schema())?,
        };
        if self.has_rows {
            reader.process(|batch| writer.write(&batch))?;
        }
        writer.finish()?.flush()?;
        out.finish().map(|()| reader.take_remarks())
    }

    fn write_shards(&self, folder: &Path) -> Result<()> {
        let (Sources { paths, flags, .. }, context) = (self.sources, self.context);
        if paths.len() > 1 && (flags.skip.is_some() || flags.limit.is_some() || self.sources.are_tables()) {
            return Err(unsupported("--skip, --limit and tables as input make one stream, with no shards")
                .with_hint("give -o FILE"));
        }
        let (whole, names) = (self.reader()?, shard_names(paths, self.format));
        fs::create_dir_all(folder).map_err(|error| Error::from(error).in_file(folder))?;
        let create = |name: &PathBuf| Destination { output: Some(folder.join(name)) }.create(paths, context);
        if let [name] = &names[..] {
            context.remarks(&self.write_table(whole, create(name)?)?);
            return Ok(());
        }
        // Each level of nesting needs stack: see `Limits::with_max_depth`.
        let stack = (context.schema.limits().max_depth() as usize).saturating_mul(32 << 10).saturating_add(1 << 20);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(context.threads)
            .stack_size(stack)
            .build()
            .map_err(io::Error::other)?;
        let (builder, threads) = (whole.builder(), pool.current_num_threads().div_ceil(paths.len()));
        let options = self.sources.options(context)?.with_type(builder.message_type()).with_threads(threads);
        let write_shard = |(path, name): (&PathBuf, &PathBuf)| {
            // Among shards, a file with no bytes holds no records, and not one empty message.
            let is_blank = path.metadata().is_ok_and(|meta| meta.is_file() && meta.len() == 0);
            let options = if is_blank { options.clone().with_format(Format::TfRecord) } else { options.clone() };
            self.write_table(Reader::new(flags.select(options.open(path)?, context)?, builder.fork()), create(name)?)
        };
        let shards: Result<Vec<_>> =
            pool.install(|| paths.par_iter().zip(&names).with_max_len(1).map(write_shard).collect());
        let mut remarks = Remarks::new();
        shards?.into_iter().for_each(|more| remarks.append(more));
        context.remarks(&remarks);
        Ok(())
    }
}

/// Each input's name with the table's suffix in place of its own. If two would be the same, all get a number.
fn shard_names(paths: &[PathBuf], format: FormatName) -> Vec<PathBuf> {
    let name = |path: &PathBuf| {
        let mut name = PathBuf::from(path.file_name().filter(|_| !is_stdin(path)).unwrap_or("input".as_ref()));
        for suffixes in [["gz", "zz"], ["tfrecord", "tfrecords"], ["parquet", "arrows"]] {
            if name.extension().is_some_and(|found| suffixes.iter().any(|&suffix| found == suffix)) {
                name.set_extension("");
            }
        }
        name.with_added_extension(if format == FormatName::Parquet { "parquet" } else { "arrows" })
    };
    let names: Vec<PathBuf> = paths.iter().map(name).collect();
    if HashSet::<&PathBuf>::from_iter(&names).len() == names.len() {
        return names;
    }
    names.iter().enumerate().map(|(number, name)| format!("{number:05}-{}", name.display()).into()).collect()
}

fn unsupported(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unsupported, reason)
}

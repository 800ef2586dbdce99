//! The flags that say how to read an input, and which of its messages are wanted.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use tfreflect::input::{Input, OpenOptions};
use tfreflect::{BoundPredicate, Error, ErrorKind, Predicate, Result};

use super::{FormatName, parse_size};
use crate::context::Context;
use crate::term::blame;

/// `--type`, `--from` and `--lenient`.
#[derive(clap::Args, Clone, Default)]
pub struct SourceFlags {
    /// The message type, by full name or any unambiguous suffix [default: detected]
    #[arg(long = "type", short = 't', value_name = "TYPE")]
    pub ty: Option<String>,
    /// The input's format [default: detected, except hex and delimited]
    #[arg(long, value_name = "FORMAT")]
    pub from: Option<FormatName>,
    /// Skip names in text and JSON that the schema lacks, and list them
    #[arg(long)]
    pub lenient: bool,
}

/// [`SourceFlags`], with `--where`, `--skip`, `--limit` and `--range`.
#[derive(clap::Args, Clone, Default)]
pub struct InputFlags {
    #[command(flatten)]
    pub source: SourceFlags,
    /// Only the records that match, such as '@label == 3' or 'step > 100'
    #[arg(long = "where", value_name = "PREDICATE")]
    pub filter: Option<String>,
    /// Pass over the first N records that match
    #[arg(long, value_name = "N")]
    pub skip: Option<u64>,
    /// Stop after N records
    #[arg(long, short = 'n', value_name = "N")]
    pub limit: Option<u64>,
    /// Only the records that start in these bytes of an uncompressed TFRecord file
    #[arg(long, value_name = "START:END", value_parser = parse_range)]
    pub range: Option<Range<u64>>,
}

/// What `--where` has said so far, on any thread.
#[derive(Default)]
pub struct FilterOutcome {
    has_refused: AtomicBool,
    has_matched: AtomicBool,
}

impl FilterOutcome {
    pub fn note(&self, matches: bool) {
        let seen = if matches { &self.has_matched } else { &self.has_refused };
        // A store for each record would have the cores fight over the cache line.
        if !seen.load(Ordering::Relaxed) {
            seen.store(true, Ordering::Relaxed);
        }
    }

    pub fn has_refused_all(&self) -> bool {
        self.has_refused.load(Ordering::Relaxed) && !self.has_matched.load(Ordering::Relaxed)
    }
}

pub fn is_stdin(path: impl AsRef<Path>) -> bool {
    path.as_ref() == Path::new("-")
}

fn parse_range(text: &str) -> Result<Range<u64>, String> {
    let (start, end) = text.split_once(':').ok_or("expected START:END in bytes, such as 0:64M")?;
    let bound = |text: &str, open| if text.is_empty() { Ok(open) } else { parse_size(text) };
    let range = bound(start, 0)?..bound(end, u64::MAX)?;
    if range.start <= range.end { Ok(range) } else { Err("the range ends before it starts".to_owned()) }
}

impl SourceFlags {
    pub fn options(&self, context: &Context) -> Result<OpenOptions> {
        let mut options = OpenOptions::new().with_schema(&context.schema).with_lenient(self.lenient);
        if let Some(name) = &self.ty {
            options = options.with_type(&context.schema.message(name)?);
        }
        if let Some(name) = self.from {
            options = options.with_format(name.format()?);
        }
        Ok(options.with_threads(context.threads))
    }
}

impl InputFlags {
    /// Opens paths, patterns or `-` as one input, of the messages that the flags select.
    pub fn open(&self, paths: &[impl AsRef<Path>], context: &Context) -> Result<Input> {
        self.open_with(self.source.options(context)?, paths, context)
    }

    /// Like [`InputFlags::open`], for a command that reads only records: an empty file has none.
    pub fn open_records(&self, paths: &[impl AsRef<Path>], context: &Context) -> Result<Input> {
        self.open_with(self.source.options(context)?.with_empty_as_stream(true), paths, context)
    }

    /// For a folder as a whole, which has no records to pick among.
    pub fn for_folder(&self, folder: &Path, context: &Context) -> Result<OpenOptions> {
        if self.filter.is_some() || self.skip.or(self.limit).is_some() || self.range.is_some() {
            let error = Error::new(ErrorKind::Unsupported, "a folder has no records to pick among").in_file(folder);
            return Err(error.with_hint("name the files in it, or leave out --where, --skip, --limit and --range"));
        }
        self.source.options(context)
    }

    fn open_with(&self, mut options: OpenOptions, paths: &[impl AsRef<Path>], context: &Context) -> Result<Input> {
        // A filter that matched nothing pipes no bytes.
        if self.source.ty.is_none() && paths.iter().any(is_stdin) {
            options = options.with_empty_as_stream(true);
        }
        // A range may hold no record to tell the type from, but its file does.
        if let (Some(_), None, [path]) = (&self.range, &self.source.ty, paths)
            && path.as_ref().is_file()
            && let Ok(ty) = options.open(path).and_then(|whole| whole.message_type())
        {
            options = options.with_type(&ty);
        }
        let options = self.range.clone().into_iter().fold(options, OpenOptions::with_range);
        self.select(open(&options, paths, self.range.as_ref(), context)?, context)
    }

    /// `--where`, checked against the type of `input`. `None` also if `input` is empty.
    pub fn predicate(&self, input: &Input) -> Result<Option<BoundPredicate>> {
        let Some(text) = &self.filter else { return Ok(None) };
        let predicate = Predicate::parse(text).map_err(blame("--where"))?;
        input.message_type_if_any()?.map(|ty| predicate.bind(&ty).map_err(blame("--where"))).transpose()
    }

    /// Applies `--where`, `--skip` and `--limit`.
    pub fn select(&self, mut input: Input, context: &Context) -> Result<Input> {
        if (self.limit.is_some() || self.skip.is_some()) && !input.is_stream() {
            context.remark(
                "--skip and --limit count records, and this is one message; a path can slice a list, as in [:2]",
            );
        }
        if let Some(predicate) = self.predicate(&input)? {
            let outcome = context.filter.clone();
            input = input.with_filter(move |view| predicate.matches(view).inspect(|&matches| outcome.note(matches)));
        }
        Ok(input.with_skip(self.skip.unwrap_or(0)).with_limit(self.limit.unwrap_or(u64::MAX)))
    }
}

fn open(
    options: &OpenOptions,
    paths: &[impl AsRef<Path>],
    range: Option<&Range<u64>>,
    context: &Context,
) -> Result<Input> {
    let input = match paths {
        [path] if is_stdin(path) => options.open_reader("-", io::stdin())?,
        _ if paths.iter().any(is_stdin) => {
            let error = Error::new(ErrorKind::Unsupported, "standard input cannot be joined with other inputs");
            return Err(error.with_hint("give `-` alone"));
        }
        _ => options.open_all(paths)?,
    };
    if !context.progress.is_visible() {
        return Ok(input);
    }
    let size = |path: &Path| Some(path.metadata().ok().filter(|metadata| metadata.is_file())?.len());
    let total: Option<u64> = input.paths().iter().map(|path| size(path)).sum();
    let total = total.map(|total| range.map_or(total, |range| range.end.min(total).saturating_sub(range.start)));
    let progress = context.progress.clone();
    Ok(input.with_progress(move |done| progress.show(done, total)))
}

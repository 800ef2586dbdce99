//! The flags that say where output goes, and in what form.

use std::fs::Metadata;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Arg, ValueEnum};
use tfreflect::input::{Format, OutputOptions};
use tfreflect::records::Compression;
use tfreflect::tf::model::ModelFolder;
use tfreflect::{Error, ErrorKind, Result, json, text};

use super::{check_compression, is_stdin, suggested_format};
use crate::context::Context;
use crate::term::Out;
use crate::term::names_folder;

/// A value of `--from` or `--to`. Only `cat` lists the formats of tables.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FormatName {
    Text,
    Json,
    Jsonl,
    Binary,
    Hex,
    Tfrecord,
    Delimited,
    #[value(hide = true)]
    Parquet,
    #[value(hide = true)]
    Arrow,
}

impl FormatName {
    /// Has `--from` and `--to` list every format.
    pub fn with_tables(flag: Arg) -> Arg {
        if flag.get_id() != "from" && flag.get_id() != "to" {
            return flag;
        }
        let values = Self::value_variants().iter().filter_map(Self::to_possible_value).map(|value| value.hide(false));
        flag.value_parser(PossibleValuesParser::new(values).try_map(|name| Self::from_str(&name, false)))
    }

    /// Fails for the formats of columns, which are not messages.
    pub fn format(self) -> Result<Format> {
        Ok(match self {
            FormatName::Text => Format::Text,
            FormatName::Json => Format::Json,
            FormatName::Jsonl => Format::JsonLines,
            FormatName::Binary => Format::Binary,
            FormatName::Hex => Format::Hex,
            FormatName::Tfrecord => Format::TfRecord,
            FormatName::Delimited => Format::Delimited,
            FormatName::Parquet | FormatName::Arrow => {
                return Err(Error::new(ErrorKind::Unsupported, "only `tfreflect cat` converts Parquet and Arrow"));
            }
        })
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum CompressionName {
    None,
    Gzip,
    Zlib,
}

/// `-o`.
#[derive(clap::Args, Clone, Default)]
pub struct Destination {
    /// Write to this file, whole or not at all [default: standard output]
    #[arg(long, short = 'o', value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl Destination {
    /// `None` for standard output.
    pub fn path(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| !is_stdin(path))
    }

    pub fn is_folder(&self) -> bool {
        self.path().is_some_and(names_folder)
    }

    /// The format that the file's name suggests, if any. Fails, with `advice`, unless that is one of `writable`.
    pub fn format_among(&self, writable: &[&'static str], advice: &str) -> Result<Option<&'static str>> {
        let Some((path, suggested)) = self.path().and_then(|path| Some((path, suggested_format(path)?))) else {
            return Ok(None);
        };
        let refusal = || {
            let reason = format!("this name suggests {suggested}, which this command does not write");
            Error::new(ErrorKind::Unsupported, reason).in_file(path).with_hint(advice)
        };
        writable.iter().find(|format| **format == suggested).map(|format| Some(*format)).ok_or_else(refusal)
    }

    /// Fails if the file's name suggests a compression, other than gzip or zlib for a command that `compresses`.
    pub fn check_compression(&self, compresses: bool) -> Result<()> {
        self.path().map_or(Ok(()), |path| check_compression(path, compresses))
    }

    /// For a command that writes `plain` or JSON, uncompressed: whether `--json` or the file's name asks for JSON.
    pub fn wants_json(&self, has_flag: bool, plain: &'static str, advice: &str) -> Result<bool> {
        self.check_compression(false)?;
        Ok(has_flag || matches!(self.format_among(&[plain, "text", "json", "jsonl"], advice)?, Some("json" | "jsonl")))
    }

    /// Starts the output, unless it would overwrite one of `inputs`.
    pub fn create(&self, inputs: &[impl AsRef<Path>], context: &Context) -> Result<Out> {
        self.refuse_inputs(inputs)?;
        self.path().map_or_else(|| Ok(context.stdout()), Out::file)
    }

    /// Fails if the output would overwrite one of `inputs`.
    pub fn refuse_inputs(&self, inputs: &[impl AsRef<Path>]) -> Result<()> {
        let target = self.path().unwrap_or(Path::new("/dev/stdout"));
        if let Some(input) = inputs.iter().map(AsRef::as_ref).find(|input| is_overwritten(input, target)) {
            let error = Error::new(ErrorKind::Unsupported, "the output would overwrite this input").in_file(input);
            return Err(error.with_hint("write to another file; only `edit --in-place` changes an input"));
        }
        Ok(())
    }
}

/// Whether `target` is the file `input`, or the model in the folder `input`, by any name.
fn is_overwritten(input: &Path, target: &Path) -> bool {
    let Some(written) = target.metadata().ok().filter(Metadata::is_file) else { return false };
    let input = if is_stdin(input) { Path::new("/dev/stdin") } else { input };
    let model = ModelFolder::at(input);
    let messages = model.iter().filter(|_| input.is_dir()).flat_map(ModelFolder::message_files);
    let variables = model.as_ref().map_or(input, ModelFolder::path).join("variables").read_dir();
    let variables = variables.into_iter().flatten().flatten().map(|entry| entry.path());
    messages.chain(variables).chain([input.to_owned()]).any(|file| is_same_file(&file, target, &written))
}

#[cfg(unix)]
fn is_same_file(file: &Path, _: &Path, written: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.metadata().is_ok_and(|read| (read.dev(), read.ino()) == (written.dev(), written.ino()))
}

#[cfg(not(unix))]
fn is_same_file(file: &Path, target: &Path, _: &Metadata) -> bool {
    file.canonicalize().is_ok_and(|file| target.canonicalize().is_ok_and(|target| file == target))
}

/// The options of text format and JSON.
#[derive(clap::Args, Clone, Default)]
pub struct PrintFlags {
    /// Print each message on one line
    #[arg(long)]
    pub single_line: bool,
    /// In text, show what each Any holds rather than its bytes
    #[arg(long)]
    expand_any: bool,
    /// In JSON, use the .proto names rather than camelCase
    #[arg(long)]
    proto_names: bool,
    /// In JSON, also print fields that have their default value
    #[arg(long)]
    defaults: bool,
    /// In JSON, print enums as numbers
    #[arg(long)]
    enum_numbers: bool,
}

impl PrintFlags {
    /// Fails if a flag would do nothing in `format`, which is `None` for a table.
    fn refuse_unused(&self, format: Option<Format>) -> Result<()> {
        let refusal = |reason, hint| Err(Error::new(ErrorKind::Unsupported, reason).with_hint(hint));
        let is_json = matches!(format, Some(Format::Json | Format::JsonLines));
        if (self.proto_names || self.defaults || self.enum_numbers) && !is_json {
            return refusal("--proto-names, --defaults and --enum-numbers are for JSON", "add --json");
        }
        // JSON always shows what an Any holds.
        if (self.expand_any || self.single_line) && !is_json && format != Some(Format::Text) {
            return refusal("--expand-any and --single-line are for text and JSON", "add --to text");
        }
        Ok(())
    }

    pub fn text(&self) -> text::PrintOptions {
        text::PrintOptions::new().with_single_line(self.single_line).with_expand_any(self.expand_any)
    }

    pub fn json(&self) -> json::PrintOptions {
        let options = json::PrintOptions::new().with_single_line(self.single_line).with_proto_names(self.proto_names);
        options.with_defaults(self.defaults).with_enum_numbers(self.enum_numbers)
    }
}

/// [`Destination`] and [`PrintFlags`], with `--to`, `--json` and `--compression`: for commands that write messages.
#[derive(clap::Args, Clone, Default)]
pub struct OutputFlags {
    #[command(flatten)]
    pub destination: Destination,
    /// The output's format [default: by the suffix of -o]
    #[arg(long, value_name = "FORMAT")]
    pub to: Option<FormatName>,
    /// The same as --to json, which gives JSON Lines for records
    #[arg(long, conflicts_with = "to")]
    json: bool,
    /// The output's compression [default: by the suffix of -o: .gz, .zz]
    #[arg(long, value_name = "KIND")]
    compression: Option<CompressionName>,
    #[command(flatten)]
    pub print: PrintFlags,
}

impl OutputFlags {
    /// Parquet or Arrow, if the flags, the file's suffix or a folder as the destination ask for a table.
    pub fn table_format(&self) -> Result<Option<FormatName>> {
        let by_name = match self.destination.path().and_then(suggested_format).as_deref() {
            _ if self.json => None,
            Some("arrow") => Some(FormatName::Arrow),
            name => (name == Some("parquet") || self.destination.is_folder()).then_some(FormatName::Parquet),
        };
        let format = self.to.or(by_name).filter(|format| matches!(format, FormatName::Parquet | FormatName::Arrow));
        let has_suffix = self.destination.path().is_some_and(|path| Compression::for_path(path) != Compression::None);
        if format.is_some() && (self.compression.is_some() || has_suffix) {
            let error = Error::new(ErrorKind::Unsupported, "tables are not written under gzip or zlib");
            return Err(error.with_hint("Parquet is compressed with Snappy inside"));
        }
        if format.is_some() {
            self.destination.check_compression(false)?;
            self.print.refuse_unused(None)?;
        }
        Ok(format)
    }

    /// The format that the flags or the file's suffix ask for, if any.
    pub fn format(&self) -> Result<Option<Format>> {
        const WRITABLE: [&str; 7] = ["text", "json", "jsonl", "binary", "hex", "tfrecord", "delimited"];
        if let Some(named) = self.to.or(self.json.then_some(FormatName::Json)) {
            return named.format().map(Some);
        }
        let advice = match self.destination.path().and_then(suggested_format).as_deref() {
            Some("parquet" | "arrow") => "only `tfreflect cat` converts Parquet and Arrow",
            Some("npy" | "npz" | "safetensors") => "`tfreflect tensors` saves tensors",
            _ => "give --to; `get --to binary` writes a field's bytes as they are",
        };
        self.destination.format_among(&WRITABLE, advice)?.map(str::parse).transpose()
    }

    /// What the flags ask for. Where they ask for no format, that of `fallback`, and its compression too.
    pub fn options(&self, fallback: OutputOptions) -> Result<OutputOptions> {
        let options = self.format()?.map_or(fallback, OutputOptions::new);
        self.print.refuse_unused(Some(options.format()))?;
        if self.compression.is_none() {
            self.destination.check_compression(true)?;
        }
        let compression = match (self.compression, self.destination.path().map(Compression::for_path)) {
            (Some(CompressionName::None), _) => Compression::None,
            (Some(CompressionName::Gzip), _) => Compression::Gzip,
            (Some(CompressionName::Zlib), _) => Compression::Zlib,
            (None, None | Some(Compression::None)) => options.compression(),
            (None, Some(by_name)) => by_name,
        };
        Ok(options.with_compression(compression).with_text(self.print.text()).with_json(self.print.json()))
    }

    /// Starts the output, unless it would overwrite one of `inputs` or put binary on a terminal.
    pub fn create(&self, options: &OutputOptions, inputs: &[PathBuf], context: &Context) -> Result<Out> {
        let out = self.destination.create(inputs, context)?;
        if self.destination.path().and_then(ModelFolder::at).is_some_and(|folder| folder.has_fingerprint()) {
            context.remark("the fingerprint.pb beside the output is that of the model it replaces: remove it");
        }
        if options.format().is_binary() || options.compression() != Compression::None {
            out.for_binary()
        } else {
            Ok(out)
        }
    }
}

//! `tfreflect tensors`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::ValueEnum;
use tfreflect::input::Format;
use tfreflect::output::{FileType, Output, inert_line};
use tfreflect::report::TensorReport;
use tfreflect::tasks::TensorSource;
use tfreflect::tf::catalog::Entry;
use tfreflect::{Remarks, Result};

use crate::context::{Context, Outcome};
use crate::flags::{InputFlags, OutputPath};
use crate::term::Table;
use crate::term::json::{self, ReportPrinter};

#[derive(clap::Args)]
pub struct Args {
    /// A graph, a SavedModel, a checkpoint, any message with tensors in it, or - for standard input
    input: PathBuf,
    /// One tensor to print or save: a key, a variable's name, a node's name or NODE@FUNCTION
    name: Option<String>,
    /// One object a line, with name, dtype and shape; for NAME also the statistics and every value
    #[arg(long, conflicts_with = "to")]
    json: bool,
    /// Print every value of NAME, however many there are
    #[arg(long, requires = "name")]
    all: bool,
    #[command(flatten)]
    output: OutputPath,
    /// The output's format [default: by the suffix of -o]
    #[arg(long, value_name = "FORMAT")]
    to: Option<TensorFormatName>,
    #[command(flatten)]
    flags: InputFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum TensorFormatName {
    Text,
    Json,
    /// One tensor for NumPy
    Npy,
    /// Any number of tensors for NumPy
    Npz,
    /// Any number of numeric tensors
    Safetensors,
    /// One tensor as a TensorProto
    Binary,
}

impl TensorFormatName {
    fn file_type(self) -> FileType {
        match self {
            TensorFormatName::Text => Format::Text.into(),
            TensorFormatName::Json => Format::Json.into(),
            TensorFormatName::Npy => FileType::Npy,
            TensorFormatName::Npz => FileType::Npz,
            TensorFormatName::Safetensors => FileType::Safetensors,
            TensorFormatName::Binary => Format::Binary.into(),
        }
    }
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let mut destination = args.output.destination(context);
    if let Some(name) = args.to.or(args.json.then_some(TensorFormatName::Json)) {
        destination = destination.with_format(name.file_type());
    }
    let format = TensorSource::format_of(&destination)?;
    let mut source = TensorSource::open(&args.input, &args.flags.query(context)?)?;
    if let Some(name) = &args.name {
        source = source.with_name(name);
    }
    if format.is_json() || format == Format::Text.into() {
        let mut out = source.create_output(destination)?;
        let printed = print(source.catalog()?.entries(), &args, format.is_json(), &mut out);
        context.remarks(&printed.map_err(|error| error.in_file(&args.input))?);
        out.finish()?;
    } else {
        source.save(destination)?;
    }
    if let Some(remark) = source.unsaved_variables() {
        context.remark(remark);
    }
    Ok(Outcome::Done)
}

fn print(entries: &[Entry<'_>], args: &Args, as_json: bool, out: &mut Output<'_>) -> Result<Remarks> {
    let printer = ReportPrinter::default();
    match (entries, &args.name) {
        ([entry], Some(_)) if as_json => printer.stream(&TensorReport::read(entry)?, out)?,
        ([entry], Some(_)) => write_tensor(entry, args.all, out)?,
        _ if as_json => json::write_lines(entries, out)?,
        _ => write_table(entries, out)?,
    }
    Ok(printer.into_remarks())
}

fn write_table(entries: &[Entry<'_>], out: &mut Output<'_>) -> io::Result<()> {
    let columns = if entries.iter().any(|entry| entry.variable().is_some()) { 4 } else { 3 };
    let mut table = Table::new(&["name", "dtype", "shape", "variable"][..columns]);
    for entry in entries {
        table.row([entry.id(), entry.dtype().name(), &format!("{:?}", entry.shape()), entry.variable().unwrap_or("")]);
    }
    if entries.is_empty() { Ok(()) } else { table.write(out) }
}

fn write_tensor(entry: &Entry<'_>, is_whole: bool, out: &mut Output<'_>) -> Result<()> {
    let tensor = entry.read()?;
    let variable = entry.variable().map(|name| format!(" ({})", inert_line(name))).unwrap_or_default();
    writeln!(out, "{}{variable}: {} {:?}", inert_line(entry.id()), tensor.dtype(), tensor.shape())?;
    if is_whole { writeln!(out, "{tensor:#}") } else { writeln!(out, "{tensor}") }?;
    if let Some(statistics) = tensor.statistics() {
        writeln!(out, "{statistics}")?;
    }
    Ok(())
}

//! `tfreflect tensors`.

mod print;
mod sources;

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use tfreflect::tf::catalog::Catalog;
use tfreflect::{Error, ErrorKind, RemarkKind, Remarks, Result};

use crate::context::{Context, Outcome};
use crate::flags::{Destination, InputFlags};
use crate::term::Out;
pub use print::json_float;
use sources::Sources;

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
    destination: Destination,
    /// The output's format [default: by the suffix of -o]
    #[arg(long, value_name = "FORMAT")]
    to: Option<Form>,
    #[command(flatten)]
    flags: InputFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Form {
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

impl Args {
    fn form(&self) -> Result<Form> {
        self.destination.check_compression(false)?;
        if let Some(form) = self.to.or(self.json.then_some(Form::Json)) {
            return Ok(form);
        }
        let suffix = self.destination.path().and_then(Path::extension).map(|suffix| suffix.to_string_lossy());
        Ok(match suffix.map(|suffix| suffix.to_lowercase()).as_deref() {
            None | Some("txt") => Form::Text,
            Some("json" | "jsonl") => Form::Json,
            Some("npy") => Form::Npy,
            Some("npz") => Form::Npz,
            Some("safetensors") => Form::Safetensors,
            Some("pb" | "binpb") => Form::Binary,
            Some(other) => {
                let error = Error::new(ErrorKind::Unsupported, format!("tensors cannot be saved as .{other}"));
                return Err(error.with_hint("use .npy, .npz, .safetensors, .pb, .json or .txt, or give --to"));
            }
        })
    }
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let form = args.form()?;
    let sources = Sources::open(&args.input, &args.flags, context)?;
    let mut out = args.destination.create(&sources.files(args.destination.path()), context)?;
    if !matches!(form, Form::Text | Form::Json) {
        out = out.for_binary()?;
    }
    let remarks = write(sources.catalog(context), &args, form, &mut out, context);
    context.remarks(&remarks.map_err(|error| error.in_file(&args.input))?);
    out.finish()?;
    if args.name.is_none() {
        sources.remark_on_unsaved_variables(context);
    }
    Ok(Outcome::Done)
}

fn write(mut catalog: Catalog<'_>, args: &Args, form: Form, out: &mut Out, context: &Context) -> Result<Remarks> {
    if let Some(name) = &args.name {
        let id = catalog.find(name)?.id().to_owned();
        catalog.retain(|entry| entry.id() == id);
    }
    if catalog.entries().is_empty() {
        context.remark("there are no tensors");
    }
    match (form, catalog.entries()) {
        (Form::Npz, _) => return refuse_to_skip(args, catalog.write_npz(out)?),
        (Form::Safetensors, _) => return refuse_to_skip(args, catalog.write_safetensors(out)?),
        (Form::Npy, [entry]) => return entry.read()?.write_npy_with_limits(out, *context.schema.limits()),
        (Form::Binary, [entry]) => out.write_all(entry.read()?.to_proto(&context.schema)?.as_bytes())?,
        (Form::Npy | Form::Binary, entries) => {
            let reason = format!("this format holds one tensor, but there are {}", entries.len());
            return Err(Error::new(ErrorKind::Ambiguous, reason).with_hint("give its NAME, or save all as .npz"));
        }
        (Form::Text, [entry]) if args.name.is_some() => print::tensor(entry, args.all, out)?,
        (Form::Json, [entry]) if args.name.is_some() => return print::tensor_as_json(entry, out),
        (Form::Text, entries) => print::table(entries, out)?,
        (Form::Json, entries) => entries.iter().try_for_each(|entry| writeln!(out, "{}", print::object(entry)))?,
    }
    Ok(Remarks::new())
}

/// A file without the one tensor that was asked for is no success.
fn refuse_to_skip(args: &Args, remarks: Remarks) -> Result<Remarks> {
    let left_out = remarks.iter().find(|remark| remark.kind() == RemarkKind::Skipped && args.name.is_some());
    left_out.map(|remark| Error::new(ErrorKind::Unsupported, remark.text())).map_or(Ok(remarks), Err)
}

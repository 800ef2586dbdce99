//! `schema export`.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;
use tfreflect::schema::{Symbol, SymbolKind};
use tfreflect::{Error, ErrorKind, Result, Schema};

use super::print_lines;
use crate::context::Context;
use crate::flags::check_compression;
use crate::term::Out;

#[derive(clap::Args)]
pub struct Args {
    /// Export only what these types, services or files need
    #[arg(value_name = "TYPE")]
    types: Vec<String>,
    /// The format [default: by the suffix of OUT; proto if it has none]
    #[arg(long, value_enum, value_name = "FORMAT")]
    to: Option<Format>,
    /// The file to write, or the folder for proto [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[arg(from_global)]
    schema: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A folder of .proto sources
    Proto,
    /// A FileDescriptorSet; `binary` means the same
    #[value(alias = "binary")]
    Binpb,
    /// A JSON Schema for what `cat --to json` prints
    JsonSchema,
}

pub fn run(Args { types, to, output, schema: inputs }: Args, json: bool, context: &Context) -> Result<()> {
    let output = output.as_deref().filter(|&path| path != "-");
    output.map_or(Ok(()), |path| check_compression(path, false))?;
    let format = to.map_or_else(|| format_of(output), Ok)?;
    if json && output.is_none() && format != Format::JsonSchema {
        return Err(refusal("--json lists what was written to OUT", "give -o OUT"));
    }
    let symbols: Vec<Symbol> = types.iter().map(|name| context.schema.symbol(name)).collect::<Result<_>>()?;
    let schema = match symbols[..] {
        [] => context.schema.clone(),
        _ => context.schema.subset(symbols.iter().map(Symbol::file_name))?,
    };
    let targets: Vec<PathBuf> = match (format, output) {
        (Format::Proto, Some(folder)) => {
            schema.list(SymbolKind::File, "")?.iter().map(|file| folder.join(file.full_name())).collect()
        }
        _ => output.into_iter().map(Path::to_owned).collect(),
    };
    spare_inputs(&targets, &inputs)?;
    let bytes = match (format, output) {
        (Format::Proto, None) => return Err(refusal("--to proto writes a folder", "give -o FOLDER")),
        (Format::Proto, Some(folder)) => {
            context.remarks(&schema.write_protos(folder)?);
            None
        }
        (Format::Binpb, _) => Some(schema.descriptor_set().to_vec()),
        (Format::JsonSchema, _) => Some(json_schema(&context.schema, &symbols)?.into_bytes()),
    };
    if let Some(bytes) = bytes {
        let mut out = output.map_or_else(|| Ok(context.stdout()), Out::file)?;
        if format == Format::Binpb {
            out = out.for_binary().map_err(|error| error.with_hint("give -o FILE, or redirect it"))?;
        }
        out.write_all(&bytes)?;
        out.finish()?;
    }
    print_lines(context, targets.iter().filter(|_| json).map(|path| json!({ "file": path.to_string_lossy() })))
}

/// Sources would lose their layout, and a set whatever was not asked for.
fn spare_inputs(targets: &[PathBuf], inputs: &[String]) -> Result<()> {
    let inputs: Vec<PathBuf> = inputs.iter().filter_map(|input| fs::canonicalize(input).ok()).collect();
    let is_input = |target: &PathBuf| {
        let is_source = target.extension().is_some_and(|suffix| suffix == "proto");
        inputs.iter().any(|input| target == input || is_source && target.starts_with(input))
    };
    match targets.iter().filter_map(|target| fs::canonicalize(target).ok()).find(is_input) {
        Some(target) => Err(refusal("this would overwrite an input of --schema", "give another OUT").in_file(target)),
        None => Ok(()),
    }
}

fn format_of(output: Option<&Path>) -> Result<Format> {
    match output.map(|path| path.extension().and_then(|suffix| suffix.to_str())) {
        Some(None) => Ok(Format::Proto),
        Some(Some("binpb" | "pb" | "desc" | "protoset")) => Ok(Format::Binpb),
        Some(Some("json")) => Ok(Format::JsonSchema),
        None => Err(refusal("no format is given", "give --to binpb, --to json-schema, or -o FOLDER for sources")),
        _ => Err(refusal("the format is not clear from the name", "give --to proto, --to binpb or --to json-schema")),
    }
}

fn json_schema(schema: &Schema, symbols: &[Symbol]) -> Result<String> {
    let mut roots = Vec::new();
    for symbol in symbols {
        let types = symbol.message_types();
        if types.is_empty() {
            return Err(refusal(
                &format!("the {} {symbol} has no message", symbol.kind()),
                "a JSON Schema starts from one",
            ));
        }
        roots.extend(types);
    }
    schema.json_schema(&roots)
}

fn refusal(reason: &str, hint: &str) -> Error {
    Error::new(ErrorKind::Unsupported, reason).with_hint(hint)
}

//! `schema export`.

use std::io::{IsTerminal, Write};
use std::path::{Path, PathBuf};

use serde_json::json;
use tfreflect::schema::{Item, ItemKind};
use tfreflect::{AtomicFile, Error, ErrorKind, Result, Schema};

use super::print_json;
use crate::context::Context;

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
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A folder of .proto sources
    Proto,
    /// A FileDescriptorSet
    Binpb,
    /// A JSON Schema for what `cat --to json` prints
    JsonSchema,
}

pub fn run(Args { types, to, output }: Args, json: bool, context: &Context) -> Result<()> {
    let output = output.as_deref().filter(|&path| path != "-");
    let format = to.map_or_else(|| format_of(output), Ok)?;
    if json && output.is_none() && format != Format::JsonSchema {
        return Err(refusal("--json lists what was written to OUT", "give -o OUT"));
    }
    let items: Vec<Item> = types.iter().map(|name| context.schema.item(name)).collect::<Result<_>>()?;
    let schema = match items[..] {
        [] => context.schema.clone(),
        _ => context.schema.subset(items.iter().map(Item::file_name))?,
    };
    let mut written: Vec<PathBuf> = output.into_iter().map(Path::to_owned).collect();
    match format {
        Format::Proto => {
            let folder = output.ok_or_else(|| refusal("--to proto writes a folder", "give -o FOLDER"))?;
            schema.write_protos(folder)?.iter().for_each(|remark| context.remark(remark));
            written = schema.list(ItemKind::File, "")?.iter().map(|file| folder.join(file.full_name())).collect();
        }
        Format::Binpb if output.is_none() && std::io::stdout().is_terminal() => {
            return Err(refusal("a descriptor set is binary, and this is a terminal", "give -o OUT"));
        }
        Format::Binpb => write(output, schema.descriptor_set())?,
        Format::JsonSchema => write(output, json_schema(&context.schema, &items)?.as_bytes())?,
    }
    print_json(written.iter().filter(|_| json).map(|path| json!({ "written": path.to_string_lossy() })))
}

fn format_of(output: Option<&Path>) -> Result<Format> {
    match output.map(|path| path.extension().and_then(|suffix| suffix.to_str())) {
        Some(None) => Ok(Format::Proto),
        Some(Some("binpb" | "pb" | "desc" | "protoset")) => Ok(Format::Binpb),
        Some(Some("json")) => Ok(Format::JsonSchema),
        _ => Err(refusal("which format?", "give --to proto, --to binpb or --to json-schema")),
    }
}

fn json_schema(schema: &Schema, items: &[Item]) -> Result<String> {
    let mut roots = Vec::new();
    for item in items {
        let types = item.message_types();
        if types.is_empty() {
            return Err(refusal(
                &format!("the {} {item} has no message", item.kind()),
                "a JSON Schema starts from one",
            ));
        }
        roots.extend(types);
    }
    schema.json_schema(&roots)
}

fn write(output: Option<&Path>, bytes: &[u8]) -> Result<()> {
    let Some(path) = output else {
        let mut out = std::io::stdout().lock();
        return Ok(out.write_all(bytes).and_then(|()| out.flush())?);
    };
    let mut file = AtomicFile::create(path)?;
    file.write_all(bytes)?;
    file.commit()
}

fn refusal(reason: &str, hint: &str) -> Error {
    Error::new(ErrorKind::Unsupported, reason).with_hint(hint)
}

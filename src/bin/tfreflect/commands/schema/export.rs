//! `schema export`.

use std::path::PathBuf;

use serde_json::json;
use tfreflect::tasks::{SchemaExport, SchemaFormat};
use tfreflect::{Error, ErrorKind, Result};

use super::print_json;
use crate::context::Context;
use crate::flags::OutputPath;

#[derive(clap::Args)]
pub struct Args {
    /// Export only what these types, services or files need
    #[arg(value_name = "TYPE")]
    types: Vec<String>,
    /// The format [default: by the suffix of OUT; proto if it has none]
    #[arg(long, value_enum, value_name = "FORMAT")]
    to: Option<SchemaFormatName>,
    /// The file to write, or the folder for proto [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    #[arg(from_global)]
    schema: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum SchemaFormatName {
    /// A folder of .proto sources
    Proto,
    /// A FileDescriptorSet; `binary` means the same
    #[value(alias = "binary")]
    Binpb,
    /// A JSON Schema for what `cat --to json` prints
    JsonSchema,
}

pub fn run(args: Args, json: bool, context: &Context) -> Result<()> {
    let output = OutputPath { output: args.output };
    if json && output.path().is_none() && args.to.is_some_and(|name| name != SchemaFormatName::JsonSchema) {
        return Err(Error::new(ErrorKind::Unsupported, "--json lists what was written to OUT").with_hint("give -o OUT"));
    }
    let mut export = SchemaExport::new().with_symbols(args.types).with_inputs(args.schema);
    if let Some(name) = args.to {
        export = export.with_format(match name {
            SchemaFormatName::Proto => SchemaFormat::Sources,
            SchemaFormatName::Binpb => SchemaFormat::DescriptorSet,
            SchemaFormatName::JsonSchema => SchemaFormat::JsonSchema,
        });
    }
    let exported = export.run(&context.schema, output.destination(context))?;
    context.remarks(exported.remarks());
    if json {
        print_json(context, exported.files().iter().map(|path| json!({ "file": path.to_string_lossy() })))?;
    }
    Ok(())
}

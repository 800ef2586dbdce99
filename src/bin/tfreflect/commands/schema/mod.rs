//! `tfreflect schema`.

mod diff;
mod export;
mod find;
mod show;

use std::fmt::Display;
use std::io::Write;

use serde_json::{Value, json};
use tfreflect::schema::{Symbol, SymbolKind};
use tfreflect::{Field, Result};

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
    /// Print JSON, one object a line
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print full names, one a line
    List(find::ListArgs),
    /// Print a message, field, enum, service or file as .proto source, or how it is connected
    Show(show::Args),
    /// Find types, fields and enum values by a name that may be partial or misspelt
    Search(find::SearchArgs),
    /// Write the schema, or what some types need of it, for other tools
    Export(export::Args),
    /// Show how two schemas differ, and which formats that breaks
    Diff(diff::Args),
}

pub fn run(Args { command, json }: Args, context: &Context) -> Result<Outcome> {
    match command {
        Command::List(args) => find::list(args, json, context)?,
        Command::Show(args) => show::run(args, json, context)?,
        Command::Search(args) => find::search(args, json, context)?,
        Command::Export(args) => export::run(args, json, context)?,
        Command::Diff(args) => return diff::run(args, json, context),
    }
    Ok(Outcome::Done)
}

/// A JSON value displays on one line too.
fn print_lines(context: &Context, lines: impl IntoIterator<Item = impl Display>) -> Result<()> {
    let mut out = context.stdout();
    lines.into_iter().try_for_each(|line| writeln!(out, "{line}"))?;
    out.finish()
}

fn symbol_json(symbol: &Symbol) -> Value {
    let ty = symbol.field().map(|field| field.type_name());
    named_json(symbol.full_name(), symbol.kind(), symbol.file_name(), ty, symbol.number())
}

/// A field as the symbol that it is.
fn field_symbol_json(field: Field) -> Value {
    let (owner, number) = (field.containing_type(), field.number().into());
    named_json(&field.to_string(), SymbolKind::Field, owner.file_name(), Some(field.type_name()), Some(number))
}

fn named_json(name: &str, kind: SymbolKind, file: &str, ty: Option<String>, number: Option<i64>) -> Value {
    json!({ "name": name, "kind": kind.to_string(), "file": file, "type": ty, "number": number })
}

/// A field as a part of its message.
fn field_json(field: Field) -> Value {
    json!({
        "message": field.containing_type().full_name(),
        "name": field.name(),
        "number": field.number(),
        "type": field.type_name(),
        "json_name": field.json_name(),
        "has_presence": field.has_presence(),
        "oneof": field.oneof().map(|oneof| oneof.name()),
    })
}

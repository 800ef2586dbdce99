//! `tfreflect schema`.

mod diff;
mod export;
mod find;
mod show;

use std::fmt::Display;
use std::io::Write;

use serde_json::{Value, json};
use tfreflect::schema::Symbol;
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
    let mut value =
        json!({ "name": symbol.full_name(), "kind": symbol.kind().to_string(), "file": symbol.file_name() });
    if let Some(field) = symbol.field() {
        value["type"] = field.type_name().into();
    }
    if let Some(number) = symbol.number() {
        value["number"] = number.into();
    }
    value
}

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

//! The `tfreflect` command.

mod cat;
mod context;
mod diff;
mod edit;
mod get;
mod identify;
mod info;
mod model;
mod records;
mod scalars;
mod schema;
mod schema_choice;
mod tensors;
mod verify;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tfreflect::{ErrorKind, Result};

use context::{Context, Outcome};

/// Look inside, convert and edit TensorFlow's files, without TensorFlow
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Another schema: a release, a descriptor set, or .proto files or folders
    #[arg(long, global = true, value_name = "SCHEMA")]
    schema: Vec<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Print or convert, losslessly
    Cat(cat::Args),
    /// Print the values at a path, one a line
    Get(get::Args),
    /// Set, push and clear values at paths
    Edit(edit::Args),
    /// Show how two inputs differ
    Diff(diff::Args),
    /// Parse everything and check every checksum
    Verify(verify::Args),
    /// Say each file's container and message type
    Identify(identify::Args),
    /// Summarise any input on one screen
    Info(info::Args),
    /// List, show, search, export and compare schemas
    Schema(schema::Args),
    /// Count, describe and rescue records
    Records(records::Args),
    /// Read the scalars of event logs
    Scalars(scalars::Args),
    /// List, print and save the tensors of a graph, model or checkpoint
    Tensors(tensors::Args),
    /// Show a model's signatures, ops, functions, resources or graph
    Model(model::Args),
}

fn run(cli: Cli) -> Result<Outcome> {
    let context = &Context { schema: schema_choice::load(&cli.schema)? };
    match cli.command {
        Command::Cat(args) => cat::run(args, context),
        Command::Get(args) => get::run(args, context),
        Command::Edit(args) => edit::run(args, context),
        Command::Diff(args) => diff::run(args, context),
        Command::Verify(args) => verify::run(args, context),
        Command::Identify(args) => identify::run(args, context),
        Command::Info(args) => info::run(args, context),
        Command::Schema(args) => schema::run(args, context),
        Command::Records(args) => records::run(args, context),
        Command::Scalars(args) => scalars::run(args, context),
        Command::Tensors(args) => tensors::run(args, context),
        Command::Model(args) => model::run(args, context),
    }
}

fn main() -> ExitCode {
    match run(Cli::parse()) {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        Ok(Outcome::Found) => ExitCode::from(1),
        Err(error) if error.kind() == ErrorKind::Io(std::io::ErrorKind::BrokenPipe) => ExitCode::SUCCESS,
        Err(error) => {
            anstream::eprintln!("tfreflect: {error}");
            ExitCode::from(2)
        }
    }
}

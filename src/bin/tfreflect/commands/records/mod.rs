//! `tfreflect records`.

mod count;
mod rescue;
mod spec;

use tfreflect::Result;

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Count records, and check their checksums
    Count(count::Args),
    /// Show each feature's kind, its lengths and how often it is missing
    Spec(spec::Args),
    /// Save the sound records of a damaged TFRecord file
    Rescue(rescue::Args),
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    match args.command {
        Command::Count(args) => count::run(args, context),
        Command::Spec(args) => spec::run(args, context),
        Command::Rescue(args) => rescue::run(args, context),
    }
}

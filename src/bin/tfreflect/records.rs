//! `tfreflect records`.

use tfreflect::Result;

use crate::context::{Context, Outcome};
use crate::{records_count, records_rescue, records_spec};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Count records, and check their checksums
    Count(records_count::Args),
    /// Show each feature's kind, its lengths and how often it is missing
    Spec(records_spec::Args),
    /// Save the sound records of a damaged TFRecord file
    Rescue(records_rescue::Args),
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    match args.command {
        Command::Count(args) => records_count::run(args, context),
        Command::Spec(args) => records_spec::run(args, context),
        Command::Rescue(args) => records_rescue::run(args, context),
    }
}

//! `tfreflect records`.

use tfreflect::Result;

use crate::context::{Context, Outcome};
use crate::{records_count, records_rescue};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Count records, and check their checksums
    Count(records_count::Args),
    /// Save the sound records of a damaged TFRecord file
    Rescue(records_rescue::Args),
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    match args.command {
        Command::Count(args) => records_count::run(args, context),
        Command::Rescue(args) => records_rescue::run(args, context),
    }
}

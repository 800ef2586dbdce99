//! `tfreflect records rescue`.

use std::path::PathBuf;

use tfreflect::Result;
use tfreflect::tasks::{self, Loss};

use crate::context::{Context, Outcome};
use crate::flags::OutputPath;
use crate::term::counted;

#[derive(clap::Args)]
pub struct Args {
    /// A TFRecord file, or - for standard input
    input: PathBuf,
    #[command(flatten)]
    output: OutputPath,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let mut outcome = Outcome::Done;
    let rescued = tasks::rescue(&args.input, &context.query, args.output.destination(context), |loss| {
        outcome = Outcome::Found;
        tell(loss, context);
    });
    outcome.after(rescued.map(|rescued| {
        let saved = counted(rescued.records(), "record");
        context.remark(format_args!("saved {saved}, lost {}", counted(rescued.lost_bytes(), "byte")));
    }))
}

fn tell(loss: Loss, context: &Context) {
    match loss {
        Loss::Bytes { range, after_records, .. } => {
            let size = counted(range.end - range.start, "byte");
            let before = counted(after_records, "sound record");
            context.remark(format_args!("lost bytes {}..{} ({size}), after {before}", range.start, range.end));
        }
        Loss::Rest { error, .. } => context.remark(error),
        other => context.remark(format_args!("lost {other:?}")),
    }
}

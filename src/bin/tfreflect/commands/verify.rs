//! `tfreflect verify`.

use std::io::Write;
use std::path::PathBuf;

use tfreflect::Result;
use tfreflect::output::inert_line;
use tfreflect::tasks::Verification;

use crate::context::{Context, Outcome};
use crate::flags::InputFlags;
use crate::term::json::ReportPrinter;
use crate::term::{InFlags, counted};

#[derive(clap::Args)]
pub struct Args {
    /// Files, globs, NAME@SHARDS, SavedModel folders, checkpoints, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    input: InputFlags,
    /// One object a line, with file, ok, partial, type, records, tensors and errors
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let query = args.input.query(context)?;
    let mut out = context.verdict_stdout();
    let mut worst = Outcome::Done;
    for report in Verification::of_each(&args.inputs, &query)? {
        let path = report.path();
        let outcome = Outcome::from(report.soundness());
        match outcome {
            _ if args.json => ReportPrinter::default().write(&report, &mut out)?,
            Outcome::Done => writeln!(out, "{}: ok, {}", inert_line(&path.to_string_lossy()), contents(&report))?,
            Outcome::Found => report.errors().iter().try_for_each(|error| writeln!(out, "{}", error.in_flags()))?,
            Outcome::Failed => report.errors().iter().for_each(|error| context.remark(error)),
        }
        out.flush()?;
        worst = worst.max(outcome);
    }
    out.finish().map(|()| worst)
}

fn contents(report: &Verification) -> String {
    let messages = match (report.records(), report.message_type()) {
        (Some(count), Some(ty)) => Some(format!("{} of {}", counted(count, "record"), ty.full_name())),
        (Some(0), None) => Some(counted(0, "record")),
        (Some(count), None) => Some(format!("{} of no known type, so not parsed", counted(count, "record"))),
        (None, ty) => ty.map(|ty| ty.full_name().to_owned()),
    };
    let tensors = report.tensors().map(|count| counted(count, "tensor"));
    let parts: Vec<String> = messages.into_iter().chain(tensors).collect();
    parts.join(" and ") + if report.is_partial() { "; the rest is not checked" } else { "" }
}

//! `tfreflect events`.

mod hparams;
mod list;

use std::num::NonZeroU64;
use std::path::PathBuf;

use regex::Regex;
use tfreflect::output::Output;
use tfreflect::tasks::{EventScan, SavedEvents};
use tfreflect::tf::event::PointKind;
use tfreflect::{Error, ErrorKind, Result};

use crate::context::{Context, Outcome};
use crate::term::counted;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show each run and tag, with its kind, count, steps and bytes
    List(list::Args),
    /// Save images, audio, text and graphs as files, and numbers as CSV
    Export(FolderArgs),
    /// Show each run's hyperparameters and last metrics
    Hparams(hparams::Args),
    /// Copy logs with fewer points, tags or kinds
    Shrink(ShrinkArgs),
}

#[derive(clap::Args)]
struct LogFlags {
    /// Event files, globs, folders of runs, or - for standard input
    #[arg(required = true, value_name = "LOGS")]
    logs: Vec<PathBuf>,
    /// Only the tags that this matches, anywhere in them
    #[arg(long, value_name = "REGEX")]
    tag: Option<Regex>,
    /// Only these kinds: scalar, histogram, image, audio, text, pr-curve, hparams, graph, other
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    kind: Vec<PointKind>,
}

impl LogFlags {
    fn open(self, context: &Context) -> Result<EventScan> {
        let mut scan = EventScan::open(&self.logs, &context.query)?;
        if let Some(pattern) = self.tag {
            scan = scan.with_tag_filter(move |tag| pattern.is_match(tag));
        }
        Ok(if self.kind.is_empty() { scan } else { scan.with_kinds(self.kind) })
    }
}

#[derive(clap::Args)]
struct FolderArgs {
    #[command(flatten)]
    logs: LogFlags,
    /// A new or empty folder, which is written whole or not at all
    #[arg(long, short = 'o', value_name = "DIR")]
    output: PathBuf,
}

impl FolderArgs {
    fn save(
        self,
        context: &Context,
        job: impl FnOnce(&mut EventScan, PathBuf) -> Result<SavedEvents>,
    ) -> Result<Outcome> {
        if self.output.as_os_str() == "-" {
            return Err(Error::new(ErrorKind::Unsupported, "a folder cannot go to standard output"));
        }
        let mut scan = self.logs.open(context)?;
        let saved = job(&mut scan, self.output)?;
        let all = counted(saved.points() + saved.left_out(), "point");
        context.remark(format_args!("saved {} of {all} in {}", saved.points(), counted(saved.files(), "file")));
        Ok(scan.soundness().into())
    }
}

#[derive(clap::Args)]
struct ShrinkArgs {
    #[command(flatten)]
    folder: FolderArgs,
    /// At most this many evenly spaced points of each tag, with its first and last
    #[arg(long, value_name = "N", required_unless_present_any = ["tag", "kind"])]
    keep: Option<NonZeroU64>,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    match args.command {
        Command::List(args) => list::run(args, context),
        Command::Export(args) => args.save(context, |scan, folder| scan.export(folder)),
        Command::Hparams(args) => hparams::run(args, context),
        Command::Shrink(args) => args.folder.save(context, |scan, folder| scan.shrink(args.keep, folder)),
    }
}

/// Ends a command that has rendered to `out`. After a failure, no file appears.
fn conclude(scan: &EventScan, written: Result<()>, out: Output<'_>) -> Result<Outcome> {
    let outcome = Outcome::from(scan.soundness());
    outcome.after(written.and_then(|()| if outcome == Outcome::Failed { Ok(()) } else { out.finish() }))
}

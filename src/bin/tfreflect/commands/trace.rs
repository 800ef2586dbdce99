//! `tfreflect trace`.

use std::path::PathBuf;
use std::time::Duration;

use regex::Regex;
use tfreflect::tasks::ProfileSource;
use tfreflect::{Error, ErrorKind, Result};

use crate::context::{Context, Outcome};
use crate::flags::OutputPath;

#[derive(clap::Args)]
pub struct Args {
    /// An XSpace (*.xplane.pb), a folder that has one, or - for standard input
    profile: PathBuf,
    /// Only the planes whose name this matches, anywhere in it
    #[arg(long, value_name = "REGEX")]
    plane: Option<Regex>,
    /// Only the events that end after this time on the profile's clock, such as 1.5s or 250ms
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    start: Option<Duration>,
    /// Only the events that begin before this time
    #[arg(long, value_name = "TIME", value_parser = parse_time)]
    end: Option<Duration>,
    #[command(flatten)]
    output: OutputPath,
}

fn parse_time(text: &str) -> Result<Duration, &'static str> {
    let time = if text == "0" { Ok(jiff::SignedDuration::ZERO) } else { text.parse() };
    time.ok().and_then(|time| time.try_into().ok()).ok_or("give a number and a unit: s, ms, us or ns")
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let time = args.start.unwrap_or(Duration::ZERO)..args.end.unwrap_or(Duration::MAX);
    if time.is_empty() {
        return Err(Error::new(ErrorKind::Unsupported, "--end must be later than --start"));
    }
    let mut source = ProfileSource::open(&args.profile, &context.query)?;
    if let Some(pattern) = args.plane {
        source = source.with_plane_filter(move |name| pattern.is_match(name));
    }
    if args.start.is_some() || args.end.is_some() {
        source = source.with_time_range(time);
    }
    source.write_trace(args.output.destination(context))?;
    Ok(Outcome::Done)
}

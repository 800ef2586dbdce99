//! `tfreflect scalars`.

mod points;
mod summary;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use regex::Regex;
use tfreflect::input::{self, OpenOptions};
use tfreflect::tf::event::{Logs, Scalar};
use tfreflect::{Error, ErrorKind, Result};

use crate::common::{Destination, Out, is_stdin};
use crate::context::{Context, Outcome};
use points::Form;
use summary::Summary;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Args {
    /// Event files, globs, folders of runs, or - for standard input
    #[arg(required = true, value_name = "LOGS")]
    logs: Vec<PathBuf>,
    /// Only the tags that this matches, anywhere in them
    #[arg(long, value_name = "REGEX")]
    tag: Option<Regex>,
    /// Every point, with the columns run,tag,step,wall_time,value
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Every point as one object a line, with run, tag, step, wall_time and value
    #[arg(long)]
    json: bool,
    /// Print every point, then each new one as it is written, until interrupted
    #[arg(long, short = 'f', conflicts_with = "output")]
    follow: bool,
    #[command(flatten)]
    destination: Destination,
}

impl Args {
    /// `None` for the table.
    fn form(&self) -> Option<Form> {
        match self.destination.path().and_then(Path::extension).and_then(|suffix| suffix.to_str()) {
            _ if self.csv => Some(Form::Csv),
            _ if self.json => Some(Form::Json),
            Some("csv") => Some(Form::Csv),
            Some("json" | "jsonl") => Some(Form::Json),
            _ => self.follow.then_some(Form::Lines),
        }
    }
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let mut paths = input::expand(&args.logs)?;
    let mut logs = Logs::new().with_limits(*context.schema.limits());
    for path in &paths {
        logs = match is_stdin(path) {
            true if args.follow => return Err(Error::new(ErrorKind::Unsupported, "--follow needs files or folders")),
            true => logs.with_reader("stdin", io::stdin()),
            false => logs.with_path(path)?,
        };
    }
    // A log in one of the folders is an input too.
    let is_log = |path: &&Path| path.file_name().is_some_and(|name| name.to_string_lossy().contains("tfevents"));
    paths.extend(args.destination.path().filter(is_log).map(Path::to_owned));
    let out = args.destination.create(&paths, context)?;
    let (form, tag) = (args.form(), args.tag.as_ref());
    let mut sink =
        Sink { context, tag, form, out, summary: Summary::default(), seen: 0, kept: 0, outcome: Outcome::Done };
    form.map_or(Ok(()), |form| form.write_heading(&mut sink.out))?;
    if args.follow {
        loop {
            context.remarks(&logs.poll(|scalar| sink.take(scalar))?);
            sink.out.flush()?;
            std::thread::sleep(POLL_INTERVAL);
        }
    }
    context.remarks(&logs.read(|scalar| sink.take(scalar))?);
    sink.finish()
}

struct Sink<'a> {
    context: &'a Context,
    tag: Option<&'a Regex>,
    form: Option<Form>,
    out: Out,
    summary: Summary,
    seen: u64,
    kept: u64,
    outcome: Outcome,
}

impl Sink<'_> {
    fn take(&mut self, scalar: Result<Scalar<'_>>) -> Result<()> {
        let scalar = match scalar {
            Ok(scalar) => scalar,
            Err(error) => {
                self.report(error);
                return Ok(());
            }
        };
        self.seen += 1;
        if self.tag.is_none_or(|tag| tag.is_match(scalar.tag())) {
            self.kept += 1;
            match self.form {
                Some(form) => form.write(scalar, &mut self.out)?,
                None => self.summary.add(scalar),
            }
        }
        Ok(())
    }

    fn report(&mut self, error: Error) {
        let error = self.not_a_log(&error).unwrap_or(error);
        self.outcome =
            self.outcome.max(if error.kind() == ErrorKind::Malformed { Outcome::Found } else { Outcome::Failed });
        self.context.remark(error);
    }

    /// What fails at its first record may be another kind of file, not a damaged log.
    fn not_a_log(&self, error: &Error) -> Option<Error> {
        let path = error.file().filter(|path| error.record() == Some(0) && path.is_file())?;
        let identity = OpenOptions::new().with_schema(&self.context.schema).identify(path).ok()?;
        let ty = identity.message_type().map(|ty| ty.full_name()).filter(|&name| name != "tensorflow.Event")?;
        let reason = format!("this is not an event log, but {ty} as {}", identity.container());
        Some(Error::new(ErrorKind::Mismatch, reason).in_file(path))
    }

    fn finish(mut self) -> Result<Outcome> {
        match (self.seen, self.kept) {
            (0, _) if self.outcome == Outcome::Done => {
                self.context
                    .remark("there are no scalars; in a folder, only files with `tfevents` in their names are read");
            }
            (1.., 0) => self.context.remark("no tag matches; without --tag, all are listed"),
            _ => self.summary.write(&mut self.out)?,
        }
        if self.outcome != Outcome::Failed {
            self.out.finish()?;
        }
        Ok(self.outcome)
    }
}

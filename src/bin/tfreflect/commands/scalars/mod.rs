//! `tfreflect scalars`.

mod points;
mod summary;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use regex::Regex;
use tfreflect::input::{self, OpenOptions};
use tfreflect::tf::event::{Logs, Scalar, is_log_name};
use tfreflect::{Error, ErrorKind, Result};

use crate::context::{Context, Outcome};
use crate::flags::{Destination, is_stdin};
use crate::term::Out;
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
    fn form(&self) -> Result<Option<Form>> {
        self.destination.check_compression(false)?;
        if self.csv || self.json {
            return Ok(Some(if self.csv { Form::Csv } else { Form::Json }));
        }
        Ok(match self.destination.format_among(&["text", "csv", "json", "jsonl"], "use .csv, .jsonl or .txt")? {
            Some("csv") => Some(Form::Csv),
            Some("json" | "jsonl") => Some(Form::Json),
            _ => self.follow.then_some(Form::Lines),
        })
    }
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let paths = input::expand(&args.logs)?;
    let mut logs = Logs::new().with_limits(*context.schema.limits());
    for path in &paths {
        logs = match is_stdin(path) {
            true if args.follow => return Err(Error::new(ErrorKind::Unsupported, "--follow needs files or folders")),
            true => logs.with_reader("stdin", io::stdin()),
            false => logs.with_path(path)?,
        };
    }
    // A log in one of the folders is an input too.
    let in_folder = args.destination.path().filter(|path| is_log_name(path));
    let inputs: Vec<&Path> = paths.iter().map(PathBuf::as_path).chain(in_folder).collect();
    let out = args.destination.create(&inputs, context)?;
    let (form, tag) = (args.form()?, args.tag.as_ref());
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
    let read = logs.read(|scalar| sink.take(scalar)).map(|remarks| context.remarks(&remarks));
    let outcome = sink.outcome;
    outcome.after(read.and_then(|()| sink.finish(&paths)))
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
        let never_began = error.file().filter(|_| error.record() == Some(0));
        let error = never_began.and_then(|path| self.not_a_log(path)).unwrap_or(error);
        self.outcome =
            self.outcome.max(if error.kind() == ErrorKind::Malformed { Outcome::Found } else { Outcome::Failed });
        self.context.remark(error);
    }

    /// Says what the file is, if it is clearly something else than a log, sound or damaged.
    fn not_a_log(&self, path: &Path) -> Option<Error> {
        let path = Some(path).filter(|path| path.is_file())?;
        let options = OpenOptions::new().with_schema(&self.context.schema);
        let identity = options.identify(path).ok()?;
        let has_no_messages = || {
            let ty = options.open(path).and_then(|input| input.message_type());
            ty.is_err_and(|why| why.kind() == ErrorKind::Mismatch)
        };
        let what = match (identity.message_type(), identity.container_name()) {
            (Some(ty), _) if ty.full_name() == "tensorflow.Event" => return None,
            (Some(ty), container) => format!("{ty} as {container}"),
            (None, _) if !is_log_name(path) && has_no_messages() => "records that are not protobuf".to_owned(),
            (None, container) if container.starts_with("tfrecord") || is_log_name(path) => return None,
            (None, container) => format!("a file of the kind `{container}`"),
        };
        Some(Error::new(ErrorKind::Mismatch, format!("this is not an event log, but {what}")).in_file(path))
    }

    fn finish(mut self, paths: &[PathBuf]) -> Result<()> {
        if self.seen == 0 && self.outcome == Outcome::Done {
            // Other records often parse as events that have nothing in them.
            match paths.iter().find_map(|path| self.not_a_log(path)) {
                Some(error) => return Err(error),
                None if paths.iter().any(|path| path.is_dir()) => {
                    self.context.remark("there are no scalars in files with `tfevents` in their names");
                }
                None => self.context.remark("there are no scalars"),
            }
        } else if self.seen > 0 && self.kept == 0 {
            self.context.remark("no tag matches; without --tag, all are listed");
        }
        self.summary.write(&mut self.out)?;
        if self.outcome != Outcome::Failed {
            self.out.finish()?;
        }
        Ok(())
    }
}

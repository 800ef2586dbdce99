//! `tfreflect diff`.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::builder::styling::{AnsiColor, Style};
use serde_json::json;
use tfreflect::diff::{CompareOptions, Difference};
use tfreflect::input::{Format, Input};
use tfreflect::tf::checkpoint::Checkpoint;
use tfreflect::tf::compare;
use tfreflect::{Document, Error, ErrorKind, FieldPath, Remarks, Result, Value, json};

use crate::context::{Context, Outcome};
use crate::flags::{Destination, InputFlags, is_stdin};
use crate::term::{Out, blame};

#[derive(clap::Args)]
pub struct Args {
    /// A file, a glob, NAME@SHARDS, a SavedModel folder, a checkpoint, or - for standard input
    old: PathBuf,
    /// The same, in any format
    new: PathBuf,
    /// Leave out what this path matches; may be repeated
    #[arg(long, value_name = "PATH")]
    ignore: Vec<String>,
    /// Leave out the numbers that TensorFlow draws anew for each export
    #[arg(long)]
    ignore_generated_ids: bool,
    /// Let floats, and the numbers in tensors, differ by this much
    #[arg(long, value_name = "NUMBER", default_value_t = 0.0, value_parser = parse_tolerance)]
    atol: f64,
    /// Print one JSON object for each difference
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    destination: Destination,
}

fn parse_tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&tolerance: &f64| tolerance >= 0.0).ok_or("expected a number that is 0 or more")
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    if is_stdin(&args.old) && is_stdin(&args.new) {
        return Err(Error::new(ErrorKind::Unsupported, "only one of the two inputs can be standard input"));
    }
    let json = args.destination.wants_json(args.json, "text", "write text or JSON")?;
    let mut options = CompareOptions::tensorflow().with_tolerance(args.atol);
    for path in &args.ignore {
        options = options.with_ignored(FieldPath::parse(path).map_err(blame("--ignore"))?);
    }
    let (mut old, mut new) = open_both(&args, context)?;
    let out = args.destination.create(&[old.paths(), new.paths()].concat(), context)?;
    let mut report = Report { out, json, outcome: Outcome::Done, remarks: Remarks::new() };
    let compared = compare_all(&args, &options, &mut old, &mut new, &mut report, context);
    let outcome = report.outcome.after(compared.and_then(|()| report.out.finish()))?;
    [old.take_remarks(), new.take_remarks(), report.remarks].iter().for_each(|remarks| context.remarks(remarks));
    Ok(outcome)
}

fn compare_all(
    args: &Args,
    options: &CompareOptions,
    old: &mut Input,
    new: &mut Input,
    report: &mut Report,
    context: &Context,
) -> Result<()> {
    let are_checkpoints = [&*old, &*new].map(|input| input.container().format() == Format::Checkpoint);
    if are_checkpoints == [false; 2] {
        if messages(args, options, old, new, report)? == 0 {
            context.remark("there was no message to compare");
        }
    } else if !args.ignore.is_empty() {
        return Err(Error::new(
            ErrorKind::Unsupported,
            "--ignore is for messages, and a checkpoint has only variables",
        ));
    }
    if [&args.old, &args.new]
        .iter()
        .any(|path| path.join("assets").read_dir().is_ok_and(|mut files| files.next().is_some()))
    {
        context.remark("assets are not compared");
    }
    let have_variables =
        [(&args.old, are_checkpoints[0]), (&args.new, are_checkpoints[1])].map(|(path, is)| is || path.is_dir());
    match have_variables {
        [true, true] => variables(args, report, context)?,
        _ if are_checkpoints != [false; 2] => {
            return Err(Error::new(
                ErrorKind::Mismatch,
                "a checkpoint can only be compared with another, or with a SavedModel folder",
            ));
        }
        [false, false] => {}
        _ => context.remark("variables are compared only when both inputs are folders"),
    }
    Ok(())
}

/// An input whose type is unsure takes the other's.
fn open_both(args: &Args, context: &Context) -> Result<(Input, Input)> {
    let open = |flags: &InputFlags, path: &Path| flags.open(&[path], context);
    let (old, new) = (open(&args.input, &args.old)?, open(&args.input, &args.new)?);
    let mut typed = args.input.clone();
    typed.source.ty = old.message_type().or(new.message_type()).ok().map(|ty| ty.full_name().to_owned());
    let settle = |input: Input, path: &Path| match input.message_type() {
        Err(_) if typed.source.ty.is_some() && !is_stdin(path) => open(&typed, path),
        _ => Ok(input),
    };
    Ok((settle(old, &args.old)?, settle(new, &args.new)?))
}

/// Records are compared by position. Gives the number of positions.
fn messages(
    args: &Args,
    options: &CompareOptions,
    old: &mut Input,
    new: &mut Input,
    report: &mut Report,
) -> Result<u64> {
    let is_stream = old.is_stream() || new.is_stream();
    let next = |input: &mut Input| match input.next().transpose()? {
        Some(document) if args.ignore_generated_ids => compare::without_generated_ids(document.view()).map(Some),
        document => Ok(document),
    };
    let mut count = 0;
    loop {
        let record = is_stream.then(|| args.input.skip.unwrap_or(0).saturating_add(count));
        match (next(old)?, next(new)?) {
            (Some(old), Some(new)) => {
                options
                    .compare(old.view(), new.view())?
                    .iter()
                    .try_for_each(|difference| report.difference(record, difference))?;
            }
            (None, None) => return Ok(count),
            (old, new) => report.lone_record(record, old.as_ref(), new.as_ref())?,
        }
        count += 1;
    }
}

fn variables(args: &Args, report: &mut Report, context: &Context) -> Result<()> {
    let open = |path: &Path| {
        Checkpoint::is_at(path).then(|| Checkpoint::open_with_limits(path, *context.schema.limits())).transpose()
    };
    for variable in compare::variables(open(&args.old)?.as_ref(), open(&args.new)?.as_ref(), args.atol)? {
        let change = Change::of(variable.is_in_old(), variable.is_in_new());
        let object = json!({
            "change": change.name(), "record": null, "path": null, "variable": variable.key(),
            "old": null, "new": null, "detail": variable.detail(),
        });
        report.line(change, if report.json { &object } else { &variable })?;
    }
    Ok(())
}

#[derive(Clone, Copy)]
enum Change {
    Added,
    Removed,
    Changed,
}

impl Change {
    fn of(is_in_old: bool, is_in_new: bool) -> Self {
        match (is_in_old, is_in_new) {
            (false, true) => Change::Added,
            (true, false) => Change::Removed,
            _ => Change::Changed,
        }
    }

    fn name(self) -> &'static str {
        ["added", "removed", "changed"][self as usize]
    }
}

struct Report {
    out: Out,
    json: bool,
    outcome: Outcome,
    remarks: Remarks,
}

impl Report {
    fn difference(&mut self, record: Option<u64>, difference: &Difference<'_>) -> Result<()> {
        let values = [difference.old_value(), difference.new_value()];
        let change = Change::of(values[0].is_some(), values[1].is_some());
        match record {
            _ if self.json => self.object(change, record, difference.location().as_str(), values, difference.detail()),
            Some(record) => self.line(change, &format_args!("record {record}: {difference}")),
            None => self.line(change, difference),
        }
    }

    fn lone_record(&mut self, record: Option<u64>, old: Option<&Document>, new: Option<&Document>) -> Result<()> {
        let values = [old, new].map(|side| side.map(|document| Value::Message(document.view())));
        let change = Change::of(old.is_some(), new.is_some());
        match (values[0].or(values[1]), old.map_or('+', |_| '-')) {
            (Some(value), sign) if !self.json => {
                self.line(change, &format_args!("record {}: {sign} .: {value}", record.unwrap_or(0)))
            }
            _ => self.object(change, record, ".", values, None),
        }
    }

    fn object(
        &mut self,
        change: Change,
        record: Option<u64>,
        path: &str,
        values: [Option<Value<'_>>; 2],
        detail: Option<&str>,
    ) -> Result<()> {
        let mut line = Vec::new();
        write!(
            line,
            r#"{{"change":"{}","record":{},"path":{},"variable":null"#,
            change.name(),
            json!(record),
            json!(path)
        )?;
        for (name, value) in ["old", "new"].into_iter().zip(values) {
            write!(line, r#","{name}":"#)?;
            match value {
                Some(value) => {
                    self.remarks.append(json::PrintOptions::new().with_single_line(true).write_value(value, &mut line)?)
                }
                None => line.extend_from_slice(b"null"),
            }
        }
        write!(line, r#","detail":{}"#, json!(detail))?;
        self.line(change, &format_args!("{}}}", String::from_utf8_lossy(&line)))
    }

    fn line(&mut self, change: Change, text: &dyn Display) -> Result<()> {
        self.outcome = Outcome::Found;
        let colour = [AnsiColor::Green, AnsiColor::Red, AnsiColor::Yellow][change as usize];
        self.out.styled(if self.json { Style::new() } else { colour.on_default() }, text)?;
        Ok(writeln!(self.out)?)
    }
}

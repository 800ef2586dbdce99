//! `tfreflect verify`.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;
use tfreflect::input::{self, Format, Input};
use tfreflect::records::Compression;
use tfreflect::tf::checkpoint::Checkpoint;
use tfreflect::tf::model::{Model, ModelFolder};
use tfreflect::{Error, ErrorKind, Location, Result};

use crate::advice::InFlags;
use crate::context::{Context, Outcome};
use crate::flags::{InputFlags, counted, is_stdin};
use crate::term::{errors_json, inert, unsaved_variables};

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

/// What was found sound in one input, and what was not.
#[derive(Default)]
struct Report {
    ty: Option<String>,
    records: Option<u64>,
    tensors: Option<u64>,
    /// Whether flags may have kept some of it from being checked.
    is_partial: bool,
    errors: Vec<Error>,
}

/// What some messages came to.
#[derive(Default)]
struct Findings {
    count: u64,
    missing_field: Option<Location>,
    missing_assets: Vec<PathBuf>,
    /// What to say of variables that no checkpoint holds.
    unsaved: Option<String>,
    has_saver: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    // A mistake in the flags is not each file's.
    args.input.source.options(context)?;
    let (mut out, mut worst) = (context.verdict_stdout(), Outcome::Done);
    for path in input::expand(&args.inputs)? {
        let is_partial = args.input.skip.or(args.input.limit).is_some() || args.input.range.is_some();
        let mut report = Report { is_partial, ..Report::default() };
        if let Err(error) = args.input.open(&[&path], context).and_then(|input| report.check(input, &path, context)) {
            report.errors.push(error.in_file(&path));
        }
        let outcome = report.outcome();
        match outcome {
            _ if args.json => writeln!(out, "{}", report.object(&path))?,
            Outcome::Done => writeln!(out, "{}: ok, {}", inert(&path.to_string_lossy()), report.contents())?,
            Outcome::Found => report.errors.iter().try_for_each(|error| writeln!(out, "{}", error.in_flags()))?,
            Outcome::Failed => report.errors.iter().for_each(|error| context.remark(error)),
        }
        out.flush()?;
        worst = worst.max(outcome);
    }
    out.finish().map(|()| worst)
}

impl Report {
    fn check(&mut self, mut input: Input, path: &Path, context: &Context) -> Result<()> {
        if input.container().format() == Format::Checkpoint {
            return self.check_tensors(input.path(), context);
        }
        let container = input.container();
        if is_stdin(path)
            && container.compression() == Compression::None
            && matches!(input.message_type_if_any(), Ok(None))
        {
            return Err(Error::new(ErrorKind::Malformed, "the input is empty"));
        }
        self.ty = input.message_type().ok().map(|ty| ty.full_name().to_owned());
        let (name, file) = (inert(&path.to_string_lossy()).into_owned(), input.path().to_owned());
        let ty = input.message_type().ok().filter(|_| !input.is_stream() && !is_stdin(path));
        let checkpoint = ty.as_ref().and_then(|ty| Checkpoint::path_for(&file, ty));
        let folder = ModelFolder::at(&file).filter(|_| ty.as_ref().is_some_and(Model::accepts));
        let mut all = Findings::default();
        let outcome = input.process(
            |item, batch: &mut Findings| {
                batch.count += 1;
                if let Some(folder) = &folder {
                    batch.missing_assets = folder.missing_assets(Model::new(item.view()?)?)?;
                    batch.unsaved = unsaved_variables(item.view()?).filter(|_| checkpoint.is_none());
                    batch.has_saver = item.view()?.has("..saver_def").unwrap_or(false);
                }
                if let (None, true) = (&batch.missing_field, self.ty.is_some()) {
                    batch.missing_field = item.view()?.missing_required().into_iter().next();
                }
                Ok(())
            },
            |batch| {
                let (count, missing_field) = (all.count + batch.count, all.missing_field.take());
                all = Findings { count, missing_field: missing_field.or(batch.missing_field), ..batch };
                Ok(())
            },
        );
        self.is_partial |= !input.is_stream() && all.count == 0 && outcome.is_ok();
        self.records = input.is_stream().then_some(all.count);
        input.take_remarks().iter().for_each(|remark| context.remark(format_args!("{name}: {}", remark.in_flags())));
        all.missing_field
            .inspect(|place| context.remark(format_args!("{name}: the required field {place} is missing")));
        self.errors.extend(outcome.err());
        // A message's file is often passed around alone, and TensorFlow loads a model that only names its assets.
        let lost_variables = all.unsaved.map(|reason| (reason, path.is_dir() && all.has_saver));
        let has_assets = file.with_file_name("assets").is_dir();
        let lost_assets =
            all.missing_assets.iter().map(|asset| (format!("the asset {} is missing", asset.display()), has_assets));
        for (reason, is_damage) in lost_variables.into_iter().chain(lost_assets) {
            let loss = Error::new(ErrorKind::NotFound, reason).in_file(path);
            if is_damage { self.errors.push(loss) } else { context.remark(loss) }
        }
        checkpoint.map_or(Ok(()), |checkpoint| self.check_tensors(&checkpoint, context))
    }

    fn check_tensors(&mut self, path: &Path, context: &Context) -> Result<()> {
        let checkpoint = Checkpoint::open_with_limits(path, *context.schema.limits())?;
        self.tensors = Some(checkpoint.entries().len() as u64);
        self.errors.extend(checkpoint.verify().into_iter().map(|error| error.in_file(path)));
        Ok(())
    }

    fn outcome(&self) -> Outcome {
        let outcome = |error: &Error| match error.kind() {
            ErrorKind::Malformed | ErrorKind::Truncated => Outcome::Found,
            // A shard or an asset is gone, or text names what its type lacks.
            ErrorKind::NotFound | ErrorKind::Mismatch if self.tensors.is_some() => Outcome::Found,
            ErrorKind::NotFound | ErrorKind::Mismatch if self.ty.is_some() => Outcome::Found,
            _ => Outcome::Failed,
        };
        self.errors.iter().map(outcome).max().unwrap_or(Outcome::Done)
    }

    fn contents(&self) -> String {
        let messages = match (self.records, &self.ty) {
            (Some(count), Some(ty)) => Some(format!("{} of {ty}", counted(count, "record"))),
            (Some(0), None) => Some(counted(0, "record")),
            (Some(count), None) => Some(format!("{} of no known type, so not parsed", counted(count, "record"))),
            (None, ty) => ty.clone(),
        };
        let parts: Vec<String> =
            messages.into_iter().chain(self.tensors.map(|count| counted(count, "tensor"))).collect();
        parts.join(" and ") + if self.is_partial { "; the rest is not checked" } else { "" }
    }

    fn object(&self, path: &Path) -> serde_json::Value {
        json!({
            "file": path.to_string_lossy(),
            "ok": self.errors.is_empty(),
            "partial": self.is_partial,
            "type": self.ty,
            "records": self.records,
            "tensors": self.tensors,
            "errors": errors_json(&self.errors),
        })
    }
}

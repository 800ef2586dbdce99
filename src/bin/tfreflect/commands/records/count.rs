//! `tfreflect records count`.

use std::io::Write;
use std::path::PathBuf;

use serde_json::json;
use tfreflect::input::{self, Format};
use tfreflect::{Error, ErrorKind, Result};

use crate::context::{Context, Outcome};
use crate::flags::InputFlags;
use crate::term::{errors_json, inert};

#[derive(clap::Args)]
pub struct Args {
    /// Files, globs, NAME@SHARDS, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    input: InputFlags,
    /// One object, with total, files (each with file and records) and errors
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let paths = input::expand(&args.inputs)?;
    // These flags are about the whole stream, so its files have no counts of their own.
    let is_joined = args.input.skip.is_some() || args.input.limit.is_some() || args.input.range.is_some();
    let (mut out, mut outcome) = (context.verdict_stdout(), Outcome::Done);
    let (mut total, mut files, mut errors) = (0, Vec::new(), Vec::new());
    for group in paths.chunks(if is_joined { paths.len() } else { 1 }) {
        let mut records = 0;
        match count(group, &args.input, &mut records, context) {
            Err(damage)
                if damage.record().is_some()
                    && matches!(damage.kind(), ErrorKind::Malformed | ErrorKind::Truncated) =>
            {
                context.remark(&damage);
                errors.push(damage);
                outcome = Outcome::Found;
            }
            result => result?,
        }
        total += records;
        match group {
            [path] if args.json => files.push(json!({ "file": path.to_string_lossy(), "records": records })),
            [path] if paths.len() > 1 => writeln!(out, "{records} {}", inert(&path.to_string_lossy()))?,
            _ => {}
        }
    }
    match &paths[..] {
        _ if args.json => {
            let files = Some(files).filter(|files| !files.is_empty());
            writeln!(out, "{}", json!({ "total": total, "files": files, "errors": errors_json(&errors) }))?;
        }
        [_] => writeln!(out, "{total}")?,
        _ => writeln!(out, "{total} total")?,
    }
    out.finish().map(|()| outcome)
}

/// After an error, `records` are the whole ones before it.
fn count(paths: &[PathBuf], flags: &InputFlags, records: &mut u64, context: &Context) -> Result<()> {
    let mut input = flags.open_records(paths, context)?;
    if input.container().format() == Format::Checkpoint {
        let error = Error::new(ErrorKind::Mismatch, "this is a checkpoint, not a stream of records");
        return Err(error.with_hint("`tfreflect tensors` lists what it holds").in_file(input.path()));
    }
    if !input.container().is_stream() {
        let reason = format!(
            "this is {}, not a stream of records",
            match input.message_type() {
                Ok(ty) => format!("one {ty} in {}", input.container()),
                Err(_) => input.container().to_string(),
            }
        );
        return Err(Error::new(ErrorKind::Mismatch, reason).with_hint("--from names its format").in_file(input.path()));
    }
    let counted = input.count_into(records);
    context.remarks(&input.take_remarks());
    counted
}

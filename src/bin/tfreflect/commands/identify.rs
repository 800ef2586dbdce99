//! `tfreflect identify`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tfreflect::input::{self, Identity};
use tfreflect::{Error, MessageType, Result};

use crate::context::{Context, Outcome};
use crate::flags::{FormatName, SourceFlags, is_stdin};
use crate::term::{errors_json, inert};

#[derive(clap::Args)]
pub struct Args {
    /// Files, globs, NAME@SHARDS, folders, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The files' format [default: detected, except hex and delimited]
    #[arg(long, value_name = "FORMAT")]
    from: Option<FormatName>,
    /// One object a line, with file, container, type (null if unsure), candidates, note and errors
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let options = SourceFlags { from: args.from, ..SourceFlags::default() }.options(context)?;
    let (mut out, mut outcome) = (context.verdict_stdout(), Outcome::Done);
    for path in input::expand(&args.files)? {
        let found = if is_stdin(&path) { options.identify_reader(&path, io::stdin()) } else { options.identify(&path) };
        if args.json {
            writeln!(out, "{}", object(&path, found.as_ref()))?;
        } else if let Ok(identity) = &found {
            let what = identity.message_type().map(MessageType::full_name).or(identity.note()).unwrap_or_default();
            writeln!(out, "{}: {}, {}", inert(&path.to_string_lossy()), identity.container_name(), inert(what))?;
        }
        if let Err(error) = found {
            out.flush()?;
            context.remark(error);
            outcome = Outcome::Failed;
        }
    }
    out.finish().map(|()| outcome)
}

fn object(path: &Path, found: Result<&Identity, &Error>) -> Value {
    let identity = found.ok();
    json!({
        "file": path.to_string_lossy(),
        "path": path.to_string_lossy(),
        "container": identity.map(Identity::container_name),
        "type": identity.and_then(Identity::message_type).map(MessageType::full_name),
        "candidates": identity.into_iter().flat_map(Identity::candidates).map(MessageType::full_name).collect::<Value>(),
        "note": identity.and_then(Identity::note),
        "errors": errors_json(found.err()),
    })
}

//! `tfreflect identify`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::json;
use tfreflect::input::{self, Identity};
use tfreflect::{MessageType, Result};

use crate::common::{FormatName, SourceFlags, inert, is_stdin};
use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// Files, globs, NAME@SHARDS, folders, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The files' format [default: detected, except hex and delimited]
    #[arg(long, value_name = "FORMAT")]
    from: Option<FormatName>,
    /// One object a line, with path, container, type (null if unsure), candidates and note
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let options = SourceFlags { from: args.from, ..SourceFlags::default() }.options(context)?;
    let (mut out, mut outcome) = (context.verdict_stdout(), Outcome::Done);
    for path in input::expand(&args.files)? {
        match if is_stdin(&path) { options.identify_reader(&path, io::stdin()) } else { options.identify(&path) } {
            Ok(identity) if args.json => writeln!(out, "{}", object(&path, &identity))?,
            Ok(identity) => {
                let what = identity.message_type().map(MessageType::full_name).or(identity.note()).unwrap_or_default();
                writeln!(out, "{}: {}, {}", inert(&path.to_string_lossy()), identity.container_name(), inert(what))?;
            }
            Err(error) => {
                out.flush()?;
                context.remark(error);
                outcome = Outcome::Failed;
            }
        }
    }
    out.finish().map(|()| outcome)
}

fn object(path: &Path, identity: &Identity) -> serde_json::Value {
    json!({
        "path": path.to_string_lossy(),
        "container": identity.container_name(),
        "type": identity.message_type().map(MessageType::full_name),
        "candidates": identity.candidates().iter().map(MessageType::full_name).collect::<Vec<_>>(),
        "note": identity.note(),
    })
}

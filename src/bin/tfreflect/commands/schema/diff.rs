//! `schema diff`.

use tfreflect::schema::{Change, ChangeKind, SymbolKind};
use tfreflect::{Error, ErrorKind, Result, Schema};

use super::{print_json, print_lines};
use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// A release (2.3, 2.12, 2.22), a descriptor set, a .proto file or a folder of them
    old: String,
    /// The same
    new: String,
    #[arg(from_global)]
    schema: Vec<String>,
}

pub fn run(Args { old, new, schema }: Args, json: bool, context: &Context) -> Result<Outcome> {
    if !schema.is_empty() {
        let error = Error::new(ErrorKind::Unsupported, "`schema diff` compares OLD and NEW as they are");
        return Err(error.with_hint("leave out --schema"));
    }
    let changes = Schema::from_release_or_path(&old)?.diff(&Schema::from_release_or_path(&new)?);
    if changes.is_empty() {
        return Ok(Outcome::Done);
    }
    if json {
        return Outcome::Found.after(print_json(context, &changes));
    }
    Outcome::Found.after(print_lines(context, &changes).map(|()| context.remark(summary(&changes))))
}

fn summary(changes: &[Change]) -> String {
    let count = |counts: &dyn Fn(&Change) -> bool| changes.iter().filter(|change| counts(change)).count();
    let messages = |kind| count(&|change| (change.kind(), change.subject()) == (kind, SymbolKind::Message));
    format!(
        "changes: {}; messages: {} removed, {} added; breaking: {} wire, {} text, {} JSON",
        changes.len(),
        messages(ChangeKind::Removed),
        messages(ChangeKind::Added),
        count(&|change| change.breaks().wire()),
        count(&|change| change.breaks().text()),
        count(&|change| change.breaks().json()),
    )
}

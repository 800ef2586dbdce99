//! `schema diff`.

use serde_json::{Value, json};
use tfreflect::schema::{Change, ChangeKind, SymbolKind};
use tfreflect::{Error, ErrorKind, Result};

use super::print_lines;
use crate::context::{Context, Outcome};
use crate::flags::schema::load_alone;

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
    let changes = load_alone(&old)?.diff(&load_alone(&new)?);
    if changes.is_empty() {
        return Ok(Outcome::Done);
    }
    Outcome::Found.after(match json {
        true => print_lines(context, changes.iter().map(change_json)),
        false => print_lines(context, &changes).map(|()| context.remark(summary(&changes))),
    })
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

fn change_json(change: &Change) -> Value {
    let breaks = change.breaks();
    let formats = [(breaks.wire(), "wire"), (breaks.text(), "text"), (breaks.json(), "json")];
    json!({
        "change": change.kind().to_string(),
        "kind": change.subject().to_string(),
        "name": change.name(),
        "detail": change.detail(),
        "breaks": formats.into_iter().filter_map(|(breaks, name)| breaks.then_some(name)).collect::<Value>(),
    })
}

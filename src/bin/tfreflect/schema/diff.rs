//! `schema diff`.

use serde_json::{Value, json};
use tfreflect::Result;
use tfreflect::schema::{Change, ChangeKind, SymbolKind};

use super::print_lines;
use crate::context::{Context, Outcome};
use crate::schema_choice::load_alone;

#[derive(clap::Args)]
pub struct Args {
    /// A release (2.3, 2.12, 2.22), a descriptor set, a .proto file or a folder of them
    old: String,
    /// The same
    new: String,
}

pub fn run(Args { old, new }: Args, json: bool, context: &Context) -> Result<Outcome> {
    let changes = load_alone(&old)?.diff(&load_alone(&new)?);
    if changes.is_empty() {
        return Ok(Outcome::Done);
    }
    if json {
        print_lines(context, changes.iter().map(change_json))?;
    } else {
        print_lines(context, &changes)?;
        context.remark(summary(&changes));
    }
    Ok(Outcome::Found)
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

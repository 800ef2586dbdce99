//! Applies a plan to encoded bytes: rewrites the messages that it enters, and copies all else.

use super::patch::Patch;
use super::plan::{Change, Selection, Way};
use crate::error::Result;
use crate::schema::{FieldDef, TypeId};
use crate::view::{Key, List, Map, Output, Raw, View, write_element, write_field};
use crate::wire::Writer;

/// Writes the fields of `view`, which lies at `depth`, with the changes made.
pub(super) fn splice(view: View<'_>, selection: &Selection<'_>, depth: u32, out: &mut Patch<'_>) -> Result<()> {
    let fields = &view.def().fields;
    let changes = || {
        selection
            .changes()
            .filter_map(|(way, change)| if let Way::Field(at) = way { Some((&fields[at], change)) } else { None })
    };
    // A change that gives a oneof a value unsets its other cases.
    let is_displaced = |old: &FieldDef| {
        old.oneof.is_some()
            && changes().any(|(new, change)| new.oneof == old.oneof && !matches!(change.replacement(new), Some(None)))
    };
    let mut untouched = view.raw_fields().map(|(field, _)| field).filter(|field| !is_displaced(field)).peekable();
    for (field, change) in changes() {
        while let Some(earlier) = untouched.next_if(|old| old.index <= field.index) {
            if earlier.index < field.index {
                view.copy_field(earlier, out);
            }
        }
        splice_field(view, field, change, depth, out)?;
    }
    untouched.for_each(|field| view.copy_field(field, out));
    view.write_unknown_fields(&mut out.writer);
    view.schema().limits().check_size(out.writer.len() as u64)
}

fn splice_field(
    view: View<'_>,
    field: &FieldDef,
    change: Change<'_, '_>,
    depth: u32,
    out: &mut Patch<'_>,
) -> Result<()> {
    if let Some(new) = change.replacement(field) {
        if let Some(new) = new {
            write_field(field, new, &mut out.writer);
        }
        return Ok(());
    }
    match view.raw_or_default(field) {
        Raw::List(list) => splice_list(view, list, change, depth, out)?,
        Raw::Map(map) => splice_map(view, map, &change.below(), depth, out)?,
        single => splice_inside(view, field, single, &change.below(), depth, out)?,
    }
    if let Some(pushed) = change.pushed(field) {
        write_field(field, pushed, &mut out.writer);
    }
    Ok(())
}

fn splice_list(view: View<'_>, list: List<'_>, change: Change<'_, '_>, depth: u32, out: &mut Patch<'_>) -> Result<()> {
    let field = list.field().def;
    let below = change.below();
    let mut changes = below.changes().peekable();
    if changes.peek().is_none() {
        view.copy_field(field, out);
        return Ok(());
    }
    let run = field.is_packed.then(|| out.writer.open(field));
    for (index, old) in list.raw_iter().enumerate() {
        let change = changes.next_if(|(way, _)| *way == Way::Element(index)).map(|(_, change)| change);
        match (change.and_then(|change| change.new_element(field)), change) {
            (Some(None), _) => {}
            (Some(Some(new)), _) if run.is_some() => out.writer.bits(field.kind, new.bits()),
            (Some(Some(new)), _) => write_element(field, new, &mut out.writer),
            (None, Some(change)) => splice_inside(view, field, old, &change.below(), depth, out)?,
            (None, None) if run.is_some() => out.writer.bits(field.kind, old.bits()),
            (None, None) => list.copy_element(index, old, out),
        }
        view.schema().limits().check_size(out.writer.len() as u64)?;
    }
    if let Some(run) = run {
        out.writer.close(run);
    }
    Ok(())
}

fn splice_map(view: View<'_>, map: Map<'_>, selection: &Selection<'_>, depth: u32, out: &mut Patch<'_>) -> Result<()> {
    let field = map.field().def;
    let mut untouched = map.entries_with_records().peekable();
    let copy = |(entry, record): (View<'_>, Option<&[u8]>), out: &mut Patch<'_>| match record {
        Some(record) => out.raw(record),
        None => write_element(field, Raw::Message(entry), out),
    };
    for (way, change) in selection.changes() {
        let Way::Entry(key) = way else { continue };
        while let Some(earlier) = untouched.next_if(|(entry, _)| entry.entry_key() < key) {
            copy(earlier, out);
        }
        let old = untouched.next_if(|(entry, _)| entry.entry_key() == key).map(|(entry, _)| entry);
        if change.replacement(field).is_none() {
            splice_entry(field, key, old, view.empty(map.entry_def()), &change.below(), depth, out)?;
        }
    }
    untouched.for_each(|entry| copy(entry, out));
    Ok(())
}

fn splice_entry(
    map: &FieldDef,
    key: Key<'_>,
    old: Option<View<'_>>,
    empty: View<'_>,
    selection: &Selection<'_>,
    depth: u32,
    out: &mut Patch<'_>,
) -> Result<()> {
    let record = out.writer.open(map);
    if old.is_none() {
        write_element(&empty.def().fields[0], key.raw(), &mut out.writer);
    }
    splice(old.unwrap_or(empty), selection, depth + 1, out)?;
    out.writer.close(record);
    Ok(())
}

/// Writes one record of `field`, a message or the bytes of one, with changes inside it.
fn splice_inside(
    view: View<'_>,
    field: &FieldDef,
    old: Raw<'_>,
    selection: &Selection<'_>,
    depth: u32,
    out: &mut Patch<'_>,
) -> Result<()> {
    let record = out.writer.open(field);
    match (old, selection.changes().next()) {
        (Raw::Message(inner), _) => splice(inner, selection, depth + 1, out)?,
        (_, Some((Way::Cast(id), change))) => {
            splice_embedded(view, old.bytes(), id, &change.below(), depth + 1, &mut out.writer)?
        }
        _ => out.writer.raw(old.bytes()),
    }
    out.writer.close(record);
    Ok(())
}

/// Writes the message of type `id` that `bytes` hold, with the changes made.
pub(crate) fn splice_embedded(
    view: View<'_>,
    bytes: &[u8],
    id: TypeId,
    selection: &Selection<'_>,
    depth: u32,
    out: &mut Writer,
) -> Result<()> {
    let embedded = view.parse_embedded(view.schema().def(id), bytes, depth)?;
    let mut patch = Patch::copying(std::mem::take(out));
    let outcome = splice(embedded.view(), selection, depth, &mut patch);
    *out = patch.writer;
    outcome
}

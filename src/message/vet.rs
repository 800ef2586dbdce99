//! Refuses, on the way in, the few things that a `DynamicMessage` cannot hold, so that opening a stub cannot fail.

use super::unknown::check_unknown;
use crate::error::{Error, Result};
use crate::location::Location;
use crate::schema::{FieldDef, Kind};
use crate::view::{Document, Raw, View};

/// Makes `document` fit to be a message's input. That costs nothing unless the parser met something unusual.
#[inline]
pub(super) fn vet(document: &mut Document) -> Result<()> {
    if document.is_unusual() {
        check_message(document.view())?;
        document.group_unknown_fields();
    }
    Ok(())
}

#[cold]
pub(super) fn vetted(mut document: Document) -> Result<Document> {
    vet(&mut document).map(|()| document)
}

fn check_message(view: View<'_>) -> Result<()> {
    for (field, raw) in view.raw_fields() {
        check_value(field, raw).map_err(|error| error.inside(Location::default().field(&field.path_name())))?;
    }
    if view.has_unknown_fields() {
        view.unknown_fields().try_for_each(|field| check_unknown(view.schema(), view.def(), &field))?;
    }
    Ok(())
}

fn check_value(field: &FieldDef, raw: Raw<'_>) -> Result<()> {
    match raw {
        Raw::Bytes(text) if field.kind == Kind::String && !field.needs_utf8 => {
            std::str::from_utf8(text).map(drop).map_err(|_| not_utf8())
        }
        Raw::Message(view) => check_message(view),
        Raw::List(list) if !field.kind.is_numeric() => list.raw_iter().enumerate().try_for_each(|(index, element)| {
            check_value(field, element).map_err(|error| error.inside(Location::default().index(index)))
        }),
        Raw::Map(map) => map.unordered().try_for_each(|entry| {
            let key = entry.entry_key();
            let place = |error: Error| error.inside(Location::default().subscript(key));
            if entry.has_unknown_fields() {
                return Err(place(cannot_hold("an unknown field inside a map's entry")));
            }
            check_value(&entry.def().fields[0], key.raw())?;
            check_value(&entry.def().fields[1], entry.entry_value()).map_err(place)
        }),
        _ => Ok(()),
    }
}

pub(super) fn cannot_hold(what: &str) -> Error {
    Error::unsupported(format!("a Message cannot hold {what}")).with_hint("a Document can, and can be edited too")
}

pub(super) fn not_utf8() -> Error {
    cannot_hold("a string that is not UTF-8")
}

//! Types by full name or suffix.

use super::enums::EnumType;
use super::tables::{Tables, TypeId, last_part};
use crate::error::{Error, ErrorKind, Result};

pub(super) fn message(tables: &Tables, name: &str) -> Result<TypeId> {
    match tables.by_name.get(name) {
        Some(&id) => Ok(id),
        None => resolve("message type", name, tables.messages.iter().map(|def| (def.full_name.as_str(), def.id))),
    }
}

pub(super) fn enum_type<'a>(tables: &'a Tables, name: &str) -> Result<&'a EnumType> {
    resolve("enum", name, tables.enums.iter().map(|ty| (ty.full_name(), ty)))
}

/// The one candidate that `name` means. A leading dot asks for exactly that full name.
pub(super) fn resolve<'a, T: Copy>(
    what: &str,
    name: &str,
    candidates: impl Iterator<Item = (&'a str, T)> + Clone,
) -> Result<T> {
    let scope_of = |full_name: &'a str| match name.strip_prefix('.') {
        Some(exact) => (full_name == exact).then_some(""),
        None => full_name.strip_suffix(name).filter(|scope| scope.is_empty() || scope.ends_with('.')),
    };
    let matches: Vec<(&str, &str, T)> =
        candidates.clone().filter_map(|(full_name, found)| Some((scope_of(full_name)?, full_name, found))).collect();
    let in_scope = |scope: &str| matches.iter().find(|found| found.0 == scope);
    match (in_scope("").or_else(|| in_scope("tensorflow.")), &matches[..]) {
        (Some(found), _) | (None, [found]) => Ok(found.2),
        (None, []) => Err(Error::not_found(format!("the schema has no {what} `{name}`"))
            .suggesting(last_part(name), candidates.map(|(full_name, _)| last_part(full_name)))),
        (None, _) => {
            let names: Vec<&str> = matches.iter().map(|found| found.1).collect();
            Err(Error::new(ErrorKind::Ambiguous, format!("`{name}` could be any of {}", names.join(", ")))
                .with_hint("give more of the name"))
        }
    }
}

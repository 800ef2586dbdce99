//! Types by full name or suffix.

use super::enums::EnumType;
use crate::error::{Error, ErrorKind, Result};
use crate::schema::tables::{Tables, TypeId, last_part};

pub(in crate::schema) fn message(tables: &Tables, name: &str) -> Result<TypeId> {
    if let Some(&id) = tables.by_name.get(name) {
        return Ok(id);
    }
    primary_first(tables, |counts| {
        let candidates = tables.messages.iter().filter(|def| counts(def.file));
        resolve("message type", name, candidates.map(|def| (def.full_name.as_str(), def.id)))
    })
}

pub(in crate::schema) fn enum_type<'a>(tables: &'a Tables, name: &str) -> Result<&'a EnumType> {
    primary_first(tables, |counts| {
        resolve("enum", name, tables.enums.iter().filter(|ty| counts(ty.file_index())).map(|ty| (ty.full_name(), ty)))
    })
}

/// Searches the primary files, and only if that fails all of them, so that building in more types takes no short name
/// from TensorFlow's or from a user's. `search` is told which files count.
pub(in crate::schema) fn primary_first<T>(
    tables: &Tables,
    search: impl Fn(&dyn Fn(u32) -> bool) -> Result<T>,
) -> Result<T> {
    search(&|file| tables.is_primary(file)).or_else(|_| search(&|_| true))
}

/// The one candidate that `name` means. A leading dot asks for exactly that full name.
pub(in crate::schema) fn resolve<'a, T: Copy>(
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
        (None, _) => Err(ambiguous(name, matches.iter().map(|found| found.1).collect())),
    }
}

/// The one file whose path ends with `name`.
pub(in crate::schema) fn file<'a>(tables: &'a Tables, name: &str) -> Result<&'a str> {
    primary_first(tables, |counts| file_among(tables, name, counts))
}

fn file_among<'a>(tables: &'a Tables, name: &str, counts: &dyn Fn(u32) -> bool) -> Result<&'a str> {
    let files = || tables.files.iter().zip(0..).filter(|&(_, at)| counts(at)).map(|(file, _)| file.as_str());
    let matches: Vec<&str> =
        files().filter(|file| file.strip_suffix(name).is_some_and(|at| at.ends_with('/'))).collect();
    let base_name = |path: &'a str| path.rsplit('/').next().unwrap_or(path);
    match matches[..] {
        [only] => Ok(only),
        [] => Err(Error::not_found(format!("the schema has no file `{name}`"))
            .suggesting(name.rsplit('/').next().unwrap_or(name), files().map(base_name))),
        _ => Err(ambiguous(name, matches)),
    }
}

fn ambiguous(name: &str, mut candidates: Vec<&str>) -> Error {
    const LISTED: usize = 25;
    candidates.sort_unstable();
    let more = candidates.len().saturating_sub(LISTED);
    let more = if more > 0 { format!(" and {more} more") } else { String::new() };
    candidates.truncate(LISTED);
    Error::new(ErrorKind::Ambiguous, format!("`{name}` could be any of {}{more}", candidates.join(", ")))
        .with_hint("give more of the name")
}

//! An error in words.

use std::fmt;

use super::inert::Inert;
use super::{Details, Error, kept_wording};

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { reason, file, record, offset, location, excerpt, .. } = &*self.0;
        if let Some(file) = file {
            write!(f, "{}: ", Inert(&file.to_string_lossy()))?;
        }
        let mut place = Vec::new();
        if let Some(record) = record {
            place.push(format!("record {record}"));
        }
        if let Some(excerpt) = excerpt {
            place.push(format!("line {}, column {}", excerpt.line, excerpt.column));
        } else if let Some(offset) = offset {
            place.push(format!("byte {offset}"));
        }
        if !location.is_root() {
            place.push(format!("at {}", abridged(location.as_str())));
        }
        if !place.is_empty() {
            write!(f, "{}: ", place.join(", "))?;
        }
        write!(f, "{}", Inert(reason))?;
        if let Some(advice) = self.advice() {
            write!(f, "; {}", Inert(&kept_wording::as_displayed(advice)))?;
        }
        if let Some(excerpt) = excerpt {
            write!(f, "\n{excerpt}")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

/// A location at the depth limit would fill the screen. [`Error::location`] has all of it.
fn abridged(path: &str) -> String {
    const KEPT: usize = 120;
    if path.len() <= 2 * KEPT {
        return path.to_owned();
    }
    format!("{}…{}", &path[..path.floor_char_boundary(KEPT)], &path[path.ceil_char_boundary(path.len() - KEPT)..])
}

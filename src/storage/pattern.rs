//! The paths that a glob matches.
//!
//! The `glob` crate matches the names. Its own search would list local folders only.

use std::io;
use std::path::{Path, PathBuf, is_separator};

use glob::{Pattern, PatternError};

use super::file_system::FileSystem;
use crate::error::{Error, ErrorKind, Result};

/// The characters that make a name a pattern.
pub(crate) const WILDCARDS: [char; 3] = ['*', '?', '['];

/// The part of a glob between two slashes.
enum Segment<'a> {
    Literal(&'a str),
    Wildcard(Pattern),
    /// `**`: any number of folders.
    AnyDepth,
}

impl FileSystem {
    /// What `glob` matches, in order. A wildcard matches no name that starts with a dot, and a slash at the end asks
    /// for folders.
    pub(crate) fn glob(&self, glob: &str) -> Result<Vec<PathBuf>> {
        let (root, rest) = split_root(glob);
        let segments = Pattern::new(glob).and_then(|_| segments(rest)).map_err(|error| {
            Error::new(ErrorKind::Io(io::ErrorKind::NotFound), format!("no such file, and as a glob: {}", error.msg))
        })?;
        let mut found = Vec::new();
        self.search(Path::new(root), &segments, &mut found)?;
        if glob.ends_with(is_separator) {
            found.retain(|path| self.is_folder(path));
        }
        Ok(found)
    }

    /// Adds the matches of `segments` under `path`, which is empty for the working folder.
    fn search(&self, path: &Path, segments: &[Segment<'_>], found: &mut Vec<PathBuf>) -> Result<()> {
        match segments {
            [] => found.push(path.to_owned()),
            [Segment::Literal("."), rest @ ..] if path.as_os_str().is_empty() => self.search(path, rest, found)?,
            [Segment::Literal(name), rest @ ..] => {
                let next = path.join(name);
                if self.exists(&next) || self.storage().is_link(&next) {
                    self.search(&next, rest, found)?;
                }
            }
            [Segment::Wildcard(_), rest @ ..] => {
                for next in self.visible_in(path)?.iter().filter(|next| segments[0].matches(next)) {
                    self.search(next, rest, found)?;
                }
            }
            [Segment::AnyDepth] => {
                for next in self.visible_in(path)?.into_iter().filter(|next| self.is_folder(next)) {
                    found.push(next.clone());
                    self.search(&next, segments, found)?;
                }
            }
            [Segment::AnyDepth, following, rest @ ..] => {
                for next in self.visible_in(path)? {
                    if following.matches(&next) {
                        self.search(&next, rest, found)?;
                    }
                    self.search(&next, segments, found)?;
                }
            }
        }
        Ok(())
    }

    /// What is in `path`, if that is a folder, but for the names that start with a dot.
    fn visible_in(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let is_bare = path.as_os_str().is_empty();
        let folder = if is_bare { Path::new(".") } else { path };
        if !self.is_folder(folder) {
            return Ok(Vec::new());
        }
        let listed = self.list(folder)?;
        let names = listed.iter().filter_map(|entry| entry.file_name());
        Ok(names.filter(|name| !name.as_encoded_bytes().starts_with(b".")).map(|name| path.join(name)).collect())
    }
}

impl Segment<'_> {
    fn matches(&self, path: &Path) -> bool {
        let Some(name) = path.file_name().and_then(|name| name.to_str()) else { return false };
        match self {
            Segment::Literal(literal) => name == *literal,
            Segment::Wildcard(pattern) => pattern.matches(name),
            Segment::AnyDepth => true,
        }
    }
}

/// Where the search starts, and the rest. Of a URL, all before the first wildcard's segment stays as it is written.
fn split_root(glob: &str) -> (&str, &str) {
    let literal = &glob[..glob.find(WILDCARDS).unwrap_or(glob.len())];
    if literal.contains("://")
        && let Some(slash) = literal.rfind('/')
    {
        return glob.split_at(if literal[..slash].ends_with(":/") { slash + 1 } else { slash });
    }
    let root = Path::new(literal).ancestors().last().and_then(Path::to_str).unwrap_or_default();
    (root, glob.strip_prefix(root).unwrap_or(glob))
}

fn segments(glob: &str) -> Result<Vec<Segment<'_>>, PatternError> {
    let mut segments = Vec::new();
    for text in glob.split(is_separator).filter(|text| !text.is_empty()) {
        match text {
            "**" if matches!(segments.last(), Some(Segment::AnyDepth)) => {}
            "**" => segments.push(Segment::AnyDepth),
            _ if text.contains(WILDCARDS) => segments.push(Segment::Wildcard(Pattern::new(text)?)),
            _ => segments.push(Segment::Literal(text)),
        }
    }
    Ok(segments)
}

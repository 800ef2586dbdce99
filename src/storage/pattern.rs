//! The paths that a glob matches.

use std::path::{Path, PathBuf, is_separator};

use super::file_system::FileSystem;
use super::walk::LinkGuard;
use super::wildcard::{WILDCARDS, Wildcard};
use crate::error::Result;

/// The part of a glob between two slashes.
enum Segment<'a> {
    Literal(&'a str),
    Wildcard(Wildcard),
    /// `**`: any number of folders.
    AnyDepth,
}

impl FileSystem {
    /// What `glob` matches, in order. A slash at the end asks for folders.
    pub(crate) fn glob(&self, glob: &str) -> Result<Vec<PathBuf>> {
        let (root, rest) = split_root(glob);
        let mut segments = segments(rest)?;
        let mut found = Vec::new();
        self.search(Path::new(root), &segments, &mut found)?;
        // To TensorFlow, `data/**` is `data/*`, which it can read only if no folder is there.
        if found.is_empty()
            && let Some(last @ Segment::AnyDepth) = segments.last_mut()
        {
            *last = Segment::Wildcard(Wildcard::new("*")?);
            self.search(Path::new(root), &segments, &mut found)?;
        }
        if glob.ends_with(is_separator) {
            found.retain(|path| self.is_folder(path));
        }
        // Two `**` can lead to one path in several ways.
        let mut seen = foldhash::HashSet::default();
        found.retain(|path| seen.insert(path.clone()));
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
                for next in self.paths_in(path)?.iter().filter(|next| segments[0].matches(next)) {
                    self.search(next, rest, found)?;
                }
            }
            [Segment::AnyDepth, rest @ ..] => {
                let mut guard = LinkGuard::new(self);
                guard.admits(path)?;
                self.search_at_any_depth(path, rest, &mut guard, found)?;
            }
        }
        Ok(())
    }

    /// With no `segments`, the matches are the folders.
    fn search_at_any_depth(
        &self,
        path: &Path,
        segments: &[Segment<'_>],
        guard: &mut LinkGuard<'_>,
        found: &mut Vec<PathBuf>,
    ) -> Result<()> {
        for next in self.paths_in(path)? {
            if let [first, rest @ ..] = segments
                && first.matches(&next)
            {
                self.search(&next, rest, found)?;
            }
            if Segment::AnyDepth.matches(&next) && self.is_folder(&next) && guard.admits(&next)? {
                if segments.is_empty() {
                    found.push(next.clone());
                }
                self.search_at_any_depth(&next, segments, guard, found)?;
            }
        }
        Ok(())
    }

    /// What is in `path`, if that is a folder.
    fn paths_in(&self, path: &Path) -> Result<Vec<PathBuf>> {
        let is_bare = path.as_os_str().is_empty();
        let folder = if is_bare { Path::new(".") } else { path };
        if !self.is_folder(folder) {
            return Ok(Vec::new());
        }
        Ok(self.list(folder)?.iter().filter_map(|entry| entry.file_name()).map(|name| path.join(name)).collect())
    }
}

impl Segment<'_> {
    fn matches(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        match self {
            Segment::Literal(literal) => name == *literal,
            Segment::Wildcard(wildcard) => wildcard.matches(&name),
            Segment::AnyDepth => !name.starts_with('.'),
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

fn segments(glob: &str) -> Result<Vec<Segment<'_>>> {
    let mut segments = Vec::new();
    for text in glob.split(is_separator).filter(|text| !text.is_empty()) {
        match text {
            "**" if matches!(segments.last(), Some(Segment::AnyDepth)) => {}
            "**" => segments.push(Segment::AnyDepth),
            _ if text.contains(WILDCARDS) => segments.push(Segment::Wildcard(Wildcard::new(text)?)),
            _ => segments.push(Segment::Literal(text)),
        }
    }
    Ok(segments)
}

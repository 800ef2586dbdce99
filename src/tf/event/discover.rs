//! The event files under a folder.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::error::Error;

/// As for TensorBoard, a file is an event log if its name has this in it.
const MARK: &str = "tfevents";

/// The event files at any depth, and the folders that could not be listed.
///
/// A folder's own files come first, in order of name, which starts with the time of writing.
pub(super) fn event_files(root: &Path) -> (Vec<PathBuf>, Vec<Error>) {
    let (mut files, mut errors) = (Vec::new(), Vec::new());
    let (mut pending, mut seen) = (vec![root.to_owned()], HashSet::default());
    while let Some(folder) = pending.pop() {
        // Links are followed, and may form a loop.
        if !seen.insert(fs::canonicalize(&folder).unwrap_or_else(|_| folder.clone())) {
            continue;
        }
        let listed = fs::read_dir(&folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> = listed.unwrap_or_else(|error| {
            errors.push(Error::from(error).in_file(&folder));
            Vec::new()
        });
        paths.sort();
        let (folders, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| path.is_dir());
        let is_log = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().contains(MARK));
        files.extend(others.into_iter().filter(is_log).filter(|path| path.is_file()));
        pending.extend(folders.into_iter().rev());
    }
    (files, errors)
}

//! The event files under a folder.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::error::Error;

/// Whether a file's name has `tfevents` in it, which is how TensorBoard and [`Logs`](super::Logs) find event logs.
pub fn is_log_name(path: impl AsRef<Path>) -> bool {
    path.as_ref().file_name().is_some_and(|name| name.to_string_lossy().contains("tfevents"))
}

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
        files.extend(others.into_iter().filter(|path| is_log_name(path) && path.is_file()));
        pending.extend(folders.into_iter().rev());
    }
    (files, errors)
}

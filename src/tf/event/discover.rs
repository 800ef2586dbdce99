//! The event files under a folder.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::error::Error;
use crate::storage::{FileSystem, Walk};

/// Whether a file's name has `tfevents` in it, which is how TensorBoard and [`Logs`](super::Logs) find event logs.
pub fn is_log_name(path: impl AsRef<Path>) -> bool {
    path.as_ref().file_name().is_some_and(|name| name.to_string_lossy().contains("tfevents"))
}

/// The event files at any depth, and the folders that could not be listed.
///
/// A folder's own files come first, in order of name, which starts with the time of writing.
pub(super) fn event_files(files: &FileSystem, root: &Path) -> (Vec<PathBuf>, Vec<Error>) {
    let mut logs = Vec::new();
    let mut errors = Vec::new();
    let mut seen = HashSet::default();
    let mut walk = Walk::new(files, root);
    while let Some(folder) = walk.next_folder() {
        // Links are followed, and may form a loop.
        if !seen.insert(files.real_path(&folder).unwrap_or_else(|_| folder.clone())) {
            continue;
        }
        match walk.enter(&folder) {
            Ok(paths) => logs.extend(paths.into_iter().filter(|path| is_log_name(path) && files.is_file(path))),
            Err(error) => errors.push(error),
        }
    }
    (logs, errors)
}

//! The event files under a folder.

use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::storage::{FileSystem, LinkGuard, Walk};

/// Whether a file's name has `tfevents` in it, which is how TensorBoard and [`Logs`](super::Logs) find event logs.
///
/// What other programs leave beside a log under its name, such as `._NAME` or `NAME.crc`, is none.
pub fn is_log_name(path: impl AsRef<Path>) -> bool {
    let name = path.as_ref().file_name().unwrap_or_default().to_string_lossy();
    name.contains("tfevents") && !is_sidecar(path.as_ref())
}

/// Whether this is named as a note on another file: from macOS, Hadoop, Windows, or an index or a checksum.
pub(crate) fn is_sidecar(path: &Path) -> bool {
    const SUFFIXES: [&str; 5] = [".crc", "Zone.Identifier", ".idx", ".md5", ".sha256"];
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("._") || SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

/// The event files at any depth, and the folders that could not be listed.
///
/// A folder's own files come first, in order of name, which starts with the time of writing.
pub(super) fn event_files(files: &FileSystem, root: &Path) -> (Vec<PathBuf>, Vec<Error>) {
    let mut logs = Vec::new();
    let mut errors = Vec::new();
    let mut guard = LinkGuard::new(files);
    let mut walk = Walk::new(files, root);
    while let Some(folder) = walk.next_folder() {
        match guard.admits(&folder).and_then(|admits| if admits { walk.enter(&folder) } else { Ok(Vec::new()) }) {
            Ok(paths) => logs.extend(paths.into_iter().filter(|path| is_log_name(path) && files.is_file(path))),
            Err(error) => errors.push(error),
        }
    }
    (logs, errors)
}

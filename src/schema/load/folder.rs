//! The files of a schema in a local folder.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use walkdir::WalkDir;

use crate::error::{Error, Result};

/// With its folder resolved. A link to a file keeps its own name and place.
pub(super) fn canonical(path: &Path) -> Result<PathBuf> {
    let resolved = match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if !path.is_dir() => {
            fs::canonicalize(Path::new(".").join(folder)).map(|f| f.join(name))
        }
        _ => fs::canonicalize(path),
    };
    resolved.map_err(|error| Error::from(error).in_file(path))
}

/// The files under `folder` whose names end in `suffix`, in order of name, without hidden ones. Links are followed, into
/// each folder once.
pub(super) fn find_files(folder: &Path, suffix: &str) -> Result<Vec<PathBuf>> {
    let is_wanted = |path: &Path| path.as_os_str().as_encoded_bytes().ends_with(suffix.as_bytes());
    let is_hidden =
        |path: &Path| path != folder && path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let mut found = Vec::new();
    let mut entered = HashSet::default();
    let mut walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    while let Some(entry) = walk.next() {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {
                if is_hidden(entry.path()) || !entered.insert(canonical(entry.path())?) {
                    walk.skip_current_dir();
                }
            }
            Ok(entry) if is_wanted(entry.path()) && !is_hidden(entry.path()) => found.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => {
                let path = error.path().unwrap_or(folder).to_owned();
                // A link to a folder above has no I/O error, and a dangling link matters only if it is wanted.
                if let Some(error) = error.into_io_error()
                    && !is_hidden(&path)
                    && (path.is_dir() || is_wanted(&path))
                {
                    return Err(Error::from(error).in_file(path));
                }
            }
        }
    }
    Ok(found)
}

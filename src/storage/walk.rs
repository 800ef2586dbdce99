//! The folders under a folder.
//!
//! `walkdir` would do this for local files only.

use std::path::{Path, PathBuf};

use super::file_system::FileSystem;
use crate::error::Result;

/// Goes depth first, in order of name, and enters only the folders that it is told to.
///
/// Links to folders count as folders, so the caller must leave them out or look for loops.
pub(crate) struct Walk<'a> {
    files: &'a FileSystem,
    pending: Vec<PathBuf>,
}

impl<'a> Walk<'a> {
    pub(crate) fn new(files: &'a FileSystem, root: &Path) -> Self {
        Walk { files, pending: vec![root.to_owned()] }
    }

    /// The root, and then each folder in those that were entered.
    pub(crate) fn next_folder(&mut self) -> Option<PathBuf> {
        self.pending.pop()
    }

    /// Gives all that is in `folder` but the folders, which come next.
    pub(crate) fn enter(&mut self, folder: &Path) -> Result<Vec<PathBuf>> {
        let paths = self.files.list(folder)?;
        let (folders, others): (Vec<_>, Vec<_>) = paths.into_iter().partition(|path| self.files.is_folder(path));
        self.pending.extend(folders.into_iter().rev());
        Ok(others)
    }
}

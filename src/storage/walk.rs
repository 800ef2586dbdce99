//! The folders under a folder.
//!
//! `walkdir` would do this for local files only.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::file_system::FileSystem;
use crate::error::{Error, Result};

/// Goes depth first, in order of name, and enters only the folders that it is told to.
///
/// Links to folders count as folders, so the caller must leave them out or look for loops, as a [`LinkGuard`] does.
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

/// Keeps a depth-first search that follows links finite, and its time linear in the number of folders.
pub(crate) struct LinkGuard<'a> {
    files: &'a FileSystem,
    /// The folders on the way down, and where each really is.
    ancestors: Vec<(PathBuf, PathBuf)>,
    /// By real path.
    visits: HashMap<PathBuf, u32>,
}

impl<'a> LinkGuard<'a> {
    /// Folders that link to one another have a factorial number of paths.
    const MOST_PATHS: u32 = 1000;

    pub(crate) fn new(files: &'a FileSystem) -> Self {
        LinkGuard { files, ancestors: Vec::new(), visits: HashMap::default() }
    }

    /// Whether to enter `folder`: not if it is its own ancestor. Fails if too many paths have led to it.
    pub(crate) fn admits(&mut self, folder: &Path) -> Result<bool> {
        let named = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let real = self.files.real_path(named).unwrap_or_else(|_| folder.to_owned());
        while self.ancestors.pop_if(|(ancestor, _)| !folder.starts_with(ancestor)).is_some() {}
        if self.ancestors.iter().any(|(_, ancestor)| *ancestor == real) {
            return Ok(false);
        }
        let visits = self.visits.entry(real.clone()).or_default();
        *visits += 1;
        if *visits > Self::MOST_PATHS {
            let reason = format!("links lead to this folder by more than {} paths", Self::MOST_PATHS);
            return Err(Error::unsupported(reason).in_file(real));
        }
        self.ancestors.push((folder.to_owned(), real));
        Ok(true)
    }
}

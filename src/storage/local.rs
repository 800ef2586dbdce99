//! The operating system's own files.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::contract::{Metadata, ReadSeek, Storage};

pub(super) struct LocalFiles;

impl Storage for LocalFiles {
    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        let found = fs::metadata(path)?;
        Ok(if found.is_file() {
            Metadata::file(found.len())
        } else if found.is_dir() {
            Metadata::folder()
        } else {
            Metadata::stream()
        })
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().into())).collect()
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadSeek>> {
        Ok(Box::new(File::open(path)?))
    }

    fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }
}

//! The handle through which the library reaches a storage.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::contract::{ReadSeek, Storage};
use super::local::LocalFiles;
use crate::error::{Error, ErrorKind, Result};

/// A shared [`Storage`]. A clone is cheap, and the default is the local files.
///
/// ```
/// use tfreflect::storage::FileSystem;
///
/// let local = FileSystem::local();
/// assert!(local.storage().metadata("tests/fixtures/models/tiny".as_ref())?.is_folder());
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct FileSystem {
    /// `None` for the local files.
    other: Option<Arc<dyn Storage>>,
}

impl FileSystem {
    /// The operating system's own files.
    pub const fn local() -> Self {
        FileSystem { other: None }
    }

    /// The files of `storage`.
    pub fn new(storage: impl Storage + 'static) -> Self {
        FileSystem { other: Some(Arc::new(storage)) }
    }

    /// The storage itself, to read from or to hand some paths on to.
    pub fn storage(&self) -> &dyn Storage {
        self.other.as_deref().unwrap_or(&LocalFiles)
    }

    /// Whether its paths name the same files as an output's do.
    pub(crate) fn is_local(&self) -> bool {
        self.other.is_none()
    }

    pub(crate) fn exists(&self, path: &Path) -> bool {
        self.storage().metadata(path).is_ok()
    }

    pub(crate) fn is_folder(&self, path: &Path) -> bool {
        self.storage().metadata(path).is_ok_and(|found| found.is_folder())
    }

    pub(crate) fn is_file(&self, path: &Path) -> bool {
        self.file_size(path).is_some()
    }

    /// `None` unless a file is there.
    pub(crate) fn file_size(&self, path: &Path) -> Option<u64> {
        self.storage().metadata(path).ok()?.file_size()
    }

    /// The whole paths of what lies in `folder`, in order of name.
    pub(crate) fn list(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut names = self.storage().list(folder).map_err(about(folder))?;
        // A key of an object store can be anything, and a copy of the folder must not be led outside itself.
        if let Some(odd) = names.iter().find(|name| name.file_name() != Some(name.as_os_str())) {
            let reason = format!("the storage lists `{}` here, which is not a plain name", odd.display());
            return Err(Error::new(ErrorKind::Io(io::ErrorKind::InvalidData), reason).in_file(folder));
        }
        names.sort_unstable();
        Ok(names.iter().map(|name| folder.join(name)).collect())
    }

    pub(crate) fn open(&self, path: &Path) -> Result<Box<dyn ReadSeek>> {
        self.storage().open(path).map_err(about(path))
    }

    /// All of a file.
    pub(crate) fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(path)?.read_to_end(&mut bytes).map_err(about(path))?;
        Ok(bytes)
    }

    /// Copies a file to the local path `to`. A local file passes on its permissions.
    pub(crate) fn copy_out(&self, from: &Path, to: &Path) -> io::Result<()> {
        match &self.other {
            None => fs::copy(from, to)?,
            Some(storage) => {
                let mut file = io::BufReader::with_capacity(1 << 20, storage.open(from)?);
                io::copy(&mut file, &mut File::create_new(to)?)?
            }
        };
        Ok(())
    }

    pub(crate) fn real_path(&self, path: &Path) -> Result<PathBuf> {
        self.storage().real_path(path).map_err(about(path))
    }
}

fn about(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::from(error).in_file(path)
}

/// The folder that `path` lies in, which is `.` for a bare name.
pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

// The library only reads through a storage, and keeps no state in it that a panic could leave half changed.
impl UnwindSafe for FileSystem {}
impl RefUnwindSafe for FileSystem {}

impl fmt::Debug for FileSystem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_local() { "FileSystem(local)" } else { "FileSystem(..)" })
    }
}

//! Output files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, Result};
use crate::storage::folder_of;

/// A buffered file that takes its name only in [`AtomicFile::commit`].
///
/// Until then, and if it is dropped or the process dies, whatever had that name stays whole. A file that it replaces
/// passes on its permissions, a symbolic link is followed, and a device or a pipe is written to directly.
///
/// ```
/// use std::io::Write;
///
/// # let scratch = tempfile::tempdir()?;
/// # let path = scratch.path().join("config.pb");
/// let mut file = tfreflect::AtomicFile::create(&path)?;
/// file.write_all(b"\x32\x02\x20\x01")?;
/// assert!(!path.exists());
/// file.commit()?;
/// assert!(path.exists());
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Debug)]
pub struct AtomicFile {
    file: BufWriter<File>,
    temporary: Option<TempPath>,
    path: PathBuf,
}

impl AtomicFile {
    /// Starts the file that is to be `path`.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if the folder does not exist, or no file can be made in it.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Self::open(path.as_ref()).map_err(|error| Error::from(error).in_file(path))
    }

    fn open(path: &Path) -> io::Result<Self> {
        let buffered = |file| BufWriter::with_capacity(1 << 16, file);
        let old = fs::metadata(path).ok();
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Ok(AtomicFile { file: buffered(File::create(path)?), temporary: None, path: path.to_owned() });
        }
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        let folder = folder_of(&path);
        if !folder.try_exists()? {
            return Err(io::Error::new(
                io::ErrorKind::NotFound,
                format!("the folder `{}` does not exist", folder.display()),
            ));
        }
        // `File::create_new` gives the usual permissions, where tempfile's own are private.
        let (file, temporary) =
            tempfile::Builder::new().prefix(".tfreflect-").make_in(folder, |path| File::create_new(path))?.into_parts();
        if let Some(old) = old {
            file.set_permissions(old.permissions())?;
        }
        Ok(AtomicFile { file: buffered(file), temporary: Some(temporary), path })
    }

    /// Flushes the file and gives it its name.
    ///
    /// A file that replaces another is synced to the disk first, which can take a while.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if flushing or renaming fails. Whatever had the name is then still there.
    pub fn commit(self) -> Result<()> {
        self.close()?.commit()
    }

    /// Flushes and closes the file, which has yet to get its name.
    pub(crate) fn close(mut self) -> Result<ClosedFile> {
        // A crash must not leave less than there was. A new file has nothing to lose, and is spared the wait.
        let replaces = self.temporary.is_some() && self.path.exists();
        let flushed = self.file.flush().and_then(|()| if replaces { self.file.get_ref().sync_data() } else { Ok(()) });
        flushed.map_err(|error| Error::from(error).in_file(&self.path))?;
        Ok(ClosedFile { temporary: self.temporary, path: self.path })
    }
}

/// A whole file that waits for its name. If it is dropped, it is removed.
pub(crate) struct ClosedFile {
    temporary: Option<TempPath>,
    path: PathBuf,
}

impl ClosedFile {
    pub(crate) fn commit(self) -> Result<()> {
        let Some(temporary) = self.temporary else { return Ok(()) };
        temporary.persist(&self.path).map_err(|failure| Error::from(failure.error).in_file(&self.path))
    }
}

impl Write for AtomicFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write(bytes).map_err(|error| Error::from(error).in_file(&self.path).into())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush().map_err(|error| Error::from(error).in_file(&self.path).into())
    }
}

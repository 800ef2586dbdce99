//! What a storage must do.

use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytes::Bytes;

/// A tree of folders and files that can be listed and read. The [module](super) has an example.
///
/// - Paths arrive as the caller wrote them, with names joined on or taken off. So they may be URLs. A bare name lies
///   in the folder `.`.
/// - Any method may be called from several threads at once.
/// - Paths are probed often, and nothing is cached here: a remote storage should cache its metadata.
/// - An error reaches the caller as [`ErrorKind::Io`](crate::ErrorKind::Io) with the path, and stays its `source`.
pub trait Storage: Send + Sync {
    /// What is at `path`, after following links.
    ///
    /// # Errors
    ///
    /// [`io::ErrorKind::NotFound`] if nothing is there. Where a path is only probed, any error counts as that.
    fn metadata(&self, path: &Path) -> io::Result<Metadata>;

    /// The names of what lies directly in `folder`, without the folder's path, in any order.
    ///
    /// # Errors
    ///
    /// If `folder` is missing, is no folder or may not be listed.
    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>>;

    /// Opens a file at its start. The reader needs no buffer of its own.
    ///
    /// Only byte ranges, tables, logs that grow and the default [`Storage::read_range`] seek.
    ///
    /// # Errors
    ///
    /// If the file is missing or may not be read.
    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadSeek>>;

    /// Exactly these bytes of a file. Checkpoints are read this way: a call for each tensor or block of the index.
    ///
    /// The default opens the file, seeks and reads. Replace it where one request can do all that.
    ///
    /// # Errors
    ///
    /// As [`Storage::open`], and [`io::ErrorKind::UnexpectedEof`] if the file ends before `range` does.
    fn read_range(&self, path: &Path, range: Range<u64>) -> io::Result<Bytes> {
        let length = range.end.saturating_sub(range.start);
        let mut file = self.open(path)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length.try_into().unwrap_or(usize::MAX))?;
        file.seek(SeekFrom::Start(range.start))?;
        file.take(length).read_to_end(&mut bytes)?;
        if (bytes.len() as u64) < length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(bytes.into())
    }

    /// Whether `path` itself is a symbolic link. The default suits a storage that has none.
    fn is_link(&self, path: &Path) -> bool {
        let _ = path;
        false
    }

    /// The one path of what `path` leads to, by which loops of links are found. The default gives `path` back.
    ///
    /// # Errors
    ///
    /// If a link on the way cannot be followed.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.to_owned())
    }
}

/// An open file. Every type that has the three traits has this one.
pub trait ReadSeek: Read + Seek + Send {}

impl<T: Read + Seek + Send> ReadSeek for T {}

/// What is at a path: a file of some size, a folder, or a stream such as a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Metadata(PathKind);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum PathKind {
    File { size: u64 },
    Folder,
    Stream,
}

impl Metadata {
    /// A file of `size` bytes, which can be opened any number of times.
    pub fn file(size: u64) -> Self {
        Metadata(PathKind::File { size })
    }

    /// A folder. In an object store, that is any prefix of a key up to a slash.
    pub fn folder() -> Self {
        Metadata(PathKind::Folder)
    }

    /// A pipe or a device, which has no size and can be read only once.
    pub fn stream() -> Self {
        Metadata(PathKind::Stream)
    }

    /// The size of a file. `None` for a folder or a stream.
    pub fn file_size(&self) -> Option<u64> {
        if let PathKind::File { size } = self.0 { Some(size) } else { None }
    }

    /// Whether it is a folder.
    pub fn is_folder(&self) -> bool {
        self.0 == PathKind::Folder
    }
}

//! A file, or bytes that stand for one, to read parts of.

use std::io;
use std::path::PathBuf;

use bytes::Bytes;

use crate::error::{Error, ErrorKind, Result};
use crate::storage::FileSystem;

/// A file is opened for each read, so a checkpoint of many shards holds no descriptors and threads share no position.
#[derive(Clone)]
pub(super) enum CheckpointFile {
    Stored(FileSystem, PathBuf),
    Memory(Bytes),
}

impl CheckpointFile {
    pub(super) fn size(&self) -> Result<u64> {
        match self {
            CheckpointFile::Stored(files, path) => {
                let found = files.storage().metadata(path).map_err(|error| self.name(error.into()))?;
                Ok(found.file_size().unwrap_or(0))
            }
            CheckpointFile::Memory(bytes) => Ok(bytes.len() as u64),
        }
    }

    /// Fails unless these bytes are there.
    pub(super) fn check(&self, offset: u64, length: u64) -> Result<()> {
        let size = self.size()?;
        if offset.checked_add(length).is_none_or(|end| end > size) {
            let reason = format!("{length} bytes should be here, but the file ends at byte {size}");
            return Err(self.name(Error::new(ErrorKind::Truncated, reason).at_offset(offset)));
        }
        Ok(())
    }

    pub(super) fn read(&self, offset: u64, length: u64) -> Result<Bytes> {
        self.check(offset, length)?;
        let bytes = match self {
            CheckpointFile::Stored(files, path) => files.storage().read_range(path, offset..offset + length),
            CheckpointFile::Memory(bytes) => return Ok(bytes.slice(offset as usize..(offset + length) as usize)),
        };
        match bytes {
            Ok(bytes) if bytes.len() as u64 == length => Ok(bytes),
            Ok(bytes) => {
                let reason = format!("the storage gave {} bytes where {length} were asked for", bytes.len());
                Err(self.name(Error::new(ErrorKind::Io(io::ErrorKind::InvalidData), reason).at_offset(offset)))
            }
            Err(error) => Err(self.name(error.into())),
        }
    }

    /// Says that `error` is about this file.
    pub(super) fn name(&self, error: Error) -> Error {
        match self {
            CheckpointFile::Stored(_, path) => error.in_file(path),
            CheckpointFile::Memory(_) => error,
        }
    }
}

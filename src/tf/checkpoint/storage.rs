//! A file, or bytes that stand for one, to read parts of.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;

use bytes::Bytes;

use crate::error::{Error, ErrorKind, Result};

/// A file is opened for each read, so a checkpoint of many shards holds no descriptors and threads share no position.
#[derive(Clone)]
pub(super) enum Storage {
    File(PathBuf),
    Memory(Bytes),
}

impl Storage {
    pub(super) fn size(&self) -> Result<u64> {
        match self {
            Storage::File(path) => path.metadata().map(|file| file.len()).map_err(|error| self.name(error.into())),
            Storage::Memory(bytes) => Ok(bytes.len() as u64),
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
        let path = match self {
            Storage::File(path) => path,
            Storage::Memory(bytes) => return Ok(bytes.slice(offset as usize..(offset + length) as usize)),
        };
        let read = || {
            let (mut file, mut bytes) = (File::open(path)?, Vec::new());
            bytes.try_reserve_exact(length.try_into().unwrap_or(usize::MAX))?;
            file.seek(SeekFrom::Start(offset))?;
            match file.take(length).read_to_end(&mut bytes)? as u64 == length {
                true => Ok(bytes.into()),
                false => Err(std::io::Error::from(std::io::ErrorKind::UnexpectedEof)),
            }
        };
        read().map_err(|error| self.name(error.into()))
    }

    /// Says that `error` is about this file.
    pub(super) fn name(&self, error: Error) -> Error {
        match self {
            Storage::File(path) => error.in_file(path),
            Storage::Memory(_) => error,
        }
    }
}

//! One open table, which several readers take parts of.

use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::reader::{ChunkReader, Length};

use crate::error::{Error, Result};
use crate::limits::reserve;
use crate::storage::ReadSeek;

/// Each clone has a position of its own.
#[derive(Clone)]
pub(super) struct TableFile {
    file: Arc<Mutex<Box<dyn ReadSeek>>>,
    size: u64,
    position: u64,
}

impl TableFile {
    pub(super) fn new(mut file: Box<dyn ReadSeek>) -> io::Result<Self> {
        let size = file.seek(SeekFrom::End(0))?;
        Ok(TableFile { file: Arc::new(Mutex::new(file)), size, position: 0 })
    }

    pub(super) fn size(&self) -> u64 {
        self.size
    }

    /// The `N` bytes at `position`, or `None` if the file ends before them.
    pub(super) fn array_at<const N: usize>(&self, position: u64) -> Result<Option<[u8; N]>> {
        if position.saturating_add(N as u64) > self.size {
            return Ok(None);
        }
        let mut bytes = [0; N];
        self.at(position).read_exact(&mut bytes)?;
        Ok(Some(bytes))
    }

    /// Checks numbers from the table's metadata, on whose word a reader would allocate.
    pub(super) fn check_span(&self, start: i64, length: i64) -> Result<()> {
        match (u64::try_from(start), u64::try_from(length)) {
            (Ok(start), Ok(length)) if start + length <= self.size => Ok(()),
            _ => Err(Error::malformed("the table is damaged: a part of it lies outside the file")),
        }
    }

    /// A reader that starts at `position`.
    pub(super) fn at(&self, position: u64) -> TableFile {
        TableFile { position, ..self.clone() }
    }
}

impl Read for TableFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        let count = file.read(buffer)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for TableFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.size.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

impl Length for TableFile {
    fn len(&self) -> u64 {
        self.size
    }
}

impl ChunkReader for TableFile {
    type T = BufReader<TableFile>;

    fn get_read(&self, start: u64) -> ParquetResult<Self::T> {
        Ok(BufReader::new(self.at(start)))
    }

    fn get_bytes(&self, start: u64, length: usize) -> ParquetResult<Bytes> {
        let mut bytes = Vec::new();
        reserve(&mut bytes, self.size.saturating_sub(start).min(length as u64) as usize).map_err(io::Error::from)?;
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(start))?;
        let count = file.by_ref().take(length as u64).read_to_end(&mut bytes)?;
        if count < length {
            return Err(ParquetError::EOF(format!("Expected to read {length} bytes, read only {count}")));
        }
        Ok(bytes.into())
    }
}

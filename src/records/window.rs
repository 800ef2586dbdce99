//! The part of a stream that has been read but not yet handed out.

use std::io::{self, Read};
use std::ops::RangeInclusive;

use bytes::{Bytes, BytesMut};

use super::compression::Decompressor;
use super::framing::{FOOTER, HEADER};
use crate::error::Result;
use crate::limits::{Limits, reserve};

/// Grows only as bytes arrive, never on the word of a length.
pub(crate) struct Window<R> {
    source: Decompressor<R>,
    /// Initialised past `filled`, so that short reads do not pay for zeroing again.
    buffer: BytesMut,
    filled: usize,
    /// What the buffer last grew by.
    chunk: usize,
    offset: u64,
    /// The compressed bytes that had been used when something was last handed out.
    consumed_before: u64,
    limits: Limits,
}

impl<R: Read> Window<R> {
    /// A chunk becomes a batch of work, or of Arrow rows. A small file is spared the pages of a large one.
    const CHUNK: RangeInclusive<usize> = 64 << 10..=1 << 20;
    const LARGE: usize = 8 << 20;

    /// `source` starts at byte `offset` of its stream.
    pub(crate) fn new(source: Decompressor<R>, offset: u64, limits: Limits) -> Self {
        Window { source, buffer: BytesMut::new(), filled: 0, chunk: 0, offset, consumed_before: 0, limits }
    }

    #[inline]
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.buffer[..self.filled]
    }

    /// Where [`Window::bytes`] start in the stream.
    pub(crate) fn offset(&self) -> u64 {
        self.offset
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Reads once. `false` at the end of the stream.
    pub(crate) fn fill(&mut self) -> Result<bool> {
        // What is in the window may be a record's framing too.
        self.check_expansion(self.filled.saturating_sub(HEADER + FOOTER))?;
        if self.filled == self.buffer.len() {
            self.chunk = (2 * self.chunk).clamp(*Self::CHUNK.start(), *Self::CHUNK.end());
            if self.filled >= Self::LARGE && self.filled + self.chunk > self.buffer.capacity() {
                self.grow_large()?;
            }
            self.buffer.resize(self.filled + self.chunk, 0);
        }
        loop {
            match self.source.read(&mut self.buffer[self.filled..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => {
                    let count = result?;
                    self.filled += count;
                    return Ok(count > 0);
                }
            }
        }
    }

    /// `BytesMut` would double, and abort if that failed. A `Vec` takes the same memory over, and gives it back.
    #[cold]
    fn grow_large(&mut self) -> Result<()> {
        let mut bytes = Vec::from(std::mem::take(&mut self.buffer));
        let outcome = reserve(&mut bytes, self.filled / 8);
        self.buffer = Bytes::from(bytes).into();
        outcome
    }

    /// Checks a record that has `size` bytes after decompression.
    #[inline]
    pub(crate) fn check_expansion(&self, size: usize) -> Result<()> {
        let Some(consumed) = self.source.consumed() else { return Ok(()) };
        self.limits.check_expansion(consumed - self.consumed_before, size as u64, "by decompression")
    }

    /// Hands out the first `count` bytes.
    pub(crate) fn take(&mut self, count: usize) -> Bytes {
        self.filled -= count;
        self.offset += count as u64;
        self.consumed_before = self.source.consumed().unwrap_or(0);
        self.buffer.split_to(count).freeze()
    }
}

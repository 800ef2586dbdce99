//! The part of a stream that has been read but not yet handed out.

use std::io::{self, Read};

use bytes::{Bytes, BytesMut};

use super::compression::Decompressor;
use super::framing::{FOOTER, HEADER};
use crate::error::Result;
use crate::limits::Limits;

/// Grows only as bytes arrive, never on the word of a length.
pub(crate) struct Window<R> {
    source: Decompressor<R>,
    /// Initialised past `filled`, so that short reads do not pay for zeroing again.
    buffer: BytesMut,
    filled: usize,
    offset: u64,
    /// The compressed bytes that had been used when something was last handed out.
    consumed_before: u64,
    limits: Limits,
}

impl<R: Read> Window<R> {
    /// Small enough that a chunk and its index stay in a core's own cache.
    const CHUNK: usize = 256 << 10;

    /// `source` starts at byte `offset` of its stream.
    pub(crate) fn new(source: Decompressor<R>, offset: u64, limits: Limits) -> Self {
        Window { source, buffer: BytesMut::new(), filled: 0, offset, consumed_before: 0, limits }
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
            self.buffer.resize(self.filled + Self::CHUNK, 0);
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

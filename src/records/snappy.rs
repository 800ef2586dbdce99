//! The two ways in which Snappy blocks make a stream. All lengths are 32 bits and big-endian.
//!
//! TensorFlow puts each block after its compressed length. Hadoop does the same, and starts each group of blocks with
//! the length that the group has once it is decompressed. Neither has a magic number or a checksum.

use std::io::{self, Read, Write};

use snap::raw::{Decoder, Encoder, max_compress_len};

use super::compression::Compression;
use crate::error::Result;
use crate::limits::reserve;
use crate::wire::read_varint;

const LENGTH: usize = 4;
/// Snappy's densest element copies 64 bytes in 3.
const MOST_EXPANSION: u64 = 22;
/// What a block holds when it is written here. Both readers have buffers of 256 KiB, and refuse a larger block.
const WRITTEN_BLOCK: usize = 64 << 10;

/// The framing that the first 12 bytes of a file suit, if any.
pub(super) fn suggested_by(head: &[u8]) -> Option<Compression> {
    // A first block is far below 16 MiB, and no message starts with a zero. No block of TensorFlow's is empty.
    let (compression, framed) = match head {
        [0, _, _, _, 0, ..] => (Compression::HadoopSnappy, &head[LENGTH..]),
        [0, ..] => (Compression::Snappy, head),
        _ => return None,
    };
    let length = length_at(framed)?;
    let (size, first_element) = read_varint(framed, LENGTH)?;
    let is_literal = framed.get(first_element)? & 3 == 0;
    let fits_group = compression == Compression::Snappy || size <= length_at(head)? as u64;
    (size > 0 && is_literal && fits_group && could_hold(length, size)).then_some(compression)
}

fn length_at(bytes: &[u8]) -> Option<usize> {
    Some(u32::from_be_bytes(*bytes.first_chunk()?) as usize)
}

/// Whether a block of `length` bytes can decompress to `size`.
fn could_hold(length: usize, size: u64) -> bool {
    size <= length as u64 * MOST_EXPANSION && length <= max_compress_len(size as usize)
}

/// Decompresses a block at a time. After a cut-off block, it goes on if the source has grown.
pub(super) struct SnappyBlocks {
    compression: Compression,
    /// What has arrived of the next length and its block.
    arrived: Vec<u8>,
    block: io::Cursor<Vec<u8>>,
    /// What Hadoop's current group has yet to give.
    left_in_group: usize,
    consumed: u64,
}

impl SnappyBlocks {
    pub(super) fn new(compression: Compression) -> Self {
        SnappyBlocks { compression, arrived: Vec::new(), block: Default::default(), left_in_group: 0, consumed: 0 }
    }

    /// The compressed bytes used so far.
    pub(super) fn consumed(&self) -> u64 {
        self.consumed
    }

    pub(super) fn read(&mut self, source: &mut impl Read, out: &mut [u8]) -> Result<usize> {
        loop {
            let count = self.block.read(out)?;
            if count > 0 || !self.next_block(source)? {
                return Ok(count);
            }
        }
    }

    /// `false` at the end of the stream.
    fn next_block(&mut self, source: &mut impl Read) -> Result<bool> {
        let has_groups = self.compression == Compression::HadoopSnappy;
        let length = loop {
            self.fill(source, LENGTH)?;
            match length_at(&self.arrived) {
                None if self.arrived.is_empty() && self.left_in_group == 0 => return Ok(false),
                None => return Err(self.compression.cut_off()),
                // An empty file is one empty group, and so is the end of a file whose last write was large.
                Some(size) if has_groups && self.left_in_group == 0 => self.left_in_group = size,
                Some(length) => break length,
            }
            self.consume();
        };

        // The block's own size shows a corrupt length before all that it claims is read.
        self.require(source, LENGTH + length.min(5))?;
        let size = match read_varint(&self.arrived, LENGTH) {
            Some((size, _)) if could_hold(length, size) => size as usize,
            _ => return Err(self.compression.corrupt()),
        };
        if has_groups && size > self.left_in_group {
            return Err(self.compression.corrupt());
        }
        self.require(source, LENGTH + length)?;

        let mut block = std::mem::take(&mut self.block).into_inner();
        block.clear();
        reserve(&mut block, size)?;
        block.resize(size, 0);
        Decoder::new().decompress(&self.arrived[LENGTH..], &mut block).map_err(|_| self.compression.corrupt())?;
        self.block = io::Cursor::new(block);
        self.left_in_group = self.left_in_group.saturating_sub(size);
        self.consume();
        Ok(true)
    }

    fn fill(&mut self, source: &mut impl Read, count: usize) -> Result<()> {
        let missing = count.saturating_sub(self.arrived.len());
        source.take(missing as u64).read_to_end(&mut self.arrived)?;
        Ok(())
    }

    fn require(&mut self, source: &mut impl Read, count: usize) -> Result<()> {
        self.fill(source, count)?;
        if self.arrived.len() < count { Err(self.compression.cut_off()) } else { Ok(()) }
    }

    fn consume(&mut self) {
        self.consumed += self.arrived.len() as u64;
        self.arrived.clear();
    }
}

/// Writes either framing. Under Hadoop's, each block is a group of its own.
pub(crate) struct SnappyWriter<W> {
    inner: W,
    compression: Compression,
    encoder: Encoder,
    pending: Vec<u8>,
}

impl<W: Write> SnappyWriter<W> {
    pub(super) fn new(inner: W, compression: Compression) -> Self {
        SnappyWriter { inner, compression, encoder: Encoder::new(), pending: Vec::new() }
    }

    pub(super) fn finish(mut self) -> io::Result<W> {
        self.end_block()?;
        Ok(self.inner)
    }

    fn end_block(&mut self) -> io::Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let block = self.encoder.compress_vec(&self.pending)?;
        if self.compression == Compression::HadoopSnappy {
            self.inner.write_all(&(self.pending.len() as u32).to_be_bytes())?;
        }
        self.pending.clear();
        self.inner.write_all(&(block.len() as u32).to_be_bytes())?;
        self.inner.write_all(&block)
    }
}

impl<W: Write> Write for SnappyWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.pending.len() == WRITTEN_BLOCK {
            self.end_block()?;
        }
        let count = bytes.len().min(WRITTEN_BLOCK - self.pending.len());
        self.pending.extend_from_slice(&bytes[..count]);
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.end_block()?;
        self.inner.flush()
    }
}

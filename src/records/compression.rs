//! Compression around a whole file.

use std::fmt;
use std::io::{self, Read, Write};
use std::str::FromStr;

use flate2::write::{GzEncoder, ZlibEncoder};
use flate2::{Decompress, FlushDecompress, Status};

use super::framing::{HEADER, announced_length};
use super::snappy::{self, SnappyBlocks, SnappyWriter};
use crate::error::{Error, ErrorKind, named};

/// What a whole file is compressed with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compression {
    /// Nothing.
    #[default]
    None,
    /// gzip, in any number of members: TensorFlow's `GZIP`.
    Gzip,
    /// zlib: TensorFlow's `ZLIB`.
    Zlib,
    /// Snappy blocks as TensorFlow frames them: its `SNAPPY`, and the default of `Dataset.snapshot`.
    Snappy,
    /// Snappy blocks as Hadoop and Spark frame them, in files named `.snappy`.
    HadoopSnappy,
}

impl FromStr for Compression {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        use Compression::{Gzip, HadoopSnappy, Snappy, Zlib};
        named("compression", name, [Compression::None, Gzip, Zlib, Snappy, HadoopSnappy])
    }
}

impl Compression {
    /// What the first bytes of a file look like. Only gzip has a magic number: other data can look like the rest.
    pub(crate) fn suggested_by(head: &[u8]) -> Compression {
        match *head {
            // A record's length can spell either magic number.
            _ if announced_length(head).is_some() => Compression::None,
            [0x1f, 0x8b, 8, ..] => Compression::Gzip,
            [method, flags, ..]
                if method & 0x8f == 8 && flags & 0x20 == 0 && u16::from_be_bytes([method, flags]) % 31 == 0 =>
            {
                Compression::Zlib
            }
            _ => snappy::suggested_by(head).unwrap_or(Compression::None),
        }
    }

    pub(super) fn cut_off(self) -> Error {
        Error::new(ErrorKind::Truncated, format!("the {self} stream is cut off"))
    }

    pub(super) fn corrupt(self) -> Error {
        Error::malformed(format!("the {self} stream is corrupt"))
    }
}

impl fmt::Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Compression::None => "none",
            Compression::Gzip => "gzip",
            Compression::Zlib => "zlib",
            Compression::Snappy => "snappy",
            Compression::HadoopSnappy => "hadoop-snappy",
        })
    }
}

/// Reads through compression. Unlike flate2's readers, it hands out every byte that precedes damage.
pub(crate) struct Decompressor<R> {
    inner: R,
    /// `None` until the first bytes have told.
    compression: Option<Compression>,
    buffer: Vec<u8>,
    unread: std::ops::Range<usize>,
    /// `None` between members.
    member: Option<Decompress>,
    snappy: Option<SnappyBlocks>,
    consumed: u64,
    is_damaged: bool,
}

impl<R: Read> Decompressor<R> {
    const BUFFER: usize = 64 << 10;

    pub(crate) fn new(inner: R, compression: Option<Compression>) -> Self {
        Decompressor {
            inner,
            compression,
            buffer: vec![],
            unread: 0..0,
            member: None,
            snappy: None,
            consumed: 0,
            is_damaged: false,
        }
    }

    /// The compressed bytes used so far, unless there is no compression.
    pub(crate) fn consumed(&self) -> Option<u64> {
        (self.compression != Some(Compression::None)).then_some(self.consumed)
    }

    fn sniff(&mut self) -> io::Result<Compression> {
        let missing = HEADER - self.buffer.len();
        self.inner.by_ref().take(missing as u64).read_to_end(&mut self.buffer)?;
        self.unread = 0..self.buffer.len();
        let compression = Compression::suggested_by(&self.buffer);
        // A file that is still empty may yet become anything.
        self.compression = (!self.buffer.is_empty()).then_some(compression);
        Ok(compression)
    }

    fn inflate(&mut self, compression: Compression, out: &mut [u8]) -> io::Result<usize> {
        let mut is_at_end = false;
        while !self.is_damaged {
            if self.member.is_none() {
                // Tapes and some archivers pad with zeros.
                let padding = self.buffer[self.unread.clone()].iter().take_while(|&&byte| byte == 0).count();
                self.unread.start += if self.consumed > 0 { padding } else { 0 };
                self.member = (!self.unread.is_empty()).then(|| match compression {
                    Compression::Gzip => Decompress::new_gzip(15),
                    _ => Decompress::new(true),
                });
            }
            if let Some(member) = &mut self.member {
                let read = member.total_in();
                let written = member.total_out();
                let status = member.decompress(&self.buffer[self.unread.clone()], out, FlushDecompress::None);
                let read = member.total_in() - read;
                let written = member.total_out() - written;
                self.unread.start += read as usize;
                self.consumed += read;
                match status {
                    Ok(Status::StreamEnd) => self.member = None,
                    Ok(_) => self.is_damaged = read == 0 && written == 0 && !self.unread.is_empty(),
                    Err(_) => self.is_damaged = true,
                }
                if written > 0 {
                    return Ok(written as usize);
                }
            }
            if is_at_end && !self.is_damaged {
                return if self.member.is_some() { Err(compression.cut_off().into()) } else { Ok(0) };
            }
            if self.unread.is_empty() && !self.is_damaged {
                self.buffer.resize(Self::BUFFER, 0);
                self.unread = 0..self.inner.read(&mut self.buffer)?;
                is_at_end = self.unread.is_empty();
            }
        }
        Err(compression.corrupt().into())
    }

    fn read_snappy(&mut self, compression: Compression, out: &mut [u8]) -> io::Result<usize> {
        let blocks = self.snappy.get_or_insert_with(|| SnappyBlocks::new(compression));
        let mut sniffed = &self.buffer[self.unread.clone()];
        let count = blocks.read(&mut sniffed.by_ref().chain(&mut self.inner), out);
        self.unread.start = self.unread.end - sniffed.len();
        self.consumed = blocks.consumed();
        Ok(count?)
    }
}

impl<R: Read> Read for Decompressor<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let compression = match self.compression {
            _ if out.is_empty() => return Ok(0),
            Some(compression) => compression,
            None => self.sniff()?,
        };
        match compression {
            Compression::None if self.compression.is_none() => Ok(0),
            Compression::None if self.unread.is_empty() => self.inner.read(out),
            Compression::None => {
                let count = (&self.buffer[self.unread.clone()]).read(out)?;
                self.unread.start += count;
                Ok(count)
            }
            Compression::Gzip | Compression::Zlib => self.inflate(compression, out),
            Compression::Snappy | Compression::HadoopSnappy => self.read_snappy(compression, out),
        }
    }
}

/// Writes through compression. The same bytes always give the same output: no time or name goes in.
pub(crate) enum Compressor<W: Write> {
    None(W),
    Gzip(GzEncoder<W>),
    Zlib(ZlibEncoder<W>),
    Snappy(Box<SnappyWriter<W>>),
}

impl<W: Write> Compressor<W> {
    pub(crate) fn new(inner: W, compression: Compression) -> Self {
        match compression {
            Compression::None => Compressor::None(inner),
            Compression::Gzip => Compressor::Gzip(GzEncoder::new(inner, flate2::Compression::default())),
            Compression::Zlib => Compressor::Zlib(ZlibEncoder::new(inner, flate2::Compression::default())),
            Compression::Snappy | Compression::HadoopSnappy => {
                Compressor::Snappy(Box::new(SnappyWriter::new(inner, compression)))
            }
        }
    }

    pub(crate) fn finish(self) -> io::Result<W> {
        let mut inner = match self {
            Compressor::None(inner) => inner,
            Compressor::Gzip(encoder) => encoder.finish()?,
            Compressor::Zlib(encoder) => encoder.finish()?,
            Compressor::Snappy(encoder) => encoder.finish()?,
        };
        inner.flush()?;
        Ok(inner)
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Compressor::None(inner) => inner,
            Compressor::Gzip(encoder) => encoder,
            Compressor::Zlib(encoder) => encoder,
            Compressor::Snappy(encoder) => encoder,
        }
    }
}

impl<W: Write> Write for Compressor<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.writer().flush()
    }
}

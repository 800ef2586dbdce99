//! gzip and zlib.

use std::fmt;
use std::io::{self, Read, Write};
use std::str::FromStr;

use flate2::write::{GzEncoder, ZlibEncoder};
use flate2::{Decompress, FlushDecompress, Status};

use super::framing::{HEADER, announced_length};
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
}

impl FromStr for Compression {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        named("compression", name, [Compression::None, Compression::Gzip, Compression::Zlib])
    }
}

impl Compression {
    /// What the first bytes of a file look like. A zlib header is two bytes, so other data can look like one.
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
            _ => Compression::None,
        }
    }
}

impl fmt::Display for Compression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Compression::None => "none",
            Compression::Gzip => "gzip",
            Compression::Zlib => "zlib",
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
    consumed: u64,
    is_damaged: bool,
}

impl<R: Read> Decompressor<R> {
    const BUFFER: usize = 64 << 10;

    pub(crate) fn new(inner: R, compression: Option<Compression>) -> Self {
        Decompressor { inner, compression, buffer: vec![], unread: 0..0, member: None, consumed: 0, is_damaged: false }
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
                let cut_off = || Error::new(ErrorKind::Truncated, format!("the {compression} stream is cut off"));
                return if self.member.is_some() { Err(cut_off().into()) } else { Ok(0) };
            }
            if self.unread.is_empty() && !self.is_damaged {
                self.buffer.resize(Self::BUFFER, 0);
                self.unread = 0..self.inner.read(&mut self.buffer)?;
                is_at_end = self.unread.is_empty();
            }
        }
        Err(Error::malformed(format!("the {compression} stream is corrupt")).into())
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
            _ => self.inflate(compression, out),
        }
    }
}

/// Writes through compression. The same bytes always give the same output: no time or name goes in.
pub(crate) enum Compressor<W: Write> {
    None(W),
    Gzip(GzEncoder<W>),
    Zlib(ZlibEncoder<W>),
}

impl<W: Write> Compressor<W> {
    pub(crate) fn new(inner: W, compression: Compression) -> Self {
        match compression {
            Compression::None => Compressor::None(inner),
            Compression::Gzip => Compressor::Gzip(GzEncoder::new(inner, flate2::Compression::default())),
            Compression::Zlib => Compressor::Zlib(ZlibEncoder::new(inner, flate2::Compression::default())),
        }
    }

    pub(crate) fn finish(self) -> io::Result<W> {
        let mut inner = match self {
            Compressor::None(inner) => inner,
            Compressor::Gzip(encoder) => encoder.finish()?,
            Compressor::Zlib(encoder) => encoder.finish()?,
        };
        inner.flush()?;
        Ok(inner)
    }

    fn writer(&mut self) -> &mut dyn Write {
        match self {
            Compressor::None(inner) => inner,
            Compressor::Gzip(encoder) => encoder,
            Compressor::Zlib(encoder) => encoder,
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

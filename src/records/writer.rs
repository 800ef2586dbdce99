//! Writing records.

use std::fmt;
use std::io::{BufWriter, IntoInnerError, Write};

use super::compression::{Compression, Compressor};
use super::framing::Framing;
use crate::error::Result;
use crate::limits::Limits;

/// How to write a stream of records.
///
/// ```
/// use tfreflect::records::{Framing, WriteOptions};
///
/// let mut writer = WriteOptions::new().with_framing(Framing::Delimited).writer(Vec::new());
/// writer.write("one")?;
/// assert_eq!(writer.finish()?, b"\x03one");
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct WriteOptions {
    framing: Framing,
    compression: Compression,
    limits: Limits,
}

impl WriteOptions {
    /// Uncompressed TFRecords, with the default limits.
    pub fn new() -> Self {
        WriteOptions::default()
    }

    /// Sets the framing.
    #[must_use]
    pub fn with_framing(mut self, framing: Framing) -> Self {
        self.framing = framing;
        self
    }

    /// Sets the compression.
    #[must_use]
    pub fn with_compression(mut self, compression: Compression) -> Self {
        self.compression = compression;
        self
    }

    /// Sets how large one record may be.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Writes to `out`, which needs no buffer of its own.
    pub fn writer<W: Write>(&self, out: W) -> Writer<W> {
        let sink = BufWriter::with_capacity(64 << 10, Compressor::new(out, self.compression));
        Writer { sink, options: *self, frame: Vec::new() }
    }
}

/// Writes records to any `Write`. [`Writer::finish`] ends the stream and reports the last errors.
///
/// ```
/// let mut writer = tfreflect::records::Writer::new(Vec::new());
/// writer.write("one")?;
/// // A length, the payload, and a checksum for each.
/// assert_eq!(writer.finish()?.len(), 8 + 4 + 3 + 4);
/// # Ok::<(), tfreflect::Error>(())
/// ```
pub struct Writer<W: Write> {
    sink: BufWriter<Compressor<W>>,
    options: WriteOptions,
    frame: Vec<u8>,
}

impl<W: Write> Writer<W> {
    /// Writes TFRecords with the default [`WriteOptions`].
    pub fn new(out: W) -> Self {
        WriteOptions::new().writer(out)
    }

    /// Appends one record.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Limit` if the payload is too large, and then nothing is written. `ErrorKind::Io` if writing fails,
    /// which the buffer may put off to a later call.
    pub fn write(&mut self, payload: impl AsRef<[u8]>) -> Result<()> {
        let payload = payload.as_ref();
        let framing = self.options.framing;
        self.options.limits.check_size(payload.len() as u64)?;
        self.frame.clear();
        framing.open(payload, &mut self.frame);
        let header = self.frame.len();
        framing.close(payload, &mut self.frame);
        let (header, footer) = self.frame.split_at(header);
        Ok([header, payload, footer].into_iter().try_for_each(|part| self.sink.write_all(part))?)
    }

    /// Makes the records so far readable, through compression too.
    ///
    /// Each flush makes compression a little worse.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if writing or flushing fails.
    pub fn flush(&mut self) -> Result<()> {
        Ok(self.sink.flush()?)
    }

    /// Ends the stream and gives back the sink, flushed.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if writing or flushing fails. The stream may then be cut off.
    pub fn finish(self) -> Result<W> {
        Ok(self.sink.into_inner().map_err(IntoInnerError::into_error)?.finish()?)
    }
}

impl<W: Write> fmt::Debug for Writer<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Writer").field("options", &self.options).finish_non_exhaustive()
    }
}

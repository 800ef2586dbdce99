//! An output that has been started.

use std::fmt;
use std::io::{self, Write};

use crate::atomic_file::AtomicFile;
use crate::error::Result;

/// What [`Destination::create`](super::Destination::create) gives to write to. A file appears only on
/// [`Output::finish`].
pub struct Output<'a>(pub(super) OpenTarget<'a>);

pub(super) enum OpenTarget<'a> {
    File(AtomicFile),
    Stream(Box<dyn Write + Send + 'a>),
}

impl Output<'_> {
    /// Whether it goes to a path, and not to a writer.
    #[doc(hidden)]
    pub fn has_path(&self) -> bool {
        matches!(self.0, OpenTarget::File(_))
    }

    /// Flushes a writer, or gives a file its name.
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::Io`](crate::ErrorKind::Io) if the last bytes cannot be written or the file cannot be
    /// renamed. Whatever had the name then stays as it was.
    pub fn finish(self) -> Result<()> {
        self.finish_if(|| Ok(()))
    }

    /// Asks `may_replace` at the last moment, once a file is on the disk.
    pub(crate) fn finish_if(self, may_replace: impl FnOnce() -> Result<()>) -> Result<()> {
        match self.0 {
            OpenTarget::File(file) => {
                let closed = file.close()?;
                may_replace()?;
                closed.commit()
            }
            OpenTarget::Stream(mut writer) => Ok(writer.flush()?),
        }
    }
}

impl Write for Output<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.0 {
            OpenTarget::File(file) => file.write(bytes),
            OpenTarget::Stream(writer) => writer.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut self.0 {
            OpenTarget::File(file) => file.flush(),
            OpenTarget::Stream(writer) => writer.flush(),
        }
    }
}

impl fmt::Debug for Output<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Output").field("has_path", &self.has_path()).finish_non_exhaustive()
    }
}

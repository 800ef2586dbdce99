//! Writing messages that a program has made.

use std::fmt;

use super::destination::Destination;
use super::options::OutputOptions;
use super::records::RecordOutput;
use crate::error::{Advice, Error, Result};
use crate::format::Format;
use crate::input::Query;
use crate::limits::Limits;
use crate::records::Framing;
use crate::remark::Remarks;
use crate::view::View;

impl<'a> Destination<'a> {
    /// Writes one message, as binary unless the format or the name says otherwise. A file of that name is replaced.
    ///
    /// ```
    /// use tfreflect::output::Destination;
    ///
    /// # let scratch = tempfile::tempdir()?;
    /// let graph = tfreflect::input::open("tests/fixtures/models/frozen.pb")?.read_document()?;
    /// let lost = Destination::file(scratch.path().join("graph.pbtxt")).save(&graph)?;
    /// assert!(lost.is_empty());
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Destination::create`] and [`OutputOptions::write`], and if the format holds no messages.
    pub fn save<'m>(self, message: impl Into<View<'m>>) -> Result<Remarks> {
        let query = Query::new();
        let options = self.message_options(OutputOptions::new(Format::Binary))?;
        let mut out = self.create_for(&options, &[], &query)?;
        let mut remarks = options.write(message.into(), &mut out)?;
        out.finish()?;
        remarks.append(query.take_remarks());
        Ok(remarks)
    }

    /// Starts a file of records or a set of shards: TFRecords, unless the format or the name says otherwise.
    ///
    /// A file of that name is replaced when the writer finishes, even one that is being read.
    ///
    /// # Errors
    ///
    /// As [`Destination::create`], and if the format is not one of binary records.
    pub fn records(self) -> Result<RecordWriter<'a>> {
        let destination = self.or_shards();
        let options = destination.message_options(OutputOptions::new(Format::TfRecord))?;
        let framing = options.format().framing().ok_or_else(|| {
            Error::unsupported(format!("records are not written one by one as {}", options.format()))
                .with_advice(Advice::WriteTfRecord)
        })?;
        let query = Query::new();
        let output = destination.create_records(&options, &[], &query)?;
        Ok(RecordWriter { output, framing, record: Vec::new(), query })
    }
}

/// Writes records to a [`Destination`]. They appear only on [`RecordWriter::finish`].
///
/// ```
/// # let scratch = tempfile::tempdir()?;
/// let shards = scratch.path().join("train@2.gz");
/// let mut writer = tfreflect::output::Destination::file(&shards).records()?;
/// writer.write(b"one")?;
/// writer.write(b"two")?;
/// assert!(writer.finish()?.is_empty());
/// assert!(scratch.path().join("train-00001-of-00002.gz").is_file());
/// # Ok::<(), tfreflect::Error>(())
/// ```
pub struct RecordWriter<'a> {
    output: RecordOutput<'a>,
    framing: Framing,
    record: Vec<u8>,
    query: Query,
}

impl RecordWriter<'_> {
    /// Appends one record.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Limit` if it has 2 GiB or more, and `ErrorKind::Io` if writing fails.
    pub fn write(&mut self, payload: impl AsRef<[u8]>) -> Result<()> {
        let payload = payload.as_ref();
        Limits::new().check_size(payload.len() as u64)?;
        self.record.clear();
        self.framing.append(payload, &mut self.record);
        self.output.write(&self.record)
    }

    /// Ends the output, and gives each file its name.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if writing or renaming fails.
    pub fn finish(self) -> Result<Remarks> {
        self.output.finish(&self.query)?;
        Ok(self.query.take_remarks())
    }
}

impl fmt::Debug for RecordWriter<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RecordWriter").field("framing", &self.framing).finish_non_exhaustive()
    }
}

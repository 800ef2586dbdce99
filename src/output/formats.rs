//! From what a destination was told, and from its name, to the format that is written.

use std::path::Path;

use super::destination::Destination;
use super::options::OutputOptions;
use crate::error::{Advice, Error, Result};
use crate::format::shard_names::shard_pattern;
use crate::format::{FileType, Format, names_other_compression};
use crate::records::Compression;
use crate::{json, text};

impl Destination<'_> {
    /// The format that was set, or else the one that the name suggests, for a caller that writes one of `writable` with
    /// no compression. `None` if neither says.
    ///
    /// ```
    /// use tfreflect::Advice;
    /// use tfreflect::output::{Destination, FileType};
    ///
    /// let format_of = |name| Destination::file(name).format_among(&[FileType::Csv], Advice::Text("use .csv".into()));
    /// assert_eq!(format_of("loss.csv")?, Some(FileType::Csv));
    /// assert_eq!(format_of("loss")?, None);
    /// assert_eq!(format_of("loss.png").unwrap_err().hint(), Some("use .csv"));
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported) if a compression is set or the name
    /// suggests one, or, with `advice`, if the format is not among `writable`.
    #[doc(hidden)]
    pub fn format_among(&self, writable: &[FileType], advice: Advice) -> Result<Option<FileType>> {
        self.refuse_compression()?;
        self.writable_format(|format| writable.contains(&format), advice)
    }

    /// Whether a format or a compression was set.
    pub(crate) fn sets_container(&self) -> bool {
        self.file_type.is_some() || self.compression.is_some()
    }

    /// The format that was set, whatever the name suggests.
    pub(crate) fn given_format(&self) -> Option<FileType> {
        self.file_type
    }

    pub(crate) fn writable_format(
        &self,
        is_writable: impl Fn(FileType) -> bool,
        advice: Advice,
    ) -> Result<Option<FileType>> {
        let Some(format) = self.file_type.or_else(|| self.suggested_format()) else { return Ok(None) };
        if is_writable(format) {
            return Ok(Some(format));
        }
        let error = match self.path() {
            Some(path) if format == FileType::Shards && path.to_str().and_then(shard_pattern).is_none() => {
                Error::unsupported("a set has from 1 to 99,999 shards").in_file(path)
            }
            Some(path) if self.file_type.is_none() => {
                Error::unsupported(format!("this name suggests {format}, which cannot be written here")).in_file(path)
            }
            _ => Error::unsupported(format!("this output cannot be written as {format}")),
        };
        Err(error.with_advice(advice))
    }

    pub(crate) fn suggested_format(&self) -> Option<FileType> {
        match &self.shards {
            Some(shards) => FileType::for_path(shards.plain_name()).or(Some(Format::TfRecord.into())),
            None => FileType::for_path(self.path()?),
        }
    }

    fn suggested_compression(&self) -> Compression {
        match &self.shards {
            Some(shards) => Compression::for_path(shards.plain_name()),
            None => self.path().map_or(Compression::None, Compression::for_path),
        }
    }

    /// For output that is never compressed.
    pub(crate) fn refuse_compression(&self) -> Result<()> {
        if self.compression.is_some_and(|compression| compression != Compression::None) {
            return Err(Error::unsupported("this output cannot be compressed").with_hint(PIPE_TO_COMPRESSOR));
        }
        match self.path() {
            Some(path) if names_other_compression(path) || self.suggested_compression() != Compression::None => {
                Err(wrong_compression(path).with_hint(PIPE_TO_COMPRESSOR))
            }
            _ => Ok(()),
        }
    }

    /// The compression that was set, or else the one that the name suggests, or else `fallback`.
    pub(crate) fn compression_or(&self, fallback: Compression) -> Result<Compression> {
        if let Some(compression) = self.compression {
            return Ok(compression);
        }
        match (self.path(), self.suggested_compression()) {
            (Some(path), _) if names_other_compression(path) => {
                Err(wrong_compression(path).with_hint("use .gz or .zz"))
            }
            (_, Compression::None) => Ok(fallback),
            (_, suggested) => Ok(suggested),
        }
    }

    /// The format of messages that was set or that the name suggests, if any.
    pub(crate) fn message_format(&self) -> Result<Option<Format>> {
        let advice = match self.file_type.or_else(|| self.suggested_format()) {
            Some(FileType::Parquet | FileType::Arrow | FileType::Csv | FileType::Rows) => Advice::UseConversion,
            Some(FileType::Npy | FileType::Npz | FileType::Safetensors) => Advice::SaveTensors,
            _ => Advice::NameMessageFormat,
        };
        match self.writable_format(|format| matches!(format, FileType::Messages(_)), advice)? {
            Some(FileType::Messages(format)) => Ok(Some(format)),
            _ => Ok(None),
        }
    }

    /// How to write messages. Where nothing says which format, it is that of `fallback`, and so is the compression.
    pub(crate) fn message_options(&self, fallback: OutputOptions) -> Result<OutputOptions> {
        let options = self.message_format()?.map_or(fallback, OutputOptions::new);
        self.refuse_unused_printing(options.format().into())?;
        let compression = self.compression_or(options.compression())?;
        Ok(options.with_compression(compression).with_text(self.text).with_json(self.json))
    }

    /// Parquet or Arrow, if that was set, the name suggests it, or the destination is a folder.
    #[cfg(feature = "arrow")]
    pub(crate) fn table_format(&self) -> Result<Option<FileType>> {
        let format = match (self.file_type, self.suggested_format()) {
            (Some(format), _) => format,
            (None, Some(suggested)) if suggested.is_table() => suggested,
            (None, _) if self.is_folder() => FileType::Parquet,
            (None, _) => return Ok(None),
        };
        if !format.is_table() {
            return Ok(None);
        }
        if self.compression.is_some() || self.suggested_compression() != Compression::None {
            let error = Error::unsupported("tables are not written under gzip or zlib");
            return Err(error.with_hint("Parquet is compressed with Snappy inside"));
        }
        self.refuse_compression()?;
        self.refuse_unused_printing(format)?;
        Ok(Some(format))
    }

    /// Fails if a printing option would do nothing in `format`.
    pub(crate) fn refuse_unused_printing(&self, format: FileType) -> Result<()> {
        if format != FileType::TEXT && self.text.is_for_people() {
            let reason = format!("brief values and UTF-8 are options for text format, and the output is {format}");
            let error = Error::unsupported(reason);
            return Err(error.with_advice(Advice::WriteTextOrRows));
        }
        // JSON always shows what an Any holds, so no option of text format is lost on it.
        if format.is_json() {
            return Ok(());
        }
        if self.json.with_single_line(false) != json::PrintOptions::new() {
            let error = Error::unsupported(format!("options for JSON are set, and the output is {format}"));
            return Err(error.with_advice(Advice::WriteJson));
        }
        if format != FileType::TEXT && self.text != text::PrintOptions::new() {
            let error = Error::unsupported(format!("options for text are set, and the output is {format}"));
            return Err(error.with_advice(Advice::WriteText));
        }
        Ok(())
    }
}

const PIPE_TO_COMPRESSOR: &str = "pipe the output to a compressor";

fn wrong_compression(path: &Path) -> Error {
    Error::unsupported("this command does not compress as this name suggests").in_file(path)
}

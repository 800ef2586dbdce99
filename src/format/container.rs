//! The ways that messages are stored.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use crate::error::{Error, Result, named};
use crate::records::{Compression, Framing};
use crate::tf::model::WARMUP_FILE;

/// How messages are written down, apart from compression.
///
/// It displays as a short name, and parses from that.
///
/// ```
/// use tfreflect::input::Format;
///
/// assert_eq!(Format::for_path("train-00000-of-00008.gz"), Some(Format::TfRecord));
/// assert_eq!("jsonl".parse::<Format>()?, Format::JsonLines);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// One message in protobuf's wire format.
    Binary,
    /// Text format. In a stream, a `# record N` line starts each message.
    Text,
    /// Protobuf's JSON mapping. A stream is written as JSON Lines.
    Json,
    /// A JSON message on each line.
    JsonLines,
    /// The wire format in hexadecimal digits. In a stream, a `# record N` line starts each message.
    Hex,
    /// TensorFlow's records.
    TfRecord,
    /// Messages that each follow their length as a varint.
    Delimited,
    /// A checkpoint, which holds tensors rather than messages. It cannot be written.
    Checkpoint,
    /// Messages in gRPC's frames, as the body of a call holds them.
    Grpc,
    /// Messages that each follow their length in 8 bytes, little-endian.
    Length64,
}

impl Format {
    /// The format that a file's name suggests, under any `.gz`, `.zz` or `.snappy`.
    pub fn for_path(path: impl AsRef<Path>) -> Option<Format> {
        let name = lowercase_name(path.as_ref());
        let name = COMPRESSED.iter().find_map(|(suffix, _)| name.strip_suffix(suffix)).unwrap_or(&name);
        let stem = without_shard_number(name);
        Some(match stem.rsplit_once('.').map_or("", |(_, suffix)| suffix) {
            "pb" | "binpb" | "bin" | "meta" => Format::Binary,
            "pbtxt" | "txtpb" | "textproto" | "prototxt" | "pbtext" | "txt" => Format::Text,
            "json" => Format::Json,
            "jsonl" | "ndjson" => Format::JsonLines,
            "hex" => Format::Hex,
            "tfrecord" | "tfrecords" | "tfrec" | "tfr" | "record" | "records" => Format::TfRecord,
            "delimited" => Format::Delimited,
            _ if name == WARMUP_FILE || name.starts_with("tfdbg_events.") => Format::TfRecord,
            _ if name.contains("tfevents") || stem.len() < name.len() => Format::TfRecord,
            _ => return None,
        })
    }

    /// How it frames its records, if it is binary records.
    pub fn framing(self) -> Option<Framing> {
        match self {
            Format::TfRecord => Some(Framing::TfRecord),
            Format::Delimited => Some(Framing::Delimited),
            Format::Grpc => Some(Framing::Grpc),
            Format::Length64 => Some(Framing::Length64),
            _ => None,
        }
    }

    /// Whether a message is held in the wire format as it is.
    pub fn is_binary(self) -> bool {
        !matches!(self, Format::Text | Format::Json | Format::JsonLines | Format::Hex)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Format::Binary => "binary",
            Format::Text => "text",
            Format::Json => "json",
            Format::JsonLines => "jsonl",
            Format::Hex => "hex",
            Format::TfRecord => "tfrecord",
            Format::Delimited => "delimited",
            Format::Checkpoint => "checkpoint",
            Format::Grpc => "grpc",
            Format::Length64 => "length64",
        })
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        use Format::*;
        named("format", name, [Binary, Text, Json, JsonLines, Hex, TfRecord, Delimited, Checkpoint, Grpc, Length64])
    }
}

const COMPRESSED: [(&str, Compression); 6] = [
    (".gz", Compression::Gzip),
    (".gzip", Compression::Gzip),
    (".zz", Compression::Zlib),
    (".zlib", Compression::Zlib),
    (".deflate", Compression::Zlib),
    (".snappy", Compression::HadoopSnappy),
];

impl Compression {
    /// The compression that a file's name suggests: `.gz`, `.zz`, `.zlib` or Hadoop's `.snappy`, before or after a
    /// shard's number.
    pub fn for_path(path: impl AsRef<Path>) -> Compression {
        let name = lowercase_name(path.as_ref());
        let found = COMPRESSED.iter().find(|(suffix, _)| without_shard_number(&name).ends_with(suffix));
        found.map_or(Compression::None, |&(_, compression)| compression)
    }
}

pub(crate) fn lowercase_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// `name` without a final `-00001-of-00008`.
fn without_shard_number(name: &str) -> &str {
    let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let stem = name.rsplit_once("-of-").filter(|(_, count)| is_number(count));
    stem.and_then(|(rest, _)| rest.rsplit_once('-'))
        .filter(|(_, index)| is_number(index))
        .map_or(name, |(stem, _)| stem)
}

/// How a file holds its messages. It displays as `binary`, `tfrecord-gzip` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Container {
    pub(crate) format: Format,
    pub(crate) compression: Compression,
    pub(crate) is_stream: bool,
}

impl Container {
    /// The format under any compression.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The compression of the whole file.
    pub fn compression(&self) -> Compression {
        self.compression
    }

    /// Whether it holds any number of records rather than one message.
    pub fn is_stream(&self) -> bool {
        self.is_stream
    }
}

impl fmt::Display for Container {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.compression {
            Compression::None => self.format.fmt(f),
            compression => f.pad(&format!("{}-{compression}", self.format)),
        }
    }
}

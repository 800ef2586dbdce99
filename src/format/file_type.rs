//! What a file's name promises of its contents.

use std::fmt;
use std::path::Path;

use super::container::Format;
use crate::records::Compression;

/// What a file is to hold, apart from compression: messages in some [`Format`], a table, tensors, or something else.
///
/// ```
/// use tfreflect::input::Format;
/// use tfreflect::output::FileType;
///
/// assert_eq!(FileType::for_path("train.tfrecord.gz"), Some(FileType::Messages(Format::TfRecord)));
/// assert_eq!(FileType::for_path("train.pq"), Some(FileType::Parquet));
/// assert_eq!(FileType::for_path("README"), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FileType {
    /// Messages, or with [`Format::Text`] and [`Format::Json`] any text or JSON.
    Messages(Format),
    /// A Parquet table: `.parquet`, `.pq`.
    Parquet,
    /// An Arrow IPC file or stream: `.arrow`, `.feather`, `.arrows`.
    Arrow,
    /// Comma-separated values: `.csv`.
    Csv,
    /// A drawing for Graphviz: `.dot`, `.gv`.
    Dot,
    /// One NumPy array: `.npy`.
    Npy,
    /// Any number of NumPy arrays: `.npz`.
    Npz,
    /// Any number of numeric tensors: `.safetensors`.
    Safetensors,
    /// A set of shards: `name@8`.
    Shards,
    /// Another well-known format, by its suffix. It may get a variant of its own in a later release.
    Other(&'static str),
    /// Flat JSON Lines: an object for each record, with a member for each feature. No suffix suggests it.
    Rows,
}

const OTHER_SUFFIXES: [&str; 18] = [
    "tsv", "png", "jpg", "jpeg", "svg", "pdf", "html", "xml", "yaml", "yml", "h5", "keras", "tflite", "onnx", "proto",
    "raw", "zip", "tar",
];
const OTHER_COMPRESSIONS: [&str; 7] = ["zst", "zstd", "xz", "bz2", "lz4", "sz", "br"];

impl FileType {
    pub(crate) const TEXT: FileType = FileType::Messages(Format::Text);
    pub(crate) const JSON: FileType = FileType::Messages(Format::Json);
    pub(crate) const JSON_LINES: FileType = FileType::Messages(Format::JsonLines);

    /// What the name of `path` suggests, under any compression's suffix. The file is not looked at.
    pub fn for_path(path: impl AsRef<Path>) -> Option<Self> {
        let path = path.as_ref();
        let is_compressed = Compression::for_path(path) != Compression::None || names_other_compression(path);
        let inner = if is_compressed { Path::new(path.file_stem()?) } else { path };
        if inner.to_string_lossy().rsplit_once('@').is_some_and(|(_, count)| count.parse::<u32>().is_ok()) {
            return Some(FileType::Shards);
        }
        FileType::for_suffix(&lowercase_suffix(inner)).or_else(|| Format::for_path(path).map(FileType::Messages))
    }

    /// `None` for a suffix of messages, which is [`Format::for_path`]'s to tell.
    pub(crate) fn for_suffix(lowercase: &str) -> Option<Self> {
        Some(match lowercase {
            "parquet" | "pq" => FileType::Parquet,
            "arrow" | "arrows" | "feather" => FileType::Arrow,
            "csv" => FileType::Csv,
            "dot" | "gv" => FileType::Dot,
            "npy" => FileType::Npy,
            "npz" => FileType::Npz,
            "safetensors" => FileType::Safetensors,
            _ => FileType::Other(OTHER_SUFFIXES.into_iter().find(|other| *other == lowercase)?),
        })
    }

    /// Whether it is Parquet or Arrow.
    pub(crate) fn is_table(self) -> bool {
        matches!(self, FileType::Parquet | FileType::Arrow)
    }

    /// Whether it is JSON or JSON Lines.
    #[doc(hidden)]
    pub fn is_json(self) -> bool {
        matches!(self, FileType::JSON | FileType::JSON_LINES)
    }
}

impl From<Format> for FileType {
    fn from(format: Format) -> Self {
        FileType::Messages(format)
    }
}

impl fmt::Display for FileType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            FileType::Messages(format) => return format.fmt(f),
            FileType::Parquet => "parquet",
            FileType::Arrow => "arrow",
            FileType::Csv => "csv",
            FileType::Rows => "rows",
            FileType::Dot => "dot",
            FileType::Npy => "npy",
            FileType::Npz => "npz",
            FileType::Safetensors => "safetensors",
            FileType::Shards => "shards",
            FileType::Other(suffix) => suffix,
        })
    }
}

/// Whether the suffix of `path` is that of a compression other than gzip and zlib.
pub(crate) fn names_other_compression(path: &Path) -> bool {
    OTHER_COMPRESSIONS.contains(&lowercase_suffix(path).as_str())
}

pub(crate) fn lowercase_suffix(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

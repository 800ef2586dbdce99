//! What a file's name promises of its contents.

use std::path::Path;

use tfreflect::arrow::TableFormat;
use tfreflect::input::Format;
use tfreflect::records::Compression;
use tfreflect::{Error, ErrorKind, Result};

/// Formats that some command writes, or that a user may hope that one does.
const OTHER_FORMATS: &str = "csv tsv dot npy npz safetensors png jpg jpeg svg pdf html xml yaml yml h5 keras tflite onnx \
    proto raw zip tar";
const OTHER_COMPRESSIONS: [&str; 7] = ["zst", "zstd", "xz", "bz2", "lz4", "sz", "br"];

/// The format that `path` suggests under any compression: a value of `--to`, `shards`, or the suffix itself.
pub fn suggested_format(path: &Path) -> Option<String> {
    let is_compressed = Compression::for_path(path) != Compression::None || has_other_compression(path);
    let inner = if is_compressed { Path::new(path.file_stem()?) } else { path };
    if inner.to_string_lossy().rsplit_once('@').is_some_and(|(_, count)| count.parse::<u32>().is_ok()) {
        return Some("shards".to_owned());
    }
    if let Some(table) = TableFormat::for_path(inner) {
        return Some(if table == TableFormat::Parquet { "parquet" } else { "arrow" }.to_owned());
    }
    match suffix(inner).as_str() {
        "gv" => Some("dot".to_owned()),
        known if OTHER_FORMATS.split_whitespace().any(|other| other == known) => Some(known.to_owned()),
        _ => Format::for_path(path).map(|format| format.to_string()),
    }
}

/// Fails if `path` suggests a compression, other than gzip or zlib for a command that `compresses`.
pub fn check_compression(path: &Path, compresses: bool) -> Result<()> {
    if has_other_compression(path) || !compresses && Compression::for_path(path) != Compression::None {
        let error = Error::new(ErrorKind::Unsupported, "this command does not compress as this name suggests");
        return Err(error.in_file(path).with_hint(if compresses {
            "use .gz or .zz"
        } else {
            "pipe the output to a compressor"
        }));
    }
    Ok(())
}

fn has_other_compression(path: &Path) -> bool {
    OTHER_COMPRESSIONS.contains(&suffix(path).as_str())
}

fn suffix(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

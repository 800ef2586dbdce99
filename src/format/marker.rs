//! The `# record N` line, which starts each message in a stream of text format or hex. To any other reader it is a
//! comment.

use std::io::{self, Write};
use std::path::Path;

use crate::error::Inert;

const MARKER: &str = "# record ";

/// Writes the whole line. It names `file` where a stream comes from several.
#[inline]
pub(crate) fn write_marker(number: u64, file: Option<&Path>, mut out: impl Write) -> io::Result<()> {
    out.write_all(MARKER.as_bytes())?;
    out.write_all(itoa::Buffer::new().format(number).as_bytes())?;
    if let Some(file) = file {
        write!(out, " of {}", Inert(&file.to_string_lossy()))?;
    }
    out.write_all(b"\n")
}

/// Whether `line` starts with `# record N`, and then ends or names a file.
pub(crate) fn is_marker(line: &[u8]) -> bool {
    let Some(rest) = line.strip_prefix(MARKER.as_bytes()) else { return false };
    let digits = rest.iter().take(16).take_while(|byte| byte.is_ascii_digit()).count();
    digits > 0 && matches!(rest[digits..], [b'\n' | b'\r', ..] | [b' ', b'o', b'f', b' ', ..])
}

//! The `# record N` line.

/// Starts each message in a stream of text format or hex. To any other reader it is a comment.
pub(crate) const MARKER: &str = "# record ";

/// Whether `line` starts with `# record N`, and then ends or names a file.
pub(crate) fn is_marker(line: &[u8]) -> bool {
    let Some(rest) = line.strip_prefix(MARKER.as_bytes()) else { return false };
    let digits = rest.iter().take(16).take_while(|byte| byte.is_ascii_digit()).count();
    digits > 0 && matches!(rest[digits..], [b'\n' | b'\r', ..] | [b' ', b'o', b'f', b' ', ..])
}

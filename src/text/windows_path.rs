//! A Windows path whose backslashes were read as escapes: `"C:\tf\new"` holds a tab and a line feed.

use crate::location::Location;
use crate::remark::{RemarkKind, Remarks};

/// Remarks on the string `value`, which had escapes, if it is meant as a path and has control characters.
pub(crate) fn note_escaped_path(field_name: &str, value: &[u8], remarks: &mut Remarks) {
    let was_separator = |byte: &u8| *byte == b'\\' || byte.is_ascii_control();
    let starts_as_path = match value {
        [drive, b':', next, ..] if drive.is_ascii_alphabetic() => was_separator(next),
        [b'.', b'.', next, ..] | [b'.', next, ..] => was_separator(next),
        // `\\server` has become `\server`.
        [b'\\', next, ..] => next.is_ascii_alphabetic(),
        _ => false,
    };
    let last_word = field_name.rsplit('_').next().unwrap_or_default();
    let is_for_paths = ["path", "paths", "dir", "directory", "logdir", "filename", "checkpoint"].contains(&last_word);
    if !starts_as_path && !is_for_paths {
        return;
    }
    // A separator has a name after it.
    let Some(pair) = value.windows(2).find(|pair| pair[0].is_ascii_control() && pair[1].is_ascii_alphanumeric()) else {
        return;
    };
    let what = match pair[0] {
        b'\t' => "a tab",
        b'\n' => "a newline",
        b'\r' => "a carriage return",
        _ => "a control character",
    };
    let text = format!(
        r"`{field_name}` looks like a Windows path, but holds {what}, since a backslash starts an escape; write `\\` or `/`"
    );
    remarks.note(RemarkKind::Doubt, text, Location::default);
}

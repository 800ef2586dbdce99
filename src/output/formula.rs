//! Text that a spreadsheet would run.

use std::borrow::Cow;

/// Whether a spreadsheet would run `cell` as a formula. An apostrophe before it stops that.
pub(crate) fn is_formula(cell: &str) -> bool {
    cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(['=', '+', '-', '@'])
}

/// Text from a file as one cell of CSV that a spreadsheet will only show.
///
/// It is quoted if any common separator would split it, and gets an apostrophe if it would run as a formula. Other
/// text is not copied.
///
/// ```
/// assert_eq!(tfreflect::output::inert_cell("=1+2"), r#""'=1+2""#);
/// ```
pub fn inert_cell(text: &str) -> Cow<'_, str> {
    if !is_formula(text) && !text.contains([',', ';', '"', '\n', '\r', '\t']) {
        return text.into();
    }
    String::from_utf8_lossy(&quoted_cell(text.as_bytes())).into_owned().into()
}

/// `text` in quotes, after an apostrophe if it would run as a formula.
pub(crate) fn quoted_cell(text: &[u8]) -> Vec<u8> {
    let is_formula = text.utf8_chunks().next().is_some_and(|start| is_formula(start.valid()));
    let doubled = text.split(|&byte| byte == b'"').collect::<Vec<_>>().join(&b"\"\""[..]);
    [if is_formula { &b"\"'"[..] } else { b"\"" }, &doubled, b"\""].concat()
}

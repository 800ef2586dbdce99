//! What can be said of a damaged message without its type.

use crate::error::{Error, ErrorKind};
use crate::format::{Container, Format};
use crate::input::detect::TextOutline;
use crate::limits::Limits;
use crate::wire::ends_inside_field;
use crate::{json, text};

/// The first mistake in text format or JSON. Prose has none: it is no text format at all.
pub(super) fn syntax_error(format: Format, message: &[u8], limits: &Limits) -> Option<Error> {
    let (error, _) = match format {
        Format::Text if TextOutline::starts_with_field(message) => text::syntax_error(message, limits)?,
        Format::Json | Format::JsonLines => json::syntax_error(message, limits)?,
        _ => return None,
    };
    Some(error).filter(Error::is_damage)
}

/// Gives a failure to parse the kind `Truncated`, if a file's only message ends too soon. A record that is framed whole
/// is malformed, however it ends: no more bytes could mend it.
pub(super) fn truncated_if_cut(container: Container, message: &[u8], limits: &Limits, error: Error) -> Error {
    if container.is_stream || error.kind() != ErrorKind::Malformed || !is_cut_off(container.format, message, limits) {
        return error;
    }
    let error = error.with_kind(ErrorKind::Truncated);
    if error.advice().is_some() { error } else { error.with_hint("the file may be cut off") }
}

/// Whether the first thing wrong with the form of `message` is that it ends.
fn is_cut_off(format: Format, message: &[u8], limits: &Limits) -> bool {
    let mistake = match format {
        Format::Binary => return ends_inside_field(message),
        Format::Text => text::syntax_error(message, limits),
        Format::Json => json::syntax_error(message, limits),
        _ => None,
    };
    mistake.is_some_and(|(_, is_at_end)| is_at_end)
}

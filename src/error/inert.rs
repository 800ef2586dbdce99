//! Text that a terminal only shows.

use std::borrow::Cow;
use std::fmt::{self, Write};

use crate::location::drives_terminals;

/// Text from a user's file inside an error or a remark, with nothing left in it that a terminal would act on.
pub(crate) struct Inert<'a>(pub(crate) &'a str);

impl fmt::Display for Inert<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&escape(self.0, &[], Notation::Rust))
    }
}

/// Text from a file or a file's name, as one line that a terminal will only show.
///
/// Control characters and the marks that reorder text become escapes that both JSON and text format read. Text that
/// has none is not copied.
///
/// ```
/// assert_eq!(tfreflect::output::inert_line("a\n\x1b[2J"), r"a\n\u001b[2J");
/// ```
pub fn inert_line(text: &str) -> Cow<'_, str> {
    escape(text, &[], Notation::Json)
}

/// Like [`inert_line`], but line ends and tabs stay.
pub fn inert_text(text: &str) -> Cow<'_, str> {
    escape(text, &['\n', '\t'], Notation::Json)
}

/// Data must read back as JSON or text format, and errors are released with Rust's escapes.
#[derive(Clone, Copy, PartialEq)]
enum Notation {
    /// `\u{1b}`.
    Rust,
    /// `\u001b`.
    Json,
}

fn escape<'t>(text: &'t str, spared: &[char], notation: Notation) -> Cow<'t, str> {
    let is_active = |character: char| drives_terminals(character) && !spared.contains(&character);
    if !text.contains(is_active) {
        return text.into();
    }
    let mut safe = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if !is_active(character) {
            safe.push(character);
        } else if notation == Notation::Rust || matches!(character, '\n' | '\t' | '\r') {
            safe.extend(character.escape_default());
        } else {
            let _ = write!(safe, "\\u{:04x}", u32::from(character));
        }
    }
    safe.into()
}

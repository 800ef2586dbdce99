//! The line of text that an error points into, with carets under the place.

use std::fmt;
use std::ops::Range;

use unicode_width::UnicodeWidthStr;

use super::inert::Inert;

/// Bytes shown on each side of the culprit: a whole file can be one line.
const CONTEXT: usize = 60;

#[derive(Clone)]
pub(super) struct Excerpt {
    pub(super) line: u64,
    pub(super) column: u64,
    before: String,
    culprit: String,
    after: String,
}

impl Excerpt {
    pub(super) fn new(source: &[u8], span: Range<usize>) -> Self {
        let (head, tail) = source.split_at(span.start.min(source.len()));
        let line_start = memchr::memrchr(b'\n', head).map_or(0, |at| at + 1);
        let before = &head[line_start..];
        let rest = &tail[..memchr::memchr2(b'\n', b'\r', tail).unwrap_or(tail.len())];
        let (culprit, after) = rest.split_at(span.len().min(rest.len()));
        Excerpt {
            line: memchr::memchr_iter(b'\n', head).count() as u64 + 1,
            column: before.iter().filter(|&&byte| byte & 0xc0 != 0x80).count() as u64 + 1,
            before: end_of(before),
            culprit: start_of(culprit),
            after: start_of(after),
        }
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Excerpt { before, culprit, after, .. } = self;
        let indent = " ".repeat(before.width());
        let carets = "^".repeat(culprit.width().max(1));
        write!(f, "  | {before}{culprit}{after}\n  | {indent}{carets}")
    }
}

fn start_of(text: &[u8]) -> String {
    if text.len() > CONTEXT { shown(&text[..CONTEXT]) + "…" } else { shown(text) }
}

fn end_of(text: &[u8]) -> String {
    if text.len() > CONTEXT { format!("…{}", shown(&text[text.len() - CONTEXT..])) } else { shown(text) }
}

fn shown(text: &[u8]) -> String {
    Inert(&String::from_utf8_lossy(text).replace('\t', " ")).to_string()
}

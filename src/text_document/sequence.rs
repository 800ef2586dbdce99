//! The fields of one message or the elements of one list, with the blanks, comments and separators around each.
//!
//! It knows nothing of types: it takes text out and puts text in, so that the lines around stay as they are.

use std::borrow::Cow;
use std::mem::{swap, take};
use std::ops::Range;

use super::style::Style;
use crate::text::{Written, runs_together};

/// What encloses a sequence.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Enclosure {
    /// Nothing. The text ends with a line end.
    File,
    Braces,
    Brackets,
}

/// The line on which a value starts.
#[derive(Clone, Copy, Default)]
pub(super) struct Line<'s> {
    pub(super) margin: &'s [u8],
    /// Whether no other field shares its lines.
    pub(super) is_own: bool,
}

/// The comments that go along when an element moves.
#[derive(Clone, Copy, Default)]
pub(super) struct Comments<'s> {
    above: &'s [u8],
    tail: &'s [u8],
}

/// One field or element. Its text in the file is these pieces in order.
#[derive(Default)]
struct Part<'s> {
    /// Whole lines that are about no one part: a file's header, the rest of the `{` line, all up to a blank line.
    apart: &'s [u8],
    /// The comment lines right above it.
    above: &'s [u8],
    indent: Cow<'s, [u8]>,
    /// The name and what follows it up to the value.
    head: &'s [u8],
    value: Cow<'s, [u8]>,
    /// The `,` or `;`, with all that lies before it.
    separator: &'s [u8],
    /// If it is the last on its line, the rest of that: blanks, a comment and the line end.
    tail: &'s [u8],
    starts_line: bool,
    margin: &'s [u8],
    is_removed: bool,
}

impl<'s> Part<'s> {
    fn has_own_line(&self) -> bool {
        self.starts_line && !self.tail.is_empty()
    }

    /// The `,` or `;` alone.
    fn mark(&self) -> &'s [u8] {
        &self.separator[self.separator.len().saturating_sub(1)..]
    }

    fn drop_mark(&mut self) {
        self.separator = &self.separator[..self.separator.len().saturating_sub(1)];
    }
}

/// How a new part joins those that are there.
#[derive(Clone, Copy, PartialEq)]
enum Placement {
    /// On lines of its own.
    Line,
    /// On a new line, which the closer then shares as it did the last one.
    Break,
    Inline,
}

pub(super) struct Sequence<'s> {
    enclosure: Enclosure,
    outer: Line<'s>,
    line_end: &'static [u8],
    parts: Vec<Part<'s>>,
    /// What follows the last part.
    closing: &'s [u8],
    /// The indentation of a part that starts a line.
    margin: Vec<u8>,
    has_own_lines: bool,
    /// Whether a separator stands between any two parts, and none after the last.
    is_separated: bool,
    /// Each with its gap: how many of the old parts precede it.
    added: Vec<(usize, Placement, Part<'s>)>,
}

impl<'s> Sequence<'s> {
    /// `written` are all that lie in `inside`.
    pub(super) fn new(
        source: &'s [u8],
        inside: Range<usize>,
        written: &[Written],
        enclosure: Enclosure,
        outer: Line<'s>,
        style: &Style<'s>,
    ) -> Self {
        let newline = style.newline();
        let mut parts: Vec<Part<'s>> = Vec::with_capacity(written.len());
        let mut at = inside.start;
        for (index, item) in written.iter().enumerate() {
            let (lines, indent) = split_after_last(&source[at..item.name.start], newline);
            let (apart, above) = lines.split_at(apart_length(lines, newline, (index == 0).then_some(enclosure)));
            let follows_line = parts.last().map_or(enclosure == Enclosure::File, |last| !last.tail.is_empty());
            let starts_line = follows_line || !lines.is_empty();
            let rest = &source[item.end..written.get(index + 1).map_or(inside.end, |next| next.name.start)];
            let tail = &rest[..memchr::memchr(newline, rest).map_or(0, |end| end + 1)];
            at = item.end + tail.len();
            parts.push(Part {
                apart,
                above,
                indent: indent.into(),
                head: &source[item.name.start..item.value.start],
                value: source[item.value.clone()].into(),
                separator: &source[item.value.end..item.end],
                tail,
                starts_line,
                margin: if starts_line { indent } else { parts.last().map_or(outer.margin, |last| last.margin) },
                is_removed: false,
            });
        }
        let margin = match parts.iter().find(|part| part.starts_line) {
            Some(part) => part.margin.to_vec(),
            None if enclosure == Enclosure::File => Vec::new(),
            None => [outer.margin, style.indent].concat(),
        };
        Sequence {
            enclosure,
            outer,
            line_end: style.line_end,
            closing: &source[at..inside.end],
            margin,
            has_own_lines: parts.iter().any(Part::has_own_line),
            is_separated: enclosure == Enclosure::Brackets || is_separated(written),
            parts,
            added: Vec::new(),
        }
    }

    pub(super) fn line(&self, index: usize) -> Line<'s> {
        Line { margin: self.parts[index].margin, is_own: self.parts[index].has_own_line() }
    }

    /// What the parts are indented by, beyond the line of their `{`.
    pub(super) fn indent(&self) -> Option<&'s [u8]> {
        let first = self.parts.iter().find(|part| part.starts_line).filter(|_| self.enclosure != Enclosure::File)?;
        first.margin.strip_prefix(self.outer.margin)
    }

    /// Whether it had parts and has lost them all.
    pub(super) fn is_emptied(&self) -> bool {
        !self.parts.is_empty() && self.added.is_empty() && self.parts.iter().all(|part| part.is_removed)
    }

    pub(super) fn replace_value(&mut self, index: usize, value: Vec<u8>) {
        self.parts[index].value = value.into();
    }

    pub(super) fn remove(&mut self, index: usize) {
        self.parts[index].is_removed = true;
    }

    /// Removes a part, and gives the comments that are plainly about it.
    pub(super) fn take_out(&mut self, index: usize) -> Comments<'s> {
        let part = &mut self.parts[index];
        part.is_removed = true;
        if !part.has_own_line() {
            return Comments::default();
        }
        Comments { above: take(&mut part.above), tail: if part.tail.contains(&b'#') { part.tail } else { b"" } }
    }

    /// The indentation of a part that is added at `gap`, unless that has to share a line.
    pub(super) fn margin_at(&self, gap: usize) -> Option<&[u8]> {
        let neighbour = self.parts.get(gap.saturating_sub(1)).filter(|part| part.starts_line);
        (self.placement(gap) != Placement::Inline).then(|| neighbour.map_or(&self.margin[..], |part| part.margin))
    }

    fn placement(&self, gap: usize) -> Placement {
        let is_line = match (self.parts.get(gap.saturating_sub(1)), self.enclosure) {
            (None, Enclosure::File) => true,
            (None, Enclosure::Braces) if self.outer.is_own => true,
            (None, _) => self.closing.contains(&self.newline()),
            (Some(first), _) if gap == 0 => first.starts_line && (first.has_own_line() || self.parts.len() == 1),
            (Some(last), _) if last.starts_line && last.tail.is_empty() && gap == self.parts.len() => {
                return Placement::Break;
            }
            (Some(last), _) => !last.tail.is_empty() && (self.has_own_lines || last.tail.contains(&b'#')),
        };
        if is_line { Placement::Line } else { Placement::Inline }
    }

    /// Puts `text` after the first `gap` old parts, and after what has been added there.
    pub(super) fn add(&mut self, gap: usize, text: Vec<u8>, comments: Comments<'s>) {
        let placement = self.placement(gap);
        let neighbour = self.parts.get(gap.saturating_sub(1));
        let is_tight = self.enclosure == Enclosure::Brackets
            && self.parts.get(1).is_some_and(|second| !second.starts_line && second.indent.is_empty());
        let space: &[u8] = if is_tight { b"" } else { b" " };
        // Messages that have blank lines between them get another.
        let is_spaced = placement == Placement::Line
            && gap > 1
            && text.contains(&self.newline())
            && neighbour.is_some_and(|part| !part.apart.is_empty() && part.value.contains(&self.newline()));
        let breaks_line = placement == Placement::Inline && !comments.above.is_empty();
        let part = Part {
            apart: if is_spaced || breaks_line { self.line_end } else { b"" },
            above: comments.above,
            indent: self.margin_at(gap).unwrap_or(space).to_vec().into(),
            value: text.into(),
            separator: neighbour.map_or(b"", Part::mark),
            tail: if comments.tail.is_empty() && placement == Placement::Line { self.line_end } else { comments.tail },
            ..Part::default()
        };
        self.added.push((gap, placement, part));
    }

    /// All that lies inside the enclosure.
    pub(super) fn finish(mut self) -> Vec<u8> {
        let mark = match self.enclosure {
            Enclosure::Brackets => b",",
            _ => self.parts.first().map_or(&b""[..], Part::mark),
        };
        let mut parts = self.merged();
        if self.is_separated {
            for (from_end, part) in parts.iter_mut().rev().filter(|part| !part.is_removed).enumerate() {
                if from_end == 0 {
                    part.drop_mark();
                } else if part.separator.is_empty() {
                    part.separator = mark;
                }
            }
        }
        let mut out = Vec::new();
        // A part that goes leaves its place on the line to the next.
        let mut vacant = None;
        for mut part in parts {
            out.extend_from_slice(part.apart);
            out.extend_from_slice(part.above);
            let indent = vacant.take().unwrap_or(take(&mut part.indent));
            if !part.is_removed {
                out.extend_from_slice(&indent);
                if runs_together(&out, if part.head.is_empty() { &part.value } else { part.head }) {
                    out.push(b' ');
                }
                for piece in [part.head, &part.value, part.separator, part.tail] {
                    out.extend_from_slice(piece);
                }
                continue;
            }
            if part.separator.contains(&b'#') {
                // Where commas start the lines, the comments before one may be about what follows.
                part.drop_mark();
                out.extend_from_slice(part.separator);
            }
            if part.tail.is_empty() {
                vacant = Some(indent);
            } else if !self.is_at_line_start(&out) {
                out.extend_from_slice(part.tail);
            }
        }
        match vacant {
            Some(indent) if self.is_at_line_start(&out) => out.extend([&indent, self.closing.trim_ascii()].concat()),
            _ => out.extend_from_slice(self.closing),
        }
        out
    }

    /// The old parts and the new in order, with the line ends shared out between them.
    fn merged(&mut self) -> Vec<Part<'s>> {
        self.added.sort_by_key(|&(gap, ..)| gap);
        if self.parts.is_empty() {
            self.open_up();
        }
        let first_placement = self.placement(0);
        let mut added = take(&mut self.added).into_iter().peekable();
        let mut merged: Vec<Part<'s>> = Vec::new();
        while let Some((.., part)) = added.next_if(|&(gap, ..)| gap == 0) {
            merged.push(part);
        }
        for (index, mut last) in take(&mut self.parts).into_iter().enumerate() {
            if let Some(first) = merged.first_mut().filter(|_| index == 0) {
                self.put_ahead(first, &mut last, first_placement);
            }
            while let Some((_, placement, mut part)) = added.next_if(|&(gap, ..)| gap == index + 1) {
                match placement {
                    Placement::Break if last.tail.is_empty() => last.tail = self.line_end,
                    Placement::Inline if part.tail.is_empty() && !last.tail.contains(&b'#') => {
                        part.tail = take(&mut last.tail);
                    }
                    _ => {}
                }
                merged.push(std::mem::replace(&mut last, part));
            }
            merged.push(last);
        }
        merged
    }

    /// Lets `new` take the place of `old` as the first part.
    fn put_ahead(&self, new: &mut Part<'s>, old: &mut Part<'s>, placement: Placement) {
        if placement == Placement::Inline {
            swap(&mut new.indent, &mut old.indent);
            if new.above.is_empty() {
                swap(&mut new.above, &mut old.above);
            }
        }
        if !old.apart.is_empty() {
            new.apart = take(&mut old.apart);
        }
    }

    /// Makes room between braces or brackets that hold nothing, or only comments.
    fn open_up(&mut self) {
        let (lines, last_line) = split_after_last(self.closing, self.newline());
        let Some((_, placement, first)) = self.added.first_mut() else { return };
        match (*placement, self.enclosure) {
            (Placement::Inline, Enclosure::Brackets) => first.indent = self.closing.into(),
            (Placement::Inline, _) => self.closing = b" ",
            (_, Enclosure::Braces) if lines.is_empty() => {
                first.apart = self.line_end;
                self.closing = self.outer.margin;
            }
            _ => {
                first.apart = lines;
                self.closing = last_line;
            }
        }
    }

    fn newline(&self) -> u8 {
        self.line_end[self.line_end.len() - 1]
    }

    fn is_at_line_start(&self, out: &[u8]) -> bool {
        out.last().map_or(self.enclosure == Enclosure::File, |&last| last == self.newline())
    }
}

/// Whether there are several, with a separator after each but the last.
fn is_separated(written: &[Written]) -> bool {
    let has_separator = |item: &Written| item.end > item.value.end;
    matches!(written, [others @ .., last] if !others.is_empty() && others.iter().all(has_separator) && !has_separator(last))
}

fn split_after_last(text: &[u8], newline: u8) -> (&[u8], &[u8]) {
    text.split_at(memchr::memrchr(newline, text).map_or(0, |at| at + 1))
}

/// How much of the `lines` before a part is [`Part::apart`]. A first part says what it is the first in.
fn apart_length(lines: &[u8], newline: u8, first_in: Option<Enclosure>) -> usize {
    let mut length = 0;
    let mut end = 0;
    for line in lines.split_inclusive(|&byte| byte == newline) {
        let is_first_line = end == 0;
        end += line.len();
        if line.trim_ascii().is_empty() || first_in == Some(Enclosure::File) || first_in.is_some() && is_first_line {
            length = end;
        }
    }
    length
}

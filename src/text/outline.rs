//! Where the fields and values of a text stand, one message at a time. The text is one that has parsed.

use std::borrow::Cow;
use std::ops::Range;

use super::cursor::{TextCursor, is_word};
use super::encoding::to_utf8;
use crate::error::Result;
use crate::limits::Limits;
use crate::schema::{FieldDef, Kind};
use crate::view::{Key, Raw};

/// A field as it is written, or an element in square brackets, whose name is empty.
#[derive(Clone)]
pub(crate) struct Written {
    pub(crate) name: Range<usize>,
    /// With its braces, brackets or quotes.
    pub(crate) value: Range<usize>,
    /// After its `,` or `;`, if it has one.
    pub(crate) end: usize,
}

impl Written {
    /// What lies between the braces or brackets of its value.
    pub(crate) fn inside(&self) -> Range<usize> {
        self.value.start + 1..self.value.end - 1
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Outline<'s> {
    cursor: TextCursor<'s>,
    limits: Limits,
}

impl<'s> Outline<'s> {
    pub(crate) fn new(source: &'s [u8], limits: Limits) -> Self {
        Outline { cursor: TextCursor::new(source), limits }
    }

    pub(crate) fn source(&self) -> &'s [u8] {
        self.cursor.source
    }

    pub(crate) fn text(&self, range: &Range<usize>) -> &'s [u8] {
        &self.cursor.source[range.clone()]
    }

    pub(crate) fn is_list(&self, written: &Written) -> bool {
        self.text(&written.value).starts_with(b"[")
    }

    pub(crate) fn is_message(&self, written: &Written) -> bool {
        matches!(self.text(&written.value), [b'{' | b'<', ..]) && !self.text(&written.value).starts_with(b"<<")
    }

    /// The fields of the message whose braces enclose `inside`.
    pub(crate) fn fields(&self, inside: Range<usize>) -> Result<Vec<Written>> {
        let mut cursor = self.cursor.moved_to(inside.start);
        let mut fields = Vec::new();
        loop {
            let first = cursor.peek();
            let start = cursor.at;
            if start >= inside.end {
                return Ok(fields);
            }
            if first == b'[' {
                cursor.bracketed_name()?;
            } else {
                cursor.word();
            }
            let name = start..cursor.at;
            cursor.eat(b':');
            fields.push(self.value_at(&mut cursor, Some(name))?);
        }
    }

    /// The elements of the list whose `[` comes just before `start`.
    pub(crate) fn elements(&self, start: usize) -> Result<Vec<Written>> {
        self.elements_at(&mut self.cursor.moved_to(start))
    }

    fn elements_at(&self, cursor: &mut TextCursor<'s>) -> Result<Vec<Written>> {
        let mut elements = Vec::new();
        while !cursor.eat(b']') {
            elements.push(self.value_at(cursor, None)?);
        }
        Ok(elements)
    }

    fn value_at(&self, cursor: &mut TextCursor<'s>, name: Option<Range<usize>>) -> Result<Written> {
        let first = cursor.peek();
        let start = cursor.at;
        match first {
            b'[' if name.is_some() => {
                cursor.at += 1;
                self.elements_at(cursor)?;
            }
            b'"' | b'\'' => cursor.at = self.pieces(start)?.last().map_or(start, |(piece, _)| piece.end),
            _ => cursor.skip_value(true, 0, &self.limits)?,
        }
        let value = start..cursor.at;
        let end = if cursor.eat(b',') || cursor.eat(b';') { cursor.at } else { value.end };
        Ok(Written { name: name.unwrap_or(start..start), value, end })
    }

    /// The adjacent literals from `start` on, each with its bytes.
    pub(crate) fn pieces(&self, start: usize) -> Result<Vec<(Range<usize>, Vec<u8>)>> {
        let mut cursor = self.cursor.moved_to(start);
        let mut pieces = Vec::new();
        while matches!(cursor.peek(), b'"' | b'\'') {
            let start = cursor.at;
            let mut bytes = Vec::new();
            cursor.literal(&mut bytes)?;
            pieces.push((start..cursor.at, bytes));
        }
        Ok(pieces)
    }

    /// A field's name, without any blanks between its brackets.
    pub(crate) fn name(&self, field: &Written) -> Result<Cow<'s, str>> {
        Ok(match self.text(&field.name) {
            [b'[', ..] => format!("[{}]", self.cursor.moved_to(field.name.start).bracketed_name()?).into(),
            word => String::from_utf8_lossy(word),
        })
    }

    /// Whether this is a value that its enum lacks, which lenient parsing passes over.
    pub(crate) fn is_skipped(&self, field: &FieldDef, written: &Written) -> bool {
        let Some(ty) = &field.enum_type else { return false };
        match self.text(&written.value) {
            [b'-' | b'0'..=b'9', ..] => {
                let number = self.cursor.moved_to(written.value.start).integer(Kind::Enum);
                !number.is_ok_and(|number| ty.admits(number as i32))
            }
            name => ty.number_of(name).is_none(),
        }
    }

    /// The key of a map's entry, if it is written. A string is read into `buffer`.
    pub(crate) fn key<'b>(&self, entry: &Written, kind: Kind, buffer: &'b mut Vec<u8>) -> Result<Option<Key<'b>>> {
        let fields = self.fields(entry.inside())?;
        let Some(key) = fields.iter().rfind(|field| self.text(&field.name) == b"key") else { return Ok(None) };
        let mut cursor = self.cursor.moved_to(key.value.start);
        let raw = match kind {
            Kind::String => {
                buffer.clear();
                cursor.string(buffer)?;
                Raw::Bytes(buffer)
            }
            Kind::Bool => Raw::Bits(cursor.boolean()?),
            _ => Raw::Bits(cursor.integer(kind)?),
        };
        Ok(Some(Key::new(kind, raw)))
    }
}

/// Whether a `#` stands outside the strings of `source`.
pub(crate) fn has_comments(source: &[u8]) -> bool {
    let Ok(text) = to_utf8(source) else { return false };
    let Some(last) = memchr::memrchr(b'#', &text) else { return false };
    let mut cursor = TextCursor::new(&text);
    let mut string = Vec::new();
    while cursor.at <= last {
        string.clear();
        let passed = match cursor.byte(cursor.at) {
            b'#' => return true,
            b'"' | b'\'' => cursor.literal(&mut string),
            b'<' if cursor.is_at_block() => cursor.string(&mut string),
            _ => {
                cursor.at += 1;
                Ok(())
            }
        };
        if passed.is_err() {
            break;
        }
    }
    false
}

/// Whether `next` would be read as a part of the value that `text` ends with.
pub(crate) fn runs_together(text: &[u8], next: &[u8]) -> bool {
    text.last().is_some_and(|&last| is_word(last) || last == b'.') && next.first().is_some_and(|&first| is_word(first))
}

//! The habits of a text, and new fields written in them.

use std::io;

use super::literal;
use crate::schema::{FieldDef, Kind};
use crate::text::{Outline, PrintOptions, Written, is_type_url};
use crate::view::{Document, Raw, View};

/// It starts as protoc's, and takes on what is seen on the way down to an edit.
#[derive(Clone, Copy)]
pub(super) struct Style<'s> {
    pub(super) line_end: &'static [u8],
    /// One level of indentation.
    pub(super) indent: &'s [u8],
    pub(super) expands_any: bool,
    /// Whether several scalars go in square brackets.
    pub(super) uses_lists: bool,
    before_scalar: &'static [u8],
    before_message: &'static [u8],
    braces: [u8; 2],
    /// What stands inside the braces of a message on one line.
    padding: &'static [u8],
    quote: u8,
    separator: &'static [u8],
    has_final_separator: bool,
}

impl<'s> Style<'s> {
    pub(super) fn of_file(source: &[u8]) -> Self {
        let line_end: &[u8] = match memchr::memchr(b'\n', source) {
            Some(at) if source[..at].ends_with(b"\r") => b"\r\n",
            None if source.contains(&b'\r') => b"\r",
            _ => b"\n",
        };
        Style {
            line_end,
            indent: b"  ",
            expands_any: memchr::memmem::find(source, b"[type.googleapis.com/").is_some(),
            uses_lists: false,
            before_scalar: b": ",
            before_message: b" ",
            braces: *b"{}",
            padding: b" ",
            quote: b'"',
            separator: b"",
            has_final_separator: false,
        }
    }

    /// The byte that ends a line.
    pub(super) fn newline(&self) -> u8 {
        self.line_end[self.line_end.len() - 1]
    }

    /// Takes on the habits of a message's fields. Where they disagree, the first counts.
    pub(super) fn learn_from_all(&mut self, outline: &Outline<'_>, fields: &[Written]) {
        for field in fields.iter().rev() {
            self.learn_from(outline, field);
        }
        if let [first, .., last] = fields {
            self.separator = match outline.text(&(first.value.end..first.end)) {
                [.., b','] => b",",
                [.., b';'] => b";",
                _ => b"",
            };
            self.has_final_separator = last.end > last.value.end;
        }
    }

    pub(super) fn learn_from(&mut self, outline: &Outline<'_>, written: &Written) {
        let value = outline.text(&written.value);
        let joint: &[u8] = match outline.text(&(written.name.end..written.value.start)) {
            b"" => b"",
            b":" => b":",
            b" : " => b" : ",
            other if other.trim_ascii_start().starts_with(b":") => b": ",
            _ => b" ",
        };
        let has_name = !written.name.is_empty();
        if outline.is_message(written) {
            self.braces = if value[0] == b'<' { *b"<>" } else { *b"{}" };
            if value.len() > 2 {
                self.padding = if value[1].is_ascii_whitespace() { b" " } else { b"" };
            }
            if has_name {
                self.before_message = joint;
            }
            return;
        }
        if has_name && joint.contains(&b':') {
            self.before_scalar = joint;
        }
        self.uses_lists |= outline.is_list(written);
        if let [quote @ (b'"' | b'\''), ..] = value.strip_prefix(b"[").unwrap_or(value).trim_ascii_start() {
            self.quote = *quote;
        }
    }

    /// `name: value`, where the value is written already.
    pub(super) fn named(&self, field: &FieldDef, value: &[u8]) -> Vec<u8> {
        let joint = if field.message.is_some() { self.before_message } else { self.before_scalar };
        [field.text_name().as_bytes(), joint, value].concat()
    }

    /// The fields that say all of `raw`, in a message at `depth`. Without a margin, each stays on one line.
    pub(super) fn fields(&self, field: &FieldDef, raw: Raw<'_>, margin: Option<&[u8]>, depth: u32) -> Vec<Vec<u8>> {
        let value = |raw| self.value(field, raw, margin, depth);
        let values: Vec<Vec<u8>> = match raw {
            Raw::List(list) => list.raw_iter().map(value).collect(),
            Raw::Map(map) => map.entries().map(|entry| value(Raw::Message(entry))).collect(),
            single => vec![value(single)],
        };
        if self.uses_lists && field.is_repeated() && field.message.is_none() {
            return vec![self.named(field, &[b"[", &values.join(&b", "[..])[..], b"]"].concat())];
        }
        values.iter().map(|value| self.named(field, value)).collect()
    }

    /// One value or element of `field`.
    pub(super) fn value(&self, field: &FieldDef, raw: Raw<'_>, margin: Option<&[u8]>, depth: u32) -> Vec<u8> {
        match raw {
            Raw::Message(view) => self.message(view, margin, depth + 1),
            Raw::Bytes(bytes) => literal::string(bytes, self.quote, field.kind == Kind::String),
            _ => literal::number(field, raw.bits()).into_bytes(),
        }
    }

    /// The fields of the message `view` at `depth`.
    pub(super) fn contents(&self, view: View<'_>, margin: Option<&[u8]>, depth: u32) -> Vec<Vec<u8>> {
        if self.expands_any
            && let Some((url, contents)) = expandable(view, depth)
        {
            let message = self.message(contents.view(), margin, depth + 1);
            return vec![[b"[", url.as_bytes(), b"]", self.before_message, &message].concat()];
        }
        let mut fields = Vec::new();
        for field in &view.def().fields {
            if let Some(raw) = written_value(view, field) {
                fields.extend(self.fields(field, raw, margin, depth));
            }
        }
        fields
    }

    fn message(&self, view: View<'_>, margin: Option<&[u8]>, depth: u32) -> Vec<u8> {
        let inner = margin.map(|margin| [margin, self.indent].concat());
        let fields = self.contents(view, inner.as_deref(), depth);
        let mut out = vec![self.braces[0]];
        for (index, field) in fields.iter().enumerate() {
            match &inner {
                Some(inner) => out.extend([self.line_end, inner].concat()),
                None => out.extend_from_slice(if index == 0 { self.padding } else { b" " }),
            }
            out.extend_from_slice(field);
            if index + 1 < fields.len() || self.has_final_separator {
                out.extend_from_slice(self.separator);
            }
        }
        match margin {
            Some(margin) => out.extend([self.line_end, margin].concat()),
            None => out.extend_from_slice(self.padding),
        }
        out.push(self.braces[1]);
        out
    }
}

/// What text format shows of a field. A map's entry always has both of its own.
pub(super) fn written_value<'v>(view: View<'v>, field: &FieldDef) -> Option<Raw<'v>> {
    if view.def().is_map_entry { Some(view.raw_or_default(field)) } else { view.raw(field) }
}

/// The URL and the contents of an `Any` at `depth`, if they can be written out and read back.
pub(super) fn expandable(view: View<'_>, depth: u32) -> Option<(&str, Document)> {
    let (url, def, bytes) = view.any_parts().filter(|parts| is_type_url(parts.0))?;
    let contents = view.parse_embedded(def?, bytes, depth + 1).ok()?;
    let lost = PrintOptions::new().write(contents.view(), io::sink()).ok()?;
    lost.is_empty().then_some((url, contents))
}

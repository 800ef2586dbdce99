//! The names in the start of some text format or JSON, and how well they fit a type.
//!
//! The parsers need a type and stop at the first error. This needs none and reads past mistakes, so that a file with
//! a typo still gets its type, and then the parser's message about the typo.

use super::evidence::{Evidence, EvidencePlace, worth};
use super::known;
use crate::schema::{FieldDef, Kind, MessageDef, Schema, Shape};
use crate::text::{line_end, without_bom};

/// Bounds on one outline.
const TOKENS: u32 = 20_000;
const DEPTH: u32 = 16;
const BYTES: usize = 256 << 10;

/// A message's fields. A list is its elements under the one name.
#[derive(Default)]
pub(in crate::input) struct TextOutline<'a> {
    fields: Vec<(&'a str, Content<'a>)>,
    /// Whether its end was reached.
    is_whole: bool,
}

enum Content<'a> {
    Quoted,
    Bare,
    Message(TextOutline<'a>),
    /// An empty list, or JSON's `null`.
    Nothing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum OutlineToken<'a> {
    Word(&'a [u8]),
    Quoted(&'a [u8]),
    Sign(u8),
}

struct OutlineLexer<'a> {
    rest: &'a [u8],
    line_end: u8,
    budget: u32,
    ahead: Option<OutlineToken<'a>>,
}

impl<'a> OutlineLexer<'a> {
    fn new(text: &'a [u8]) -> Self {
        let mut lexer = OutlineLexer { rest: without_bom(text), line_end: line_end(text), budget: TOKENS, ahead: None };
        lexer.next();
        lexer
    }

    fn next(&mut self) -> Option<OutlineToken<'a>> {
        let following = self.read();
        std::mem::replace(&mut self.ahead, following)
    }

    fn eat(&mut self, sign: u8) -> bool {
        self.ahead == Some(OutlineToken::Sign(sign)) && self.next().is_some()
    }

    fn split(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self.rest.split_at(length.min(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn line(&mut self) -> &'a [u8] {
        self.split(memchr::memchr(self.line_end, self.rest).map_or(usize::MAX, |end| end + 1))
    }

    fn read(&mut self) -> Option<OutlineToken<'a>> {
        self.budget = self.budget.checked_sub(1)?;
        self.rest = self.rest.trim_ascii_start();
        while self.rest.starts_with(b"#") {
            self.line();
            self.rest = self.rest.trim_ascii_start();
        }
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.+-/".contains(byte);
        Some(match *self.rest {
            [] => return None,
            [quote @ (b'"' | b'\''), ..] => {
                let mut end = 1;
                while let Some(&byte) = self.rest.get(end).filter(|&&byte| byte != quote && byte != b'\n') {
                    end += if byte == b'\\' { 2 } else { 1 };
                }
                let literal = self.split(end + 1);
                OutlineToken::Quoted(&literal[1..end.min(literal.len())])
            }
            [b'<', b'<', ..] => {
                let terminator = self.line()[2..].trim_ascii();
                while !self.rest.is_empty() && !self.line().starts_with(terminator) {}
                OutlineToken::Quoted(b"")
            }
            [first, ..] if is_in_word(&first) => {
                OutlineToken::Word(self.split(self.rest.iter().take_while(|b| is_in_word(b)).count()))
            }
            _ => OutlineToken::Sign(self.split(1)[0]),
        })
    }
}

impl<'a> TextOutline<'a> {
    pub(super) fn of(text: &'a [u8], is_json: bool) -> Self {
        let mut lexer = OutlineLexer::new(&text[..text.len().min(BYTES)]);
        if is_json && !lexer.eat(b'{') {
            return TextOutline::default();
        }
        let mut outline = TextOutline::fields(&mut lexer, is_json, 0);
        outline.is_whole |= !is_json && lexer.budget > 0 && text.len() <= BYTES;
        outline
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.fields.iter().any(|(own, _)| *own == name)
    }

    /// Whether `text` starts as a field of text format does.
    pub(in crate::input) fn starts_with_field(text: &[u8]) -> bool {
        let mut lexer = OutlineLexer::new(text);
        matches!(lexer.next(), Some(OutlineToken::Word([first, ..])) if first.is_ascii_alphabetic())
            && matches!(lexer.next(), Some(OutlineToken::Sign(b':' | b'{' | b'<' | b'[')))
    }

    fn fields(lexer: &mut OutlineLexer<'a>, is_json: bool, depth: u32) -> Self {
        let mut outline = TextOutline::default();
        if depth == DEPTH {
            lexer.budget = 0;
            lexer.ahead = None;
        }
        while let Some(token) = lexer.next() {
            let name = match token {
                OutlineToken::Sign(b'}' | b'>') if depth > 0 || is_json => {
                    return TextOutline { is_whole: true, ..outline };
                }
                OutlineToken::Word(name) => name,
                OutlineToken::Quoted(name) if is_json => name,
                // An extension, or the contents of an `Any`.
                OutlineToken::Sign(b'[') if matches!(lexer.next(), Some(OutlineToken::Word(_))) && lexer.eat(b']') => {
                    b"["
                }
                _ => continue,
            };
            if !lexer.eat(b':') && !matches!(lexer.ahead, Some(OutlineToken::Sign(b'{' | b'<' | b'['))) {
                continue;
            }
            let name = std::str::from_utf8(name).unwrap_or_default();
            let is_list = lexer.eat(b'[');
            outline.fields.push((name, TextOutline::content(lexer, is_json, depth)));
            while is_list && lexer.eat(b',') {
                outline.fields.push((name, TextOutline::content(lexer, is_json, depth)));
            }
        }
        outline
    }

    fn content(lexer: &mut OutlineLexer<'a>, is_json: bool, depth: u32) -> Content<'a> {
        if lexer.eat(b'{') || lexer.eat(b'<') {
            return Content::Message(TextOutline::fields(lexer, is_json, depth + 1));
        }
        let content = match lexer.ahead {
            Some(OutlineToken::Word(b"null")) if is_json => Content::Nothing,
            Some(OutlineToken::Word(_)) => Content::Bare,
            Some(OutlineToken::Quoted(_)) => Content::Quoted,
            _ => return Content::Nothing,
        };
        lexer.next();
        content
    }

    pub(super) fn weigh(&self, schema: &Schema, def: &MessageDef, is_json: bool, evidence: &mut Evidence) {
        Weigher { schema, is_json, evidence }.message(self, def, EvidencePlace::ROOT);
    }
}

struct Weigher<'a> {
    schema: &'a Schema,
    is_json: bool,
    evidence: &'a mut Evidence,
}

impl Weigher<'_> {
    fn message(&mut self, outline: &TextOutline<'_>, def: &MessageDef, place: EvidencePlace) {
        let mut absent = known::essential_fields(def).to_vec();
        let mut last: (&str, Option<&FieldDef>) = ("", None);
        for &(name, ref content) in outline.fields.iter().filter(|(name, _)| !name.starts_with('[')) {
            if self.evidence.is_hopeless() {
                return;
            }
            if name != last.0 {
                let exact = def.fields.iter().find(|field| self.is_name_of(field, name));
                last = (name, exact.or_else(|| def.fields.iter().find(|field| is_typo(name, &field.name))));
            }
            let is_retired = || def.reserved_names.iter().any(|reserved| reserved == name);
            match last.1 {
                Some(field) if self.is_name_of(field, name) => {
                    absent.retain(|&number| number != field.number);
                    self.value(field, content, place.child(field.number), worth::NAME);
                }
                _ if is_retired() => {}
                Some(field) => {
                    absent.retain(|&number| number != field.number);
                    self.evidence.note(place.child(name), worth::ODD);
                    self.value(field, content, place.child(field.number), worth::FIT);
                }
                None => {
                    self.evidence.note(place.child(name), -worth::NAME);
                    self.evidence.has_stray_root |= place == EvidencePlace::ROOT;
                }
            }
        }
        // Files that people write leave out much, but not what they are about.
        if place == EvidencePlace::ROOT && outline.is_whole {
            for number in absent {
                self.evidence.note(place.child(number), worth::UNKNOWN);
            }
        }
    }

    fn is_name_of(&self, field: &FieldDef, name: &str) -> bool {
        if self.is_json { field.json_name == name || field.name == name } else { field.text_name() == name }
    }

    /// Notes `credit` if the content is of the field's kind.
    fn value(&mut self, field: &FieldDef, content: &Content<'_>, place: EvidencePlace, credit: i32) {
        let is_text = matches!(field.kind, Kind::String | Kind::Bytes);
        let worth = match (content, field.message.map(|id| self.schema.def(id))) {
            (Content::Nothing, _) => credit,
            (_, Some(def)) if self.is_json && has_own_json(def) => credit,
            (Content::Message(entries), Some(entry)) if self.is_json && field.shape == Shape::Map => {
                for (value, (_, content)) in entry.fields.last().into_iter().cycle().zip(&entries.fields) {
                    self.value(value, content, place.child(value.number), 0);
                }
                credit
            }
            (Content::Message(inner), Some(def)) => {
                self.message(inner, def, place);
                credit
            }
            (Content::Quoted, None) if is_text || self.is_json => credit,
            (Content::Bare, None) if !is_text => credit,
            (Content::Quoted | Content::Bare, None) => worth::ODD,
            _ => worth::WRONG,
        };
        self.evidence.note(place, worth);
    }
}

/// Whether `written` is `name` with one slip, or in camelCase.
fn is_typo(written: &str, name: &str) -> bool {
    let letters = |name| str::bytes(name).filter(|&byte| byte != b'_').map(|byte| byte.to_ascii_lowercase());
    let shares_an_end = written.bytes().next() == name.bytes().next() || written.bytes().last() == name.bytes().last();
    let is_near = shares_an_end && name.len() > 3 && written.len().abs_diff(name.len()) <= 1;
    letters(written).eq(letters(name)) || is_near && strsim::osa_distance(written, name) == 1
}

fn has_own_json(def: &MessageDef) -> bool {
    let Some(name) = def.full_name.strip_prefix("google.protobuf.") else { return false };
    name.ends_with("Value") || ["Any", "Struct", "Duration", "Timestamp", "FieldMask"].contains(&name)
}

//! JSON's syntax, and what to say when it is wrong.

use std::borrow::Cow;
use std::ops::Range;

use super::number::is_number;
use crate::error::{Error, Result};
use crate::limits::Limits;

/// A position in JSON text. A copy looks ahead.
#[derive(Clone, Copy)]
pub(super) struct JsonLexer<'a> {
    source: &'a str,
    at: usize,
}

/// A value that is neither an object nor an array.
pub(super) enum JsonScalar<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    String(Cow<'a, str>),
}

/// An object or array that is being read.
#[derive(Clone, Copy)]
pub(super) struct Brackets {
    start: usize,
    closer: u8,
    is_empty: bool,
}

/// A name in an object.
pub(super) struct Name<'a> {
    pub(super) text: Cow<'a, str>,
    pub(super) span: Range<usize>,
}

/// The first mistake that no type would accept, and whether it is that the text ends.
pub(crate) fn syntax_error(json: &[u8], limits: &Limits) -> Option<(Error, bool)> {
    let mut lexer = match JsonLexer::new(crate::text::without_bom(json)) {
        Ok(lexer) => lexer,
        Err(error) => return Some((error, str::from_utf8(json).is_err_and(|error| error.error_len().is_none()))),
    };
    if let Err(error) = lexer.skip_value(limits) {
        let is_at_end = lexer.peek().is_none() || lexer.at + lexer.word().len() == lexer.source.len();
        return Some((error, is_at_end));
    }
    Some((lexer.end().err()?, false))
}

impl<'a> JsonLexer<'a> {
    pub(super) fn new(source: &'a [u8]) -> Result<Self> {
        match simdutf8::compat::from_utf8(source) {
            Ok(source) => Ok(JsonLexer { source, at: 0 }),
            Err(error) => Err(Error::malformed("the JSON is not valid UTF-8")
                .with_hint("save it as UTF-8")
                .at_text(source, error.valid_up_to()..error.valid_up_to() + 1)),
        }
    }

    /// The first byte of the next token.
    #[inline]
    pub(super) fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.source.as_bytes().get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Where the next token starts.
    #[inline]
    pub(super) fn start(&mut self) -> usize {
        self.peek();
        self.at
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let is_there = self.peek() == Some(byte);
        self.at += usize::from(is_there);
        is_there
    }

    #[inline]
    pub(super) fn eat_null(&mut self) -> bool {
        let is_there = self.peek() == Some(b'n') && self.word() == "null";
        self.at += if is_there { 4 } else { 0 };
        is_there
    }

    /// The number or bare word that starts here.
    #[inline]
    fn word(&self) -> &'a str {
        let rest = &self.source[self.at..];
        let is_part = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.' | b'_');
        &rest[..rest.bytes().take_while(is_part).count()]
    }

    /// Enters the object or array that `opener` starts. `wanted` names it in an error.
    #[inline]
    pub(super) fn open(&mut self, opener: u8, wanted: impl FnOnce() -> String) -> Result<Brackets> {
        if !self.eat(opener) {
            return Err(self.unexpected(&wanted()));
        }
        Ok(Brackets { start: self.at - 1, closer: if opener == b'{' { b'}' } else { b']' }, is_empty: true })
    }

    /// Moves to the next member or element, or past the end.
    #[inline]
    pub(super) fn has_next(&mut self, brackets: &mut Brackets) -> Result<bool> {
        if self.eat(brackets.closer) {
            return Ok(false);
        }
        let end_of_last = self.at;
        let is_separated = std::mem::take(&mut brackets.is_empty) || self.eat(b',');
        match self.peek() {
            Some(byte) if is_separated && byte != brackets.closer => Ok(true),
            _ => Err(self.bad_separator(*brackets, end_of_last)),
        }
    }

    #[cold]
    fn bad_separator(&mut self, Brackets { start, closer, .. }: Brackets, comma: usize) -> Error {
        let what = if closer == b'}' { "object" } else { "array" };
        let closer = char::from(closer);
        let expected = format!("`,` or `{closer}`");
        match self.peek().map(char::from) {
            None => {
                let error = Error::malformed(format!("the text ends before this {what} is closed"));
                self.point(error.with_hint(format!("add the missing `{closer}`")), start..start + 1)
            }
            Some(found) if found == closer => {
                let error = Error::malformed(format!("JSON allows no comma before `{closer}`"));
                self.point(error.with_hint("remove it"), comma..comma + 1)
            }
            Some(']' | '}' | ':') => {
                let line = self.source[..start].matches('\n').count() + 1;
                self.unexpected(&expected).with_hint(format!("the {what} from line {line} may lack its `{closer}`"))
            }
            Some('"' | '{' | '[' | '-' | '0'..='9') => self.unexpected(&expected).with_hint("add a comma before it"),
            Some(_) => self.unexpected(&expected),
        }
    }

    /// The next member's name, with its colon read.
    #[inline]
    pub(super) fn next_name(&mut self, brackets: &mut Brackets) -> Result<Option<Name<'a>>> {
        if !self.has_next(brackets)? {
            return Ok(None);
        }
        let name = self.quoted("a name in double quotes")?;
        if !self.eat(b':') {
            return Err(self.unexpected("`:`"));
        }
        Ok(Some(name))
    }

    /// A string, where nothing else will do.
    #[inline]
    pub(super) fn quoted(&mut self, wanted: &str) -> Result<Name<'a>> {
        if self.peek() != Some(b'"') {
            return Err(self.unexpected(wanted));
        }
        let start = self.at;
        Ok(Name { text: self.string()?, span: start..self.at })
    }

    /// `None`, with nothing read, if something else comes next.
    #[inline]
    pub(super) fn scalar(&mut self) -> Result<Option<JsonScalar<'a>>> {
        if self.peek() == Some(b'"') {
            return Ok(Some(JsonScalar::String(self.string()?)));
        }
        let word = self.word();
        let scalar = match word {
            "null" => JsonScalar::Null,
            "true" => JsonScalar::Bool(true),
            "false" => JsonScalar::Bool(false),
            _ if is_number(word) => JsonScalar::Number(word),
            _ => return Ok(None),
        };
        self.at += word.len();
        Ok(Some(scalar))
    }

    fn string(&mut self) -> Result<Cow<'a, str>> {
        let start = self.at;
        let mut unescaped = String::new();
        self.at += 1;
        loop {
            let rest = &self.source[self.at..];
            let run = &rest[..memchr::memchr2(b'"', b'\\', rest.as_bytes()).unwrap_or(rest.len())];
            // Without an early exit, this loop vectorises.
            if run.len() == rest.len() || run.bytes().fold(false, |any, byte| any | (byte < b' ')) {
                let error = self.bad_string(start, run);
                // To the end of the text, if that is what ends the string.
                self.at += run.bytes().take_while(|&byte| byte >= b' ').count();
                return Err(error);
            }
            self.at += run.len() + 1;
            if rest.as_bytes()[run.len()] == b'"' {
                return Ok(if unescaped.is_empty() { run.into() } else { (unescaped + run).into() });
            }
            unescaped.push_str(run);
            unescaped.push(self.escape()?);
        }
    }

    #[cold]
    fn bad_string(&self, start: usize, run: &str) -> Error {
        let at = run.bytes().position(|byte| byte < b' ').unwrap_or(run.len());
        let (error, span) = match run.as_bytes().get(at) {
            None | Some(b'\n' | b'\r') => {
                let hint = if run[..at].contains(['“', '”']) {
                    "replace the typographic quote with a plain `\"`"
                } else {
                    "add the closing `\"`, or write a line break as `\\n`"
                };
                (Error::malformed("this string is not closed on its line").with_hint(hint), start..self.at + at)
            }
            Some(byte) => (
                Error::malformed("a string holds a control character")
                    .with_hint(format!("write it as `\\u{byte:04x}`")),
                self.at + at..self.at + at + 1,
            ),
        };
        self.point(error, span)
    }

    /// What follows a backslash.
    fn escape(&mut self) -> Result<char> {
        let start = self.at - 1;
        let letter = self.source[self.at..].chars().next();
        self.at += letter.map_or(0, char::len_utf8);
        let (found, hint) = match letter {
            Some(same @ ('"' | '\\' | '/')) => return Ok(same),
            Some('b') => return Ok('\x08'),
            Some('f') => return Ok('\x0c'),
            Some('n') => return Ok('\n'),
            Some('r') => return Ok('\r'),
            Some('t') => return Ok('\t'),
            Some('u') => (self.code_point(), "`\\u` takes four hex digits, and surrogates come in pairs"),
            _ => (None, "write a backslash as `\\\\`"),
        };
        found.ok_or_else(|| self.since(start, Error::malformed("this is not an escape of JSON").with_hint(hint)))
    }

    fn code_point(&mut self) -> Option<char> {
        let first = self.code_unit()?;
        char::from_u32(first.into()).or_else(|| {
            self.at += self.source[self.at..].starts_with("\\u").then_some(2)?;
            char::decode_utf16([first, self.code_unit()?]).next()?.ok()
        })
    }

    fn code_unit(&mut self) -> Option<u16> {
        let digits = self.source.get(self.at..self.at + 4)?;
        let unit = digits.chars().try_fold(0, |unit, digit| Some(unit << 4 | digit.to_digit(16)? as u16))?;
        self.at += 4;
        Some(unit)
    }

    /// Checks one value and moves past it. Its type is not known, so two brackets count as one level: a list of messages.
    pub(super) fn skip_value(&mut self, limits: &Limits) -> Result<()> {
        let mut open = Vec::new();
        loop {
            limits.check_depth((open.len() / 2) as u32).map_err(|error| self.since(self.at, error))?;
            match self.peek() {
                Some(opener @ (b'{' | b'[')) => open.push(self.open(opener, String::new)?),
                _ => drop(self.scalar()?.ok_or_else(|| self.unexpected("a value"))?),
            }
            loop {
                let Some(brackets) = open.last_mut() else { return Ok(()) };
                let is_object = brackets.closer == b'}';
                if if is_object { self.next_name(brackets)?.is_some() } else { self.has_next(brackets)? } {
                    break;
                }
                open.pop();
            }
        }
    }

    pub(super) fn end(&mut self) -> Result<()> {
        let Some(extra) = self.peek() else { return Ok(()) };
        let error = self.unexpected("the end of the text");
        Err(match extra {
            b'{' => error.with_hint("read several messages as JSON Lines, one on each line"),
            b'}' | b']' | b',' => error.with_hint("a bracket too many has closed the message early"),
            _ => error,
        })
    }

    pub(super) fn point(&self, error: Error, span: Range<usize>) -> Error {
        error.at_text(self.source.as_bytes(), span)
    }

    /// Points at what has been read since `start`.
    pub(super) fn since(&self, start: usize, error: Error) -> Error {
        self.point(error, start..self.at)
    }

    /// Goes back to the token at `start`, to say that it is not what was `wanted`.
    #[cold]
    pub(super) fn unexpected_at(&mut self, start: usize, wanted: &str) -> Error {
        self.at = start;
        self.unexpected(wanted)
    }

    #[cold]
    pub(super) fn unexpected(&mut self, wanted: &str) -> Error {
        let start = self.start();
        let Some(first) = self.source[start..].chars().next() else {
            let end = self.source.trim_end().len();
            return self.point(Error::malformed(format!("expected {wanted}, but the text ends")), end..end);
        };
        let word = self.word();
        let mut ahead = *self;
        let (found, end, hint) = match ahead.scalar() {
            Ok(Some(JsonScalar::String(_))) => ("a string".to_owned(), ahead.at, None),
            Ok(Some(JsonScalar::Number(_))) => ("a number".to_owned(), ahead.at, None),
            Ok(Some(_)) => (format!("`{word}`"), ahead.at, None),
            _ if word.is_empty() => (format!("`{first}`"), start + first.len_utf8(), hint_for_mark(first)),
            _ => (format!("`{word:.40}`"), start + word.len(), Some(hint_for_word(word))),
        };
        let error = self.point(Error::malformed(format!("expected {wanted}, but found {found}")), start..end);
        match hint {
            Some(hint) => error.with_hint(hint),
            None => error,
        }
    }
}

fn hint_for_mark(mark: char) -> Option<&'static str> {
    Some(match mark {
        '“' | '”' | '„' | '‘' | '’' | '«' | '»' => "replace the typographic quote with a plain `\"`",
        '\'' => "JSON's strings take double quotes",
        '/' | '#' => "JSON has no comments",
        '−' | '–' | '—' => "replace the dash with a plain `-`",
        '\u{200b}' | '\u{feff}' => "remove this invisible character",
        _ if mark.is_whitespace() => "replace it with a plain space",
        _ => return None,
    })
}

fn hint_for_word(word: &str) -> &'static str {
    match word.to_ascii_lowercase().trim_start_matches('-') {
        "true" | "false" | "null" | "none" => "JSON has `true`, `false` and `null`, in lower case",
        "nan" | "inf" | "infinity" => "write \"NaN\", \"Infinity\" or \"-Infinity\", with the quotes",
        word if word.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') => "put it in double quotes",
        _ => "JSON's numbers look like 0, -12, 0.5 and 1e-7",
    }
}

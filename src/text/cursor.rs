//! A place in text: blanks, names and punctuation, and the errors for finding something else.

use std::ops::Range;

use crate::error::Error;

static IS_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut at = 0;
    while at < 256 {
        table[at] = (at as u8).is_ascii_alphanumeric() || at as u8 == b'_';
        at += 1;
    }
    table
};

#[inline(always)]
pub(super) fn is_word(byte: u8) -> bool {
    IS_WORD[usize::from(byte)]
}

fn is_url_byte(byte: u8) -> bool {
    is_word(byte) || b"-.~!$&()*+,;=%/".contains(&byte)
}

/// Whether `url` can stand in brackets as the name of an `Any`'s contents.
pub(crate) fn is_type_url(url: &str) -> bool {
    let is_escape = |after: &str| after.as_bytes().get(..2).is_some_and(|pair| pair.iter().all(u8::is_ascii_hexdigit));
    url.bytes().all(is_url_byte) && url.find('/').is_some_and(|at| at > 0) && url.split('%').skip(1).all(is_escape)
}

/// What ends a comment: a line feed, or a carriage return in a text that has no line feed.
pub(crate) fn line_end(source: &[u8]) -> u8 {
    if memchr::memchr(b'\n', source).is_some() { b'\n' } else { b'\r' }
}

#[derive(Clone, Copy)]
pub(super) struct TextCursor<'s> {
    pub(super) source: &'s [u8],
    pub(super) at: usize,
    /// Where an escape began in the last string that had any, or 0.
    pub(super) last_escape: usize,
    line_end: u8,
}

impl<'s> TextCursor<'s> {
    pub(super) fn new(source: &'s [u8]) -> Self {
        TextCursor { source, at: 0, last_escape: 0, line_end: line_end(source) }
    }

    pub(super) fn moved_to(self, at: usize) -> Self {
        TextCursor { at, ..self }
    }

    /// Zero past the end. A real zero is an error wherever it stands.
    #[inline(always)]
    pub(super) fn byte(&self, at: usize) -> u8 {
        self.source.get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub(super) fn rest(&self) -> &'s [u8] {
        self.source.get(self.at..).unwrap_or_default()
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.at >= self.source.len()
    }

    /// Moves past blanks and comments, and gives the byte that follows them.
    #[inline(always)]
    pub(super) fn peek(&mut self) -> u8 {
        loop {
            match self.byte(self.at) {
                byte @ (b'$'.. | b'"') => return byte,
                b' ' => self.at += 1,
                b'\n' => {
                    self.at += 1;
                    if let Some(chunk) = self.rest().first_chunk() {
                        let others = u128::from_le_bytes(*chunk) ^ u128::from_le_bytes([b' '; 16]);
                        self.at += others.trailing_zeros() as usize / 8;
                    }
                }
                b'\t' | b'\r' | 0x0b | 0x0c => self.at += 1,
                b'#' => self.at += memchr::memchr2(self.line_end, 0, self.rest()).unwrap_or(self.rest().len()),
                byte => return byte,
            }
        }
    }

    #[inline(always)]
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.at += 1;
        }
        found
    }

    /// The `,` or `;` that may follow a field.
    #[inline(always)]
    pub(super) fn eat_separator(&mut self) {
        if matches!(self.peek(), b',' | b';') {
            self.at += 1;
        }
    }

    /// Takes the letters, digits and underscores that are right here.
    #[inline(always)]
    pub(super) fn word(&mut self) -> &'s [u8] {
        let rest = self.rest();
        let length = rest.iter().position(|&byte| !is_word(byte)).unwrap_or(rest.len());
        self.at += length;
        &rest[..length]
    }

    /// Takes `word` if it is right here, and whole.
    #[inline(always)]
    pub(super) fn eat_word(&mut self, word: &[u8]) -> bool {
        let found = !is_word(self.byte(self.at + word.len())) && self.rest().starts_with(word);
        if found {
            self.at += word.len();
        }
        found
    }

    /// Takes `[an.extension]` or `[a/type.Url]`, and gives the inside without its blanks.
    pub(super) fn bracketed_name(&mut self) -> Result<String, Error> {
        let start = self.at;
        let mut name = String::new();
        self.at += 1;
        while is_url_byte(self.peek()) {
            name.push(self.byte(self.at).into());
            self.at += 1;
        }
        if name.is_empty() || !self.eat(b']') {
            return Err(self.expected(if name.is_empty() { "the name of an extension or a type URL" } else { "`]`" }));
        }
        let is_identifier = |part: &str| part.bytes().all(is_word) && part.starts_with(|c: char| !c.is_ascii_digit());
        let type_name = name.rsplit('/').next().unwrap_or(&name);
        if !type_name.split('.').all(is_identifier) || name.contains('/') && !is_type_url(&name) {
            return Err(self.since(start, Error::malformed("this is neither the name of an extension nor a type URL")));
        }
        Ok(name)
    }

    /// Takes `{` or `<`, and gives the byte that will close it.
    #[inline(always)]
    pub(super) fn open_brace(&mut self) -> Option<u8> {
        let closer = match self.peek() {
            b'{' => b'}',
            b'<' => b'>',
            _ => return None,
        };
        self.at += 1;
        Some(closer)
    }

    /// After an element of a list: takes `,` or `]`, and says whether the list goes on.
    #[inline(always)]
    pub(super) fn list_goes_on(&mut self) -> Result<bool, Error> {
        match self.peek() {
            byte @ (b',' | b']') => {
                self.at += 1;
                Ok(byte == b',')
            }
            _ => Err(self.expected("`,` or `]`")),
        }
    }

    /// Points `error` at what was taken since `start`.
    #[cold]
    pub(super) fn since(&self, start: usize, error: Error) -> Error {
        error.at_text(self.source, start..self.at)
    }

    /// The error for finding what is here in place of `what`.
    #[cold]
    pub(super) fn expected(&self, what: &str) -> Error {
        let span = self.token();
        let token = &self.source[span.clone()];
        let shown = String::from_utf8_lossy(&token[..token.len().min(40)]);
        let found = match shown.chars().next() {
            None => "the end of the text".to_owned(),
            Some('"' | '\'') => "a string".to_owned(),
            Some(char::REPLACEMENT_CHARACTER | '\0'..' ' | '\x7f') => format!("the byte {:#04x}", token[0]),
            Some(c) if is_invisible(c) => format!("the character U+{:04X}", u32::from(c)),
            Some(_) => format!("`{shown}`"),
        };
        let error = Error::malformed(format!("expected {what}, found {found}")).at_text(self.source, span);
        match shown.chars().next() {
            Some('“' | '”' | '„' | '‘' | '’' | '‚' | '«' | '»') => error.with_hint(TYPOGRAPHIC_QUOTE),
            Some('–' | '—' | '−') => error.with_hint("that is a typographic dash: write a plain `-`"),
            Some(c) if is_invisible(c) => error.with_hint("it only looks blank: put a plain space in its place"),
            Some('/') => error.with_hint("comments start with `#`"),
            Some('=') => error.with_hint("write `:` between a name and its value"),
            Some(char::REPLACEMENT_CHARACTER | '\0'..' ') => error.with_hint("this may be binary, not text"),
            _ => error,
        }
    }

    /// The word, number or character that is here.
    fn token(&self) -> Range<usize> {
        let start = self.at.min(self.source.len());
        let rest = self.rest();
        let length = match rest.iter().take(200).take_while(|&&byte| is_word(byte) || byte == b'.').count() {
            0 => rest[..rest.len().min(4)]
                .utf8_chunks()
                .next()
                .map_or(0, |chunk| chunk.valid().chars().next().map_or(1, char::len_utf8)),
            length => length,
        };
        start..start + length
    }

    /// The error for text that ends inside the message opened at `brace`.
    #[cold]
    pub(super) fn never_closed(&self, brace: usize) -> Error {
        let (brace, hint) = match self.outdented_brace() {
            Some(brace) => (brace, "going by the indentation, this is the one that lacks its `}`"),
            None if self.byte(brace) == b'<' => (brace, "add the missing `>`"),
            None => (brace, "add the missing `}`, or see whether the file was cut off"),
        };
        let error = Error::malformed(format!("the text ends before this `{}` is closed", char::from(self.byte(brace))));
        error.with_hint(hint).at_text(self.source, brace..brace + 1)
    }

    /// The first `{` that ends a line, and whose `}` starts a line that is indented less.
    fn outdented_brace(&self) -> Option<usize> {
        let mut open = Vec::new();
        let mut start = 0;
        for line in self.source.split(|&byte| byte == b'\n') {
            let indent = line.len() - line.trim_ascii_start().len();
            match line.trim_ascii() {
                [b'#', ..] => {}
                [b'}', .., b'{'] => {}
                [b'}', ..] => match open.pop()? {
                    (brace, opened_at) if indent < opened_at => return Some(brace),
                    _ => {}
                },
                [.., b'{'] => open.push((start + line.trim_ascii_end().len() - 1, indent)),
                _ => {}
            }
            start += line.len() + 1;
        }
        None
    }
}

pub(super) const TYPOGRAPHIC_QUOTE: &str = "replace the typographic quote with a plain `\"`";

fn is_invisible(c: char) -> bool {
    !c.is_ascii() && (c.is_whitespace() || matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}'))
}

//! Reads string literals.

use std::hint::select_unpredictable;

use super::cursor::{TYPOGRAPHIC_QUOTE, TextCursor, is_word};
use crate::error::{Error, Result};

/// The quoted literal at `at`, and the offset after it.
pub(crate) fn read_string(source: &[u8], at: usize) -> Result<(Vec<u8>, usize)> {
    let mut cursor = TextCursor::new(source).moved_to(at);
    let mut bytes = Vec::new();
    if !matches!(cursor.byte(at), b'"' | b'\'') {
        return Err(cursor.expected("a string in quotes"));
    }
    cursor.literal(&mut bytes)?;
    Ok((bytes, cursor.at))
}

/// What `\` and one character stand for; zero for the other escapes.
static SHORT_ESCAPES: [u8; 256] = {
    let names = b"abfnrtv\\?'\"";
    let values = b"\x07\x08\x0c\n\r\t\x0b\\?'\"";
    let mut table = [0; 256];
    let mut at = 0;
    while at < names.len() {
        table[names[at] as usize] = values[at];
        at += 1;
    }
    table
};

impl TextCursor<'_> {
    /// Appends a string value: adjacent literals, or one of TensorFlow's `<<END` blocks.
    #[inline]
    pub(super) fn string(&mut self, out: &mut Vec<u8>) -> Result<()> {
        match self.peek() {
            b'"' | b'\'' => {}
            b'<' if self.is_at_block() => return self.block(out),
            byte if is_word(byte) => return Err(self.expected("a string").with_hint("put it in quotes")),
            _ => return Err(self.expected("a string")),
        }
        loop {
            self.literal(out)?;
            if !matches!(self.peek(), b'"' | b'\'') {
                return Ok(());
            }
        }
    }

    pub(super) fn is_at_block(&self) -> bool {
        self.rest().starts_with(b"<<")
    }

    #[inline]
    pub(super) fn literal(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let start = self.at;
        let quote = self.byte(self.at);
        self.at += 1;
        loop {
            let plain = plain_length(self.rest(), quote);
            out.extend_from_slice(&self.rest()[..plain]);
            self.at += plain;
            match self.byte(self.at) {
                b'\\' => {
                    self.escape(out)?;
                    while self.escaped_run(quote, out) {}
                }
                byte if byte == quote => {
                    self.at += 1;
                    return Ok(());
                }
                _ => return Err(self.unclosed_string(start)),
            }
        }
    }

    /// Decodes a stretch of escaped binary, such as a tensor's contents, where no branch on the form of the next byte
    /// could be predicted. Says whether there may be more.
    fn escaped_run(&mut self, quote: u8, out: &mut Vec<u8>) -> bool {
        const RUN: usize = 64;
        let Some(window) = self.rest().first_chunk::<{ 4 * RUN + 4 }>() else { return false };
        let mut decoded = [0; RUN];
        let mut count = 0;
        let mut at = 0;
        while count < RUN {
            let word = u32::from_le_bytes(std::array::from_fn(|i| window[at % (4 * RUN) + i]));
            let first = word as u8;
            let is_octal = word & 0xf8f8_fcff == 0x3030_305c;
            let octal = ((word >> 2) & 0xc0 | (word >> 13) & 0x38 | (word >> 24) & 7) as u8;
            let plain = select_unpredictable(is_octal, b' ', first);
            if (plain == b'\\') | (plain == quote) | (plain <= b'\n') {
                decoded[count] = SHORT_ESCAPES[(word >> 8) as usize & 0xff];
                if plain != b'\\' || decoded[count] == 0 {
                    break;
                }
                at += 2;
            } else {
                decoded[count] = select_unpredictable(is_octal, octal, first);
                at += select_unpredictable(is_octal, 4, 1);
            }
            count += 1;
        }
        out.extend_from_slice(&decoded[..count]);
        self.at += at;
        count == RUN && at > RUN
    }

    fn escape(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let start = self.at;
        self.last_escape = start;
        let letter = self.byte(self.at + 1);
        self.at += if matches!(letter, b'0'..=b'7') { 1 } else { 2 };
        let byte = match letter {
            b'0'..=b'7' => self.code(8, 1, 3),
            b'x' | b'X' => self.code(16, 1, 2),
            b'u' | b'U' => {
                let length = if letter == b'u' { 4 } else { 8 };
                let code = self.code(16, length, length).ok_or_else(|| self.bad_escape(start))?;
                let character = char::from_u32(code).ok_or_else(|| {
                    let error = Error::malformed(format!("U+{code:04X} is not a character"));
                    self.since(start, error.with_hint("write one past U+FFFF as `\\U` and eight digits, not as a pair"))
                })?;
                out.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
                return Ok(());
            }
            _ => Some(SHORT_ESCAPES[usize::from(letter)].into()).filter(|&byte| byte != 0),
        };
        out.push(byte.ok_or_else(|| self.bad_escape(start))? as u8);
        Ok(())
    }

    /// Takes from `least` to `most` digits.
    #[inline]
    fn code(&mut self, radix: u32, least: usize, most: usize) -> Option<u32> {
        let digits = self.rest().iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
        let (code, count) = digits.fold((0, 0), |(code, count), digit| (code * radix + digit, count + 1));
        self.at += count;
        (count >= least).then_some(code)
    }

    #[cold]
    fn bad_escape(&self, start: usize) -> Error {
        self.since(start, Error::malformed("this is not an escape").with_hint("write a backslash itself as `\\\\`"))
    }

    #[cold]
    fn unclosed_string(&self, start: usize) -> Error {
        if self.rest().starts_with(&[0]) {
            let error = Error::malformed("a string holds a zero byte").with_hint("write it as `\\000`");
            return error.at_text(self.source, self.at..self.at + 1);
        }
        let error = Error::malformed("the string does not end on its line");
        let find = |quote: &str| memchr::memmem::rfind(&self.source[start..self.at], quote.as_bytes());
        match ["”", "“", "’", "‘"].into_iter().find_map(find) {
            Some(at) => error.with_hint(TYPOGRAPHIC_QUOTE).at_text(self.source, start + at..start + at + "”".len()),
            None => self.since(start, error.with_hint("add the closing quote, and write a line break as `\\n`")),
        }
    }

    /// The lines after `<<END`, as they are, up to one that starts with `END`.
    fn block(&mut self, out: &mut Vec<u8>) -> Result<()> {
        let start = self.at;
        let mut lines = self.rest().split(|&byte| byte == b'\n');
        let opener = lines.next().unwrap_or_default();
        let marker = opener[2..].trim_ascii_end();
        self.at += opener.len() + 1;
        for (index, line) in lines.enumerate().take_while(|_| !marker.is_empty()) {
            if line.starts_with(marker) {
                self.at += marker.len();
                return Ok(());
            }
            if index > 0 {
                out.push(b'\n');
            }
            out.extend_from_slice(line.strip_suffix(b"\r").unwrap_or(line));
            self.at += line.len() + 1;
        }
        let error = Error::malformed("the multi-line string never ends");
        let hint = "end it with a line that starts with the word after `<<`";
        Err(error.with_hint(hint).at_text(self.source, start..start + opener.len()))
    }
}

/// The bytes before the first `quote`, backslash, line feed or zero.
#[inline(always)]
fn plain_length(bytes: &[u8], quote: u8) -> usize {
    const ONES: u64 = 0x0101_0101_0101_0101;
    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        // The lowest bit that this sets is in the first byte that equals `byte`.
        let matching = |byte: u8| {
            let difference = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
            difference.wrapping_sub(ONES) & !difference
        };
        let found = (matching(quote) | matching(b'\\') | matching(b'\n') | matching(0)) & ONES << 7;
        if found != 0 {
            return 8 * index + found.trailing_zeros() as usize / 8;
        }
    }
    8 * words.len() + tail.iter().take_while(|byte| ![quote, b'\\', b'\n', 0].contains(byte)).count()
}

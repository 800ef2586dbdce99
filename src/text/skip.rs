//! Passes over a field that the schema lacks, or a text of no known type, checking only its syntax.

use super::cursor::{TextCursor, is_word};
use super::encoding::without_bom;
use crate::error::{Error, Result};
use crate::limits::Limits;

/// The first mistake that no type would accept, and whether it is that the text ends.
pub(crate) fn syntax_error(text: &[u8], limits: &Limits) -> Option<(Error, bool)> {
    let mut cursor = TextCursor::new(without_bom(text));
    loop {
        cursor.peek();
        if cursor.is_at_end() {
            return None;
        }
        if let Err(error) = cursor.skip_name().and_then(|()| cursor.skip_field(0, limits)) {
            return Some((error, cursor.is_at_end()));
        }
    }
}

impl TextCursor<'_> {
    /// All that follows the name of a field in a message at `depth`.
    pub(super) fn skip_field(&mut self, depth: u32, limits: &Limits) -> Result<()> {
        let has_colon = self.eat(b':');
        if !self.eat(b'[') {
            self.skip_value(has_colon, depth, limits)?;
        } else if !self.eat(b']') {
            self.skip_value(has_colon, depth, limits)?;
            while self.list_goes_on()? {
                self.skip_value(has_colon, depth, limits)?;
            }
        }
        self.eat_separator();
        Ok(())
    }

    pub(super) fn skip_value(&mut self, has_colon: bool, depth: u32, limits: &Limits) -> Result<()> {
        match self.peek() {
            b'{' | b'<' if !self.is_at_block() => self.skip_message(depth + 1, limits),
            _ if !has_colon => Err(self.expected("`:` or `{`")),
            b'"' | b'\'' | b'<' => self.string(&mut Vec::new()),
            b'a'..=b'z' | b'A'..=b'Z' | b'_' => {
                self.word();
                Ok(())
            }
            b'-' | b'.' | b'0'..=b'9' => self.skip_number(),
            _ => Err(self.expected("a value")),
        }
    }

    fn skip_message(&mut self, depth: u32, limits: &Limits) -> Result<()> {
        let brace = self.at;
        let closer = self.open_brace().unwrap_or(b'}');
        limits.check_depth(depth).map_err(|error| self.since(brace, error))?;
        while !self.eat(closer) {
            if self.is_at_end() {
                return Err(self.never_closed(brace));
            }
            self.skip_name()?;
            self.skip_field(depth, limits)?;
        }
        Ok(())
    }

    fn skip_name(&mut self) -> Result<()> {
        match self.peek() {
            b'[' => drop(self.bracketed_name()?),
            byte if is_word(byte) => drop(self.word()),
            _ => return Err(self.expected("the name of a field")),
        }
        Ok(())
    }

    /// An integer of any size and radix, or a float.
    fn skip_number(&mut self) -> Result<()> {
        let mut integer = *self;
        integer.eat(b'-');
        integer.peek();
        let is_integer = match integer.word() {
            [b'0', b'x' | b'X', digits @ ..] => !digits.is_empty() && digits.iter().all(u8::is_ascii_hexdigit),
            [b'0', digits @ ..] => digits.iter().all(|digit| matches!(digit, b'0'..=b'7')),
            _ => false,
        };
        if is_integer && integer.byte(integer.at) != b'.' {
            *self = integer;
            return Ok(());
        }
        self.double().map(drop)
    }
}

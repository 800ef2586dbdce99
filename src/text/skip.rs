//! Passes over a field that the schema lacks, checking only its syntax.

use super::cursor::{TextCursor, is_word};
use crate::error::Result;
use crate::limits::Limits;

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
            match self.peek() {
                b'[' => drop(self.bracketed_name()?),
                byte if is_word(byte) => drop(self.word()),
                _ if self.is_at_end() => return Err(self.never_closed(brace)),
                _ => return Err(self.expected("the name of a field")),
            }
            self.skip_field(depth, limits)?;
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

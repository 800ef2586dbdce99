//! Reads numbers and bools.

use super::cursor::{TextCursor, is_word};
use crate::error::{Error, Result};
use crate::schema::Kind;

/// Those that a double holds exactly.
const POWERS_OF_TEN: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
    1e21, 1e22,
];

/// This many decimal digits always fit in 64 bits.
const SAFE_DIGITS: usize = 19;

impl TextCursor<'_> {
    /// Takes a `-` and the blanks after it, without a branch on the sign.
    #[inline(always)]
    fn sign(&mut self) -> bool {
        let is_negative = self.peek() == b'-';
        self.at += usize::from(is_negative);
        self.peek();
        is_negative
    }

    /// Takes decimal digits onto `value`, which may wrap, and counts them.
    #[inline(always)]
    fn digits(&mut self, value: &mut u64) -> usize {
        const SCALES: [u64; 9] = [1, 10, 100, 1000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000];
        let start = self.at;
        // Eight at a time, so that no branch depends on the length.
        if let Some(chunk) = self.rest().first_chunk() {
            let word = u64::from_le_bytes(*chunk) ^ 0x3030_3030_3030_3030;
            let count =
                ((word.wrapping_add(0x7676_7676_7676_7676) | word) & 0x8080_8080_8080_8080).trailing_zeros() / 8;
            let word = word.unbounded_shl(64 - 8 * count);
            let word = (word.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
            let word = (word.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
            *value = value.wrapping_mul(SCALES[count as usize]).wrapping_add(word.wrapping_mul(10_000 << 32 | 1) >> 32);
            self.at += count as usize;
        }
        while let digit @ b'0'..=b'9' = self.byte(self.at) {
            *value = value.wrapping_mul(10).wrapping_add((digit - b'0').into());
            self.at += 1;
        }
        self.at - start
    }

    #[inline(always)]
    fn ends_number(&self) -> bool {
        !is_word(self.byte(self.at)) && self.byte(self.at) != b'.'
    }

    /// An integer in decimal, hexadecimal or octal, as the bits of a field of this kind.
    #[inline(always)]
    pub(super) fn integer(&mut self, kind: Kind) -> Result<u64> {
        self.peek();
        let start = self.at;
        let is_negative = self.sign();
        let first = self.at;
        let mut magnitude = 0;
        let count = self.digits(&mut magnitude);
        if !(1..=SAFE_DIGITS).contains(&count) || (self.byte(first) == b'0') & (count > 1) || !self.ends_number() {
            self.at = first;
            magnitude = self.unusual_integer(start, kind)?;
        }
        let most = match kind {
            Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => i64::MAX as u64 + u64::from(is_negative),
            _ if kind.is_signed() => i32::MAX as u64 + u64::from(is_negative),
            _ if is_negative => return Err(self.out_of_range(start, kind)),
            Kind::Uint64 | Kind::Fixed64 => u64::MAX,
            Kind::Bool => 1,
            _ => u32::MAX.into(),
        };
        if magnitude > most {
            return Err(self.out_of_range(start, kind));
        }
        Ok(if is_negative { magnitude.wrapping_neg() } else { magnitude })
    }

    #[cold]
    fn unusual_integer(&mut self, start: usize, kind: Kind) -> Result<u64> {
        let before = *self;
        let (digits, radix) = match self.word() {
            [b'0', b'x' | b'X', digits @ ..] => (digits, 16),
            digits @ [b'0', ..] => (digits, 8),
            digits => (digits, 10),
        };
        if digits.is_empty() || !digits.iter().all(|&digit| char::from(digit).is_digit(radix)) || !self.ends_number() {
            let error = before.not_a_number("an integer");
            let is_bad_octal = radix == 8 && self.ends_number() && digits.iter().all(u8::is_ascii_digit);
            return Err(if is_bad_octal { error.with_hint("a leading 0 means octal") } else { error });
        }
        u64::from_str_radix(&String::from_utf8_lossy(digits), radix).map_err(|_| self.out_of_range(start, kind))
    }

    #[cold]
    fn out_of_range(&self, start: usize, kind: Kind) -> Error {
        let (least, most) = kind.integer_range().map_or((0, 1), |range| range.into_inner());
        let error = Error::mismatch(format!("the number is out of range for {kind}"));
        self.since(start, error.with_hint(format!("it must be from {least} to {most}")))
    }

    #[cold]
    pub(super) fn not_a_number(&self, what: &str) -> Error {
        let error = self.expected(what);
        if matches!(self.byte(self.at), b'"' | b'\'') { error.with_hint("leave out the quotes") } else { error }
    }

    /// A float is read as a double and then rounded again, as protoc does.
    #[inline(always)]
    pub(super) fn float(&mut self) -> Result<u32> {
        /// Halfway from the largest float to 2^128, which protoc rounds down.
        const LAST_FINITE: f64 = 3.402_823_567_797_336_6e38;
        let value = self.double()?;
        let magnitude = match value.abs() {
            LAST_FINITE => f32::MAX.to_bits(),
            magnitude if magnitude.is_nan() => 0x7fc0_0000,
            magnitude => (magnitude as f32).to_bits(),
        };
        Ok(magnitude | u32::from(value.is_sign_negative()) << 31)
    }

    #[inline(always)]
    pub(super) fn double(&mut self) -> Result<f64> {
        let sign = u64::from(self.sign()) << 63;
        Ok(f64::from_bits(self.magnitude()?.to_bits() | sign))
    }

    #[inline(always)]
    fn magnitude(&mut self) -> Result<f64> {
        let start = self.at;
        let mut mantissa = 0;
        let mut decimals = 0;
        let whole = self.digits(&mut mantissa);
        if self.byte(self.at) == b'.' {
            self.at += 1;
            decimals = self.digits(&mut mantissa);
        }
        if whole + decimals == 0 {
            self.at = start;
            return self.named_float();
        }
        let mut is_sound = whole < 2 || self.byte(start) != b'0';
        let mut is_short = whole + decimals <= SAFE_DIGITS;
        let mut power = -(decimals as i64);
        if self.byte(self.at) | 0x20 == b'e' {
            let sign = self.byte(self.at + 1);
            let mut exponent = 0;
            self.at += 1 + usize::from(matches!(sign, b'+' | b'-'));
            let count = self.digits(&mut exponent);
            (is_sound, is_short) = (is_sound && count > 0, is_short && count < 4);
            power += i64::from(exponent as u16) * if sign == b'-' { -1 } else { 1 };
        }
        let end = self.at;
        self.at += usize::from(self.byte(end) | 0x20 == b'f');
        let value = match POWERS_OF_TEN.get(power.unsigned_abs() as usize) {
            _ if !is_sound || !self.ends_number() => None,
            // Both operands are exact, so the one rounding is the right one.
            Some(scale) if is_short && mantissa < 1 << 53 => {
                Some(if power < 0 { mantissa as i64 as f64 / scale } else { mantissa as i64 as f64 * scale })
            }
            _ => std::str::from_utf8(&self.source[start..end]).ok().and_then(|text| text.parse().ok()),
        };
        value.ok_or_else(|| self.moved_to(start).expected("a decimal number"))
    }

    #[cold]
    fn named_float(&mut self) -> Result<f64> {
        let before = *self;
        match &self.word().to_ascii_lowercase()[..] {
            b"inf" | b"infinity" => Ok(f64::INFINITY),
            b"nan" => Ok(f64::from_bits(0x7ff8 << 48)),
            _ => Err(before.not_a_number("a number")),
        }
    }

    #[inline]
    pub(super) fn boolean(&mut self) -> Result<u64> {
        if self.peek().is_ascii_digit() {
            return self.integer(Kind::Bool);
        }
        let before = *self;
        match self.word() {
            b"true" | b"True" | b"t" => Ok(1),
            b"false" | b"False" | b"f" => Ok(0),
            _ => Err(before.not_a_number("`true` or `false`")),
        }
    }
}

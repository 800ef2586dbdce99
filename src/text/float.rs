//! Floats as `protoc` prints them: C's `%.6g` where that reads back the same, else `%.9g`; for doubles 15 and 17.

use std::hint::select_unpredictable;

use super::output::{ASCII_ZEROS, EIGHT_DIGITS, TextOutput, eight_digits};

static POWERS_OF_FIVE: [u128; 56] = {
    let mut powers = [1; 56];
    let mut at = 1;
    while at < powers.len() {
        powers[at] = powers[at - 1] * 5;
        at += 1;
    }
    powers
};

/// A positive normal number: `mantissa × 2^exponent`, where the mantissa has exactly `width` bits.
#[derive(Clone, Copy)]
struct Binary {
    mantissa: u64,
    exponent: i32,
    width: u32,
}

/// `digits` has `precision` digits, and the first stands for `10^exponent`.
#[derive(Clone, Copy)]
struct Decimal {
    digits: u64,
    precision: u32,
    exponent: i32,
}

impl TextOutput<'_> {
    #[inline(always)]
    pub(super) fn float(&mut self, value: f32) {
        match self.room(32).first_chunk_mut().and_then(|room| usual_float(value, room)) {
            Some(size) => self.advance(size),
            None => self.any_float(value),
        }
    }

    #[inline(never)]
    fn any_float(&mut self, value: f32) {
        if self.sign_or_all(value.into(), 1e6) {
            return;
        }
        let value = value.abs();
        let bits = value.to_bits();
        if !value.is_normal() {
            // C's `strtof` reports underflow for these, which protoc takes for a failure to read back.
            return self.decimal(round_slowly(value.into(), 9).0);
        }
        let binary =
            Binary { mantissa: (bits & 0x7f_ffff | 1 << 23).into(), exponent: (bits >> 23) as i32 - 150, width: 24 };
        self.decimal(binary.shorter_of(6, 9).unwrap_or_else(|| match round_slowly(value.into(), 6) {
            (short, text) if text.parse() == Ok(value) => short,
            _ => round_slowly(value.into(), 9).0,
        }));
    }

    #[inline]
    pub(super) fn double(&mut self, value: f64) {
        if self.sign_or_all(value, 1e15) {
            return;
        }
        let value = value.abs();
        let bits = value.to_bits();
        let binary =
            Binary { mantissa: bits & ((1 << 52) - 1) | 1 << 52, exponent: (bits >> 52) as i32 - 1075, width: 53 };
        self.decimal(binary.shorter_of(15, 17).unwrap_or_else(|| match round_slowly(value, 15) {
            (short, text) if text.parse() == Ok(value) => short,
            _ => round_slowly(value, 17).0,
        }));
    }

    /// Writes the sign. If the value is not finite, or is whole and below `whole_below`, also the rest, and says so.
    #[inline(always)]
    fn sign_or_all(&mut self, value: f64, whole_below: f64) -> bool {
        if value.is_nan() {
            self.put(b"nan");
            return true;
        }
        self.room(1)[0] = b'-';
        self.advance(usize::from(value.is_sign_negative()));
        let value = value.abs();
        if value < whole_below && value as i64 as f64 == value {
            self.unsigned(value as i64 as u64);
        } else if value.is_infinite() {
            self.put(b"inf");
        } else {
            return false;
        }
        true
    }

    /// Lays digits out as `%g` does.
    #[inline(always)]
    fn decimal(&mut self, Decimal { digits, precision, exponent }: Decimal) {
        // Seventeen digits, padded on the right: the first, and sixteen in one word.
        let padded = digits * ten_to(17 - precision);
        let first = b'0' + (padded / ten_to(16)) as u8;
        let rest = padded % ten_to(16);
        let rest = u128::from(eight_digits((rest / EIGHT_DIGITS) as u32))
            | u128::from(eight_digits((rest % EIGHT_DIGITS) as u32)) << 64;
        let more = 16 - rest.leading_zeros() as usize / 8;
        let rest = rest | u128::from(ASCII_ZEROS) << 64 | u128::from(ASCII_ZEROS);

        let room = self.room(40);
        if (-4..0).contains(&exponent) {
            let start = (1 - exponent) as usize;
            room[..5].copy_from_slice(b"0.000");
            room[start] = first;
            room[start + 1..start + 17].copy_from_slice(&rest.to_le_bytes());
            return self.advance(start + 1 + more);
        }
        let is_plain = (0..precision as i32).contains(&exponent);
        let whole = if is_plain { exponent as usize } else { 0 };
        room[0] = first;
        room[1..17].copy_from_slice(&rest.to_le_bytes());
        room[1 + whole] = b'.';
        room[2 + whole..18 + whole].copy_from_slice(&rest.unbounded_shr(8 * whole as u32).to_le_bytes());
        self.advance(if more > whole { 2 + more } else { 1 + whole });
        if !is_plain {
            self.put(if exponent < 0 { b"e-" } else { b"e+" });
            if exponent.abs() < 10 {
                self.put(b"0");
            }
            self.unsigned(exponent.unsigned_abs().into());
        }
    }
}

/// Writes a float that `%g` prints without an exponent, and gives its size. There, all fits 64 bits and needs no branch.
#[inline(always)]
fn usual_float(value: f32, room: &mut [u8; 32]) -> Option<usize> {
    /// For each power of ten from -5 on: the next one, and the power of five that scales to nine digits.
    static DECADES: [(f64, u64); 12] = {
        let nexts = [1e-4, 1e-3, 1e-2, 1e-1, 1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7];
        let mut decades = [(0.0, 0); 12];
        let mut at = 0;
        while at < 12 {
            decades[at] = (nexts[at], 5u64.pow(13 - at as u32));
            at += 1;
        }
        decades
    };
    let bits = value.to_bits();
    let magnitude = f64::from(value.abs());
    if !(1e-4..1e6).contains(&magnitude) {
        return None;
    }
    let mantissa = u64::from(bits & 0x7f_ffff | 1 << 23);
    let twos = (bits >> 23 & 0xff) as i32 - 127;
    let estimate = (twos * 78_913) >> 18;
    let exponent = estimate + i32::from(magnitude >= DECADES.get((estimate + 5) as usize)?.0);
    // In units of 2^-shift of the ninth digit: the value, and the step to the next float.
    let step = DECADES.get((exponent + 5) as usize)?.1;
    let shift = (15 + exponent - twos) as u32;
    let exact = mantissa * step;
    let long = (exact + (1 << (shift - 1)) - 1 + (exact >> shift & 1)) >> shift;
    let short = (long + 500) / 1000 * 1000;
    // Six digits are never a tie between two floats here, and every power of two is printed exactly or needs nine.
    let digits = select_unpredictable(2 * (short << shift).abs_diff(exact) < step, short, long) as u32;
    if digits >= 1_000_000_000 {
        return None;
    }
    let first = b'0' + (digits / EIGHT_DIGITS as u32) as u8;
    let rest = eight_digits(digits % EIGHT_DIGITS as u32);
    let more = 8 - rest.leading_zeros() as usize / 8;
    let rest = rest | ASCII_ZEROS;
    let sign = (bits >> 31) as usize;
    let whole = exponent.max(0) as usize & 7;
    let is_small = exponent < 0;
    let start = select_unpredictable(is_small, (1 - exponent) as usize, 0) & 7;
    room[0] = b'-';
    let room = &mut room[sign..];
    room[..8].copy_from_slice(b"00000000");
    room[start] = first;
    room[start + 1..start + 9].copy_from_slice(&rest.to_le_bytes());
    room[1 + whole] = b'.';
    let fraction = select_unpredictable(is_small, start + 1, 2 + whole);
    room[fraction..fraction + 8].copy_from_slice(&(rest >> (8 * whole)).to_le_bytes());
    Some(sign + select_unpredictable(is_small | (more > whole), fraction + more - whole, 1 + whole))
}

#[inline(always)]
fn ten_to(power: u32) -> u64 {
    (POWERS_OF_FIVE[power as usize] as u64) << power
}

impl Binary {
    /// `short` digits if they read back the same, else `long`. `None` where 128 bits are too few to tell.
    #[inline(always)]
    fn shorter_of(self, short: u32, long: u32) -> Option<Decimal> {
        // 78913 / 2^18 is log10(2). The estimate is right or one too low.
        let mut exponent = ((self.exponent + self.width as i32 - 1) * 78_913) >> 18;
        let mut scaled = self.scaled(short as i32 - 1 - exponent)?;
        if scaled.whole >= ten_to(short) {
            exponent += 1;
            scaled = self.scaled(short as i32 - 1 - exponent)?;
        }
        let (digits, precision) = if self.reads_back(&scaled) {
            (scaled.rounded(), short)
        } else {
            (self.scaled(long as i32 - 1 - exponent)?.rounded(), long)
        };
        Some(if digits == ten_to(precision) {
            Decimal { digits: digits / 10, precision, exponent: exponent + 1 }
        } else {
            Decimal { digits, precision, exponent }
        })
    }

    /// This number times `10^power`, exactly.
    #[inline(always)]
    fn scaled(self, power: i32) -> Option<Scaled> {
        let fives = *POWERS_OF_FIVE.get(power.unsigned_abs() as usize)?;
        let twos = self.exponent + power;
        let up = twos.max(0) as u32;
        let down = (-twos).max(0) as u32;
        let (above, below) = if power >= 0 { (fives, 1) } else { (1, fives) };
        if above.leading_zeros() < up + self.width || below.leading_zeros() < down + 3 {
            return None;
        }
        let step = above << up;
        let unit = below << down;
        let total = step * u128::from(self.mantissa);
        let (whole, part) = if power >= 0 { (total >> down, total & (unit - 1)) } else { (total / unit, total % unit) };
        Some(Scaled { whole: whole as u64, part, unit, step })
    }

    /// Whether this is the float nearest to the rounded number.
    #[inline(always)]
    fn reads_back(self, scaled: &Scaled) -> bool {
        let twice_error = if scaled.rounds_up() {
            2 * (scaled.unit - scaled.part)
        } else if self.mantissa.is_power_of_two() {
            // Below a power of two, floats lie twice as close.
            4 * scaled.part
        } else {
            2 * scaled.part
        };
        twice_error < scaled.step + u128::from(self.mantissa.is_multiple_of(2))
    }
}

/// `whole + part / unit`. The next float lies `step / unit` above.
struct Scaled {
    whole: u64,
    part: u128,
    unit: u128,
    step: u128,
}

impl Scaled {
    /// Ties go to the even number.
    #[inline(always)]
    fn rounds_up(&self) -> bool {
        2 * self.part + u128::from(self.whole & 1) > self.unit
    }

    #[inline(always)]
    fn rounded(&self) -> u64 {
        self.whole + u64::from(self.rounds_up())
    }
}

/// By the standard library, with its text.
#[cold]
fn round_slowly(value: f64, precision: u32) -> (Decimal, String) {
    let text = format!("{value:.*e}", precision as usize - 1);
    let (digits, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let digits = digits.bytes().filter(u8::is_ascii_digit).fold(0, |n, digit| n * 10 + u64::from(digit - b'0'));
    (Decimal { digits, precision, exponent: exponent.parse().unwrap_or(0) }, text)
}

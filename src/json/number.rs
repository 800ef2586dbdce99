//! JSON numbers, read exactly.

/// Whether all of `text` is a number by JSON's grammar.
pub(super) fn is_number(text: &str) -> bool {
    fn after_digits(text: &[u8]) -> Option<&[u8]> {
        let count = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then(|| &text[count..])
    }
    let rest = || {
        let mut rest = match text.strip_prefix('-').unwrap_or(text).as_bytes() {
            [b'0', rest @ ..] => rest,
            digits => after_digits(digits)?,
        };
        if let [b'.', fraction @ ..] = rest {
            rest = after_digits(fraction)?;
        }
        match rest {
            [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => after_digits(exponent),
            _ => Some(rest),
        }
    };
    rest().is_some_and(<[u8]>::is_empty)
}

/// The value of a valid number, unless it has a fraction. One that no field can hold stays out of every field's range.
///
/// It never goes through a double, which would round 2^64 - 1 and accept 1.0000000000000000001.
pub(super) fn whole_number(text: &str) -> Option<i128> {
    const HUGE: i128 = 1 << 100;
    if let Ok(plain) = text.parse::<i64>() {
        return Some(plain.into());
    }
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let exponent = exponent.parse().unwrap_or(if exponent.starts_with('-') { i64::MIN } else { i64::MAX });
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let point = exponent.saturating_add(whole.len() as i64);
    let mut value = 0;
    for (at, digit) in (0..).zip(whole.bytes().chain(fraction.bytes())) {
        if at < point {
            value = HUGE.min(value * 10 + i128::from(digit - b'0'));
        } else if digit != b'0' {
            return None;
        }
    }
    let zeros = point.saturating_sub((whole.len() + fraction.len()) as i64).clamp(0, 40);
    Some(sign * (0..zeros).fold(value, |value, _| HUGE.min(value * 10)))
}

//! `Timestamp` and `Duration` as strings. Each is a pair of seconds and nanoseconds.

use std::ops::RangeInclusive;

use jiff::SignedDuration;
use jiff::civil::DateTime;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
/// The years 1 to 9999.
const TIMESTAMP_SECONDS: RangeInclusive<i64> = -62_135_596_800..=253_402_300_799;
/// Ten thousand years.
const MAX_DURATION_SECONDS: u64 = 315_576_000_000;
const NANOS_PER_SECOND: u32 = 1_000_000_000;

pub(super) fn format_timestamp(seconds: i64, nanos: i32) -> Option<String> {
    let seconds = TIMESTAMP_SECONDS.contains(&seconds).then_some(seconds)?;
    let time = EPOCH.checked_add(SignedDuration::from_secs(seconds)).ok()?;
    Some(format!("{time}{}Z", format_fraction(nanos.try_into().ok()?)?))
}

pub(super) fn format_duration(seconds: i64, nanos: i32) -> Option<String> {
    if seconds.unsigned_abs() > MAX_DURATION_SECONDS || seconds.signum() * i64::from(nanos.signum()) < 0 {
        return None;
    }
    let sign = if seconds < 0 || nanos < 0 { "-" } else { "" };
    Some(format!("{sign}{}{}s", seconds.unsigned_abs(), format_fraction(nanos.unsigned_abs())?))
}

/// 0, 3, 6 or 9 digits.
fn format_fraction(nanos: u32) -> Option<String> {
    Some(match nanos {
        0 => String::new(),
        NANOS_PER_SECOND.. => return None,
        _ if nanos.is_multiple_of(1_000_000) => format!(".{:03}", nanos / 1_000_000),
        _ if nanos.is_multiple_of(1_000) => format!(".{:06}", nanos / 1_000),
        _ => format!(".{nanos:09}"),
    })
}

/// RFC 3339, as narrowly as protobuf takes it: a capital `T` and `Z`, and no leap second.
pub(super) fn parse_timestamp(text: &str) -> Option<(i64, i32)> {
    let (local, offset) = match text.strip_suffix('Z') {
        Some(local) => (local, 0),
        None => {
            let (local, offset) = text.split_at_checked(text.len().checked_sub("+00:00".len())?)?;
            let (sign, offset) =
                offset.strip_prefix('+').map(|rest| (1, rest)).or(offset.strip_prefix('-').map(|rest| (-1, rest)))?;
            let [hours @ ..24, minutes @ ..60] = numbers(offset, ':', [2, 2])? else { return None };
            (local, sign * (hours * 60 + minutes) * 60)
        }
    };
    let (whole, nanos) = split_fraction(local)?;
    let (date, time) = whole.split_once('T')?;
    let [year, month, day] = numbers(date, '-', [4, 2, 2])?;
    let [hour, minute, second] = numbers(time, ':', [2, 2, 2])?;
    let time = DateTime::new(year as i16, month as i8, day as i8, hour as i8, minute as i8, second as i8, 0).ok()?;
    let seconds = time.duration_since(EPOCH).as_secs() - offset;
    TIMESTAMP_SECONDS.contains(&seconds).then_some((seconds, nanos))
}

pub(super) fn parse_duration(text: &str) -> Option<(i64, i32)> {
    let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (whole, nanos) = split_fraction(magnitude.strip_suffix('s')?)?;
    let seconds = digits(whole).filter(|seconds| seconds.unsigned_abs() <= MAX_DURATION_SECONDS)?;
    Some((i64::from(sign) * seconds, sign * nanos))
}

fn split_fraction(text: &str) -> Option<(&str, i32)> {
    let Some((whole, fraction)) = text.split_once('.') else { return Some((text, 0)) };
    let missing_digits = 9usize.checked_sub(fraction.len())?;
    Some((whole, digits(fraction)? as i32 * 10i32.pow(missing_digits as u32)))
}

/// Numbers of exactly these widths, between separators.
fn numbers<const N: usize>(text: &str, separator: char, widths: [usize; N]) -> Option<[i64; N]> {
    let mut parts = text.split(separator);
    let mut numbers = [0; N];
    for (number, width) in numbers.iter_mut().zip(widths) {
        *number = digits(parts.next().filter(|part| part.len() == width)?)?;
    }
    parts.next().is_none().then_some(numbers)
}

fn digits(text: &str) -> Option<i64> {
    text.parse().ok().filter(|_| text.bytes().all(|byte| byte.is_ascii_digit()))
}

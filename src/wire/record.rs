//! Wire records without a schema: the pieces that every reader of binary shares.

use std::ops::Range;

use super::unknown::{UnknownField, UnknownValue};
use super::varint::read_varint;
use super::{FIXED32, FIXED64, GROUP_END, GROUP_START, LEN, VARINT};
use crate::error::{Error, Result};
use crate::limits::Limits;

#[cold]
pub(crate) fn damage(at: usize, reason: impl Into<String>) -> Error {
    Error::malformed(reason).at_offset(at as u64)
}

#[inline(always)]
fn varint(bytes: &[u8], at: usize) -> Result<(u64, usize)> {
    #[cold]
    fn bad(bytes: &[u8], at: usize) -> Error {
        let is_cut_off = bytes.len().saturating_sub(at) < 10;
        damage(at, if is_cut_off { "the message ends inside a number" } else { "a varint is longer than ten bytes" })
    }
    read_varint(bytes, at).ok_or_else(|| bad(bytes, at))
}

/// Like a length, a tag has five bytes at most.
#[inline]
pub(crate) fn read_tag(bytes: &[u8], at: usize) -> Result<(u32, usize)> {
    let (tag, next) = varint(bytes, at)?;
    match u32::try_from(tag) {
        Ok(tag) if next - at <= 5 => Ok((tag, next)),
        _ => Err(damage(at, "a tag is too long")),
    }
}

/// The bytes that the length at `at` announces.
#[inline(always)]
fn delimited(bytes: &[u8], at: usize) -> Result<Range<usize>> {
    #[cold]
    fn bad(at: usize, length: u64, left: usize) -> Error {
        if length <= left as u64 {
            return damage(at, "a length takes more than five bytes");
        }
        damage(at, format!("a field claims {length} bytes, but its message has only {left} more"))
    }
    let (length, start) = varint(bytes, at)?;
    let left = bytes.len() - start;
    if length > left as u64 || start - at > 5 {
        return Err(bad(at, length, left));
    }
    Ok(start..start + length as usize)
}

#[inline(always)]
fn fixed<const N: usize>(bytes: &[u8], at: usize) -> Result<[u8; N]> {
    match bytes.get(at..).and_then(<[u8]>::first_chunk) {
        Some(value) => Ok(*value),
        None => Err(damage(at, "the message ends inside a number")),
    }
}

/// The value of the record whose `tag` lies in `tag_range`, as a number or a packed range, and the offset after the record.
///
/// A group is checked to its end; `depth` is that of the message that holds it.
pub(crate) fn any_value(
    bytes: &[u8],
    tag: u32,
    tag_range: Range<usize>,
    depth: u32,
    limits: &Limits,
) -> Result<(u64, usize)> {
    let (start, at) = (tag_range.start, tag_range.end);
    match tag & 7 {
        _ if tag >> 3 == 0 => Err(damage(start, "a field has the number 0")),
        VARINT => varint(bytes, at),
        FIXED64 => Ok((u64::from_le_bytes(fixed(bytes, at)?), at + 8)),
        FIXED32 => Ok((u32::from_le_bytes(fixed(bytes, at)?).into(), at + 4)),
        LEN => delimited(bytes, at).map(|range| (pack_range(range.clone()), range.end)),
        GROUP_START => {
            limits.check_depth(depth.saturating_add(1)).map_err(|error| error.at_offset(start as u64))?;
            let mut end = at;
            while end < bytes.len() {
                let (inner, next) = read_tag(bytes, end)?;
                if inner == tag + 1 {
                    return Ok((pack_range(at..end), next));
                }
                end = any_value(bytes, inner, end..next, depth + 1, limits)?.1;
            }
            Err(damage(start, format!("group {} never ends", tag >> 3)))
        }
        GROUP_END => Err(damage(start, format!("group {} ends, but is not open", tag >> 3))),
        wire_type => Err(damage(start, format!("field {} has wire type {wire_type}, which does not exist", tag >> 3))),
    }
}

/// A range of offsets below 4 GiB as one number.
#[inline(always)]
pub(crate) fn pack_range(range: Range<usize>) -> u64 {
    range.start as u64 | (range.end as u64) << 32
}

#[inline(always)]
pub(crate) fn unpack_range(payload: u64) -> Range<usize> {
    payload as u32 as usize..(payload >> 32) as usize
}

impl<'a> UnknownField<'a> {
    /// The record of `bytes` for which [`any_value`] gave `payload`.
    pub(crate) fn from_payload(bytes: &'a [u8], number: u32, wire_type: u32, payload: u64) -> Self {
        let contents = || bytes[unpack_range(payload)].into();
        let value = match wire_type {
            VARINT => UnknownValue::Varint(payload),
            FIXED64 => UnknownValue::Fixed64(payload),
            FIXED32 => UnknownValue::Fixed32(payload as u32),
            LEN => UnknownValue::Bytes(contents()),
            _ => UnknownValue::Group(contents()),
        };
        UnknownField::checked(number, value)
    }
}

/// The records of some bytes, whatever their type. The first error ends them.
pub(crate) struct Records<'a> {
    bytes: &'a [u8],
    at: usize,
    limits: Limits,
}

impl<'a> Records<'a> {
    /// Groups may nest `max_depth` deep.
    pub(crate) fn new(bytes: &'a [u8], max_depth: u32) -> Self {
        Records { bytes, at: 0, limits: Limits::new().with_max_depth(max_depth) }
    }

    /// For bytes that a parser has accepted.
    pub(crate) fn trusted(bytes: &'a [u8]) -> impl Iterator<Item = UnknownField<'a>> {
        Records::new(bytes, u32::MAX).map_while(Result::ok)
    }

    /// Where the next record starts.
    pub(crate) fn offset(&self) -> usize {
        self.at
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<UnknownField<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let start = std::mem::replace(&mut self.at, self.bytes.len());
        (start < self.bytes.len()).then(|| {
            self.limits.check_size(self.bytes.len() as u64)?;
            let (tag, at) = read_tag(self.bytes, start)?;
            let (payload, end) = any_value(self.bytes, tag, start..at, 0, &self.limits)?;
            self.at = end;
            Ok(UnknownField::from_payload(self.bytes, tag >> 3, tag & 7, payload))
        })
    }
}

//! Whole wire records without a schema: groups are matched, and damage is explained.

use std::ops::Range;

use super::token::{Strictness, Token, WireDamage, damage, tag_at, token_at};
use super::unknown::{UnknownField, UnknownValue};
use super::{FIXED32, FIXED64, LEN, VARINT};
use crate::error::Result;
use crate::limits::Limits;

/// The tag at `at`, and the offset after it.
#[inline]
pub(crate) fn read_tag(bytes: &[u8], at: usize) -> Result<(u32, usize)> {
    tag_at(bytes, at, Strictness::Exact).map_err(WireDamage::into_error)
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
    let Range { start, end: at } = tag_range;
    let (token, end) = token_at(bytes, tag, start, at, Strictness::Exact).map_err(WireDamage::into_error)?;
    match token {
        Token::Varint(value) | Token::Fixed64(value) => Ok((value, end)),
        Token::Fixed32(value) => Ok((value.into(), end)),
        Token::Bytes(contents) | Token::CutBytes(contents) => Ok((pack_range(end - contents.len()..end), end)),
        Token::GroupStart => {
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
        Token::GroupEnd => Err(damage(start, format!("group {} ends, but is not open", tag >> 3))),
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

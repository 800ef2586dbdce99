//! Base-128 integers.

pub(crate) const HIGH_BITS: u64 = 0x8080_8080_8080_8080;

/// The varint at `at` and the offset after it, unless it is cut off or longer than ten bytes.
#[inline(always)]
pub(crate) fn read_varint(bytes: &[u8], at: usize) -> Option<(u64, usize)> {
    match *bytes.get(at)? {
        first @ ..0x80 => Some((first.into(), at + 1)),
        first => match *bytes.get(at + 1)? {
            second @ ..0x80 => Some((u64::from(first & 0x7f) | u64::from(second) << 7, at + 2)),
            _ => read_long_varint(bytes, at),
        },
    }
}

#[inline(never)]
pub(crate) fn read_long_varint(bytes: &[u8], at: usize) -> Option<(u64, usize)> {
    let mut value = 0;
    for (i, &byte) in bytes.get(at..)?.iter().take(10).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * i);
        if byte < 0x80 {
            return Some((value, at + i + 1));
        }
    }
    None
}

/// Joins the low seven bits of each byte of `word`, without branching on the length.
#[inline(always)]
pub(super) fn squeeze(word: u64) -> u64 {
    let word = (word & 0x007f_007f_007f_007f) | (word & 0x7f00_7f00_7f00_7f00) >> 1;
    let word = (word & 0x0000_3fff_0000_3fff) | (word & 0x3fff_0000_3fff_0000) >> 2;
    (word & 0x0fff_ffff) | (word & 0x0fff_ffff_0000_0000) >> 4
}

#[inline]
pub(crate) fn push_varint(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Like [`push_varint`], for values whose lengths cannot be predicted: up to four bytes take no branch.
#[inline(always)]
pub(super) fn push_any_varint(out: &mut Vec<u8>, value: u64) {
    if value >= 1 << 28 {
        return push_varint(out, value);
    }
    let value = value as u32;
    let halves = value & 0x3fff | (value & 0x0fff_c000) << 2;
    let spread = halves & 0x007f_007f | (halves & 0x3f80_3f80) << 1;
    let more = usize::from(value >= 1 << 7) + usize::from(value >= 1 << 14) + usize::from(value >= 1 << 21);
    let end = out.len() + 1 + more;
    out.extend_from_slice(&(spread | 0x0080_8080 >> (24 - 8 * more)).to_le_bytes());
    out.truncate(end);
}

#[inline]
pub(crate) fn varint_len(value: u64) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}

//! Text as editors and shells save it.

use std::borrow::Cow;

use crate::error::{Error, Result};

/// `text` without the byte order mark of UTF-8, if it starts with one.
pub(crate) fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text)
}

/// `source` without its byte order mark, and in UTF-8 if it was in UTF-16 or UTF-32. Other bytes stay as they are.
pub(crate) fn to_utf8(source: &[u8]) -> Result<Cow<'_, [u8]>> {
    let (text, start) = match source {
        [0xff, 0xfe, 0, 0, rest @ ..] => (utf32(rest, u32::from_le_bytes), 4),
        [0, 0, 0xfe, 0xff, rest @ ..] => (utf32(rest, u32::from_be_bytes), 4),
        [0xff, 0xfe, rest @ ..] => (utf16(rest, u16::from_le_bytes), 2),
        [0xfe, 0xff, rest @ ..] => (utf16(rest, u16::from_be_bytes), 2),
        [_, 0, ..] if starts_like_text(source, u16::from_le_bytes) => (utf16(source, u16::from_le_bytes), 0),
        [0, _, ..] if starts_like_text(source, u16::from_be_bytes) => (utf16(source, u16::from_be_bytes), 0),
        _ => return Ok(without_bom(source).into()),
    };
    text.map(|text| text.into_bytes().into()).map_err(|at| {
        Error::malformed("the text starts as UTF-16 or UTF-32, but has a broken character")
            .with_hint("save it as UTF-8")
            .at_offset((start + at) as u64)
    })
}

/// UTF-16 without a mark. Binary can alternate with zeros too (`0a 00` is an empty field), but spells no word.
fn starts_like_text(source: &[u8], unit: fn([u8; 2]) -> u16) -> bool {
    let ascii =
        |pair: &[u8; 2]| u8::try_from(unit(*pair)).ok().filter(|b| b.is_ascii_graphic() || b.is_ascii_whitespace());
    let head: Vec<u8> = source.as_chunks().0.iter().take(64).map_while(ascii).collect();
    matches!(head.trim_ascii_start(), [b'#' | b'{', ..])
        || head.windows(2).any(|pair| pair.iter().all(u8::is_ascii_lowercase) && pair[0] != pair[1])
}

/// The error is the offset of what is broken.
fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, usize> {
    let (units, odd) = bytes.as_chunks();
    let mut text = String::with_capacity(units.len());
    for decoded in char::decode_utf16(units.iter().copied().map(unit)) {
        text.push(decoded.map_err(|_| 2 * text.encode_utf16().count())?);
    }
    if odd.is_empty() { Ok(text) } else { Err(bytes.len() - 1) }
}

fn utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String, usize> {
    let decode = |chunk: &[u8]| char::from_u32(unit(chunk.try_into().ok()?));
    bytes.chunks(4).enumerate().map(|(index, chunk)| decode(chunk).ok_or(4 * index)).collect()
}

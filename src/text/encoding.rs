//! Text as editors and shells save it.

use std::borrow::Cow;

use crate::error::{Error, Result};

/// `text` without the byte order mark of UTF-8, if it starts with one.
pub(crate) fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(b"\xef\xbb\xbf").unwrap_or(text)
}

/// How the characters of a file are stored.
#[derive(Clone, Copy, Default)]
pub(crate) struct Encoding {
    units: Units,
    mark: &'static [u8],
}

#[derive(Clone, Copy, Default)]
enum Units {
    /// UTF-8, or bytes that are left as they are.
    #[default]
    Bytes,
    Utf16Le,
    Utf16Be,
    Utf32Le,
    Utf32Be,
}

impl Encoding {
    pub(crate) fn of(source: &[u8]) -> Self {
        let (units, mark): (_, &[u8]) = match source {
            [0xff, 0xfe, 0, 0, ..] => (Units::Utf32Le, b"\xff\xfe\0\0"),
            [0, 0, 0xfe, 0xff, ..] => (Units::Utf32Be, b"\0\0\xfe\xff"),
            [0xff, 0xfe, ..] => (Units::Utf16Le, b"\xff\xfe"),
            [0xfe, 0xff, ..] => (Units::Utf16Be, b"\xfe\xff"),
            [0xef, 0xbb, 0xbf, ..] => (Units::Bytes, b"\xef\xbb\xbf"),
            [_, 0, ..] if starts_like_text(source, u16::from_le_bytes) => (Units::Utf16Le, b""),
            [0, _, ..] if starts_like_text(source, u16::from_be_bytes) => (Units::Utf16Be, b""),
            _ => (Units::Bytes, b""),
        };
        Encoding { units, mark }
    }

    /// The byte order mark, if the file had one.
    pub(crate) fn mark(self) -> &'static [u8] {
        self.mark
    }

    /// The opposite of [`to_utf8`], but without the mark.
    pub(crate) fn encode(self, utf8: &[u8]) -> Cow<'_, [u8]> {
        let text = || String::from_utf8_lossy(utf8);
        match self.units {
            Units::Bytes => utf8.into(),
            Units::Utf16Le => text().encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Units::Utf16Be => text().encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Units::Utf32Le => text().chars().map(u32::from).flat_map(u32::to_le_bytes).collect(),
            Units::Utf32Be => text().chars().map(u32::from).flat_map(u32::to_be_bytes).collect(),
        }
    }
}

/// `source` without its byte order mark, and in UTF-8 if it was in UTF-16 or UTF-32. Other bytes stay as they are.
pub(crate) fn to_utf8(source: &[u8]) -> Result<Cow<'_, [u8]>> {
    let encoding = Encoding::of(source);
    let start = encoding.mark.len();
    let rest = &source[start..];
    let text = match encoding.units {
        Units::Bytes => return Ok(rest.into()),
        Units::Utf16Le => utf16(rest, u16::from_le_bytes),
        Units::Utf16Be => utf16(rest, u16::from_be_bytes),
        Units::Utf32Le => utf32(rest, u32::from_le_bytes),
        Units::Utf32Be => utf32(rest, u32::from_be_bytes),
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

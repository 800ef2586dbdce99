//! Bytes as hexadecimal digits.

use crate::error::{Error, Result};
use crate::text::without_bom;

/// Reads digits in either case, with any white space, and `#` comments.
pub(crate) fn decode(text: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len() / 2);
    let mut high = None;
    let mut is_in_comment = false;
    let start = text.len() - without_bom(text).len();
    for (at, &byte) in text.iter().enumerate().skip(start) {
        is_in_comment = byte == b'#' || is_in_comment && byte != b'\n';
        if is_in_comment || byte.is_ascii_whitespace() {
            continue;
        }
        let Some(digit) = char::from(byte).to_digit(16) else {
            return Err(Error::malformed("expected a hexadecimal digit").at_text(text, at..at + 1));
        };
        match high.take() {
            Some((high, _)) => bytes.push(high << 4 | digit as u8),
            None => high = Some((digit as u8, at)),
        }
    }
    match high {
        Some((_, at)) => {
            Err(Error::malformed("the last byte has only one of its two digits").at_text(text, at..at + 1))
        }
        None => Ok(bytes),
    }
}

/// Appends the digits and a line end.
pub(crate) fn encode_line(bytes: &[u8], out: &mut Vec<u8>) {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    out.extend(bytes.iter().flat_map(|&byte| [DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]]));
    out.push(b'\n');
}

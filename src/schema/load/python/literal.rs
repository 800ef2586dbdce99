//! The one literal of a generated Python module that is its descriptor.

use once_cell::sync::Lazy;
use regex::bytes::Regex;

use crate::error::Result;
use crate::schema::load::file::invalid;

/// What stands before it: since protoc 3.20, before that, and for Python 2.
static OPENING: Lazy<Regex> = Lazy::new(|| {
    Regex::new(r#"(?-u)(?:AddSerializedFile\(|serialized_pb\s*=)(?:\s|\(|_b\()*(b?['"])"#)
        .expect("the pattern is valid")
});

/// `None` if the module has none. A formatter may have split it into adjacent literals.
pub(super) fn descriptor_in(module: &[u8]) -> Result<Option<Vec<u8>>> {
    let Some(first) = OPENING.captures(module).and_then(|found| found.get(1)) else { return Ok(None) };
    let mut descriptor = Vec::new();
    let mut rest = &module[first.start()..];
    while let [b'b', quote @ (b'\'' | b'"'), inside @ ..] | [quote @ (b'\'' | b'"'), inside @ ..] = rest {
        let Some(after) = read_literal(inside, *quote, &mut descriptor) else {
            let at = module.len() - rest.len();
            return Err(invalid("the descriptor's literal is cut off, or has a bad escape").at_text(module, at..at + 1));
        };
        rest = after.trim_ascii_start();
    }
    Ok(Some(descriptor))
}

/// Appends the bytes up to the closing quote, and gives what follows that.
fn read_literal<'a>(mut text: &'a [u8], quote: u8, out: &mut Vec<u8>) -> Option<&'a [u8]> {
    let number = |digits: &[u8], radix| u8::from_str_radix(str::from_utf8(digits).ok()?, radix).ok();
    loop {
        let (byte, length) = match *text {
            [] | [b'\n', ..] => return None,
            [first, ..] if first == quote => return Some(&text[1..]),
            [b'\\', b'x', ..] => (number(text.get(2..4)?, 16)?, 4),
            [b'\\', b'0'..=b'7', ..] => {
                let digits = text[1..].iter().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
                (number(&text[1..=digits], 8)?, 1 + digits)
            }
            [b'\\', letter, ..] => {
                let at = b"abfnrtv\\'\"".iter().position(|&known| known == letter)?;
                (b"\x07\x08\x0c\n\r\t\x0b\\'\""[at], 2)
            }
            [byte, ..] => (byte, 1),
        };
        out.push(byte);
        text = &text[length..];
    }
}

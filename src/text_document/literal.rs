//! Spelling a scalar, plainly or as the one that it replaces was.

use crate::error::Result;
use crate::location::Quoted;
use crate::schema::{FieldDef, Kind};
use crate::text::{Outline, Written};
use crate::view::{Raw, Value};

/// A number, a bool or an enum as protoc prints it, but with the sign of a NaN.
pub(super) fn number(field: &FieldDef, bits: u64) -> String {
    match Raw::Bits(bits).into_value(field) {
        Value::F32(value) if value.is_nan() && value.is_sign_negative() => "-nan".to_owned(),
        Value::F64(value) if value.is_nan() && value.is_sign_negative() => "-nan".to_owned(),
        value => value.to_string(),
    }
}

/// One literal. If it `is_text`, its readable characters stay as they are.
pub(super) fn string(bytes: &[u8], quote: u8, is_text: bool) -> Vec<u8> {
    let plain = if is_text { Quoted(bytes).to_string() } else { Value::Bytes(bytes).to_string() };
    if quote == b'"' {
        return plain.into_bytes();
    }
    let mut out = vec![quote];
    let mut inside = plain[1..plain.len() - 1].bytes();
    while let Some(byte) = inside.next() {
        match byte {
            b'\\' => match inside.next() {
                Some(b'"') => out.push(b'"'),
                escaped => out.extend([byte].into_iter().chain(escaped)),
            },
            b'\'' => out.extend_from_slice(b"\\'"),
            _ => out.push(byte),
        }
    }
    out.push(quote);
    out
}

/// The scalar `new`, in the manner of `old`.
pub(super) fn like(
    outline: &Outline<'_>,
    old: &Written,
    field: &FieldDef,
    new: Raw<'_>,
    line_end: &[u8],
) -> Result<Vec<u8>> {
    let model = outline.text(&old.value);
    Ok(match new {
        Raw::Bytes(bytes) if model.starts_with(b"<<") => {
            block_like(model, bytes, line_end).unwrap_or_else(|| string(bytes, b'"', true))
        }
        Raw::Bytes(bytes) => pieces_like(outline, old, bytes, field.kind == Kind::String || !model.is_ascii())?,
        _ => number_like(&String::from_utf8_lossy(model), field, new.bits()).into_bytes(),
    })
}

fn number_like(model: &str, field: &FieldDef, bits: u64) -> String {
    let unsigned = model.trim_start_matches('-').trim_start();
    match field.kind {
        Kind::Bool => {
            let spellings = [["False", "True"], ["f", "t"], ["0", "1"]];
            let pair = spellings.into_iter().find(|pair| pair.contains(&model)).unwrap_or(["false", "true"]);
            pair[usize::from(bits != 0)].to_owned()
        }
        _ if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') => number(field, bits),
        Kind::Float | Kind::Double => float_like(unsigned, number(field, bits)),
        kind if kind.is_signed() && (bits as i64) < 0 => format!("-{}", integer_like(unsigned, bits.wrapping_neg())),
        _ => integer_like(unsigned, bits),
    }
}

fn integer_like(model: &str, magnitude: u64) -> String {
    match model.as_bytes() {
        [b'0', x @ (b'x' | b'X'), digits @ ..] => {
            let x = char::from(*x);
            let width = if digits.starts_with(b"0") { digits.len() } else { 0 };
            if digits.iter().any(u8::is_ascii_uppercase) {
                format!("0{x}{magnitude:0width$X}")
            } else {
                format!("0{x}{magnitude:0width$x}")
            }
        }
        [b'0', _, ..] if magnitude > 0 => format!("0{magnitude:o}"),
        _ => magnitude.to_string(),
    }
}

/// `plain` with the model's point and suffix, and with an exponent if the model has one and that adds no length.
fn float_like(model: &str, mut plain: String) -> String {
    let Some(value) = plain.parse::<f64>().ok().filter(|value| value.is_finite()) else { return plain };
    let scientific = if model.contains('E') { format!("{value:E}") } else { format!("{value:e}") };
    if model.contains(['e', 'E']) && scientific.len() <= plain.len() {
        plain = scientific;
    } else if model.contains('.') && !plain.contains(['.', 'e']) {
        plain.push_str(".0");
    }
    plain.extend(model.chars().last().filter(|last| matches!(last, 'f' | 'F')));
    plain
}

/// Of adjacent literals, those that still start and end the value stay, and so do the comments between any.
fn pieces_like(outline: &Outline<'_>, old: &Written, mut new: &[u8], is_text: bool) -> Result<Vec<u8>> {
    let source = outline.source();
    let pieces = outline.pieces(old.value.start)?;
    let mut changed = &pieces[..];
    while let [(_, first), rest @ ..] = changed
        && !rest.is_empty()
        && let Some(after) = new.strip_prefix(&first[..])
    {
        changed = rest;
        new = after;
    }
    while let [rest @ .., (_, last)] = changed
        && !rest.is_empty()
        && let Some(before) = new.strip_suffix(&last[..])
    {
        changed = rest;
        new = before;
    }
    let Some(((first, _), others)) = changed.split_first() else { return Ok(string(new, b'"', is_text)) };
    let mut out = source[old.value.start..first.start].to_vec();
    out.extend(string(new, source[first.start], is_text));
    let mut at = first.end;
    for (piece, _) in others {
        let between = &source[at..piece.start];
        if between.contains(&b'#') {
            out.extend_from_slice(between);
        }
        at = piece.end;
    }
    out.extend_from_slice(&source[at..old.value.end]);
    Ok(out)
}

/// `new` between the same `<<END` and `END`, unless a block cannot hold it.
fn block_like(model: &[u8], new: &[u8], line_end: &[u8]) -> Option<Vec<u8>> {
    let opener = model.split_inclusive(|&byte| byte == b'\n').next()?;
    let marker = opener[2..].trim_ascii_end();
    let mut out = opener.to_vec();
    for line in std::str::from_utf8(new).ok()?.split('\n') {
        let has_controls = line.contains(|character: char| character.is_control() && character != '\t');
        // In a stream, such a comment starts the next message.
        if has_controls || line.as_bytes().starts_with(marker) || line.starts_with("# record ") {
            return None;
        }
        out.extend([line.as_bytes(), line_end].concat());
    }
    out.extend_from_slice(marker);
    Some(out)
}

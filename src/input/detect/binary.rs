//! How well binary fits a type.
//!
//! Unlike the parser, this looks at a bounded part of the message, goes on past damage, and minds what is legal but
//! unlikely: nearly any bytes parse as a type whose fields they do not use.

use smallvec::SmallVec;

use super::evidence::{Evidence, EvidencePlace, worth};
use super::known;
use crate::schema::{FieldDef, Kind, MessageDef, Schema};
use crate::wire::{Records, Strictness, Token, Tokens, read_varint};

/// Bounds on one look, at records in all, records of one message, elements of one field, and depth.
const BUDGET: u32 = 30_000;
const RECORDS: usize = 2000;
const ELEMENTS: u8 = 12;
const DEPTH: u32 = 12;

/// Where a message's damage is noted: no field has this number.
const DAMAGE: u32 = 0;

pub(super) fn weigh(schema: &Schema, def: &MessageDef, sample: &[impl AsRef<[u8]>]) -> Evidence {
    let mut look = BinaryWeigher { schema, evidence: Evidence::default(), budget: BUDGET };
    for bytes in sample {
        // A file can be cut off, and a sample is.
        look.message(def, bytes.as_ref(), EvidencePlace::ROOT, sample.len() == 1);
        if known::is_coherent(def, bytes.as_ref()) {
            look.evidence.note(EvidencePlace::ROOT, worth::MARK);
        }
        // Most types are out after one record.
        if look.evidence.score() < 0 {
            break;
        }
    }
    look.evidence
}

struct BinaryWeigher<'a> {
    schema: &'a Schema,
    evidence: Evidence,
    budget: u32,
}

impl BinaryWeigher<'_> {
    /// Whether its own records are sound.
    fn message(&mut self, def: &MessageDef, bytes: &[u8], place: EvidencePlace, may_be_cut: bool) -> bool {
        let is_root = place == EvidencePlace::ROOT;
        let mut counts: SmallVec<[u8; 64]> = SmallVec::from_elem(0, def.fields.len());
        let mut tokens = Tokens::new(bytes, if may_be_cut { Strictness::Sample } else { Strictness::Padded });
        let mut oneofs = 0_u64;
        let mut is_whole = true;
        for _ in 0..RECORDS {
            if tokens.is_at_end() || self.budget == 0 || self.evidence.is_hopeless() {
                break;
            }
            self.budget -= 1;
            let Some((number, token)) = tokens.next_outermost(RECORDS) else {
                let at = tokens.offset();
                let is_cut = may_be_cut && at > 0 && bytes.len() - at < 10;
                self.evidence.note(place.child(DAMAGE), if is_cut { 0 } else { worth::WRONG });
                return is_cut;
            };
            let here = place.child(number);
            is_whole &= !matches!(token, Token::CutBytes(_));
            let Some(field) = def.field_numbered(number) else {
                let is_retired = def.reserved_numbers.iter().any(|range| range.contains(&(number as i32)));
                // Fields are added one at a time, so a newer release's are near the known ones.
                let is_near = number <= def.fields.last().map_or(0, |last| last.number) + 12 && !def.is_map_entry;
                let worth = if is_retired {
                    -1
                } else if is_near {
                    worth::UNKNOWN
                } else {
                    worth::WRONG
                };
                self.evidence.note(here, worth);
                self.evidence.has_stray_root |= is_root && !is_retired;
                continue;
            };
            let count = &mut counts[field.index as usize];
            let oneof = field.oneof.map_or(0, |index| 1 << (index % 64));
            // At the top, files that were joined end to end repeat their fields.
            if !field.is_repeated() && (*count > 0 || oneofs & oneof != 0) {
                self.evidence.note(here, if is_root { -1 } else { worth::ODD });
            }
            oneofs |= oneof;
            if *count < ELEMENTS {
                *count += 1;
                let worth = self.value(def, field, token, here);
                self.evidence.note(here, worth);
                self.evidence.has_stray_root |=
                    is_root && token.wire_type() != field.kind.wire_type() && worth == worth::WRONG;
            }
        }
        if tokens.is_at_end() && is_whole && !bytes.is_empty() && (is_root || !may_be_cut) {
            let essential = known::essential_fields(def).iter().filter_map(|&number| def.field_numbered(number));
            for missing in essential.filter(|field| counts[field.index as usize] == 0) {
                self.evidence.note(place.child(missing.number), worth::UNKNOWN);
            }
        }
        true
    }

    fn value(&mut self, def: &MessageDef, field: &FieldDef, token: Token<'_>, place: EvidencePlace) -> i32 {
        let is_cut = matches!(token, Token::CutBytes(_));
        let scalar = |bits| match known::number_is_typical(def, field, bits) {
            Some(is_typical) => mark(is_typical),
            None => number(field, bits),
        };
        let bytes = match token {
            Token::Bytes(run) | Token::CutBytes(run) if field.kind.is_numeric() && field.is_repeated() => {
                self.evidence.hides_message |= looks_like_message(run);
                return packed(field, run, is_cut);
            }
            _ if token.wire_type() != field.kind.wire_type() => return worth::WRONG,
            Token::GroupStart | Token::GroupEnd => return worth::MARK,
            Token::Varint(bits) | Token::Fixed64(bits) => return scalar(bits),
            Token::Fixed32(bits) => return scalar(bits.into()),
            Token::Bytes(bytes) | Token::CutBytes(bytes) => bytes,
        };
        match field.message {
            _ if bytes.is_empty() => worth::WEAK,
            Some(_) if place.depth > DEPTH => 0,
            Some(id) => {
                if self.message(self.schema.def(id), bytes, place, is_cut) {
                    worth::FIT
                } else {
                    0
                }
            }
            None if field.kind == Kind::String => string(def, field, bytes, is_cut),
            None => {
                self.evidence.hides_message |= looks_like_message(bytes);
                worth::WEAK
            }
        }
    }
}

/// Whether `bytes` start with sound fields, more of them than chance would give.
fn looks_like_message(bytes: &[u8]) -> bool {
    let mut tokens = Tokens::new(bytes, Strictness::Exact);
    bytes.len() >= 8 && (0..16).all(|_| tokens.is_at_end() || tokens.next_outermost(16).is_some())
}

fn mark(is_typical: bool) -> i32 {
    if is_typical { worth::MARK } else { worth::UNKNOWN }
}

fn string(def: &MessageDef, field: &FieldDef, text: &[u8], is_cut: bool) -> i32 {
    let head = &text[..text.len().min(256)];
    let is_cut = is_cut || head.len() < text.len();
    if std::str::from_utf8(head).is_err_and(|error| error.error_len().is_some() || !is_cut) {
        return if field.needs_utf8 { worth::WRONG } else { worth::UNKNOWN };
    }
    // A submessage is often valid UTF-8, but its tags and lengths are control characters.
    let is_one_field =
        head[0] == b'\n' && read_varint(text, 1).is_some_and(|(length, at)| length == (text.len() - at) as u64);
    let controls = head.iter().filter(|&&byte| byte < b' ' && !matches!(byte, b'\t' | b'\n' | b'\r')).count();
    if is_one_field || controls > 0 {
        // A name with a few of them in it is no submessage.
        let is_odd_text = !is_cut && 2 * controls < text.len() && Records::new(text, 0).any(|record| record.is_err());
        return if is_odd_text { worth::WEAK } else { worth::UNKNOWN };
    }
    known::text_is_typical(def, field, head).map_or(worth::FIT, mark)
}

fn number(field: &FieldDef, bits: u64) -> i32 {
    let is_likely = |value: f64| value == 0.0 || !value.is_finite() || (1e-20..1e20).contains(&value.abs());
    let is_32_bits = bits as i32 as u64 == bits;
    match field.kind {
        Kind::Double if is_likely(f64::from_bits(bits)) => worth::FIT,
        Kind::Float if is_likely(f32::from_bits(bits as u32).into()) => worth::FIT,
        Kind::Double | Kind::Float => 0,
        Kind::Bool if bits > 1 => worth::WRONG,
        Kind::Int32 | Kind::Enum if !is_32_bits => worth::WRONG,
        Kind::Uint32 | Kind::Sint32 if bits >> 32 != 0 => worth::WRONG,
        Kind::Enum if field.enum_type.as_ref().is_some_and(|ty| ty.value(bits as i32).name().is_none()) => worth::ODD,
        _ => worth::WEAK,
    }
}

fn packed(field: &FieldDef, run: &[u8], is_cut: bool) -> i32 {
    match field.kind.fixed_width() {
        Some(width) if run.len().is_multiple_of(width) || is_cut => worth::FIT,
        None if run.last().is_none_or(|&last| last < 0x80) || is_cut => {
            let varints = std::iter::successors(read_varint(run, 0), |&(_, at)| read_varint(run, at));
            varints.take(16).map(|(bits, _)| number(field, bits)).min().unwrap_or(0)
        }
        _ => worth::WRONG,
    }
}

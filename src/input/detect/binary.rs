//! How well binary fits a type.
//!
//! Unlike the parser, this looks at a bounded part of the message, goes on past damage, and minds what is legal but
//! unlikely: nearly any bytes parse as a type whose fields they do not use.

use smallvec::SmallVec;

use super::evidence::{Evidence, Place, worth};
use super::known;
use crate::schema::{FieldDef, Kind, MessageDef, Schema};
use crate::wire::{FIXED32, FIXED64, GROUP_END, GROUP_START, LEN, VARINT, read_varint};

/// Bounds on one look, at records in all, records of one message, elements of one field, and depth.
const BUDGET: u32 = 30_000;
const RECORDS: usize = 2000;
const ELEMENTS: u8 = 12;
const DEPTH: u32 = 12;

/// Where a message's damage is noted: no field has this number.
const DAMAGE: u32 = 0;

pub(super) fn weigh(schema: &Schema, def: &MessageDef, sample: &[impl AsRef<[u8]>]) -> Evidence {
    let mut look = Look { schema, evidence: Evidence::default(), budget: BUDGET };
    for bytes in sample {
        // A file can be cut off, and a sample is.
        look.message(def, bytes.as_ref(), Place::ROOT, sample.len() == 1);
        if known::is_coherent(def, bytes.as_ref()) {
            look.evidence.note(Place::ROOT, worth::MARK);
        }
        // Most types are out after one record.
        if look.evidence.score() < 0 {
            break;
        }
    }
    look.evidence
}

struct Look<'a> {
    schema: &'a Schema,
    evidence: Evidence,
    budget: u32,
}

enum Content<'a> {
    Bits(u64),
    /// And whether they are cut off.
    Bytes(&'a [u8], bool),
    GroupEdge,
}

/// The tag and the content of the record at `at`, and the offset after it.
fn record(bytes: &[u8], at: usize, may_be_cut: bool) -> Option<(u32, Content<'_>, usize)> {
    let (tag, at) = read_varint(bytes, at)?;
    let tag = u32::try_from(tag).ok().filter(|tag| tag >> 3 > 0)?;
    let (content, next) = match tag & 7 {
        VARINT => read_varint(bytes, at).map(|(bits, next)| (Content::Bits(bits), next))?,
        FIXED64 => (Content::Bits(u64::from_le_bytes(*bytes[at..].first_chunk()?)), at + 8),
        FIXED32 => (Content::Bits(u32::from_le_bytes(*bytes[at..].first_chunk()?).into()), at + 4),
        LEN => {
            let (length, start) = read_varint(bytes, at)?;
            let is_cut = length > (bytes.len() - start) as u64;
            let end =
                if is_cut { (may_be_cut && length < 1 << 31).then_some(bytes.len())? } else { start + length as usize };
            (Content::Bytes(&bytes[start..end], is_cut), end)
        }
        GROUP_START | GROUP_END => (Content::GroupEdge, at),
        _ => return None,
    };
    Some((tag, content, next))
}

/// The offset after the group that is open at `at`.
fn skip_group(bytes: &[u8], mut at: usize) -> Option<usize> {
    let mut open = 1;
    for _ in 0..RECORDS {
        let (tag, _, next) = record(bytes, at, false)?;
        open += i32::from(tag & 7 == GROUP_START) - i32::from(tag & 7 == GROUP_END);
        at = next;
        if open == 0 {
            return Some(at);
        }
    }
    Some(bytes.len())
}

impl Look<'_> {
    /// Whether its own records are sound.
    fn message(&mut self, def: &MessageDef, bytes: &[u8], place: Place, may_be_cut: bool) -> bool {
        let is_root = place == Place::ROOT;
        let mut counts: SmallVec<[u8; 64]> = SmallVec::from_elem(0, def.fields.len());
        let (mut at, mut oneofs, mut is_whole) = (0, 0_u64, true);
        for _ in 0..RECORDS {
            if at == bytes.len() || self.budget == 0 || self.evidence.is_hopeless() {
                break;
            }
            self.budget -= 1;
            let found = record(bytes, at, may_be_cut).and_then(|(tag, content, next)| match tag & 7 {
                GROUP_START => Some((tag, content, skip_group(bytes, next)?)),
                GROUP_END => None,
                _ => Some((tag, content, next)),
            });
            let Some((tag, content, next)) = found else {
                let is_cut = may_be_cut && at > 0 && bytes.len() - at < 10;
                self.evidence.note(place.child(DAMAGE), if is_cut { 0 } else { worth::WRONG });
                return is_cut;
            };
            let here = place.child(tag >> 3);
            at = next;
            is_whole &= !matches!(content, Content::Bytes(_, true));
            let Some(field) = def.field_numbered(tag >> 3) else {
                let is_retired = def.reserved_numbers.iter().any(|range| range.contains(&((tag >> 3) as i32)));
                // Fields are added one at a time, so a newer release's are near the known ones.
                let is_near = tag >> 3 <= def.fields.last().map_or(0, |last| last.number) + 12 && !def.is_map_entry;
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
                let worth = self.value(def, field, tag & 7, content, here);
                self.evidence.note(here, worth);
                self.evidence.has_stray_root |= is_root && tag & 7 != field.kind.wire_type() && worth == worth::WRONG;
            }
        }
        if at == bytes.len() && is_whole && !bytes.is_empty() && (is_root || !may_be_cut) {
            let essential = known::essential_fields(def).iter().filter_map(|&number| def.field_numbered(number));
            for missing in essential.filter(|field| counts[field.index as usize] == 0) {
                self.evidence.note(place.child(missing.number), worth::UNKNOWN);
            }
        }
        true
    }

    fn value(&mut self, def: &MessageDef, field: &FieldDef, wire_type: u32, content: Content<'_>, place: Place) -> i32 {
        match (content, field.message) {
            (Content::Bytes(run, is_cut), _) if field.kind.is_numeric() && field.is_repeated() => {
                packed(field, run, is_cut)
            }
            _ if wire_type != field.kind.wire_type() => worth::WRONG,
            (Content::GroupEdge, _) => worth::MARK,
            (Content::Bits(bits), _) => match known::number_is_typical(def, field, bits) {
                Some(is_typical) => mark(is_typical),
                None => number(field, bits),
            },
            (Content::Bytes([], _), _) => worth::WEAK,
            (Content::Bytes(..), Some(_)) if place.depth > DEPTH => 0,
            (Content::Bytes(bytes, is_cut), Some(id)) => {
                if self.message(self.schema.def(id), bytes, place, is_cut) {
                    worth::FIT
                } else {
                    0
                }
            }
            (Content::Bytes(text, is_cut), None) if field.kind == Kind::String => string(def, field, text, is_cut),
            (Content::Bytes(..), None) => worth::WEAK,
        }
    }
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
    if is_one_field || head.iter().any(|&byte| byte < b' ' && !matches!(byte, b'\t' | b'\n' | b'\r')) {
        return worth::UNKNOWN;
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

//! The hot loop: the records of one regular message to slots, without descending.
//!
//! It gives no reasons and mends nothing, which keeps its state in registers. Whatever it gives up on, `careful` reads.

use std::ops::Range;

use super::packed::are_whole_varints;
use super::slot::Slot;
use super::varint::{HIGH_BITS, read_varint};
use super::{FIXED32, LEN, VARINT};
use crate::schema::{Action, MessageDef};

/// Appends the slots of the message at `range`, and says whether any is a submessage.
///
/// `None`, with some slots appended, unless the message is sound, has only known fields, and needs no normalizing.
#[inline(always)]
pub(super) fn scan(def: &MessageDef, input: &[u8], range: Range<usize>, slots: &mut Vec<Slot>) -> Option<bool> {
    let (bytes, table) = (input.get(..range.end)?, def.dispatch.dense());
    let (mut at, mut floor, mut oneofs, mut has_children) = (range.start, 0, 0, false);
    while let Some(&first) = bytes.get(at) {
        let mut origin = at as u32;
        let mut tag = usize::from(first);
        at += 1;
        if first >= 0x80 {
            // The table ends before tags of three bytes begin, so they miss it.
            tag = tag & 0x7f | usize::from(*bytes.get(at)?) << 7;
            at += 1;
        }
        let field = table.get(tag)?;
        if field.rank < floor || oneofs & field.oneof_bit != 0 {
            return None;
        }
        let (payload, size);
        if tag as u32 & 7 == LEN {
            let (length, start) = read_varint(bytes, at).filter(|&(_, start)| start - at <= 5)?;
            let contents = bytes.get(start..)?.get(..usize::try_from(length).ok()?)?;
            at = start + contents.len();
            if field.action == Action::Message {
                has_children = true;
            } else if field.action == Action::Utf8 {
                is_utf8(input, start..at).then_some(())?;
            } else if field.action != Action::Bytes {
                is_whole_run(field.action, contents).then_some(())?;
                origin |= Slot::PACKED;
            }
            (payload, size) = (Slot::pack(start..at), length);
        } else {
            let wire;
            (wire, at) = match tag as u32 & 7 {
                VARINT => read_varint(bytes, at)?,
                FIXED32 => (u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?).into(), at + 4),
                _ => (u64::from_le_bytes(*bytes.get(at..)?.first_chunk()?), at + 8),
            };
            payload = match field.action {
                Action::Verbatim => wire,
                Action::Signed32 => wire as i32 as u64,
                Action::OtherVarint => def.fields.get(field.index())?.kind.bits_from_wire(wire),
                _ => return None,
            };
            size = payload;
        }
        if size == 0 && field.drops_zero {
            return None;
        }
        (floor, oneofs) = (field.floor, oneofs | field.oneof_bit);
        slots.push(Slot { key: field.index() as u32, origin, payload });
    }
    Some(has_children)
}

#[inline(always)]
fn is_utf8(input: &[u8], text: Range<usize>) -> bool {
    #[inline(never)]
    fn check_all(text: &[u8]) -> bool {
        text.is_ascii() || simdutf8::basic::from_utf8(text).is_ok()
    }
    // Most strings are short ASCII, and followed by enough input to look at in one load.
    let high_bits = u128::from(HIGH_BITS) << 64 | u128::from(HIGH_BITS);
    let window = input.get(text.start..).and_then(<[u8]>::first_chunk);
    window.is_some_and(|window| (u128::from_le_bytes(*window) & high_bits).trailing_zeros() as usize >= text.len() * 8)
        || check_all(&input[text])
}

/// False too for an action that is not that of a plain packed run.
#[inline(always)]
pub(super) fn is_whole_run(action: Action, run: &[u8]) -> bool {
    match action {
        Action::Packed32 => run.len().is_multiple_of(4),
        Action::Packed64 => run.len().is_multiple_of(8),
        _ => action == Action::PackedVarints && are_whole_varints(run),
    }
}

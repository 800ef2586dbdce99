//! The hot loop: the records of regular messages to slots.
//!
//! It gives no reasons and mends nothing, which keeps its state in registers. Whatever it gives up on, `careful` reads.

use super::indexer::{Indexer, Pending};
use super::slot::Slot;
use crate::schema::{Action, Dispatch, TypeId};
use crate::wire::{FIXED32, FIXED64, HIGH_BITS, are_whole_varints, read_long_varint};

const REWRITE: u32 = Dispatch::REWRITE as u32;
/// For a message with no submessage that still lacks its slots. Slot 0 is the outermost message's.
pub(super) const NO_CHILDREN: usize = 0;

impl<'a> Indexer<'a> {
    /// Gives `message` its slots, and tells the slot of its first submessage that still lacks its own, or
    /// [`NO_CHILDREN`].
    ///
    /// If its only submessage with contents is its last record, it is complete there, and `message` moves on to that
    /// one. Most of TensorFlow's small messages are such chains, which thus cost no call.
    ///
    /// `None`, with some slots appended, unless it is sound, has only known fields and no padded tag or length, and
    /// needs no normalizing.
    #[inline(always)]
    pub(super) fn scan(&mut self, message: &mut Pending, mut at: usize, end: usize) -> Option<usize> {
        let bytes = self.bytes.get(..end)?;
        'chain: loop {
            message.first = self.slots.len();
            if message.depth >= self.max_depth {
                return None;
            }
            let short_tags = &self.scan_table(message.ty).short_tags;
            let mut closed = Dispatch::CLOSED_AT_FIRST;
            let mut first_child = NO_CHILDREN;
            while at < bytes.len() {
                let origin = at as u32;
                let field = match short_tags.get(usize::from(bytes[at])) {
                    Some(field) => field,
                    None => {
                        at += 1;
                        self.long_tag(message.ty, bytes[at - 1], *bytes.get(at)?)?
                    }
                };
                let head = *bytes.get(at + 1)?;
                if closed >> (field.place & 63) & 1 != 0 {
                    return None;
                }
                closed |= field.closes;
                let key = u32::from(field.key);
                if field.action == Action::Message {
                    let start;
                    (start, at) = delimited(bytes, head, at + 1, Padding::Refused)?;
                    if start == at {
                        // As a range of bytes or of slots, this is empty.
                        self.slots.push(Slot { key, origin, payload: 0 });
                        continue;
                    }
                    let holder = self.slots.len();
                    self.slots.push(Slot { key, origin, payload: Slot::pack(start..at) });
                    if first_child == NO_CHILDREN {
                        if at == bytes.len() {
                            self.finish(message);
                            message.ty = field.child;
                            (message.holder, message.depth, at) = (holder, message.depth + 1, start);
                            continue 'chain;
                        }
                        first_child = holder;
                    }
                    if head >= 0x80 {
                        look_ahead(bytes, at);
                    }
                } else if field.action.has_length() {
                    let start;
                    (start, at) = delimited(bytes, head, at + 1, Padding::Refused)?;
                    let mut slot = Slot { key, origin, payload: Slot::pack(start..at) };
                    if start == at {
                        if field.drops_zero {
                            return None;
                        }
                        slot.payload = 0;
                    } else if field.action == Action::Utf8 {
                        ends_in_utf8(bytes.get(..at)?, at - start).then_some(())?;
                    } else if field.action != Action::Bytes {
                        is_whole_run(field.action, bytes.get(start..at)?).then_some(())?;
                        slot.origin |= Slot::PACKED;
                    }
                    self.slots.push(slot);
                } else {
                    let mut key = key;
                    let wire_type = u32::from(bytes[origin as usize] & 7);
                    let wire;
                    (wire, at) = match wire_type {
                        FIXED32 => (u32::from_le_bytes(*bytes.get(at + 1..)?.first_chunk()?).into(), at + 5),
                        FIXED64 => (u64::from_le_bytes(*bytes.get(at + 1..)?.first_chunk()?), at + 9),
                        _ => varint(bytes, head, at + 1, || key |= REWRITE)?,
                    };
                    let payload = match field.action {
                        Action::Verbatim => wire,
                        Action::Signed32 if wire as i32 as u64 == wire => wire,
                        _ => {
                            let kind = self.def(message.ty).fields.get((key >> Dispatch::NOTE_BITS) as usize)?.kind;
                            let bits = kind.bits_from_wire(wire);
                            if kind.bits_to_wire(bits) != wire && wire_type != FIXED32 {
                                key |= REWRITE;
                            }
                            bits
                        }
                    };
                    if payload == 0 && field.drops_zero {
                        return None;
                    }
                    self.slots.push(Slot { key, origin, payload });
                }
            }
            self.finish(message);
            return Some(first_child);
        }
    }

    /// For a tag that starts with these two bytes, unless it is padded.
    #[inline(never)]
    fn long_tag(&self, ty: TypeId, first: u8, second: u8) -> Option<&'a Dispatch> {
        // The table ends before tags of three bytes begin, so they miss it.
        let tag = usize::from(first & 0x7f) | usize::from(second) << 7;
        self.def(ty).dispatch(self.types).get(tag).filter(|_| second != 0)
    }
}

/// Brings later bytes into the cache. In a long list each length leads to the next, so their misses would not overlap.
#[inline(always)]
fn look_ahead(bytes: &[u8], at: usize) {
    if let Some(later) = bytes.get(at + 1024..at + 1280) {
        std::hint::black_box(later[0] ^ later[64] ^ later[128] ^ later[192]);
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Padding {
    Allowed,
    Refused,
}

/// The varint at `at`, whose first byte is `head`, and the offset after it.
///
/// It calls `if_padded` if the encoder would write the number otherwise.
#[inline(always)]
fn varint(bytes: &[u8], head: u8, at: usize, if_padded: impl FnOnce()) -> Option<(u64, usize)> {
    if head < 0x80 {
        return Some((head.into(), at + 1));
    }
    match *bytes.get(at + 1)? {
        second @ 1..0x80 => Some((u64::from(head & 0x7f) | u64::from(second) << 7, at + 2)),
        _ => {
            let (value, end) = read_long_varint(bytes, at)?;
            let last = *bytes.get(end - 1)?;
            if last == 0 || end - at == 10 && last > 1 {
                if_padded();
            }
            Some((value, end))
        }
    }
}

/// Where the contents start and end whose length is at `at`, and starts with the byte `head`.
#[inline(always)]
fn delimited(bytes: &[u8], head: u8, at: usize, padding: Padding) -> Option<(usize, usize)> {
    let (start, end) = if head < 0x80 {
        (at + 1, at + 1 + usize::from(head))
    } else {
        let mut is_padded = false;
        let (length, start) = varint(bytes, head, at, || is_padded = true)?;
        if start - at > 5 || is_padded && padding == Padding::Refused {
            return None;
        }
        (start, start.checked_add(length.try_into().ok()?)?)
    };
    (end <= bytes.len()).then_some((start, end))
}

/// Takes a record off `rest` if it has this one-byte tag and is whole, and gives its contents.
#[inline(always)]
pub(crate) fn take_delimited<'a>(rest: &mut &'a [u8], tag: u8) -> Option<&'a [u8]> {
    let contents;
    (contents, *rest) = match **rest {
        [first, length @ ..0x80, ref tail @ ..] if first == tag => tail.split_at_checked(length.into())?,
        [first, head, ..] if first == tag => {
            let (start, end) = delimited(rest, head, 1, Padding::Allowed)?;
            (rest.get(start..end)?, rest.get(end..)?)
        }
        _ => return None,
    };
    Some(contents)
}

/// Whether the last `length` of `bytes` are UTF-8. Most strings are ASCII, which a few loads show.
#[inline(always)]
fn ends_in_utf8(bytes: &[u8], length: usize) -> bool {
    /// The high bits of the last 0 to 16 bytes.
    static LAST: [u128; 17] = {
        let mut masks = [0; 17];
        let mut count = 1;
        while count <= 16 {
            masks[count] = ((HIGH_BITS as u128) << 64 | HIGH_BITS as u128) << (8 * (16 - count));
            count += 1;
        }
        masks
    };
    #[cold]
    #[inline(never)]
    fn check_all(text: &[u8]) -> bool {
        simdutf8::basic::from_utf8(text).is_ok()
    }
    let text = &bytes[bytes.len() - length..];
    // The last block overlaps the one before, which spares a loop over single bytes.
    let high_bits = match (bytes.last_chunk(), LAST.get(length)) {
        (Some(window), Some(mask)) => u128::from_le_bytes(*window) & mask,
        (Some(window), None) => {
            let blocks = text.as_chunks::<16>().0.iter();
            blocks.fold(u128::from_le_bytes(*window), |any, block| any | u128::from_le_bytes(*block)) & LAST[16]
        }
        (None, _) => 1,
    };
    high_bits == 0 || check_all(text)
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

//! Unknown fields as `protoc` reads them in order to print them.

use crate::wire::{FIXED32, FIXED64, GROUP_END, GROUP_START, LEN, VARINT, read_varint};

/// How many levels of unknown bytes are shown as messages.
pub(super) const GUESSED_LEVELS: u32 = 10;

/// A step through records. Groups are not descended into, so a walk needs no stack and reads each byte once.
pub(super) enum Piece<'a> {
    Varint(u64),
    Fixed32(u32),
    Fixed64(u64),
    Bytes(&'a [u8]),
    GroupStart,
    GroupEnd,
}

/// Takes the next piece, with its field number, off `rest`.
///
/// Unlike the parser of messages, protoc's guess drops the bits of a tag or a length past the 32nd.
pub(super) fn next_piece<'a>(rest: &mut &'a [u8]) -> Option<(u32, Piece<'a>)> {
    let varint = |rest: &mut &[u8]| {
        let (value, end) = read_varint(rest, 0)?;
        *rest = &rest[end..];
        Some(value)
    };
    let tag = varint(rest)? as u32;
    let piece = match tag & 7 {
        VARINT => Piece::Varint(varint(rest)?),
        FIXED32 => Piece::Fixed32(u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?)),
        FIXED64 => Piece::Fixed64(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?)),
        LEN => {
            let length = varint(rest)? as u32;
            Piece::Bytes(rest.split_off(..length as usize)?)
        }
        GROUP_START => Piece::GroupStart,
        GROUP_END => Piece::GroupEnd,
        _ => return None,
    };
    (tag >> 3 != 0).then_some((tag >> 3, piece))
}

/// Whether `bytes` are shown as a message when `levels` more may be.
pub(super) fn looks_like_message(mut bytes: &[u8], levels: u32) -> bool {
    if bytes.is_empty() || levels == 0 {
        return false;
    }
    let mut groups = Vec::new();
    while !bytes.is_empty() {
        match next_piece(&mut bytes) {
            Some((number, Piece::GroupStart)) if groups.len() < levels as usize => groups.push(number),
            Some((number, Piece::GroupEnd)) if groups.last() == Some(&number) => drop(groups.pop()),
            None | Some((_, Piece::GroupStart | Piece::GroupEnd)) => return false,
            Some(_) => {}
        }
    }
    groups.is_empty()
}

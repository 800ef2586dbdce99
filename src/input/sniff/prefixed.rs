//! Telling messages that each follow a length, which have no magic number and no checksum to go by.

use super::container::{FileLayout, is_wire};
use super::foreign;
use crate::format::Format;
use crate::records::{Compression, GRPC_HEADER};
use crate::wire::{ends_inside_field, read_varint};

/// The size of the header that starts some bytes, and the length that it gives. `None` if it is cut off or unsound.
type ReadHeader = fn(&[u8]) -> Option<(usize, u64)>;

/// How much of a message must be there for it to count, if it is the only one and is cut off.
const TELLING_PART: usize = 16;

/// What `head` is, if it is such messages. It is known to be no single message.
pub(super) fn layout(head: &[u8]) -> Option<FileLayout> {
    if is_grpc(head) {
        return Some(FileLayout::Records(Format::Grpc));
    }
    if splits(head, |bytes| Some((8, u64::from_le_bytes(*bytes.first_chunk()?))), 1) {
        return Some(FileLayout::Records(Format::Length64));
    }
    let others: [ReadHeader; 3] = [
        |bytes| Some((8, u64::from_be_bytes(*bytes.first_chunk()?))),
        |bytes| Some((4, u32::from_be_bytes(*bytes.first_chunk()?).into())),
        |bytes| Some((4, u32::from_le_bytes(*bytes.first_chunk()?).into())),
    ];
    others.into_iter().any(|header| splits(head, header, 2)).then_some(FileLayout::Foreign(foreign::LENGTH_PREFIXED))
}

/// Whether `head` is an 8-byte length, a sound message, and then the end or another such length.
///
/// Some lengths read as a field too, such as 1546, which is `0a 06` and six zeros.
pub(super) fn has_whole_length64(head: &[u8]) -> bool {
    let Some((length, rest)) = head.split_first_chunk() else { return false };
    let length = usize::try_from(u64::from_le_bytes(*length)).unwrap_or(usize::MAX);
    let Some((message, after)) = rest.split_at_checked(length) else { return false };
    length > 0 && matches!(after, [] | [_, _, _, _, 0, 0, 0, 0, ..]) && is_wire(message)
}

fn is_grpc(head: &[u8]) -> bool {
    let header: ReadHeader = |bytes| match *bytes.first_chunk()? {
        [0, a, b, c, d] => Some((GRPC_HEADER, u32::from_be_bytes([a, b, c, d]).into())),
        _ => None,
    };
    let empty_frames = head.chunks_exact(GRPC_HEADER).take_while(|frame| *frame == [0; GRPC_HEADER]).count();
    match &head[empty_frames * GRPC_HEADER..] {
        // The flag of a compressed message.
        [1, _, _, _, _, message @ ..] => {
            matches!(Compression::suggested_by(message), Compression::Gzip | Compression::Zlib)
        }
        _ => splits(head, header, 1),
    }
}

/// Whether `bytes` are sound messages that each follow a varint. Many other bytes are too, so it is only a hint.
pub(in crate::input) fn could_be_delimited(bytes: &[u8]) -> bool {
    splits(bytes, |bytes| read_varint(bytes, 0).map(|(length, size)| (size, length)), 1)
}

/// Whether the first messages that `header` leads to are sound, and at least `fewest` of them are not empty.
fn splits(mut rest: &[u8], header: ReadHeader, fewest: usize) -> bool {
    // Damage after these is the reader's to report.
    const CONCLUSIVE: usize = 3;
    let mut sound = 0;
    while sound < CONCLUSIVE {
        let Some((size, length)) = header(rest) else { break };
        if length > i32::MAX as u64 {
            return false;
        }
        let Some((message, after)) = rest[size..].split_at_checked(length as usize) else {
            let part = &rest[size..];
            let starts_soundly = is_wire(part) || ends_inside_field(part);
            return starts_soundly && sound + usize::from(part.len() >= TELLING_PART) >= fewest;
        };
        if !is_wire(message) {
            return false;
        }
        sound += usize::from(length > 0);
        rest = after;
    }
    sound >= fewest
}

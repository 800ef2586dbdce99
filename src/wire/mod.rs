//! The binary format: varints, the indexing parser, unknown fields and the writer.

mod careful;
mod index;
mod normalize;
mod packed;
mod record;
mod scan;
mod slot;
mod unknown;
mod varint;
mod writer;

pub(crate) use index::index;
pub(crate) use packed::{Packed, are_whole_varints};
pub(crate) use record::Records;
pub(crate) use scan::take_delimited;
pub(crate) use slot::Slot;
pub use unknown::{UnknownField, UnknownValue};
pub(crate) use varint::{push_varint, read_varint};
pub(crate) use writer::{Open, Writer};

pub(crate) const VARINT: u32 = 0;
pub(crate) const FIXED64: u32 = 1;
pub(crate) const LEN: u32 = 2;
pub(crate) const GROUP_START: u32 = 3;
pub(crate) const GROUP_END: u32 = 4;
pub(crate) const FIXED32: u32 = 5;

pub(crate) const MAX_FIELD_NUMBER: u32 = (1 << 29) - 1;

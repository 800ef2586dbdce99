//! The binary parser: it checks a message against its type, and gives each of its values a slot.

mod careful;
mod indexer;
mod normalize;
mod scan;
mod slot;

pub(crate) use indexer::{group_unknown_fields, index};
pub(crate) use scan::take_delimited;
pub(crate) use slot::Slot;

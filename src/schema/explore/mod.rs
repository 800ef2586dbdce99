//! Finding one's way in a schema: names, searches, and what leads to what.

mod search;
pub(super) mod symbol;
pub(super) mod unfold;
mod usage;

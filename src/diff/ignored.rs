//! The places of one message that a comparison leaves out. A label on a list is the number of its rule.

pub(super) type Ignored = crate::path::Places;

/// A value of one of the two messages, with what is ignored in it.
pub(super) type Side<'i, T> = (T, &'i Ignored);

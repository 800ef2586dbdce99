//! A schema, or a part of it, in the forms that other tools read.

pub(super) mod print;
pub(super) mod subset;

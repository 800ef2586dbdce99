//! What a file's first bytes show: its container, or that it is no protobuf at all.

pub(super) mod container;
pub(super) mod foreign;
pub(super) mod prefixed;

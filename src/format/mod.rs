//! What reading and writing share: the formats and their suffixes, hex, and the marker between records of text.

mod container;
pub(crate) mod hex;
pub(crate) mod marker;

pub(crate) use container::lowercase_name;
pub use container::{Container, Format};

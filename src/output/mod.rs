//! Writing one message or a stream in any format, to a file that appears whole or not at all.
//!
//! [`OutputOptions`] encodes messages for any writer. A [`Destination`] adds the rules for files: the format follows
//! the name, and an input is never overwritten.

mod destination;
mod formats;
pub(crate) mod guard;
mod options;
mod writer;

pub use destination::Destination;
pub use options::OutputOptions;
pub(crate) use options::note_missing_required;
pub use writer::Output;

pub use crate::atomic_file::{remove_temporary_files, stop_flag};
pub use crate::error::{inert_line, inert_text};
pub use crate::format::FileType;

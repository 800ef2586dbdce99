//! Writing one message or a stream in any format, to a file that appears whole or not at all.
//!
//! [`OutputOptions`] encodes messages for any writer. A [`Destination`] adds the rules for files: the format follows
//! the name, and a task never overwrites its input.

mod destination;
mod folder;
mod formats;
mod formula;
pub(crate) mod guard;
mod in_pieces;
mod options;
mod records;
mod saving;
mod shards;
mod writer;

pub use destination::Destination;
pub(crate) use folder::OutputFolder;
pub use formula::inert_cell;
#[cfg(feature = "arrow")]
pub(crate) use formula::is_formula;
pub(crate) use formula::quoted_cell;
pub use options::OutputOptions;
pub(crate) use options::note_missing_required;
pub(crate) use records::{EncodedRecords, RecordOutput};
pub use saving::RecordWriter;
#[cfg(feature = "arrow")]
pub(crate) use shards::ShardSet;
pub use writer::Output;

pub use crate::atomic_file::{exit_flag, remove_temporary_files};
pub use crate::error::{inert_line, inert_text};
pub use crate::format::FileType;

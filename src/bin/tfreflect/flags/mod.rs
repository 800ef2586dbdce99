//! The flags that commands share.

mod input;
mod output;
pub mod schema;
mod size;
mod suffix;

pub use input::{FilterOutcome, InputFlags, SourceFlags, is_stdin};
pub use output::{Destination, FormatName, OutputFlags};
pub use size::{counted, parse_size};
pub use suffix::{check_compression, suggested_format};

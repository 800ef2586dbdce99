//! What the commands share: flags for input and output, standard output, tables and progress.

mod errors;
mod input_flags;
mod out;
mod output_flags;
mod progress;
mod size;
mod suffix;
mod table;
mod variables;

pub use errors::{blame, errors_json};
pub use input_flags::{FilterOutcome, InputFlags, SourceFlags, is_stdin};
pub use out::{Out, inert};
pub use output_flags::{Destination, FormatName, OutputFlags};
pub use progress::Progress;
pub use size::{counted, parse_size};
pub use suffix::{check_compression, suggested_format};
pub use table::Table;
pub use variables::unsaved_variables;

//! What the commands share: flags for input and output, standard output, tables and progress.

mod input_flags;
mod out;
mod output_flags;
mod progress;
mod size;
mod table;
mod variables;

pub use input_flags::{FilterOutcome, InputFlags, SourceFlags, is_stdin};
pub use out::{Out, inert};
pub use output_flags::{Destination, FormatName, OutputFlags};
pub use progress::Progress;
pub use size::{counted, parse_size};
pub use table::Table;
pub use variables::unsaved_variables;

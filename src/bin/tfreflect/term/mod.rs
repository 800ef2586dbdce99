//! What reaches the terminal: standard output, tables, the progress bar and errors.

mod errors;
mod out;
mod progress;
mod table;
mod variables;

pub use errors::{blame, errors_json};
pub use out::{Out, inert, names_folder};
pub use progress::Progress;
pub use table::Table;
pub use variables::unsaved_variables;

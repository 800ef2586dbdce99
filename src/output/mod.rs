//! Writing one message or a stream in any format.

mod options;

pub use options::OutputOptions;

//! What every command is given, and what it gives back.

use std::fmt::Display;
use std::io::Write;

use tfreflect::Schema;

pub struct Context {
    /// With the limits that the flags ask for.
    pub schema: Schema,
}

/// How a command that did its work ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// Differences or damage.
    Found,
}

impl Context {
    /// Says something on standard error.
    pub fn remark(&self, text: impl Display) {
        let _ = writeln!(anstream::stderr(), "tfreflect: {text}");
    }
}

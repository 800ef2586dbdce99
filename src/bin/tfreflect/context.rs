//! What every command is given, and what it gives back.

use std::io::{self, Write};
use std::sync::Arc;

use tfreflect::{Error, ErrorKind, Remarks, Result, Schema};

use crate::advice::InFlags;
use crate::flags::FilterOutcome;
use crate::term::{Out, Progress};

#[derive(Clone)]
pub struct Context {
    /// With the limits that the flags ask for.
    pub schema: Schema,
    /// 0 for one on each core.
    pub threads: usize,
    pub progress: Progress,
    pub filter: Arc<FilterOutcome>,
}

/// How a command that did its work ends. The later of two is the worse.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Done,
    /// Differences or damage.
    Found,
    /// Some of its inputs could not be dealt with, and it has said why.
    Failed,
}

impl Outcome {
    /// What has been found stands, even if the reader of standard output left before `written` was done.
    pub fn after(self, written: Result<()>) -> Result<Outcome> {
        match written {
            Err(error) if !is_closed_pipe(&error) => Err(error),
            _ => Ok(self),
        }
    }
}

pub fn is_closed_pipe(error: &Error) -> bool {
    error.kind() == ErrorKind::Io(io::ErrorKind::BrokenPipe)
}

impl Context {
    /// Says something on standard error.
    pub fn remark(&self, text: impl InFlags) {
        let line = format!("tfreflect: {}\n", text.in_flags());
        let _ = self.progress.make_way(|| io::stderr().write_all(line.as_bytes()));
    }

    /// Says each on standard error.
    pub fn remarks(&self, remarks: &Remarks) {
        remarks.iter().for_each(|remark| self.remark(remark));
    }

    /// For a command whose exit status is a verdict: it goes on to its end even if no one reads its lines.
    pub fn verdict_stdout(&self) -> Out {
        self.stdout().outlasting_its_reader()
    }

    pub fn stdout(&self) -> Out {
        Out::stdout(&self.progress)
    }
}

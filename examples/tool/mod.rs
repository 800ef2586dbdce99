//! What makes each example a tool: its arguments, its standard output and its exit status.

use std::io::{self, Write};
use std::process::ExitCode;

use tfreflect::{Error, ErrorKind, Result};

pub type Run = fn(&[&str], &mut dyn Write) -> Result<()>;

pub fn main(run: Run) -> ExitCode {
    let args: Vec<String> = std::env::args_os().skip(1).map(|arg| arg.to_string_lossy().into_owned()).collect();
    status(run(&args.iter().map(String::as_str).collect::<Vec<_>>(), &mut io::stdout()))
}

/// A closed pipe is no failure: its reader has had enough.
pub fn status(result: Result<()>) -> ExitCode {
    match result {
        Err(error) if error.kind() != ErrorKind::Io(io::ErrorKind::BrokenPipe) => {
            let _ = writeln!(io::stderr(), "{error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

pub fn usage(arguments: &str) -> Result<()> {
    Err(Error::new(ErrorKind::Mismatch, format!("usage: {arguments}")))
}

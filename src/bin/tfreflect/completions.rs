//! `tfreflect completions`.

use std::io::Write;

use clap_complete::Shell;
use tfreflect::Result;

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The shell whose script to print
    shell: Shell,
}

pub fn run(args: Args, mut command: clap::Command, context: &Context) -> Result<Outcome> {
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "tfreflect", &mut script);
    let mut out = context.stdout();
    out.write_all(&script)?;
    out.finish().map(|()| Outcome::Done)
}

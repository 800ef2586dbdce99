//! `tfreflect completions`.

use std::io::Write;

use clap::ValueHint;
use clap_complete::Shell;
use tfreflect::Result;

use crate::context::{Context, Outcome};

#[derive(clap::Args)]
pub struct Args {
    /// The shell whose script to print
    shell: Shell,
}

pub fn run(args: Args, command: clap::Command, context: &Context) -> Result<Outcome> {
    // The generator panics if a write fails, as one to a closed pipe does.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut with_hints(command), "tfreflect", &mut script);
    let mut out = context.stdout();
    out.write_all(&script)?;
    out.finish().map(|()| Outcome::Done)
}

/// Without a hint, shells offer files for every value.
fn with_hints(command: clap::Command) -> clap::Command {
    command.mut_subcommands(with_hints).mut_args(|arg| match arg.get_id().as_str() {
        "schema" | "old" | "new" => arg.value_hint(ValueHint::AnyPath),
        _ if arg.get_action().takes_values() && arg.get_value_hint() == ValueHint::Unknown => {
            arg.value_hint(ValueHint::Other)
        }
        _ => arg,
    })
}

//! Prints the bytes of a `ConfigProto` as a C array, for the C API's `TF_SetConfig`.

mod tool;

use std::io::Write;
use std::process::ExitCode;

use tfreflect::{Message, Result, Schema};

fn main() -> ExitCode {
    tool::main(run)
}

pub(crate) fn run(args: &[&str], out: &mut dyn Write) -> Result<()> {
    let [] = args else { return tool::usage("session_config") };
    let mut config = Message::new(&Schema::tensorflow().message("ConfigProto")?);
    config.set("intra_op_parallelism_threads", 4)?;
    config.set("gpu_options.allow_growth", true)?;
    config.set("device_count['GPU']", 1)?;
    let bytes: Vec<String> = config.encode().iter().map(|byte| format!("{byte:#04x}")).collect();
    Ok(writeln!(out, "uint8_t config[] = {{{}}};", bytes.join(", "))?)
}

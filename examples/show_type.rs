//! Prints any type's fields by tag.

mod tool;

use std::io::Write;
use std::process::ExitCode;

use tfreflect::{Result, Schema};

fn main() -> ExitCode {
    tool::main(run)
}

pub(crate) fn run(args: &[&str], out: &mut dyn Write) -> Result<()> {
    let [name] = args else { return tool::usage("show_type TYPE") };
    let ty = Schema::tensorflow().message(name)?;
    writeln!(out, "{ty}, in {}", ty.file_name())?;
    for (tag, field) in ty.fields_by_tag() {
        let oneof = field.oneof().map_or(String::new(), |oneof| format!(" (a case of {})", oneof.name()));
        writeln!(out, "{tag:>4}  {}: {}{oneof}", field.name(), field.type_name())?;
    }
    Ok(())
}

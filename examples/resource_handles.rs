//! Lists the `ResourceHandleProto`s in any message. Its type is needed only where it cannot be detected.

mod tool;

use std::io::Write;
use std::process::ExitCode;

use tfreflect::input::OpenOptions;
use tfreflect::{EnumValue, Result, Schema, View};

fn main() -> ExitCode {
    tool::main(run)
}

pub(crate) fn run(args: &[&str], out: &mut dyn Write) -> Result<()> {
    let schema = Schema::tensorflow();
    let (path, options) = match args {
        [path] => (path, OpenOptions::new()),
        [path, ty] => (path, OpenOptions::new().with_type(&schema.message(ty)?)),
        _ => return tool::usage("resource_handles INPUT [TYPE]"),
    };
    let document = options.open(path)?.read_document()?;
    for hit in document.view().find_all(&schema.message("ResourceHandleProto")?) {
        let handle: View = hit.value().to()?;
        writeln!(out, "{}: {:?} on {:?}", hit.location(), handle.get::<&str>("name")?, handle.get::<&str>("device")?)?;
        for part in handle.vec::<View>("dtypes_and_shapes")? {
            writeln!(out, "  {} {:?}", part.get::<EnumValue>("dtype")?, part.vec::<i64>("shape.dim[*].size")?)?;
        }
    }
    Ok(())
}

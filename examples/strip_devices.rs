//! Removes every device from a graph, or from a SavedModel's folder, and writes it in the form that it had.

mod tool;

use std::io::Write;
use std::process::ExitCode;

use tfreflect::input::{self, OutputOptions};
use tfreflect::tf::model::ModelFolder;
use tfreflect::{AtomicFile, Result};

fn main() -> ExitCode {
    tool::main(run)
}

pub(crate) fn run(args: &[&str], out: &mut dyn Write) -> Result<()> {
    let [from, to] = args else { return tool::usage("strip_devices INPUT OUTPUT") };
    let mut input = input::open(from)?;
    let mut model = input.read_document()?;
    let count = model.clear("..device")?;
    let remarks = match ModelFolder::at(from) {
        Some(folder) => folder.write(&model, to)?,
        None => {
            let mut file = AtomicFile::create(to)?;
            let remarks = OutputOptions::like(input.container()).write(model.view(), &mut file)?;
            file.commit().map(|()| remarks)?
        }
    };
    writeln!(out, "{count} devices removed")?;
    Ok(remarks.iter().try_for_each(|remark| writeln!(out, "{remark}"))?)
}

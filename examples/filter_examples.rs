//! Writes ten Examples to a TFRecord file, and reads back those of one label.

mod tool;

use std::io::Write;
use std::process::ExitCode;

use tfreflect::{AtomicFile, Message, Predicate, Result, Schema, input, records};

fn main() -> ExitCode {
    tool::main(run)
}

pub(crate) fn run(args: &[&str], out: &mut dyn Write) -> Result<()> {
    let [path] = args else { return tool::usage("filter_examples OUTPUT") };
    let ty = Schema::tensorflow().message("Example")?;

    let mut writer = records::Writer::new(AtomicFile::create(path)?);
    for number in 0..10 {
        let mut example = Message::new(&ty);
        example.push("@label", number % 3)?;
        example.push("@name", format!("row {number}"))?;
        writer.write(example.encode())?;
    }
    writer.finish()?.commit()?;

    let wanted = Predicate::parse("@label == 2")?.bind(&ty)?;
    for example in input::open(path)?.with_filter(move |view| wanted.matches(view)) {
        writeln!(out, "{}", example?.view().get::<&str>("@name[0]")?)?;
    }
    Ok(())
}

//! Writes ten Examples to a TFRecord file, and reads back those of one label: `filter_examples OUTPUT`.

use tfreflect::{AtomicFile, Message, Predicate, Schema, input, records};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: filter_examples OUTPUT")?;
    let ty = Schema::tensorflow().message("Example")?;

    let mut writer = records::Writer::new(AtomicFile::create(&path)?);
    for number in 0..10 {
        let mut example = Message::new(&ty);
        example.push("@label", number % 3)?;
        example.push("@name", format!("row {number}"))?;
        writer.write(example.encode())?;
    }
    writer.finish()?.commit()?;

    let wanted = Predicate::parse("@label == 2")?.bind(&ty)?;
    for example in input::open(&path)?.with_filter(move |view| wanted.matches(view)) {
        println!("{}", example?.view().get::<&str>("@name[0]")?);
    }
    Ok(())
}

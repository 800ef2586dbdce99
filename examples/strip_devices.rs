//! Removes every device from a graph or a model: `strip_devices INPUT OUTPUT.pb`.

use std::io::Write;

use tfreflect::{AtomicFile, input};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, from, to] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: strip_devices INPUT OUTPUT.pb".into());
    };
    let mut model = input::open(from)?.document()?;
    let count = model.clear("..device")?;
    let mut file = AtomicFile::create(to)?;
    file.write_all(model.as_bytes())?;
    file.commit()?;
    println!("{count} devices removed");
    Ok(())
}

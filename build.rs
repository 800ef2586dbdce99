//! Compiles `proto/` into the descriptor set that the library embeds.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

use walkdir::WalkDir;

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let secondary = fs::read_to_string("proto/SECONDARY")?;
    let mut sources = Vec::new();
    for entry in WalkDir::new("proto").follow_links(true) {
        let entry = entry?;
        if entry.file_type().is_file() && entry.path().extension().is_some_and(|suffix| suffix == "proto") {
            sources.push(entry.into_path());
        }
    }
    // The same order, and so the same bytes, on every system. The library counts on the secondary files being last.
    sources.sort_by_cached_key(|path| {
        let name = path.to_string_lossy().replace('\\', "/");
        (secondary.lines().any(|line| name.strip_prefix("proto/") == Some(line)), name)
    });
    let set = protox::Compiler::new(["proto"])?.include_imports(true).open_files(sources)?.encode_file_descriptor_set();
    Ok(fs::write(Path::new(&env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?).join("tensorflow.binpb"), set)?)
}

//! Compiles `proto/` into the descriptor set that the library embeds.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=proto");
    let mut sources = Vec::new();
    find_sources(Path::new("proto"), &mut sources)?;
    // The same order, and so the same bytes, on every system.
    sources.sort_by_cached_key(|path| path.to_string_lossy().replace('\\', "/"));
    let set = protox::Compiler::new(["proto"])?.include_imports(true).open_files(sources)?.encode_file_descriptor_set();
    Ok(fs::write(Path::new(&env::var_os("OUT_DIR").ok_or("cargo sets OUT_DIR")?).join("tensorflow.binpb"), set)?)
}

fn find_sources(folder: &Path, sources: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            find_sources(&path, sources)?;
        } else if path.extension().is_some_and(|suffix| suffix == "proto") {
            sources.push(path);
        }
    }
    Ok(())
}

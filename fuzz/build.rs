//! Compiles the tests' schemas, which have what TensorFlow's lacks: groups, extensions and every well-known type.

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../tests/protos");
    let mut compiler = protox::Compiler::new(["../tests/protos"])?;
    let set = compiler.include_imports(true).open_files(["text.proto", "json.proto"])?.encode_file_descriptor_set();
    Ok(std::fs::write(Path::new(&std::env::var("OUT_DIR")?).join("tests.binpb"), set)?)
}

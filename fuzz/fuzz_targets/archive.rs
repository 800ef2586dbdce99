//! A `.safetensors`, `.npz` or `.npy` file.
#![no_main]

use tfreflect::storage::FileSystem;
use tfreflect::tf::catalog::{Archive, Catalog};
use tfreflect_fuzz::{LIMITS, OneFile, accepted};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let files = FileSystem::new(OneFile(input.to_vec()));
    let Some(archive) = accepted(Archive::open_in(&files, "input", LIMITS)) else { return };
    let mut catalog = Catalog::new();
    let _ = catalog.add_archive(&archive);
    accepted(catalog.measure());
});

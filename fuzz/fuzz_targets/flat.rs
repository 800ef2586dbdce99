//! CSV or rows of JSON. The first byte chooses which. Every row that is accepted becomes a sound Example.
#![no_main]

use tfreflect::arrow::{FlatFormat, Tables};
use tfreflect::input::OpenOptions;
use tfreflect::storage::FileSystem;
use tfreflect_fuzz::{OneFile, TENSORFLOW, accepted, check_round_trips};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, text)) = input.split_first() else { return };
    let formats = [FlatFormat::csv(), FlatFormat::rows(), FlatFormat::csv().with_quoting(false)];
    let table = Tables::new(["input"]).with_flat_format(formats[usize::from(choice) % formats.len()]);
    let files = FileSystem::new(OneFile(text.to_vec()));
    let options = OpenOptions::new().with_schema(&TENSORFLOW).with_file_system(&files).with_threads(1);
    let Some(rows) = accepted(table.open(&options)) else { return };
    for example in rows.map_while(accepted).take(4) {
        check_round_trips(&example);
    }
});

//! A file of which nothing is known: it is identified, and then read as whatever it seemed to be.
#![no_main]

use std::io::Cursor;

use tfreflect::input::OpenOptions;
use tfreflect::records::Writer;
use tfreflect_fuzz::{RECORD_SEPARATOR, TENSORFLOW, accepted};

const NAMES: [&str; 4] = ["input", "saved_model.pb", "graph.pbtxt", "events.out.tfevents.1"];

fn check(name: &str, file: &[u8]) {
    let options = OpenOptions::new().with_schema(&TENSORFLOW).with_threads(1);
    let identity = accepted(options.identify_reader(name, Cursor::new(file.to_vec())));
    let Some(input) = accepted(options.open_reader(name, Cursor::new(file.to_vec()))) else { return };
    if let (Some(identified), Ok(opened)) = (identity.as_ref().and_then(|it| it.message_type()), input.message_type()) {
        assert_eq!(*identified, opened);
    }
    input.map_while(accepted).take(100).for_each(drop);
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, contents)) = input.split_first() else { return };
    let name = NAMES[usize::from(choice) % NAMES.len()];
    if choice < 0x80 {
        return check(name, contents);
    }
    // As sound records, since a fuzzer cannot guess checksums.
    let mut writer = Writer::new(Vec::new());
    for record in contents.split(|&byte| byte == RECORD_SEPARATOR) {
        writer.write(record).unwrap();
    }
    check(name, &writer.finish().unwrap());
});

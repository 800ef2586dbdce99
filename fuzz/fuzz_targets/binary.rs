#![no_main]

use tfreflect::Document;
use tfreflect_fuzz::{accepted, check_round_trips, typed};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((ty, bytes)) = typed(input) else { return };
    if let Some(document) = accepted(Document::parse(ty, bytes.to_vec())) {
        check_round_trips(&document);
    }
});

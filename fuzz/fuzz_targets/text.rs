#![no_main]

use tfreflect::text::ParseOptions;
use tfreflect_fuzz::{accepted, check_round_trips, typed};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((ty, source)) = typed(input) else { return };
    let lenient = accepted(ParseOptions::new().with_lenient(true).parse(ty, source)).map(|parsed| parsed.0);
    if let Some((document, _)) = accepted(ParseOptions::new().parse(ty, source)) {
        check_round_trips(&document);
        assert_eq!(lenient, Some(document));
    }
});

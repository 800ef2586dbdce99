//! A descriptor set. If it loads, its types must work.
#![no_main]

use tfreflect::{Message, Schema};
use tfreflect_fuzz::{LIMITS, accepted, check_round_trips};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some(schema) = accepted(Schema::from_descriptor_set(input)) else { return };
    for ty in schema.with_limits(LIMITS).messages().take(6) {
        ty.packed_descriptor();
        if let Some(message) = accepted(Message::random(&ty, input.len() as u64)) {
            check_round_trips(&message.view().to_document().unwrap());
        }
    }
});

//! A sequence of cursor operations, held to a document's edits.
#![no_main]

#[path = "../../tests/core/steps/random.rs"]
mod random;

use tfreflect_fuzz::typed;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((ty, choices)) = typed(input) else { return };
    let step_count = (choices.len() / 8).min(40);
    let mut choices = choices.iter().cycle();
    let choose = &mut |count: usize| choices.next().map_or(0, |&byte| usize::from(byte) % count);
    random::run(ty, step_count, choose, &mut |_, _, _| {}).unwrap();
});

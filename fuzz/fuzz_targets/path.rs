//! A path, a predicate or `PATH=VALUE`, on a random message.
#![no_main]

use std::sync::LazyLock;

use tfreflect::{Document, FieldPath, Message, Predicate, Text};
use tfreflect_fuzz::{TYPES, accepted};

static SAMPLES: LazyLock<Vec<Message>> =
    LazyLock::new(|| (0..4).flat_map(|seed| TYPES.iter().map(move |ty| Message::random(ty, seed).unwrap())).collect());

/// Each match's location selects that match.
fn select(path: &FieldPath, sample: &Message) {
    for found in accepted(path.select(sample.view())).into_iter().flatten().take(4) {
        let again = FieldPath::parse(found.location().as_str()).unwrap().select(sample.view()).unwrap();
        assert!(again.iter().map(|again| again.value()).eq([found.value()]), "{}", found.location());
    }
}

/// A document and a message take an edit alike, and whole or not at all.
fn edit(path: &FieldPath, value: &str, sample: &Message) {
    for action in 0..3 {
        let (mut message, mut document): (_, Document) = (sample.clone(), sample.view().to_document().unwrap());
        let (by_message, by_document) = match action {
            0 => (message.set(path, Text(value)), document.set(path, Text(value))),
            1 => (message.push(path, Text(value)), document.push(path, Text(value))),
            _ => (message.clear(path), document.clear(path)),
        };
        match accepted(by_message) {
            Some(count) => assert_eq!((by_document.unwrap(), document.view()), (count, message.view())),
            None => assert_eq!(&message, sample),
        }
    }
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let Some((&choice, Ok(text))) = input.split_first().map(|(first, rest)| (first, str::from_utf8(rest))) else {
        return;
    };
    let sample = &SAMPLES[usize::from(choice) % SAMPLES.len()];
    if let Some(path) = accepted(FieldPath::parse(text)) {
        select(&path, sample);
    }
    if let Some((path, value)) = accepted(FieldPath::parse_assignment(text)) {
        edit(&path, value, sample);
    }
    accepted(Predicate::parse(text).and_then(|test| test.bind(&sample.message_type())?.matches(sample.view())));
});

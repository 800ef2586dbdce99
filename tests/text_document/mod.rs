//! Edits that keep a text as it was written.

#[cfg(feature = "cli")]
mod command;
mod layout;
mod properties;
mod values;

use std::sync::LazyLock;

use tfreflect::{Document, FieldPath, MessageType, Text, TextDocument};

static SAMPLE: LazyLock<MessageType> =
    LazyLock::new(|| crate::support::compile("text.proto").message("Sample").unwrap());

/// `steps` are lines of `set PATH=VALUE`, `push PATH=VALUE`, `clear PATH` or `update MESSAGE`.
#[track_caller]
fn apply(text: &mut TextDocument, steps: &str) {
    for step in steps.lines() {
        let (verb, rest) = step.split_once(' ').unwrap();
        let assignment = || FieldPath::parse_assignment(rest).unwrap();
        match verb {
            "set" => drop(text.set(assignment().0, Text(assignment().1)).unwrap()),
            "push" => drop(text.push(assignment().0, Text(assignment().1)).unwrap()),
            "clear" => drop(text.clear(rest).unwrap()),
            _ => text.update(Document::parse_text(&text.view().message_type(), rest).unwrap().view()).unwrap(),
        }
    }
}

/// Each case is a text, steps, and the text after them. It must hold with every kind of line end.
#[track_caller]
fn check(ty: &MessageType, cases: &[[&str; 3]]) {
    let mut wrong = Vec::new();
    for [before, steps, after] in cases {
        let has_lines = before.contains('\n');
        for (line_end, applies) in [("\n", true), ("\r\n", has_lines), ("\r", has_lines && !before.contains("<<"))] {
            if !applies {
                continue;
            }
            let mut text = TextDocument::parse(ty, before.replace('\n', line_end)).unwrap();
            apply(&mut text, steps);
            let got = String::from_utf8_lossy(text.as_bytes());
            if got != after.replace('\n', line_end) {
                wrong.push(format!("{before:?}, {steps}: {got:?}, not {after:?}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

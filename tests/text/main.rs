//! Text format.

mod depth;
mod errors;
mod floats;
mod lenient;
mod like_protoc;
mod printing;
mod saved;
#[path = "../support/mod.rs"]
mod support;

use std::sync::LazyLock;

use tfreflect::{Document, MessageType};

static SAMPLE: LazyLock<MessageType> = LazyLock::new(|| support::compile("text.proto").message("Sample").unwrap());

#[track_caller]
fn parse(ty: &str, text: impl AsRef<[u8]>) -> Document {
    Document::parse_text(&support::ty(ty), text).unwrap()
}

#[track_caller]
fn decode(ty: &str, hex: &str) -> Document {
    Document::parse(&support::ty(ty), support::unhex(hex)).unwrap()
}

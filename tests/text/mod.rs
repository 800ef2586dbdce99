//! Text format.

mod depth;
mod errors;
mod floats;
mod lenient;
mod like_protoc;
mod printing;
mod saved;

use std::sync::LazyLock;

use tfreflect::{Document, MessageType};

static SAMPLE: LazyLock<MessageType> =
    LazyLock::new(|| crate::support::compile("text.proto").message("Sample").unwrap());

#[track_caller]
fn parse(ty: &str, text: impl AsRef<[u8]>) -> Document {
    Document::parse_text(&crate::support::ty(ty), text).unwrap()
}

#[track_caller]
fn decode(ty: &str, hex: &str) -> Document {
    Document::parse(&crate::support::ty(ty), crate::support::unhex(hex)).unwrap()
}

//! The JSON codec. Expected values follow the ProtoJSON specification.

mod errors;
mod limits;
mod losses;
mod mapping;
mod well_known;

use std::sync::LazyLock;

use tfreflect::json::PrintOptions;
use tfreflect::{Document, Error, MessageType, Remarks, Schema};

fn test_type(name: &str) -> MessageType {
    static SCHEMA: LazyLock<Schema> = LazyLock::new(|| crate::support::compile("json.proto"));
    SCHEMA.message(name).unwrap()
}

#[track_caller]
fn all(json: &str) -> Document {
    Document::parse_json(&test_type("json.All"), json).unwrap()
}

/// What `json` is written as once it has been read.
#[track_caller]
fn canonical(json: &str) -> String {
    all(json).view().to_json().unwrap()
}

#[track_caller]
fn refusal(json: &str) -> Error {
    Document::parse_json(&test_type("json.All"), json).map(drop).expect_err(json)
}

fn binary(ty: &MessageType, hex: &str) -> Document {
    Document::parse(ty, crate::support::unhex(hex)).unwrap()
}

#[track_caller]
fn print(options: PrintOptions, document: &Document) -> (String, Remarks) {
    let mut out = Vec::new();
    let remarks = options.write(document.view(), &mut out).unwrap();
    (String::from_utf8(out).unwrap(), remarks)
}

fn one_line() -> PrintOptions {
    PrintOptions::new().with_single_line(true)
}

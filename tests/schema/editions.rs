//! Descriptor sets that use editions.

use std::fs;

use tfreflect::schema::Syntax;
use tfreflect::{Document, Message, Result, Schema};

use crate::support::fixture;

fn load(name: &str) -> Result<Schema> {
    Schema::from_paths([fixture(name)])
}

#[test]
fn open_enums_and_checked_strings_become_proto3() {
    let schema = load("schema/editions.binpb").unwrap();
    super::assert_tables_agree_with_pool(&schema);
    let expected = "\
// Has an exact proto3 form.
message Open {
  optional int32 explicit = 1;
  int32 implicit = 2;
  repeated int32 packed = 3;
  repeated int32 expanded = 4 [packed = false];

  oneof choice {
    string text = 5;
  }

  map<string, Color> colors = 6;
  Open inner = 7;
}
";
    assert_eq!(schema.symbol("Open").unwrap().source(), expected);
    assert!(!schema.enum_type("Color").unwrap().is_closed());
}

#[test]
fn closed_enums_and_delimited_messages_become_proto2() {
    let schema = load("schema/editions.binpb").unwrap();
    let source = schema.symbol("closed.proto").unwrap().source();
    for line in [
        "syntax = \"proto2\";",
        "  required int32 id = 1;",
        "  optional group Part = 2 {",
        "    optional string text = 1 [default = \"x\"];",
        "  repeated Size sizes = 3 [packed = true];",
        "  map<int32, Part> parts = 4;",
        "  optional Closed inner = 5;",
        "  optional int32 more = 100;",
    ] {
        assert!(source.lines().any(|found| found == line), "{line}\n{source}");
    }
    assert!(schema.enum_type("Size").unwrap().is_closed());
}

#[test]
fn a_file_with_an_exact_form_still_says_its_edition() {
    let file = load("schema/editions.binpb").unwrap().file("open.proto").unwrap();
    assert_eq!(file.syntax(), Syntax::Edition2023);
    assert_eq!(file.descriptor().syntax(), prost_reflect::Syntax::Proto3);
    let open = file.messages().next().unwrap();
    let options = open.field("implicit").unwrap().options().unwrap();
    assert_eq!(options.view().get::<&str>("features.field_presence").unwrap(), "IMPLICIT");
}

#[test]
fn a_default_can_stand_beside_a_checked_string() {
    let ty = load("schema/editions-neither.binpb").unwrap().message("Neither").unwrap();
    assert_eq!(Message::new(&ty).view().get::<i32>("count").unwrap(), 3);
    assert!(Document::parse(&ty, &b"\x0a\x01\xff"[..]).is_err());
}

fn mixed() -> Schema {
    Schema::tensorflow().join_paths([fixture("schema/editions-mixed.binpb")]).unwrap().0
}

#[test]
fn every_feature_at_once_is_as_protoc_has_it() {
    let binary = fs::read(fixture("schema/mixed.pb")).unwrap();
    let text = fs::read_to_string(fixture("schema/mixed.pbtxt")).unwrap().replace("\r\n", "\n");
    let joined = mixed();
    let subset = joined.subset(["mixed.proto"]).unwrap();
    let reloaded = Schema::from_descriptor_set(subset.descriptor_set()).unwrap();
    let rejoined = subset.join_paths([fixture("schema/editions-neither.binpb")]).unwrap().0;
    for schema in [joined, subset, reloaded, rejoined] {
        super::assert_tables_agree_with_pool(&schema);
        let ty = schema.message("editions.Mixed").unwrap();
        let source = fs::read(fixture("schema/editions/mixed.txtpb")).unwrap();
        assert_eq!(Document::parse_text(&ty, source).unwrap().view().encode(), binary);
        let message = Message::decode(&ty, binary.clone()).unwrap();
        assert_eq!(message.to_string(), text);
        assert_eq!(Message::from_dynamic(&ty, message.as_dynamic()).unwrap().encode(), binary);
        assert_eq!(Document::parse_json(&ty, message.view().to_json().unwrap()).unwrap().view().encode(), binary);
    }
}

#[test]
fn each_field_follows_its_own_features() {
    let ty = mixed().message("editions.Mixed").unwrap();
    let mut message = Message::new(&ty);
    message.set("implicit", 0).unwrap();
    message.set("explicit", 0).unwrap();
    message.set("part.n", 1).unwrap();
    message.set("prefixed.n", 1).unwrap();
    assert_eq!(message.encode(), b"\x10\x00\x33\x08\x01\x34\x42\x02\x08\x01");
    assert!(message.set("shut", 2).is_err() && message.set("color", 2).is_ok());
    assert!(ty.field("id").unwrap().is_required() && !ty.field("implicit").unwrap().has_presence());

    let parse = |bytes: &'static [u8]| Document::parse(&ty, bytes);
    assert!(parse(b"\x22\x01\xff").is_err() && parse(b"\x2a\x01\xff").is_ok());
    assert_eq!(parse(b"\x60\x02\x68\x02").unwrap().to_string(), "color: 2\n12: 2\n");
}

#[test]
fn a_file_with_no_older_form_is_printed_in_its_edition() {
    let schema = mixed();
    let source = fs::read_to_string(fixture("schema/editions/mixed.proto")).unwrap().replace("\r\n", "\n");
    let lines = |text: &str| Vec::from_iter(text.lines().filter(|line| !line.is_empty()).map(str::to_owned));
    assert_eq!(lines(&schema.symbol("mixed.proto").unwrap().source()), lines(&source));
    let file = schema.file("mixed.proto").unwrap();
    assert_eq!(file.syntax(), Syntax::Edition2024);
    assert_eq!(Vec::from_iter(file.imports().iter().map(|import| import.is_option())), [false, true]);
}

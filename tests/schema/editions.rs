//! Descriptor sets that use editions.

use tfreflect::{Result, Schema};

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
fn a_file_with_neither_form_is_refused_by_name() {
    assert_eq!(
        load("schema/editions-neither.binpb").unwrap_err().reason(),
        "neither.proto: it uses editions, and has no exact form in proto3 (`editions.Neither.count` has a default) \
         or in proto2 (`editions.Neither.text` must be UTF-8)"
    );
}

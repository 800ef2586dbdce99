//! JSON names that protoc accepts, but that clash with an `Any`'s or with each other.

use tfreflect::json::PrintOptions;
use tfreflect::{Document, Schema};

use super::folder;

fn schema(source: &str) -> Schema {
    Schema::from_paths([folder(&[("j.proto", source)])]).unwrap()
}

/// It must also read back.
fn json(schema: &Schema, name: &str, text: &str) -> String {
    let ty = schema.message(name).unwrap();
    let document = Document::parse_text(&ty, text).unwrap();
    let json = document.view().to_message().unwrap().view().to_json().unwrap();
    assert_eq!(Document::parse_json(&ty, &json).unwrap().view(), document.view(), "{json}");
    json
}

#[test]
fn a_name_of_an_any_gives_way_only_inside_one() {
    let schema = schema(
        "import 'google/protobuf/any.proto';
        message Odd { optional string kind = 1 [json_name = '@type']; optional int32 n = 2 [json_name = '@value']; }",
    );
    assert_eq!(json(&schema, "Odd", "kind: 'x' n: 1"), r#"{"@type":"x","@value":1}"#);
    assert_eq!(json(&schema, "Any", "[a.b/Odd] { kind: 'x' n: 1 }"), r#"{"@type":"a.b/Odd","kind":"x","n":1}"#);
}

#[test]
fn fields_that_share_a_name_go_by_their_own() {
    let source = "message M {
  optional int32 foo_bar = 1;
  optional int32 fooBar = 2;
  optional int32 third = 3 [json_name = \"foo_bar\"];
  optional int32 left_alone = 4;
}
";
    let whole = schema(source);
    let again = Schema::from_descriptor_set(whole.descriptor_set()).unwrap();
    for schema in [whole.subset(["j.proto"]).unwrap(), again, whole] {
        let printed = json(&schema, "M", "foo_bar: 1 fooBar: 2 third: 3 left_alone: 4");
        assert_eq!(printed, r#"{"foo_bar":1,"fooBar":2,"third":3,"leftAlone":4}"#);
        assert_eq!(schema.symbol("M").unwrap().source(), source);
    }
}

#[test]
fn proto3_names_may_differ_only_in_underscores() {
    let schema =
        schema("syntax = 'proto3'; message M { int32 a_b = 1; int32 ab = 2; int32 zero = 3; optional int32 c = 4; }");
    assert_eq!(json(&schema, "M", "a_b: 1 ab: 2 zero: 0 c: 0"), r#"{"aB":1,"ab":2,"c":0}"#);
    assert!(schema.symbol("j.proto").unwrap().source().starts_with("syntax = \"proto3\";"));
}

#[test]
fn a_proto_name_that_would_read_back_as_another_field_is_not_printed() {
    let schema = schema(
        "import 'google/protobuf/any.proto';
        message M {
          optional int32 names = 1 [json_name = 'labels'];
          optional int32 paths = 2 [json_name = 'names'];
          optional int32 left_alone = 3;
        }
        message Odd { optional int32 kind = 1 [json_name = '@type']; optional int32 n = 2 [json_name = 'kind']; }",
    );
    let ty = schema.message("M").unwrap();
    let document = Document::parse_text(&ty, "names: 1 paths: 2 left_alone: 3").unwrap();
    let mut printed = Vec::new();
    let options = PrintOptions::new().with_single_line(true).with_proto_names(true);
    assert!(options.write(document.view(), &mut printed).unwrap().is_empty());
    assert_eq!(String::from_utf8_lossy(&printed).trim_end(), r#"{"labels":1,"paths":2,"left_alone":3}"#);
    assert_eq!(Document::parse_json(&ty, &printed).unwrap(), document);

    // Neither of the names of `kind` is free inside an Any, so the bytes stay as they are.
    let any = Document::parse_text(&schema.message("Any").unwrap(), "[a.b/Odd] { kind: 1 }").unwrap();
    printed.clear();
    assert!(!options.write(any.view(), &mut printed).unwrap().is_empty());
    assert_eq!(String::from_utf8_lossy(&printed).trim_end(), r#"{"@type":"a.b/Odd","@value":"CAE="}"#);
    assert_eq!(Document::parse_json(&any.message_type(), &printed).unwrap(), any);
}

#[test]
fn a_well_known_name_on_other_fields_is_an_ordinary_message() {
    let schema = schema(
        "syntax = 'proto3'; package google.protobuf;
        enum NullValue { NULL_VALUE = 0; }
        message Struct { map<string, Value> fields = 1; }
        message ListValue { repeated Value values = 1; }
        message Value { oneof kind {
          NullValue null_value = 1; double number_value = 2; string string_value = 3; bool bool_value = 4;
          ListValue list_value = 5; Struct struct_value = 6;
        } }
        message BoolValue { NullValue value = 1; }
        message Holder { BoolValue flag = 1; }",
    );
    assert_eq!(json(&schema, "Value", "struct_value {}"), r#"{"structValue":{}}"#);
    assert_eq!(json(&schema, "Holder", "flag {}"), r#"{"flag":{}}"#);
}

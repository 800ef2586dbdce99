//! JSON names that protoc accepts, but that clash with an `Any`'s or with each other.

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

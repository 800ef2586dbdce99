//! Edits, through `Document` and `Message` alike.

use tfreflect::{Document, Error, ErrorKind, Limit, Limits, Message, Result, Schema, Text};

use super::{document, message};
use crate::support::{hex, ty, unhex};

/// Applies one call to both forms of a message, and expects its count and the result.
macro_rules! check {
    ($ty:literal, $before:expr, $($call:ident($($arg:expr),*)).+ => $count:literal, $after:expr) => {{
        let (mut document, mut owned) = (document($ty, $before), message($ty, $before));
        assert_eq!((document.$($call($($arg),*)).+.unwrap(), owned.$($call($($arg),*)).+.unwrap()), ($count, $count));
        let expected = message($ty, $after);
        assert_eq!((document.view(), &owned), (expected.view(), &expected));
    }};
}

#[test]
fn set_creates_what_is_missing() {
    check!("ConfigProto", "", set("gpu_options.allow_growth", true) => 1, "gpu_options { allow_growth: true }");
    check!("ConfigProto", "", set("device_count['GPU']", 0) => 1, "device_count { key: 'GPU' value: 0 }");
    check!("NodeDef", "attr { key: 'z' }", set("attr['T'].list.i", [1]) => 1, "attr { key: 'z' } attr { key: 'T' value { list { i: 1 } } }");
    check!("AttrValue", "placeholder: 'p'", set("shape.unknown_rank", true) => 1, "shape { unknown_rank: true }");
    check!("AttrValue", "s: 'p'", set("b", false) => 1, "b: false");
    check!("GraphDef", "", set("library.function[*].signature.name", "f") => 0, "");
    check!("GraphDef", "", set("versions.producer", None::<i32>) => 0, "");
}

#[test]
fn lists_and_maps() {
    check!("Int64List", "value: [1, 2, 3]", set("value[-1]", 0) => 1, "value: [1, 2, 0]");
    check!("Int64List", "value: [1, 2, 3]", clear("value[. != 2]") => 2, "value: 2");
    check!("Int64List", "value: 1", clear("value[0]") => 1, "");
    check!("Int64List", "value: 1", push("value", Text("[2, 3]")) => 1, "value: [1, 2, 3]");
    check!("Int64List", "value: [1, 2]", modify("value[*]", |n: i64| n * 10) => 2, "value: [10, 20]");
    check!("Int64List", "value: [1, 2]", modify("value", |all: Vec<i64>| vec![all.len()]) => 1, "value: 2");
    check!("Int64List", "value: [1, 2]", modify("value[*]", |n: i64| (n > 1).then_some(n)) => 2, "value: 2");
    check!("FunctionDef", "ret { key: 'a' value: 'x' }", push("ret", ("a", "y")) => 1, "ret { key: 'a' value: 'y' }");
    check!("NodeDef", "attr { key: '_a' } attr { key: 'b' }", clear("attr[key =~ '^_']") => 1, "attr { key: 'b' }");
}

#[test]
fn a_new_feature_has_the_kind_of_its_value() {
    let feature = |kind: &str| format!("features {{ feature {{ key: 'x' value {{ {kind} {{}} }} }} }}");
    let floats = document("FloatList", "");
    check!("Example", "", set("@x", Vec::<i64>::new()) => 1, &feature("int64_list"));
    check!("Example", "", set("@x", Vec::<f32>::new()) => 1, &feature("float_list"));
    check!("Example", "", push("@x", &[0.5f64][..0]) => 1, &feature("float_list"));
    check!("Example", "", set("@x", floats.view().get::<tfreflect::List>("value")) => 1, &feature("float_list"));
    check!("Example", "", set("@x", Vec::<&str>::new()) => 1, &feature("bytes_list"));
    check!("Example", "", set("@x", Vec::<Vec<u8>>::new()) => 1, &feature("bytes_list"));
    check!("Example", &feature("float_list"), push("@x", 2) => 1, &feature("float_list").replace("{}", "{ value: 2 }"));
    let values: [&dyn tfreflect::ToValue; 4] = [&[1u64 << 63], &[u64::MAX], &Text("[18446744073709551615]"), &1];
    for value in values {
        let error = message("Example", "").set("@x", value).unwrap_err();
        assert!(error.reason().contains("int64"), "{error}");
    }
}

#[test]
fn modify_replaces_no_other_case_of_a_oneof() {
    check!("AttrValue", "", modify("i", |i: i64| i + 1) => 1, "i: 1");
    for path in ["i", "tensor.version_number"] {
        let error = document("AttrValue", "f: 2.5").modify(path, |i: i64| i).unwrap_err();
        assert!(error.kind() == ErrorKind::NotFound && error.reason().starts_with("`f` is set"), "{error}");
        assert!(message("AttrValue", "f: 2.5").modify(path, |i: i64| i).is_err());
    }
}

#[test]
fn matches_inside_matches() {
    check!("FullTypeDef", "args { args { s: 'x' } }", clear("..args") => 2, "");
    check!("FullTypeDef", "args { args { s: 'a' } } args { s: 'b' }", set("..args[*].type_id", 1) => 3,
        "args { type_id: 1 args { type_id: 1 s: 'a' } } args { type_id: 1 s: 'b' }");
    check!("FullTypeDef", "args { args {} }", push("..args", Text("i: 1")) => 2, "args { args {} args { i: 1 } } args { i: 1 }");
}

#[test]
fn edits_inside_bytes_are_written_back() {
    check!("Event", r"graph_def: '\n\003\n\001a'", set("graph_def.as(GraphDef).node[0].name", "bb") => 1, r"graph_def: '\n\004\n\002bb'");
    check!("Event", "", set("graph_def.as(GraphDef).version", 1) => 1, r"graph_def: '\030\001'");
    check!("Event", "", set("graph_def.as(GraphDef)", Text("version: 1")) => 1, r"graph_def: '\030\001'");
    check!("google.protobuf.Any", "type_url: 'x/tensorflow.OpDef'", set("as(OpDef).name", "a") => 1, r"type_url: 'x/tensorflow.OpDef' value: '\n\001a'");
}

#[test]
fn an_edit_through_an_empty_any_packs_a_message() {
    check!("MetaGraphDef", "", set("meta_info_def.any_info.as(OpDef).name", "a") => 1,
        r"meta_info_def { any_info { type_url: 'type.googleapis.com/tensorflow.OpDef' value: '\n\001a' } }");
    check!("google.protobuf.Any", "", set("as(OpDef)", Text("")) => 1, "type_url: 'type.googleapis.com/tensorflow.OpDef'");
    check!("google.protobuf.Any", "", modify("as(GraphDef).version", |version: i32| version + 1) => 1,
        "[type.googleapis.com/tensorflow.GraphDef] { version: 1 }");
    check!("google.protobuf.Any", "", push("as(google.protobuf.Any).as(NodeDef).input", "x") => 1,
        "[type.googleapis.com/google.protobuf.Any] { [type.googleapis.com/tensorflow.NodeDef] { input: 'x' } }");
    check!("CollectionDef", "any_list { value { type_url: 'x/tensorflow.NodeDef' } value {} value { type_url: 'x/tensorflow.OpDef' } }",
        set("any_list.value[*].as(OpDef).name", "a") => 2,
        r"any_list { value { type_url: 'x/tensorflow.NodeDef' } value { [type.googleapis.com/tensorflow.OpDef] { name: 'a' } }
            value { type_url: 'x/tensorflow.OpDef' value: '\n\001a' } }");
    check!("google.protobuf.Any", "", clear("as(OpDef).name") => 0, "");
    for taken in ["type_url: 'x/tensorflow.NodeDef'", "value: 'x'"] {
        assert_eq!(
            message("google.protobuf.Any", taken).set("as(OpDef).name", "a").unwrap_err().kind(),
            ErrorKind::NotFound
        );
    }
}

#[test]
fn clearing_a_feature_removes_it() {
    let example = "features { feature { key: 'a' value { int64_list { value: 1 } } } feature { key: 'b' } }";
    check!("Example", example, clear("@a") => 1, "features { feature { key: 'b' } }");
    check!("Example", example, clear("@b") => 1, &example.replace("feature { key: 'b' }", ""));
    check!("Example", example, clear("@a[*]") => 1, &example.replace("value: 1", ""));
    check!("Example", example, clear("@c") => 0, example);
    check!("SequenceExample", "feature_lists { feature_list { key: 'a' value { feature {} } } }", clear("@a") => 1, "feature_lists {}");
}

#[test]
fn an_error_in_a_text_value_names_its_place_once() {
    for (path, text, place) in [
        ("node[0].name", "foo", "node[0].name"),
        ("node[0].input[0]", "foo", "node[0].input[0]"),
        ("node[0].input", "['a', foo]", "node[0].input[1]"),
        ("versions", "{ producer: x }", "versions.producer"),
        ("versions", "producer: x", "versions.producer"),
    ] {
        let error = document("GraphDef", "node { input: 'x' }").set(path, Text(text)).unwrap_err();
        assert_eq!(error.location().as_str(), place);
    }
}

#[test]
fn an_edit_applies_whole_or_not_at_all() {
    let before = "node { name: 'a' } node { name: 'b' }";
    let (mut document, mut owned) = (document("GraphDef", before), message("GraphDef", before));
    let rename = |name: String| if name == "a" { Ok("c") } else { Err(Error::new(ErrorKind::Mismatch, "no")) };
    assert_eq!(document.modify("node[*].name", rename).unwrap_err().location().as_str(), "node[1].name");
    assert!(owned.modify("node[*].name", rename).is_err());
    assert_eq!(owned.set("node[2].name", "c").unwrap_err().kind(), ErrorKind::NotFound);
    assert!(owned.set("node[0]", Text("[{}, {}]")).is_err() && document.clear(".").is_err());
    assert_eq!((document.view(), &owned), (owned.view(), &message("GraphDef", before)));
    assert!(message("NodeDef", "attr { key: 'a' }").set("attr[*].key", "b").is_err());
}

#[test]
fn a_limit_leaves_the_document_as_it_was() -> Result<()> {
    let ty = Schema::tensorflow().with_limits(Limits::new().with_max_size(20).with_max_depth(2)).message("GraphDef")?;
    let mut graph = Document::parse(&ty, unhex("0a000a00"))?;
    assert_eq!(graph.set("node[*].name", "0123456789").unwrap_err().kind(), ErrorKind::Limit(Limit::Size));
    assert_eq!(graph.set("node[0].attr['a'].i", 1).unwrap_err().kind(), ErrorKind::Limit(Limit::Depth));
    assert_eq!(hex(graph.as_bytes()), "0a000a00");
    Ok(())
}

#[test]
fn a_splice_keeps_the_bytes_of_all_it_does_not_address() -> Result<()> {
    // The first node is irregular, and the second has a wrong wire type, which a `Message` could not hold.
    let mut graph = Document::parse(&ty("GraphDef"), unhex("0a06 120162 0a0161  0a05 220163 0801  a00601"))?;
    assert_eq!(graph.clear("..device")?, 1);
    assert_eq!(hex(graph.as_bytes()), "0a061201620a01610a020801a00601");
    Ok(())
}

#[test]
fn clearing_does_not_bring_back_what_was_overridden() -> Result<()> {
    let mut attr = Document::parse(&ty("AttrValue"), unhex("1801 2801"))?;
    attr.clear("b")?;
    let mut function = Document::parse(&ty("FunctionDef"), unhex("22060a0161120131 22060a0161120132"))?;
    function.clear("ret['a']")?;
    assert!(attr.view().is_empty() && function.view().is_empty());
    Ok(())
}

#[test]
fn a_cached_cast_does_not_outlive_an_edit() -> Result<()> {
    let mut event = Message::new(&ty("Event"));
    for version in 1..50 {
        event.set("graph_def.as(GraphDef).version", version)?;
        assert_eq!(event.get::<i32>("graph_def.as(GraphDef).version")?, version);
    }
    Ok(())
}

#[test]
fn a_wildcard_switches_no_oneof() {
    let others = "attr { key: 'v' value { func { attr { key: 'b' value { s: 'x' } } } } }";
    check!("NodeDef", &format!("attr {{ key: 'T' value {{ type: 1 }} }} {others}"), set("..value.type", 2) => 1,
        &format!("attr {{ key: 'T' value {{ type: 2 }} }} {others}"));
}

#[test]
fn a_feature_is_set_wherever_a_sequence_has_it() {
    let both = |n: u8| {
        let values = format!("int64_list {{ value: {n} }}");
        format!(
            "context {{ feature {{ key: 'x' value {{ {values} }} }} }} feature_lists {{ feature_list {{ key: 'x' value {{ feature {{ {values} }} }} }} }}"
        )
    };
    check!("SequenceExample", &both(1), set("@x", [9]) => 2, &both(9));
}

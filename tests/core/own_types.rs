//! The caller's own types: serde both ways, and prost's structs.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tfreflect::{Document, ErrorKind, Message, Result, Schema, Serialized};

use super::{document, message};
use crate::support::ty;

#[derive(Debug, PartialEq, Deserialize, Serialize)]
struct Node<'a> {
    name: &'a str,
    input: Vec<&'a str>,
    #[serde(borrow)]
    attr: BTreeMap<&'a str, Attr<'a>>,
    #[serde(rename = "experimentalType")]
    full_type: Option<FullType>,
}

#[derive(Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Attr<'a> {
    I(i64),
    S(&'a [u8]),
    Type(Dtype),
}

#[derive(Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
enum Dtype {
    DtFloat,
}

#[derive(Debug, PartialEq, Deserialize, Serialize)]
struct FullType {
    args: Vec<FullType>,
}

#[test]
fn a_struct_borrows_from_the_bytes_and_goes_back_in() -> Result<()> {
    let text = r#"name: "y" input: ["a", "b"] experimental_type { args {} }
        attr { key: "N" value { i: -9007199254740993 } } attr { key: "T" value { type: DT_FLOAT } }
        attr { key: "s" value { s: "\xff" } } attr { key: "zero" value { i: 0 } }"#;
    let parsed = document("NodeDef", text);
    let node: Node = parsed.view().deserialize(".")?;
    let attrs = [
        ("N", Attr::I(-9007199254740993)),
        ("T", Attr::Type(Dtype::DtFloat)),
        ("s", Attr::S(b"\xff")),
        ("zero", Attr::I(0)),
    ];
    let full_type = Some(FullType { args: vec![FullType { args: vec![] }] });
    assert_eq!(node, Node { name: "y", input: vec!["a", "b"], attr: attrs.into(), full_type });
    assert!(parsed.as_bytes().as_ptr_range().contains(&node.name.as_ptr()));

    assert_eq!(Document::from_serialize(&ty("NodeDef"), &node)?, parsed);
    let mut graph = Message::new(&ty("GraphDef"));
    graph.push("node", Serialized(&node))?;
    graph.push("node", Serialized([&node]))?;
    assert_eq!(graph.view().deserialize::<Vec<Node>>("node[name == 'y']")?[1], node);
    assert_eq!(document("NodeDef", "").view().deserialize::<Node>(".")?.full_type, None);
    Ok(())
}

#[test]
fn a_misspelt_field_is_an_error_with_a_suggestion_both_ways() {
    #[derive(Debug, Deserialize, Serialize)]
    struct Misspelt {
        nmae: Option<String>,
    }
    let read = document("GraphDef", "node {}").view().deserialize::<Vec<Misspelt>>("node").unwrap_err();
    let written = Message::from_serialize(&ty("NodeDef"), &Misspelt { nmae: None }).unwrap_err();
    for error in [&read, &written] {
        assert!(error.to_string().contains("did you mean `name`?"), "{error}");
    }
    assert_eq!(read.location().as_str(), "node[0]");
}

#[test]
fn a_number_that_does_not_fit_is_an_error_both_ways() {
    #[derive(Debug, Deserialize, Serialize)]
    struct Dimension<T> {
        size: T,
    }
    let shape = message("TensorShapeProto", "dim { size: 1 } dim { size: 300 }");
    assert_eq!(shape.view().deserialize::<Vec<Dimension<u8>>>("dim").unwrap_err().location().as_str(), "dim[1].size");
    let error = Document::from_serialize(&ty("TensorShapeProto.Dim"), &Dimension { size: u64::MAX }).unwrap_err();
    assert_eq!(error.location().as_str(), "size");
}

#[test]
fn a_prost_struct_of_another_type_is_refused_by_name() -> Result<()> {
    let duration = prost_types::Duration { seconds: 3, nanos: 4 };
    let message = Message::from_named_prost(Schema::tensorflow(), &duration)?;
    assert_eq!(message.to_string(), "seconds: 3\nnanos: 4\n");
    assert_eq!(message.view().to_named_prost::<prost_types::Duration>()?, duration);
    assert_eq!(message.view().to_named_prost::<prost_types::Timestamp>().unwrap_err().kind(), ErrorKind::Mismatch);
    Ok(())
}

#[test]
fn two_cases_of_a_oneof_are_refused() -> Result<()> {
    #[derive(Serialize)]
    struct Both {
        i: i64,
        b: Option<bool>,
    }
    let error = Message::from_serialize(&ty("AttrValue"), &Both { i: 3, b: Some(false) }).unwrap_err();
    assert_eq!(error.reason(), "`b` is a second case of the oneof `value`");
    assert_eq!(Message::from_serialize(&ty("AttrValue"), &Both { i: 3, b: None })?, message("AttrValue", "i: 3"));
    Ok(())
}

#[test]
fn a_serialized_list_gives_a_feature_its_kind_and_replaces_a_slice() -> Result<()> {
    let mut example = Message::new(&ty("Example"));
    example.set("@f", Serialized(vec![0.5f32]))?;
    example.set("@s", Serialized(Some(["x"])))?;
    example.set("@i", Serialized([1u8, 3]))?;
    example.set("@i[1:1]", Serialized([2]))?;
    assert_eq!(example.vec::<f32>("@f")?, [0.5]);
    assert_eq!(example.vec::<&str>("@s")?, ["x"]);
    assert_eq!(example.vec::<i64>("@i")?, [1, 2, 3]);
    Ok(())
}

#[test]
fn an_unset_match_is_none() -> Result<()> {
    let graph = document("GraphDef", "node {} node { device: 'cpu' }");
    assert_eq!(graph.view().deserialize::<Vec<Option<&str>>>("node[*].device")?, [None, Some("cpu")]);
    Ok(())
}

#[test]
fn a_filtered_path_gives_its_only_match_to_what_is_no_sequence() -> Result<()> {
    #[derive(Debug, Deserialize, PartialEq)]
    struct Named<'a> {
        name: &'a str,
        op: &'a str,
    }
    let graph = document("GraphDef", "node { name: 'a' op: 'Add' } node { name: 'b' op: 'Add' }");
    let b = Named { name: "b", op: "Add" };
    assert_eq!(graph.deserialize::<Named>("node[name == 'b']")?, b);
    assert_eq!(graph.deserialize::<&str>("node[name == 'b'].op")?, "Add");
    assert_eq!(graph.deserialize::<Option<Named>>("node[name == 'b']")?, Some(b));
    assert_eq!(graph.deserialize::<Option<Named>>("node[name == 'c']")?, None);
    assert_eq!(graph.deserialize::<(&str, &str)>("node[*].name")?, ("a", "b"));
    assert_eq!(graph.deserialize::<Named>("node[name == 'c']").unwrap_err().kind(), ErrorKind::NotFound);
    // Two names are not a name and an op.
    assert_eq!(graph.deserialize::<Named>("node[*].name").unwrap_err().kind(), ErrorKind::Ambiguous);
    assert_eq!(graph.deserialize::<Option<&str>>("node[name == 'b'].device")?, None);
    assert_eq!(graph.deserialize::<Option<Vec<&str>>>("node[*].device")?, Some(vec!["", ""]));
    let example = document("Example", "features { feature { key: 'label' value { int64_list { value: 3 } } } }");
    assert_eq!(example.deserialize::<i64>("@label[0]")?, 3);
    Ok(())
}

//! The standard traits that callers rely on.

use std::collections::HashSet;

use tfreflect::input::{Format, Input, OpenOptions};
use tfreflect::records::{Compression, Reader};
use tfreflect::tf::tensor::{DataType, Tensor};
use tfreflect::{
    BoundPath, BoundPredicate, Document, Error, ErrorKind, FieldPath, List, Map, Match, Message, MessageType, Remarks,
    Result, Schema, Value, View, tf,
};

use super::{document, message};
use crate::support::{ty, unhex};

/// Checked by the compiler.
const _: () = {
    const fn shared<T: Send + Sync>() {}
    const fn sent<T: Send>() {}
    shared::<(Schema, MessageType, Message, Document, View, Value, Match, Error, Remarks)>();
    shared::<(FieldPath, BoundPath, BoundPredicate, OpenOptions, tfreflect::diff::CompareOptions)>();
    shared::<(Tensor, tf::checkpoint::Checkpoint, tf::catalog::Catalog, tf::model::Model, tf::example::Spec)>();
    sent::<(Input, Reader<std::fs::File>, tf::event::Logs)>();
};

#[test]
fn lists_and_maps_go_in_for_loops() -> Result<()> {
    let node = document("NodeDef", "input: ['a', 'b'] attr { key: 'z' value { i: 1 } } attr { key: 'T' }");
    let (list, map): (List, Map) = (node.view().get("input")?, node.view().get("attr")?);
    assert_eq!(Vec::from_iter(list), [Value::String("a"), Value::String("b")]);
    assert_eq!(map.into_iter().map(|(key, _)| key.to()).collect::<Result<Vec<&str>>>()?, ["T", "z"]);
    assert_eq!(((&list).into_iter().count(), (&map).into_iter().len()), (2, 2));
    Ok(())
}

#[test]
fn a_map_folds_as_it_steps() -> Result<()> {
    // z: 1, a key alone, a value alone, z again with its value first, and m: 4 beside an unknown field.
    let entries = "22060a017a120131 22030a0161 2203120132 22061201330a017a 22080a016d1201341801";
    let function = Document::parse(&ty("FunctionDef"), unhex(&entries.replace(' ', "")))?;
    let map: Map = function.view().get("ret")?;
    let expected = [("", "2"), ("a", ""), ("m", "4"), ("z", "3")].map(|(key, value)| (key.into(), value.into()));
    for skipped in 0..=expected.len() {
        let mut folded = Vec::new();
        map.iter().skip(skipped).for_each(|entry| folded.push(entry));
        assert_eq!(folded, expected[skipped..]);
    }
    let mut steps = map.iter();
    assert_eq!(Vec::from_iter(std::iter::from_fn(|| steps.next())), expected);
    Ok(())
}

#[test]
fn names_parse_as_they_display() -> Result<()> {
    assert_eq!("jsonl".parse::<Format>()?, Format::JsonLines);
    assert_eq!("gzip".parse::<Compression>()?, Compression::Gzip);
    for dtype in (1..=33).map(DataType::from_number).collect::<Result<Vec<_>>>()? {
        assert_eq!(dtype.to_string().parse::<DataType>()?, dtype);
    }
    assert_eq!("flaot32".parse::<DataType>().unwrap_err().hint(), Some("did you mean `float32`?"));
    Ok(())
}

#[test]
fn a_field_hashes_alike_by_any_name() -> Result<()> {
    let ty = ty("ResourceHandleProto");
    assert_eq!(HashSet::from([ty.field("hashCode")?, ty.field_by_tag(4)?, ty.field("name")?]).len(), 2);
    Ok(())
}

#[test]
fn a_message_parses_from_json() -> Result<()> {
    assert_eq!(Message::parse_json(&ty("NodeDef"), r#"{"op": "Add"}"#)?, message("NodeDef", "op: 'Add'"));
    Ok(())
}

#[test]
fn reading_as_a_message_says_why_it_cannot_be_one() -> Result<()> {
    // A node whose field 1, `name`, came as a varint.
    let graph = Document::parse(&ty("GraphDef"), unhex("0a02 0801"))?;
    let view = graph.view();
    let why = view.get::<View>("node[0]")?.to_message().unwrap_err();
    assert_eq!(why.kind(), ErrorKind::Unsupported);
    let errors = [
        view.get::<Message>("node[0]").err(),
        view.vec::<Message>("node").err(),
        view.get::<Vec<Message>>("node").err(),
    ];
    assert!(
        errors.iter().all(|error| error.as_ref().is_some_and(|error| error.reason() == why.reason())),
        "{errors:?}"
    );
    Ok(())
}

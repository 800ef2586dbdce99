//! `Builder` and `ExampleBuilder`.

use tfreflect::tf::example::ExampleBuilder;
use tfreflect::{Builder, ErrorKind, Limit, Limits, Message, Result, Schema, Text, Value, View};

use super::document;
use crate::support::{hex, ty};

/// Writes `message` again, through each of the builder's ways.
fn rebuild<'b>(builder: &'b mut Builder, message: View<'_>) -> Result<&'b mut Builder> {
    for (field, value) in message.fields() {
        let parts: Vec<(Option<Value>, Value)> = match value {
            Value::List(list) if !field.is_packed() => list.iter().map(|element| (None, element)).collect(),
            Value::Map(map) => map.iter().map(|(key, value)| (Some(key), value)).collect(),
            whole => vec![(None, whole)],
        };
        for part in parts {
            match part {
                (Some(key), Value::Message(inner)) => builder.entry(field, key, |value| rebuild(value, inner))?,
                (Some(key), value) => builder.value(field, (key, value))?,
                (None, Value::Message(inner)) => builder.message(field, |child| rebuild(child, inner))?,
                (None, value) => builder.value(field, value)?,
            };
        }
    }
    Ok(builder)
}

#[test]
fn a_reused_builder_writes_the_canonical_bytes_of_any_message() -> Result<()> {
    for ty in
        ["MetaGraphDef", "TensorProto", "SequenceExample", "ConfigProto"].map(ty).into_iter().chain([super::old()])
    {
        let mut builder = Builder::new(&ty);
        for seed in 0..50 {
            let message = Message::random(&ty, seed)?;
            assert_eq!(rebuild(&mut builder, message.view())?.finish_bytes()?, message.encode(), "{message}");
        }
    }
    Ok(())
}

#[test]
fn a_call_that_fails_writes_nothing_and_names_its_place() -> Result<()> {
    let mut graph = Builder::new(&ty("GraphDef"));
    graph.value("version", 1)?;
    let long = "x".repeat(300);
    let error = graph
        .message("node", |node| node.value("name", &long)?.entry("attr", "T", |attr| attr.value("type", "DT_FLAOT")))
        .unwrap_err();
    assert_eq!(error.location().as_str(), r#"node[*].attr["T"].type"#);
    assert!(error.to_string().contains("DT_FLOAT"), "{error}");
    assert_eq!(graph.value("nodes", Text("")).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(graph.value("versions.producer", 1).unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(graph.message("version", |inner| Ok(inner)).unwrap_err().hint(), Some("use `value`"));
    assert_eq!(graph.finish()?, document("GraphDef", "version: 1"));
    Ok(())
}

#[test]
fn a_later_value_replaces_an_earlier_one_even_if_it_is_zero() -> Result<()> {
    let mut versions = Builder::new(&ty("VersionDef"));
    versions.value("producer", 5)?.value("bad_consumers", [1, 2])?.value("producer", 0)?.value("bad_consumers", 3)?;
    assert_eq!(versions.finish()?, document("VersionDef", "bad_consumers: [1, 2, 3]"));
    assert_eq!(versions.value("producer", 0)?.finish_bytes()?, b"");
    Ok(())
}

#[test]
fn a_builder_keeps_to_the_limits() -> Result<()> {
    let limits = Limits::new().with_max_depth(1).with_max_size(8);
    let mut tree = Builder::new(&Schema::tensorflow().with_limits(limits).message("FullTypeDef")?);
    let error = tree.message("args", |inner| inner.message("args", |innermost| Ok(innermost))).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit(Limit::Depth));
    assert_eq!(tree.value("s", "1234567")?.finish().unwrap_err().kind(), ErrorKind::Limit(Limit::Size));
    assert!(tree.finish()?.view().is_empty());
    Ok(())
}

#[test]
fn examples_are_written_as_protoc_writes_them() -> Result<()> {
    let mut example = ExampleBuilder::new(Schema::tensorflow())?;
    example.bytes("b", &["x", ""]).floats("f", &[1.5]).int64s("i", &[-1, 300]).int64s("none", &[]);
    // From `protoc --encode=tensorflow.Example`.
    assert_eq!(
        hex(example.finish_bytes()?),
        "0a400a0c0a016212070a050a01780a000a0d0a0166120812060a040000c03f0a150a016912101a0e0a0cffffffffffffffffff01ac020a0a0a046e6f6e6512021a00"
    );
    assert_eq!(example.finish_bytes()?, b"");

    let long: Vec<i64> = (0..5000).collect();
    let second = example.int64s("i", &[1]).int64s("i", &long).finish()?;
    assert_eq!(second.vec::<i64>("@i")?, long);
    Ok(())
}

#[test]
fn a_zero_in_a_second_record_of_a_message_replaces_too() -> Result<()> {
    let mut graph = Builder::new(&ty("MetaGraphDef"));
    for producer in [5, 0] {
        graph
            .message("graph_def", |graph| graph.message("versions", |versions| versions.value("producer", producer)))?;
    }
    assert_eq!(graph.finish()?, document("MetaGraphDef", "graph_def { versions {} }"));
    Ok(())
}

#[test]
fn a_record_can_be_given_up() -> Result<()> {
    let mut node = Builder::new(&ty("NodeDef"));
    node.value("name", "a")?.clear();
    assert_eq!(node.value("op", "B")?.finish()?, document("NodeDef", "op: 'B'"));
    let mut example = ExampleBuilder::new(Schema::tensorflow())?;
    example.int64s("a", &[1]).clear();
    assert_eq!(example.floats("b", &[]).finish()?.vec::<&str>("features.feature[*].key")?, ["b"]);
    Ok(())
}

//! Cursors: what `steps` cannot show, such as errors, places and limits.

use tfreflect::{Error, ErrorKind, Limit, Limits, Message, Result, Schema, Text, Value};

use super::{document, message};
use crate::support::ty;

#[test]
fn a_call_that_fails_changes_nothing_and_names_its_place() -> Result<()> {
    let original = message("GraphDef", "node { name: 'b' input: 'x' attr { key: 'T' value { i: 1 } } } node {}");
    let mut graph = original.clone();
    let mut nodes = graph.list_mut("node")?;
    assert_eq!(nodes.push(3).unwrap_err().location().as_str(), "[2]");
    assert_eq!(nodes.extend([Text("name: 'c'"), Text("nmae: 'd'")]).unwrap_err().location().as_str(), "[3]");
    assert_eq!(nodes.insert(3, Text("")).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(nodes.swap(0, 2).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(nodes.remove(2).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(nodes.take::<i64>(0).unwrap_err().kind(), ErrorKind::Mismatch);
    assert_eq!(
        nodes.retain(|node| Ok(node.get::<&str>("input[0]")? != "x")).unwrap_err().location().as_str(),
        "[1].input"
    );
    assert_eq!(nodes.sort_by_path("input[0]").unwrap_err().location().as_str(), "[1].input");

    let mut node = nodes.message_mut(0)?;
    assert_eq!(node.list_mut("input")?.push_message().unwrap_err().kind(), ErrorKind::Mismatch);
    let mut attrs = node.map_mut("attr")?;
    assert_eq!(attrs.insert(1, Text("")).unwrap_err().kind(), ErrorKind::Mismatch);
    assert_eq!(attrs.insert("U", 1).unwrap_err().location().as_str(), r#"["U"]"#);
    assert_eq!(attrs.entry("T")?.or_insert(1).unwrap_err().kind(), ErrorKind::Mismatch);
    assert_eq!(graph, original);
    Ok(())
}

#[test]
fn the_wrong_kind_of_cursor_names_the_right_one() {
    let mut node = message("NodeDef", "");
    assert_eq!(node.message_mut("input").unwrap_err().hint(), Some("use `list_mut`"));
    assert_eq!(node.list_mut("attr").unwrap_err().hint(), Some("use `map_mut`"));
    assert_eq!(node.map_mut("experimental_type").unwrap_err().hint(), Some("use `message_mut`"));
    assert_eq!(node.list_mut("name").unwrap_err().hint(), Some("use `set`"));
    assert!(node.view().is_empty());
}

#[test]
fn a_path_to_a_cursor_must_match_once() {
    let mut graph = message("GraphDef", "node { op: 'A' } node { op: 'A' }");
    assert_eq!(graph.message_mut("node[op == 'A']").unwrap_err().kind(), ErrorKind::Ambiguous);
    assert_eq!(graph.message_mut("node[op == 'B']").unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(graph.message_mut("node[2]").unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_cursor_counts_depth_from_the_outermost_message() -> Result<()> {
    let ty = Schema::tensorflow().with_limits(Limits::new().with_max_depth(2)).message("FullTypeDef")?;
    let mut root = Message::new(&ty);
    let mut first = root.list_mut("args")?;
    let mut first = first.push_message()?;
    let too_deep = ErrorKind::Limit(Limit::Depth);
    assert_eq!(first.push("args", Text("args {}")).unwrap_err().kind(), too_deep);
    let deep = Message::parse_text(&ty, "args { args {} }")?;
    assert_eq!(first.merge(deep.view()).unwrap_err().kind(), too_deep);
    assert_eq!(first.push("args", &deep).unwrap_err().kind(), too_deep);
    let mut second = first.list_mut("args")?;
    assert_eq!(second.push_message()?.list_mut("args")?.push_message().unwrap_err().kind(), too_deep);
    assert_eq!(Message::decode(&ty, root.encode())?, deep);
    Ok(())
}

#[test]
fn for_each_mut_visits_the_inner_match_first_and_locates_errors() -> Result<()> {
    let mut tree = message("FullTypeDef", "args { s: 'outer' args { s: 'inner' } } args { s: 'last' }");
    let mut order = Vec::new();
    let count = tree.for_each_mut("..args[*]", |mut part| {
        order.push(part.get::<String>("s")?);
        part.clear("args")
    })?;
    assert_eq!(count, 3);
    assert_eq!(order, ["inner", "outer", "last"]);
    assert_eq!(tree, message("FullTypeDef", "args { s: 'outer' } args { s: 'last' }"));

    let error = tree.for_each_mut("args[s == 'last']", |mut part| part.set("s", 1)).unwrap_err();
    assert_eq!(error.location().as_str(), "args[1].s");
    let nothing = Message::new(&ty("GraphDef")).for_each_mut("node[*].name", |_| Ok(()));
    assert_eq!(nothing.unwrap_err().kind(), ErrorKind::Mismatch);
    Ok(())
}

#[test]
fn a_write_through_a_cursor_is_seen_through_a_cast() -> Result<()> {
    let mut event = message("Event", "");
    for name in ["a", "b", "c"] {
        event.as_cursor().set("graph_def", message("GraphDef", &format!("node {{ name: '{name}' }}")).encode())?;
        assert_eq!(event.get::<&str>("graph_def.as(GraphDef).node[0].name")?, name);
    }
    assert_eq!(event.message_mut("graph_def.as(GraphDef)").unwrap_err().kind(), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn lists_sort_stably_and_floats_totally() -> Result<()> {
    let mut graph = message("GraphDef", "node { op: 'B' name: '1' } node { op: 'A' } node { op: 'B' name: '0' }");
    graph.list_mut("node")?.sort_by_path("op")?;
    assert_eq!(graph.vec::<&str>("node[*].name")?, ["", "1", "0"]);
    let mut floats = message("FloatList", "value: [nan, 0, -inf, -0.0, 1]");
    floats.list_mut("value")?.sort();
    assert_eq!(floats, message("FloatList", "value: [-inf, -0.0, 0, 1, nan]"));
    Ok(())
}

#[test]
fn modifying_a_messages_own_values_does_what_a_plan_does() {
    type Change = fn(&str) -> Result<Option<Value<'static>>>;
    let changes: [Change; 4] = [
        |_| Ok(Some(Value::String("new"))),
        |old| Ok((old == "y").then_some(Value::String(""))),
        |old| Ok(Some(if old == "y" { Value::I32(1) } else { Value::String("fine") })),
        |_| Err(Error::new(ErrorKind::Unsupported, "refused")),
    ];
    let node_paths = ["name", "input[*]", "experimental_type.type_id"];
    let outputs = "ret { key: 'b' value: 'y' } ret { key: 'a' value: 'x' } ret { key: 'c' }";
    for (name, text, paths) in [
        ("NodeDef", "", &node_paths[..]),
        ("NodeDef", "name: 'y' input: ['x', 'y', 'z']", &node_paths),
        ("FunctionDef", outputs, &["ret[*].value", "ret[*].key", "control_ret[*].value"]),
    ] {
        for &path in paths {
            for change in changes {
                let mut node = message(name, text);
                let mut planned = document(name, text);
                let outcome = node.modify_str(path, change).map_err(|error| error.to_string());
                assert_eq!(outcome, planned.modify_str(path, change).map_err(|error| error.to_string()));
                assert_eq!(node.view(), planned.view());
            }
        }
    }
}

#[test]
fn a_message_is_inserted_where_an_element_would_be() -> Result<()> {
    let mut graph = message("GraphDef", "node { name: 'a' } node { name: 'c' }");
    let mut nodes = graph.list_mut("node")?;
    nodes.insert_message(1)?.set("name", "b")?;
    nodes.insert_message(3)?.set("name", "d")?;
    assert_eq!(nodes.insert_message(5).map(drop).unwrap_err().kind(), ErrorKind::NotFound);
    assert!(nodes.message_mut(0)?.list_mut("input")?.insert_message(0).is_err());
    assert_eq!(graph.vec::<&str>("node[*].name")?, ["a", "b", "c", "d"]);
    assert!(!graph.has("node[0].input")?);
    Ok(())
}

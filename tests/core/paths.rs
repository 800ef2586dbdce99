//! The path language.

use tfreflect::{Document, ErrorKind, FieldPath, Limit, Message, Predicate, Result, Value};

use super::document;
use crate::support::ty;

const GRAPH: &str = r#"
    node { name: "x" op: "Placeholder" device: "/cpu:0" attr { key: "dtype" value { type: DT_FLOAT } } }
    node { name: "save/c" op: "Const" attr { key: "value" value { tensor { float_val: [0.1, nan] } } } }
    node { name: "y" op: "Add" input: ["x", "^save/c"] attr { key: "N" value { i: 0 } } attr { key: "T" value { type: DT_HALF } } }
    library { function { node_def { name: "inner" device: "/gpu:0" } arg_attr { key: 0 value {} } ret { key: "r" value: "" } } }
"#;

/// `location=value` for each match, the same through both forms.
fn found(document: &Document, path: &str) -> String {
    let (path, message) = (FieldPath::parse(path).unwrap(), document.view().to_message().unwrap());
    let [from_document, from_message] = [document.view(), message.view()].map(|view| {
        let hits = path.select(view).unwrap();
        for hit in &hits {
            assert_eq!(view.get::<Value>(hit.location().as_str()).unwrap(), hit.value(), "pasting {}", hit.location());
        }
        hits.iter().map(|hit| format!("{}={}", hit.location(), hit.value())).collect::<Vec<_>>().join(" ")
    });
    assert_eq!(from_document, from_message);
    from_document
}

#[test]
fn steps() {
    let graph = document("GraphDef", GRAPH);
    for (path, expected) in [
        ("node[0].name", r#"node[0].name="x""#),
        (".node[-1].name", r#"node[2].name="y""#),
        ("node[3].name", ""),
        ("node[-4].name", ""),
        ("node[1:].op", r#"node[1].op="Const" node[2].op="Add""#),
        ("node[:-2].op", r#"node[0].op="Placeholder""#),
        ("node[2:1].op", ""),
        ("node[1:9].device", r#"node[1].device="" node[2].device="""#),
        ("node[*].attr['T'].type", r#"node[2].attr["T"].type=DT_HALF"#),
        ("node[*].attr[*].value.i", r#"node[2].attr["N"].i=0"#),
        ("node[2].attr[*].value.value", r#"node[2].attr["N"].i=0 node[2].attr["T"].type=DT_HALF"#),
        ("library.function[0].ret[*].key", r#"library.function[0].ret[key == "r"].key="r""#),
        ("library.function[0].argAttr[*].key", "library.function[0].arg_attr[key == 0].key=0"),
        ("..device", r#"node[0].device="/cpu:0" library.function[0].node_def[0].device="/gpu:0""#),
        ("node..float_val[0]", r#"node[1].attr["value"].tensor.float_val[0]=0.1"#),
        ("versions.producer", ""),
    ] {
        assert_eq!(found(&graph, path), expected, "{path}");
    }
}

#[test]
fn conditions() -> Result<()> {
    let graph = document("GraphDef", GRAPH);
    for (condition, names) in [
        (r#"op == "Const""#, "save/c"),
        (r#"op != "Const" && !(name =~ "^x")"#, "y"),
        (r#"device || op == "Add" && name == "nobody""#, "x"),
        ("!input", "x save/c"),
        (r#"input == "x""#, "y"),
        (r#"input[. =~ "^\\^"]"#, "y"),
        (r#"name >= "x""#, "x y"),
        ("attr['N'].i == 0", "y"),
        ("attr['N'].i < 0.5", "y"),
        ("attr['N']", "y"),
        ("attr[*].value.type == DT_FLOAT", "x"),
        ("..type =~ 'HALF'", "y"),
        ("..float_val == 0.1", "save/c"),
        ("..float_val == nan", "save/c"),
        ("..float_val > 1e-1", ""),
    ] {
        assert_eq!(graph.view().vec::<&str>(format!("node[{condition}].name"))?.join(" "), names, "{condition}");
    }
    Ok(())
}

#[test]
fn nested_searches_find_each_value_once() {
    let nested = document("FullTypeDef", "args { args { args { s: 'deep' } } }");
    assert_eq!(found(&nested, "..args..args..s"), r#"args[0].args[0].args[0].s="deep""#);
}

#[test]
fn casts_go_into_bytes_and_any() -> Result<()> {
    let mut event = Message::new(&ty("Event"));
    event.set("graph_def", document("GraphDef", GRAPH).view().encode())?;
    let event = event.view().to_document()?;
    assert_eq!(
        found(&event, "graph_def.as(GraphDef).node[0].name"),
        r#"graph_def.as(tensorflow.GraphDef).node[0].name="x""#
    );

    let list = document(
        "CollectionDef.AnyList",
        "value { [a/tensorflow.OpDef] { name: 'op' } } value { [a/tensorflow.NodeDef] { name: 'n' } }"
            .replace("a/", "type.googleapis.com/")
            .as_str(),
    );
    assert_eq!(found(&list, "value[*].as(NodeDef).name"), r#"value[1].value.as(tensorflow.NodeDef).name="n""#);
    assert!(list.view().get::<&str>("value[0].as(NodeDef).name").unwrap_err().to_string().contains("tensorflow.OpDef"));

    let error = document("Event", r"graph_def: '\n'").view().has("graph_def.as(GraphDef)").unwrap_err();
    assert_eq!(error.location().as_str(), "graph_def.as(tensorflow.GraphDef).node");
    Ok(())
}

#[test]
fn features_are_found_whatever_their_kind() -> Result<()> {
    let mut example = Message::new(&ty("Example"));
    example.set("@label", [3])?;
    example.set("@'image/scale'", [0.5, 2.0])?;
    example.push("@name", "cat")?;
    assert_eq!(
        found(&example.view().to_document()?, "@label[0]"),
        r#"features.feature["label"].int64_list.value[0]=3"#
    );
    assert_eq!(example.vec::<f32>("@'image/scale'")?, [0.5, 2.0]);
    for (condition, holds) in [
        ("@label == 3", true),
        ("@label > 3", false),
        ("@name == 'cat'", true),
        ("@name == 3", false),
        ("@nope", false),
    ] {
        assert_eq!(Predicate::parse(condition)?.bind(&ty("Example"))?.matches(example.view())?, holds, "{condition}");
    }
    let steps = "feature { int64_list { value: 1 } } feature { int64_list { value: 2 } }";
    let sequence =
        document("SequenceExample", &format!("feature_lists {{ feature_list {{ key: 'ids' value {{ {steps} }} }} }}"));
    assert_eq!(sequence.view().vec::<i64>("@ids")?, [1, 2]);
    Ok(())
}

#[test]
fn a_mistake_is_an_error_with_a_caret_even_without_data() {
    let empty = Document::new(&ty("GraphDef"));
    for (path, column, advice) in [
        ("node[*].nmae", 9, "did you mean `name`?"),
        ("node.name", 6, "`[*]`"),
        ("..devise", 3, "did you mean `device`?"),
        ("node[op = 'x']", 9, "`==` compares"),
        ("node[op == Const]", 12, "put it in quotes"),
        ("node[op == “x”]", 12, "straight quotes"),
        ("node[op == 1]", 12, "cannot be compared"),
        ("node[name =~ '(']", 14, "not a regular expression"),
        (r"node[name =~ '\bx']", 14, "word boundary"),
        ("node[0].attr[T]", 14, "needs quotes"),
        ("node[0].attr[1]", 13, "keys are of type string"),
        ("node[*].attr['T'].type[0]", 23, "not a list or a map"),
        ("node[attr['T'].type == DT_FLAOT]", 24, "did you mean `DT_FLOAT`?"),
        ("node[0].name.as(GraphDef)", 14, "not bytes or an Any"),
        ("@label", 1, "not an Example"),
        ("node[0", 7, "expected `]`"),
        ("", 1, "expected a field's name"),
    ] {
        let error = FieldPath::parse(path).and_then(|path| path.select(empty.view())).unwrap_err();
        assert!(error.to_string().contains(advice) && error.to_string().ends_with('^'), "{error}");
        assert_eq!(error.line_column(), Some((1, column)), "{error}");
    }
}

#[test]
fn one_value_is_one_value() {
    let graph = document("GraphDef", GRAPH);
    let kind = |path| graph.view().get::<Value>(path).unwrap_err().kind();
    assert_eq!(graph.view().get::<i32>("versions.producer").unwrap(), 0);
    assert_eq!([kind("node[9]"), kind("node[0].attr['x']"), kind("node[op == '']")], [ErrorKind::NotFound; 3]);
    assert_eq!(kind("node[*].name"), ErrorKind::Ambiguous);
}

#[test]
fn paths_compose_and_bind() -> Result<()> {
    let graph = document("GraphDef", GRAPH);
    let path = FieldPath::parse("node")?.join(&"[1]".parse()?).join(&".".parse()?).join(&"op".parse()?);
    assert_eq!(path.to_string(), "node[1].op");
    let bound = path.bind(&ty("GraphDef"))?;
    assert_eq!(graph.view().get::<&str>(&bound)?, "Const");
    assert_eq!(Document::new(&ty("NodeDef")).view().has(&bound).unwrap_err().kind(), ErrorKind::Mismatch);
    assert_eq!(FieldPath::parse_assignment("node[op == 'a=b'].name='c=d'")?.1, "'c=d'");
    Ok(())
}

#[test]
fn endless_paths_meet_the_depth_limit() {
    let empty = Document::new(&ty("FullTypeDef"));
    for path in [
        "args[0].".repeat(50_000) + "s",
        "args[".repeat(50_000),
        format!("args[{}", "!(".repeat(50_000)),
        "..args".repeat(50_000),
    ] {
        assert_eq!(empty.view().has(path).unwrap_err().kind(), ErrorKind::Limit(Limit::Depth));
    }
}

#[test]
fn a_walk_gives_every_value_in_order() {
    let mut seen = Vec::new();
    document("NodeDef", "input: ['a', 'b'] attr { key: 'T' value { i: 1 } }")
        .view()
        .walk(|hit| seen.push(hit.location().to_string()));
    assert_eq!(seen, [".", "input[0]", "input[1]", r#"attr["T"]"#, r#"attr["T"].i"#]);
    assert_eq!(document("GraphDef", GRAPH).view().find_all(&ty("NodeDef")).len(), 4);
}

#[test]
fn a_search_finds_an_entrys_message_even_if_it_was_not_written() {
    let node = Document::parse(&ty("NodeDef"), &b"\x2a\x03\x0a\x01a"[..]).unwrap();
    assert_eq!(found(&node, "..value"), r#"attr["a"]={ }"#);
}

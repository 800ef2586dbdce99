use tfreflect::tf::model::{DotOptions, Model};
use tfreflect::{Document, ErrorKind, FieldPath, Message, Schema, View};

use super::{load, parse};
use crate::support::ty;

const FUNCTION: &str = r#"signature { name: "f" } node_def { name: "a" op: "Add" } node_def { name: "b" op: "Mul" }"#;

#[test]
fn every_root_gives_its_nodes_with_paths_that_select_them() {
    let library = format!("function {{}} function {{ {FUNCTION} }}");
    let graph = format!(r#"node {{ op: "Add" }} library {{ {library} }}"#);
    let meta_graph = format!("graph_def {{ {graph} }}");
    let saved = format!("meta_graphs {{ {meta_graph} }} meta_graphs {{}} meta_graphs {{ {meta_graph} }}");
    for (root, text, adds, muls) in [
        ("FunctionDef", FUNCTION, 1, 1),
        ("FunctionDefLibrary", &library, 1, 1),
        ("GraphDef", &graph, 2, 1),
        ("MetaGraphDef", &meta_graph, 2, 1),
        ("tensorflow.SavedModel", &saved, 4, 2),
    ] {
        let document = parse(root, text);
        let message = document.view().to_message().unwrap();
        for view in [document.view(), message.view()] {
            let model = Model::new(view).unwrap();
            assert_eq!(Vec::from_iter(model.op_counts()), [("Add", adds), ("Mul", muls)], "{root}");
            for node in model.nodes() {
                let path = FieldPath::parse(node.location().as_str()).unwrap();
                assert_eq!(view.get::<View>(&path).unwrap(), node.view());
            }
        }
    }
}

#[test]
fn a_node_reads_as_tensorflow_wrote_it() {
    let frozen = load("frozen.pb");
    let conv = Model::new(frozen.view()).unwrap().nodes().find(|node| node.op() == "Conv2D").unwrap();
    assert_eq!((conv.name(), conv.device()), ("conv/Conv2D", "/device:GPU:0"));
    assert_eq!(Vec::from_iter(conv.inputs()), ["image", "conv/kernel"]);
    assert_eq!(conv.attr("padding").unwrap().get::<&str>("s").unwrap(), "SAME");
    assert!(conv.attr("absent").is_none() && conv.function().is_none());
}

#[test]
fn other_types_are_refused() {
    assert!(!Model::accepts(&ty("NodeDef")));
    assert_eq!(Model::new(Document::new(&ty("NodeDef")).view()).unwrap_err().kind(), ErrorKind::Mismatch);
}

/// Runs every analysis, and gives the number of nodes.
fn analyse(view: View<'_>) -> usize {
    let model = Model::new(view).unwrap();
    for graph in model.graphs() {
        let _ = (graph.signatures(), graph.likely_signature(), graph.resources(), graph.call_graph().missing().count());
        graph.callables().iter().for_each(|callable| assert!(callable.to_string().ends_with(')')));
        graph.functions().for_each(|function| drop((function.arguments(), function.returns())));
        for options in [DotOptions::new(), DotOptions::new().with_top_level(true).with_depth(2)] {
            let mut dot = Vec::new();
            let _ = options.write(&graph, &mut dot).unwrap();
            options.write_calls(&graph, &mut dot).unwrap();
            assert!(!String::from_utf8(dot).unwrap().contains(|c: char| c.is_control() && c != '\n'));
        }
    }
    model.nodes().count()
}

#[test]
fn random_models_break_nothing() {
    let types = ["tensorflow.SavedModel", "MetaGraphDef", "GraphDef", "FunctionDefLibrary", "FunctionDef"].map(ty);
    let nodes = |seed: u64| analyse(Message::random(&types[seed as usize % types.len()], seed).unwrap().view());
    assert!((0..300).map(nodes).sum::<usize>() > 50);
}

#[test]
fn fields_of_other_kinds_read_as_unset() {
    let schema: Schema = crate::support::compile("odd_model.proto");
    let text = r#"node { name: 3 op: "Const" input: 1 attr { key: 1 value: "x" } } library: "none" versions: [1]"#;
    let graph = Document::parse_text(&schema.message("GraphDef").unwrap(), text).unwrap();
    assert_eq!(analyse(graph.view()), 1);
}

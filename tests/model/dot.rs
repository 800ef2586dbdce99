use std::collections::BTreeMap;

use tfreflect::tf::model::DotOptions;
use tfreflect::{Document, ErrorKind, RemarkKind};

use super::{first_graph, graph_of, load, parse};

fn source(document: &Document, options: &DotOptions) -> String {
    let mut dot = Vec::new();
    let _ = options.write(&first_graph(document), &mut dot).unwrap();
    String::from_utf8(dot).unwrap()
}

/// The first line of each box's label, by id.
fn boxes(dot: &str) -> BTreeMap<&str, &str> {
    let labelled = dot.lines().filter_map(|line| line.trim().split_once(" [label=\""));
    let labelled = labelled.filter(|(id, _)| id.starts_with('n') && !id.contains(' '));
    labelled.map(|(id, rest)| (id, rest.split(['\\', '"']).next().unwrap())).collect()
}

fn arrows(dot: &str) -> Vec<String> {
    let (names, ends) = (boxes(dot), dot.lines().filter_map(|line| line.trim().split_once(" -> ")));
    let mut arrows: Vec<_> =
        ends.map(|(from, to)| format!("{}>{}", names[from], names[to.split(' ').next().unwrap()])).collect();
    arrows.sort();
    arrows
}

#[test]
fn a_small_graph_is_drawn_whole_or_at_a_depth() {
    let frozen = load("frozen.pb");
    let whole = source(&frozen, &DotOptions::new());
    assert_eq!((boxes(&whole).len(), arrows(&whole).len(), whole.matches("subgraph").count()), (9, 8, 2));
    assert_eq!(arrows(&source(&frozen, &DotOptions::new().with_depth(1))), ["conv>pool", "image>conv", "pool>scores"]);
    for scope in ["pool", "pool/", "pool/*"] {
        assert_eq!(arrows(&source(&frozen, &DotOptions::new().with_scope(scope))), ["axes>Mean", "conv/Relu>Mean"]);
    }
}

#[test]
fn a_saved_model_is_drawn_as_its_working_function() {
    let tiny = load("tiny");
    assert!(arrows(&source(&tiny, &DotOptions::new())).contains(&"scale>mul".to_owned()));
    assert!(source(&tiny, &DotOptions::new().with_top_level(true)).contains("serving_default_x"));
}

#[test]
fn a_large_graph_is_folded_by_blocks_and_says_what_is_left_out() {
    let (mut lines, mut last) = (vec!["x Placeholder".to_owned()], "x".to_owned());
    for layer in (0..200).map(|at| format!("net/block{}_{}", at / 10, char::from(b'a' + at % 10))) {
        lines.push(format!("{layer}/w VariableV2"));
        lines.push(format!("{layer}/init RandomUniform"));
        lines.push(format!("{layer}/w/Assign Assign {layer}/w {layer}/init"));
        lines.push(format!("{layer}/w/read Identity {layer}/w"));
        lines.push(format!("{layer}/MatMul MatMul {last} {layer}/w/read"));
        last = format!("{layer}/MatMul");
    }
    let graph = graph_of(&lines);
    let dot = source(&graph, &DotOptions::new());
    assert_eq!((boxes(&dot).len(), arrows(&dot).len()), (21, 20));
    assert!(dot.contains(r#""block7_*\n10 nodes: MatMul""#), "{dot}");
    let remarks = DotOptions::new().write(&first_graph(&graph), Vec::new()).unwrap();
    assert_eq!(remarks.iter().map(|remark| remark.kind()).collect::<Vec<_>>(), [RemarkKind::Skipped]);
    assert_eq!(boxes(&source(&graph, &DotOptions::new().with_all(true))).len(), lines.len());
}

#[test]
fn names_stay_inside_their_labels() {
    let graph = parse("GraphDef", r#"node { name: "a\"];\n\033b&amp;\\" op: "\\N" input: "gone:1" }"#);
    let dot = source(&graph, &DotOptions::new());
    assert!(dot.contains(r#"[label="a\"];\\n\\u{1b}b&amp;amp;\\\n\\N""#), "{dot}");
    assert!(dot.contains(r#""gone\nno such node""#), "{dot}");
}

#[test]
fn deep_names_and_cycles_are_drawn() {
    let deep = "a/".repeat(50_000);
    let graph = graph_of([format!("{deep}x Merge y"), format!("y NextIteration {deep}x")]);
    assert_eq!(arrows(&source(&graph, &DotOptions::new().with_all(true))).len(), 2);
}

#[test]
fn the_call_graph() {
    let text = r#"node { op: "f" } library { gradient { function_name: "f" gradient_func: "df" }
        function { signature { name: "f" } node_def { op: "g" } } function { signature { name: "g" } node_def { op: "h" } }
        function { signature { name: "df" } } }"#;
    let graph = parse("GraphDef", text);
    let drawn = |options: DotOptions| {
        let mut dot = Vec::new();
        options.write_calls(&first_graph(&graph), &mut dot).unwrap();
        arrows(&String::from_utf8(dot).unwrap())
    };
    assert_eq!(drawn(DotOptions::new()), ["f>df", "f>g", "g>h", "graph>f"]);
    assert_eq!(drawn(DotOptions::new().with_function("f").with_depth(2)), ["f>g"]);
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    let frozen = load("frozen.pb");
    let refused = |options: DotOptions| options.write(&first_graph(&frozen), Vec::new()).unwrap_err();
    assert_eq!(refused(DotOptions::new().with_scope("cnov")).hint(), Some("did you mean `conv`?"));
    assert_eq!(refused(DotOptions::new().with_function("f")).kind(), ErrorKind::NotFound);
}

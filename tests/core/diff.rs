//! The structural diff.

use tfreflect::Document;
use tfreflect::diff::CompareOptions;

use super::document;
use crate::support::{ty, unhex};

fn lines(options: &CompareOptions, old: &Document, new: &Document) -> String {
    options.compare(old.view(), new.view()).unwrap().iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

fn diff(ty: &str, old: &str, new: &str) -> String {
    lines(&CompareOptions::new(), &document(ty, old), &document(ty, new))
}

fn ignoring(path: &str, ty: &str, old: &str, new: &str) -> String {
    lines(&CompareOptions::new().with_ignored(path.parse().unwrap()), &document(ty, old), &document(ty, new))
}

#[test]
fn named_messages_are_matched_by_name() {
    let found = diff(
        "GraphDef",
        "node { name: 'a' } node { name: 'b' op: 'X' }",
        "node { name: 'b' op: 'Y' } node { name: 'c' }",
    );
    assert_eq!(
        found,
        "- node[name == \"a\"]: { name: \"a\" }\n~ node[name == \"b\"].op: \"X\" -> \"Y\"\n+ node[name == \"c\"]: { name: \"c\" }"
    );
    let found = diff(
        "FunctionDefLibrary",
        "function { signature { name: 'f' } }",
        "function { signature { name: 'f' } ret { key: 'y' value: 'x' } }",
    );
    assert_eq!(found, r#"+ function[signature.name == "f"].ret["y"]: "x""#);
}

#[test]
fn another_order_of_named_messages_is_one_difference() {
    let found = diff(
        "OpDef",
        "input_arg { name: 'a' } input_arg { name: 'b' }",
        "input_arg { name: 'b' } input_arg { name: 'a' }",
    );
    assert_eq!(found, "~ input_arg: the elements are in another order");
}

#[test]
fn one_insertion_is_one_difference() {
    assert_eq!(diff("NodeDef", "input: ['a', 'b', 'c']", "input: ['a', 'x', 'b', 'c']"), r#"+ input[1]: "x""#);
    assert_eq!(diff("Int64List", "value: [1, 2, 3]", "value: [2, 3]"), "- value[0]: 1");
    assert_eq!(diff("Int64List", "value: [1, 2, 3]", "value: [1, 5, 3]"), "~ value[1]: 2 -> 5");
    assert_eq!(
        diff("TensorShapeProto", "dim { size: 1 } dim { size: 2 }", "dim { size: 9 } dim { size: 1 } dim { size: 2 }"),
        "+ dim[0]: { size: 9 }"
    );
}

#[test]
fn encoding_does_not_count_but_presence_and_unknown_fields_do() {
    let parse = |name, digits| Document::parse(&ty(name), unhex(digits)).unwrap();
    assert_eq!(lines(&CompareOptions::new(), &parse("Int64List", "08010802"), &parse("Int64List", "0a020102")), "");
    assert_eq!(
        lines(&CompareOptions::new(), &parse("NodeDef", "a00601"), &parse("NodeDef", "")),
        "~ .: unknown fields [100: 1] -> []"
    );
    assert_eq!(diff("AttrValue", "i: 0", "b: false"), "- i: 0\n+ b: false");
    let any = |value| format!(r"type_url: 'x/tensorflow.NodeDef' value: '{value}'");
    assert_eq!(diff("google.protobuf.Any", &any(r"\n\001a\022\001b"), &any(r"\022\001b\n\001a")), "");
    assert_eq!(
        diff("google.protobuf.Any", &any(r"\n\001a"), &any("")),
        r#"~ value.as(tensorflow.NodeDef).name: "a" -> """#
    );
}

#[test]
fn ignored_paths() {
    assert_eq!(
        ignoring("..device", "GraphDef", "node { name: 'a' device: 'x' }", "node { name: 'a' op: 'B' }"),
        r#"~ node[name == "a"].op: "" -> "B""#
    );
    assert_eq!(ignoring("versions.producer", "GraphDef", "", "versions { producer: 1 }"), "");
    assert_eq!(ignoring("node[op == 'NoOp']", "GraphDef", "", "node { name: 'a' op: 'NoOp' }"), "");
    assert_eq!(ignoring("attr['T']", "NodeDef", "attr { key: 'T' value { i: 1 } }", ""), "");
    assert_eq!(
        ignoring("graph_def.as(GraphDef).version", "Event", r"graph_def: '\030\001'", r"graph_def: '\030\002'"),
        ""
    );
    let empty = document("GraphDef", "");
    assert!(CompareOptions::new().with_ignored("nodes".parse().unwrap()).compare(empty.view(), empty.view()).is_err());
}

#[test]
fn tolerance() {
    let (old, new) =
        (document("FloatList", "value: [1, 2, nan, inf]"), document("FloatList", "value: [1.001, 2.5, nan, inf]"));
    assert_eq!(lines(&CompareOptions::new().with_tolerance(0.01), &old, &new), "~ value[1]: 2 -> 2.5");
    assert_eq!(diff("FloatList", "value: 0", "value: -0"), "~ value[0]: 0 -> -0");
}

#[test]
fn generated_ids_are_replaced_only_where_they_are_ids() {
    let model = |id: u32, layer: u32| {
        let text = format!(
            "node {{ name: 'dense_{layer}' attr {{ key: 'f' value {{ func {{ name: '__inference_call_{id}' }} }} }} }}
             library {{ function {{ signature {{ name: '__inference_call_{id}' }} }} }}"
        );
        tfreflect::tf::compare::without_generated_ids(document("GraphDef", &text).view()).unwrap()
    };
    assert_eq!(model(12, 12), model(345, 12));
    assert_ne!(model(12, 12), model(345, 345));
}

#[test]
fn to_tensorflow_a_graph_is_a_set() {
    let (old, new) = (
        document("GraphDef", "node { name: 'a' } node { name: 'b' }"),
        document("GraphDef", "node { name: 'b' } node { name: 'a' }"),
    );
    assert_eq!(lines(&CompareOptions::tensorflow(), &old, &new), "");
}

#[test]
fn what_is_ignored_plays_no_part_in_pairing() {
    let steps = |a, b| format!("node_stats {{ all_start_micros: {a} }} node_stats {{ all_start_micros: {b} }}");
    assert_eq!(ignoring("..all_start_micros", "DeviceStepStats", &steps(1, 2), &steps(2, 3)), "");
    assert_eq!(ignoring("node[*].name", "GraphDef", "node { name: 'a' op: 'X' }", "node { name: 'b' op: 'X' }"), "");
}

#[test]
fn tensors_are_equal_by_value_but_their_shapes_count_whole() {
    let tensor = |rest| document("TensorProto", &format!("dtype: DT_INT32 {rest}"));
    let options = CompareOptions::tensorflow().with_ignored("dtype".parse().unwrap());
    assert_eq!(lines(&options, &tensor("int_val: 1"), &tensor(r"tensor_content: '\1\0\0\0'")), "");
    let (old, new) = (tensor("tensor_shape { dim { size: 1 } }"), tensor("tensor_shape { dim { size: 1 name: 'n' } }"));
    assert_eq!(lines(&CompareOptions::tensorflow(), &old, &new), r#"~ tensor_shape.dim[0].name: "" -> "n""#);
}

#[test]
fn a_number_in_a_name_of_the_users_is_no_generated_id() {
    let model = |n| document("FunctionDef", &format!("signature {{ name: 'block_{n}' }}"));
    let [one, two] = [1, 2].map(|n| tfreflect::tf::compare::without_generated_ids(model(n).view()).unwrap());
    assert_ne!(one, two);
}

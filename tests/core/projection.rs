//! Keeping some paths, merging under a mask, and `FieldMask`.

use tfreflect::{ErrorKind, FieldPath, MergeOptions, Result};

use super::{document, message};
use crate::support::ty;

#[test]
fn a_projection_keeps_matches_and_the_way_to_them() -> Result<()> {
    let text =
        "node { name: 'a' op: 'A' input: ['x', 'y'] attr { key: 'T' value { i: 1 } } attr { key: 'U' value {} } }
        node { op: 'B' } versions { producer: 1 bad_consumers: [2, 3, 4] }";
    let cases: [(&[&str], &str); 6] = [
        (&["node[*].name", "versions"], "node { name: 'a' } node {} versions { producer: 1 bad_consumers: [2, 3, 4] }"),
        (&["node[op == 'B']", "node[0].input[-1]"], "node { input: 'y' } node { op: 'B' }"),
        (
            &["..i", "versions.bad_consumers[1:]"],
            "node { attr { key: 'T' value { i: 1 } } } versions { bad_consumers: [3, 4] }",
        ),
        (&["library", "node[5]"], ""),
        (&["node[0].op", "."], text),
        (&[], ""),
    ];
    for (paths, expected) in cases {
        let mut graph = message("GraphDef", text);
        graph.keep(paths)?;
        assert_eq!(graph, message("GraphDef", expected), "{paths:?}");
        assert_eq!(document("GraphDef", text).view().project(paths)?.view(), graph.view(), "{paths:?}");
    }
    assert_eq!(message("GraphDef", "").keep(["nodes"]).unwrap_err().kind(), ErrorKind::NotFound);
    Ok(())
}

#[test]
fn a_kept_feature_keeps_its_kind_even_with_no_values() -> Result<()> {
    let empty = "feature { key: 'a' value { float_list {} } }";
    let example = document("Example", &format!("features {{ {empty} feature {{ key: 'b' value {{}} }} }}"));
    assert_eq!(example.view().project(["@a"])?, document("Example", &format!("features {{ {empty} }}")));
    Ok(())
}

/// The expected messages are from `FieldMask.MergeMessage` of protobuf for Python.
#[test]
fn a_mask_merges_or_replaces() -> Result<()> {
    let old = "name: 'old' op: 'Old' device: 'cpu' input: 'a' experimental_type { type_id: TFT_VAR args {} }";
    let new = message("NodeDef", "name: 'new' op: 'New' input: 'b' experimental_type { s: 'x' }");
    let options = MergeOptions::new();
    let cases = [
        (options, "input: ['a', 'b'] experimental_type { type_id: TFT_VAR args {} s: 'x' }"),
        (options.with_replace_messages(true), "input: ['a', 'b'] experimental_type { s: 'x' }"),
        (options.with_replace_repeated(true), "input: 'b' experimental_type { type_id: TFT_VAR args {} s: 'x' }"),
    ];
    for (options, rest) in cases {
        let mut node = message("NodeDef", old);
        node.merge_paths(new.view(), ["name", "device", "input", "experimental_type"], options)?;
        assert_eq!(node, message("NodeDef", &format!("name: 'new' op: 'Old' {rest}")));
    }
    let mut node = message("NodeDef", old);
    assert_eq!(node.merge_paths(new.view(), ["name", "input[0]"], options).unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(node, message("NodeDef", old));
    Ok(())
}

#[test]
fn a_field_mask_holds_only_names() -> Result<()> {
    for text in ["node[0]", "node[*].name", "..name", "."] {
        let error = FieldPath::to_field_mask(&ty("GraphDef"), &[text.parse()?]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported, "{text}");
    }
    for text in ["node[0]", "..name", "", "a."] {
        let mask = prost_types::FieldMask { paths: vec![text.into()] };
        assert_eq!(FieldPath::from_field_mask(&mask).unwrap_err().kind(), ErrorKind::Malformed, "{text}");
    }
    Ok(())
}

#[cfg(feature = "cli")]
#[test]
fn cat_keeps_paths_in_every_format_and_filters_on_the_whole() {
    use crate::support::tfreflect;

    let graph = ["cat", "tests/fixtures/models/frozen.pb", "--keep", "node[-1].name", "--single-line"];
    assert_eq!(tfreflect(&graph, b"").text().trim(), r#"node { name: "scores" }"#);

    let text = "# record 0
        features { feature { key: 'a' value { int64_list { value: 1 } } } feature { key: 'b' value { float_list {} } } }
        \n# record 1
        features { feature { key: 'a' value { int64_list { value: 2 } } } feature { key: 'b' value { bytes_list {} } } }";
    let records = tfreflect(&["cat", "-", "--type", "Example", "--to", "tfrecord"], text.as_bytes()).stdout;
    for format in ["tfrecord", "json", "arrow"] {
        let kept = tfreflect(&["cat", "-", "--where", "@a == 1", "--keep", "@b", "--to", format], &records);
        let back = tfreflect(&["cat", "-", "--type", "Example", "--single-line"], &kept.stdout);
        let last_line = back.text().lines().last().unwrap();
        assert_eq!(last_line, r#"features { feature { key: "b" value { float_list { } } } }"#, "{format}");
    }
    let all = tfreflect(&["cat", "-", "--keep", "@a", "--to", "tfrecord"], &records);
    assert_eq!(tfreflect(&["get", "features.feature[*].key", "-"], &all.stdout).text(), "a\na\n");
    assert_eq!(tfreflect(&["cat", "-", "--keep", "feature"], &records).status, 2);
}

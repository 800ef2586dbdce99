//! Sets, keys, relative tolerance and subsets. `checks/test_diff.py` holds the verdicts to C++'s.

use fastrand::Rng;
use tfreflect::diff::CompareOptions;
use tfreflect::{Document, ErrorKind, FieldPath, Message};

use super::document;
use crate::support::{ty, unhex};

fn path(text: &str) -> FieldPath {
    text.parse().unwrap()
}

fn set(lists: &str) -> CompareOptions {
    CompareOptions::tensorflow().with_unordered(path(lists))
}

fn keyed(lists: &str, key: &str) -> CompareOptions {
    CompareOptions::new().with_key(path(lists), path(key))
}

fn subset() -> CompareOptions {
    CompareOptions::tensorflow().with_subset(true)
}

fn diff(options: &CompareOptions, ty: &str, old: &str, new: &str) -> Vec<String> {
    let (old, new) = (document(ty, old), document(ty, new));
    options.compare(old.view(), new.view()).unwrap().iter().map(ToString::to_string).collect()
}

const NONE: [&str; 0] = [];

#[test]
fn a_set_counts_repeats_but_not_order() {
    let found = diff(&set("input"), "NodeDef", "input: ['a', 'b', 'a', 'c']", "input: ['d', 'b', 'c', 'a']");
    assert_eq!(found, [r#"- input[2]: "a""#, r#"+ input[0]: "d""#]);
    let old = "node { op: 'A' input: ['x', 'y'] } node { op: 'B' device: '0' }";
    let new = "node { op: 'B' device: '1' } node { op: 'A' input: ['y', 'x'] }";
    assert_eq!(diff(&set("node"), "GraphDef", old, new).len(), 4);
    let nested = set("node").with_unordered(path("..input"));
    assert_eq!(diff(&nested, "GraphDef", old, new).len(), 2);
    assert_eq!(diff(&nested.with_ignored(path("..device")), "GraphDef", old, new), NONE);
}

#[test]
fn a_set_sees_through_the_forms_of_a_tensor_and_of_an_any() {
    let tensors = |first: &str, second: &str| {
        format!("tensor {{ dtype: DT_UINT8 {first} }} tensor {{ dtype: DT_UINT8 {second} }}")
    };
    let (old, new) = (tensors("int_val: 65", "int_val: 66"), tensors("tensor_content: 'B'", "tensor_content: 'A'"));
    assert_eq!(diff(&set("tensor"), "AttrValue.ListValue", &old, &new), NONE);
    let any = |bytes: &str| format!("value {{ type_url: 'a/tensorflow.NodeDef' value: '{bytes}' }} ");
    let (old, new) = (any(r"\n\001a\022\001b") + &any(""), any("") + &any(r"\022\001b\n\001a"));
    assert_eq!(diff(&set("value"), "CollectionDef.AnyList", &old, &new), NONE);
}

#[test]
fn a_rule_holds_only_where_its_path_matches() {
    let example = |values: &str| {
        let feature = |name| format!("feature {{ key: '{name}' value {{ int64_list {{ value: {values} }} }} }}");
        format!("features {{ {} {} }}", feature("tags"), feature("tokens"))
    };
    let found = diff(&set("@tags"), "Example", &example("[1, 2]"), &example("[2, 1]"));
    assert!(found.len() == 2 && found.iter().all(|line| line.contains("tokens")), "{found:?}");
}

#[test]
fn keys_pair_messages_and_give_places_that_find_them() {
    let old = "dim { size: 1 name: 'a' } dim { name: 'b' } dim { size: 5 name: 'c' } dim { size: 5 name: 'd' }";
    let new = "dim { size: 5 name: 'c' } dim { name: 'x' } dim { size: 2 } dim { size: 5 name: 'y' }";
    let options = keyed("dim", "size");
    let expected = [
        r#"- dim[size == 1]: { size: 1 name: "a" }"#,
        r#"~ dim[size == 0].name: "b" -> "x""#,
        r#"~ dim[3].name: "d" -> "y""#,
        "+ dim[size == 2]: { size: 2 }",
    ];
    assert_eq!(diff(&options, "TensorShapeProto", old, new), expected);

    let node = |op, dtype, device| {
        format!("node {{ op: '{op}' device: '{device}' attr {{ key: 'T' value {{ type: {dtype} }} }} }}")
    };
    let old = document("GraphDef", &[node("A", "DT_HALF", 0), node("A", "DT_BOOL", 0), "node {}".into()].concat());
    let new = document("GraphDef", &["node {}".into(), node("A", "DT_BOOL", 1), node("A", "DT_HALF", 0)].concat());
    let options = keyed("..node", "op").with_key(path("..node"), path("attr['T'].type"));
    let found = options.compare(old.view(), new.view()).unwrap();
    assert_eq!(found.len(), 1);
    assert_eq!(new.view().vec::<&str>(found[0].location()).unwrap(), ["1"]);
}

#[test]
fn options_that_cannot_apply_are_errors_whatever_the_data() {
    let empty = Document::new(&ty("GraphDef"));
    for (options, words) in [
        (set("version"), "not a list"),
        (set("node[*].attr"), "not a list"),
        (keyed("node[*].input", "x"), "not a list of messages"),
        (keyed("node", "nam"), "no field `nam`"),
        (keyed("node", "input[*]"), "more than one value"),
        (CompareOptions::new().with_relative_tolerance(1.0), "below 1"),
    ] {
        let error = options.compare(empty.view(), empty.view()).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn the_greater_of_the_two_tolerances_counts() {
    let options = CompareOptions::tensorflow().with_tolerance(1.0).with_relative_tolerance(0.25);
    for (old, new, is_close) in [
        ("6", "8", true),
        ("-8", "-6", true),
        ("5.9", "8", false),
        ("0", "1", true),
        ("1", "2.1", false),
        ("inf", "1e308", false),
        ("inf", "-inf", false),
        ("nan", "-nan", true),
        ("nan", "1", false),
    ] {
        for (ty, field) in [("Event", "wall_time"), ("TensorProto", "dtype: DT_DOUBLE double_val")] {
            let found = diff(&options, ty, &format!("{field}: {old}"), &format!("{field}: {new}"));
            assert_eq!(found.is_empty(), is_close, "{ty} {old} {new}");
        }
    }
    // Pairing the two 2s would leave the others too far apart.
    let near = set("value").with_tolerance(1.0);
    assert_eq!(diff(&near, "FloatList", "value: [2, nan, 1, inf]", "value: [inf, 2, 3, -nan]"), NONE);
    let values = |a, b| format!("value {{ simple_value: {a} }} value {{ simple_value: {b} }}");
    assert_eq!(diff(&near, "Summary", &values(2, 1), &values(2, 3)), NONE);
    assert_eq!(diff(&CompareOptions::new().with_tolerance(1.0), "Summary", &values(1, 2), &values(2, 3)), NONE);
}

#[test]
fn a_subset_asks_only_for_what_the_old_one_has() {
    let whole = "name: 'n' op: 'A' input: ['x', 'y'] attr { key: 'T' value { type: DT_HALF } }
        attr { key: 'v' value { tensor { dtype: DT_UINT8 tensor_content: 'A' } } }";
    for (part, expected) in [
        ("", &[][..]),
        ("op: 'A' attr { key: 'T' value {} }", &[]),
        ("attr { key: 'v' value { tensor { dtype: DT_UINT8 } } }", &[]),
        ("attr { key: 'v' value { tensor { dtype: DT_UINT8 int_val: 65 } } }", &[]),
        ("attr { key: 'v' value { tensor { dtype: DT_UINT8 int_val: 66 } } }", &[r#"~ attr["v"].tensor: 66 -> 65"#]),
        ("op: 'B' device: 'd'", &[r#"~ op: "B" -> "A""#, r#"~ device: "d" -> """#]),
        ("attr { key: 'U' value {} }", &[r#"- attr["U"]: { }"#]),
        ("input: 'x'", &[r#"+ input[1]: "y""#]),
    ] {
        assert_eq!(diff(&subset(), "NodeDef", part, whole), expected, "{part}");
    }
    assert_eq!(diff(&subset().with_unordered(path("input")), "NodeDef", "input: 'y'", whole), NONE);
    assert_eq!(
        diff(&subset(), "GraphDef", "node { name: 'b' }", "node { name: 'a' } node { name: 'b' op: 'X' }"),
        NONE
    );

    let counts = |count| format!("device_count {{ key: 'GPU' value: {count} }}");
    assert_eq!(diff(&subset(), "ConfigProto", &counts(0), &counts(1)), [r#"~ device_count["GPU"]: 0 -> 1"#]);

    let unknown = |hex| Document::parse(&ty("NodeDef"), unhex(hex)).unwrap();
    let is_subset = |old, new| subset().compare(unknown(old).view(), unknown(new).view()).unwrap().is_empty();
    assert!(is_subset("7801", "7005 7801 7802") && !is_subset("7802", "7801 7802") && !is_subset("7801", ""));
}

/// The most elements of `old` that can each have one of `new` to themselves, by trying every way.
fn most_pairs(old: &[u8], new: &[u8], taken: u32) -> usize {
    let Some((first, rest)) = old.split_first() else { return 0 };
    let fits = |&at: &usize| taken & 1 << at == 0 && new[at] & first == *first;
    let paired = (0..new.len()).filter(fits).map(|at| 1 + most_pairs(rest, new, taken | 1 << at));
    paired.fold(most_pairs(rest, new, taken), usize::max)
}

#[test]
fn a_subset_of_a_set_leaves_as_few_over_as_trying_every_way_does() {
    let graph = |nodes: &[u8]| -> String {
        let fields = |bits: u8| {
            ["name: 'n' ", "op: 'o' ", "device: 'd' "]
                .into_iter()
                .enumerate()
                .filter(move |(bit, _)| bits >> bit & 1 == 1)
        };
        nodes
            .iter()
            .map(|&bits| format!("node {{ {} }}", fields(bits).map(|field| field.1).collect::<String>()))
            .collect()
    };
    let options = subset().with_unordered(path("node"));
    let mut rng = Rng::with_seed(1);
    for _ in 0..400 {
        let [old, new]: [Vec<u8>; 2] = [(); 2].map(|()| (0..rng.usize(..6)).map(|_| rng.u8(..8)).collect());
        let found = diff(&options, "GraphDef", &graph(&old), &graph(&new));
        assert_eq!(found.len(), old.len() - most_pairs(&old, &new, 0), "{old:?} {new:?}");
    }
}

#[test]
fn what_is_left_after_clearing_fields_is_a_subset() {
    let mut cleared = 0;
    for (name, seed) in ["MetaGraphDef", "ConfigProto", "Event"].into_iter().cycle().zip(0..60) {
        let whole = Message::random(&ty(name), seed).unwrap();
        let mut places = Vec::new();
        whole.view().walk(|hit| places.push(hit.location().to_string()));
        let mut part = whole.clone();
        // An element holds the place of the others, a name pairs them, and an entry has its value.
        let is_free = |place: &&String| !place.ends_with(']') && !place.ends_with("name") && !place.ends_with(".key");
        for place in places.iter().skip(1).filter(is_free).step_by(3) {
            cleared += part.clear(place).unwrap();
        }
        let options = CompareOptions::new().with_subset(true);
        assert!(options.compare(part.view(), whole.view()).unwrap().is_empty(), "seed {seed}");
        assert_eq!(options.compare(whole.view(), part.view()).unwrap().is_empty(), part == whole, "seed {seed}");
    }
    assert!(cleared > 100);
}

#[test]
fn long_sets_are_paired_by_what_tells_them_apart_or_else_refused() {
    let options = set("node").with_ignored(path("..device"));
    let node = |id, device| format!("node {{ name: '{id}' op: 'A' device: '{device}' }}");
    let old: String = (0..10_000).map(|id| node(id, 0)).collect();
    let new: String = (1..=10_000).rev().map(|id| node(id, 1)).collect();
    assert_eq!(diff(&options, "GraphDef", &old, &new).len(), 2);

    // Each pair is charged for its size, so a few large ones use up the steps.
    let padding = "x".repeat(100_000);
    let list = |offset: f32| {
        let value = |id: u8| format!("value {{ simple_value: {} tag: '{padding}' }}", f32::from(id) + offset);
        document("Summary", &(0..200).map(value).collect::<String>())
    };
    let (old, new) = (list(0.0), list(0.5));
    let error = set("value").with_tolerance(0.1).compare(old.view(), new.view()).unwrap_err();
    assert_eq!((error.kind(), error.location().as_str()), (ErrorKind::Unsupported, "value"));
}

#[cfg(feature = "cli")]
#[test]
fn the_flags_reach_messages_records_and_variables() {
    let run = |line: &str, stdin: &str| {
        let line = format!("diff {}", line.replace("f/", "tests/fixtures/"));
        crate::support::tfreflect(&line.split(' ').collect::<Vec<_>>(), stdin.as_bytes())
    };
    let part = "node { op: 'Conv2D' }";
    assert_eq!(run("- f/models/frozen.pb --type GraphDef --subset --key node=op", part).status, 0);
    assert_eq!(run("- f/models/frozen.pb --type GraphDef --subset", part).status, 1);
    assert_eq!(run("- f/input/train@2 --type Example --subset", "# record 0\nfeatures {}").status, 0);

    let checkpoints = "f/tensor/training/ckpt-1 f/tensor/training/ckpt-2";
    let has_counter =
        |flags| String::from_utf8_lossy(&run(&format!("{checkpoints} {flags}"), "").stdout).contains("save_counter");
    assert!(has_counter("--rtol 0.49") && !has_counter("--rtol 0.5"));
    assert!(run(&format!("{checkpoints} --as-set x"), "").stderr.contains("no lists"));
    assert!(run(&format!("{checkpoints} --rtol 5"), "").stderr.contains("below 1"));
}

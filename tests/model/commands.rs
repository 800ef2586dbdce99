use serde_json::{Value, json};

use crate::support::tfreflect;

const TINY: &str = "tests/fixtures/models/tiny";
const TWO_TAGS: &str = "tests/fixtures/models/two_tags";

fn objects(args: &[&str], stdin: &str) -> Vec<Value> {
    let run = tfreflect(&[args, &["--json"]].concat(), stdin.as_bytes());
    run.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_report_has_json() {
    let ops = json!({ "BiasAdd": 1, "Const": 3, "Conv2D": 1, "Mean": 1, "Placeholder": 1, "Relu": 1, "Softmax": 1 });
    assert_eq!(objects(&["model", "ops", "tests/fixtures/models/frozen.pb"], ""), [ops]);
    let x = json!({ "tensors": ["serving_default_x:0"], "encoding": "dense", "optional": false, "dtype": "float32", "shape": [-1, 3] });
    assert_eq!(objects(&["model", "signatures", TINY], "")[0]["signatures"]["serving_default"]["inputs"]["x"], x);
    let resources = objects(&["model", "resources", TWO_TAGS], "");
    assert_eq!(
        (&resources[0]["container"], &resources[0]["types"]),
        (&json!("shared"), &json!([{ "dtype": "float32", "shape": [] }]))
    );
    let functions = objects(
        &["model", "functions", "-t", "GraphDef", "-"],
        r#"node { op: "gone" } library { function { signature { name: "f" } } }"#,
    );
    assert_eq!(functions[0]["reachable"], false);
    let [present, mut missing] = [0, 1].map(|at| functions[at].as_object().unwrap().clone());
    assert!(present.keys().eq(missing.keys()));
    missing.retain(|_, value| !value.is_null());
    assert_eq!(
        json!(missing),
        json!({ "name": "gone", "tags": [], "missing": true, "called_by": [], "called_from": ["graph"] })
    );
    assert_eq!(objects(&["info", TINY], "")[0]["dtypes"], json!({ "float32": 2 }));
}

#[test]
fn tags_pick_a_meta_graph_in_any_order() {
    assert_eq!(objects(&["model", "signatures", TWO_TAGS], "").len(), 2);
    assert_eq!(objects(&["model", "signatures", TWO_TAGS, "--tags", "gpu,serve"], "").len(), 1);
    let run = tfreflect(&["model", "ops", TWO_TAGS, "--tags", "serve"], b"");
    assert_eq!(run.status, 2);
    assert!(run.stderr.contains("the tag sets are `serve,gpu` and `train`"), "{}", run.stderr);
}

#[test]
fn what_is_no_model_is_refused() {
    let run = tfreflect(&["model", "ops", "-t", "NodeDef", "-"], b"name: 'x'");
    assert_eq!(run.status, 2);
    assert!(run.stderr.contains("tensorflow.NodeDef is not a model"), "{}", run.stderr);
}

#[test]
fn names_never_reach_the_output_as_control_characters() {
    let graph = br#"node { name: "\033[2J" op: "Placeholder" device: "\033" } node { name: "v\033" op: "VariableV2" }
        node { name: "y" op: "\033x" } library { function { signature { name: "\033" input_arg { name: "\033" } } } }"#;
    for command in ["model signatures", "model ops", "model functions", "model resources", "model dot", "info"] {
        let args: Vec<&str> = command.split(' ').chain(["-t", "GraphDef", "-"]).collect();
        let run = tfreflect(&args, graph);
        assert!(run.text().contains("1b") && !run.text().contains('\x1b'), "{command}: {}", run.text());
    }
}

#[test]
fn info_fits_a_screen() {
    let nodes: String =
        (0..500).map(|at| format!("node {{ name: 'input_{at}' op: 'Placeholder' device: 'gpu:{at}' }}")).collect();
    let run = tfreflect(&["info", "-t", "GraphDef", "-"], nodes.as_bytes());
    assert!(run.text().lines().count() < 25 && run.text().lines().all(|line| line.len() <= 100), "{}", run.text());
    assert!(run.text().contains("input_0, input_1,") && run.text().contains(" more\n"));
}

#[test]
fn functions_say_what_their_json_loses() {
    // An AttrValue with the unknown field 100, under the key `a`.
    let run = tfreflect(
        &["model", "functions", "-t", "FunctionDef", "--json", "-"],
        b"\x2a\x08\x0a\x01a\x12\x03\xa0\x06\x01",
    );
    assert!(run.text().contains(r#""attrs":{"a":{}}"#) && run.stderr.contains("unknown"), "{run:?}");
}

#[test]
fn a_drawing_has_at_least_one_level() {
    let run = tfreflect(&["model", "dot", TINY, "--depth", "0"], b"");
    assert!(run.status == 2 && run.stderr.contains("expected 1 or more"), "{run:?}");
}

#[test]
fn a_folder_has_no_records_to_pick() {
    let run = tfreflect(&["info", "tests/fixtures/events", "--where", "step > 1"], b"");
    assert!(run.status == 2 && run.stderr.contains("a folder has no records"), "{run:?}");
}

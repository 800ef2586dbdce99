//! `get`, `edit` and `diff`.

use std::fs;

use crate::support::{Run, hex, tfreflect};

const FROZEN: &str = "tests/fixtures/models/frozen.pb";
const LIBRARY: &str = "tests/fixtures/messages/function_library.pb";

fn on_text(ty: &str, text: &str, args: &[&str]) -> Run {
    tfreflect(&[args, &["-", "--type", ty]].concat(), text.as_bytes())
}

const EXAMPLES: &str = r#"{"features":{"feature":{"label":{"int64List":{"value":[1,2]}}}}}
{"features":{"feature":{"label":{"int64List":{"value":[3]}}}}}
"#;

#[test]
fn get_prints_scalars_bare_and_messages_as_text() {
    let node = r"name: 'a b' input: ['x', 'line\nbreak'] attr { key: 'T' value { type: DT_HALF } }";
    let get = |args: &[&str]| on_text("NodeDef", node, &[&["get"], args].concat());
    assert_eq!(get(&["name"]).text(), "a b\n");
    assert_eq!(get(&["input"]).text(), "x\n\"line\\nbreak\"\n");
    assert_eq!(get(&["attr['T']"]).text(), "type: DT_HALF\n\n");
    assert_eq!(get(&["input", "--json"]).text(), "[\"x\",\"line\\nbreak\"]\n");
    assert_eq!(get(&["..type", "--locations"]).text(), "attr[\"T\"].type\tDT_HALF\n");
    assert_eq!(
        get(&["name", "--locations", "--json"]).text(),
        "{\"file\":\"-\",\"record\":null,\"path\":\"name\",\"value\":\"a b\"}\n"
    );
    assert_eq!(get(&["attr['T']", "--to", "binary"]).stdout, b"\x30\x13");
    assert_eq!(get(&["name", "--to", "binary"]).stdout, b"a b");
    assert_eq!(get(&["input", "--to", "binary"]).status, 2);
}

#[test]
fn get_says_when_nothing_is_set() {
    let default = on_text("GraphDef", "node {}", &["get", "versions.producer"]);
    assert!(default.text() == "0\n" && default.stderr.contains("nothing is set"));
    let typo = on_text("GraphDef", "node {}", &["get", "node[*].nmae"]);
    assert!(typo.status == 2 && typo.stderr.contains("did you mean `name`?") && typo.stderr.contains("^^^^"));
}

#[test]
fn get_and_edit_work_on_records() {
    assert_eq!(on_text("Example", EXAMPLES, &["get", "@label"]).text(), "1\n2\n3\n");
    let located = on_text("Example", EXAMPLES, &["get", "@label", "-l", "--where", "@label > 2"]);
    assert_eq!(located.text(), "1\tfeatures.feature[\"label\"].int64_list.value[0]\t3\n");
    let edited = on_text("Example", EXAMPLES, &["edit", "--set", "@label=7", "--to", "tfrecord"]);
    assert_eq!(tfreflect(&["get", "@label", "-"], &edited.stdout).text(), "7\n7\n");
}

#[test]
fn edit_applies_in_order_and_counts() {
    let built =
        tfreflect(&["edit", "--type", "ConfigProto", "--set", "gpu_options.allow_growth=true", "--to", "hex"], b"");
    assert_eq!(built.text(), "32022001\n");
    let args = ["edit", "--push", "input='b'", "--clear", "input[0]", "--set", "input[0]='c'", "--clear", "device"];
    let edited = on_text("NodeDef", "input: 'a'", &args);
    assert_eq!(edited.text(), "input: \"c\"\n");
    assert!(edited.stderr.contains("--clear `device` matched nothing") && edited.stderr.contains("3 changes"));
}

#[test]
fn an_input_changes_only_in_place_and_only_whole() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("library.pb");
    let (path, original) = (file.to_str().unwrap(), fs::read(LIBRARY).unwrap());
    fs::write(&file, &original).unwrap();
    let edit = |args: &[&str]| {
        tfreflect(&[&["edit", path, "--type", "FunctionDefLibrary", "--clear", "function"], args].concat(), b"").status
    };
    assert_eq!((edit(&["-o", path]), edit(&["--in-place", "--set", "gradient[5].function_name='x'"])), (2, 2));
    assert_eq!(fs::read(&file).unwrap(), original);
    assert_eq!(edit(&["--in-place"]), 0);
    assert_eq!(hex(&fs::read(&file).unwrap()), "12150a06737175617265120b7371756172655f67726164");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn diff_spans_formats_and_shows_a_changed_constant_as_that() {
    let as_json = tfreflect(&["cat", FROZEN, "--json"], b"");
    assert_eq!(tfreflect(&["diff", FROZEN, "-"], &as_json.stdout).text(), "");

    let folder = tempfile::tempdir().unwrap();
    let old = folder.path().join("old.pbtxt");
    let constant = |values| {
        format!(
            "node {{ name: 'c' op: 'Const' attr {{ key: 'value' value {{ tensor {{ dtype: DT_FLOAT {values} }} }} }} }}"
        )
    };
    fs::write(&old, constant(r"tensor_content: '\0\0\200?'")).unwrap();
    let diff = |values, flags: &[&str]| {
        on_text("GraphDef", &constant(values), &[&["diff", old.to_str().unwrap()], flags].concat())
    };
    assert_eq!(diff("float_val: 1", &[]).text(), "");
    assert_eq!(diff("float_val: 1.5", &["--atol", "0.5"]).text(), "");
    assert_eq!(diff("float_val: 1.5", &["--ignore", "..tensor"]).text(), "");
    let changed = diff("float_val: 1.5", &["--json"]);
    let line: serde_json::Value = serde_json::from_slice(&changed.stdout).unwrap();
    assert_eq!((changed.status, line["path"].as_str()), (1, Some(r#"node[name == "c"].attr["value"].tensor"#)));
    assert_eq!(line["new"]["floatVal"][0], 1.5);
}

#[test]
fn diff_compares_the_variables_of_folders() {
    let run = tfreflect(&["diff", "tests/fixtures/models/tiny", "tests/fixtures/tensor/model"], b"");
    let lines = String::from_utf8(run.stdout).unwrap();
    assert_eq!(run.status, 1, "{}", run.stderr);
    assert!(lines.contains("\n~ variable \"bias/.ATTRIBUTES/VARIABLE_VALUE\": float32 [2] -> float32 [3]\n"));
}

#[test]
fn edit_where_passes_the_other_records_through() {
    let edited =
        on_text("Example", EXAMPLES, &["edit", "--where", "@label == 3", "--set", "@label=7", "--to", "tfrecord"]);
    assert_eq!(tfreflect(&["get", "@label", "-"], &edited.stdout).text(), "1\n2\n7\n");
}

#[test]
fn a_models_folder_is_kept_consistent() {
    let scratch = tempfile::tempdir().unwrap();
    let at = |name: &str| scratch.path().join("model").join(name).to_str().unwrap().to_owned();
    tfreflect(&["edit", "tests/fixtures/models/tiny", "-o", &at("")], b"").text();
    assert_eq!(tfreflect(&["cat", &at(""), "-o", &at("variables/variables.index")], b"").status, 2);
    assert_eq!(tfreflect(&["model", "dot", &at(""), "-o", &at("drawing.svg")], b"").status, 2);

    fs::copy("tests/fixtures/models/tiny/fingerprint.pb", at("fingerprint.pb")).unwrap();
    tfreflect(&["edit", &at("saved_model.pb"), "--clear", "..device", "--in-place"], b"").text();
    assert!(!fs::exists(at("fingerprint.pb")).unwrap());

    fs::remove_dir_all(at("variables")).unwrap();
    let lost = tfreflect(&["verify", &at("")], b"");
    assert!(lost.status == 1 && String::from_utf8_lossy(&lost.stdout).contains("no checkpoint is here"), "{lost:?}");
    fs::remove_dir_all(at("assets")).unwrap();
    let alone = tfreflect(&["verify", &at("saved_model.pb")], b"");
    assert!(
        alone.status == 0 && alone.stderr.contains("no checkpoint") && alone.stderr.contains("words.txt"),
        "{alone:?}"
    );
}

#[test]
fn odd_selections_and_mixes_are_not_silent() {
    let scratch = tempfile::tempdir().unwrap();
    let at = |name: &str| scratch.path().join(name).to_str().unwrap().to_owned();
    let (records, stream) = (at("a.tfrecord"), at("a.arrows"));
    on_text("Example", EXAMPLES, &["cat", "-o", &records]).text();
    tfreflect(&["cat", &records, "-o", &stream], b"").text();

    assert_eq!(tfreflect(&["cat", &records, "--where", "@lable", "-o", &at("none.parquet")], b"").status, 2);
    tfreflect(&["cat", &records, "--range", "1:2", "--arrow-schema", &stream, "-o", &at("empty.parquet")], b"").text();
    let twice = tfreflect(&["cat", "-", "--json"], &fs::read(&stream).unwrap().repeat(2));
    assert!(twice.status == 2 && twice.stderr.contains("more follows"), "{}", twice.stderr);

    let events = "tests/fixtures/events/train/events.out.tfevents.1700000000.host";
    let mixed = tfreflect(&["cat", &records, events, "--to", "tfrecord"], b"");
    assert!(mixed.stderr.contains("holds tensorflow.Event"), "{}", mixed.stderr);

    let sequence =
        on_text("SequenceExample", "feature_lists { feature_list { key: 'x' } }", &["cat", "--to", "tfrecord"]);
    let late =
        tfreflect(&["records", "spec", "-"], &[fs::read(&records).unwrap().repeat(50), sequence.stdout].concat());
    assert!(late.stderr.contains("--type SequenceExample"), "{}", late.stderr);
}

#[test]
fn a_state_file_without_its_checkpoint_is_an_error() {
    let scratch = tempfile::tempdir().unwrap();
    let state = scratch.path().join("checkpoint");
    fs::copy("tests/fixtures/tensor/training/checkpoint", &state).unwrap();
    let run = tfreflect(&["tensors", state.to_str().unwrap()], b"");
    assert!(run.status == 2 && run.stderr.contains("ckpt-2"), "{}", run.stderr);
}

#[test]
fn a_drawing_comes_as_json_too() {
    let object: serde_json::Value =
        serde_json::from_str(tfreflect(&["model", "dot", FROZEN, "--json"], b"").text()).unwrap();
    assert_eq!(object["dot"], tfreflect(&["model", "dot", FROZEN], b"").text());
}

//! The keys of `--json`.

use serde_json::{Value, json};

use super::run;

fn objects(line: &str) -> Vec<Value> {
    let run = run(&format!("{line} --json"));
    serde_json::Deserializer::from_slice(&run.stdout).into_iter().map(Result::unwrap).collect()
}

#[test]
fn every_object_of_a_command_has_the_keys_that_the_manual_lists() {
    let symbol = "name kind file type number description";
    for (line, keys) in [
        ("identify f/models/tiny absent", "file path container type candidates note errors"),
        ("verify f/models/tiny f/input/damaged.tfrecord absent", "file ok partial type records tensors errors"),
        ("records count f/input/train@2", "total files errors"),
        ("get -l node[0].name f/models/frozen.pb", "file record path value"),
        ("diff f/models/tiny f/tensor/model", "change record path variable old new detail"),
        ("tensors f/tensor/model", "name dtype shape kind id variable function"),
        ("schema search handle", symbol),
        ("schema search --field hash_code", symbol),
        ("schema list --kind enum", symbol),
        ("schema export Example -o o/protos", "file"),
    ] {
        let found = objects(line);
        let has_keys = |object: &Value| object.as_object().unwrap().keys().eq(keys.split(' '));
        assert!(!found.is_empty() && found.iter().all(has_keys), "{line}: {:?}", found.first());
    }
}

#[test]
fn damage_has_one_shape() {
    for command in ["verify", "info", "records count"] {
        let errors = &objects(&format!("{command} f/input/damaged.tfrecord"))[0]["errors"];
        let place = ["file", "record", "offset", "line", "path"].map(|key| errors[0][key].clone());
        assert_eq!(json!(place), json!(["tests/fixtures/input/damaged.tfrecord", 2, 100, null, null]), "{command}");
    }
    assert_eq!(
        objects("records count f/input/train@2 --limit 7"),
        [json!({ "total": 7, "files": null, "errors": [] })]
    );
}

#[test]
fn info_gives_data_and_names_its_bytes() {
    let model = &objects("info f/models/tiny")[0];
    let variables = crate::support::fixture("models/tiny/variables").read_dir().unwrap();
    assert_eq!(model["variables_bytes"], variables.map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>());
    assert_eq!(model["tensorflow_versions"], json!(["2.22.0"]));
    let folder = &objects("info f/events")[0];
    assert_eq!(
        (&folder["containers"], &folder["types"]),
        (&json!({ "tfrecord": 2 }), &json!({ "tensorflow.Event": 2 }))
    );
}

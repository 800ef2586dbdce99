//! `model check`, the commands that change a model, and the remarks of `verify` and `edit`.

use std::fs;

use serde_json::{Value, json};

use crate::command::{run_in, says, scratch};
use crate::support::{Run, tfreflect};

const TINY: &str = "tests/fixtures/models/tiny";
const FROZEN: &str = "tests/fixtures/models/frozen.pb";

fn run(line: &str, stdin: &str) -> Run {
    tfreflect(&line.split(' ').collect::<Vec<_>>(), stdin.as_bytes())
}

#[test]
fn a_problem_has_a_path_and_gives_status_1() {
    let graph = "node { name: 'a' op: 'Softmaxx' } node { name: 'b' op: 'Softmaxx' }";
    let found = run("model check - -t GraphDef --json", graph);
    let reason = "TensorFlow 2.22 has no op `Softmaxx`";
    let advice =
        "no built-in release has it, so it may be a custom op, whose library must be loaded, or a slip for `Softmax`";
    let message = format!("{reason}; {advice}");
    let expected =
        json!({"kind": "unknown-op", "path": "node[0].op", "reason": reason, "count": 2, "message": message});
    assert_eq!((found.status, serde_json::from_slice::<Value>(&found.stdout).unwrap()), (1, expected));

    let scratch = tempfile::tempdir().unwrap();
    let ops = scratch.path().join("ops.pbtxt");
    fs::write(&ops, "op { name: 'Softmaxx' }").unwrap();
    assert_eq!(run(&format!("model check - -t GraphDef --ops {}", ops.display()), graph).status, 0);
    assert_eq!(run(&format!("model check {TINY} --ops {FROZEN}"), "").status, 2);
    assert_eq!(run(&format!("model check {TINY} --runtime 2.9"), "").status, 2);
}

#[test]
fn a_folder_needs_its_variables() {
    let scratch = tempfile::tempdir().unwrap();
    let file = scratch.path().join("saved_model.pb");
    fs::copy(crate::support::in_project(TINY).join("saved_model.pb"), &file).unwrap();
    assert_eq!(run(&format!("model check {}", scratch.path().display()), "").status, 1);
    let alone = run(&format!("model check {}", file.display()), "");
    assert!(alone.status == 0 && alone.stderr.contains("no checkpoint is here"), "{alone:?}");
}

#[test]
fn verify_and_edit_remark_and_keep_their_status() {
    let broken =
        "node { name: 'a' op: 'A' input: 'gone' }\nnode { name: 'b' op: 'B' }\nnode { name: 'c' op: 'C' input: 'b' }";
    let verified = run("verify - -t GraphDef", broken);
    assert!(verified.text().contains("ok") && verified.stderr.contains("(at node[0].input[0])"), "{verified:?}");
    for to in ["text", "binary"] {
        let edited = run(&format!("edit - -t GraphDef --to {to} --clear node[1]"), broken);
        assert!(edited.status == 0 && edited.stderr.contains("the input `b` of `c` names no node"), "{edited:?}");
        assert!(!edited.stderr.contains("gone"), "{edited:?}");
    }
    assert!(!run("edit - -t GraphDef --clear node[2]", broken).stderr.contains("may not load"));
}

#[test]
fn surgery_writes_a_whole_folder_or_nothing() {
    let scratch = tempfile::tempdir().unwrap();
    let out = scratch.path().join("out");
    let shown = out.display();
    for failing in ["prune --outputs nothing", "warmup --signature nothing"] {
        assert_eq!(run(&format!("model {failing} {TINY} -o {shown}"), "").status, 2);
        assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 0);
    }
    run(&format!("model rename-signature {TINY} serving_default predict -o {shown}"), "").text();
    run(&format!("model warmup {shown} -o {shown}/assets.extra/tf_serving_warmup_requests"), "").text();
    assert_eq!(run(&format!("model check {shown}"), "").stderr, "");
    assert!(run(&format!("verify {shown}"), "").text().contains("ok"));
    let name = run(&format!("get ..signature_name {shown}/assets.extra/tf_serving_warmup_requests"), "");
    assert_eq!(name.text(), "predict\n");
    for own in [format!("{shown}"), format!("{shown}/saved_model.pb")] {
        assert!(run(&format!("model strip {shown} -o {own}"), "").stderr.contains("would overwrite this input"));
    }
}

#[test]
fn tags_narrow_surgery_to_one_meta_graph() {
    let model = "meta_graphs { meta_info_def { tags: 'a' } signature_def { key: 'old' value {} } } # a comment
                 meta_graphs { meta_info_def { tags: 'b' } signature_def { key: 'old' value {} } }";
    let renamed = run("model rename-signature - old new -t SavedModel --tags b", model);
    assert!(renamed.text().find("\"old\"").unwrap() < renamed.text().find("\"new\"").unwrap());
    assert!(renamed.stderr.contains("comments are not in the output"));
}

#[test]
fn an_op_is_shown_with_its_releases() {
    let op: Value = serde_json::from_str(run("schema op Conv2D --json", "").text()).unwrap();
    let dilations = op["attrs"].as_array().unwrap().iter().find(|attr| attr["name"] == "dilations").unwrap();
    assert_eq!(dilations["default"], "[1, 1, 1, 1]");
    assert_eq!(op["attrs"][0]["allowed"]["int32"], json!(["2.3", "2.12", "2.22"]));
    assert!(run("schema op conv2d", "").stderr.contains("did you mean `Conv2D`?"));
}

#[test]
fn the_files_beside_a_model_are_checked_and_spared() {
    let scratch = scratch();
    run_in(&scratch, "model strip f/models/tiny -o o/copy").text();
    says(run_in(&scratch, "model strip o/copy -o o/alone.pb"), 0, "no variables or assets");
    says(run_in(&scratch, "model strip o/copy -o o/no/folder"), 2, "this folder does not exist");
    for job in ["tensors o/copy", "model warmup o/copy", "cat o/copy"] {
        says(run_in(&scratch, &format!("{job} -o o/copy/assets/words.txt")), 2, "would overwrite");
    }
    let problems = || String::from_utf8(run_in(&scratch, "model check o/copy").stdout).unwrap();
    let shard = scratch.path().join("copy/variables/variables.data-00000-of-00001");
    fs::write(&shard, &fs::read(&shard).unwrap()[..4]).unwrap();
    assert!(problems().contains("the checkpoint is not whole"));
    fs::remove_file(scratch.path().join("copy/assets/words.txt")).unwrap();
    assert!(problems().contains("words.txt is missing, and the model fills a table"));
}

#[test]
fn warm_up_requests_for_a_signature_that_went_get_a_remark() {
    let scratch = scratch();
    run_in(&scratch, &format!("model strip {TINY} -o o/a")).text();
    run_in(&scratch, "model warmup o/a -o o/a/assets.extra/tf_serving_warmup_requests").text();
    let is_stale = |line: &str| run_in(&scratch, line).stderr.contains("names the signature `serving_default`");
    assert!(!is_stale("model check o/a") && !is_stale("model strip o/a -o o/b"));
    assert!(is_stale("model rename-signature o/a serving_default predict -o o/c") && is_stale("model check o/c"));
}

#[test]
fn a_folder_with_objects_needs_its_checkpoint_even_without_variables() {
    let scratch = scratch();
    fs::create_dir(scratch.path().join("m")).unwrap();
    let check = |objects: &str| {
        let graph = "graph_def { node { name: 'n' op: 'NoOp' } } saver_def {}";
        fs::write(scratch.path().join("m/saved_model.pbtxt"), format!("meta_graphs {{ {graph} {objects} }}")).unwrap();
        String::from_utf8(run_in(&scratch, "model check o/m").stdout).unwrap().contains("no checkpoint is here")
    };
    assert!(check("object_graph_def { nodes {} }") && !check(""));
}

//! What `edit` picks, changes and leaves alone.

use std::fs;

use super::{run, run_in, says, scratch};
use crate::support::fixture;

#[test]
fn flags_pick_what_to_edit_and_the_rest_passes_through() {
    // The labels count 0, 1, 2, 3 three times.
    for (flags, labels) in [
        ("--limit 1", "0 1 2 7 0 1 2 3 0 1 2 3"),
        ("--skip 1", "0 1 2 3 0 1 2 7 0 1 2 7"),
        ("--skip 1 --limit 1", "0 1 2 3 0 1 2 7 0 1 2 3"),
    ] {
        let scratch = scratch();
        run_in(&scratch, &format!("edit f/input/train@2 --where @label==3 --set @label=7 {flags} -o o/t.tfrecord"))
            .text();
        assert_eq!(run_in(&scratch, "get @label o/t.tfrecord").text().trim().replace('\n', " "), labels, "{flags}");
    }
}

#[test]
fn a_feature_of_two_kinds_gets_a_remark() {
    says(run("edit f/arrow/films.tfrecord --set @rating=5 --json"), 0, "float in some records and int64 in others");
    assert_eq!(run("edit f/arrow/films.tfrecord --set @rating=5.0 --json").stderr, "tfreflect: 3 changes\n");
}

#[test]
fn no_change_rewrites_nothing_in_place() {
    let (scratch, text) = (scratch(), "# A comment.\nnode { name: 'x' op: 'Placeholder' }");
    fs::write(scratch.path().join("g.pbtxt"), text).unwrap();
    says(run_in(&scratch, "edit -i o/g.pbtxt --clear ..device"), 0, "0 changes");
    assert_eq!(fs::read_to_string(scratch.path().join("g.pbtxt")).unwrap(), text);

    for name in ["saved_model.pb", "fingerprint.pb"] {
        fs::copy(fixture("models/tiny").join(name), scratch.path().join(name)).unwrap();
    }
    says(run_in(&scratch, "edit -i o/ --clear ..node[name=='zz']"), 0, "0 changes");
    assert_eq!(fs::read_dir(&scratch).unwrap().count(), 3);
}

/// A folder `m` with a model and its fingerprint.
fn model() -> tempfile::TempDir {
    let scratch = scratch();
    fs::create_dir(scratch.path().join("m")).unwrap();
    for name in ["saved_model.pb", "fingerprint.pb"] {
        fs::copy(fixture("models/tiny").join(name), scratch.path().join("m").join(name)).unwrap();
    }
    scratch
}

#[test]
fn of_a_models_two_files_only_the_one_that_was_read_is_replaced() {
    let scratch = model();
    let (binary, text) = (scratch.path().join("m/saved_model.pb"), scratch.path().join("m/saved_model.pbtxt"));
    fs::write(&text, "saved_model_schema_version: 1").unwrap();
    let before = fs::read(&binary).unwrap();
    run_in(&scratch, "edit -i o/m/saved_model.pbtxt --type SavedModel --set saved_model_schema_version=2").text();
    assert_eq!(fs::read(&binary).unwrap(), before);
    says(run_in(&scratch, "edit -i o/m --set saved_model_schema_version=3"), 0, "saved_model.pbtxt is left as it was");
    assert_eq!(fs::read_to_string(&text).unwrap(), "saved_model_schema_version: 2");
}

#[test]
fn no_way_of_replacing_a_model_keeps_its_fingerprint_in_silence() {
    let scratch = model();
    says(run_in(&scratch, "cat f/tensor/model -o o/m/saved_model.pb"), 0, "fingerprint.pb beside the output");
    says(run_in(&scratch, "edit -i o/m* --set saved_model_schema_version=3"), 0, "fingerprint.pb is left out");
    assert!(!scratch.path().join("m/fingerprint.pb").exists());
}

#[test]
fn flags_that_could_do_nothing_are_refused() {
    says(run("edit f/models/tiny --clear ..device -o o/m.gz"), 2, "cannot be compressed");
    says(run("edit --type NodeDef --set name='x' --where op"), 2, "INPUT");
}

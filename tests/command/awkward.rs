//! Sound files that look wrong, and wrong ones that look sound. `scripts/fixtures/awkward.py` has TensorFlow read the
//! former back.

use std::fs;

use tempfile::TempDir;
use tfreflect::ErrorKind;
use tfreflect::tf::checkpoint::Checkpoint;

use super::{run, run_in, says, scratch};
use crate::support::{fixture, tfreflect};

fn copy_folder(from: &str, to: &std::path::Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(fixture(from)).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
    }
}

#[test]
fn a_prefix_may_be_a_folder() {
    for name in ["", "/", "/.index", "/.data-00000-of-00001"] {
        assert!(run(&format!("tensors f/awkward/folder_prefix{name} dense/bias")).text().contains("[1.0 2.0]"));
        assert!(run(&format!("verify f/awkward/folder_prefix{name}")).text().ends_with("ok, 2 tensors\n"));
    }
    let scratch = scratch();
    copy_folder("awkward/folder_prefix", scratch.path());
    for noted in [".", "/far/away/"] {
        fs::write(scratch.path().join("checkpoint"), format!("model_checkpoint_path: '{noted}'")).unwrap();
        assert!(run_in(&scratch, "tensors o/checkpoint").text().contains("dense/bias"), "{noted}");
    }
}

#[test]
fn a_prefix_may_have_brackets_or_the_name_of_a_folder() {
    let scratch = scratch();
    copy_folder("awkward/appended", &scratch.path().join("run[1]"));
    fs::create_dir(scratch.path().join("run[1]/ckpt-2")).unwrap();
    for name in ["ckpt-1", "ckpt-2"] {
        assert!(run_in(&scratch, &format!("verify o/run[1]/{name}")).text().ends_with("ok, 3 tensors\n"));
    }
}

#[test]
fn the_last_line_of_a_state_file_wins() {
    for name in ["", "/checkpoint"] {
        assert!(run(&format!("tensors f/awkward/appended{name} step")).text().contains("\n10\n"));
        run(&format!("verify f/awkward/appended{name}")).text();
    }
    let latest = run("get model_checkpoint_path f/awkward/appended/checkpoint");
    assert_eq!(latest.text(), "ckpt-1\n");
    says(latest, 0, "the last counts");
    says(tfreflect(&["cat", "-", "--type", "NodeDef"], b"name: 'a' name: 'b'"), 2, "given twice");
}

#[test]
fn a_state_file_with_a_line_added_can_be_edited() {
    let scratch = scratch();
    for (step, latest) in [("last_preserved_timestamp=3", "ckpt-1\n"), ("model_checkpoint_path=\"other\"", "other\n")] {
        run_in(&scratch, &format!("edit f/awkward/appended/checkpoint --set {step} -o o/checkpoint")).text();
        assert_eq!(run_in(&scratch, "get model_checkpoint_path o/checkpoint").text(), latest);
    }
}

#[test]
fn the_shards_of_a_v1_checkpoint_are_one() {
    let all = "f/awkward/split/model-00000-of-00002 f/awkward/split/model-00001-of-00002";
    for name in ["model-?????-of-00002", "model-*", "model@2", "model", "model-00001-of-00002"] {
        let verdict = run(&format!("verify f/awkward/split/{name}"));
        assert!(verdict.text().ends_with(": ok, 1 tensor\n") && verdict.text().lines().count() == 1, "{name}");
    }
    assert_eq!(run(&format!("verify {all}")).text().lines().count(), 1);
    assert!(run("tensors f/awkward/split/model@2 w").text().contains("[0.0 1.0 2.0 3.0]"));
    assert_eq!(run("diff f/awkward/split/model-?????-of-00002 f/awkward/split/model@2").text(), "");
    run("info f/awkward/split/model-?????-of-00002").text();
}

#[test]
fn a_set_of_shards_that_lacks_one_is_never_taken_for_whole() {
    let scratch = scratch();
    fs::copy(fixture("awkward/split/model-00000-of-00002"), scratch.path().join("model-00000-of-00002")).unwrap();
    for name in ["model-?????-of-00002", "model", ""] {
        let verdict = run_in(&scratch, &format!("verify o/{name}"));
        assert_eq!(verdict.status, 1, "{name}: {verdict:?}");
        says(run_in(&scratch, &format!("tensors o/{name}")), 2, "has 2 files, but 1 are here");
    }
    fs::copy(fixture("input/train-00000-of-00002"), scratch.path().join("train-00000-of-00002")).unwrap();
    says(run_in(&scratch, "records count o/train@*"), 2, "a shard is missing");
    fs::copy(fixture("input/train-00001-of-00002"), scratch.path().join("train-00002-of-00002")).unwrap();
    assert!(run_in(&scratch, "records count o/train@*").text().ends_with("12 total\n"));
}

#[test]
fn a_prefix_may_be_a_dot() {
    let scratch = scratch();
    for suffix in [".index", ".data-00000-of-00001"] {
        fs::copy(fixture("awkward/folder_prefix").join(suffix), scratch.path().join(format!(".{suffix}"))).unwrap();
    }
    for name in ["", ".", "..index", "..data-00000-of-00001"] {
        assert!(run_in(&scratch, &format!("verify o/{name}")).text().ends_with("ok, 2 tensors\n"), "{name}");
    }
}

#[test]
fn a_checkpoint_is_read_by_a_variables_own_name() {
    let checkpoint = Checkpoint::open(fixture("awkward/folder_prefix")).unwrap();
    for name in ["dense/bias", "dense/bias:0", "bias/.ATTRIBUTES/VARIABLE_VALUE"] {
        assert_eq!(*checkpoint.read(name).unwrap().values::<f32>().unwrap(), [1.0, 2.0]);
    }
    let error = checkpoint.read("dense/bais").unwrap_err();
    assert_eq!((error.kind(), error.hint()), (ErrorKind::NotFound, Some("did you mean `dense/bias`?")));
}

#[test]
fn a_constant_with_no_elements_may_list_a_value() {
    for name in ["strings", "floats", "bools"] {
        assert!(run(&format!("tensors f/awkward/empty_constants.pb {name} --json")).text().contains(r#""values":[]"#));
    }
    run("tensors f/awkward/empty_constants.pb -o o/all.npz").text();
    let with_content = b"dtype: DT_FLOAT tensor_shape { dim { size: 0 } } tensor_content: 'abcd'";
    let scratch = scratch();
    fs::write(scratch.path().join("empty"), with_content).unwrap();
    run_in(&scratch, "tensors o/empty --type TensorProto -o o/empty.npz").text();
}

#[test]
fn names_may_have_control_characters() {
    let scratch = scratch();
    assert!(run("model ops f/awkward/control").text().contains("Placeholder"));
    run_in(&scratch, "get meta_graphs[0].graph_def f/awkward/control -o o/g.pb").text();
    assert!(run_in(&scratch, "identify o/g.pb").text().contains("tensorflow.GraphDef"));
}

#[test]
fn an_empty_file_is_a_shard_only_among_records() {
    let scratch = scratch();
    fs::copy(fixture("input/train-00000-of-00002"), scratch.path().join("part-0")).unwrap();
    for name in ["part-1", "model.pb"] {
        fs::write(scratch.path().join(name), "").unwrap();
    }
    assert!(run_in(&scratch, "verify o/part-*").text().ends_with("part-1: ok, 0 records\n"));
    for inputs in ["o/part-1", "o/part-1 f/models/frozen.pb", "o/part-0 o/model.pb"] {
        assert_eq!(run_in(&scratch, &format!("verify {inputs}")).status, 1, "{inputs}");
    }
}

const WARMUP: &str = "assets.extra/tf_serving_warmup_requests";

fn model_with_warmup() -> TempDir {
    let scratch = scratch();
    copy_folder("awkward/control", scratch.path());
    fs::create_dir(scratch.path().join("assets.extra")).unwrap();
    let request = "predict_log { request { model_spec { name: 'm' signature_name: 'serving_default' } } }";
    fs::write(scratch.path().join("warm.pbtxt"), request).unwrap();
    scratch
}

#[test]
fn warmup_requests_are_written_as_records() {
    let scratch = model_with_warmup();
    for command in ["cat", "edit"] {
        run_in(&scratch, &format!("{command} o/warm.pbtxt --type PredictionLog -o o/{WARMUP}")).text();
        assert_eq!(run_in(&scratch, &format!("records count --from tfrecord o/{WARMUP}")).text(), "1\n");
        run_in(&scratch, "verify o/").text();
    }
}

#[test]
fn warmup_requests_that_serving_refuses_are_damage() {
    let scratch = model_with_warmup();
    let written = |flags: &str| run_in(&scratch, &format!("cat o/warm.pbtxt --type PredictionLog {flags}")).stdout;
    let record = written("--to tfrecord");
    let framed = |payload: &[u8]| {
        let mut writer = tfreflect::records::Writer::new(Vec::new());
        writer.write(payload).unwrap();
        writer.finish().unwrap()
    };
    for (bytes, is_sound) in [
        (record.repeat(1000), true),
        (Vec::new(), true),
        (record.repeat(1001), false),
        (written("--to binary"), false),
        (written("--to text"), false),
        (written("--to tfrecord --compression gzip"), false),
        (record[..record.len() - 1].to_vec(), false),
        (framed(b""), false),
        (framed(b"\x32\x7f"), false),
        (framed(b"\x2a\x00"), false),
    ] {
        fs::write(scratch.path().join(WARMUP), &bytes).unwrap();
        for input in ["", "saved_model.pb", WARMUP] {
            let verdict = run_in(&scratch, &format!("verify o/{input}"));
            assert_eq!(verdict.status, i32::from(!is_sound), "{input} with {} bytes: {verdict:?}", bytes.len());
        }
    }
}

#[test]
fn verify_names_the_fields_that_the_schema_lacks() {
    says(
        run("verify f/models/tiny --schema 2.3"),
        0,
        "the schema lacks field 15 of tensorflow.SavedObject, `dependencies`",
    );
    assert_eq!(run("verify f/models/tiny").stderr, "");
    let in_map = b"\x2a\x07\x0a\x01T\x12\x02\x78\x01";
    says(tfreflect(&["verify", "-", "--type", "NodeDef"], in_map), 0, "field 15 of tensorflow.AttrValue");
}

#[test]
fn a_windows_path_with_single_backslashes_gets_a_remark() {
    let verify = |text: String| tfreflect(&["verify", "-", "--type", "ModelServerConfig"], text.as_bytes());
    let as_text = |path| format!(r#"model_config_list {{ config {{ base_path: "{path}" }} }}"#);
    let as_json = |path| format!(r#"{{"modelConfigList": {{"config": [{{"basePath": "{path}"}}]}}}}"#);
    for path in [r"C:\tf\new", r"c:\\tf\new", r".\train", r"\\nas\build", r"models\resnet"] {
        says(verify(as_text(path)), 0, "looks like a Windows path");
        says(verify(as_json(path)), 0, "(at model_config_list.config[0].base_path)");
    }
    for path in [r"C:\\tf\\new", "C:/tf/new"] {
        assert_eq!(verify(as_text(path)).stderr, "");
    }
    assert_eq!(tfreflect(&["verify", "-", "--type", "NodeDef"], br#"name: "a\tb""#).stderr, "");
}

#[test]
fn a_skip_past_the_end_says_how_many_there_are() {
    for command in ["cat", "get @name", "records count", "records spec", "edit --clear @name -o o/out.tfrecord"] {
        says(run(&format!("{command} f/input/train@2 --skip 1000")), 0, "there are only 12 records");
        assert!(!run(&format!("{command} f/input/train@2 --skip 11")).stderr.contains("skipping"), "{command}");
    }
    says(run("cat f/input/train@2 --skip 12"), 0, "there are only 12 records");
    says(run("cat f/input/train@2 --skip 5 --where @name==\"n0\""), 0, "only 1 record matches");
    assert_eq!(run("cat f/input/train@2 --skip 1 --limit 0").stderr, "");
    assert!(!run("cat f/input/damaged.tfrecord --skip 1000").stderr.contains("skipping"));
}

#[test]
fn the_expansion_limit_holds_for_all_the_tensors_of_a_message() {
    let scratch = scratch();
    for (name, value) in [("ones", 1), ("twos", 2)] {
        let tensor = format!("dtype: DT_FLOAT tensor_shape {{ dim {{ size: 100000 }} }} float_val: {value}");
        let node = |at| {
            format!("node {{ name: 'c{at}' op: 'Const' attr {{ key: 'value' value {{ tensor {{ {tensor} }} }} }} }}")
        };
        fs::write(scratch.path().join(name), (0..3).map(node).collect::<String>()).unwrap();
    }
    for output in ["o/all.npz", "o/all.safetensors"] {
        says(run_in(&scratch, &format!("tensors o/ones -o {output} --max-expansion 1000000")), 2, "--max-expansion");
        run_in(&scratch, &format!("tensors o/ones c2 -o {output} --max-expansion 1000000")).text();
        run_in(&scratch, &format!("tensors o/ones -o {output} --max-expansion 1200000")).text();
    }
    // Two pairs fit, and the third is compared field by field.
    let lines = String::from_utf8(run_in(&scratch, "diff o/ones o/twos --max-expansion 1000000").stdout).unwrap();
    assert_eq!(lines.lines().map(|line| line.contains("float_val")).collect::<Vec<_>>(), [false, false, true]);
}

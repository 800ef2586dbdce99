//! `tfreflect tensors` and `tfreflect scalars`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use tfreflect::records::WriteOptions;

use super::expected::bytes;
use super::table::encode;
use crate::support::{Run, tfreflect};

const MODEL: &str = "tests/fixtures/tensor/model";
const DTYPES: &str = "tests/fixtures/tensor/dtypes";
const EVENTS: &str = "tests/fixtures/events";

fn objects(args: &[&str]) -> Vec<Value> {
    tfreflect(args, b"").text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_fails(run: Run, status: i32, reason: &str) {
    assert!(run.status == status && run.stderr.contains(reason), "{}: {}", run.status, run.stderr);
}

fn log(tag: &str, value: f32) -> Vec<u8> {
    let mut writer = WriteOptions::new().writer(Vec::new());
    writer
        .write(encode("Event", &format!("step: 7 summary {{ value {{ tag: '{tag}' simple_value: {value} }} }}")))
        .unwrap();
    writer.finish().unwrap()
}

#[test]
fn a_model_lists_its_variables_and_the_constants_in_its_functions() {
    let rows = objects(&["tensors", MODEL, "--json"]);
    let row = |name: &str| rows.iter().find(|row| row["name"] == name).unwrap();
    let kernel = row("kernel/.ATTRIBUTES/VARIABLE_VALUE");
    assert_eq!(
        [&kernel["dtype"], &kernel["shape"], &kernel["variable"]],
        [&json!("float32"), &json!([400, 3]), &json!("dense/kernel")]
    );
    assert!(row("scale")["function"].as_str().unwrap().starts_with("__inference"));
    assert_eq!(objects(&["tensors", &format!("{MODEL}/saved_model.pb"), "--json"]), rows);
}

#[test]
fn a_model_without_its_variables_says_so() {
    let run = tfreflect(&["tensors", "-"], &bytes("model/saved_model.pb"));
    assert!(run.text().contains("scale@") && run.stderr.contains("the values of 2 variables"), "{}", run.stderr);
}

#[test]
fn one_tensor_prints_with_its_statistics() {
    let expected = "bias/.ATTRIBUTES/VARIABLE_VALUE (dense/bias): float32 [3]\n[ 0.5 -1.0  2.0]\nmin -1.0, max 2.0, mean 0.5, 0 NaN\n";
    for input in [MODEL, "tests/fixtures/tensor/training", "tests/fixtures/tensor/training/checkpoint"] {
        assert_eq!(tfreflect(&["tensors", input, "dense/bias"], b"").text(), expected);
    }
    let lines =
        |more: &[&str]| tfreflect(&[&["tensors", MODEL, "dense/kernel"], more].concat(), b"").text().lines().count();
    assert_eq!([lines(&[]), lines(&["--all"])], [9, 402]);
}

#[test]
fn json_holds_every_value_exactly() {
    let values = |name| objects(&["tensors", DTYPES, name, "--json"])[0]["values"].clone();
    assert_eq!(values("uint64"), json!([0, 1, u64::MAX, 0, u64::MAX - 1, 7]));
    assert_eq!(values("int64")[3], i64::MIN);
    assert_eq!(values("float64"), json!([1.5, -0.0, 0.1, "NaN", "-Infinity", 6e-8]));
    assert_eq!(values("complex64")[0], json!([1.5, -2.0]));
    assert_eq!([&values("string")[1], &values("string")[2]], [&json!("café"), &json!({ "b64": "/wAbWzBt" })]);
}

#[test]
fn the_suffix_picks_the_format_and_a_failure_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let save = |name: &[&str], file: &str| {
        let path = folder.path().join(file);
        (tfreflect(&[&["tensors", DTYPES, "-o", path.to_str().unwrap()], name].concat(), b""), fs::read(path).ok())
    };
    assert!(save(&["bool"], "one.npy").1.unwrap().starts_with(b"\x93NUMPY"));
    assert!(save(&[], "all.npz").1.unwrap().starts_with(b"PK"));
    assert!(save(&[], "all.safetensors").0.stderr.contains("left out `string`"));
    for (name, file, reason) in [
        (&[][..], "all.npy", "holds one tensor, but there are 31"),
        (&["string"], "string.safetensors", "nothing to hold a string"),
        (&["flaot32"], "typo.npy", "did you mean `float32`?"),
        (&[], "all.h5", "cannot be saved as .h5"),
    ] {
        let (run, written) = save(name, file);
        assert_fails(run, 2, reason);
        assert_eq!(written, None);
    }
}

#[test]
fn a_data_shard_is_not_overwritten() {
    let folder = tempfile::tempdir().unwrap();
    let [index, shard] = ["dtypes.index", "dtypes.data-00000-of-00001"].map(|name| {
        fs::write(folder.path().join(name), bytes(name)).unwrap();
        folder.path().join(name).to_str().unwrap().to_owned()
    });
    assert_fails(tfreflect(&["tensors", &index, "--to", "npz", "-o", &shard], b""), 2, "would overwrite");
}

#[test]
fn scalars_are_summarised_or_listed() {
    let table = tfreflect(&["scalars", EVENTS], b"");
    let last: Vec<&str> = table.text().lines().last().unwrap().split_whitespace().collect();
    assert_eq!(last, ["validation", "loss", "4", "0", "0", "2.5", "█▁·▁"]);
    let csv = tfreflect(&["scalars", EVENTS, "--csv", "--tag", "^acc"], b"");
    assert!(csv.text().starts_with("run,tag,step,wall_time,value\ntrain,accuracy,0,1700000000.0,0.0\n"));
    assert_eq!(csv.text().lines().count(), 21);
    let nan = json!({ "run": "validation", "tag": "loss", "step": 20, "wall_time": 1700000010.0, "value": "NaN" });
    assert_eq!(objects(&["scalars", EVENTS, "--json"])[42], nan);
}

#[test]
fn a_tag_is_inert_in_csv_and_in_the_table() {
    let csv = tfreflect(&["scalars", "-", "--csv"], &log(r#"=SUM(1,"2")"#, -1.5));
    assert!(csv.text().ends_with(",\"'=SUM(1,\"\"2\"\")\",7,0.0,-1.5\n"), "{}", csv.text());
    assert!(tfreflect(&["scalars", "-"], &log(r"\033[2J", 1.0)).text().contains(r"\u001b[2J"));
}

#[test]
fn a_cut_off_log_succeeds_and_a_corrupt_one_does_not() {
    let mut file = [log("a", 1.0), log("b", 2.0)].concat();
    let cut = tfreflect(&["scalars", "-", "--json"], &file[..file.len() - 1]);
    assert!(cut.text().lines().count() == 1 && cut.stderr.contains("cut off"), "{}", cut.stderr);
    *file.last_mut().unwrap() ^= 1;
    assert_fails(tfreflect(&["scalars", "-"], &file), 1, "record 1");
    assert_fails(
        tfreflect(&["scalars", "tests/fixtures/tensor/dtypes.pb"], b""),
        2,
        "not an event log, but tensorflow.GraphDef",
    );
}

#[test]
fn follow_prints_points_as_they_are_written() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tfreflect"));
    let mut child = command.args(["scalars", "--follow"]).arg(file.path()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let printed = [("a", 1.5), ("b", 2.5)].map(|(tag, value)| {
        file.write_all(&log(tag, value)).unwrap();
        lines.next().unwrap().unwrap()
    });
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(printed[0].ends_with("  a  7  1.5") && printed[1].ends_with("  b  7  2.5"), "{printed:?}");
}

#[test]
fn a_serialized_tensor_needs_no_type() {
    let shown = objects(&["tensors", "tests/fixtures/tensor/resource.pb", ".", "--json"]);
    assert_eq!(shown[0]["values"][0]["name"], "counter");
}

#[test]
fn other_files_are_not_taken_for_empty_or_damaged_logs() {
    let mut examples = WriteOptions::new().writer(tempfile::NamedTempFile::new().unwrap());
    examples
        .write(encode("Example", "features { feature { key: 'label' value { int64_list { value: 3 } } } }"))
        .unwrap();
    let examples = examples.finish().unwrap();
    assert_fails(tfreflect(&["scalars", examples.path().to_str().unwrap()], b""), 2, "but tensorflow.Example");
    assert_fails(tfreflect(&["scalars", "Cargo.toml"], b""), 2, "not an event log");
}

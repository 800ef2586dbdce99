use std::io::Cursor;

use tfreflect::input::{self, OpenOptions};
use tfreflect::summary::{Fact, Summary};
use tfreflect::{ErrorKind, FieldPath, records};

use super::parse;
use crate::support::{fixture, ty, unhex};

fn of_path(name: &str) -> Summary {
    Summary::of_input(input::open(fixture(name)).unwrap()).unwrap()
}

fn of_bytes(type_name: &str, bytes: Vec<u8>) -> Summary {
    let input = OpenOptions::new().with_type(&ty(type_name)).open_reader("data", Cursor::new(bytes)).unwrap();
    Summary::of_input(input).unwrap()
}

fn tfrecord(type_name: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<u8> {
    let mut writer = records::Writer::new(Vec::new());
    texts.into_iter().for_each(|text| writer.write(parse(type_name, text.as_ref()).as_bytes()).unwrap());
    writer.finish().unwrap()
}

fn list(items: &[&str]) -> Fact {
    Fact::List(items.iter().map(ToString::to_string).collect())
}

#[test]
fn a_saved_model_folder() {
    let summary = of_path("models/tiny");
    assert_eq!(summary.container_name(), "saved-model");
    assert!(matches!(summary.fact("tensorflow_versions"), Some(Fact::List(by)) if by[0].starts_with("2.")));
    assert_eq!(summary.fact("signatures"), Some(&list(&["serving_default"])));
    assert_eq!(summary.fact("assets"), Some(&list(&["words.txt"])));
    assert_eq!((summary.fact("tensors"), summary.fact("elements")), (Some(&Fact::Count(2)), Some(&Fact::Count(8))));
    assert_eq!(summary.measured_bytes(), fixture("models/tiny/saved_model.pb").metadata().unwrap().len());
    for (path, _) in summary.largest() {
        FieldPath::parse(path).unwrap().bind(summary.message_type().unwrap()).unwrap();
    }
}

#[test]
fn sizes_count_tags_and_lengths_and_unknown_fields() {
    // name: "abc", two inputs of one byte, attr["k"].s of 40 bytes, and the unknown field 15.
    let node = unhex(&format!("0a03616263 1a0178 1a0179 2a2f 0a016b 122a 1228{} 7801", "00".repeat(40)));
    let summary = of_bytes("NodeDef", node);
    assert_eq!(summary.largest(), [(r#"attr["k"].s"#.into(), 42), ("input".into(), 6), ("name".into(), 5)]);
    assert_eq!((summary.measured_bytes(), summary.fact("unknown_fields")), (62, Some(&Fact::Bytes(2))));
}

#[test]
fn examples_add_up_across_batches() {
    let text = format!(
        r#"features {{ feature {{ key: "image" value {{ bytes_list {{ value: "{}" }} }} }} }}"#,
        "x".repeat(10_000)
    );
    let summary = of_bytes("Example", tfrecord("Example", vec![text; 200]));
    assert_eq!((summary.fact("records"), summary.fact("features")), (Some(&Fact::Count(200)), Some(&list(&["image"]))));
    assert_eq!(summary.largest(), [(r#"features.feature["image"].bytes_list.value"#.into(), 200 * 10_003)]);
}

#[test]
fn a_map_with_too_many_keys_counts_as_one_part() {
    let texts = (0..5000).map(|key| format!(r#"features {{ feature {{ key: "{key:04}" value {{}} }} }}"#));
    assert_eq!(of_bytes("Example", tfrecord("Example", texts)).largest(), [("features.feature".into(), 5000 * 10)]);
}

#[test]
fn an_event_log_with_a_cut_off_tail() {
    let point =
        |step| format!(r#"wall_time: 86400.5 step: {step} summary {{ value {{ tag: "loss" simple_value: 1 }} }}"#);
    let first = r#"wall_time: 60 file_version: "brain.Event:2" source_metadata { writer: "me" }"#.to_owned();
    let mut log = tfrecord("tensorflow.Event", [first, point(0), point(7), point(9)]);
    log.pop();
    let summary = of_bytes("tensorflow.Event", log);
    assert_eq!(summary.damage().unwrap().kind(), ErrorKind::Truncated);
    assert_eq!((summary.fact("written_by"), summary.fact("steps")), (Some(&list(&["me"])), Some(&Fact::Range(0, 7))));
    assert_eq!(summary.fact("last_time"), Some(&Fact::Text("1970-01-02T00:00:00Z".into())));
    assert_eq!(summary.fact("summary_tags"), Some(&Fact::Counts(vec![("loss".into(), 2)])));
}

#[test]
fn a_checkpoint_and_a_plain_folder() {
    let checkpoint = of_path("models/tiny/variables/variables.index");
    assert_eq!(checkpoint.largest()[0], ("kernel/.ATTRIBUTES/VARIABLE_VALUE".into(), 3 * 2 * 4));
    let container = |name| Summary::of_folder(fixture(name), &OpenOptions::new()).unwrap().container_name().to_owned();
    assert_eq!(["models", "models/tiny", "tensor/training"].map(container), ["folder", "saved-model", "checkpoint"]);
    let folder = Summary::of_folder(fixture("models"), &OpenOptions::new()).unwrap();
    assert_eq!(folder.fact("saved_models"), Some(&list(&["tiny", "two_tags"])));
}

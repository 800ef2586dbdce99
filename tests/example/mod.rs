//! Features, and the spec of a dataset.

use crate::support::{self, fixture, ty};
use tfreflect::Document;
use tfreflect::tf::example::{Example, FeatureKind, Spec};

fn records(name: &str) -> Vec<Document> {
    tfreflect::input::open(fixture(name)).unwrap().map(Result::unwrap).collect()
}

fn example(features: &str) -> Document {
    Document::parse_json(&ty("Example"), format!(r#"{{"features":{{"feature":{{{features}}}}}}}"#)).unwrap()
}

fn spec_of(records: &[Document]) -> Spec {
    let mut spec = Spec::new();
    records.iter().for_each(|record| spec.add(record.view()).unwrap());
    spec
}

fn rows(spec: &Spec) -> Vec<String> {
    let all = spec.features().chain(spec.feature_lists());
    all.map(|f| format!("{} {:?} {:?} {:?} {}", f.name(), f.kinds(), f.lengths(), f.steps(), f.missing())).collect()
}

#[test]
fn features_and_feature_lists_are_read_by_name() {
    let (films, visits) = (records("arrow/films.tfrecord"), records("arrow/visits.tfrecord"));
    let film = Example::new(films[0].view()).unwrap();
    assert_eq!(film.feature("tags").unwrap().to_vec::<&str>().unwrap(), ["noir", "classic"]);
    assert!(film.feature("year").is_none());
    let kinds: Vec<_> = Example::new(films[2].view()).unwrap().features().map(|(name, f)| (name, f.kind())).collect();
    assert_eq!(kinds, [("id", Some(FeatureKind::Int64)), ("rating", None), ("year", Some(FeatureKind::Int64))]);

    let visit = Example::new(visits[0].view()).unwrap();
    assert_eq!(visit.feature("user").unwrap().to_vec::<i64>().unwrap(), [7]);
    let clicks: Vec<_> =
        visit.feature_list("clicks").unwrap().iter().map(|step| step.to_vec::<i64>().unwrap()).collect();
    assert_eq!(clicks, [vec![1, 2], vec![]]);
}

#[test]
fn other_types_are_refused_even_under_the_same_name() {
    assert!(Example::new(Document::new(&ty("NodeDef")).view()).is_err());
    assert!(!Example::accepts(&support::compile("other_example.proto").message("Example").unwrap()));
}

#[test]
fn a_spec_has_kinds_lengths_and_missing_counts() {
    let films = [
        "id [(Int64, 0)] Some(1..=1) None 0",
        "rating [(Float, 0)] Some(1..=1) None 1",
        "tags [(Bytes, 0)] Some(0..=2) None 1",
        "year [(Int64, 2)] Some(1..=1) None 2",
    ];
    assert_eq!(rows(&spec_of(&records("arrow/films.tfrecord"))), films);
    let visits = [
        "user [(Int64, 0)] Some(1..=1) None 0",
        "clicks [(Int64, 0)] Some(0..=2) Some(2..=2) 1",
        "page [(Bytes, 0)] Some(1..=1) Some(1..=2) 0",
    ];
    assert_eq!(rows(&spec_of(&records("arrow/visits.tfrecord"))), visits);
}

#[test]
fn merging_parts_equals_adding_all() {
    let all =
        [records("arrow/films.tfrecord"), records("arrow/visits.tfrecord"), records("arrow/films.tfrecord")].concat();
    for cut in 0..all.len() {
        let mut merged = spec_of(&all[..cut]);
        merged.merge(&spec_of(&all[cut..all.len() - 1]));
        merged.add(all[all.len() - 1].view()).unwrap();
        assert_eq!(rows(&merged), rows(&spec_of(&all)));
    }
}

#[test]
fn of_concatenated_examples_the_later_feature_counts() {
    let parts = [example(r#""a":{"floatList":{"value":[1,2]}}"#), example(r#""a":{"int64List":{"value":[1]}}"#)];
    let joined = Document::parse(&ty("Example"), [&parts[0].as_bytes()[..], parts[1].as_bytes()].concat()).unwrap();
    assert_eq!(rows(&spec_of(&[joined])), ["a [(Int64, 0)] Some(1..=1) None 0"]);
    let error = spec_of(&parts).to_python().unwrap_err();
    assert_eq!(error.reason(), r#"feature "a" is float in record 0, but int64 in record 1"#);
}

#[test]
fn python_keeps_names_inside_their_strings() {
    let spec = spec_of(&[example(r#""a\"\\😁":{"floatList":{"value":[1,2]}},"b\nexit()":{},"c":{"bytesList":{}}"#)]);
    let expected = r#"{
    "a\"\\\U0001f601": tf.io.FixedLenFeature([2], tf.float32),
    # "b\u000aexit()" never has a kind
    "c": tf.io.VarLenFeature(tf.string),
}
"#;
    assert_eq!(spec.to_python().unwrap(), expected);
}

#[cfg(feature = "cli")]
#[test]
fn the_command_prints_a_table_json_and_python() {
    let spec = |name: &str, flags: &[&str]| {
        let path = format!("tests/fixtures/arrow/{name}.tfrecord");
        support::tfreflect(&[&["records", "spec", &path], flags].concat(), b"").text().to_owned()
    };
    let table = "\
feature  kind   length  missing
id       int64  1       0
rating   float  1       1 (33.3%)
tags     bytes  0..2    1 (33.3%)
year     int64  1       2 (66.7%)

3 records
";
    assert_eq!(spec("films", &[]), table);
    let json: serde_json::Value = serde_json::from_str(&spec("visits", &["--json"])).unwrap();
    assert_eq!(json["feature_lists"][1]["steps"], serde_json::json!({"min": 1, "max": 2}));
    assert!(spec("visits", &["--python"]).contains(r#""page": tf.io.FixedLenSequenceFeature([], tf.string),"#));
}

use serde_json::{json, to_value};
use tfreflect::diff::CompareOptions;
use tfreflect::input::Query;
use tfreflect::output::Destination;
use tfreflect::tasks::{self, Comparison, Extraction, RecordCounts, Script};
use tfreflect::{Advice, FieldPath};

use crate::support::fixture;

#[test]
fn an_error_in_a_report_advises_in_terms_of_the_library() {
    let counts = RecordCounts::of(&[fixture("input/damaged.tfrecord")], &Query::new(), |_| Ok(())).unwrap();
    let report = to_value(&counts).unwrap();
    assert_eq!(report["total"], 2);
    assert_eq!(report["errors"][0]["record"], 2);
    let message = report["errors"][0]["message"].as_str().unwrap();
    assert!(message.ends_with(&Advice::RescueRecords.to_string()), "{message}");
}

#[test]
fn a_difference_holds_its_values_as_data() {
    let [old, new] = ["input/train-00000-of-00002", "input/train-00001-of-00002"].map(fixture);
    let options = CompareOptions::new().with_ignored(FieldPath::parse("@name").unwrap());
    let mut reports = Vec::new();
    let mut comparison = Comparison::open(old, new, &Query::new().with_limit(1)).unwrap();
    let compared = comparison.run(&options, |difference| {
        reports.push(to_value(difference).unwrap());
        Ok(())
    });
    compared.unwrap();
    let path = r#"features.feature["label"].int64_list.value[0]"#;
    let expected = json!({"change": "changed", "record": 0, "path": path, "variable": null, "old": "0", "new": "2", "detail": null});
    assert_eq!(reports, [expected]);
}

#[test]
fn tasks_that_write_report_their_counts() {
    let train = [fixture("input/train@2")];
    let nowhere = || Destination::writer(std::io::sink());
    let threes = Query::new().with_predicate("@label == 3");

    let edited = Script::new().set("@label=0").rewrite(&train, &threes, nowhere()).unwrap();
    let step = json!({"label": "set", "path": "@label", "changes": 3, "feature_kinds": ["int64"]});
    assert_eq!(to_value(edited).unwrap(), json!({"changes": 3, "steps": [step]}));

    let extracted = Extraction::new(FieldPath::parse("@name").unwrap()).run(&train, &threes, nowhere()).unwrap();
    assert_eq!(to_value(extracted).unwrap(), json!({"values": 3, "messages": 3, "lacking": 0}));

    // The six records are 300 bytes together, and one is hurt.
    let rescued = tasks::rescue(fixture("input/damaged.tfrecord"), &Query::new(), nowhere(), drop).unwrap();
    assert_eq!(to_value(rescued).unwrap(), json!({"records": 5, "lost_bytes": 50, "lost_rest": false}));
}

//! `events`, and what `scalars` shares with it.

use std::fs;

use tfreflect::tf::event::{Hparam, Writer};

use super::{run, run_in, says, scratch};
use crate::support::{fixture, tfreflect};

fn train_log() -> Vec<u8> {
    fs::read(fixture("events/train/events.out.tfevents.1700000000.host")).unwrap()
}

#[test]
fn damage_is_reported_with_status_1_and_the_rest_is_kept() {
    let scratch = scratch();
    fs::create_dir(scratch.path().join("logs")).unwrap();
    fs::write(scratch.path().join("logs/tfevents"), [train_log(), vec![0; 512], train_log()].concat()).unwrap();
    let commands = [
        "scalars",
        "scalars --purge",
        "scalars -o o/all.parquet",
        "events list",
        "events hparams",
        "events export -o o/files",
        "events shrink --keep 99 -o o/small",
    ];
    for command in commands {
        let done = run_in(&scratch, &format!("{command} o/logs"));
        assert_eq!(done.stderr.matches("512 bytes are skipped").count(), 1, "{command}: {}", done.stderr);
        assert_eq!(done.status, 1);
    }
    assert_eq!(fs::read(scratch.path().join("small/tfevents")).unwrap(), train_log().repeat(2));
    assert_eq!(fs::read_to_string(scratch.path().join("files/loss.csv")).unwrap().lines().count(), 1 + 40);
    assert_eq!(run_in(&scratch, "cat o/all.parquet --json").text().lines().count(), 80);
}

#[test]
fn standard_input_can_be_read_twice() {
    let scratch = scratch();
    let out = scratch.path().join("small");
    tfreflect(&["events", "shrink", "-", "--keep", "3", "-o", out.to_str().unwrap()], &train_log()).text();
    let listed = run_in(&scratch, "events list o/small --tag loss --json");
    assert!(
        listed
            .text()
            .starts_with(r#"{"run":"stdin","tag":"loss","kind":"scalar","count":3,"steps":{"min":0,"max":19}"#)
    );
    let purged = tfreflect(&["scalars", "-", "--purge", "--json"], &train_log().repeat(2));
    assert_eq!(purged.text().lines().count(), 40);
    says(purged, 0, "dropped 40 points");
}

#[test]
fn mistakes_are_named() {
    let scratch = scratch();
    says(run("events list f/summaries --kind images"), 2, "`image`");
    says(run("events list f/summaries --kind audio --tag loss"), 0, "no summary has such a tag and kind");
    says(run("events list f/models/frozen.pb"), 2, "this is not an event log, but tensorflow.GraphDef");
    says(run("events hparams f/events"), 0, "no run has hyperparameters");
    says(run("scalars f/events --purge --follow"), 2, "cannot be used with");
    says(run_in(&scratch, "events shrink f/events -o o/small"), 2, "--keep");
    says(run_in(&scratch, "events shrink f/events --keep 0 -o o/small"), 2, "--keep");
    says(run_in(&scratch, "events export f/events -o o/no/such"), 2, "this folder does not exist");
    says(run_in(&scratch, "scalars f/events f/models/frozen.pb -o o/all.parquet"), 2, "not an event log");
    assert_eq!(fs::read_dir(&scratch).unwrap().count(), 0);
}

#[test]
fn hparams_outlast_shrinking_and_their_text_stays_text() {
    let scratch = scratch();
    let mut log = Writer::create(scratch.path().join("logs")).unwrap();
    log.hparams([("id", Hparam::Text("007".into())), ("rate", Hparam::Number(0.5))]).unwrap();
    log.hparams([("rate", Hparam::Number(2.0))]).unwrap();
    run_in(&scratch, "events shrink o/logs --keep 1 -o o/small").text();
    for folder in ["logs", "small"] {
        let table = run_in(&scratch, &format!("events hparams o/{folder} --csv"));
        assert_eq!(table.text().lines().nth(1), Some(r#"".","007",0.5"#));
    }
}

//! The exit status, and the remarks that qualify it.

use std::process::{Command, Stdio};

use super::{run, run_in, says, scratch};
use crate::support::tfreflect;

#[test]
fn a_closed_pipe_keeps_the_verdict() {
    for (line, status) in [
        ("diff models/tiny tensor/model", 1),
        ("schema diff 2.12 2.22", 1),
        ("verify input/train@2 input/damaged.tfrecord", 1),
        ("verify input/train@2", 0),
        ("info input/damaged.tfrecord", 1),
        ("records count input/damaged.tfrecord", 1),
        ("records rescue input/damaged.tfrecord", 1),
        ("identify models/tiny absent", 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_tfreflect"));
        command.args(line.split(' ')).current_dir(crate::support::fixture("")).stdout(writer).stderr(Stdio::piped());
        let ended = command.output().unwrap();
        assert_eq!(ended.status.code(), Some(status), "{line}");
        assert!(!String::from_utf8_lossy(&ended.stderr).contains("pipe"), "{line}");
    }
}

#[test]
fn a_verdict_on_a_part_says_so() {
    says(run("diff f/input/train@2 f/input/train.tfrecord.gz --skip 99"), 0, "no message to compare");
    says(run("diff f/models/tiny f/models/tiny"), 0, "assets are not compared");
    assert!(run("verify f/input/damaged.tfrecord --limit 1").text().ends_with("; the rest is not checked\n"));
    says(run("get @year f/arrow/films.tfrecord --json"), 0, "in 2 of 3 records");
    says(run("get node[*].name f/models/frozen.pb --limit 2"), 0, "this is one message");
}

#[test]
fn records_of_another_kind_are_no_damaged_log() {
    let scratch = scratch();
    says(run_in(&scratch, "scalars f/input/words.tfrecord -o o/w.csv"), 2, "not an event log");
    assert!(!scratch.path().join("w.csv").exists());
}

#[test]
fn an_empty_pipe_holds_no_records() {
    let none = run("cat f/input/train@2 --where @label==99 --to tfrecord");
    for command in [&["cat", "-"][..], &["get", "@label", "-"], &["cat", "-", "--json"]] {
        assert_eq!(tfreflect(command, &none.stdout).text(), "");
    }
}

#[test]
fn verify_vouches_for_nothing_that_it_has_not_seen() {
    assert_eq!(tfreflect(&["verify", "-"], b"").status, 1);
    let filtered = run("verify f/models/tiny --where saved_model_schema_version==9").text().to_owned();
    assert!(filtered.contains("the rest is not checked"), "{filtered}");
}

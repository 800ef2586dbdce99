//! Profiles as traces and summaries. checks/test_profiles.py compares them with xprof's.

use std::time::Duration;

use serde_json::{Value, json};
use tfreflect::input::{OpenOptions, Query};
use tfreflect::summary::{Fact, Summary};
use tfreflect::tf::profile::{Profile, StatValue};
use tfreflect::{Document, ErrorKind, tasks};

use crate::support::{fixture, ty};

const SPACE: &str = r#"
    planes {
      name: "/host:CPU"
      lines {
        id: 7 name: "main" timestamp_ns: 1700000000000000001
        events {
          metadata_id: 1 offset_ps: 1 duration_ps: 2500000
          stats { metadata_id: 1 int64_value: -2 }
          stats { metadata_id: 2 ref_value: 3 }
          stats { metadata_id: 3 uint64_value: 9007199254740993 }
          stats { metadata_id: 4 double_value: nan }
          stats { metadata_id: 5 bytes_value: "abc" }
          stats { metadata_id: 6 }
        }
      }
      event_metadata { key: 1 value { name: "replaced" } }
      event_metadata { key: 1 value {
        name: "a/\"b\":MatMul" display_name: "MatMul" stats { metadata_id: 1 str_value: "overridden" }
      } }
      stat_metadata { key: 1 value { name: "count" } }
      stat_metadata { key: 2 value { name: "kind" } }
      stat_metadata { key: 3 value { name: "big\n" } }
    }
    planes {
      name: "/device:GPU:0"
      lines { id: 1 display_id: 9 name: "x" display_name: "Stream" events { metadata_id: -4 offset_ps: 2000000 } }
      lines { id: 2 display_id: 9 events { metadata_id: 70 offset_ps: -1500 duration_ps: 1001500 } }
      lines { id: 3 events { metadata_id: 70 num_occurrences: 3 duration_ps: 10 } }
      event_metadata { key: 70 value { name: "kernel" } }
    }
    warnings: "events were dropped"
"#;

fn binary(text: &str) -> Vec<u8> {
    Document::parse_text(&ty("XSpace"), text).unwrap().as_bytes().to_vec()
}

fn trace(profile: &Profile) -> String {
    let mut json = Vec::new();
    profile.write_trace(&mut json).unwrap();
    String::from_utf8(json).unwrap()
}

fn rows(profile: &Profile, phases: &str) -> Vec<Value> {
    let all = serde_json::from_str::<Value>(&trace(profile)).unwrap()["traceEvents"].as_array().unwrap().clone();
    all.into_iter().filter(|row| phases.contains(row["ph"].as_str().unwrap())).collect()
}

#[test]
fn names_and_stats_are_resolved() {
    let profile = Profile::from_bytes(binary(SPACE));
    let events = rows(&profile, "Xi");
    let args = json!({
        "long_name": "a/\"b\":MatMul", "count": -2, "kind": "big\n", "big\n": "9007199254740993",
        "stat 4": "NaN", "stat 5": "<3 opaque bytes>",
    });
    assert_eq!((&events[0]["name"], &events[0]["args"]), (&json!("MatMul"), &args));
    assert!(trace(&profile).contains(r#""ts":1700000000000000.001001,"dur":2.5,"#));
    assert!(!trace(&profile).contains("overridden"));
    let wanted = [
        json!({"ph": "i", "s": "t", "pid": 2, "tid": 2, "ts": 2, "name": "event -4"}),
        json!({"ph": "X", "pid": 2, "tid": 2, "ts": -0.0015, "dur": 1.0015, "name": "kernel"}),
        json!({"ph": "X", "pid": 2, "tid": 3, "ts": 0, "dur": 0.00001, "name": "kernel", "args": {"num_occurrences": 3}}),
    ];
    assert_eq!(events[1..], wanted);
    let metadata = rows(&profile, "M");
    let names: Vec<&str> = metadata.iter().filter_map(|row| row["args"]["name"].as_str()).collect();
    assert_eq!(names, ["/host:CPU", "main", "/device:GPU:0", "Stream", ""]);
}

#[test]
fn spans_have_the_same_and_the_profilers_warnings_are_remarks() {
    let mut first = None;
    let remarks = Profile::from_bytes(binary(SPACE)).read(|span| {
        let has_kind = span.stats().any(|(name, value)| name == "kind" && value == StatValue::Text("big\n"));
        first.get_or_insert((span.plane().to_owned(), span.line().to_owned(), span.start_ps(), has_kind));
        Ok(())
    });
    assert_eq!(first, Some(("/host:CPU".into(), "main".into(), 1_700_000_000_000_000_001_001, true)));
    assert!(remarks.unwrap().iter().next().unwrap().text().ends_with("events were dropped"));
}

#[test]
fn filters_keep_whole_events_that_overlap() {
    let starts = |from, to| {
        let profile = Profile::from_bytes(binary(SPACE)).with_plane_filter(|name| name.contains("GPU"));
        let rows = rows(&profile.with_time_range(Duration::from_nanos(from)..Duration::from_nanos(to)), "Xi");
        Vec::from_iter(rows.iter().map(|row| row["ts"].as_f64().unwrap()))
    };
    assert_eq!(starts(999, u64::MAX), [2.0, -0.0015]);
    assert_eq!(starts(1000, 2000), [0.0; 0]);
    assert_eq!(starts(2000, 2001), [2.0]);
    assert!(rows(&Profile::from_bytes(binary(SPACE)).with_plane_filter(|_| false), "MXi").is_empty());
}

#[test]
fn damage_and_other_messages_are_errors_and_never_broken_json() {
    let sound = binary(SPACE);
    let mut rng = fastrand::Rng::with_seed(4);
    for _ in 0..2000 {
        let mut bytes = sound.clone();
        bytes[rng.usize(..sound.len())] = rng.u8(..);
        let mut json = Vec::new();
        if Profile::from_bytes(bytes.clone()).write_trace(&mut json).is_ok() {
            assert!(Document::parse(&ty("XSpace"), bytes).is_ok());
            assert!(serde_json::from_slice::<Value>(&json).is_ok());
        }
    }
    let graph = Profile::open(fixture("models/frozen.pb")).unwrap();
    assert_eq!(graph.read(|_| Ok(())).unwrap_err().kind(), ErrorKind::Mismatch);
}

#[test]
fn the_longest_ops_are_not_the_steps_that_hold_them() {
    let summary = tasks::summarize(&[fixture("profiles/host.xplane.pb")], &Query::new()).unwrap();
    let Some(Fact::Picoseconds(ops)) = summary.fact("longest_ops") else { panic!("{summary:?}") };
    assert_eq!(Vec::from_iter(ops.iter().map(|op| &op.0)), ["product:MatMul", "activation:Relu"]);

    let device = "planes { name: 'TPU' lines { name: 'XLA Ops' events { duration_ps: 2 } events { duration_ps: 3 } }
        event_metadata { key: 0 value { name: '%add = f32[] add(x, y)' display_name: 'add' } } }";
    let bytes = std::io::Cursor::new(binary(&format!("{SPACE} {device}")));
    let summary =
        Summary::of_input(OpenOptions::new().with_type(&ty("XSpace")).open_reader("p", bytes).unwrap()).unwrap();
    assert_eq!(summary.fact("longest_ops"), Some(&Fact::Picoseconds(vec![("add".into(), 5)])));
    let planes = [("/device:GPU:0", 3), ("TPU", 2), ("/host:CPU", 1)].map(|(name, count)| (name.to_owned(), count));
    assert_eq!(summary.fact("planes"), Some(&Fact::Counts(planes.into())));
}

#[test]
fn a_stat_keeps_the_key_that_a_full_name_would_take() {
    let space = "planes { lines { events { metadata_id: 1 duration_ps: 1 stats { metadata_id: 1 str_value: 'own' } } }
        event_metadata { key: 1 value { name: 'long' display_name: 'short' } }
        stat_metadata { key: 1 value { name: 'long_name' } } }";
    let rows = rows(&Profile::from_bytes(binary(space)), "X");
    assert_eq!(rows[0]["args"], json!({"event.long_name": "long", "long_name": "own"}));
}

//! Folders of event logs as they really are: linked, restarted, littered, or not there yet.

use std::fs;
use std::io::Write;
use std::path::Path;

use tfreflect::input::Query;
use tfreflect::tasks::ScalarScan;

use super::{run, run_in, says, scratch};
use crate::support::fixture;

const LOG: &str = "events.out.tfevents.1.host";

/// Five points.
fn log() -> Vec<u8> {
    fs::read(fixture("awkward/restart").join(LOG)).unwrap()
}

fn put(folder: &Path, name: &str, bytes: &[u8]) {
    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join(name), bytes).unwrap();
}

/// The run of each new point.
fn poll(scan: &mut ScalarScan) -> Vec<String> {
    let mut runs = Vec::new();
    scan.poll(|scalar| scalar.map(|scalar| runs.push(scalar.run().to_owned()))).unwrap();
    runs
}

#[test]
#[cfg(unix)]
fn a_run_is_read_under_each_of_its_names_but_a_loop_is_not() {
    let scratch = scratch();
    put(&scratch.path().join("run_2"), LOG, &log());
    for (link, target) in [("latest", "run_2"), ("run_2/all", ".."), ("run_2/self", ".")] {
        std::os::unix::fs::symlink(target, scratch.path().join(link)).unwrap();
    }
    let mut runs = poll(&mut ScalarScan::open(&[scratch.path()], &Query::new()).unwrap());
    runs.dedup();
    assert_eq!(runs, ["latest", "run_2"]);
}

#[test]
#[cfg(unix)]
fn folders_that_all_link_to_one_another_are_refused() {
    let scratch = scratch();
    for from in 0..12 {
        fs::create_dir(scratch.path().join(from.to_string())).unwrap();
        for to in 0..12 {
            std::os::unix::fs::symlink(format!("../{to}"), scratch.path().join(format!("{from}/{to}"))).unwrap();
        }
    }
    says(run_in(&scratch, "scalars o/"), 2, "by more than 1000 paths");
}

#[test]
fn a_restart_gets_one_remark_and_keeps_every_point() {
    let points = run("scalars f/awkward/restart --csv");
    assert_eq!(points.text().lines().count(), 1 + 10);
    assert_eq!(points.stderr.lines().count(), 1);
    says(points, 0, "`loss` in the run `.` goes back from step 5 to 3");
    assert_eq!(run("scalars f/events").stderr, "");
}

#[test]
fn notes_beside_a_log_are_not_logs() {
    let scratch = scratch();
    put(scratch.path(), LOG, &log());
    for name in [format!("._{LOG}"), format!(".{LOG}.crc"), format!("{LOG}.crc"), format!("{LOG}:Zone.Identifier")] {
        put(scratch.path(), &name, b"[ZoneTransfer]\r\nZoneId=3\r\n");
    }
    for logs in ["o/", "o/*"] {
        let points = run_in(&scratch, &format!("scalars {logs} --json"));
        assert_eq!((points.text().lines().count(), &*points.stderr), (5, ""));
    }
}

#[test]
fn a_folder_with_no_logs_is_named() {
    let alone = run("scalars f/text");
    assert_eq!(alone.stderr.lines().count(), 1);
    says(alone, 0, "fixtures/text: there are no event logs here");
    says(run("scalars f/events f/text"), 0, "fixtures/text: there are no event logs here");
}

#[test]
fn following_waits_for_a_folder_and_for_the_matches_of_a_pattern() {
    let scratch = scratch();
    let logs = scratch.path().join("logs");
    let query = Query::new();
    let mut by_folder = ScalarScan::follow(&[&logs], &query).unwrap();
    let mut by_pattern = ScalarScan::follow(&[logs.join("*")], &query).unwrap();
    assert!(poll(&mut by_folder).is_empty() && poll(&mut by_pattern).is_empty());
    assert_eq!(query.take_remarks().iter().filter(|remark| remark.text().contains("waiting")).count(), 2);
    for run in ["a", "b"] {
        put(&logs.join(run), LOG, &log());
        assert_eq!(poll(&mut by_folder), [run; 5]);
        assert_eq!(poll(&mut by_pattern), [logs.join(run).to_str().unwrap(); 5]);
    }
}

#[test]
fn a_log_may_arrive_a_byte_at_a_time() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    gzip.write_all(&log()).unwrap();
    for bytes in [gzip.finish().unwrap(), log()] {
        let scratch = scratch();
        let mut file = fs::File::create(scratch.path().join(LOG)).unwrap();
        let mut scan = ScalarScan::follow(&[scratch.path()], &Query::new()).unwrap();
        let mut points = 0;
        for byte in bytes {
            file.write_all(&[byte]).unwrap();
            points += poll(&mut scan).len();
        }
        assert_eq!(points, 5);
    }
}

//! What writing leaves of the files that were there, and what an interrupted command leaves behind.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tempfile::TempDir;
use tfreflect::input::Query;
use tfreflect::output::Destination;
use tfreflect::tasks::{Conversion, Script};

use super::{run, run_in, says, scratch};
use crate::support::fixture;

/// Starts a shell line in `scratch`, where `$T` is the command and `$F` the fixtures.
fn shell(scratch: &TempDir, line: &str) -> Child {
    let mut command = Command::new("sh");
    command.args(["-c", line]).current_dir(scratch).stdin(Stdio::piped()).stderr(Stdio::null());
    command.env("T", env!("CARGO_BIN_EXE_tfreflect")).env("F", fixture("")).env("TMPDIR", scratch.path());
    command.spawn().unwrap()
}

fn count_files(scratch: &TempDir) -> usize {
    fs::read_dir(scratch).unwrap().count()
}

fn wait_for_a_file(scratch: &TempDir) {
    for _ in 0..6000 {
        if count_files(scratch) > 0 {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("no file has appeared");
}

#[test]
fn an_open_file_is_appended_to() {
    let scratch = scratch();
    let get = "$T get node[0].op $F/models/frozen.pb";
    let line = format!(
        "{{ echo a; {get} -o /dev/stdout; echo b; }} >log; {get} -o /dev/stdout >>log; {get} -o /dev/fd/3 3>>log"
    );
    assert!(shell(&scratch, &line).wait().unwrap().success());
    let op = run("get node[0].op f/models/frozen.pb").text().to_owned();
    assert_eq!(fs::read_to_string(scratch.path().join("log")).unwrap(), format!("a\n{op}b\n{op}{op}"));

    let onto_input = "cp $F/models/frozen.pb g.pb; $T cat g.pb -o /dev/stdout >>g.pb";
    assert_eq!(shell(&scratch, onto_input).wait().unwrap().code(), Some(2));
    assert_eq!(fs::read(scratch.path().join("g.pb")).unwrap(), fs::read(fixture("models/frozen.pb")).unwrap());
}

#[test]
fn the_owner_and_the_mode_are_kept() {
    let scratch = scratch();
    fs::copy(fixture("models/frozen.pb"), scratch.path().join("g.pb")).unwrap();
    fs::create_dir(scratch.path().join("private")).unwrap();
    for (name, mode, line) in [
        ("g.pb", 0o640, "edit -i o/g.pb --set version=7"),
        ("private", 0o700, "edit f/models/tiny --set saved_model_schema_version=2 -o o/private"),
    ] {
        let path = scratch.path().join(name);
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        // Only root can give it away.
        let _ = chown(&path, Some(1234), Some(5678));
        let before = fs::metadata(&path).unwrap();
        run_in(&scratch, line).text();
        let after = fs::metadata(&path).unwrap();
        assert_ne!(after.ino(), before.ino());
        assert_eq!((after.uid(), after.gid(), after.mode()), (before.uid(), before.gid(), before.mode()));
    }
}

#[test]
fn a_link_to_nothing_stays_a_link() {
    for (command, link, made) in [
        ("cat f/models/frozen.pb", "link.pb", "real"),
        ("edit f/models/tiny --set saved_model_schema_version=2", "link", "real/saved_model.pb"),
        ("edit f/models/tiny --set saved_model_schema_version=2", "link/", "real/saved_model.pb"),
        ("cat f/input/train@2", "link/", "real/train-00000-of-00002.parquet"),
        ("schema export Example --to proto", "link", "real/tensorflow/core/example/example.proto"),
    ] {
        let scratch = scratch();
        let path = scratch.path().join(link.trim_end_matches('/'));
        symlink("step", &path).unwrap();
        symlink("real", scratch.path().join("step")).unwrap();
        run_in(&scratch, &format!("{command} -o o/{link}")).text();
        assert!(path.is_symlink() && scratch.path().join(made).is_file(), "{command}");
    }
    let scratch = scratch();
    symlink("loop.pb", scratch.path().join("loop.pb")).unwrap();
    says(run_in(&scratch, "cat f/models/frozen.pb -o o/loop.pb"), 2, "circle");
}

#[test]
fn a_log_that_grows_during_an_edit_is_left_as_it_is() {
    let scratch = scratch();
    let path = scratch.path().join("events.out.tfevents.1.host");
    let log = fs::read(fixture("awkward/restart/events.out.tfevents.1.host")).unwrap();
    // Whole records, and a part of one.
    for more in [log.clone(), log[..20].to_vec()] {
        fs::write(&path, &log).unwrap();
        let expected = [&log[..], &more].concat();
        let pending = Mutex::new(Some((path.clone(), more)));
        let query = Query::new().with_progress(move |_, _| {
            if let Some((path, more)) = pending.lock().unwrap().take() {
                File::options().append(true).open(path).unwrap().write_all(&more).unwrap();
            }
        });
        let error = Script::new().set("step=9").rewrite(&[&path], &query, Destination::in_place()).unwrap_err();
        assert!(error.reason().contains("left as it is"), "{error}");
        assert_eq!((fs::read(&path).unwrap(), count_files(&scratch)), (expected, 1));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_log_whose_writer_is_only_resting_is_left_as_it_is() {
    let scratch = scratch();
    let path = scratch.path().join("log.tfevents");
    fs::copy(fixture("awkward/restart/events.out.tfevents.1.host"), &path).unwrap();
    let log = File::options().append(true).open(&path).unwrap();
    let mut writer = Command::new("cat").stdin(Stdio::piped()).stdout(log).spawn().unwrap();
    says(run_in(&scratch, "edit -i o/log.tfevents --set step=9"), 2, "has this file open for writing");
    writer.wait().unwrap();
    run_in(&scratch, "edit -i o/log.tfevents --set step=9").text();
}

fn signal(child: &Child, number: i32) {
    let line = format!("kill -{number} {}", child.id());
    assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
}

#[test]
fn a_signal_leaves_nothing_behind() {
    let records = fs::read(fixture("input/train-00000-of-00002")).unwrap().repeat(10);
    // A test that a shell has put in the background inherits an ignored SIGINT, and under `nohup` an ignored SIGHUP.
    let ends_a_shell = |number: &i32| !shell(&scratch(), &format!("kill -{number} $$")).wait().unwrap().success();
    for number in [1, 2].into_iter().filter(ends_a_shell).chain([15]) {
        for output in ["out.tfrecord", "out.parquet"] {
            let scratch = scratch();
            let mut child = shell(&scratch, &format!("exec $T cat - -o {output}"));
            child.stdin.as_mut().unwrap().write_all(&records).unwrap();
            wait_for_a_file(&scratch);
            signal(&child, number);
            // This also closes the pipe, as Ctrl-C does by ending its writer.
            assert_eq!(child.wait().unwrap().signal(), Some(number));
            assert_eq!(count_files(&scratch), 0, "{number} {output}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn an_ignored_signal_stays_ignored() {
    let scratch = scratch();
    let records = fs::read(fixture("input/train-00000-of-00002")).unwrap().repeat(10);
    let mut child = shell(&scratch, "trap '' HUP; exec $T cat - -o out.tfrecord");
    child.stdin.as_mut().unwrap().write_all(&records).unwrap();
    wait_for_a_file(&scratch);
    signal(&child, 1);
    assert!(child.wait().unwrap().success());
    assert_eq!(fs::read(scratch.path().join("out.tfrecord")).unwrap(), records);
}

#[test]
fn shards_that_go_to_a_folder_report_their_progress_as_one() {
    let scratch = scratch();
    let shards = ["input/train-00000-of-00002", "input/train-00001-of-00002"].map(fixture);
    let size: u64 = shards.iter().map(|shard| fs::metadata(shard).unwrap().len()).sum();
    let reports = Arc::new(Mutex::new(Vec::new()));
    let seen = reports.clone();
    let query = Query::new().with_progress(move |done, total| seen.lock().unwrap().push((done, total)));
    Conversion::new().run(&shards, &query, Destination::file(scratch.path())).unwrap();
    // Once to infer the columns, and once to write them.
    let reports = reports.lock().unwrap();
    assert_eq!(reports.windows(2).filter(|pair| pair[1].0 < pair[0].0).count(), 1, "{reports:?}");
    assert_eq!(reports.last(), Some(&(size, Some(size))));
}

#[test]
fn a_limit_on_the_size_of_files_leaves_nothing_behind() {
    let scratch = scratch();
    let mut child = shell(&scratch, "ulimit -c 0; ulimit -f 1; exec $T cat - -o out.pbtxt");
    child.stdin.take().unwrap().write_all(&fs::read(fixture("models/frozen.pb")).unwrap()).unwrap();
    assert!(!child.wait().unwrap().success());
    assert_eq!(count_files(&scratch), 0);
}

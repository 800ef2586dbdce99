//! Damaged stretches, and restarts.

use std::fs;
use std::io::Write;

use tfreflect::tf::event::{Logs, Scalar};
use tfreflect::{ErrorKind, Result};

use super::{log_of, logs_of, scalar};

/// Its records all have one size.
fn ten_steps() -> Vec<u8> {
    log_of((1..=10).map(|step| scalar("loss", step, 1.0)))
}

/// Notes each step, and 0 for damage.
fn note(steps: &mut Vec<i64>) -> impl FnMut(Result<Scalar<'_>>) -> Result<()> {
    |scalar| {
        assert!(scalar.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Malformed), "{scalar:?}");
        steps.push(scalar.map_or(0, |scalar| scalar.step()));
        Ok(())
    }
}

#[test]
fn only_the_records_that_a_zeroed_stretch_touches_are_lost() {
    let sound = ten_steps();
    let size = sound.len() / 10;
    let mut rng = fastrand::Rng::with_seed(1);
    for start in 0..sound.len() {
        let mut bytes = sound.clone();
        bytes[start..(start + rng.usize(1..3 * size)).min(sound.len())].fill(0);
        let is_whole = bytes.chunks(size).zip(sound.chunks(size)).map(|(now, before)| now == before);
        let mut wanted: Vec<i64> = is_whole.zip(1..).map(|(is_whole, step)| if is_whole { step } else { 0 }).collect();
        wanted.dedup();
        let mut steps = Vec::new();
        let _ = logs_of(bytes).read(note(&mut steps)).unwrap();
        assert_eq!(steps, wanted, "from byte {start}");
    }
}

#[test]
fn a_sound_record_that_is_no_event_costs_only_itself() {
    let mut junk = tfreflect::records::Writer::new(Vec::new());
    junk.write(b"\xff").unwrap();
    let bytes = [log_of([scalar("a", 1, 0.0)]), junk.finish().unwrap(), log_of([scalar("a", 2, 0.0)])].concat();
    let found: Vec<_> = logs_of(bytes).points().map(|point| point.map(|p| p.step()).map_err(|e| e.record())).collect();
    assert_eq!(found, [Ok(1), Err(Some(1)), Ok(2)]);
}

#[test]
fn polling_goes_on_past_damage_and_still_waits_for_whole_records() {
    let sound = ten_steps();
    let size = sound.len() / 10;
    let folder = tempfile::tempdir().unwrap();
    let mut file = fs::File::create(folder.path().join("tfevents")).unwrap();
    let mut logs = Logs::new().with_path(&folder).unwrap();
    let mut steps = Vec::new();
    let first = [&sound[..2 * size], &[0; 100], &sound[2 * size..3 * size + 20]].concat();
    for bytes in [&first[..], &sound[3 * size + 20..5 * size], &[0; 50], &sound[5 * size..]] {
        file.write_all(bytes).unwrap();
        let _ = logs.poll(note(&mut steps)).unwrap();
    }
    assert_eq!(steps, [1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 9, 10]);
}

#[test]
fn a_purge_keeps_what_replaying_the_log_would() {
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let mut events = Vec::new();
        let mut wanted: Vec<(String, i64, f64)> = Vec::new();
        let mut has_started = false;
        for number in 0..rng.u8(..30) {
            let step = i64::from(number) - rng.i64(0..6);
            if rng.u8(..8) == 0 {
                events.push(format!("step: {step} session_log {{ status: START }}"));
                wanted.retain(|point| !has_started || point.1 < step);
                has_started = true;
                continue;
            }
            let tag = ["a", "b"][rng.usize(..2)];
            events.push(scalar(tag, step, number.into()));
            wanted.retain(|point| point.0 != tag || point.1 < step);
            wanted.push((tag.to_owned(), step, number.into()));
        }
        let mut kept = Vec::new();
        let keep = |scalar: Result<Scalar<'_>>| scalar.map(|s| kept.push((s.tag().to_owned(), s.step(), s.value())));
        let _ = logs_of(log_of(&events)).with_purge(true).read(keep).unwrap();
        assert_eq!(kept, wanted, "{events:#?}");
    }
    assert_eq!(Logs::new().with_purge(true).poll(|_| Ok(())).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn a_folder_with_no_logs_gets_a_remark() {
    let folder = tempfile::tempdir().unwrap();
    let read = || Logs::new().with_path(folder.path()).unwrap().read(|scalar| scalar.map(drop)).unwrap();
    assert!(read().iter().any(|remark| remark.text().contains("no event logs here")));
    fs::write(folder.path().join("events.out.tfevents.1"), ten_steps()).unwrap();
    assert!(read().is_empty());
}

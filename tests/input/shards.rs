//! Many files on many threads give what one thread gives, damage included.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use tfreflect::input::{Input, OpenOptions, Query};
use tfreflect::records::{Compression, Reader};
use tfreflect::tasks::{RecordCounts, Verification};
use tfreflect::{Document, Error, ErrorKind};

use super::tfrecord;
use crate::support::{fixture, ty};

const SHARDS: u64 = 12;
const EACH: u64 = 100;

/// Large enough that a shard is several batches.
fn padded_event(step: u64) -> Vec<u8> {
    let mut event = Document::new(&ty("Event"));
    event.set("step", step as i64).unwrap();
    event.set("file_version", "x".repeat(1000)).unwrap();
    event.as_bytes().to_vec()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

/// The payloads of the steps in `corrupt` fail their checksums.
fn write_shards(folder: &Path, is_compressed: bool, corrupt: &[u64]) -> Vec<PathBuf> {
    let write = |shard: u64| {
        let mut file = Vec::new();
        for step in shard * EACH..(shard + 1) * EACH {
            file.extend(tfrecord([padded_event(step)], Compression::None));
            let at = file.len() - 20;
            file[at] ^= u8::from(corrupt.contains(&step));
        }
        let path = folder.join(format!("log-{shard:02}"));
        fs::write(&path, if is_compressed { gzip(&file) } else { file }).unwrap();
        path
    };
    (0..SHARDS).map(write).collect()
}

fn options(threads: usize) -> OpenOptions {
    OpenOptions::new().with_type(&ty("Event")).with_threads(threads)
}

fn steps(mut input: Input) -> (Vec<u64>, Option<Error>) {
    let mut all = Vec::new();
    let outcome = input.process(
        |item, batch: &mut Vec<u64>| item.view()?.get("step").map(|step| batch.push(step)),
        |batch| {
            assert!(!batch.is_empty());
            all.extend(batch);
            Ok(())
        },
    );
    (all, outcome.err())
}

#[test]
fn the_first_damage_ends_the_records_where_a_plain_reader_finds_it() {
    for (is_compressed, first) in [(true, 2 * EACH), (true, 3 * EACH + 70), (false, 2 * EACH), (false, 3 * EACH - 1)] {
        let folder = tempfile::tempdir().unwrap();
        let paths = write_shards(folder.path(), is_compressed, &[first, first + 30, first + EACH]);
        let damaged = &paths[(first / EACH) as usize];
        let expected = Reader::new(fs::File::open(damaged).unwrap()).find_map(Result::err).unwrap().in_file(damaged);
        for threads in [1, 4] {
            let open = || options(threads).open_all(&paths).unwrap();
            let (found, error) = steps(open());
            assert_eq!(found, Vec::from_iter(0..first));
            assert_eq!(error.unwrap().to_string(), expected.to_string());

            let mut count = 0;
            assert_eq!(open().count_into(&mut count).unwrap_err().to_string(), expected.to_string());
            assert_eq!(count, first);

            let late = |limit| {
                steps(open().with_filter(move |view| Ok(view.get::<u64>("step")? >= first - 3)).with_limit(limit))
            };
            assert!(matches!(late(3), (found, None) if found == [first - 3, first - 2, first - 1]));
            assert!(
                matches!(late(4), (found, Some(error)) if found.len() == 3 && error.to_string() == expected.to_string())
            );
        }
    }
}

#[test]
fn no_work_is_done_on_a_record_at_or_after_a_bad_checksum() {
    let folder = tempfile::tempdir().unwrap();
    let paths = write_shards(folder.path(), false, &[350]);
    for _ in 0..5 {
        let highest = AtomicU64::new(0);
        let outcome = options(6).open_all(&paths).unwrap().process(
            |item, (): &mut ()| item.view()?.get("step").map(|step| _ = highest.fetch_max(step, Relaxed)),
            |()| Ok(()),
        );
        assert_eq!(outcome.unwrap_err().record(), Some(350 % EACH));
        assert_eq!(highest.into_inner(), 349);
    }
}

#[test]
fn progress_ends_at_the_total_and_a_flag_stops_the_reading() {
    let folder = tempfile::tempdir().unwrap();
    let paths = write_shards(folder.path(), true, &[]);
    let total: u64 = paths.iter().map(|path| path.metadata().unwrap().len()).sum();
    let reports = Arc::new(Mutex::new(Vec::new()));
    let heard = reports.clone();
    let input = options(3).open_all(&paths).unwrap().with_progress(move |done| heard.lock().unwrap().push(done));
    assert!(matches!(steps(input), (found, None) if found == Vec::from_iter(0..SHARDS * EACH)));
    let reports = reports.lock().unwrap();
    assert!(reports.is_sorted());
    assert_eq!(reports.last(), Some(&total));

    let flag = Arc::new(AtomicBool::new(false));
    let mut input = options(3).open_all(&paths).unwrap().with_stop_flag(flag.clone());
    let outcome = input.process(
        |item, (): &mut ()| item.view()?.get("step").map(|step: u64| _ = flag.fetch_or(step == 2 * EACH, Relaxed)),
        |()| Ok(()),
    );
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Io(std::io::ErrorKind::Interrupted));
}

#[test]
fn counts_verdicts_and_remarks_come_in_the_order_of_the_files() {
    let folder = tempfile::tempdir().unwrap();
    let paths = write_shards(folder.path(), true, &[EACH + 7, 9 * EACH]);
    for path in [&paths[4], &paths[10]] {
        let unknown_field = [padded_event(1), b"\xf8\x07\x01".to_vec()].concat();
        fs::write(path, tfrecord([unknown_field], Compression::Gzip)).unwrap();
    }
    let expected = [EACH, 7, EACH, EACH, 1, EACH, EACH, EACH, EACH, 0, 1, EACH];
    let run = |threads| {
        let query = Query::new().with_options(options(threads));
        let mut heard = Vec::new();
        let counts = RecordCounts::of(&paths, &query, |file| {
            heard.push(file.records());
            Ok(())
        });
        assert_eq!(heard, expected);
        let mut said: Vec<_> = counts.unwrap().damage().map(Error::to_string).collect();
        for (verification, records) in Verification::of_each(&paths, &query).unwrap().zip(expected) {
            assert_eq!(verification.records(), Some(records));
            said.push(verification.path().display().to_string());
            said.extend(verification.errors().iter().map(Error::to_string));
            said.extend(query.take_remarks().into_iter().map(|remark| remark.text().to_owned()));
        }
        said
    };
    let alone = run(1);
    assert!(alone.len() >= paths.len() + 6, "{alone:?}");
    assert_eq!(run(2), alone);
}

#[test]
fn a_skip_past_the_first_batch_of_a_file_still_notices_its_type() {
    let folder = tempfile::tempdir().unwrap();
    let event = Document::parse_text(&ty("Event"), "wall_time: 1.7e9 file_version: 'brain.Event:2'").unwrap();
    let long = folder.path().join("long");
    fs::write(&long, tfrecord([event.encode()], Compression::None).repeat(50_000)).unwrap();
    let paths = [fixture("input/train-00000-of-00002"), long];
    for skip in [10, 49_000] {
        let mut input = Query::new().with_skip(skip).with_limit(1).open(&paths).unwrap();
        let error = input.next().unwrap().unwrap_err();
        assert!(error.reason().contains("holds tensorflow.Event"), "{skip}: {error}");
    }
}

#[test]
fn a_limit_keeps_the_remarks_on_what_the_filter_left_out() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("nodes.jsonl");
    fs::write(&path, "{\"name\":\"a\",\"pp\":\"B\"}\n{\"op\":\"B\",\"nme\":\"b\"}\n").unwrap();
    let query = Query::new().with_options(OpenOptions::new().with_type(&ty("NodeDef")).with_lenient(true));
    let query = query.with_predicate("op == 'B'");
    let remarks = |query: &Query, is_iterated: bool| {
        let mut input = query.open(&[&path]).unwrap();
        if is_iterated {
            assert_eq!(input.by_ref().count(), 1);
        } else {
            input.process(|_, _: &mut ()| Ok(()), |()| Ok(())).unwrap();
        }
        Vec::from_iter(input.take_remarks().iter().map(ToString::to_string))
    };
    let expected = remarks(&query, false);
    assert_eq!(expected.len(), 2);
    for is_iterated in [false, true] {
        assert_eq!(remarks(&query.clone().with_limit(5), is_iterated), expected);
    }
}

#[test]
fn any_number_of_threads_may_be_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    let paths = write_shards(folder.path(), false, &[]);
    let mut count = 0;
    let mut input = Query::new().with_options(options(usize::MAX)).open(&paths).unwrap().with_parsing(true);
    let add = |more: u64, sum: &mut u64| {
        *sum += more;
        Ok(())
    };
    input.process(|_, sum| add(1, sum), |sum| add(sum, &mut count)).unwrap();
    assert_eq!(count, SHARDS * EACH);
}

//! Opening inputs and working through them.

use std::fs;
use std::io::Cursor;

use once_cell::sync::Lazy;
use tfreflect::input::{self, Format, Input, OpenOptions};
use tfreflect::records::Compression;
use tfreflect::{Error, ErrorKind, Limit, Limits, RemarkKind, Schema};

use super::{event, open_bytes, read_fixture, tfrecord, trickle};
use crate::support::{fixture, ty};

const COUNT: i64 = 3000;
static EVENTS: Lazy<Vec<Vec<u8>>> = Lazy::new(|| (0..COUNT as u64).map(event).collect());

/// Short reads make many batches, so that the threads have some.
fn in_batches(file: &[u8], threads: usize) -> Input {
    OpenOptions::new().with_threads(threads).open_reader("log", trickle(file, 2000)).unwrap()
}

fn steps(mut input: Input) -> (Vec<i64>, Option<Error>) {
    let mut all = Vec::new();
    let outcome = input.process(
        |item, batch: &mut Vec<i64>| item.view()?.get("step").map(|step| batch.push(step)),
        |batch| {
            all.extend(batch);
            Ok(())
        },
    );
    (all, outcome.err())
}

fn thirds(input: Input) -> Input {
    input.with_filter(|view| Ok(view.get::<i64>("step")? % 3 == 0))
}

#[test]
fn filter_then_skip_then_limit_in_order_on_any_threads() {
    let folder = tempfile::tempdir().unwrap();
    for (shard, events) in EVENTS.chunks(300).enumerate() {
        fs::write(folder.path().join(format!("log-{shard:05}-of-00010")), tfrecord(events, Compression::None)).unwrap();
    }
    for (is_filtered, threads) in [(false, 1), (false, 4), (true, 1), (true, 4)] {
        for (skip, limit) in [(0, u64::MAX), (0, 0), (700, u64::MAX), (299, 555), (9999, 1)] {
            let open = || {
                let input = OpenOptions::new().with_threads(threads).open(folder.path().join("log@10")).unwrap();
                (if is_filtered { thirds(input) } else { input }).with_skip(skip).with_limit(limit)
            };
            let matches = (0..COUNT).filter(|step| !is_filtered || step % 3 == 0);
            let expected: Vec<i64> = matches.skip(skip as usize).take(limit as usize).collect();
            assert!(matches!(steps(open()), (found, None) if found == expected), "{is_filtered} {skip} {limit}");
            assert_eq!(
                open().map(|event| event.unwrap().view().get::<i64>("step").unwrap()).collect::<Vec<_>>(),
                expected
            );
        }
    }
}

#[test]
fn a_setting_given_after_some_reading_applies_to_all_that_is_left() {
    type Setting = (fn(Input) -> Input, fn(Vec<i64>) -> Vec<i64>);
    let settings: [Setting; 5] = [
        (|input| input, |all| all),
        (thirds, |all| all.into_iter().filter(|step| step % 3 == 0).collect()),
        (|input| input.with_skip(5), |all| all.into_iter().skip(5).collect()),
        (|input| input.with_limit(200), |all| all.into_iter().take(200).collect()),
        (|input| input.with_parsing(true), |all| all),
    ];
    let file = tfrecord(&EVENTS[..600], Compression::None);
    let step = |event: tfreflect::Result<tfreflect::Document>| event.unwrap().view().get::<i64>("step").unwrap();
    for (read, (before, model_before)) in [1, 70].into_iter().flat_map(|read| settings.map(|first| (read, first))) {
        for (index, (after, model_after)) in settings.into_iter().enumerate() {
            let open = || {
                let mut input = before(in_batches(&file, 2));
                assert_eq!(input.by_ref().take(read).count(), read);
                after(input)
            };
            let left = model_before((0..600).collect()).split_off(read);
            // An earlier limit still counts last.
            let is_limited = left.len() == 200 - read && left[0] == read as i64;
            let expected = match is_limited {
                true => model_after((read as i64..600).collect()).into_iter().take(left.len()).collect(),
                false => model_after(left),
            };
            assert_eq!(open().map(step).collect::<Vec<_>>(), expected, "{read} {index}");
            assert!(matches!(steps(open()), (found, None) if found == expected), "{read} {index}");
        }
    }
}

#[test]
fn settings_given_twice_combine_and_revive_nothing() {
    let file = tfrecord(&EVENTS[..600], Compression::None);
    let evens = thirds(in_batches(&file, 1)).with_filter(|view| Ok(view.get::<i64>("step")? % 2 == 0));
    assert_eq!(steps(evens.with_skip(1).with_skip(2).with_limit(2).with_limit(9)).0, [18, 24]);
    let mut ended = in_batches(&file, 1).with_limit(1);
    assert_eq!(ended.by_ref().count(), 1);
    assert_eq!(ended.with_limit(5).count(), 0);
}

#[test]
fn all_before_damage_is_delivered_and_damage_past_the_limit_is_not_seen() {
    let mut events = EVENTS.clone();
    events[2000] = b"\x2a\x05".to_vec();
    let unparsable = tfrecord(&events, Compression::None);
    let start = tfrecord(&events[..2000], Compression::None).len();
    let cut_off = unparsable[..start + 5].to_vec();
    for (file, kind, offset) in [(unparsable, ErrorKind::Malformed, start + 13), (cut_off, ErrorKind::Truncated, start)]
    {
        for threads in [1, 3] {
            let (found, error) = steps(in_batches(&file, threads));
            let error = error.unwrap();
            assert_eq!(found, (0..2000).collect::<Vec<_>>());
            assert_eq!((error.kind(), error.record(), error.offset()), (kind, Some(2000), Some(offset as u64)));
            assert!(matches!(steps(in_batches(&file, threads).with_limit(2000)), (_, None)));
            assert!(matches!(steps(thirds(in_batches(&file, threads)).with_limit(667)), (_, None)));
            assert!(
                matches!(steps(thirds(in_batches(&file, threads)).with_limit(668)), (found, Some(_)) if found.len() == 667)
            );
        }
        assert_eq!(
            in_batches(&file, 1).map(|event| event.is_ok()).collect::<Vec<_>>(),
            [vec![true; 2000], vec![false]].concat()
        );
    }
}

#[test]
fn a_failing_sink_stops_the_work() {
    let mut batches = 0;
    let outcome = in_batches(&tfrecord(&*EVENTS, Compression::None), 4).process(
        |_, (): &mut ()| Ok(()),
        |()| {
            batches += 1;
            if batches == 9 { Err(Error::new(ErrorKind::Unsupported, "enough")) } else { Ok(()) }
        },
    );
    assert_eq!((outcome.unwrap_err().reason(), batches), ("enough", 9));
}

#[test]
fn patterns_name_shards_in_order() {
    let shards = [fixture("input/train-00000-of-00002"), fixture("input/train-00001-of-00002")];
    for pattern in ["input/train@2", "input/train@*", "input/train-*", "input/train-0000?-of-00002"] {
        assert_eq!(input::expand([fixture(pattern)]).unwrap(), shards);
    }
    assert!(input::expand([fixture("input/train@3")]).unwrap_err().reason().contains("train-00000-of-00003"));
    assert!(input::expand([fixture("input/none-*")]).is_err());
    let folder = tempfile::tempdir().unwrap();
    let literal = folder.path().join("a[1]@2");
    fs::write(&literal, "").unwrap();
    assert_eq!(input::expand([&literal]).unwrap(), [literal]);
}

#[test]
fn shards_may_be_empty_or_differ_in_container_but_not_in_type() {
    let empty = tempfile::NamedTempFile::new().unwrap();
    let (empty, gzip) = (empty.path().to_owned(), fixture("input/train.tfrecord.gz"));
    let input = OpenOptions::new().open_all([&empty, &gzip, &empty, &fixture("input/types/tensorflow.Example.json")]);
    assert_eq!(input.unwrap().map(Result::unwrap).count(), 13);
    let mixed = OpenOptions::new().open_all([gzip, fixture("input/types/tensorflow.Event.tfrecord")]).unwrap();
    let error = mixed.last().unwrap().unwrap_err();
    assert_eq!(error.reason(), "this file holds tensorflow.Event, but the first holds tensorflow.Example");
}

#[test]
fn folders_and_checkpoints_open() {
    let mut model = input::open(fixture("models/tiny")).unwrap();
    assert_eq!(model.path(), fixture("models/tiny/saved_model.pb"));
    assert_eq!(model.read_document().unwrap().message_type(), ty("SavedModel"));
    for name in ["tensor/dtypes", "tensor/dtypes.index", "tensor/v1.ckpt", "models/tiny/variables"] {
        let mut checkpoint = input::open(fixture(name)).unwrap();
        assert_eq!(checkpoint.container().format(), Format::Checkpoint);
        assert_eq!(checkpoint.read_document().unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn document_needs_exactly_one_message() {
    let open = || input::open(fixture("input/train@2")).unwrap();
    assert_eq!(open().read_document().unwrap_err().kind(), ErrorKind::Mismatch);
    assert_eq!(open().with_skip(12).read_document().unwrap_err().kind(), ErrorKind::Mismatch);
    assert_eq!(open().with_skip(11).read_document().unwrap().view().get::<i64>("@label[0]").unwrap(), 3);
}

#[test]
fn an_error_in_a_stream_of_text_has_the_files_line() {
    let text = "# a note\n# record 0\nwall_time: 1.7e9\nstep: 1\n# record 1\nstep: x\n";
    let json = "{\"wallTime\": 1.7e9, \"step\": 1}\r\n\r\n{\"step\": \"x\"}\r\n";
    for (source, line) in [(text, 6), (json, 3)] {
        let (found, error) =
            steps(OpenOptions::new().with_type(&ty("Event")).open_reader("log", source.as_bytes()).unwrap());
        let error = error.unwrap();
        assert_eq!((found, error.record(), error.line_column().unwrap().0), (vec![1], Some(1), line));
    }
}

#[test]
fn indented_json_objects_in_a_row_are_a_stream() {
    let object = |step| format!("{{\n  \"step\": {step},\n  \"summary\": {{\n    \"value\": []\n  }}\n}}\n");
    assert_eq!(steps(open_bytes(object(1) + &object(2)).unwrap()).0, [1, 2]);
    let unindented = open_bytes("{\"node\": [\n{\"name\": \"a\", \"op\": \"A\"},\n{\"name\": \"b\"}\n]}").unwrap();
    assert!(!unindented.is_stream());
}

#[test]
fn a_wrong_type_is_told_the_right_one() {
    let open =
        |name, file| OpenOptions::new().with_type(&ty(name)).open_reader("f", Cursor::new(read_fixture(file))).unwrap();
    for file in ["types/tensorflow.MetaGraphDef.pb", "types/tensorflow.MetaGraphDef.pbtxt"] {
        let error = open("GraphDef", file).read_document().unwrap_err();
        assert!(error.hint().unwrap().contains("--type tensorflow.MetaGraphDef"), "{error}");
    }
    let mut parses_anyway = open("FingerprintDef", "types/tensorflow.GraphDef.pb");
    parses_anyway.read_document().unwrap();
    let remarks = parses_anyway.take_remarks();
    assert!(remarks.iter().any(|remark| remark.kind() == RemarkKind::Doubt && remark.text().contains("GraphDef")));
    let mut wider = open("SequenceExample", "types/tensorflow.Example.pb");
    wider.read_document().unwrap();
    assert!(wider.take_remarks().is_empty());
}

#[test]
fn one_message_is_held_to_the_limits() {
    let refusal = |limits, bytes: Vec<u8>| {
        let options = OpenOptions::new().with_schema(&Schema::tensorflow().with_limits(limits));
        options.open_reader("f", Cursor::new(bytes)).and_then(|mut input| input.read_document()).unwrap_err().kind()
    };
    let mut bomb = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut bomb, &vec![b' '; 3 << 20]).unwrap();
    assert_eq!(
        refusal(Limits::new().with_max_expansion(1 << 20), bomb.finish().unwrap()),
        ErrorKind::Limit(Limit::Expansion)
    );
    let mut lines = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    let long = format!("{{\"name\":\"a\"}}\n{{\"name\":\"{}\"}}\n{{}}\n", "a".repeat(3000));
    std::io::Write::write_all(&mut lines, long.as_bytes()).unwrap();
    let schema = Schema::tensorflow().with_limits(Limits::new().with_max_expansion(1000));
    let options = OpenOptions::new().with_type(&schema.message("NodeDef").unwrap()).with_format(Format::JsonLines);
    let read: Vec<_> = options.open_reader("-", std::io::Cursor::new(lines.finish().unwrap())).unwrap().collect();
    assert!(matches!(&read[..], [Ok(_), Err(error)] if error.kind() == ErrorKind::Limit(Limit::Expansion)), "{read:?}");
    let graph = read_fixture("types/tensorflow.GraphDef.pb");
    assert_eq!(refusal(Limits::new().with_max_size(graph.len() as u64 - 1), graph), ErrorKind::Limit(Limit::Size));
}

//! Plainly written Examples are read from their bytes. That must give what parsing them gives, errors included.

use std::io::Cursor;

use tfreflect::arrow::BatchOptions;
use tfreflect::input::{Format, Input, OpenOptions};
use tfreflect::records::Writer;
use tfreflect::tf::example::Spec;
use tfreflect::{Document, ErrorKind, Limit, Limits, MessageType, Result, Schema};

use super::{batch_of, columns};
use crate::support::ty;

fn record(tag: u8, contents: &[u8]) -> Vec<u8> {
    let mut bytes = vec![tag];
    prost::encoding::encode_varint(contents.len() as u64, &mut bytes);
    [&bytes, contents].concat()
}

/// One `features` record, in which names repeat and lists may be empty, long or absent.
fn plain_example(random: &mut fastrand::Rng) -> Vec<u8> {
    let entry = |random: &mut fastrand::Rng| {
        let (kind, count) = (random.usize(..3), [0, 1, 1, 1, 2, 40][random.usize(..6)]);
        let mut values = Vec::new();
        for _ in 0..count {
            match kind {
                0 => values.extend(record(0x0a, &b"some bytes\xff"[random.usize(..12)..])),
                1 => values.extend(random.f32().to_le_bytes()),
                _ => prost::encoding::encode_varint(random.u64(..) >> random.u32(..64), &mut values),
            }
        }
        let list = if kind == 0 || count == 0 && random.bool() { values } else { record(0x0a, &values) };
        let feature = if random.u8(..10) == 0 { Vec::new() } else { record([0x0a, 0x12, 0x1a][kind], &list) };
        let name = [["b", "bytes"], ["f", "flöat"], ["", "an_integer_feature"]][kind][random.usize(..2)];
        record(0x0a, &[record(0x0a, name.as_bytes()), record(0x12, &feature)].concat())
    };
    record(0x0a, &(0..random.usize(..5)).flat_map(|_| entry(random)).collect::<Vec<_>>())
}

fn open(ty: &MessageType, records: &[Vec<u8>]) -> Result<Input> {
    let mut writer = Writer::new(Vec::new());
    records.iter().try_for_each(|record| writer.write(record))?;
    OpenOptions::new().with_type(ty).with_format(Format::TfRecord).open_reader("data", Cursor::new(writer.finish()?))
}

fn describe(spec: &Spec) -> Vec<String> {
    spec.features().map(|it| format!("{} {:?} {:?} {}", it.name(), it.kinds(), it.lengths(), it.missing())).collect()
}

#[test]
fn sound_and_damaged_records_read_as_through_the_parser() {
    let (mut random, ty, mut outcomes) = (fastrand::Rng::with_seed(8), ty("Example"), [0; 2]);
    for _ in 0..1500 {
        let mut records: Vec<_> = (0..4).map(|_| plain_example(&mut random)).collect();
        // The first record of a file is always parsed.
        let changed = &mut records[random.usize(1..3)];
        for _ in 0..random.usize(..3) {
            let at = random.usize(..changed.len());
            let bytes = [0, 8, 0x0a, 0x12, 0x1a, 0x80, changed[at].wrapping_add(1), changed[at].wrapping_sub(1)];
            changed[at] = bytes[random.usize(..bytes.len())];
        }
        let parsed: Result<Vec<_>> = records.iter().map(|record| Document::parse(&ty, record.clone())).collect();
        let spec = open(&ty, &records).unwrap().feature_spec();
        outcomes[usize::from(parsed.is_ok())] += 1;
        let Ok(parsed) = parsed.map_err(|error| assert_eq!(spec.as_ref().unwrap_err().reason(), error.reason())) else {
            let given = BatchOptions::new().with_spec(Spec::new()).with_columns([""; 0]);
            assert!(given.reader(|| open(&ty, &records)).unwrap().any(|batch| batch.is_err()));
            continue;
        };
        let mut expected = Spec::new();
        parsed.iter().for_each(|record| expected.add(record.view()).unwrap());
        assert_eq!(describe(&spec.unwrap()), describe(&expected), "{records:x?}");

        let options = BatchOptions::new().with_flatten(random.bool());
        let read = options.reader(|| open(&ty, &records)).map(|mut reader| reader.next().unwrap().unwrap());
        let shown = |batch: Result<_>| batch.map(|batch| columns(&batch)).map_err(|error| error.reason().to_owned());
        assert_eq!(shown(read), shown(batch_of(&options, &parsed)), "{records:x?}");
    }
    assert!(outcomes.iter().all(|&count| count > 300), "{outcomes:?}");
}

#[test]
fn the_depth_limit_holds() {
    let feature = record(0x0a, &record(0x0a, &[record(0x0a, b"x"), record(0x12, &record(0x12, b""))].concat()));
    let spec_within = |depth| {
        let ty = Schema::tensorflow().with_limits(Limits::new().with_max_depth(depth)).message("Example").unwrap();
        open(&ty, &[Vec::new(), feature.clone()]).unwrap().feature_spec().map(|spec| spec.records())
    };
    assert_eq!(spec_within(3).unwrap_err().kind(), ErrorKind::Limit(Limit::Depth));
    assert_eq!(spec_within(4).unwrap(), 2);
}

#[test]
fn ever_new_names_leave_the_picked_column_right() {
    let entry = |name: &str, value: u8| {
        record(0x0a, &[record(0x0a, name.as_bytes()), record(0x12, &record(0x1a, &[0x0a, 1, value]))].concat())
    };
    let example = |row: u8| {
        let others = (0..100).flat_map(|at| entry(&format!("{row}/{at}"), 0));
        record(0x0a, &others.chain(entry("id", row)).collect::<Vec<_>>())
    };
    let records: Vec<_> = (0..100).map(example).collect();
    let reader = BatchOptions::new().with_flatten(true).with_columns(["id"]).reader(|| open(&ty("Example"), &records));
    assert_eq!(super::reading::ids(&Vec::from_iter(reader.unwrap().map(Result::unwrap))), Vec::from_iter(0..100));
}

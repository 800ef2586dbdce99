//! Plain Examples are read from their bytes, within the same bounds. `src/arrow/shortcut_tests.rs` compares the results.

use std::io::Cursor;

use tfreflect::arrow::BatchOptions;
use tfreflect::input::{Format, Input, OpenOptions};
use tfreflect::records::Writer;
use tfreflect::{ErrorKind, Limit, Limits, MessageType, Result, Schema};

use crate::support::{ty, varint};

fn record(tag: u8, contents: &[u8]) -> Vec<u8> {
    [&[tag], &varint(contents.len() as u64)[..], contents].concat()
}

fn open(ty: &MessageType, records: &[Vec<u8>]) -> Result<Input> {
    let mut writer = Writer::new(Vec::new());
    records.iter().try_for_each(|record| writer.write(record))?;
    OpenOptions::new().with_type(ty).with_format(Format::TfRecord).open_reader("data", Cursor::new(writer.finish()?))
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

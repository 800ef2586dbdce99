use std::io::Cursor;

use tfreflect::arrow::arrow_array::cast::AsArray;
use tfreflect::arrow::arrow_array::types::Int64Type;
use tfreflect::arrow::arrow_array::{RecordBatch, RecordBatchReader};
use tfreflect::arrow::{BatchOptions, Reader};
use tfreflect::input::OpenOptions;
use tfreflect::records::Writer;
use tfreflect::{Error, Result};

use super::example;
use crate::support::ty;

const COUNT: i64 = 400;

/// Enough bytes for many batches. The last record has one more feature.
pub fn dataset(last: (&str, &str)) -> Vec<u8> {
    let padding = example(&[("padding", &format!("bytes_list {{ value: '{}' }}", "x".repeat(8000)))]);
    let mut writer = Writer::new(Vec::new());
    for id in 0..COUNT {
        let id_feature = format!("int64_list {{ value: {id} }}");
        let features = [("id", &*id_feature), last];
        let own = example(&features[..if id + 1 == COUNT { 2 } else { 1 }]);
        writer.write([&padding.as_bytes()[..], own.as_bytes()].concat()).unwrap();
    }
    writer.finish().unwrap()
}

fn reader(options: BatchOptions, file: &[u8]) -> Result<Reader> {
    let open = OpenOptions::new().with_type(&ty("Example")).with_threads(3);
    options.with_flatten(true).reader(|| open.open_reader("data", Cursor::new(file.to_vec())))
}

pub fn ids(batches: &[RecordBatch]) -> Vec<i64> {
    batches.iter().flat_map(|batch| batch["id"].as_primitive::<Int64Type>().values().to_vec()).collect()
}

#[test]
fn one_thread_and_many_give_every_row_in_order_with_the_late_feature() {
    let file = dataset(("late", "float_list { value: 1 }"));
    let alone = reader(BatchOptions::new(), &file).unwrap();
    assert!(alone.schema().field_with_name("late").is_ok());
    let alone: Vec<_> = alone.map(Result::unwrap).collect();
    assert!(alone.len() > 3);
    assert_eq!(ids(&alone), Vec::from_iter(0..COUNT));
    assert_eq!(alone.iter().map(|batch| batch["late"].null_count()).sum::<usize>(), COUNT as usize - 1);

    let mut mixed = reader(BatchOptions::new(), &file).unwrap();
    let mut together = vec![mixed.next().unwrap().unwrap()];
    let keep = |batch| {
        together.push(batch);
        Ok(())
    };
    mixed.process(keep).unwrap();
    assert_eq!(together, alone);
}

#[test]
fn a_change_of_kind_names_the_feature_and_the_record_unless_it_is_left_out() {
    let file = dataset(("padding", "float_list { value: 1 }"));
    let error = reader(BatchOptions::new(), &file).unwrap_err();
    assert_eq!(error.record(), Some(COUNT as u64 - 1));
    assert!(error.reason().starts_with(r#"feature "padding" changes kind"#));
    assert!(reader(BatchOptions::new().with_columns(["id"]), &file).is_ok());
}

#[test]
fn the_rows_before_damage_are_delivered() {
    let file = dataset(("late", ""));
    let schema = reader(BatchOptions::new(), &file).unwrap().schema();
    let mut results: Vec<_> =
        reader(BatchOptions::new().with_arrow_schema(schema), &file[..file.len() - 1]).unwrap().collect();
    let error = results.pop().unwrap().unwrap_err();
    let cause = std::error::Error::source(&error).and_then(|cause| cause.downcast_ref::<Error>()).unwrap();
    assert_eq!(cause.kind(), tfreflect::ErrorKind::Truncated);
    assert_eq!(ids(&results.into_iter().map(Result::unwrap).collect::<Vec<_>>()), Vec::from_iter(0..COUNT - 1));
}

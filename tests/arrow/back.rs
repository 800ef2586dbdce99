use std::io::Write;
use std::sync::Arc;

use tfreflect::arrow::arrow_array::types::{Int8Type, Int64Type};
use tfreflect::arrow::arrow_array::{
    Array, ArrayRef, BooleanArray, Decimal128Array, DictionaryArray, FixedSizeListArray, LargeListArray, ListArray,
    NullArray, RecordBatch, StringViewArray, UInt64Array,
};
use tfreflect::arrow::{BatchOptions, ExampleEncoder, TableFormat, TableReader, TableWriter, Tables};
use tfreflect::input::OpenOptions;
use tfreflect::{Document, RemarkKind, Result};

use super::{batch_of, example, records};
use crate::support::{fixture, ty};

/// The last row of one column, as an Example.
fn last_row(column: impl Array + 'static) -> Result<Document> {
    let batch = RecordBatch::try_from_iter([("x", Arc::new(column) as ArrayRef)]).unwrap();
    let batch = batch.slice(batch.num_rows() - 1, 1);
    Document::parse(&ty("Example"), ExampleEncoder::new(batch.schema())?.encode(&batch)?.remove(0))
}

fn tables_of(batch: &RecordBatch) -> [Vec<u8>; 3] {
    [TableFormat::Parquet, TableFormat::ArrowStream, TableFormat::ArrowFile].map(|format| {
        let mut writer = TableWriter::new(format, batch.schema_ref(), Vec::new()).unwrap();
        writer.write(batch).unwrap();
        writer.finish().unwrap()
    })
}

fn read_back(table: &[u8]) -> Result<Vec<Document>> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(table).unwrap();
    Tables::new([file.path()]).open(&OpenOptions::new())?.collect()
}

#[test]
fn examples_and_sequences_survive_the_round_trip() {
    let extremes = example(&[
        ("", "int64_list { value: [-9223372036854775808, 0] }"),
        ("f", "float_list { value: [-0, nan, -inf] }"),
        ("none", "float_list {}"),
        ("é", r"bytes_list { value: ['', '\377'] }"),
    ]);
    let films = records("arrow/films.tfrecord");
    for rows in [vec![extremes], films[..2].to_vec(), records("arrow/visits.tfrecord")] {
        for flatten in [false, true] {
            for table in tables_of(&batch_of(&BatchOptions::new().with_flatten(flatten), &rows).unwrap()) {
                let back: Vec<_> = read_back(&table).unwrap().iter().map(|row| row.as_bytes().to_vec()).collect();
                assert_eq!(back, rows.iter().map(|row| row.view().encode()).collect::<Vec<_>>());
            }
        }
    }
}

#[test]
fn columns_of_other_layouts_become_features() {
    let pairs = || [Some([Some(1), Some(2)]), Some([Some(3), Some(-4)])];
    for (row, feature) in [
        (last_row(BooleanArray::from(vec![false, true])), "int64_list { value: 1 }"),
        (last_row(StringViewArray::from(vec!["a", "b"])), "bytes_list { value: 'b' }"),
        (last_row(DictionaryArray::<Int8Type>::from_iter(["a", "b", "a"])), "bytes_list { value: 'a' }"),
        (last_row(LargeListArray::from_iter_primitive::<Int8Type, _, _>(pairs())), "int64_list { value: [3, -4] }"),
        (
            last_row(FixedSizeListArray::from_iter_primitive::<Int8Type, _, _>(pairs(), 2)),
            "int64_list { value: [3, -4] }",
        ),
    ] {
        assert_eq!(row.unwrap().view(), example(&[("x", feature)]).view());
    }
    assert!(!last_row(NullArray::new(1)).unwrap().view().has("@x").unwrap());
}

#[test]
fn values_that_no_feature_holds_are_errors_that_name_the_column() {
    let too_large = last_row(UInt64Array::from(vec![u64::MAX])).unwrap_err();
    assert_eq!(
        too_large.reason(),
        r#"in row 0, the column "x" has 18446744073709551615, which is too large for int64"#
    );
    let gap = last_row(ListArray::from_iter_primitive::<Int64Type, _, _>([Some([Some(1), None])])).unwrap_err();
    assert!(gap.reason().contains(r#""x" has a null inside a list"#));
    let decimal = last_row(Decimal128Array::from(vec![1])).unwrap_err();
    assert_eq!(decimal.reason(), r#"no feature can hold the column "x", which is Decimal128(38, 10)"#);
}

#[test]
fn tables_from_pyarrow_are_read_with_a_word_on_rounding() {
    for name in ["arrow/sales.parquet", "arrow/sales.feather"] {
        let tables = Tables::new([fixture(name)]);
        let first = tables.open(&OpenOptions::new()).unwrap().next().unwrap().unwrap();
        assert_eq!(first.view().get::<i64>("@day[0]").unwrap(), 19_860);
        let tables = Tables::new([fixture(name)]).with_columns(["price", "item"]);
        let rows: Vec<_> = tables.open(&OpenOptions::new()).unwrap().map(Result::unwrap).collect();
        assert_eq!(
            rows[0].view(),
            example(&[("item", "bytes_list { value: 'tea' }"), ("price", "float_list { value: 2.5 }")]).view()
        );
        assert_eq!(rows[1].view(), example(&[("price", "float_list { value: 0.1 }")]).view());
        let remarks: Vec<_> = tables.take_remarks().iter().map(|remark| (remark.kind(), remark.count())).collect();
        assert_eq!(remarks, [(RemarkKind::Lost, 1)]);
    }
}

#[test]
fn a_table_that_is_cut_off_or_is_none_is_an_error() {
    for table in tables_of(&batch_of(&BatchOptions::new(), &records("arrow/films.tfrecord")).unwrap()) {
        let error = read_back(&table[..table.len() - 20]).unwrap_err();
        assert!(error.to_string().contains("cut off"), "{error}");
    }
    assert!(TableReader::new(std::fs::File::open(fixture("arrow/films.tfrecord")).unwrap()).is_err());
}

#[test]
fn a_few_bytes_that_stand_for_billions_of_rows_are_read_a_part_at_a_time() {
    let nulls = Arc::new(tfreflect::arrow::arrow_array::NullArray::new(i32::MAX as usize)) as ArrayRef;
    let batch = RecordBatch::try_from_iter([("x", nulls)]).unwrap();
    let mut writer =
        TableWriter::new(TableFormat::ArrowStream, batch.schema_ref(), tempfile::NamedTempFile::new().unwrap())
            .unwrap();
    writer.write(&batch).unwrap();
    let file = writer.finish().unwrap();
    let rows = Tables::new([file.path()]).open(&OpenOptions::new()).unwrap();
    assert_eq!(rows.take(10_000).filter(|row| row.as_ref().unwrap().as_bytes()[..] == [0x0a, 0]).count(), 10_000);
}

#[test]
fn sizes_that_a_table_only_claims_are_refused() {
    let column = Arc::new(tfreflect::arrow::arrow_array::Int64Array::from_iter_values(0..10_000)) as ArrayRef;
    let [mut parquet, _, mut ipc] = tables_of(&RecordBatch::try_from_iter([("x", column)]).unwrap());
    // In Thrift, the dictionary's header and its count of 10,000, which becomes a million.
    let count = parquet.windows(5).position(|bytes| bytes == b"\x4c\x15\xa0\x9c\x01").unwrap();
    parquet[count + 4] = 0x7f;
    assert!(read_back(&parquet).unwrap_err().reason().contains("claims more values"));
    // The footer's is the last mention of the body's length.
    let is_length = |bytes: &[u8]| (80_000..82_000).contains(&u64::from_le_bytes(bytes.try_into().unwrap()));
    let length = ipc.windows(8).rposition(is_length).unwrap();
    ipc[length + 3] = 0x7f;
    assert!(read_back(&ipc).unwrap_err().reason().contains("outside the file"));
}

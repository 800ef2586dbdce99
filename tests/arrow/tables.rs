//! Tables as other programs write them.

use std::fs;
use std::path::PathBuf;

use tfreflect::arrow::arrow_array::cast::AsArray;
use tfreflect::arrow::arrow_schema::DataType;
use tfreflect::arrow::{BatchOptions, TableReader, Tables};
use tfreflect::input::OpenOptions;
use tfreflect::records::Writer;
use tfreflect::{Advice, Document, ErrorKind, Limit, Limits, Result, Schema};

use super::{batch_of, example, records};
use crate::support::{delimited, fixture, ty};

fn table(name: &str) -> PathBuf {
    fixture("tables").join(name)
}

fn rows(tables: &Tables) -> Result<Vec<Document>> {
    tables.open(&OpenOptions::new())?.collect()
}

fn remarks(tables: &Tables) -> Vec<String> {
    tables.take_remarks().iter().map(|remark| remark.text().to_owned()).collect()
}

fn integer(value: i64) -> String {
    format!("int64_list {{ value: {value} }}")
}

fn string(value: &str) -> String {
    format!("bytes_list {{ value: '{value}' }}")
}

#[test]
fn every_codec_is_read() {
    let expected: Vec<_> = (1000..1005).map(|value| example(&[("a", &integer(value))])).collect();
    for name in ["brotli", "gzip", "lz4", "zstd", "checksums"] {
        assert_eq!(rows(&Tables::new([table(&format!("{name}.parquet"))])).unwrap(), expected, "{name}");
    }
}

#[test]
fn a_page_that_fails_its_checksum_is_not_believed() {
    let mut bytes = fs::read(table("checksums.parquet")).unwrap();
    let value = bytes.windows(8).position(|bytes| bytes == 1003_i64.to_le_bytes()).unwrap();
    bytes[value + 2] = 1;
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let error = rows(&Tables::new([file.path()])).unwrap_err();
    assert!(error.is_damage() && error.reason().contains("checksum"), "{error}");
}

#[test]
fn structs_become_features_with_slashes_and_times_become_integers() {
    let tables = Tables::new([table("structs.parquet")]);
    let first = example(&[
        ("clock", &integer(34_200_000_000)),
        ("image/bytes", &string("jpeg")),
        ("image/path", &string("a.jpg")),
        ("length", &integer(60)),
        ("meta/size/width", &integer(3)),
        ("taken", &integer(1_715_938_200_000)),
    ]);
    let nothing = Document::parse_text(&ty("Example"), "features {}").unwrap();
    assert_eq!(rows(&tables).unwrap(), [first, example(&[("image/bytes", &string("png"))]), nothing]);
    assert_eq!(
        remarks(&tables),
        [
            r#"the column "clock" becomes integers: microseconds since midnight"#,
            r#"the column "length" becomes integers: seconds"#,
            r#"the column "taken" becomes integers: milliseconds since 1970"#,
        ]
    );
}

#[test]
fn a_list_of_structs_gives_a_list_for_each_member() {
    let expected = "context { feature { key: 'objects/label' value { int64_list { value: [1, 2] } } } }
        feature_lists { feature_list { key: 'objects/box' value {
            feature { float_list { value: [0.5, 1] } } feature { float_list { value: [2, 3] } } } } }";
    let expected = Document::parse_text(&ty("SequenceExample"), expected).unwrap();
    assert_eq!(rows(&Tables::new([table("list_of_structs.parquet")])).unwrap(), [expected]);
}

#[test]
fn hive_partitions_are_columns_of_their_folder() {
    let tables = Tables::new([table("hive")]);
    assert_eq!(
        rows(&tables).unwrap(),
        [
            example(&[("city", &string("New York")), ("label", &integer(0)), ("x", &integer(1))]),
            example(&[("city", &string("a/b")), ("label", &integer(10)), ("x", &integer(2))]),
            example(&[("city", &string("7")), ("x", &integer(3))]),
        ]
    );
    assert!(remarks(&tables).is_empty());
    assert_eq!(rows(&tables.clone().with_columns(["label"])).unwrap()[1], example(&[("label", &integer(10))]));
    assert_eq!(rows(&tables.clone().with_columns(["x"])).unwrap()[1], example(&[("x", &integer(2))]));
    assert_eq!(rows(&tables.with_columns(["lable"])).unwrap_err().hint(), Some("did you mean `label`?"));
}

#[test]
fn a_partition_that_is_not_read_gets_a_remark() {
    let lost = |key| format!("the column \"{key}\" is left out, since only the folders' names hold it");
    let folder = Tables::new([table("hive/label=0")]);
    assert_eq!(rows(&folder).unwrap(), [example(&[("city", &string("New York")), ("x", &integer(1))])]);
    assert_eq!(remarks(&folder), [lost("label")]);

    let file = Tables::new([table("hive/label=0/city=New%20York/0.parquet")]);
    assert_eq!(rows(&file).unwrap(), [example(&[("x", &integer(1))])]);
    assert_eq!(remarks(&file), [lost("label"), lost("city")]);
}

#[test]
fn plain_folders_and_hidden_tables_among_partitions() {
    let scratch = tempfile::tempdir().unwrap();
    let inner = scratch.path().join("k=1/plain");
    fs::create_dir_all(&inner).unwrap();
    fs::copy(table("hive/label=0/city=New%20York/0.parquet"), inner.join("_0.parquet")).unwrap();
    let folder = Tables::new([scratch.path()]);
    assert_eq!(rows(&folder).unwrap(), [example(&[("k", &integer(1)), ("x", &integer(1))])]);
    assert!(remarks(&folder)[0].ends_with("_0.parquet is read too, though pyarrow and Spark skip such a name"));

    let file = Tables::new([inner.join("_0.parquet")]);
    assert_eq!(rows(&file).unwrap().len(), 1);
    assert_eq!(remarks(&file), ["the column \"k\" is left out, since only the folders' names hold it"]);

    #[cfg(feature = "cli")]
    {
        fs::write(scratch.path().join("README.md"), "Notes").unwrap();
        let run = crate::support::tfreflect(&["cat", scratch.path().to_str().unwrap()], b"");
        assert!(run.status == 2 && run.stderr.contains("README.md: this is no table"), "{}", run.stderr);
    }
}

#[test]
fn large_lists_in_a_given_schema_are_filled_as_such() {
    let schema = TableReader::new(fs::File::open(table("large_lists.parquet")).unwrap()).unwrap().schema().clone();
    let options = BatchOptions::new().with_arrow_schema(schema.clone());
    let batch = batch_of(&options, &records("arrow/films.tfrecord")).unwrap();
    assert_eq!(batch.schema().fields(), schema.fields());
    let tags = batch["tags"].as_list::<i64>();
    assert_eq!(tags.value_offsets(), [0, 2, 2, 2]);
    assert_eq!(tags.values().as_binary::<i64>().value(1), b"classic");
}

#[test]
fn a_value_that_every_row_repeats_is_read_a_few_rows_at_a_time() {
    let path = table("repeated_value.parquet");
    let batch = TableReader::new(fs::File::open(&path).unwrap()).unwrap().next().unwrap().unwrap();
    assert_eq!(batch["x"].data_type(), &DataType::Binary);
    assert!(batch.num_rows() * 500_000 <= 4 << 20);

    let mut input = Tables::new([path]).open(&OpenOptions::new()).unwrap().with_skip(100).with_limit(1);
    assert_eq!(input.read_document().unwrap().view().get::<&[u8]>("@x[0]").unwrap().len(), 500_000);
}

#[test]
fn what_rows_pages_and_buffers_expand_to_is_limited() {
    let mut input = Tables::new([table("repeated_in_list.parquet")]).open(&OpenOptions::new()).unwrap();
    assert!(input.next().unwrap().is_ok());
    let error = input.next().unwrap().unwrap_err();
    assert_eq!(error.advice(), Some(&Advice::RaiseLimit(Limit::Expansion)));
    assert!(error.reason().starts_with("in row 1, "), "{error}");

    let strict = Schema::tensorflow().with_limits(Limits::new().with_max_expansion(400_000));
    for name in ["zeros.parquet", "zeros.feather", "zeros.arrows"] {
        let tables = Tables::new([table(name)]);
        assert_eq!(rows(&tables).unwrap().len(), 1);
        let error = tables.open(&OpenOptions::new().with_schema(&strict)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit(Limit::Expansion), "{name}");
        assert!(error.reason().ends_with("decompressed"), "{error}");
    }
}

#[test]
fn too_many_features_are_refused_unless_some_are_picked() {
    let one = delimited(2, &delimited(3, b"\x08\x01"));
    let record = |name: String| delimited(1, &delimited(1, &[delimited(1, name.as_bytes()), one.clone()].concat()));
    let mut writer = Writer::new(Vec::new());
    for number in 0..25_000 {
        writer.write(record(format!("f{number}"))).unwrap();
    }
    let file = writer.finish().unwrap();
    let options = OpenOptions::new().with_type(&ty("Example"));
    let open = |limit| Ok(options.open_reader("wide", std::io::Cursor::new(file.clone()))?.with_limit(limit));

    assert_eq!(BatchOptions::new().reader(|| open(10_000)).unwrap().builder().schema().fields().len(), 10_000);
    assert_eq!(BatchOptions::new().reader(|| open(10_001)).unwrap_err().advice(), Some(&Advice::PickFewerColumns));

    let reader = BatchOptions::new().with_columns(["f3", "f24999"]).reader(|| open(25_000)).unwrap();
    let values = |batch: &tfreflect::arrow::arrow_array::RecordBatch| {
        2 * batch.num_rows() - batch["f3"].null_count() - batch["f24999"].null_count()
    };
    assert_eq!(reader.map(|batch| values(&batch.unwrap())).sum::<usize>(), 2);
}

#[cfg(feature = "cli")]
mod command {
    use std::fs;

    use super::table;
    use crate::support::tfreflect;

    #[test]
    fn a_glob_over_partitions_says_which_folder_to_name() {
        let run = tfreflect(&["cat", "tests/fixtures/tables/hive/label=*", "--json"], b"");
        assert_eq!(run.text().lines().count(), 3);
        assert!(run.stderr.contains("\"label\" is left out"), "{}", run.stderr);
        assert!(run.stderr.contains("name the folder tests/fixtures/tables/hive "), "{}", run.stderr);
    }

    #[test]
    #[cfg(unix)]
    fn a_named_pipe_is_read_as_standard_input_is() {
        for path in [table("brotli.parquet"), table("zeros.arrows"), crate::support::fixture("arrow/films.tfrecord")] {
            let expected = tfreflect(&["cat", path.to_str().unwrap(), "--to", "tfrecord"], b"").stdout;
            assert!(!expected.is_empty());
            for pipe in ["-", "/dev/stdin"] {
                let run = tfreflect(&["cat", pipe, "--to", "tfrecord"], &fs::read(&path).unwrap());
                assert!(run.stdout == expected, "{pipe}: {}", run.stderr);
            }
        }
    }

    #[test]
    fn damage_that_makes_the_decoder_panic_gives_only_the_error() {
        // The second page says that it is of version 2, and has the header of version 1.
        let mut bytes = fs::read(table("small_pages.parquet")).unwrap();
        let is_page = |start: &[u8]| matches!(start, [0x15, 0, 0x15, _, 0x15, _, 0x2c]);
        let second = 5 + bytes[5..].windows(7).position(is_page).unwrap();
        bytes[second + 1] = 6;
        let run = tfreflect(&["cat", "-"], &bytes);
        assert_eq!(run.stderr, "tfreflect: -: the table is damaged; the file may be cut off or corrupt\n");
    }
}

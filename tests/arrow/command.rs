use std::fs::{self, File};
use std::path::Path;

use tfreflect::arrow::TableReader;
use tfreflect::arrow::arrow_array::RecordBatch;

use super::columns;
use super::reading::{dataset, ids};
use crate::support::{fixture, tfreflect};

const FILMS: &str = "tests/fixtures/arrow/films.tfrecord";

fn batches(path: impl AsRef<Path>) -> Vec<RecordBatch> {
    TableReader::new(File::open(path).unwrap()).unwrap().map(Result::unwrap).collect()
}

/// Runs `cat`, which must succeed, with arguments between spaces.
#[track_caller]
fn cat(args: &str, stdin: &[u8]) -> Vec<u8> {
    let run = tfreflect(&Vec::from_iter(["cat"].into_iter().chain(args.split(' '))), stdin);
    assert_eq!(run.status, 0, "{}", run.stderr);
    run.stdout
}

#[test]
fn a_pipe_gives_what_the_file_gives_and_reads_back() {
    let stream = cat(&format!("{FILMS} --to arrow --where @id<3"), b"");
    assert_eq!(cat("- --to arrow --where @id<3", &fs::read(fixture("arrow/films.tfrecord")).unwrap()), stream);
    assert_eq!(cat("- --to json", &stream), cat(&format!("{FILMS} --to json --limit 2"), b""));
}

#[test]
fn a_folder_gets_a_file_a_shard_all_with_the_same_columns() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().display();
    cat(&format!("{FILMS} --limit 2 -o {root}/a.tfrecord.gz"), b"");
    fs::write(folder.path().join("b"), b"").unwrap();
    cat(&format!("{FILMS} --skip 2 -o {root}/c.tfrecord"), b"");
    cat(&format!("{root}/* --flatten --columns id,year -o {root}/out/"), b"");
    assert_eq!(columns(&batches(format!("{root}/out/a.parquet"))[0]), ["id: 1, 2", "year: null, null"]);
    assert!(batches(format!("{root}/out/b.parquet")).is_empty());
    assert_eq!(columns(&batches(format!("{root}/out/c.parquet"))[0]), ["id: 3", "year: 1999"]);
    cat(&format!("{FILMS} {FILMS} --to arrow -o {root}/twice/"), b"");
    assert_eq!(fs::read_dir(folder.path().join("twice")).unwrap().count(), 2);
}

#[test]
fn a_folder_is_written_again_and_read_back_but_never_mixed() {
    let folder = tempfile::tempdir().unwrap();
    let out = format!("{}/", folder.path().display());
    cat(&format!("{FILMS} -o {out}"), b"");
    cat(&format!("{FILMS} --limit 2 -o {out}"), b"");
    let expected = cat(&format!("{FILMS} --limit 2 --json"), b"");
    assert_eq!(cat(&format!("{out} --json"), b""), expected);
    for (args, words) in [
        (&["cat", "tests/fixtures/arrow/visits.tfrecord", "-o", &out][..], "films.parquet: this table would be left"),
        (&["cat", &out, "-o", &out], "this input lies among"),
        (&["cat", &out, FILMS], "cannot be read as one"),
    ] {
        let run = tfreflect(args, b"");
        assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(words), "{run:?}");
    }
    assert_eq!(cat(&format!("{out} --json"), b""), expected);

    fs::write(folder.path().join("_SUCCESS"), b"").unwrap();
    assert_eq!(cat(&format!("{out} --json"), b""), expected);
    fs::copy(FILMS, folder.path().join("more.tfrecord")).unwrap();
    assert_eq!(tfreflect(&["cat", &out], b"").status, 2);
}

#[test]
fn a_failed_shard_leaves_the_whole_folder_as_it_was() {
    let (folder, films) = (tempfile::tempdir().unwrap(), fs::read(FILMS).unwrap());
    let root = folder.path().display();
    let write = |a: &[u8], b: &[u8]| {
        [("a", a), ("b", b)].iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
        let args = format!("cat {root}/a {root}/b --arrow-schema {root}/schema.arrows -o {root}/out/");
        tfreflect(&Vec::from_iter(args.split(' ')), b"").status
    };
    cat(&format!("{FILMS} --schema-only -o {root}/schema.arrows"), b"");
    assert_eq!(write(&films, &films), 0);
    let before = cat(&format!("{root}/out --json"), b"");
    assert_eq!(write(&films.repeat(2), &films[..films.len() - 1]), 2);
    assert_eq!(cat(&format!("{root}/out --json"), b""), before);
    assert_eq!(fs::read_dir(folder.path().join("out")).unwrap().count(), 2);
}

#[test]
fn a_pipe_of_any_type_goes_into_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let events = b"# record 0\nstep: 3\n# record 1\nstep: 4\n";
    cat(&format!("- --type Event --columns step -o {}/", folder.path().display()), events);
    assert_eq!(columns(&batches(folder.path().join("input.parquet"))[0]), ["step: 3, 4"]);
}

#[test]
fn the_suffix_tells_an_arrow_file_from_a_stream() {
    let folder = tempfile::tempdir().unwrap();
    for (name, start) in [("x.arrow", &b"ARROW1"[..]), ("x.arrows", b"\xff\xff\xff\xff")] {
        cat(&format!("{FILMS} -o {}", folder.path().join(name).display()), b"");
        assert!(fs::read(folder.path().join(name)).unwrap().starts_with(start));
    }
}

#[test]
fn ranges_with_one_schema_give_each_row_once() {
    let (folder, data) = (tempfile::tempdir().unwrap(), dataset(("late", "float_list {}")));
    let root = folder.path().display();
    fs::write(folder.path().join("data"), &data).unwrap();
    cat(&format!("{root}/data --flatten --schema-only -o {root}/schema.arrows"), b"");
    assert!(batches(format!("{root}/schema.arrows")).is_empty());
    let mut all = Vec::new();
    for range in [":5", "5:1000001", "1000001:"] {
        cat(&format!("{root}/data --range {range} --arrow-schema {root}/schema.arrows -o {root}/part.arrows"), b"");
        all.extend(batches(format!("{root}/part.arrows")));
    }
    assert_eq!(ids(&all), Vec::from_iter(0..400));
    assert!(all.iter().all(|batch| batch.column_by_name("late").is_some()));
}

#[test]
fn a_failure_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let (table, records) = (folder.path().join("x.parquet"), folder.path().join("x.tfrecord"));
    let changing = dataset(("padding", "float_list {}"));
    for (args, stdin, words) in [
        (["cat", "-", "-o", table.to_str().unwrap()], &changing[..], "record 399"),
        (["cat", "tests/fixtures/tables/repeated_in_list.parquet", "-o", records.to_str().unwrap()], b"", "in row 1"),
        (["cat", "-", "--flatten", "--to=arrow"], b"wall_time: 1.7e9 step: 3", "only features can be flattened"),
        (["cat", FILMS, "--flatten", "--json"], b"", "are for Parquet and Arrow"),
    ] {
        let run = tfreflect(&args, stdin);
        assert!(run.status == 2 && run.stderr.contains(words), "{run:?}");
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn rounding_on_the_way_back_is_said() {
    let run = tfreflect(&["cat", "tests/fixtures/arrow/sales.parquet", "--columns", "price", "--json"], b"");
    assert_eq!(run.text().lines().count(), 2);
    assert!(run.stderr.contains(r#"doubles of the column "price" are rounded"#));
}

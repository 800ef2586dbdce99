//! What the name of an output promises.

use std::fs;

use super::{run, run_in, says, scratch};

#[test]
fn a_name_that_promises_what_cannot_be_written_is_refused() {
    let scratch = scratch();
    for (command, names) in [
        ("cat f/input/train@2", "t.tfrecord.zst t.csv.xz sh@0 t.parquet.gz t.parquet.zst"),
        ("get @name f/input/train@2", "k.raw k.png k.npy k.feather"),
        ("edit f/models/frozen.pb", "g.onnx g.pb.xz"),
        ("scalars f/events", "s.csv.gz s.parquet.gz s.tsv"),
        ("scalars f/events --csv", "s.csv.gz"),
        ("diff f/models/frozen.pb f/models/frozen.pb", "d.txt.gz d.pb"),
        ("model dot f/models/frozen.pb", "g.dot.gz g.SVG"),
        ("records rescue f/input/damaged.tfrecord", "r.json r.tfrecord.bz2"),
        ("tensors f/tensor/model --to npz", "t.npz.gz"),
        ("schema export --to binpb", "s.binpb.gz"),
    ] {
        names.split(' ').for_each(|name| says(run_in(&scratch, &format!("{command} -o o/{name}")), 2, ""));
    }
    assert_eq!(fs::read_dir(&scratch).unwrap().count(), 0);
}

#[test]
fn a_name_picks_the_format_unless_a_flag_does() {
    let scratch = scratch();
    for (command, name, start) in [
        ("get @name f/input/train@2 -n 1 --to binary", "n.png", "n0"),
        ("cat f/input/train@2", "t.pq", "PAR1"),
        ("model dot f/models/frozen.pb", "g.json", "{\"dot\":"),
        ("diff f/tensor/training/ckpt-1 f/tensor/training/ckpt-2", "d.jsonl", "{\"change\":"),
    ] {
        assert!(run_in(&scratch, &format!("{command} -o o/{name}")).status < 2, "{command}");
        assert!(fs::read(scratch.path().join(name)).unwrap().starts_with(start.as_bytes()), "{command}");
    }
    run_in(&scratch, "cat f/input/train@2 -o o/t.feather").text();
    assert!(run_in(&scratch, "identify o/t.feather").text().contains("t.feather: arrow"));
    assert!(run("schema export Example --to binary").stdout == run("schema export Example --to binpb").stdout);
}

#[test]
fn a_missing_folder_is_named() {
    says(run("cat f/models/frozen.pb -o o/out/g.pb"), 2, "/out` does not exist");
}

#[test]
fn several_messages_in_a_file_read_back_apart() {
    let scratch = scratch();
    for (get, count) in [("node f/models/frozen.pb", "9\n"), ("features f/input/train@2", "12\n")] {
        for format in ["text", "hex"] {
            run_in(&scratch, &format!("get {get} --to {format} -o o/all")).text();
            assert_eq!(run_in(&scratch, &format!("records count --from {format} o/all")).text(), count, "{get}");
        }
    }
    run_in(&scratch, "get node[0] f/models/frozen.pb -o o/one.pbtxt").text();
    assert!(fs::read_to_string(scratch.path().join("one.pbtxt")).unwrap().starts_with("name: "));
}

#[test]
fn a_flag_that_would_do_nothing_is_refused() {
    says(run("cat f/models/frozen.pb --proto-names"), 2, "are for JSON");
    says(run("cat f/input/train@2 --defaults -o o/t.parquet"), 2, "are for JSON");
    says(run("cat f/models/frozen.pb --expand-any --to hex"), 2, "are for text and JSON");
    says(run("schema diff 2.3 2.22 --schema 2.12"), 2, "--schema");
    says(run("diff f/tensor/training/ckpt-1 f/tensor/training/ckpt-2 --ignore bias"), 2, "--ignore");
}

#[test]
fn no_values_are_still_a_whole_gzip_stream() {
    let scratch = super::scratch();
    std::fs::write(scratch.path().join("none.tfrecord"), b"").unwrap();
    super::run_in(&scratch, "get @x o/none.tfrecord -o o/x.tfrecord.gz").text();
    let written = std::fs::read(scratch.path().join("x.tfrecord.gz")).unwrap();
    assert!(written.starts_with(b"\x1f\x8b"));
    assert_eq!(std::io::read_to_string(flate2::read::GzDecoder::new(&written[..])).unwrap(), "");
}

#[test]
fn columns_line_up_after_wide_characters() {
    let feature = |name: &str| format!("feature {{ key: '{name}' value {{ int64_list {{ value: 1 }} }} }}");
    let example = format!("features {{ {} {} }}", feature("名前"), feature("name"));
    let run = crate::support::tfreflect(&["records", "spec", "--type", "Example", "-"], example.as_bytes());
    // Each of the two characters takes two columns.
    assert!(run.text().contains("\nname     int64"), "{}", run.text());
    assert!(run.text().contains("\n名前     int64"), "{}", run.text());
}

#[test]
fn a_resource_that_is_asked_for_by_name_makes_no_empty_checkpoint() {
    let scratch = scratch();
    let refused = run_in(&scratch, "tensors tests/fixtures/tensor/resource.pb . --to checkpoint -o o/empty");
    assert_eq!((refused.status, scratch.path().join("empty.index").exists()), (2, false));
}

#[test]
fn a_part_that_cannot_be_written_is_named_as_it_would_have_been() {
    let scratch = scratch();
    let name = "x".repeat(300);
    let failed = run_in(&scratch, &format!("records split tests/fixtures/input/train@2 --into {name}=1 -o o/parts"));
    assert_eq!(failed.status, 2);
    assert!(failed.stderr.contains(&format!("/parts/{name}.tfrecord")), "{}", failed.stderr);
}

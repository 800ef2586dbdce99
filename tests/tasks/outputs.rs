use std::fs;

use tfreflect::input::Query;
use tfreflect::output::{Destination, FileType};
use tfreflect::tasks::{self, SchemaExport, Script, TensorSource};
use tfreflect::{Advice, ErrorKind, Schema};

use crate::support::fixture;

#[test]
fn no_task_overwrites_its_input_under_another_name() {
    let scratch = tempfile::tempdir().unwrap();
    let input = scratch.path().join("graph.pb");
    let link = scratch.path().join("link.pb");
    fs::copy(fixture("models/frozen.pb"), &input).unwrap();
    fs::hard_link(&input, &link).unwrap();
    let query = Query::new();
    let errors = [
        tasks::copy(&[&input], &query, Destination::file(&link)).unwrap_err(),
        Script::new().rewrite(&[&input], &query, Destination::file(&link)).unwrap_err(),
        TensorSource::open(&input, &query).unwrap().save(Destination::file(&link)).unwrap_err(),
    ];
    for error in errors {
        assert_eq!(error.advice(), Some(&Advice::WriteElsewhere));
        assert_eq!(error.file(), Some(&*input));
    }
    let export = SchemaExport::new().with_inputs([&input]).run(Schema::tensorflow(), Destination::file(&link));
    assert_eq!(export.unwrap_err().advice(), Some(&Advice::ExportElsewhere));
    assert_eq!(fs::read(&link).unwrap(), fs::read(fixture("models/frozen.pb")).unwrap());
}

#[test]
fn a_format_that_holds_no_messages_is_refused_before_anything_is_written() {
    for (format, advice) in [(FileType::Parquet, Advice::UseConversion), (FileType::Npz, Advice::SaveTensors)] {
        let mut out = Vec::new();
        let destination = Destination::writer(&mut out).with_format(format);
        let error = tasks::copy(&[fixture("models/frozen.pb")], &Query::new(), destination).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert_eq!(error.advice(), Some(&advice));
        assert_eq!(out, b"");
    }
}

#[test]
fn tensors_are_not_saved_over_or_in_front_of_their_checkpoint() {
    let scratch = tempfile::tempdir().unwrap();
    let at = |name: &str| scratch.path().join(name);
    for name in ["dtypes.index", "dtypes.data-00000-of-00001", "v1.ckpt"] {
        fs::copy(fixture("tensor").join(name), at(name)).unwrap();
    }
    fs::hard_link(at("dtypes.data-00000-of-00001"), at("link.npz")).unwrap();
    for (input, output) in [("dtypes", "link.npz"), ("v1.ckpt", "v1.ckpt")] {
        let error = TensorSource::open(at(input), &Query::new()).unwrap().save(Destination::file(at(output)));
        assert_eq!(error.unwrap_err().advice(), Some(&Advice::WriteElsewhere), "{input}");
    }
    assert_eq!(fs::read_dir(scratch.path()).unwrap().count(), 4);

    fs::write(at("new.ckpt.data-00001-of-00002"), "old").unwrap();
    let query = Query::new();
    TensorSource::open(at("dtypes"), &query).unwrap().save(Destination::file(at("new.ckpt"))).unwrap();
    assert!(query.take_remarks().iter().any(|remark| remark.text().contains("data-00001-of-00002 is of the")));
}

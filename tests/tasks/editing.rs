use std::fs;

use tfreflect::input::{Format, OpenOptions, Query};
use tfreflect::output::Destination;
use tfreflect::tasks::{self, Script};
use tfreflect::{Document, ErrorKind};

use crate::support::{fixture, ty};

#[test]
fn a_script_applies_whole_or_not_at_all() {
    let mut node = Document::parse_text(&ty("NodeDef"), "name: 'x'").unwrap();
    let script = Script::new().set("name='y'").set("attr['T'].i=soon").with_label("second");
    let error = script.apply(&mut node).unwrap_err();
    assert_eq!(error.file(), Some("second".as_ref()));
    assert_eq!(node.view().get::<&str>("name").unwrap(), "x");
}

#[test]
fn an_edit_in_place_refuses_to_drop_records_or_change_the_format() {
    let scratch = tempfile::tempdir().unwrap();
    let path = scratch.path().join("train.tfrecord");
    fs::copy(fixture("input/train-00000-of-00002"), &path).unwrap();
    let before = fs::read(&path).unwrap();
    let script = Script::new().set("@label=9");

    let part = Query::new().with_options(OpenOptions::new().with_range(0..60));
    let errors = [
        script.rewrite(&[&path], &part, Destination::in_place()).unwrap_err(),
        script.rewrite(&[&path], &Query::new(), Destination::in_place().with_format(Format::Json)).unwrap_err(),
        tasks::copy(&[&path], &Query::new(), Destination::in_place()).unwrap_err(),
    ];
    assert_eq!(errors.map(|error| error.kind()), [ErrorKind::Unsupported; 3]);
    assert_eq!(fs::read(&path).unwrap(), before);

    assert_eq!(script.rewrite(&[&path], &Query::new(), Destination::in_place()).unwrap().changes(), 6);
    assert_eq!(Query::new().with_predicate("@label == 9").open(&[&path]).unwrap().count(), 6);
}

use std::sync::Arc;

use tfreflect::arrow::BatchOptions;
use tfreflect::arrow::arrow_schema::{DataType, Field, Schema};
use tfreflect::tf::example::Spec;
use tfreflect::{Document, RemarkKind};

use super::{batch_of, columns, example, records};
use crate::support::{ty, unhex};

const ONE: &str = "int64_list { value: 1 }";
const TWO: &str = "int64_list { value: [2, -2] }";
const WORD: &str = "bytes_list { value: 'w' }";

fn given(name: &str, data_type: DataType) -> BatchOptions {
    BatchOptions::new().with_arrow_schema(Arc::new(Schema::new(vec![Field::new(name, data_type, true)])))
}

#[test]
fn missing_and_kindless_are_null_but_empty_is_not() {
    let batch = batch_of(&BatchOptions::new(), &records("arrow/films.tfrecord")).unwrap();
    let expected = [
        "id: [1], [2], [3]",
        "rating: [4.5], [3.0], null",
        "tags: [b'noir', b'classic'], [], null",
        "year: null, null, [1999]",
    ];
    assert_eq!(columns(&batch), expected);
    assert_eq!(batch_of(&BatchOptions::new(), &[example(&[("x", "")])]).unwrap()["x"].data_type(), &DataType::Null);
}

#[test]
fn flattening_and_picking() {
    let options = BatchOptions::new().with_flatten(true).with_columns(["year", "tags", "rating", "year"]);
    let batch = batch_of(&options, &records("arrow/films.tfrecord")).unwrap();
    assert_eq!(
        columns(&batch),
        ["year: null, null, 1999", "tags: [b'noir', b'classic'], [], null", "rating: 4.5, 3.0, null"]
    );
    let typo = batch_of(&BatchOptions::new().with_columns(["ratng"]), &records("arrow/films.tfrecord")).unwrap_err();
    assert_eq!(typo.hint(), Some("did you mean `rating`?"));
}

#[test]
fn sequences_are_lists_of_lists() {
    let visits = records("arrow/visits.tfrecord");
    let whole = "##SEQUENCE##: {clicks: [[1, 2], []], page: [[b'home'], [b'cart']]}, {page: [[b'home']]}";
    assert_eq!(columns(&batch_of(&BatchOptions::new(), &visits).unwrap()), ["user: [7], [8]", whole]);
    let pages = batch_of(&BatchOptions::new().with_flatten(true).with_columns(["page"]), &visits).unwrap();
    assert_eq!(columns(&pages), ["##SEQUENCE##: {page: [b'home', b'cart']}, {page: [b'home']}"]);
}

#[test]
fn of_a_repeated_name_the_last_counts_whatever_the_first_was() {
    let rows = [
        example(&[("a", TWO), ("b", WORD), ("a", ONE)]),
        example(&[("a", WORD), ("b", WORD), ("a", TWO)]),
        example(&[("a", ONE), ("a", "")]),
    ];
    assert_eq!(
        columns(&batch_of(&BatchOptions::new(), &rows).unwrap()),
        ["a: [1], [2, -2], null", "b: [b'w'], [b'w'], null"]
    );
}

#[test]
fn a_row_that_does_not_fit_leaves_no_trace() {
    let mut spec = Spec::new();
    spec.add(example(&[("a", WORD), ("b", ONE)]).view()).unwrap();
    let mut builder = BatchOptions::new().with_spec(spec).builder(&ty("Example")).unwrap();
    let error = builder.append(example(&[("a", WORD), ("b", WORD)]).view()).unwrap_err();
    assert_eq!(error.reason(), r#"feature "b" changes kind: it is bytes here, but its column is int64"#);
    builder.append(example(&[("b", TWO)]).view()).unwrap();
    assert_eq!(columns(&builder.finish().unwrap()), ["a: null", "b: [2, -2]"]);
}

#[test]
fn a_given_schema_is_kept_and_what_it_lacks_is_reported() {
    let mut builder = given("a", DataType::Int64).builder(&ty("Example")).unwrap();
    builder.append(example(&[("new", WORD), ("a", ONE)]).view()).unwrap();
    builder.append(Document::parse(&ty("Example"), unhex("1001")).unwrap().view()).unwrap();
    assert!(builder.append(example(&[("a", TWO)]).view()).unwrap_err().reason().contains("has 2 values"));
    assert_eq!(columns(&builder.finish().unwrap()), ["a: 1, null"]);
    let kinds: Vec<_> = builder.take_remarks().iter().map(|remark| remark.kind()).collect();
    assert_eq!(kinds, [RemarkKind::Skipped, RemarkKind::Lost]);
    let refusal = given("day", DataType::Date32).builder(&ty("Example")).unwrap_err();
    assert!(refusal.reason().contains(r#""day""#));
}

#[test]
fn a_wide_batch_has_few_rows() {
    let names: Vec<String> = (0..5000).map(|number| format!("f{number}")).collect();
    let mut spec = Spec::new();
    spec.add(example(&names.iter().map(|name| (&**name, ONE)).collect::<Vec<_>>()).view()).unwrap();
    let (mut builder, empty) = (BatchOptions::new().with_spec(spec).builder(&ty("Example")).unwrap(), example(&[]));
    while !builder.is_full() {
        builder.append(empty.view()).unwrap();
    }
    assert!(builder.finish().unwrap().get_array_memory_size() < 32 << 20);
}

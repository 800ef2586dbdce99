use tfreflect::arrow::arrow_array::cast::AsArray;
use tfreflect::arrow::arrow_schema::DataType;
use tfreflect::arrow::{BatchOptions, TableFormat, TableWriter};
use tfreflect::{Document, Message, RemarkKind, Schema};

use super::{batch_of, columns};
use crate::support::{compile, ty, unhex};

fn text(name: &str, text: &str) -> Document {
    Document::parse_text(&ty(name), text).unwrap()
}

#[test]
fn presence_is_null_and_the_rest_have_their_defaults() {
    let all = compile("json.proto").message("json.All").unwrap();
    let full = r#"{"i32":-1,"u64":"18446744073709551615","f32":-0.0,"flag":true,"colour":7,"maybe":0,"colours":["RED"],
        "byNumber":{"2":"GREY","-1":"RED"},"right":"","when":"1970-01-01T00:00:01Z","empty":{}}"#;
    let rows = ["{}", full, "{}"].map(|json| Document::parse_json(&all, json).unwrap());
    let expected = [
        "i32: 0, -1, 0",
        "u64: 0, 18446744073709551615, 0",
        "f32: 0.0, -0.0, 0.0",
        "flag: false, true, false",
        "colour: 'GREY', '7', 'GREY'",
        "maybe: null, 0, null",
        "colours: [], ['RED'], []",
        "by_number: map[], map[{key: -1, value: 'RED'}, {key: 2, value: 'GREY'}], map[]",
        "right: null, '', null",
        "when: null, {seconds: 1, nanos: 0}, null",
        "empty: null, true, null",
    ];
    let names = expected.map(|column| column.split_once(':').unwrap().0);
    assert_eq!(columns(&batch_of(&BatchOptions::new().with_columns(names), &rows).unwrap()), expected);
}

#[test]
fn a_recursive_type_keeps_the_rest_as_wire_bytes() {
    let value = [text("AttrValue", "func { attr { key: 'a' value { func { attr { key: 'b' value { i: 5 } } } } } }")];
    let func = |times| {
        columns(&batch_of(&BatchOptions::new().with_columns(["func"]).with_max_recursion(times), &value).unwrap())
    };
    assert_eq!(func(0), [r"func: {name: '', attr: map[{key: 'a', value: b'R\t\x12\x07\n\x01b\x12\x02\x18\x05'}]}"]);
    assert_eq!(
        func(1),
        [
            r"func: {name: '', attr: map[{key: 'a', value: {func: {name: '', attr: map[{key: 'b', value: b'\x18\x05'}]}}}]}"
        ]
    );
}

#[test]
fn a_type_with_no_fields_is_one_boolean() {
    let empty = compile("json.proto").message("google.protobuf.Empty").unwrap();
    let batch = batch_of(&BatchOptions::new(), &[Document::new(&empty)]).unwrap();
    assert!(batch["present"].as_boolean().value(0));
}

#[test]
fn unknown_fields_are_reported_with_their_place() {
    let mut builder = BatchOptions::new().builder(&ty("GraphDef")).unwrap();
    builder.append(Document::parse(&ty("GraphDef"), unhex("0a000a020801")).unwrap().view()).unwrap();
    let remarks = builder.take_remarks();
    let places: Vec<_> = remarks.iter().map(|remark| (remark.kind(), remark.location().as_str())).collect();
    assert_eq!(places, [(RemarkKind::Lost, "node[1]")]);
    assert!(builder.append(text("NodeDef", "").view()).is_err());
}

#[test]
fn a_string_that_is_not_utf8_is_refused_and_leaves_no_trace() {
    let all = compile("json.proto").message("json.All").unwrap();
    let mut builder = BatchOptions::new().with_columns(["i32", "old"]).builder(&all).unwrap();
    let error = builder.append(Document::parse(&all, unhex("0801ea010508071201ff")).unwrap().view()).unwrap_err();
    assert_eq!(error.location().as_str(), "old.text");
    builder.append(Document::parse(&all, unhex("ea0100")).unwrap().view()).unwrap();
    assert_eq!(columns(&builder.finish().unwrap()), ["i32: 0", "old: {json.extra_numbers: []}"]);
}

fn depth(data_type: &DataType) -> usize {
    match data_type {
        DataType::List(inner) | DataType::Map(inner, _) => 1 + depth(inner.data_type()),
        DataType::Struct(fields) => 1 + fields.iter().map(|field| depth(field.data_type())).max().unwrap(),
        _ => 0,
    }
}

#[test]
fn random_messages_of_many_types_make_valid_batches_and_parquet() {
    let named = ["AttrValue", "Event"].map(ty);
    for ty in Schema::tensorflow().messages().step_by(150).chain(named) {
        let rows = [1, 2, 3].map(|seed| Message::random(&ty, seed).unwrap().view().to_document().unwrap());
        let batch = batch_of(&BatchOptions::new(), &rows).unwrap();
        batch.columns().iter().for_each(|column| column.to_data().validate_full().unwrap());
        assert!(batch.columns().iter().all(|column| depth(column.data_type()) < 60), "{ty}");
        let mut writer = TableWriter::new(TableFormat::Parquet, batch.schema_ref(), Vec::new()).unwrap();
        writer.write(&batch).unwrap();
        assert!(writer.finish().unwrap().ends_with(b"PAR1"));
    }
}

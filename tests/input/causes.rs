//! Errors that name their cause, with a type or without one.

use tfreflect::input::OpenOptions;
use tfreflect::records::Compression;
use tfreflect::{Advice, Document, Error, ErrorKind, Schema};

use super::{open_bytes, read_fixture, tfrecord};
use crate::support::{delimited, ty};

fn failure(bytes: impl Into<Vec<u8>>) -> Error {
    open_bytes(bytes).unwrap().find_map(Result::err).unwrap()
}

#[test]
fn a_single_message_that_is_cut_off_is_truncated_in_every_format() {
    for suffix in ["pb", "pbtxt", "json"] {
        let whole = read_fixture(&format!("types/tensorflow.GraphDef.{suffix}"));
        assert_eq!(failure(&whole[..whole.len() - 3]).kind(), ErrorKind::Truncated, "{suffix}");

        let options = OpenOptions::new().with_type(&ty("GraphDef"));
        let mut truncated = 0;
        for end in 40..whole.len() {
            let mut input = options.open_reader("cut", std::io::Cursor::new(whole[..end].to_vec())).unwrap();
            // A name that is cut short is one that the type lacks.
            if let Some(error) = input.read_document().err().filter(Error::is_damage) {
                assert_eq!(error.kind(), ErrorKind::Truncated, "{suffix} at {end}: {error}");
                truncated += 1;
            }
        }
        assert!(truncated > whole.len() / 3);
    }
}

#[test]
fn damage_that_more_bytes_cannot_mend_stays_malformed() {
    let whole = read_fixture("types/tensorflow.GraphDef.pb");
    let options = OpenOptions::new().with_type(&ty("GraphDef"));
    let kind = |bytes: Vec<u8>| {
        options.open_reader("x", std::io::Cursor::new(bytes)).unwrap().find_map(Result::err).unwrap().kind()
    };
    assert_eq!(kind(tfrecord([&whole[..whole.len() - 1]], Compression::None)), ErrorKind::Malformed);
    assert_eq!(kind([whole, delimited(1, b"\x0a\x09x")].concat()), ErrorKind::Malformed);
    assert_eq!(kind(b"node { name = 'x' ".to_vec()), ErrorKind::Malformed);
}

#[test]
fn a_mistake_in_syntax_has_its_place_with_no_type_known() {
    for (text, place) in [
        ("zork {\n  quux: 1\n}\nblip { path: “ck” }\n", (4, 14)),
        ("zork {\n  quux = 1\n}\n", (2, 8)),
        ("\u{feff}zork { quux: 1 }\n}\n", (2, 1)),
        ("# record 0\nzork: 1\n# record 1\nzork: 'open\n", (4, 7)),
        ("{\"zork\": 1,\n \"quux\": True}", (2, 10)),
        ("{\"zork\": 1}\n{\"zork\": 2}\n{\"zork\" 3}\n", (3, 9)),
    ] {
        let error = failure(text);
        assert_eq!((error.kind(), error.line_column()), (ErrorKind::Malformed, Some(place)), "{error}");
        let identity = OpenOptions::new().identify_reader("x", text.as_bytes()).unwrap();
        assert!(identity.note().unwrap().starts_with(&format!("line {}, column {}: ", place.0, place.1)));
    }
    for sound in ["zork { quux: [1, 2] blip: 'x' }\n", "{\"zork\": [1]}", "Some words, and no fields.\n"] {
        assert_eq!(failure(sound).kind(), ErrorKind::NotFound, "{sound}");
    }
}

#[test]
fn a_type_is_offered_only_with_evidence() {
    // A dataset's statistics: a name, a count, and a feature with a histogram's worth of numbers.
    let numbers = [&b"\x0a\x02\x08\x09\x11"[..], &1.5_f64.to_le_bytes(), b"\x39", &3_f64.to_le_bytes()].concat();
    let feature = [&b"\x10\x01"[..], &delimited(3, &numbers), &delimited(8, &delimited(1, b"x"))].concat();
    let statistics = delimited(1, &[&b"\x0a\x01d\x10\x09"[..], &delimited(3, &feature)].concat());
    let lacking = Schema::from_descriptor_set(
        std::fs::read(crate::support::in_project("descriptors/tensorflow-2.12.binpb")).unwrap(),
    );
    let options = OpenOptions::new().with_schema(&lacking.unwrap());
    let error = options.open_reader("stats.pb", std::io::Cursor::new(statistics)).unwrap().message_type().unwrap_err();
    assert_eq!((error.reason(), error.advice()), ("no type of the schema fits", Some(&Advice::NameTypeAndSchema)));

    for plain in [&b"\x08\x01"[..], b"\x0a\x03abc\x10\x07", b"name: 'x'\n"] {
        let error = failure(plain);
        assert_eq!(error.reason(), "the type is ambiguous: many types fit so plain a message");
        assert_eq!((error.kind(), error.advice()), (ErrorKind::Ambiguous, Some(&Advice::NameType)));
    }
}

#[test]
fn servings_rest_reply_is_read_though_it_omits_a_type() {
    let reply = r#"{"model_spec": {"name": "m", "signature_name": "", "version": "1"},
        "metadata": {"signature_def": {"signature_def": {"serving_default": {
            "inputs": {"x": {"dtype": "DT_FLOAT", "tensor_shape": {"dim": [{"size": "-1", "name": ""}]}, "name": "x:0"}},
            "method_name": "tensorflow/serving/predict"}}}}}"#;
    let response = open_bytes(reply).unwrap().read_document().unwrap();
    let name = r#"metadata["signature_def"].as(SignatureDefMap).signature_def["serving_default"].inputs["x"].name"#;
    assert_eq!(response.view().get::<&str>(name).unwrap(), "x:0");

    let elsewhere = Document::parse_json(&ty("google.protobuf.Any"), r#"{"signature_def": {}}"#).unwrap_err();
    assert_eq!(elsewhere.reason(), "this Any does not say what type it holds");
}

//! Telling containers and types from content.

use std::io::Cursor;

use tfreflect::input::{Identity, OpenOptions};
use tfreflect::records::Compression;
use tfreflect::{Document, ErrorKind, Message, MessageType};

use super::{event, open_bytes, read_fixture, tfrecord};
use crate::support::{fixture, ty, unhex};

fn named(name: &str, bytes: impl Into<Vec<u8>>) -> Identity {
    OpenOptions::new().identify_reader(name, Cursor::new(bytes.into())).unwrap()
}

fn type_of(bytes: impl Into<Vec<u8>>) -> Option<MessageType> {
    named("unnamed", bytes).message_type().cloned()
}

#[test]
fn what_tensorflow_wrote_is_named_or_at_least_listed_first() {
    let mut unsure = Vec::new();
    for path in fixture("input/types").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_str().unwrap();
        let (expected, suffix) = name.rsplit_once('.').unwrap();
        let identity = named("unnamed", std::fs::read(&path).unwrap());
        assert_eq!(identity.container_name(), suffix.replace("pbtxt", "text").replace("pb", "binary"), "{name}");
        assert_eq!(identity.candidates()[0].full_name(), expected, "{name}");
        unsure.extend(identity.message_type().is_none().then(|| name.rsplit('.').nth(1).unwrap().to_owned()));
    }
    unsure.sort();
    // In binary, these are two or three plain fields.
    assert_eq!(unsure, ["CheckpointState", "SnapshotMetadataRecord", "StructuredValue", "Summary"]);
}

#[test]
fn a_name_breaks_a_tie_and_nothing_more() {
    let summary = read_fixture("types/tensorflow.Summary.pb");
    let error = open_bytes(&summary[..]).unwrap().read_document().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Ambiguous);
    assert!(error.reason().contains("tensorflow.Summary, tensorflow.serving.Classifications"), "{error}");
    assert_eq!(named("summary.pb", summary).message_type(), Some(&ty("Summary")));
    for misleading in ["saved_model.pb", "x.pbtxt", "x.tfrecord.gz", "x.jsonl"] {
        let identity = named(misleading, read_fixture("types/tensorflow.GraphDef.pb"));
        assert_eq!((identity.container_name(), identity.message_type()), ("binary", Some(&ty("GraphDef"))));
    }
}

#[test]
fn little_evidence_and_foreign_data_name_no_type() {
    let onnx = unhex("0807 1207 7079746f726368 3a16 0a0c 0a0178 120179 220452656c75 1206 67726170 6830 4202 100d");
    let samples: [&[u8]; 8] = [
        b"\x08\x01",
        b"\x0a\x01x",
        &onnx,
        b"name: 'x'",
        b"id: 3 name: 'x'",
        br#"{"name": "left-pad", "version": "1.0.0", "license": "MIT"}"#,
        b"layer { name: 'conv1' type: 'Convolution' bottom: 'data' }",
        b"Dear reader,\nthis is prose.\n",
    ];
    for sample in samples {
        assert_eq!(type_of(sample), None, "{}", sample.escape_ascii());
    }
    let mut random = fastrand::Rng::with_seed(2);
    for size in 1..60 {
        assert_eq!(type_of((0..size).map(|_| random.u8(..)).collect::<Vec<u8>>()), None);
    }
}

#[test]
fn types_that_are_not_saved_as_files_are_found_too() {
    let node = "name: 'x' op: 'Const' input: 'y' attr { key: 'dtype' value { shape { dim { size: 2 } } } }";
    assert_eq!(type_of(node), Some(ty("NodeDef")));
    assert_eq!(type_of(Document::parse_text(&ty("NodeDef"), node).unwrap().view().encode()), Some(ty("NodeDef")));
    assert_eq!(type_of("# proto-message: tensorflow.NodeDef\nname: 'x'"), Some(ty("NodeDef")));
}

#[test]
fn a_text_with_a_mistake_keeps_its_type_so_that_the_parser_can_point_at_it() {
    for text in [
        "node { nmae: 'a' op: 'A' }",
        "nod { name: 'a' op: 'A' }",
        "node { name: 'a' op: 'A' colour: 1 }",
        "node { name: 'a' op: 'A' } colour: 1",
        "node { name: 'a' op: 'A'",
        "node { name: \u{201c}a\u{201d} op: 'A' }",
        r#"{"node": [{"nmae": "a", "op": "A"}]}"#,
    ] {
        assert_eq!(type_of(text), Some(ty("GraphDef")), "{text}");
        assert!(open_bytes(text).unwrap().read_document().unwrap_err().line_column().is_some());
    }
}

#[test]
fn text_as_editors_save_it_reads_the_same() {
    for name in ["types/tensorflow.GraphDef.pbtxt", "types/tensorflow.GraphDef.json"] {
        let clean = String::from_utf8(read_fixture(name)).unwrap();
        let marked = format!("\u{feff}\n{clean}").replace('\n', "\r\n");
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let expected = open_bytes(clean).unwrap().read_document().unwrap();
        for variant in [marked.into_bytes(), little, big] {
            assert_eq!(open_bytes(variant).unwrap().read_document().unwrap(), expected);
        }
    }
}

#[test]
fn binary_that_looks_like_something_else_is_binary() {
    let read = |name, bytes: &[u8]| {
        let mut input = OpenOptions::new().with_type(&ty(name)).open_reader("f", Cursor::new(bytes.to_vec())).unwrap();
        assert_eq!(input.container().to_string(), "binary", "{}", bytes.escape_ascii());
        input.read_document().unwrap()
    };
    // Every length that is printable, among them `#`, `{` and a line feed.
    for length in 1..128 {
        let mut node = Message::new(&ty("NodeDef"));
        node.set("name", "n".repeat(length)).unwrap();
        assert_eq!(read("NodeDef", &node.encode()).view(), node.view());
    }
    // A valid zlib header.
    assert_eq!(read("VersionDef", &unhex("081d 1001")).view().get::<i32>("producer").unwrap(), 29);
}

#[test]
fn damage_does_not_hide_the_type() {
    let graph = read_fixture("types/tensorflow.MetaGraphDef.pb");
    for cut in [graph.len() / 3, graph.len() / 2, graph.len() - 1] {
        assert_eq!(type_of(&graph[..cut]), Some(ty("MetaGraphDef")));
    }
    for stray in [0, 1, 4] {
        let records = (0..5).map(|step| if step == stray { b"\xff not protobuf".to_vec() } else { event(step) });
        let error = open_bytes(tfrecord(records, Compression::None)).unwrap().last().unwrap().unwrap_err();
        assert_eq!((error.kind(), error.record()), (ErrorKind::Malformed, Some(stray)));
    }
    for hurt in 0..12 {
        let mut file = read_fixture("train-00000-of-00002");
        file[hurt] ^= 0x40;
        let error = open_bytes(file).unwrap().read_document().unwrap_err();
        assert_eq!((error.kind(), error.record()), (ErrorKind::Malformed, Some(0)), "{error}");
    }
}

#[test]
fn no_mutation_panics_or_gives_another_saved_type() {
    let mut random = fastrand::Rng::with_seed(3);
    for name in ["GraphDef.pb", "GraphDef.pbtxt", "GraphDef.json", "Example.pb", "RunMetadata.pb", "Event.tfrecord"] {
        let original = read_fixture(&format!("types/tensorflow.{name}"));
        let expected = ty(name.split('.').next().unwrap());
        for _ in 0..25 {
            let mut mutant = original.clone();
            mutant[random.usize(..original.len())] ^= 1 << random.u8(..8);
            assert!(type_of(&mutant[..]).is_none_or(|found| found == expected), "{}", mutant.escape_ascii());
            mutant.truncate(random.usize(..original.len()));
            assert!(open_bytes(mutant).map_or(0, Iterator::count) <= 2);
        }
    }
}

#[test]
fn foreign_and_spoilt_files_are_named() {
    let mangled = String::from_utf8_lossy(&read_fixture("types/tensorflow.MetaGraphDef.pb")).into_owned();
    let cases: [(&[u8], &str, &str); 7] = [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n", "git-lfs", "git lfs pull"),
        (b"\n\n<!DOCTYPE html>\n<html lang=\"en\">", "html", "HTML"),
        (b"\x1c\0\0\0TFL3\x14\0 \0", "tflite", "TFLite"),
        (b"\x89HDF\r\n\x1a\n\0\0\0\0", "hdf5", "HDF5"),
        (b"PK\x03\x04\x14\0metadata.json{\"keras_version\": \"3.0\"}", "keras", ".keras"),
        (b"", "empty", "empty"),
        (mangled.as_bytes(), "mangled", "U+FFFD"),
    ];
    for (bytes, container, word) in cases {
        assert_eq!(named("model.pb", bytes).container_name(), container);
        assert!(open_bytes(bytes).unwrap_err().to_string().contains(word));
    }
    let innocent = Document::parse_text(&ty("GraphDef"), "node { name: '\u{fffd}' op: 'NoOp' }").unwrap();
    assert_eq!(type_of(innocent.view().encode()), Some(ty("GraphDef")));
}

#[test]
fn a_checkpoints_files_are_told_apart() {
    let identify = |name| {
        let identity = OpenOptions::new().identify(fixture("tensor").join(name)).unwrap();
        (identity.container_name().to_owned(), identity.message_type().cloned())
    };
    assert_eq!(identify("dtypes.index"), ("bundle-index".to_owned(), Some(ty("BundleEntryProto"))));
    assert_eq!(identify("v1.ckpt"), ("bundle-index".to_owned(), Some(ty("SavedTensorSlices"))));
    assert_eq!(identify("dtypes.data-00000-of-00001"), ("bundle-data".to_owned(), None));
}

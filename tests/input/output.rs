//! Writing inputs.

use tfreflect::input::{self, Format, OpenOptions, OutputOptions};
use tfreflect::records::{Compression, Reader};
use tfreflect::{Document, ErrorKind, Schema};

use super::{open_bytes, read_fixture, tfrecord, trickle};
use crate::support::{fixture, ty, unhex};

fn copied(mut input: input::Input, options: &OutputOptions) -> Vec<u8> {
    let mut out = Vec::new();
    assert!(options.copy(&mut input, &mut out).unwrap().is_empty());
    out
}

#[test]
fn every_format_reads_back_to_the_same_records_however_reads_fall() {
    let empty = tfrecord([b""], Compression::None);
    let original =
        [read_fixture("train-00000-of-00002"), empty.clone(), read_fixture("train-00001-of-00002"), empty].concat();
    for format in [Format::Text, Format::Json, Format::JsonLines, Format::Hex, Format::TfRecord, Format::Delimited] {
        for compression in [Compression::None, Compression::Gzip, Compression::Zlib] {
            let file =
                copied(open_bytes(&original[..]).unwrap(), &OutputOptions::new(format).with_compression(compression));
            let is_on_request = matches!(format, Format::Hex | Format::Delimited);
            let options = if is_on_request { OpenOptions::new().with_format(format) } else { OpenOptions::new() };
            for most in [1, 50, 100_000] {
                let input = options.open_reader("f", trickle(&file, most)).unwrap();
                assert_eq!(input.container().compression(), compression);
                assert_eq!(
                    copied(input, &OutputOptions::new(Format::TfRecord)),
                    original,
                    "{format} {compression} {most}"
                );
            }
        }
    }
}

#[test]
fn records_keep_their_bytes_and_a_single_message_becomes_canonical() {
    let (descending, canonical) = (unhex("1201 41 0a01 78"), unhex("0a01 78 1201 41"));
    let open = |bytes: &[u8]| OpenOptions::new().with_type(&ty("NodeDef")).open_reader("f", trickle(bytes, 9)).unwrap();
    let records = tfrecord([&descending], Compression::None);
    assert_eq!(copied(open(&records), &OutputOptions::new(Format::TfRecord)), records);
    assert_eq!(copied(open(&descending), &OutputOptions::new(Format::Binary)), canonical);
}

#[test]
fn records_that_are_not_protobuf_are_copied_but_not_printed() {
    let words = || input::open(fixture("input/words.tfrecord")).unwrap();
    assert_eq!(copied(words(), &OutputOptions::new(Format::TfRecord)), read_fixture("words.tfrecord"));
    let error = OutputOptions::new(Format::Text).copy(&mut words(), Vec::new()).unwrap_err();
    assert_eq!(error.reason(), "the records are not protobuf messages");
}

#[test]
fn several_records_are_not_merged_into_one_binary() {
    let (mut train, mut out) = (input::open(fixture("input/train@2")).unwrap(), Vec::new());
    assert_eq!(
        OutputOptions::new(Format::Binary).copy(&mut train, &mut out).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    assert!(out.is_empty());
    let second = input::open(fixture("input/train@2")).unwrap().with_skip(1).with_limit(1);
    assert_eq!(copied(second, &OutputOptions::new(Format::Binary)), read_fixture("types/tensorflow.Example.pb"));
}

#[test]
fn nothing_converts_to_no_records() {
    let nothing = OpenOptions::new().with_type(&ty("Example")).open_reader("f", &b""[..]).unwrap();
    assert_eq!(copied(nothing, &OutputOptions::new(Format::TfRecord)), b"");
}

#[test]
fn rewriting_replaces_only_what_is_changed() {
    let (mut words, mut out) = (input::open(fixture("input/words.tfrecord")).unwrap(), Vec::new());
    let node = Document::parse_text(&ty("NodeDef"), "name: 'x'").unwrap();
    let options = OutputOptions::like(words.container());
    let _ = options.rewrite(&mut words, &mut out, |item| Ok((item.number() == 1).then(|| node.clone()))).unwrap();
    let payloads: Vec<_> = Reader::new(&out[..]).map(|record| record.unwrap().into_bytes()).collect();
    assert_eq!(payloads, ["not", "\n\x01x", "protobuf"]);
}

#[test]
fn a_missing_required_field_is_remarked() {
    let folder = tempfile::tempdir().unwrap();
    let source = "syntax = 'proto2'; message Whole { repeated Part part = 1; } message Part { required int32 id = 1; }";
    std::fs::write(folder.path().join("whole.proto"), source).unwrap();
    let set =
        protox::Compiler::new([folder.path()]).unwrap().open_file("whole.proto").unwrap().encode_file_descriptor_set();
    let whole = Schema::from_descriptor_set(set).unwrap().message("Whole").unwrap();
    let document = Document::parse_text(&whole, "part { id: 1 } part {} part {}").unwrap();
    let remarks = OutputOptions::new(Format::Binary).write(document.view(), Vec::new()).unwrap();
    let said: Vec<String> = remarks.iter().map(ToString::to_string).collect();
    assert_eq!(said, ["the required field `id` is missing (2 times, first at part[1].id)"]);
}

#[test]
fn names_suggest_formats() {
    let suggested = |name| OutputOptions::for_path(name).map(|options| (options.format(), options.compression()));
    assert_eq!(suggested("a.b/graph.PB"), Some((Format::Binary, Compression::None)));
    assert_eq!(suggested("graph.pbtxt.gz"), Some((Format::Text, Compression::Gzip)));
    assert_eq!(suggested("train.jsonl.zz"), Some((Format::JsonLines, Compression::Zlib)));
    assert_eq!(suggested("train-00001-of-00008.gz"), Some((Format::TfRecord, Compression::Gzip)));
    assert_eq!(suggested("train.tfrecord.gz-00001-of-00008"), Some((Format::TfRecord, Compression::Gzip)));
    assert_eq!(suggested("events.out.tfevents.17.host"), Some((Format::TfRecord, Compression::None)));
    assert_eq!(suggested("notes"), None);
}

//! What the fuzz targets share: the types, and what must hold for any message that was accepted.

use std::io::{self, Cursor};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use tfreflect::storage::{Metadata, ReadSeek, Storage};
use tfreflect::{Document, ErrorKind, Limits, MessageType, Schema, json, text};

/// Small enough that whatever stays within them is quick.
pub const LIMITS: Limits = Limits::new().with_max_expansion(1 << 20);

/// Splits an input into records, for the targets that need several.
pub const RECORD_SEPARATOR: u8 = 0xfe;

pub static TEST_DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/tests.binpb"));
pub static TENSORFLOW: LazyLock<Schema> = LazyLock::new(|| Schema::tensorflow().with_limits(LIMITS));

pub static TYPES: LazyLock<Vec<MessageType>> = LazyLock::new(|| {
    let tests = Schema::from_descriptor_set(TEST_DESCRIPTORS).unwrap().with_limits(LIMITS);
    let ours =
        ["text.Sample", "json.All", "google.protobuf.Value", "google.protobuf.Any"].map(|name| tests.message(name));
    let real = ["GraphDef", "AttrValue", "TensorProto", "Example"].map(|name| TENSORFLOW.message(name));
    ours.into_iter().chain(real).map(Result::unwrap).collect()
});

/// The first byte chooses the type.
pub fn typed(input: &[u8]) -> Option<(&'static MessageType, &[u8])> {
    let (&choice, rest) = input.split_first()?;
    Some((&TYPES[usize::from(choice) % TYPES.len()], rest))
}

/// An error must be safe to show on a terminal.
pub fn accepted<T>(result: tfreflect::Result<T>) -> Option<T> {
    result.inspect_err(|error| assert!(!error.to_string().contains(|c: char| c.is_control() && c != '\n'))).ok()
}

/// Each format gives the message back, unless its printer said that it would not.
pub fn check_round_trips(document: &Document) {
    let (ty, view) = (document.message_type(), document.view());
    let binary = view.encode();
    let again = Document::parse(&ty, binary.clone()).unwrap();
    assert_eq!(&again, document);
    assert_eq!(again.view().encode(), binary);

    match view.to_message() {
        Ok(message) => assert_eq!(message.view(), view),
        Err(error) => assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}"),
    }

    let mut printed = Vec::new();
    let options = text::PrintOptions::new().with_single_line(binary.len().is_multiple_of(2));
    if options.write(view, &mut printed).unwrap().is_empty() {
        assert_eq!(&Document::parse_text(&ty, &printed).unwrap(), document);
    }

    // Unpacking an Any puts its bytes in order, so these two are held to printing the same again.
    check_prints_the_same(
        document,
        |document, out| options.with_expand_any(true).write(document.view(), out),
        |printed| Document::parse_text(&ty, printed),
    );
    let json_options = json::PrintOptions::new().with_proto_names(binary.len().is_multiple_of(3));
    check_prints_the_same(
        document,
        |document, out| json_options.write(document.view(), out),
        |printed| Document::parse_json(&ty, printed),
    );
}

fn check_prints_the_same(
    document: &Document,
    print: impl Fn(&Document, &mut Vec<u8>) -> tfreflect::Result<tfreflect::Remarks>,
    parse: impl Fn(&[u8]) -> tfreflect::Result<Document>,
) {
    let (mut first, mut second) = (Vec::new(), Vec::new());
    if accepted(print(document, &mut first)).is_some_and(|remarks| remarks.is_empty()) {
        let again = parse(&first).unwrap();
        let _ = print(&again, &mut second).unwrap();
        let first = String::from_utf8(first).unwrap();
        assert_eq!(first.as_bytes(), second);
        if !first.contains('/') {
            assert_eq!(&again, document, "{first}");
        }
    }
}

/// The checksum of TFRecords and of checkpoints' blocks.
pub fn masked_crc(bytes: &[u8]) -> [u8; 4] {
    let crc = crc_fast::checksum(crc_fast::CrcAlgorithm::Crc32Iscsi, bytes) as u32;
    crc.rotate_right(15).wrapping_add(0xa282_ead8).to_le_bytes()
}

/// Has these bytes at every path.
pub struct OneFile(pub Vec<u8>);

impl Storage for OneFile {
    fn metadata(&self, _: &Path) -> io::Result<Metadata> {
        Ok(Metadata::file(self.0.len() as u64))
    }

    fn list(&self, _: &Path) -> io::Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    fn open(&self, _: &Path) -> io::Result<Box<dyn ReadSeek>> {
        Ok(Box::new(Cursor::new(self.0.clone())))
    }
}

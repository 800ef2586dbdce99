//! Schemas from Python wheels and packages. protoc wrote the module in the fixture's wheel.

use std::io::Read;

use tfreflect::{ErrorKind, Schema};

use super::folder;
use crate::support::fixture;

const WHEEL: &str = "schema/acme-1.0-py3-none-any.whl";
/// `b.proto`, with `message B {}`, as protoc 3.6 spelt it for Python 2.
const OLD_MODULE: &str = r#"DESCRIPTOR = _descriptor.FileDescriptor(
  name='b.proto',
  serialized_pb=_b('\n\x07\x62.proto\"\x03\n\x01\x42')
)"#;

fn module() -> String {
    let mut wheel = zip::ZipArchive::new(std::fs::File::open(fixture(WHEEL)).unwrap()).unwrap();
    let mut text = String::new();
    wheel.by_name("acme/run_pb2.py").unwrap().read_to_string(&mut text).unwrap();
    text
}

#[test]
fn a_wheel_a_folder_and_a_module_give_the_same_types() {
    let package = folder(&[("acme/run_pb2.py", &module()), ("acme/alias_pb2.py", "from acme.run_pb2 import *")]);
    for path in [fixture(WHEEL), package.path().to_owned(), package.path().join("acme/run_pb2.py")] {
        let (joined, remarks) = Schema::tensorflow().join_paths([&path]).unwrap();
        assert!(remarks.is_empty(), "{remarks:?}");
        for schema in [joined, Schema::from_paths([&path]).unwrap()] {
            let run = schema.message("acme.Run").unwrap();
            assert_eq!(run.field("metrics").unwrap().type_name(), "map<string, tensorflow.TensorProto>");
        }
    }
}

#[test]
fn old_and_reformatted_modules_are_read() {
    let reformatted = "DESCRIPTOR = pool.AddSerializedFile(\r\n    b'\\n\\7b.pr'\r\n    b\"oto\\\"\\003\\n\\1B\"\r\n)";
    for text in [OLD_MODULE, reformatted] {
        let schema = Schema::from_paths([folder(&[("b_pb2.py", text)])]).unwrap();
        assert_eq!(schema.message("B").unwrap().file_name(), "b.proto");
    }
}

#[test]
fn one_module_that_cannot_be_loaded_does_not_sink_the_rest() {
    let lacks_import = r"AddSerializedFile(b'\n\x07c.proto\x1a\x07x.proto')";
    let follows = r"AddSerializedFile(b'\n\x07d.proto\x1a\x07c.proto')";
    let clashes = r#"AddSerializedFile(b'\n\x07e.proto"\x03\n\x01B')"#;
    let package =
        folder(&[("b_pb2.py", OLD_MODULE), ("c_pb2.py", lacks_import), ("d_pb2.py", follows), ("e_pb2.py", clashes)]);
    let base = Schema::tensorflow().subset(["google/protobuf/any.proto"]).unwrap();
    let (schema, remarks) = base.join_paths([&package]).unwrap();
    assert_eq!(schema.files().count(), 2);
    assert_eq!(schema.message("B").unwrap().file_name(), "b.proto");
    let expected =
        ["c.proto: it imports x.proto, which is missing", "d.proto: it imports c.proto", "e.proto: name 'B'"];
    assert_eq!(remarks.len(), expected.len());
    for (remark, expected) in remarks.iter().zip(expected) {
        assert!(remark.text().starts_with("left out ") && remark.text().contains(expected), "{remark}");
    }
    // With no remarks to say so, or nothing left, it is an error.
    assert!(Schema::from_paths([&package]).unwrap_err().file().unwrap().ends_with("c_pb2.py"));
    assert!(base.join_paths([package.path().join("c_pb2.py")]).is_err());
}

#[test]
#[cfg(feature = "compiler")]
fn modules_stand_in_for_broken_sources_only_where_pip_installed_them() {
    let with = |source, marker| folder(&[("p/b.proto", source), ("p/b_pb2.py", OLD_MODULE), (marker, "")]);
    let load = |root: tempfile::TempDir| Schema::from_paths([root.path().join("p")]);
    assert!(load(with("message Newer {}", "p-1.dist-info/RECORD")).unwrap().message("Newer").is_ok());
    assert!(load(with("message {", "p-1.dist-info/RECORD")).unwrap().message("B").is_ok());
    assert!(load(with("message {", "README")).unwrap_err().file().unwrap().ends_with("b.proto"));
}

#[test]
fn damage_is_named() {
    let cut = folder(&[("b_pb2.py", "\nx = AddSerializedFile(b'\\n\\x07b.pr")]);
    let error = Schema::from_paths([&cut]).unwrap_err();
    assert!(error.file().unwrap().ends_with("b_pb2.py") && error.reason().contains("cut off"), "{error}");
    assert_eq!(error.line_column(), Some((2, 23)));

    let wheel = std::fs::read(fixture(WHEEL)).unwrap();
    std::fs::write(cut.path().join("half.whl"), &wheel[..wheel.len() / 2]).unwrap();
    let error = Schema::from_paths([cut.path().join("half.whl")]).unwrap_err();
    assert!(error.kind() == ErrorKind::Schema && error.reason().starts_with("the wheel cannot be read"), "{error}");
}

//! `.proto` sources: compiled, joined to the embedded schema, and printed back.

use tfreflect::{Document, Result, Schema};

use super::folder;
use crate::support::fixture;

fn joined(files: &[(&str, &str)]) -> Result<(Schema, Vec<String>)> {
    let (schema, remarks) = Schema::tensorflow().join_paths([folder(files)])?;
    Ok((schema, remarks.iter().map(ToString::to_string).collect()))
}

#[test]
fn a_users_types_join_the_embedded_ones_in_any_too() {
    let (schema, remarks) = Schema::tensorflow().join_paths([fixture("schema/acme/acme/run.proto")]).unwrap();
    assert!(remarks.is_empty());
    assert_eq!(schema.messages().count(), Schema::tensorflow().messages().count() + 1);
    let text =
        r#"any_list { value { [type.googleapis.com/acme.Run] { metrics { key: "loss" value { float_val: 1 } } } } }"#;
    let document = Document::parse_text(&schema.message("CollectionDef").unwrap(), text).unwrap();
    assert!(document.view().to_json().unwrap().contains(r#""metrics":{"loss":{"floatVal":[1"#));
    let source = std::fs::read_to_string(fixture("schema/acme/acme/run.proto")).unwrap().replace("\r\n", "\n");
    assert_eq!(schema.symbol("run.proto").unwrap().source(), source);
}

#[test]
fn alone_they_bring_only_what_they_import() {
    let schema = Schema::from_paths([fixture("schema/acme")]).unwrap();
    assert!(schema.message("TensorProto").is_ok() && schema.message("GraphDef").is_err());
}

#[test]
fn a_set_may_lack_tensorflows_files_only_if_it_joins() {
    let whole = Schema::from_paths([fixture("schema/acme")]).unwrap();
    let file = vec![whole.pool().get_file_by_name("acme/run.proto").unwrap().file_descriptor_proto().clone()];
    let set = prost::Message::encode_to_vec(&prost_types::FileDescriptorSet { file });
    assert!(Schema::tensorflow().join_descriptor_set(&set).unwrap().0.message("Run").is_ok());
    let error = Schema::from_descriptor_set(&set).unwrap_err();
    assert_eq!(
        error.reason(),
        "acme/run.proto:5:1: it imports tensorflow/core/framework/tensor.proto, which is missing"
    );
}

#[test]
fn a_users_file_replaces_the_embedded_one_of_its_path() {
    let versions = "syntax = 'proto3'; package tensorflow; message VersionDef { string mine = 9; }";
    let files = folder(&[("tensorflow/core/framework/versions.proto", versions)]);
    for path in ["", "tensorflow/core/framework", "tensorflow/core/framework/versions.proto"] {
        let (schema, remarks) = Schema::tensorflow().join_paths([files.path().join(path)]).unwrap();
        assert!(remarks.is_empty(), "{remarks:?}");
        assert!(Document::parse_text(&schema.message("GraphDef").unwrap(), "versions { mine: 'x' }").is_ok());
    }
}

#[test]
fn embedded_files_that_no_longer_fit_are_left_out() {
    let (schema, remarks) = joined(&[("tensorflow/core/example/feature.proto", "syntax = 'proto3';")]).unwrap();
    assert!(schema.message(".tensorflow.Example").is_err() && schema.message("GraphDef").is_ok());
    assert!(remarks[0].contains("tensorflow/core/example/example.proto does not fit"), "{remarks:?}");
}

#[test]
fn a_users_name_wins_and_takes_out_what_clashes() {
    let mine = ("mine.proto", "syntax = 'proto3'; package tensorflow; message Feature { int32 mine = 1; }");
    let (schema, remarks) = joined(&[mine]).unwrap();
    assert_eq!(schema.message("Feature").unwrap().file_name(), "mine.proto");
    assert!(schema.message(".tensorflow.Example").is_err() && schema.message("GraphDef").is_ok());
    assert!(remarks[0].contains("both declare `tensorflow.Feature`"), "{remarks:?}");

    let user = ("user.proto", "syntax = 'proto3'; import 'tensorflow/core/example/example.proto';");
    let error = joined(&[mine, user]).unwrap_err();
    assert!(error.file().unwrap().ends_with("user.proto") && error.reason().contains("is left out because"), "{error}");
}

#[test]
fn imports_are_found_above_the_file() {
    let files = folder(&[
        ("root/a/one.proto", "syntax = 'proto3'; import 'b/two.proto'; message One { Two two = 1; }"),
        ("root/b/two.proto", "syntax = 'proto3'; message Two {}"),
    ]);
    for paths in [&["root/a/one.proto"][..], &["root/b/two.proto", "root/a/one.proto"], &[""], &["root/a", "root/b"]] {
        let schema = Schema::from_paths(paths.iter().map(|path| files.path().join(path))).unwrap();
        let names: Vec<String> = schema.messages().map(|ty| ty.file_name().to_owned()).collect();
        assert_eq!(names, ["b/two.proto", "a/one.proto"], "{paths:?}");
    }
}

#[test]
fn public_imports_pass_through_several_files() {
    let schema = Schema::from_paths([folder(&[
        ("a.proto", "syntax = 'proto3'; import 'b.proto'; message A { D d = 1; }"),
        ("b.proto", "syntax = 'proto3'; import public 'c.proto';"),
        ("c.proto", "syntax = 'proto3'; import public 'd.proto';"),
        ("d.proto", "syntax = 'proto3'; message D {}"),
    ])]);
    assert_eq!(schema.unwrap().message("A").unwrap().field("d").unwrap().type_name(), "D");
}

#[test]
fn errors_name_the_file_and_the_place() {
    let deep = "message M {".repeat(100_000);
    let deep_option = format!("option (x) = {}", "{ a < b ".repeat(100_000));
    for (source, reason, place) in [
        ("syntax = 'proto3';\nmessage M { int32 a = ; }", "expected", Some((2, 23))),
        ("syntax = 'proto3';\nmessage M {\n  Absent a = 1;\n}", "Absent", Some((3, 3))),
        ("syntax = 'proto3'; import 'absent.proto';", "imports absent.proto, which is missing", Some((1, 20))),
        ("syntax = 'proto3'; message M { message E { option map_entry = true; } }", "is a map entry", Some((1, 32))),
        ("// {\nedition = '2023';", "editions", Some((2, 1))),
        (&deep, "nests more than 64 deep", Some((1, 715))),
        (&deep_option, "nests more than 64 deep", Some((1, 270))),
    ] {
        let error = Schema::from_paths([folder(&[("bad.proto", source)])]).unwrap_err();
        assert!(error.file().unwrap().ends_with("bad.proto") && error.reason().contains(reason), "{error}");
        assert_eq!(error.line_column(), place, "{error}");
    }
    assert!(Schema::from_paths([folder(&[])]).unwrap_err().reason().contains("no .proto files"));
}

#[test]
fn printed_sources_compile_to_the_same_descriptors() {
    let (schema, out) = (Schema::from_descriptor_set(super::kitchen_set()).unwrap(), folder(&[]));
    assert!(schema.write_protos(&out).unwrap().is_empty());
    let again = Schema::from_paths([&out]).unwrap();
    let file_type = schema.message("FileDescriptorProto").unwrap();
    let as_text = |file| Document::parse(&file_type, file).unwrap().to_string();
    for name in ["Sink", "Known", "Rule", "Struct"] {
        let [before, after] = [&schema, &again].map(|schema| schema.message(name).unwrap().packed_file_descriptor());
        assert_eq!(as_text(before), as_text(after), "{name}");
    }
}

#[test]
fn an_extension_range_of_one_number_may_have_options() {
    let source = "import 'google/protobuf/descriptor.proto';
        extend google.protobuf.ExtensionRangeOptions { optional int32 x = 1000; }
        message M { extensions 5[(x) = 1]; optional int32 extensions = 1 [default = 2]; }";
    let schema = Schema::from_paths([folder(&[("m.proto", source)])]).unwrap();
    let printed = "message M {\n  optional int32 extensions = 1 [default = 2];\n\n  extensions 5 [(x) = 1];\n}\n";
    assert_eq!(schema.symbol("M").unwrap().source(), printed);
}

#[test]
fn comments_cannot_drive_a_terminal() {
    let schema = Schema::from_paths([folder(&[("c.proto", "/* a\u{1b}[2J\n b */ message M {}")])]).unwrap();
    assert_eq!(schema.symbol("M").unwrap().source(), "// a\\u{1b}[2J\n//b\nmessage M {}\n");
}

#[test]
fn an_option_without_a_declaration_is_reported() {
    // A file named `a.proto` whose options hold field 50001.
    let schema = Schema::from_descriptor_set(b"\n\x0f\n\x07a.proto\x42\x04\x88\xb5\x18\x01").unwrap();
    let remarks = schema.write_protos(folder(&[])).unwrap();
    assert!(remarks.iter().any(|remark| remark.text().contains("leaves out option 50001")), "{remarks:?}");
}

#[cfg(unix)]
#[test]
fn a_folder_is_walked_through_links_once_and_without_what_is_hidden() {
    use std::os::unix::fs::symlink;

    let outside = folder(&[("b.proto", "message B {}")]);
    let root = folder(&[("a.proto", "message A {}"), (".git/c.proto", "message C {}"), (".d.proto", "not a source")]);
    for name in ["linked", "linked_again"] {
        symlink(outside.path(), root.path().join(name)).unwrap();
    }
    symlink(root.path(), root.path().join("circle")).unwrap();
    symlink("nowhere", root.path().join("dangling")).unwrap();
    let schema = Schema::from_paths([root.path()]).unwrap();
    let mut names = Vec::from_iter(schema.messages().map(|ty| ty.full_name().to_owned()));
    names.sort();
    assert_eq!(names, ["A", "B"]);

    symlink("nowhere", root.path().join("dangling.proto")).unwrap();
    let error = Schema::from_paths([root.path()]).unwrap_err();
    assert_eq!(error.kind(), tfreflect::ErrorKind::Io(std::io::ErrorKind::NotFound));
    assert!(error.to_string().contains("dangling.proto"), "{error}");
}

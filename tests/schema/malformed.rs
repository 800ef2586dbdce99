//! Descriptor sets that protoc would never write.

use prost::Message as _;
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet};
use tfreflect::schema::SymbolKind;
use tfreflect::{Document, ErrorKind, Message, Schema};

const SOURCE: &str = r#"
    syntax = "proto2";
    package p;
    message M {
      map<string, int32> counts = 1;
      oneof choice { int32 a = 2; E b = 3; }
      optional bytes raw = 4 [default = "\001"];
      repeated group G = 5 { required M m = 1; }
      extensions 100 to 199;
      reserved 9;
    }
    enum E { X = 1; }
    extend M { optional int32 one = 100; optional int32 two = 101; }
    service S { rpc Call(M) returns (M); }
"#;

fn sound() -> FileDescriptorProto {
    let mut pool = prost_reflect::DescriptorPool::new();
    pool.add_file_descriptor_proto(protox::file::File::from_source("m.proto", SOURCE).unwrap().into()).unwrap();
    FileDescriptorProto { source_code_info: None, ..pool.file_descriptor_protos().next().unwrap().clone() }
}

fn encoded(file: Vec<FileDescriptorProto>) -> Vec<u8> {
    FileDescriptorSet { file }.encode_to_vec()
}

fn field(file: &mut FileDescriptorProto, index: usize) -> &mut FieldDescriptorProto {
    &mut file.message_type[0].field[index]
}

fn entry(file: &mut FileDescriptorProto) -> &mut DescriptorProto {
    &mut file.message_type[0].nested_type[0]
}

#[test]
fn each_fault_is_an_error_that_names_the_file() {
    type Damage = fn(&mut FileDescriptorProto);
    let cases: &[(Damage, &str)] = &[
        (|f| f.syntax = Some("proto4".into()), "`proto4` is not a known syntax"),
        (|f| f.syntax = Some("editions".into()), "an edition other than"),
        (|f| f.syntax = Some("proto3".into()), "has extension ranges in proto3"),
        (|f| f.dependency.push("absent.proto".into()), "imports absent.proto, which is missing"),
        (|f| f.dependency.push("m.proto".into()), "leads back to it"),
        (|f| f.public_dependency.push(-1), "import"),
        (|f| f.package = Some("a..b".into()), "is not a valid name"),
        (|f| f.message_type[0].reserved_name.push("raw".into()), "`p.M.raw` has a name that is reserved"),
        (|f| field(f, 3).options.get_or_insert_default().packed = Some(true), "`p.M.raw` is packed, but"),
        (|f| entry(f).field.truncate(1), "`p.M.CountsEntry` is a map entry"),
        (|f| entry(f).field[1].number = Some(3), "`p.M.CountsEntry` is a map entry"),
        (|f| entry(f).field[1].set_label(Label::Repeated), "`p.M.CountsEntry` is a map entry"),
        (|f| entry(f).field[0].set_type(Type::Double), "whose key is not"),
        (|f| field(f, 0).set_label(Label::Optional), "`p.M.counts` has a map entry as its type"),
        (|f| field(f, 1).oneof_index = Some(7), "`p.M.a` is in a oneof that does not exist"),
        (|f| field(f, 1).oneof_index = Some(-1), "`p.M.a` is in a oneof that does not exist"),
        (|f| field(f, 1).set_label(Label::Repeated), "`p.M.choice` has a repeated"),
        (|f| field(f, 1).name = Some("a\"\u{1b}".into()), "is not a valid name"),
        (|f| field(f, 1).number = Some(3), "number '3' is already used"),
        (|f| field(f, 1).number = Some(0), "invalid field number"),
        (|f| field(f, 1).r#type = Some(99), "has a type that does not exist"),
        (|f| field(f, 1).r#type = None, "`p.M.a` has no type"),
        (|f| field(f, 2).type_name = Some(".p.Absent".into()), "p.Absent"),
        (|f| field(f, 2).set_type(Type::Group), "is a group, but its type is an enum"),
        (|f| field(f, 3).proto3_optional = Some(true), "is `optional` without its oneof"),
        (|f| field(f, 3).default_value = Some("\\777".into()), "invalid escape"),
        (|f| field(f, 3).default_value = Some("\\x1é".into()), "invalid escape"),
        (|f| field(f, 4).type_name = Some(".p.M".into()), "is a group whose type is declared elsewhere"),
        (|f| f.message_type[0].reserved_range[0].end = Some(i32::MIN), "invalid range"),
        (|f| f.enum_type[0].value.clear(), "enum"),
        (|f| f.extension[1].number = Some(100), "has the number of another extension"),
        (|f| f.extension[1].oneof_index = Some(0), "is an extension in a oneof"),
        (|f| f.options.get_or_insert_default().uninterpreted_option.push(Default::default()), "never compiled"),
    ];
    Schema::from_descriptor_set(encoded(vec![sound()])).unwrap();
    for (damage, expected) in cases {
        let mut file = sound();
        damage(&mut file);
        let error = Schema::from_descriptor_set(encoded(vec![file])).expect_err(expected);
        assert_eq!(error.kind(), ErrorKind::Schema);
        assert!(error.reason().starts_with("m.proto: ") && error.reason().contains(expected), "{expected}: {error}");
    }
}

#[test]
fn a_set_with_source_information_gives_the_line() {
    let mut file: FileDescriptorProto = protox::file::File::from_source("m.proto", SOURCE).unwrap().into();
    field(&mut file, 3).default_value = Some("\\777".into());
    let error = Schema::from_descriptor_set(encoded(vec![file])).unwrap_err();
    assert_eq!(error.reason(), "m.proto:7:7: `p.M.raw` has a default with an invalid escape");
}

#[test]
fn what_is_not_a_set_says_so() {
    for bytes in [&b""[..], b"syntax = \"proto3\";", b"\n\x00"] {
        assert!(Schema::from_descriptor_set(bytes).unwrap_err().reason().starts_with("not a descriptor set"));
    }
}

#[test]
fn files_may_come_in_any_order_and_twice() {
    let user =
        FileDescriptorProto { name: Some("u.proto".into()), dependency: vec!["m.proto".into()], ..Default::default() };
    assert!(Schema::from_descriptor_set(encoded(vec![user, sound(), sound()])).unwrap().message("p.M").is_ok());
    let rival = FileDescriptorProto { package: Some("q".into()), ..sound() };
    let error = Schema::from_descriptor_set(encoded(vec![sound(), rival])).unwrap_err();
    assert!(error.reason().contains("different file is also named m.proto"), "{error}");
}

#[test]
fn public_imports_cannot_take_for_ever() {
    let file = |n: i32| FileDescriptorProto {
        name: Some(format!("{n}.proto")),
        dependency: (0..n).map(|earlier| format!("{earlier}.proto")).collect(),
        public_dependency: (0..n).collect(),
        ..Default::default()
    };
    let error = Schema::from_descriptor_set(encoded((0..64).map(file).collect())).unwrap_err();
    assert!(error.reason().contains("chains of public imports"), "{error}");
}

#[test]
fn a_file_name_cannot_lead_out_of_the_export() {
    let out = tempfile::tempdir().unwrap();
    for name in ["../m.proto".to_owned(), format!("{}/m.proto", out.path().display()), "m.sh".to_owned()] {
        let schema = Schema::from_descriptor_set(encoded(vec![FileDescriptorProto { name: Some(name), ..sound() }]));
        assert_eq!(schema.unwrap().write_protos(out.path().join("inner")).unwrap_err().kind(), ErrorKind::Unsupported);
    }
    assert_eq!(std::fs::read_dir(&out).unwrap().count(), 0);
}

#[test]
fn whatever_loads_after_random_damage_can_be_used() {
    let editions = std::fs::read(crate::support::fixture("schema/editions.binpb")).unwrap();
    let editions =
        [std::fs::read(crate::support::fixture("schema/editions-neither.binpb")).unwrap(), editions].concat();
    let (sets, mut random, mut loaded) = ([encoded(vec![sound()]), editions], fastrand::Rng::with_seed(5), 0);
    for round in 0..2000 {
        let mut set = sets[usize::from(round % 8 == 0)].clone();
        for _ in 0..random.usize(1..3) {
            let at = random.usize(..set.len().min(800));
            set[at] = if random.bool() { random.u8(..20) } else { set[at] ^ 1 << random.u8(..8) };
        }
        let schema = match Schema::from_descriptor_set(&set) {
            Ok(schema) => schema,
            Err(error) => {
                assert!(!error.reason().contains("cannot load"), "prost-reflect panicked in round {round}");
                continue;
            }
        };
        loaded += 1;
        super::assert_tables_agree_with_pool(&schema);
        assert!(schema.list(SymbolKind::File, "").unwrap().iter().all(|file| !file.source().is_empty()));
        for ty in schema.messages() {
            assert!(!ty.packed_descriptor().is_empty());
            let message = Message::random(&ty, round).unwrap();
            assert_eq!(Document::parse(&ty, message.encode()).unwrap().view(), message.view(), "round {round}");
        }
    }
    assert!(loaded > 50, "{loaded}");
}

//! A walk through `ResourceHandleProto` as a user of proto-lens would take it. TensorFlow wrote the expected bytes.

use std::collections::HashSet;

use prost::Message as _;
use prost_types::{DescriptorProto, FileDescriptorProto};
use tfreflect::{EnumValue, FieldPath, Message, Result, Text, UnknownField, UnknownValue, View};

use super::fixture_bytes;
use crate::support::{hex, ty};

fn handle() -> Result<Message> {
    let mut matrix = Message::new(&ty("ResourceHandleProto.DtypeAndShape"));
    matrix.set("dtype", "DT_FLOAT")?;
    matrix.set("shape", Text("dim { size: 3 } dim { size: -1 }"))?;
    let mut scalar = Message::new(&matrix.message_type());
    scalar.set("dtype", 9)?;

    let ty = ty("ResourceHandleProto");
    let mut handle = Message::new(&ty);
    handle.set("device", "/job:worker/device:GPU:0")?;
    handle.set(ty.field("container")?, "localhost")?;
    handle.set(3, "weights")?;
    handle.set("hashCode", (1u64 << 63) + 42)?;
    handle.set("maybeTypeName", "N10tensorflow3VarE")?;
    handle.set("dtypesAndShapes", vec![matrix, scalar])?;
    Ok(handle)
}

#[test]
fn names_and_fields() -> Result<()> {
    let ty = ty("ResourceHandleProto");
    assert_eq!(ty.full_name(), "tensorflow.ResourceHandleProto");
    let by_tag: Vec<_> = ty.fields_by_tag().map(|(tag, field)| format!("{tag} {}", field.name())).collect();
    assert_eq!(
        by_tag,
        ["1 device", "2 container", "3 name", "4 hash_code", "5 maybe_type_name", "6 dtypes_and_shapes"]
    );
    let by_name: Vec<_> = ty.fields_by_text_format_name().map(|(_, field)| field.number()).collect();
    assert_eq!(by_name, [2, 1, 6, 4, 5, 3]);
    let nested = ty.field("dtypesAndShapes")?.message_type().unwrap();
    assert_eq!(nested.full_name(), "tensorflow.ResourceHandleProto.DtypeAndShape");
    Ok(())
}

#[test]
fn packed_descriptors() {
    let ty = ty("DtypeAndShape");
    let descriptor = DescriptorProto::decode(&ty.packed_descriptor()[..]).unwrap();
    assert_eq!((descriptor.name(), descriptor.field[1].name()), ("DtypeAndShape", "shape"));
    let file = FileDescriptorProto::decode(&ty.packed_file_descriptor()[..]).unwrap();
    assert_eq!(file.name(), "tensorflow/core/framework/resource_handle.proto");
}

#[test]
fn the_default_message() -> Result<()> {
    let empty = Message::new(&ty("ResourceHandleProto"));
    assert_eq!(empty.encode(), b"");
    assert_eq!(Message::decode(&empty.message_type(), Vec::new())?, empty);
    assert_eq!((empty.get::<&str>("device")?, empty.get::<u64>("hashCode")?), ("", 0));
    Ok(())
}

#[test]
fn builds_what_tensorflow_writes() -> Result<()> {
    assert_eq!(hex(&handle()?.encode()), hex(&fixture_bytes("resource_handle.pb")));
    let mut tensor = Message::new(&ty("TensorProto"));
    tensor.set("dtype", Text("DT_RESOURCE"))?;
    tensor.push("resourceHandleVal", handle()?)?;
    assert_eq!(hex(&tensor.encode()), hex(&fixture_bytes("resource_tensor.pb")));
    Ok(())
}

#[test]
fn reads_what_tensorflow_writes() -> Result<()> {
    let tensor = Message::decode(&ty("TensorProto"), fixture_bytes("resource_tensor.pb"))?;
    let [found] = &tensor.vec::<Message>("resourceHandleVal")?[..] else { panic!("one handle") };
    assert_eq!(*found, handle()?);
    assert_eq!(found.get::<&str>("container")?, "localhost");
    assert_eq!(found.get::<String>("maybeTypeName")?, "N10tensorflow3VarE");
    assert_eq!(found.get::<u64>(4)?, 9_223_372_036_854_775_850);
    assert_eq!(found.vec::<&str>("dtypesAndShapes[*].dtype")?, ["DT_FLOAT", "DT_INT64"]);
    assert_eq!(found.vec::<i64>("dtypesAndShapes[0].shape.dim[*].size")?, [3, -1]);
    Ok(())
}

#[test]
fn lenses_modify_and_clear() -> Result<()> {
    let mut handle = handle()?;
    handle.modify("name", |name: String| name + "/Adam")?;
    assert_eq!(handle.get::<&str>("name")?, "weights/Adam");
    assert_eq!(handle.clear("name")?, 1);
    assert!(!handle.has("name")?);
    Ok(())
}

#[test]
fn maybe_both_ways() -> Result<()> {
    let mut entry: Message = handle()?.get("dtypesAndShapes[1]")?;
    assert_eq!(entry.maybe::<View>("shape")?, None);
    assert!(entry.get::<View>("shape")?.is_empty());
    entry.set("shape", Some(Message::new(&ty("TensorShapeProto"))))?;
    assert_eq!(hex(&entry.encode()), "08091200");
    entry.set("shape", None::<Message>)?;
    assert_eq!(hex(&entry.encode()), "0809");
    Ok(())
}

#[test]
fn enums_keep_numbers_that_have_no_name() -> Result<()> {
    let mut entry = Message::new(&ty("DtypeAndShape"));
    entry.set("dtype", 777)?;
    let entry = Message::decode(&entry.message_type(), entry.encode())?;
    let dtype: EnumValue = entry.get("dtype")?;
    assert_eq!((dtype.number(), dtype.name()), (777, None));
    assert_eq!(dtype.enum_type().value_named("DT_RESOURCE")?.number(), 20);
    Ok(())
}

#[test]
fn one_path_works_on_every_type_with_the_field() -> Result<()> {
    let name = FieldPath::parse("name")?;
    assert_eq!(handle()?.get::<&str>(&name)?, "weights");
    assert_eq!(super::message("OpDef", "name: 'Mul'").get::<&str>(&name)?, "Mul");
    assert!(Message::new(&ty("GradientDef")).get::<&str>(&name).is_err());
    Ok(())
}

#[test]
fn unknown_fields() -> Result<()> {
    let mut handle = Message::new(&ty("ResourceHandleProto"));
    handle.push_unknown_field(UnknownField::new(100, UnknownValue::Varint(1))?)?;
    handle.push_unknown_field(UnknownField::new(99, UnknownValue::Bytes(b"x".into()))?)?;
    let read: Vec<_> = handle.unknown_fields().map(|field| (field.number(), field.wire_type())).collect();
    assert_eq!(read, [(99, 2), (100, 0)]);
    assert_eq!(hex(&handle.encode()), "9a060178a00601");

    handle.set_unknown_fields([UnknownField::new(99, UnknownValue::Fixed32(7))?])?;
    assert_eq!(hex(&handle.encode()), "9d0607000000");

    let mut tensor = Message::new(&ty("TensorProto"));
    tensor.push("resourceHandleVal", &handle)?;
    assert_eq!(hex(&tensor.encode()), "72069d0607000000");
    assert_eq!(tensor.discard_unknown_fields(), 1);
    assert_eq!(hex(&tensor.encode()), "7200");
    Ok(())
}

#[test]
fn delimited() -> Result<()> {
    let (handle, bytes) = (handle()?, fixture_bytes("resource_handle.pb"));
    assert_eq!(handle.encode_delimited(), [&[bytes.len() as u8], &bytes[..]].concat());
    let stream = [handle.encode_delimited(), vec![0], vec![5, 1]].concat();
    let (mut rest, ty) = (&stream[..], handle.message_type());
    assert_eq!(Message::decode_delimited(&ty, &mut rest)?, handle);
    assert_eq!(Message::decode_delimited(&ty, &mut rest)?, Message::new(&ty));
    assert_eq!(Message::decode_delimited(&ty, &mut rest).unwrap_err().kind(), tfreflect::ErrorKind::Truncated);
    assert_eq!(rest, [5, 1]);
    Ok(())
}

#[test]
fn eq_ord_hash_and_show() -> Result<()> {
    let (a, b) =
        (super::message("ResourceHandleProto", "name: 'a'"), super::message("ResourceHandleProto", "name: 'b'"));
    assert!(Message::new(&a.message_type()) < a && a < b);
    #[allow(clippy::mutable_key_type, reason = "a message's caches are no part of its hash")]
    let set = HashSet::from([a.clone(), b, a.clone()]);
    assert_eq!(set.len(), 2);
    assert_eq!(a.to_string(), "name: \"a\"\n");
    assert!(format!("{a:?}").len() < 60);
    Ok(())
}

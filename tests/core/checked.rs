//! What `DynamicMessage` lets through, and the checked layer does not.

use prost_reflect::{DynamicMessage, Value as Dynamic};
use tfreflect::{ErrorKind, Limit, Message, Result, Schema, Text, UnknownField, UnknownValue};

use super::message;
use crate::support::{hex, ty};

#[test]
fn a_wrong_name_names_the_message_and_the_nearest_field() {
    let mut node = Message::new(&ty("NodeDef"));
    let error = node.set("devcie", "x").unwrap_err().to_string();
    assert!(error.contains("tensorflow.NodeDef has no field `devcie`; did you mean `device`?"), "{error}");
    assert_eq!(node.get::<&str>(99).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(node.set(ty("OpDef").field("name").unwrap(), "x").unwrap_err().kind(), ErrorKind::Mismatch);
}

#[test]
fn a_wrong_value_is_refused_and_changes_nothing() {
    let (mut tensor, other) = (Message::new(&ty("TensorProto")), Message::new(&ty("NodeDef")));
    let mode = Schema::tensorflow().enum_type("VariableAggregation").unwrap().value(1);
    let failures = [
        tensor.set("tensor_shape", &other),
        tensor.set("int_val", 1),
        tensor.set("version_number", [1]),
        tensor.set("version_number", 1i64 << 31),
        tensor.set("version_number", 1.0),
        tensor.set("version_number", "1"),
        tensor.set("dtype", mode),
        tensor.push("version_number", 1),
        tensor.push("uint32_val", -1),
        tensor.push("float_val", 1e300),
        tensor.push("float_val", 16_777_217),
        tensor.push("bool_val", 1),
        tensor.set("tensor_shape.dim", [Some(Text("size: 1")), None]),
    ];
    for failure in failures {
        let error = failure.unwrap_err();
        assert!(error.kind() == ErrorKind::Mismatch && error.to_string().contains("Proto."), "{error:?}");
    }
    assert!(tensor.set("dtype", "DT_FLAOT").unwrap_err().to_string().contains("did you mean `DT_FLOAT`?"));
    assert!(tensor.view().is_empty());
    assert!(other.clone().set("name", b"\xff").is_err());
    assert!(Message::new(&super::old()).set("closed", 7).is_err());
}

#[test]
fn reading_is_exact() {
    let tensor = message("TensorProto", "int64_val: [1, 4294967296] double_val: 0.1");
    let error = tensor.vec::<i32>("int64_val").unwrap_err().to_string();
    assert!(
        error.contains("TensorProto.int64_val holds the integer 4294967296, which cannot be read as i32"),
        "{error}"
    );
    assert!(tensor.get::<f32>("double_val[0]").is_err() && tensor.get::<String>("version_number").is_err());
}

#[test]
fn negative_zero_is_set_and_nan_equals_itself() -> Result<()> {
    let mut histogram = Message::new(&ty("HistogramProto"));
    histogram.set("min", -0.0)?;
    assert!(histogram.has("min")? && histogram.view().fields().count() == 1);
    assert_eq!(hex(&histogram.encode()), "090000000000000080");
    histogram.set("max", f64::NAN)?;
    assert_eq!(histogram, histogram.clone());
    Ok(())
}

#[test]
fn equality_is_by_content_even_across_schemas() -> Result<()> {
    let mut touched = message("NodeDef", "name: 'a' input: 'b' attr { key: 'c' }");
    touched.set("name", "")?;
    touched.clear("input[0]")?;
    touched.clear("attr['c']")?;
    assert_eq!(touched, Message::new(&ty("NodeDef")));
    assert_ne!(touched, Message::new(&ty("OpDef")));
    assert_eq!(Message::parse_text(&super::old(), "id: 1")?, Message::parse_text(&super::old(), "id: 1")?);
    assert!(format!("{:?}", Message::new(&ty("AttrValue"))).len() < 40);
    Ok(())
}

#[test]
fn an_unknown_field_cannot_take_a_known_number() -> Result<()> {
    let mut node = message("NodeDef", "name: 'a'");
    assert!(node.push_unknown_field(UnknownField::new(1, UnknownValue::Varint(1))?).is_err());
    assert!(UnknownField::new(0, UnknownValue::Varint(1)).is_err());
    assert!(UnknownField::new(9, UnknownValue::Group(b"\x08".into())).is_err());
    assert_eq!(hex(&node.encode()), "0a0161");
    Ok(())
}

#[test]
fn dynamic_messages_are_checked_on_the_way_in() -> Result<()> {
    let histogram = message("HistogramProto", "min: -0 bucket: [1, 2]");
    assert_eq!(Message::from_dynamic(&histogram.message_type(), histogram.as_dynamic())?, histogram);
    for seed in 0..20 {
        let random = Message::random(&super::old(), seed)?;
        assert_eq!(Message::from_dynamic(&super::old(), &random.clone().into())?, random);
    }

    let node = ty("NodeDef");
    let stranger = Dynamic::Message(DynamicMessage::new(ty("OpDef").descriptor()));
    for (field, value) in
        [("input", Dynamic::String("x".into())), ("experimental_type", stranger), ("name", Dynamic::I32(1))]
    {
        let mut dynamic = DynamicMessage::new(node.descriptor());
        *dynamic.get_field_by_name_mut(field).unwrap() = value;
        assert_eq!(Message::from_dynamic(&node, &dynamic).unwrap_err().location().as_str(), field);
    }

    let full_type = ty("FullTypeDef");
    let deep = (0..101).fold(DynamicMessage::new(full_type.descriptor()), |inner, _| {
        let mut outer = DynamicMessage::new(full_type.descriptor());
        outer.set_field_by_name("args", Dynamic::List(vec![Dynamic::Message(inner)]));
        outer
    });
    assert_eq!(Message::from_dynamic(&full_type, &deep).unwrap_err().kind(), ErrorKind::Limit(Limit::Depth));
    Ok(())
}

#[test]
fn prost_types_convert_both_ways() -> Result<()> {
    let generated = prost_types::Duration { seconds: 3, nanos: 4 };
    let duration = Message::from_prost(&ty("google.protobuf.Duration"), &generated)?;
    assert_eq!(duration.to_string(), "seconds: 3\nnanos: 4\n");
    assert_eq!(duration.view().to_prost::<prost_types::Duration>()?, generated);
    Ok(())
}

/// Holds at compile time.
const _: () = {
    const fn shared<T: Send + Sync>() {}
    use tfreflect::{BoundPath, Document, Error, Field, FieldPath, Match, MessageType, Predicate, Value};
    shared::<(Schema, MessageType, Field, Message, Document, Value, FieldPath, BoundPath, Predicate, Match, Error)>();
};

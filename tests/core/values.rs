//! The Rust values that go into and come out of fields, and paths from parts.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use tfreflect::bytes::{Bytes, BytesMut};
use tfreflect::tf::tensor::{DataType, Tensor};
use tfreflect::{Document, ErrorKind, FieldPath, Message, Result, Text, ToValue};

use super::{document, message};
use crate::support::{ty, unhex};

#[test]
fn bytes_go_in_and_come_out_without_a_copy() -> Result<()> {
    let content = Bytes::from(vec![7; 100_000]);
    let mut node = Message::new(&ty("NodeDef"));
    node.set("attr['value'].tensor.tensor_content", &content)?;
    assert_eq!(node.get::<Bytes>("attr['value'].tensor.tensor_content")?.as_ptr(), content.as_ptr());

    let parsed = Document::parse(&ty("NodeDef"), node.encode())?;
    let shared: Bytes = parsed.get("attr['value'].tensor.tensor_content")?;
    assert_eq!(shared, content);
    assert!(parsed.as_bytes().as_ptr_range().contains(&shared.as_ptr()));
    Ok(())
}

#[test]
fn the_collections_of_std_are_values() -> Result<()> {
    let mut function = Message::new(&ty("FunctionDef"));
    let returns = HashMap::from([("y".to_owned(), Cow::from("a:0")), ("z".to_owned(), Cow::from("b:0".to_owned()))]);
    function.set("ret", &returns)?;
    function.set("signature.control_output", ["a", "b"].iter().map(|name| format!("^{name}")))?;
    function.set("attr['n'].list.i", 1..4)?;
    let text = "ret { key: 'y' value: 'a:0' } ret { key: 'z' value: 'b:0' } signature { control_output: ['^a', '^b'] }
        attr { key: 'n' value { list { i: [1, 2, 3] } } }";
    assert_eq!(function, message("FunctionDef", text));
    assert_eq!(function.get::<HashMap<String, Cow<str>>>("ret")?, returns);
    assert_eq!(function.get::<BTreeMap<&str, &str>>("ret")?, [("y", "a:0"), ("z", "b:0")].into());
    assert_eq!(function.get::<HashMap<i32, &str>>("ret").unwrap_err().kind(), ErrorKind::Mismatch);
    Ok(())
}

#[test]
fn data_types_and_tensors_are_values() -> Result<()> {
    let old = document("AttrValue", "tensor { dtype: DT_INT32 tensor_shape { dim { size: 2 } } int_val: 5 }");
    let tensor: Tensor = old.get("tensor")?;
    let mut node = Message::new(&ty("NodeDef"));
    node.set("attr['dtype'].type", tensor.dtype())?;
    node.set("attr['value'].tensor", &tensor)?;
    assert_eq!(node.get::<&str>("attr['dtype'].type")?, "DT_INT32");
    assert_eq!(node.get::<DataType>("attr['dtype'].type")?, tensor.dtype());
    assert_eq!(node.get::<&[u8]>("attr['value'].tensor.tensor_content")?, [5, 0, 0, 0, 5, 0, 0, 0]);
    assert_eq!(node.set("attr['n'].i", tensor.dtype()).unwrap_err().kind(), ErrorKind::Mismatch);
    Ok(())
}

#[test]
fn borrowed_bytes_parse_and_any_buffer_takes_the_encoding() -> Result<()> {
    let binary = b"\x0a\x01x".to_vec();
    let node = Message::decode_slice(&ty("NodeDef"), &binary)?;
    assert_eq!(Document::parse_slice(&ty("NodeDef"), &binary)?.get::<&str>("name")?, "x");
    let mut buffer = BytesMut::from(&b"!"[..]);
    node.encode_to(&mut buffer)?;
    assert_eq!(&buffer[..], b"!\x0a\x01x");
    assert_eq!(node.encode_to(&mut &mut [0; 2][..]).unwrap_err().kind(), ErrorKind::Mismatch);
    Ok(())
}

/// The expected lists are Python's.
#[test]
fn a_list_given_to_a_slice_replaces_it() -> Result<()> {
    let cases: [(&str, &[&str], &str); 7] = [
        ("1:1", &["p"], "apbc"),
        ("1:", &["p"], "ap"),
        (":2", &["p", "q", "r"], "pqrc"),
        ("-1:0", &["p"], "abpc"),
        ("9:", &["p"], "abcp"),
        ("-9:-2", &["p"], "pbc"),
        ("0:2", &[], "c"),
    ];
    for (slice, new, expected) in cases {
        let mut parsed = document("NodeDef", "input: ['a', 'b', 'c']");
        let mut node = parsed.view().to_message()?;
        assert_eq!(node.set(format!("input[{slice}]"), new)?, 1);
        assert_eq!(parsed.set(format!("input[{slice}]"), new)?, 1);
        assert_eq!(node.vec::<&str>("input")?.concat(), expected);
        assert_eq!(parsed.view(), node.view());
    }
    Ok(())
}

#[test]
fn a_wrong_type_is_an_error_even_if_nothing_matches() {
    let cases: [(&str, &dyn ToValue); 5] = [
        ("attr[*].value.i", &"text"),
        ("input[*]", &1),
        ("input[5:]", &[1]),
        ("..placeholder", &Text("1")),
        ("attr[key == 'T'].value.type", &"DT_NOTHING"),
    ];
    for (path, value) in cases {
        let of_message = message("NodeDef", "").set(path, value).unwrap_err();
        assert_eq!(document("NodeDef", "").set(path, value).unwrap_err().kind(), of_message.kind(), "{path}");
    }
    let mut graph = message("GraphDef", "");
    assert_eq!(graph.push("node[*].input", 1).unwrap_err().kind(), ErrorKind::Mismatch);
    assert_eq!(graph.modify("node[*].name", |number: i64| number).unwrap_err().kind(), ErrorKind::Mismatch);
    assert_eq!(graph.set("node[*].name", "fine").unwrap(), 0);
}

#[test]
fn a_new_feature_blames_the_list_of_its_values_kind() {
    for (value, list) in [(&"s" as &dyn ToValue, "BytesList"), (&1.5, "FloatList"), (&1, "Int64List")] {
        let error = message("Example", "").set("@a", value).unwrap_err().to_string();
        assert!(error.contains(list), "{error}");
    }
}

#[test]
fn any_key_is_a_part_of_a_path_and_a_location_is_a_selector() -> Result<()> {
    for key in [r"a\b", "'", "\"]", "", "é\n\0", "@x.y[0]"] {
        let mut example = Message::new(&ty("Example"));
        let path = FieldPath::root().feature(key);
        example.set(&path, [7, 8])?;
        assert_eq!(example.get::<&str>("features.feature[*].key")?, key);
        assert_eq!(example.vec::<i64>(path.to_string())?, [7, 8]);

        let last =
            FieldPath::root().field("features").field("feature").key(key).field("int64_list").field("value").index(-1);
        let place = last.select(example.view())?[0].location().clone();
        example.set(&place, 9)?;
        assert_eq!(example.get::<i64>(last.to_string())?, 9);
    }
    Ok(())
}

#[test]
fn equal_messages_differ_in_bytes_only_by_the_order_of_unknown_fields() -> Result<()> {
    let [first, second] =
        ["f00101 f80102", "f80102 f00101"].map(|digits| Document::parse(&ty("NodeDef"), unhex(digits)));
    let (first, second) = (first?, second?);
    assert_eq!(first, second);
    assert_eq!(second.encode(), unhex("f80102 f00101"));
    assert_eq!(second.view().to_message()?.encode(), first.encode());
    Ok(())
}

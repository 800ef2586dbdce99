//! To and from `TensorProto`.

use std::borrow::Cow;

use tfreflect::tf::catalog::Catalog;
use tfreflect::tf::tensor::{DataType, Tensor};
use tfreflect::{Document, ErrorKind, Limit, Limits, Message, Schema};

use super::expected::{assert_as_tensorflow_reads, document, parse};
use crate::support::ty;

#[test]
fn every_dtype_in_every_form_reads_as_in_tensorflow_and_is_written_back() {
    let (graph, mut catalog) = (document("GraphDef", "dtypes.pb"), Catalog::new());
    assert!(catalog.add_message(graph.view()).is_empty());
    assert_as_tensorflow_reads("dtypes.pb", &catalog);
    for entry in catalog.entries() {
        let tensor = entry.read().unwrap();
        assert_eq!(Tensor::from_proto(tensor.to_proto(Schema::tensorflow()).unwrap().view()).unwrap(), tensor);
    }
}

#[test]
fn every_dtype_of_the_schema_is_known() {
    for (name, number) in Schema::tensorflow().enum_type("tensorflow.DataType").unwrap().values().skip(1) {
        assert_eq!(DataType::from_number(number).unwrap().number(), number % 100, "{name}");
    }
    assert!([0, 100, 99, -1, i32::MIN].into_iter().all(|number| DataType::from_number(number).is_err()));
}

#[test]
fn a_message_reads_like_a_document() {
    let text = "dtype: DT_FLOAT tensor_shape { dim { size: 3 } } float_val: [-0.0, 2.5]";
    let message = Document::parse_text(&ty("TensorProto"), text).unwrap().view().to_message().unwrap();
    assert_eq!(Tensor::from_proto(message.view()).unwrap(), Tensor::new(&[3], &[-0.0f32, 2.5, 2.5]).unwrap());
}

#[test]
fn content_is_borrowed_just_where_it_is_aligned() {
    let proto = Tensor::new(&[2], &[1.5f64, -2.0]).unwrap().to_proto(Schema::tensorflow()).unwrap();
    let borrowed = (0..8).filter(|&shift| {
        let shifted = bytes::Bytes::from([&vec![0; shift], &proto.as_bytes()[..]].concat()).slice(shift..);
        let tensor = Tensor::from_proto(Document::parse(&ty("TensorProto"), shifted.clone()).unwrap().view()).unwrap();
        assert!(shifted.as_ptr_range().contains(&tensor.as_le_bytes().unwrap().as_ptr()));
        let values = tensor.values::<f64>().unwrap();
        assert_eq!(*values, [1.5, -2.0]);
        matches!(values, Cow::Borrowed(_))
    });
    assert_eq!(borrowed.count(), 1);
}

#[test]
fn resource_handles_read_from_content_and_from_their_list() {
    let stored = document("TensorProto", "resource.pb");
    assert!(stored.view().has("tensor_content").unwrap());
    let tensor = Tensor::from_proto(stored.view()).unwrap();
    let handle = tensor.messages().unwrap().next().unwrap();
    assert_eq!((handle.get("container").unwrap(), handle.get("name").unwrap()), ("box", "counter"));
    assert_eq!(handle.get::<i64>("dtypes_and_shapes[0].shape.dim[0].size").unwrap(), 2);

    let listed = tensor.to_proto(Schema::tensorflow()).unwrap();
    assert_eq!(listed.view().get::<&str>("resource_handle_val[0].name").unwrap(), "counter");
    assert_eq!(Tensor::from_proto(listed.view()).unwrap(), tensor);
}

#[test]
fn variants_are_opaque_messages() {
    let tensor = Tensor::from_proto(document("TensorProto", "variant.pb").view()).unwrap();
    let list = tensor.messages().unwrap().next().unwrap();
    assert_eq!(list.get::<&str>("type_name").unwrap(), "tensorflow::TensorList");
    assert_eq!(*Tensor::from_proto(list.get("tensors[1]").unwrap()).unwrap().values::<f32>().unwrap(), [3.0, 4.0]);
    assert!(Tensor::from_messages(DataType::Resource, &[], [list.to_document().unwrap()]).is_err());
}

#[test]
fn a_shape_that_disagrees_with_the_data_is_an_error() {
    let two = "tensor_shape { dim { size: 2 } }";
    let huge = "dim { size: 4294967296 }";
    for (text, reason) in [
        (format!("dtype: DT_INT32 {two} int_val: [1, 2, 3]"), "at int_val: the shape [2] has 2 elements, but 3"),
        (format!("dtype: DT_STRING {two} string_val: ['', '', '']"), "but 3 are listed"),
        (format!("dtype: DT_FLOAT {two} tensor_content: 'abcd'"), "float32 [2] takes 8 bytes, but there are 4"),
        (format!("dtype: DT_COMPLEX64 {two} scomplex_val: [1, 2, 3]"), "lacks its imaginary part"),
        (format!(r"dtype: DT_STRING {two} tensor_content: '\001\002ab'"), "4 bytes cannot hold 2 elements"),
        (format!(r"dtype: DT_STRING {two} tensor_content: '\001\001abc'"), "1 bytes follow"),
        (format!("dtype: DT_FLOAT {two} int_val: 1"), "the values are in `int_val`"),
        (format!("dtype: DT_FLOAT tensor_shape {{ {huge} {huge} }}"), "overflows"),
        (format!("dtype: DT_FLOAT tensor_shape {{ dim {{}} {huge} {huge} }}"), "overflows"),
        (format!("dtype: DT_FLOAT tensor_shape {{ {} }}", "dim { size: 1 }".repeat(255)), "254 dimensions"),
        ("dtype: DT_FLOAT tensor_shape { dim { size: -1 } }".into(), "has the size -1"),
        ("dtype: DT_FLOAT tensor_shape { unknown_rank: true }".into(), "unknown rank"),
        ("float_val: 1".into(), "has no dtype"),
    ] {
        let error = parse(&text).unwrap_err();
        assert!(error.kind() == ErrorKind::Malformed && error.to_string().contains(reason), "{text}: {error}");
    }
    assert_eq!(Tensor::from_proto(Document::new(&ty("NodeDef")).view()).unwrap_err().kind(), ErrorKind::Mismatch);
}

#[test]
fn repeating_stops_at_the_expansion_limit() {
    for values in ["DT_FLOAT float_val: 1", "DT_DOUBLE", "DT_STRING string_val: 'x'", "DT_RESOURCE"] {
        let error = parse(&format!("tensor_shape {{ dim {{ size: {} }} }} dtype: {values}", i64::MAX)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit(Limit::Expansion), "{values}");
    }
    let read = |limit, size: u64| {
        let ty = Schema::tensorflow().with_limits(Limits::new().with_max_expansion(limit)).message("TensorProto");
        let text = format!("dtype: DT_INT32 tensor_shape {{ dim {{ size: {size} }} }} int_val: 7");
        Tensor::from_proto(Document::parse_text(&ty.unwrap(), text).unwrap().view()).map(|tensor| tensor.len()).ok()
    };
    assert_eq!([read(40, 10), read(39, 10), read(u64::MAX, 1 << 62)], [Some(10), None, None]);
}

#[test]
fn random_protos_are_refused_or_survive_a_round_trip() {
    let ty =
        Schema::tensorflow().with_limits(Limits::new().with_max_expansion(1 << 16)).message("TensorProto").unwrap();
    let mut accepted = 0;
    for seed in 0..600 {
        let Ok(mut proto) = Message::random(&ty, seed) else { continue };
        proto.set("dtype", (seed % 33 + 1) as i32).unwrap();
        if seed % 5 != 0 {
            proto.set("tensor_shape", tfreflect::Text("dim { size: 4 } dim { size: 3 }")).unwrap();
            proto.clear("tensor_content").unwrap();
        }
        let Ok(tensor) = Tensor::from_proto(proto.view()) else { continue };
        assert!(!format!("{tensor} {:?}", tensor.statistics()).contains('\x1b'));
        assert_eq!(Tensor::from_proto(tensor.to_proto(ty.schema()).unwrap().view()).unwrap(), tensor, "seed {seed}");
        accepted += 1;
    }
    assert!(accepted > 50, "{accepted}");
}

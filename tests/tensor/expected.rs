//! What TensorFlow reads from the fixtures.

use serde_json::{Value, json};
use tfreflect::Document;
use tfreflect::tf::catalog::Catalog;
use tfreflect::tf::tensor::{DataType, Tensor};

use crate::support::{fixture, hex, ty};

pub fn bytes(name: &str) -> Vec<u8> {
    std::fs::read(fixture("tensor").join(name)).unwrap()
}

pub fn document(type_name: &str, name: &str) -> Document {
    Document::parse(&ty(type_name), bytes(name)).unwrap()
}

/// The tensor of a `TensorProto` in text format.
pub fn parse(text: &str) -> tfreflect::Result<Tensor> {
    Tensor::from_proto(Document::parse_text(&ty("TensorProto"), text).unwrap().view())
}

/// As scripts/fixtures/tensor.py describes a tensor.
fn describe(tensor: &Tensor) -> Value {
    let mut described = json!({ "dtype": tensor.dtype().name(), "shape": tensor.shape() });
    match tensor.dtype().widened() {
        DataType::String => described["strings"] = tensor.strings().unwrap().map(hex).collect(),
        DataType::Float32 => {
            let floats = tensor.values::<f32>().unwrap();
            described["bytes"] = floats.iter().map(|float| hex(&float.to_le_bytes())).collect::<String>().into();
        }
        _ => described["bytes"] = hex(tensor.as_le_bytes().unwrap()).into(),
    }
    described
}

#[track_caller]
pub fn assert_as_tensorflow_reads(file: &str, catalog: &Catalog<'_>) {
    let expected: Value = serde_json::from_slice(&bytes("expected.json")).unwrap();
    let expected = expected[file].as_object().unwrap();
    assert_eq!(catalog.entries().len(), expected.len(), "{file}");
    for (name, wanted) in expected {
        let entry = catalog.find(name).unwrap();
        let tensor = entry.read().unwrap();
        assert_eq!(&describe(&tensor), wanted, "{name} of {file}");
        assert_eq!((entry.dtype(), entry.shape()), (tensor.dtype(), tensor.shape()));
    }
}

//! [`DataType`] and [`Tensor`] as the values of fields.

use super::dense::Tensor;
use super::dtype::DataType;
use crate::edit::{FieldWriter, ToValue};
use crate::error::{Error, Result};
use crate::view::{FromValue, Sealed, Value, View};

const DATA_TYPE: &str = "tensorflow.DataType";
const TENSOR_PROTO: &str = "tensorflow.TensorProto";

impl ToValue for DataType {
    fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
        match writer.to.field.enum_type().filter(|ty| ty.full_name() == DATA_TYPE) {
            Some(_) => writer.value(Value::I32(self.number())),
            None => Err(writer.to.refuse("a DataType")),
        }
    }
}

impl ToValue for Tensor {
    fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
        writer.value(Value::Message(self.to_proto(writer.to.field.schema)?.view()))
    }
}

/// `None` unless `value` is of the enum.
fn read_data_type(value: Value<'_>) -> Option<Result<DataType>> {
    let Value::Enum(value) = value else { return None };
    (value.enum_type().full_name() == DATA_TYPE).then(|| match DataType::from_number(value.number()) {
        Ok(dtype) if dtype.number() != value.number() => {
            Err(Error::mismatch(format!("{value} is a reference type, which a DataType cannot tell from {dtype}"))
                .with_hint("read its number, and give that to `DataType::from_number`"))
        }
        read => read,
    })
}

/// `None` unless `value` is a `TensorProto`.
fn read_tensor(value: Value<'_>) -> Option<Result<Tensor>> {
    View::from_value(value).filter(|view| view.def().full_name == TENSOR_PROTO).map(Tensor::from_proto)
}

impl FromValue<'_> for DataType {
    fn from_value(value: Value<'_>) -> Option<Self> {
        read_data_type(value)?.ok()
    }

    fn refusal(value: Value<'_>) -> Option<Error> {
        read_data_type(value)?.err()
    }
}

impl FromValue<'_> for Tensor {
    fn from_value(value: Value<'_>) -> Option<Self> {
        read_tensor(value)?.ok()
    }

    fn refusal(value: Value<'_>) -> Option<Error> {
        read_tensor(value)?.err()
    }
}

impl Sealed for DataType {}
impl Sealed for Tensor {}

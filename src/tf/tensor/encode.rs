//! From values to a `TensorProto`.

use super::decode::list_field;
use super::dense::{Data, Tensor};
use crate::error::{Error, Result};
use crate::schema::{FieldDef, Kind, MessageDef, Schema};
use crate::view::Document;
use crate::wire::Writer;

impl Tensor {
    /// The tensor as a `TensorProto` of `schema`.
    ///
    /// Numbers go in `tensor_content`. Strings, messages, and the 4- and 2-bit integers, whose bytes TensorFlow leaves
    /// undefined, go in their lists.
    ///
    /// ```
    /// use tfreflect::{Schema, tf::tensor::Tensor};
    ///
    /// let proto = Tensor::new(&[2], b"hi")?.to_proto(Schema::tensorflow())?;
    /// assert_eq!(proto.view().get::<&[u8]>("tensor_content")?, b"hi");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `ErrorKind::NotFound` or `ErrorKind::Mismatch` if `schema` lacks `TensorProto` or a field that is needed, or
    /// declares it otherwise. `ErrorKind::Limit` if the message would be too large.
    pub fn to_proto(&self, schema: &Schema) -> Result<Document> {
        let ty = schema.message("tensorflow.TensorProto")?;
        let def = ty.def();
        let mut out = Writer::default();
        out.bits_field(field(def, "dtype", Kind::Enum)?, self.dtype().number() as u64);
        write_shape(schema, field(def, "tensor_shape", Kind::Message)?, self.shape(), &mut out)?;
        let list = || list_field(def, self.dtype());
        match self.data() {
            _ if self.is_empty() => {}
            Data::Numbers(bytes) if self.dtype().is_narrow_integer() => {
                let run = out.open(list()?);
                for &byte in bytes.iter() {
                    out.varint(byte as i8 as u64);
                }
                out.close(run);
            }
            Data::Numbers(bytes) => {
                schema.limits().check_size(bytes.len() as u64)?;
                out.bytes_field(field(def, "tensor_content", Kind::Bytes)?, bytes);
            }
            Data::Strings(strings) => {
                let list = list()?;
                for string in strings.iter() {
                    out.bytes_field(list, string);
                }
            }
            Data::Messages(messages) => {
                let list = list()?;
                for message in messages.iter() {
                    out.bytes_field(list, message.as_bytes());
                }
            }
        }
        Document::parse(&ty, out.finish())
    }
}

fn write_shape(schema: &Schema, holder: &FieldDef, shape: &[u64], out: &mut Writer) -> Result<()> {
    let child = |field: &FieldDef| schema.def(field.message.unwrap_or(field.owner));
    let dim = field(child(holder), "dim", Kind::Message)?;
    let size_field = field(child(dim), "size", Kind::Int64)?;
    let whole = out.open(holder);
    for &size in shape {
        let record = out.open(dim);
        if size != 0 {
            out.bits_field(size_field, size);
        }
        out.close(record);
    }
    out.close(whole);
    Ok(())
}

fn field<'a>(def: &'a MessageDef, name: &str, kind: Kind) -> Result<&'a FieldDef> {
    match def.field(name)? {
        field if field.kind == kind => Ok(field),
        _ => Err(Error::mismatch(format!("in this schema {}.{name} is not of the type {kind}", def.full_name))),
    }
}

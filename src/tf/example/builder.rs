//! Writes Examples from slices.

use crate::builder::Builder;
use crate::error::{Error, Result};
use crate::schema::{FieldDef, Kind, MessageDef, Schema, Shape};
use crate::view::Document;
use crate::wire::{LEN, Open, Writer};

/// The fastest way to write `tensorflow.Example`s: a [`Builder`] that takes each feature as a slice.
///
/// Features are written in the order given, and a later one replaces an earlier one of the same name. After it is
/// finished it is empty and ready for the next Example.
///
/// ```
/// use tfreflect::Schema;
/// use tfreflect::tf::example::ExampleBuilder;
///
/// let mut builder = ExampleBuilder::new(Schema::tensorflow())?;
/// let example = builder.int64s("label", &[3]).floats("size", &[0.5, 2.0]).bytes("name", &["cat"]).finish()?;
/// assert_eq!(example.vec::<f32>("@size")?, [0.5, 2.0]);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Debug)]
pub struct ExampleBuilder {
    builder: Builder,
    numbers: Numbers,
    /// The record of `features`, from the first feature on.
    features: Option<Open>,
}

/// The numbers of the fields on the way to the values, looked up once.
#[derive(Clone, Copy, Debug)]
struct Numbers {
    features: u32,
    entries: u32,
    bytes: ListNumbers,
    floats: ListNumbers,
    int64s: ListNumbers,
}

#[derive(Clone, Copy, Debug)]
struct ListNumbers {
    case: u32,
    values: u32,
}

impl ExampleBuilder {
    /// An empty builder for the `tensorflow.Example` of `schema`.
    ///
    /// # Errors
    ///
    /// If the schema has no such type, has it in another shape than TensorFlow's, or allows too little depth for it.
    pub fn new(schema: &Schema) -> Result<Self> {
        const LEVELS: u32 = 4;
        schema.limits().check_depth(LEVELS)?;
        let ty = schema.message("tensorflow.Example")?;
        let child = |field: &FieldDef| schema.def(field.message.unwrap_or(field.owner));
        let features = field(ty.def(), "features", Kind::Message, Shape::Explicit)?;
        let entries = field(child(features), "feature", Kind::Message, Shape::Map)?;
        child(entries).field("key").and_then(|key| field(child(entries), "key", Kind::String, key.shape))?;
        let feature = child(field(child(entries), "value", Kind::Message, Shape::Explicit)?);
        let list = |name: &str, kind: Kind| {
            let case = field(feature, name, Kind::Message, Shape::Explicit)?;
            Ok::<_, Error>(ListNumbers {
                case: case.number,
                values: field(child(case), "value", kind, Shape::List)?.number,
            })
        };
        let numbers = Numbers {
            features: features.number,
            entries: entries.number,
            bytes: list("bytes_list", Kind::Bytes)?,
            floats: list("float_list", Kind::Float)?,
            int64s: list("int64_list", Kind::Int64)?,
        };
        Ok(ExampleBuilder { builder: Builder::new(&ty), numbers, features: None })
    }

    /// Adds a feature of integers.
    pub fn int64s(&mut self, name: &str, values: &[i64]) -> &mut Self {
        self.feature(name, self.numbers.int64s, |out, number| {
            if !values.is_empty() {
                let run = out.open_numbered(number, Kind::Int64);
                values.iter().for_each(|&value| out.bits(Kind::Int64, value as u64));
                out.close(run);
            }
        })
    }

    /// Adds a feature of floats.
    pub fn floats(&mut self, name: &str, values: &[f32]) -> &mut Self {
        self.feature(name, self.numbers.floats, |out, number| {
            if !values.is_empty() {
                out.tag(number, LEN);
                out.varint(size_of_val(values) as u64);
                out.tail().extend(values.iter().flat_map(|value| value.to_le_bytes()));
            }
        })
    }

    /// Adds a feature of strings or bytes.
    pub fn bytes(&mut self, name: &str, values: &[impl AsRef<[u8]>]) -> &mut Self {
        self.feature(name, self.numbers.bytes, |out, number| {
            for value in values {
                out.tag(number, LEN);
                out.delimited(value.as_ref());
            }
        })
    }

    /// Drops the features that have been added.
    pub fn clear(&mut self) {
        self.closed().clear();
    }

    /// The Example, indexed for reading.
    ///
    /// # Errors
    ///
    /// If it is past the size limit.
    pub fn finish(&mut self) -> Result<Document> {
        self.closed().finish()
    }

    /// The Example as binary, in the builder's own memory: a stream of records is written with no allocation.
    ///
    /// # Errors
    ///
    /// If it is past the size limit.
    pub fn finish_bytes(&mut self) -> Result<&[u8]> {
        self.closed().finish_bytes()
    }

    fn closed(&mut self) -> &mut Builder {
        if let Some(features) = self.features.take() {
            self.builder.unchecked_output().close(features);
        }
        &mut self.builder
    }

    #[inline]
    fn feature(&mut self, name: &str, list: ListNumbers, write_values: impl FnOnce(&mut Writer, u32)) -> &mut Self {
        // Every map's entries have these.
        const KEY: u32 = 1;
        const VALUE: u32 = 2;
        let out = self.builder.unchecked_output();
        self.features.get_or_insert_with(|| out.open_numbered(self.numbers.features, Kind::Message));
        let entry = out.open_numbered(self.numbers.entries, Kind::Message);
        out.tag(KEY, LEN);
        out.delimited(name.as_bytes());
        let feature = out.open_numbered(VALUE, Kind::Message);
        let values = out.open_numbered(list.case, Kind::Message);
        write_values(out, list.values);
        for record in [values, feature, entry] {
            out.close(record);
        }
        self
    }
}

fn field<'d>(def: &'d MessageDef, name: &str, kind: Kind, shape: Shape) -> Result<&'d FieldDef> {
    let field = def.field(name)?;
    if (field.kind, field.shape) != (kind, shape) {
        return Err(Error::mismatch(format!("this schema's {}.{name} is not as TensorFlow has it", def.full_name)));
    }
    Ok(field)
}

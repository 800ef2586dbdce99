//! To and from `DynamicMessage` and prost's generated types.

use std::borrow::Cow;

use prost_reflect::prost_types::FieldDescriptorProto;
use prost_reflect::{DynamicMessage, Kind as DynamicKind, ReflectMessage, Value as Dynamic};

use super::Message;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::location::Location;
use crate::schema::{Kind, MessageType};
use crate::view::{View, number_of_dynamic};
use crate::wire::{LEN, Writer};

impl Message {
    /// From any type that prost generated for `ty`.
    pub fn from_prost(ty: &MessageType, message: &impl prost::Message) -> Result<Self> {
        Message::decode(ty, message.encode_to_vec())
    }

    /// A checked copy of a `DynamicMessage` of the type with the same name, from any pool.
    pub fn from_dynamic(ty: &MessageType, message: &DynamicMessage) -> Result<Self> {
        let mut encoder = Encoder { out: Writer::default(), limits: ty.schema().limits() };
        encoder.message(message, ty.full_name(), 0)?;
        Message::decode(ty, encoder.out.finish())
    }

    /// The `DynamicMessage` inside. Its own codecs and `==` are less exact than this crate's.
    pub fn as_dynamic(&self) -> &DynamicMessage {
        &self.dynamic
    }
}

impl From<Message> for DynamicMessage {
    fn from(message: Message) -> Self {
        message.dynamic
    }
}

impl View<'_> {
    /// As a type that prost generated for this message's type. Such types keep no unknown fields.
    pub fn to_prost<T: prost::Message + Default>(&self) -> Result<T> {
        T::decode(&self.encode()[..]).map_err(|error| {
            Error::mismatch(format!(
                "{} does not decode as {}: {error}",
                self.def().full_name,
                std::any::type_name::<T>()
            ))
        })
    }
}

/// Encodes a message that nothing has checked. prost-reflect's own encoder would drop `-0.0`, and panic on a value
/// of the wrong type.
struct Encoder<'a> {
    out: Writer,
    limits: &'a Limits,
}

impl Encoder<'_> {
    fn message(&mut self, message: &DynamicMessage, expected: &str, depth: u32) -> Result<()> {
        self.limits.check_depth(depth)?;
        let descriptor = message.descriptor();
        if descriptor.full_name() != expected {
            return Err(Error::mismatch(format!("a {} stands where a {expected} belongs", descriptor.full_name())));
        }
        for field in descriptor.fields() {
            if let Cow::Borrowed(value) = message.get_field(&field) {
                self.field(field.field_descriptor_proto(), &field.kind(), value, depth)?;
            }
        }
        for (extension, value) in message.extensions() {
            self.field(extension.field_descriptor_proto(), &extension.kind(), value, depth)?;
        }
        message.unknown_fields().for_each(|field| field.encode(self.out.tail()));
        Ok(())
    }

    fn field(&mut self, field: &FieldDescriptorProto, kind: &DynamicKind, value: &Dynamic, depth: u32) -> Result<()> {
        let is_repeated = field.label() == prost_types::field_descriptor_proto::Label::Repeated;
        match (value, kind.as_message().filter(|entry| entry.is_map_entry())) {
            (Dynamic::Map(entries), Some(entry)) => entries.iter().try_for_each(|(key, value)| {
                let record = self.out.open_numbered(field.number() as u32, Kind::Message);
                for (part, value) in
                    [(entry.map_entry_key_field(), &key.clone().into()), (entry.map_entry_value_field(), value)]
                {
                    self.element(part.field_descriptor_proto(), &part.kind(), value, depth + 1)?;
                }
                self.out.close(record);
                Ok(())
            }),
            (Dynamic::List(elements), _) if is_repeated => {
                elements.iter().try_for_each(|value| self.element(field, kind, value, depth))
            }
            _ if is_repeated => Err(Error::mismatch("a single value stands where a list or a map belongs")),
            _ => self.element(field, kind, value, depth),
        }
        .map_err(|error| error.inside(Location::default().field(field.name())))
    }

    fn element(
        &mut self,
        field: &FieldDescriptorProto,
        declared: &DynamicKind,
        value: &Dynamic,
        depth: u32,
    ) -> Result<()> {
        let (number, kind) = (field.number() as u32, Kind::from_descriptor(field.r#type()));
        if !value.is_valid(declared) {
            return Err(Error::mismatch(format!("a value of another type stands where a {kind} belongs")));
        }
        match (value, declared.as_message()) {
            (Dynamic::Message(message), Some(expected)) => {
                let record = self.out.open_numbered(number, kind);
                self.message(message, expected.full_name(), depth + 1)?;
                self.out.close(record);
            }
            _ => match value.as_str().map(str::as_bytes).or(value.as_bytes().map(|bytes| &bytes[..])) {
                Some(bytes) => {
                    self.out.tag(number, LEN);
                    self.out.delimited(bytes);
                }
                None => {
                    self.out.tag(number, kind.wire_type());
                    self.out.bits(kind, number_of_dynamic(value));
                }
            },
        }
        Ok(())
    }
}

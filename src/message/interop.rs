//! To and from `DynamicMessage` and prost's generated types.

use std::borrow::Cow;

use prost_reflect::prost_types::FieldDescriptorProto;
use prost_reflect::{DynamicMessage, Kind as DynamicKind, MapKey, ReflectMessage, Value as Dynamic};

use super::Message;
use super::convert::{Converter, Parts};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::location::Location;
use crate::schema::{Kind, MessageType, Schema};
use crate::view::{Raw, View, number_of_dynamic};
use crate::wire::{LEN, Writer};

impl Message {
    /// From any type that prost generated for `ty`. It costs encoding and decoding.
    ///
    /// # Errors
    ///
    /// As [`Message::decode`]. A struct of another type is noticed only if its bytes do not decode.
    pub fn from_prost(ty: &MessageType, message: &impl prost::Message) -> Result<Self> {
        Message::decode(ty, message.encode_to_vec())
    }

    /// Like [`Message::from_prost`], for a struct that knows its type's name, which is looked up in `schema`.
    ///
    /// # Errors
    ///
    /// If the schema has no type of that name, and as [`Message::decode`].
    pub fn from_named_prost<T: prost::Name>(schema: &Schema, message: &T) -> Result<Self> {
        Message::from_prost(&schema.message(&format!(".{}", T::full_name()))?, message)
    }

    /// A checked copy of a `DynamicMessage` of the type with the same name, from any pool.
    ///
    /// # Errors
    ///
    /// If it or a value in it is of the wrong type, and as [`Message::decode`].
    pub fn from_dynamic(ty: &MessageType, message: &DynamicMessage) -> Result<Self> {
        let mut encoder = Encoder { out: Writer::default(), limits: ty.schema().limits() };
        encoder.message(message, ty.full_name(), 0)?;
        Message::decode(ty, encoder.out.finish())
    }

    /// The whole message as a `DynamicMessage`, whose own codecs and `==` are less exact than this crate's.
    ///
    /// The first call opens everything. That is some 40 times slower than decoding, and takes about 700 bytes for each
    /// message and 56 for each element: up to 350 times the encoded size. No limit is checked, so for untrusted input
    /// use [`Message::try_as_dynamic`]. Later calls cost nothing, and the message stays open through edits until
    /// [`Message::compact`].
    pub fn as_dynamic(&self) -> &DynamicMessage {
        self.already_open().unwrap_or_else(|| self.whole.get_or_init(|| Box::new(self.open_all())))
    }

    /// Like [`Message::as_dynamic`], but it first takes a pass to work out the memory needed.
    ///
    /// # Errors
    ///
    /// If that is past the [expansion limit](Limits::with_max_expansion).
    pub fn try_as_dynamic(&self) -> Result<&DynamicMessage> {
        if self.already_open().is_none() {
            let view = self.view();
            let needed = opened_size(Raw::Message(view)) as u64;
            view.schema().limits().check_expansion(view.encoded_len() as u64, needed, "as a DynamicMessage")?;
        }
        Ok(self.as_dynamic())
    }

    fn already_open(&self) -> Option<&DynamicMessage> {
        self.whole.get().map(Box::as_ref).or(self.root.as_message().filter(|_| self.store.stays_open))
    }

    fn open_all(&self) -> DynamicMessage {
        Converter { backing: &self.store.backing, parts: Parts::Opened }.message(self.view())
    }
}

/// The memory that a value takes once opened, beyond its own place in what holds it.
fn opened_size(raw: Raw<'_>) -> usize {
    const VALUE_BYTES: usize = size_of::<Dynamic>();
    /// One node of the tree that holds a message's fields.
    const MESSAGE_BYTES: usize = 700;
    match raw {
        Raw::Bits(_) | Raw::Bytes(_) => 0,
        Raw::Message(view) if view.is_empty() => 0,
        Raw::Message(view) => {
            let unknown = if view.has_unknown_fields() { view.unknown_fields().count() } else { 0 };
            MESSAGE_BYTES
                + unknown * MESSAGE_BYTES / 4
                + view.raw_fields().map(|(_, raw)| opened_size(raw)).sum::<usize>()
        }
        Raw::List(list) if list.field().kind().is_message() => {
            list.raw_iter().map(|element| VALUE_BYTES + opened_size(element)).sum()
        }
        Raw::List(list) => list.len() * VALUE_BYTES,
        Raw::Map(map) => map
            .unordered()
            .map(|entry| 2 * (VALUE_BYTES + size_of::<MapKey>()) + opened_size(entry.entry_value()))
            .sum(),
    }
}

/// It costs what [`Message::as_dynamic`] does.
impl From<Message> for DynamicMessage {
    fn from(mut message: Message) -> Self {
        match (message.whole.take(), message.root) {
            (Some(whole), _) => *whole,
            (None, Dynamic::Message(root)) if message.store.stays_open => root,
            (None, root) => Message { root, ..message }.open_all(),
        }
    }
}

impl View<'_> {
    /// As a type that prost generated for this message's type. Such types keep no unknown fields.
    ///
    /// # Errors
    ///
    /// If the bytes do not decode as a `T`. A struct of another type often does decode, to nonsense, so prefer
    /// [`View::to_named_prost`] where it implements `prost::Name`.
    pub fn to_prost<T: prost::Message + Default>(&self) -> Result<T> {
        T::decode(&self.encode()[..]).map_err(|error| {
            Error::mismatch(format!(
                "{} does not decode as {}: {error}",
                self.def().full_name,
                std::any::type_name::<T>()
            ))
        })
    }

    /// Like [`View::to_prost`], for a struct that knows its type's name: prost-build's `enable_type_names` gives it one.
    ///
    /// # Errors
    ///
    /// If `T` is for another type, or the bytes do not decode as one.
    pub fn to_named_prost<T: prost::Name + Default>(&self) -> Result<T> {
        if T::full_name() != self.def().full_name {
            return Err(Error::mismatch(format!("this is a {}, not a {}", self.def().full_name, T::full_name())));
        }
        self.to_prost()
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
        let number = field.number() as u32;
        let kind = Kind::from_descriptor(field.r#type());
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

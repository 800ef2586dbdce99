//! Descriptors as wire records. `prost_types` drops custom options and everything about editions; this keeps them.

use bytes::Bytes;

use crate::wire::{LEN, Strictness, Token, Tokens, VARINT, Writer, push_varint, read_varint};

/// Field numbers of `descriptor.proto`.
pub(in crate::schema) mod tag {
    pub const NAME: u32 = 1;
    pub const SET_FILE: u32 = 1;
    pub const FILE_PACKAGE: u32 = 2;
    pub const FILE_IMPORT: u32 = 3;
    pub const FILE_MESSAGE: u32 = 4;
    pub const FILE_ENUM: u32 = 5;
    pub const FILE_SERVICE: u32 = 6;
    pub const FILE_EXTENSION: u32 = 7;
    pub const FILE_SOURCE_INFO: u32 = 9;
    pub const FILE_PUBLIC_IMPORT: u32 = 10;
    pub const FILE_WEAK_IMPORT: u32 = 11;
    pub const FILE_SYNTAX: u32 = 12;
    pub const FILE_EDITION: u32 = 14;
    pub const FILE_OPTION_IMPORT: u32 = 15;
    pub const MESSAGE_FIELD: u32 = 2;
    pub const MESSAGE_NESTED: u32 = 3;
    pub const MESSAGE_ENUM: u32 = 4;
    pub const MESSAGE_EXTENSION_RANGE: u32 = 5;
    pub const MESSAGE_EXTENSION: u32 = 6;
    pub const MESSAGE_OPTIONS: u32 = 7;
    pub const MESSAGE_ONEOF: u32 = 8;
    pub const MESSAGE_RESERVED_RANGE: u32 = 9;
    pub const MESSAGE_RESERVED_NAME: u32 = 10;
    pub const MESSAGE_VISIBILITY: u32 = 11;
    pub const RANGE_START: u32 = 1;
    pub const RANGE_END: u32 = 2;
    pub const FIELD_EXTENDEE: u32 = 2;
    pub const FIELD_NUMBER: u32 = 3;
    pub const FIELD_LABEL: u32 = 4;
    pub const FIELD_TYPE: u32 = 5;
    pub const FIELD_TYPE_NAME: u32 = 6;
    pub const FIELD_DEFAULT: u32 = 7;
    pub const FIELD_OPTIONS: u32 = 8;
    pub const FIELD_ONEOF: u32 = 9;
    pub const FIELD_JSON_NAME: u32 = 10;
    pub const FIELD_PROTO3_OPTIONAL: u32 = 17;
    pub const ENUM_VALUE: u32 = 2;
    pub const ENUM_RESERVED_RANGE: u32 = 4;
    pub const ENUM_RESERVED_NAME: u32 = 5;
    pub const ENUM_VISIBILITY: u32 = 6;
    pub const VALUE_NUMBER: u32 = 2;
    pub const SERVICE_METHOD: u32 = 2;
    pub const METHOD_INPUT: u32 = 2;
    pub const METHOD_OUTPUT: u32 = 3;
    pub const METHOD_CLIENT_STREAMING: u32 = 5;
    pub const METHOD_SERVER_STREAMING: u32 = 6;
    pub const OPTION_PACKED: u32 = 2;
    pub const OPTION_MAP_ENTRY: u32 = 7;
    pub const OPTION_WEAK: u32 = 10;
    pub const OPTION_UNINTERPRETED: u32 = 999;
}

/// A `FileDescriptorSet` of these files.
pub(in crate::schema) fn descriptor_set<'a>(files: impl Iterator<Item = &'a Bytes>) -> Bytes {
    let mut set = Encoded::default();
    files.for_each(|file| set.push(tag::SET_FILE, file.clone()));
    set.to_bytes()
}

/// The descriptors that can have options.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::schema) enum Part {
    File,
    Message,
    Field,
    Oneof,
    ExtensionRange,
    Enum,
    EnumValue,
    Service,
    Method,
}

impl Part {
    /// What its field `number` holds.
    fn child(self, number: u32) -> Option<Part> {
        use tag::*;
        Some(match (self, number) {
            (Part::File, FILE_MESSAGE) | (Part::Message, MESSAGE_NESTED) => Part::Message,
            (Part::File, FILE_ENUM) | (Part::Message, MESSAGE_ENUM) => Part::Enum,
            (Part::File, FILE_EXTENSION) | (Part::Message, MESSAGE_FIELD | MESSAGE_EXTENSION) => Part::Field,
            (Part::File, FILE_SERVICE) => Part::Service,
            (Part::Message, MESSAGE_ONEOF) => Part::Oneof,
            (Part::Message, MESSAGE_EXTENSION_RANGE) => Part::ExtensionRange,
            (Part::Enum, ENUM_VALUE) => Part::EnumValue,
            (Part::Service, SERVICE_METHOD) => Part::Method,
            _ => return None,
        })
    }

    /// Its fields that hold other parts, in order of number.
    pub(in crate::schema) fn children(self) -> impl Iterator<Item = (u32, Part)> {
        (1..=tag::MESSAGE_ONEOF).filter_map(move |number| Some((number, self.child(number)?)))
    }

    /// The number of `deprecated` among its options.
    pub(in crate::schema) fn deprecated_option(self) -> Option<u32> {
        match self {
            Part::File => Some(23),
            Part::Message | Part::Field | Part::Enum => Some(3),
            Part::EnumValue => Some(1),
            Part::Service | Part::Method => Some(33),
            Part::Oneof | Part::ExtensionRange => None,
        }
    }

    pub(in crate::schema) fn options(self) -> Options {
        let (tag, type_name, features_tag) = match self {
            Part::File => (8, "google.protobuf.FileOptions", 50),
            Part::Message => (tag::MESSAGE_OPTIONS, "google.protobuf.MessageOptions", 12),
            Part::Field => (tag::FIELD_OPTIONS, "google.protobuf.FieldOptions", 21),
            Part::Oneof => (2, "google.protobuf.OneofOptions", 1),
            Part::ExtensionRange => (3, "google.protobuf.ExtensionRangeOptions", 50),
            Part::Enum => (3, "google.protobuf.EnumOptions", 7),
            Part::EnumValue => (3, "google.protobuf.EnumValueOptions", 2),
            Part::Service => (3, "google.protobuf.ServiceOptions", 34),
            Part::Method => (4, "google.protobuf.MethodOptions", 35),
        };
        Options { tag, type_name, features_tag }
    }
}

/// Where a [`Part`] keeps its options, and where those keep an edition's features.
pub(in crate::schema) struct Options {
    pub(in crate::schema) tag: u32,
    pub(in crate::schema) type_name: &'static str,
    pub(in crate::schema) features_tag: u32,
}

/// One message's records, in wire order. It is made from bytes that prost has accepted, and ends at any damage.
#[derive(Clone, Default)]
pub(in crate::schema) struct Encoded(Vec<EncodedRecord>);

#[derive(Clone)]
struct EncodedRecord {
    number: u32,
    wire_type: u32,
    /// What follows the tag, without a length.
    payload: Bytes,
}

impl EncodedRecord {
    /// The next of `tokens`, which are those of `bytes`.
    fn read(bytes: &Bytes, tokens: &mut Tokens<'_>) -> Option<EncodedRecord> {
        let (_, after_tag) = read_varint(bytes, tokens.offset())?;
        let (number, token) = tokens.next_outermost(usize::MAX)?;
        let start = match token {
            Token::Bytes(contents) => tokens.offset() - contents.len(),
            _ => after_tag,
        };
        Some(EncodedRecord { number, wire_type: token.wire_type(), payload: bytes.slice(start..tokens.offset()) })
    }
}

impl Encoded {
    pub(in crate::schema) fn new(bytes: Bytes) -> Encoded {
        let mut tokens = Tokens::new(&bytes, Strictness::Padded);
        Encoded(std::iter::from_fn(|| EncodedRecord::read(&bytes, &mut tokens)).collect())
    }

    pub(in crate::schema) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn payloads(&self, number: u32, wire_type: u32) -> impl Iterator<Item = &Bytes> {
        self.0.iter().filter(move |r| r.number == number && r.wire_type == wire_type).map(|record| &record.payload)
    }

    /// The elements of a repeated message or string field.
    pub(in crate::schema) fn list(&self, number: u32) -> impl Iterator<Item = &Bytes> {
        self.payloads(number, LEN)
    }

    pub(in crate::schema) fn messages(&self, number: u32) -> impl Iterator<Item = Encoded> {
        self.list(number).cloned().map(Encoded::new)
    }

    /// A singular message field, its fragments merged.
    pub(in crate::schema) fn message(&self, number: u32) -> Encoded {
        Encoded(self.messages(number).flat_map(|fragment| fragment.0).collect())
    }

    pub(in crate::schema) fn string(&self, number: u32) -> Option<&str> {
        std::str::from_utf8(self.list(number).last()?).ok()
    }

    pub(in crate::schema) fn varint(&self, number: u32) -> Option<u64> {
        read_varint(self.payloads(number, VARINT).last()?, 0).map(|(value, _)| value)
    }

    pub(in crate::schema) fn remove(&mut self, number: u32) {
        self.0.retain(|record| record.number != number);
    }

    pub(in crate::schema) fn push(&mut self, number: u32, payload: impl Into<Bytes>) {
        self.0.push(EncodedRecord { number, wire_type: LEN, payload: payload.into() });
    }

    pub(in crate::schema) fn set_varint(&mut self, number: u32, value: u64) {
        let mut payload = Vec::new();
        push_varint(&mut payload, value);
        self.remove(number);
        self.0.push(EncodedRecord { number, wire_type: VARINT, payload: payload.into() });
    }

    pub(in crate::schema) fn set_messages(&mut self, number: u32, messages: impl IntoIterator<Item = Encoded>) {
        self.remove(number);
        messages.into_iter().for_each(|message| self.push(number, message.to_bytes()));
    }

    /// Changes each element of a repeated message field, which `edit` gets with its index.
    pub(in crate::schema) fn edit_messages(&mut self, number: u32, mut edit: impl FnMut(usize, &mut Encoded)) {
        let mut messages: Vec<Encoded> = self.messages(number).collect();
        messages.iter_mut().enumerate().for_each(|(index, message)| edit(index, message));
        self.set_messages(number, messages);
    }

    pub(in crate::schema) fn to_bytes(&self) -> Bytes {
        let mut out = Writer::default();
        for EncodedRecord { number, wire_type, payload } in &self.0 {
            out.tag(*number, *wire_type);
            if *wire_type == LEN { out.delimited(payload) } else { out.raw(payload) }
        }
        out.finish().into()
    }

    /// Calls `visit` with the source path, the kind and the options of each part of this file that has options.
    pub(in crate::schema) fn for_each_options(&self, visit: &mut impl FnMut(&[i32], Part, Encoded)) {
        self.visit_options(Part::File, &mut Vec::new(), visit);
    }

    fn visit_options(&self, part: Part, path: &mut Vec<i32>, visit: &mut impl FnMut(&[i32], Part, Encoded)) {
        if self.list(part.options().tag).next().is_some() {
            visit(path, part, self.message(part.options().tag));
        }
        for (number, child) in part.children() {
            for (message, index) in self.messages(number).zip(0..) {
                path.extend([number as i32, index]);
                message.visit_options(child, path, visit);
                path.truncate(path.len() - 2);
            }
        }
    }
}

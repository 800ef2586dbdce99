//! What the tables need of a valid descriptor set, borrowed from its bytes.
//!
//! Every run of the command starts here. Decoding into `prost_types` would take twice as long as all the rest.

use prost_types::field_descriptor_proto::{Label, Type};

use crate::schema::load::encoded::tag;
use crate::wire::{Strictness, Token, Tokens};

/// One descriptor's records.
#[derive(Clone, Copy, Default)]
pub(in crate::schema) struct RawDescriptor<'a>(pub(in crate::schema) &'a [u8]);

/// A record's value: a varint, or else the contents after a length.
#[derive(Clone, Copy, Default)]
pub(in crate::schema) struct RawPart<'a> {
    pub(in crate::schema) number: u64,
    pub(in crate::schema) inner: RawDescriptor<'a>,
}

impl<'a> RawDescriptor<'a> {
    /// Each with its field's number.
    pub(in crate::schema) fn parts(self) -> impl Iterator<Item = (u32, RawPart<'a>)> {
        let mut tokens = Tokens::new(self.0, Strictness::Padded);
        std::iter::from_fn(move || {
            let (field, token) = tokens.next_outermost(usize::MAX)?;
            let mut part = RawPart::default();
            match token {
                Token::Varint(number) => part.number = number,
                Token::Bytes(contents) => part.inner = RawDescriptor(contents),
                _ => {}
            }
            Some((field, part))
        })
    }

    /// The elements of a repeated field.
    pub(in crate::schema) fn list(self, field: u32) -> impl Iterator<Item = RawDescriptor<'a>> {
        self.parts().filter(move |part| part.0 == field).map(|part| part.1.inner)
    }

    /// The value of a singular field.
    pub(in crate::schema) fn get(self, field: u32) -> Option<RawPart<'a>> {
        self.parts().filter(|part| part.0 == field).last().map(|part| part.1)
    }

    /// The name, which encoders write first.
    pub(in crate::schema) fn name(self) -> &'a str {
        self.list(tag::NAME).next().map_or("", RawDescriptor::text)
    }

    pub(in crate::schema) fn text(self) -> &'a str {
        str::from_utf8(self.0).unwrap_or_default()
    }

    /// A `string` field, or `""`.
    pub(in crate::schema) fn string(self, field: u32) -> &'a str {
        self.get(field).map_or("", |part| part.inner.text())
    }

    /// A repeated `int32` field that is not packed.
    pub(in crate::schema) fn integers(self, field: u32) -> Vec<i32> {
        self.parts().filter(|part| part.0 == field).map(|part| part.1.number as i32).collect()
    }

    /// An `int32` field, or 0.
    pub(in crate::schema) fn integer(self, field: u32) -> i32 {
        self.get(field).map_or(0, |part| part.number as i32)
    }
}

/// A `FieldDescriptorProto`.
pub(in crate::schema) struct RawField<'a> {
    pub(in crate::schema) name: &'a str,
    pub(in crate::schema) json_name: Option<&'a str>,
    pub(in crate::schema) number: u32,
    pub(in crate::schema) label: Label,
    pub(in crate::schema) kind: Type,
    /// Full names, without their first dot.
    pub(in crate::schema) type_name: &'a str,
    pub(in crate::schema) extendee: &'a str,
    pub(in crate::schema) oneof: Option<u32>,
    pub(in crate::schema) is_proto3_optional: bool,
    pub(in crate::schema) is_packed: Option<bool>,
    pub(in crate::schema) has_default: bool,
}

impl<'a> RawField<'a> {
    pub(in crate::schema) fn read(declaration: RawDescriptor<'a>) -> Self {
        let mut field = RawField {
            name: "",
            json_name: None,
            number: 0,
            label: Label::Optional,
            kind: Type::Double,
            type_name: "",
            extendee: "",
            oneof: None,
            is_proto3_optional: false,
            is_packed: None,
            has_default: false,
        };
        for (tag, RawPart { number, inner }) in declaration.parts() {
            match tag {
                tag::NAME => field.name = inner.text(),
                tag::FIELD_JSON_NAME => field.json_name = Some(inner.text()),
                tag::FIELD_NUMBER => field.number = number as u32,
                tag::FIELD_LABEL => field.label = Label::try_from(number as i32).unwrap_or(Label::Optional),
                tag::FIELD_TYPE => field.kind = Type::try_from(number as i32).unwrap_or(Type::Double),
                tag::FIELD_TYPE_NAME => field.type_name = inner.text().trim_start_matches('.'),
                tag::FIELD_EXTENDEE => field.extendee = inner.text().trim_start_matches('.'),
                tag::FIELD_ONEOF => field.oneof = Some(number as u32),
                tag::FIELD_PROTO3_OPTIONAL => field.is_proto3_optional = number != 0,
                tag::FIELD_OPTIONS => field.is_packed = inner.get(tag::OPTION_PACKED).map(|packed| packed.number != 0),
                tag::FIELD_DEFAULT => field.has_default = true,
                _ => {}
            }
        }
        field
    }
}

//! Building the [`Tables`] of a valid descriptor set.

use std::sync::{Arc, Weak};

use bytes::Bytes;
use foldhash::HashMap;
use once_cell::sync::OnceCell;
use prost_reflect::DescriptorPool;
use prost_types::field_descriptor_proto::Label;

use super::forms::{FileForms, SchemaLink};
use super::raw::{RawDescriptor, RawField};
use super::{FieldDef, MessageDef, Shape, Tables, TypeId, camel_case, last_part, qualified, types_reaching};
use crate::schema::Kind;
use crate::schema::load::encoded::tag;
use crate::schema::model::enums::EnumType;

impl Tables {
    /// From a set that this crate embeds and tests.
    pub(in crate::schema) fn from_embedded(set: &'static [u8]) -> Arc<Tables> {
        let files = RawDescriptor(set).list(tag::SET_FILE).map(|file| FileForms::plain(Bytes::from_static(file.0)));
        Arc::new_cyclic(|tables| {
            let exported = OnceCell::with_value(Bytes::from_static(set));
            Tables { exported, ..build(tables, files.collect()) }
        })
    }

    /// From files that have passed the loader's checks, each after its imports, and their pool if there is one yet.
    pub(in crate::schema) fn from_files(files: Vec<FileForms>, pool: Option<DescriptorPool>) -> Arc<Tables> {
        let pool = pool.map_or_else(OnceCell::new, OnceCell::with_value);
        Arc::new_cyclic(|tables| Tables { pool, ..build(tables, files) })
    }
}

fn build(home: &Weak<Tables>, forms: Vec<FileForms>) -> Tables {
    let link = Arc::new(SchemaLink { tables: home.clone(), forms, rebuilt: OnceCell::new() });
    let tables = Tables {
        files: Vec::with_capacity(link.forms.len()),
        link: link.clone(),
        file_by_path: OnceCell::new(),
        outlines: link.forms.iter().map(|_| OnceCell::new()).collect(),
        exported: OnceCell::new(),
        messages: Vec::new(),
        enums: Vec::new(),
        by_name: HashMap::default(),
        pool: OnceCell::new(),
    };
    let mut builder = TablesBuilder { tables, enums: HashMap::default(), fields: Vec::new(), is_proto3: false };
    for file in &link.forms {
        builder.add_file(RawDescriptor(&file.declared));
    }
    builder.link()
}

/// Collects a file's types first and their fields after, since a field may name a type declared later.
struct TablesBuilder<'a> {
    tables: Tables,
    enums: HashMap<String, EnumType>,
    fields: Vec<(FieldOwner, RawField<'a>)>,
    is_proto3: bool,
}

enum FieldOwner {
    Message(TypeId),
    /// An extension, with its full name.
    Extendee(String),
}

impl<'a> TablesBuilder<'a> {
    fn add_file(&mut self, file: RawDescriptor<'a>) {
        let text = |field| file.get(field).map_or("", |part| part.inner.text());
        let package = text(tag::FILE_PACKAGE);
        self.is_proto3 = text(tag::FILE_SYNTAX) == "proto3";
        file.list(tag::FILE_ENUM).for_each(|ty| self.add_enum(package, ty));
        file.list(tag::FILE_EXTENSION).for_each(|field| self.add_extension(package, field));
        file.list(tag::FILE_MESSAGE).for_each(|message| self.add_message(package, message));
        let mut fields = std::mem::take(&mut self.fields);
        for (owner, declared) in fields.drain(..) {
            if let Some(field) = self.field(owner, &declared) {
                self.tables.messages[field.owner as usize].fields.push(field);
            }
        }
        self.fields = fields;
        self.tables.files.push(file.name().to_owned());
    }

    fn add_enum(&mut self, scope: &str, ty: RawDescriptor<'a>) {
        let values = ty.list(tag::ENUM_VALUE).map(|value| (value.name().to_owned(), value.integer(tag::VALUE_NUMBER)));
        let home = (self.tables.link.clone(), self.tables.files.len() as u32);
        let ty = EnumType::new(qualified(scope, ty.name()), !self.is_proto3, values.collect(), home);
        self.enums.insert(ty.full_name().to_owned(), ty.clone());
        self.tables.enums.push(ty);
    }

    fn add_extension(&mut self, scope: &str, field: RawDescriptor<'a>) {
        self.fields.push((FieldOwner::Extendee(qualified(scope, field.name())), RawField::read(field)));
    }

    fn add_message(&mut self, scope: &str, message: RawDescriptor<'a>) {
        let id = self.tables.messages.len() as TypeId;
        let full_name = qualified(scope, message.name());
        let mut def = MessageDef {
            id,
            full_name: full_name.clone(),
            file: self.tables.files.len() as u32,
            fields: Vec::new(),
            oneofs: Vec::new(),
            is_map_entry: false,
            reserved_names: Vec::new(),
            reserved_numbers: Vec::new(),
            reaches_required: false,
            by_tag: OnceCell::new(),
            reflected: OnceCell::new(),
        };
        let first_field = self.fields.len();
        let mut nested = Vec::new();
        for (tag, part) in message.parts().map(|(tag, part)| (tag, part.inner)) {
            match tag {
                tag::MESSAGE_FIELD => self.fields.push((FieldOwner::Message(id), RawField::read(part))),
                tag::MESSAGE_NESTED => nested.push(part),
                tag::MESSAGE_ENUM => self.add_enum(&full_name, part),
                tag::MESSAGE_EXTENSION => self.add_extension(&full_name, part),
                tag::MESSAGE_OPTIONS => def.is_map_entry = part.integer(tag::OPTION_MAP_ENTRY) != 0,
                tag::MESSAGE_ONEOF => def.oneofs.push(part.name().to_owned()),
                tag::MESSAGE_RESERVED_NAME => def.reserved_names.push(part.text().to_owned()),
                tag::MESSAGE_RESERVED_RANGE => {
                    def.reserved_numbers.push(part.integer(tag::RANGE_START)..part.integer(tag::RANGE_END));
                }
                _ => {}
            }
        }
        let own = self.fields[first_field..].iter().filter(|(owner, _)| matches!(owner, FieldOwner::Message(_)));
        def.fields.reserve_exact(own.clone().count());
        let last_oneof = own.filter(|(_, field)| !field.is_proto3_optional).filter_map(|(_, field)| field.oneof).max();
        def.oneofs.truncate(last_oneof.map_or(0, |last| last as usize + 1));
        self.tables.messages.push(def);
        nested.into_iter().for_each(|inner| self.add_message(&full_name, inner));
        self.tables.by_name.insert(full_name, id);
    }

    fn field(&self, owner: FieldOwner, declared: &RawField<'_>) -> Option<FieldDef> {
        let id_of = |name: &str| self.tables.by_name.get(name).copied();
        let kind = Kind::from_descriptor(declared.kind);
        let is_proto3 = self.is_proto3;
        let (owner, name, is_extension) = match owner {
            FieldOwner::Message(id) => (id, declared.name.to_owned(), false),
            FieldOwner::Extendee(full_name) => (id_of(declared.extendee)?, full_name, true),
        };
        let message = if kind.is_message() { Some(id_of(declared.type_name)?) } else { None };
        let shape = match declared.label {
            Label::Repeated if message.is_some_and(|id| self.tables.messages[id as usize].is_map_entry) => Shape::Map,
            Label::Repeated => Shape::List,
            _ if is_proto3 && message.is_none() && declared.oneof.is_none() && !is_extension => Shape::Implicit,
            _ => Shape::Explicit,
        };
        let bracketed = is_extension.then(|| format!("[{name}]"));
        let group_name = || (kind == Kind::Group).then(|| last_part(declared.type_name).into());
        let json_name = || declared.json_name.map_or_else(|| camel_case(&name).collect(), str::to_owned);
        Some(FieldDef {
            index: 0,
            owner,
            file: self.tables.files.len() as u32,
            number: declared.number,
            kind,
            shape,
            other_text_name: bracketed.clone().or_else(group_name),
            message,
            enum_type: if kind == Kind::Enum { Some(self.enums.get(declared.type_name)?.clone()) } else { None },
            oneof: declared.oneof.filter(|_| !declared.is_proto3_optional),
            is_packed: shape == Shape::List && kind.is_numeric() && declared.is_packed.unwrap_or(is_proto3),
            is_required: declared.label == Label::Required,
            is_extension,
            needs_utf8: kind == Kind::String && is_proto3,
            has_declared_default: declared.has_default,
            json_name: bracketed.unwrap_or_else(json_name),
            name,
        })
    }

    fn link(mut self) -> Tables {
        let messages = &mut self.tables.messages;
        for message in messages.iter_mut() {
            message.fields.sort_by_key(|field| field.number);
            message.fields.iter_mut().zip(0..).for_each(|(field, index)| field.index = index);
        }
        if messages.iter().flat_map(|def| &def.fields).any(|field| field.is_required) {
            let reaches = types_reaching(messages, |def| def.fields.iter().any(|field| field.is_required));
            messages.iter_mut().zip(reaches).for_each(|(def, reaches)| def.reaches_required = reaches);
        }
        self.tables
    }
}

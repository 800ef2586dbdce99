//! Building the [`Tables`] of valid descriptors.

use std::borrow::Cow;
use std::sync::{Arc, Weak};

use bytes::Bytes;
use foldhash::{HashMap, HashSet};
use once_cell::sync::OnceCell;
use prost_reflect::DescriptorPool;
use prost_types::field_descriptor_proto::Label;

use super::features::Features;
use super::forms::{FileForms, SchemaLink};
use super::raw::{RawDescriptor, RawField};
use super::short_name::ShortName;
use super::{
    FieldDef, MessageDef, Shape, Tables, TypeId, camel_case, json_names, last_part, qualified, scope_of, types_reaching,
};
use crate::schema::Kind;
use crate::schema::load::encoded::{Part, tag};
use crate::schema::model::enums::EnumType;

impl Tables {
    /// From a set that this crate embeds and tests. Its last `secondary` files are [`FileForms::is_secondary`].
    pub(in crate::schema) fn from_embedded(set: &'static [u8], secondary: usize) -> Arc<Tables> {
        let files: Vec<RawDescriptor<'static>> = RawDescriptor(set).list(tag::SET_FILE).collect();
        let mut forms: Vec<FileForms> = files.iter().map(|file| FileForms::plain(Bytes::from_static(file.0))).collect();
        forms.iter_mut().rev().take(secondary).for_each(|file| file.is_secondary = true);
        Arc::new_cyclic(|home| {
            let tables = TablesBuilder::new(home, forms, Cow::Borrowed).build(&files);
            Tables { exported: OnceCell::with_value(Bytes::from_static(set)), ..tables }
        })
    }

    /// From files that have passed the loader's checks, each after its imports, and their pool if there is one yet.
    pub(in crate::schema) fn from_files(forms: Vec<FileForms>, pool: Option<DescriptorPool>) -> Arc<Tables> {
        let files: Vec<RawDescriptor<'_>> = forms.iter().map(|file| RawDescriptor(&file.declared)).collect();
        Arc::new_cyclic(|home| {
            let mut tables = TablesBuilder::new(home, forms.clone(), |text| text.to_owned().into()).build(&files);
            for def in &mut tables.messages {
                if !forms[def.file as usize].is_exact {
                    settle_json_names(def);
                }
                note_taken_names(def);
            }
            Tables { pool: pool.map_or_else(OnceCell::new, OnceCell::with_value), ..tables }
        })
    }
}

fn settle_json_names(def: &mut MessageDef) {
    let mut own: Vec<&mut FieldDef> = def.fields.iter_mut().filter(|field| !field.is_extension).collect();
    let names: Vec<(&str, &str)> = own.iter().map(|field| (field.name.as_str(), &*field.json_name)).collect();
    for at in json_names::clashing(&names) {
        own[at].json_name = own[at].name.clone().into();
        own[at].short_json_name = ShortName::new(&own[at].name);
    }
}

fn note_taken_names(def: &mut MessageDef) {
    let json_names: HashSet<&str> = def.fields.iter().map(|field| &*field.json_name).collect();
    let is_taken = |field: &FieldDef| field.name != field.json_name && json_names.contains(field.name.as_str());
    let taken: Vec<bool> = def.fields.iter().map(is_taken).collect();
    def.fields.iter_mut().zip(taken).for_each(|(field, is_taken)| field.is_name_taken = is_taken);
}

/// Collects a file's types first and their fields after, since a field may name a type declared later.
struct TablesBuilder<'a> {
    tables: Tables,
    /// Positions in `tables.enums`.
    enums: HashMap<String, usize>,
    fields: Vec<(FieldOwner, RawField<'a>, Features)>,
    /// Text of the descriptors, for the tables to hold: that of an embedded set need not be copied.
    keep: fn(&'a str) -> Cow<'static, str>,
}

enum FieldOwner {
    Message(TypeId),
    /// An extension, with its full name.
    Extendee(String),
}

impl<'a> TablesBuilder<'a> {
    fn new(home: &Weak<Tables>, forms: Vec<FileForms>, keep: fn(&'a str) -> Cow<'static, str>) -> Self {
        let tables = Tables {
            files: Vec::with_capacity(forms.len()),
            outlines: forms.iter().map(|_| OnceCell::new()).collect(),
            link: Arc::new(SchemaLink { tables: home.clone(), forms, rebuilt: OnceCell::new() }),
            file_by_path: OnceCell::new(),
            exported: OnceCell::new(),
            messages: Vec::new(),
            enums: Vec::new(),
            by_name: HashMap::default(),
            scan_tables: Vec::new(),
            pool: OnceCell::new(),
        };
        TablesBuilder { tables, enums: HashMap::default(), fields: Vec::new(), keep }
    }

    fn build(mut self, files: &[RawDescriptor<'a>]) -> Tables {
        // A guess from TensorFlow's schema, which spares growing both several times.
        let messages = files.iter().map(|file| file.0.len()).sum::<usize>() / 256;
        self.tables.messages.reserve(messages);
        self.tables.by_name.reserve(messages);
        files.iter().for_each(|&file| self.add_file(file));
        self.link()
    }

    fn add_file(&mut self, file: RawDescriptor<'a>) {
        let package = file.string(tag::FILE_PACKAGE);
        let features = Features::of_file(file);
        let mut messages = Vec::new();
        for (tag, part) in file.parts() {
            match tag {
                tag::FILE_ENUM => self.add_enum(package, part.inner, features),
                tag::FILE_EXTENSION => self.add_extension(package, part.inner, features),
                tag::FILE_MESSAGE => messages.push(part.inner),
                _ => {}
            }
        }
        messages.into_iter().for_each(|message| self.add_message(package, message, features));
        let mut fields = std::mem::take(&mut self.fields);
        for (owner, declared, features) in fields.drain(..) {
            if let Some(field) = self.field(owner, &declared, features) {
                self.tables.messages[field.owner as usize].fields.push(field);
            }
        }
        self.fields = fields;
        self.tables.files.push(file.name().to_owned());
    }

    fn add_enum(&mut self, scope: &str, ty: RawDescriptor<'a>, inherited: Features) {
        let values =
            ty.list(tag::ENUM_VALUE).map(|value| ((self.keep)(value.name()), value.integer(tag::VALUE_NUMBER)));
        let is_closed = inherited.within(ty, Part::Enum).is_closed;
        let home = (self.tables.link.clone(), self.tables.files.len() as u32);
        let ty = EnumType::new(qualified(scope, ty.name()), is_closed, values.collect(), home);
        self.enums.insert(ty.full_name().to_owned(), self.tables.enums.len());
        self.tables.enums.push(ty);
    }

    fn add_extension(&mut self, scope: &str, field: RawDescriptor<'a>, inherited: Features) {
        let owner = FieldOwner::Extendee(qualified(scope, field.name()));
        self.fields.push((owner, RawField::read(field), inherited.within(field, Part::Field)));
    }

    fn add_message(&mut self, scope: &str, message: RawDescriptor<'a>, inherited: Features) {
        let id = self.tables.messages.len() as TypeId;
        let full_name = qualified(scope, message.name());
        let features = inherited.within(message, Part::Message);
        let oneofs = if features.is_edition { message.list(tag::MESSAGE_ONEOF).collect() } else { Vec::new() };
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
        let mut field_count = 0;
        let mut last_oneof = None;
        let mut nested = Vec::new();
        for (tag, part) in message.parts().map(|(tag, part)| (tag, part.inner)) {
            match tag {
                tag::MESSAGE_FIELD => {
                    let field = RawField::read(part);
                    field_count += 1;
                    last_oneof = last_oneof.max(field.oneof.filter(|_| !field.is_proto3_optional));
                    self.fields.push((FieldOwner::Message(id), field, features.of_field(part, &oneofs)));
                }
                tag::MESSAGE_NESTED => nested.push(part),
                tag::MESSAGE_ENUM => self.add_enum(&full_name, part, features),
                tag::MESSAGE_EXTENSION => self.add_extension(&full_name, part, features),
                tag::MESSAGE_OPTIONS => def.is_map_entry = part.integer(tag::OPTION_MAP_ENTRY) != 0,
                tag::MESSAGE_ONEOF => def.oneofs.push(part.name().to_owned()),
                tag::MESSAGE_RESERVED_NAME => def.reserved_names.push(part.text().to_owned()),
                tag::MESSAGE_RESERVED_RANGE => {
                    def.reserved_numbers.push(part.integer(tag::RANGE_START)..part.integer(tag::RANGE_END));
                }
                _ => {}
            }
        }
        def.fields.reserve_exact(field_count);
        def.oneofs.truncate(last_oneof.map_or(0, |last| last as usize + 1));
        self.tables.messages.push(def);
        nested.into_iter().for_each(|inner| self.add_message(&full_name, inner, features));
        self.tables.by_name.insert(full_name, id);
    }

    fn field(&self, owner: FieldOwner, declared: &RawField<'a>, features: Features) -> Option<FieldDef> {
        let id_of = |name: &str| self.tables.by_name.get(name).copied();
        let is_entry = |id: TypeId| self.tables.messages[id as usize].is_map_entry;
        let (owner, name, is_extension) = match owner {
            FieldOwner::Message(id) => (id, declared.name.to_owned(), false),
            FieldOwner::Extendee(full_name) => (id_of(declared.extendee)?, full_name, true),
        };
        let mut kind = Kind::from_descriptor(declared.kind);
        let message = if kind.is_message() { Some(id_of(declared.type_name)?) } else { None };
        // A map and its values have lengths, whatever the features say.
        if features.is_delimited && message.is_some_and(|id| !is_entry(id) && !is_entry(owner)) {
            kind = Kind::Group;
        }
        let stands_alone = declared.label != Label::Repeated && declared.oneof.is_none() && !is_extension;
        let shape = match declared.label {
            Label::Repeated if message.is_some_and(is_entry) => Shape::Map,
            Label::Repeated => Shape::List,
            _ if features.is_implicit && message.is_none() && stands_alone => Shape::Implicit,
            _ => Shape::Explicit,
        };
        let (json_name, other_text_name) = if is_extension {
            (format!("[{name}]").into(), Some(format!("[{name}]")))
        } else {
            let json_name = declared.json_name.map_or_else(|| camel_case(&name).collect(), self.keep);
            let is_like_group = kind == Kind::Group
                && scope_of(declared.type_name) == self.tables.messages[owner as usize].full_name
                && last_part(declared.type_name).to_lowercase() == name;
            (json_name, is_like_group.then(|| last_part(declared.type_name).to_owned()))
        };
        let enum_type = match kind {
            Kind::Enum => Some(self.tables.enums[*self.enums.get(declared.type_name)?].clone()),
            _ => None,
        };
        Some(FieldDef {
            index: 0,
            owner,
            file: self.tables.files.len() as u32,
            number: declared.number,
            kind,
            shape,
            short_name: ShortName::new(other_text_name.as_deref().unwrap_or(&name)),
            short_json_name: ShortName::new(&json_name),
            is_name_taken: false,
            name,
            json_name,
            other_text_name,
            message,
            enum_type,
            oneof: declared.oneof.filter(|_| !declared.is_proto3_optional),
            is_packed: shape == Shape::List && kind.is_numeric() && declared.is_packed.unwrap_or(features.is_packed),
            is_required: declared.label == Label::Required || features.is_required && stands_alone && !is_entry(owner),
            is_extension,
            needs_utf8: kind == Kind::String && features.needs_utf8,
            has_declared_default: declared.has_default,
        })
    }

    fn link(mut self) -> Tables {
        self.tables.scan_tables.resize_with(self.tables.messages.len(), Default::default);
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

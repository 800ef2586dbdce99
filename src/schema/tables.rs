//! Descriptors in the compact form that the codecs read.
//!
//! These are built straight from the descriptor set, in a small part of the time that prost-reflect's pool takes, so
//! a program that only reads never loads the pool.

use std::collections::VecDeque;
use std::ops::Range;

use bytes::Bytes;
use foldhash::HashMap;
use once_cell::sync::OnceCell;
use prost::Message as _;
use prost_reflect::DescriptorPool;
use prost_types::field_descriptor_proto::Label;
use prost_types::{DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto};

use super::dispatch::Dispatch;
use super::encoded::{Encoded, tag};
use super::enums::EnumType;
use super::kind::Kind;
use super::reflected::Reflected;

/// A message type's index in its schema.
pub(crate) type TypeId = u32;

pub(crate) struct Tables {
    pub(crate) encoded: Bytes,
    pub(crate) files: Vec<String>,
    pub(crate) messages: Vec<MessageDef>,
    pub(crate) enums: Vec<EnumType>,
    pub(crate) by_name: HashMap<String, TypeId>,
    pool: OnceCell<DescriptorPool>,
}

pub(crate) struct MessageDef {
    pub(crate) id: TypeId,
    pub(crate) full_name: String,
    pub(crate) file: u32,
    /// In order of number, with the extensions that the schema declares.
    pub(crate) fields: Vec<FieldDef>,
    /// The names of the declared oneofs, without those that stand for proto3's `optional`.
    pub(crate) oneofs: Vec<String>,
    pub(crate) is_map_entry: bool,
    pub(crate) reserved_names: Vec<String>,
    pub(crate) reserved_numbers: Vec<Range<i32>>,
    /// Whether a `required` field can be in it, at any depth.
    pub(crate) reaches_required: bool,
    pub(super) by_tag: OnceCell<Box<[Dispatch]>>,
    pub(super) reflected: OnceCell<Reflected>,
}

pub(crate) struct FieldDef {
    /// The position in [`MessageDef::fields`].
    pub(crate) index: u32,
    pub(crate) owner: TypeId,
    pub(crate) number: u32,
    pub(crate) kind: Kind,
    pub(crate) shape: Shape,
    /// The `.proto` name; for an extension, its full name.
    pub(crate) name: String,
    /// For an extension, `[full.name]`.
    pub(crate) json_name: String,
    /// A group's type name or an extension's `[full.name]`.
    other_text_name: Option<String>,
    /// The type of a message, a group or a map's entries.
    pub(crate) message: Option<TypeId>,
    pub(crate) enum_type: Option<EnumType>,
    pub(crate) oneof: Option<u32>,
    pub(crate) is_packed: bool,
    pub(crate) is_required: bool,
    pub(crate) is_extension: bool,
    /// Whether invalid UTF-8 is an error, as in proto3.
    pub(crate) needs_utf8: bool,
    pub(crate) has_declared_default: bool,
}

/// How many values a field has, and whether its default can be told from no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    /// Set exactly when it is not the default.
    Implicit,
    /// Set or not, whatever the value.
    Explicit,
    List,
    Map,
}

impl FieldDef {
    #[inline]
    pub(crate) fn text_name(&self) -> &str {
        self.other_text_name.as_deref().unwrap_or(&self.name)
    }

    /// The name in a path, where an extension stands in parentheses.
    pub(crate) fn path_name(&self) -> std::borrow::Cow<'_, str> {
        if self.is_extension { format!("({})", self.name).into() } else { self.name.as_str().into() }
    }

    /// Lists and maps.
    #[inline]
    pub(crate) fn is_repeated(&self) -> bool {
        matches!(self.shape, Shape::List | Shape::Map)
    }

    /// Whether `name` is the `.proto` name, the JSON name, the text-format name or the camelCase one.
    pub(crate) fn answers_to(&self, name: &str) -> bool {
        self.name == name
            || self.json_name == name
            || self.text_name() == name
            || camel_case(&self.name).eq(name.chars())
    }
}

impl MessageDef {
    /// The name without its package or enclosing messages.
    pub(crate) fn name(&self) -> &str {
        last_part(&self.full_name)
    }

    pub(crate) fn field_numbered(&self, number: u32) -> Option<&FieldDef> {
        self.fields.binary_search_by_key(&number, |field| field.number).ok().map(|at| &self.fields[at])
    }

    pub(crate) fn field_named(&self, name: &str) -> Option<&FieldDef> {
        self.fields
            .iter()
            .find(|field| field.name == name)
            .or_else(|| self.fields.iter().find(|field| field.answers_to(name)))
    }

    pub(crate) fn is_any(&self) -> bool {
        self.full_name == "google.protobuf.Any"
            && matches!(&self.fields[..], [url, value] if url.kind == Kind::String && value.kind == Kind::Bytes
                && !url.is_repeated() && !value.is_repeated())
    }
}

/// For each type, whether it is a goal or its fields lead to one.
pub(crate) fn types_reaching(all: &[MessageDef], is_goal: impl Fn(&MessageDef) -> bool) -> Vec<bool> {
    let mut users = vec![Vec::new(); all.len()];
    for field in all.iter().flat_map(|def| &def.fields) {
        field.message.inspect(|&id| users[id as usize].push(field.owner));
    }
    let mut reaches = vec![false; all.len()];
    let mut pending: Vec<TypeId> = all.iter().filter(|def| is_goal(def)).map(|def| def.id).collect();
    while let Some(id) = pending.pop() {
        if !std::mem::replace(&mut reaches[id as usize], true) {
            pending.extend(&users[id as usize]);
        }
    }
    reaches
}

pub(super) fn last_part(full_name: &str) -> &str {
    full_name.rsplit('.').next().unwrap_or(full_name)
}

/// All but the last part.
pub(super) fn scope_of(full_name: &str) -> &str {
    full_name.rsplit_once('.').map_or("", |(scope, _)| scope)
}

pub(super) fn qualified(scope: &str, name: &str) -> String {
    if scope.is_empty() { name.to_owned() } else { [scope, name].join(".") }
}

pub(super) fn camel_case(name: &str) -> impl Iterator<Item = char> + '_ {
    name.split('_').enumerate().flat_map(|(word, letters)| {
        letters.chars().enumerate().map(move |(at, c)| if word > 0 && at == 0 { c.to_ascii_uppercase() } else { c })
    })
}

impl Tables {
    /// From a set known to be valid: one that this crate embeds and tests, or a part of another schema's.
    pub(super) fn from_trusted(encoded: Bytes) -> Tables {
        let set = Encoded::new(encoded.clone());
        let decode = |file: &Bytes| FileDescriptorProto::decode(&file[..]).expect("a trusted descriptor set is valid");
        Tables::build(set.list(tag::SET_FILE).map(decode), encoded, OnceCell::new())
    }

    /// From a pool whose files have passed the loader's checks.
    pub(super) fn from_pool(pool: DescriptorPool) -> Tables {
        let files = pool.file_descriptor_protos().cloned();
        Tables::build(files, pool.encode_to_vec().into(), OnceCell::with_value(pool.clone()))
    }

    /// Whether another release of TensorFlow could be what its user wants.
    pub(super) fn has_tensorflow(&self) -> bool {
        self.files.iter().any(|name| name.starts_with("tensorflow/"))
    }

    pub(super) fn pool(&self) -> &DescriptorPool {
        self.pool.get_or_init(|| DescriptorPool::decode(&self.encoded[..]).expect("a trusted descriptor set is valid"))
    }

    /// Each file comes after its imports, and so is done with before the next is decoded. That reuses its memory:
    /// touching fresh pages is a large part of starting up.
    fn build(
        files: impl Iterator<Item = FileDescriptorProto>,
        encoded: Bytes,
        pool: OnceCell<DescriptorPool>,
    ) -> Tables {
        let tables =
            Tables { encoded, files: vec![], messages: vec![], enums: vec![], by_name: HashMap::default(), pool };
        let mut builder = Builder { tables, enums: HashMap::default(), fields: VecDeque::new(), is_proto3: false };
        for file in files {
            builder.is_proto3 = file.syntax() == "proto3";
            builder.declare(&file.package.unwrap_or_default(), file.message_type, file.enum_type, file.extension);
            builder.resolve_fields();
            builder.tables.files.push(file.name.unwrap_or_default());
        }
        builder.link()
    }
}

/// Collects a file's types first and their fields after, since a field may name a type declared later.
struct Builder {
    tables: Tables,
    enums: HashMap<String, EnumType>,
    fields: VecDeque<Declared>,
    is_proto3: bool,
}

struct Declared {
    /// `None` for an extension, whose name is already the full one.
    owner: Option<TypeId>,
    is_proto3: bool,
    proto: FieldDescriptorProto,
}

impl Builder {
    fn declare(
        &mut self,
        scope: &str,
        messages: Vec<DescriptorProto>,
        enums: Vec<EnumDescriptorProto>,
        extensions: Vec<FieldDescriptorProto>,
    ) {
        let qualified = |name: &str| qualified(scope, name);
        let (file, is_proto3) = (self.tables.files.len() as u32, self.is_proto3);
        for proto in enums {
            let ty = EnumType::new(qualified(proto.name()), !is_proto3, proto);
            self.enums.insert(ty.full_name().to_owned(), ty.clone());
            self.tables.enums.push(ty);
        }
        for mut proto in extensions {
            proto.name = Some(qualified(proto.name()));
            self.fields.push_back(Declared { owner: None, is_proto3, proto });
        }
        for proto in messages {
            let (id, full_name) = (self.tables.messages.len() as TypeId, qualified(proto.name()));
            let real_oneofs = proto.field.iter().filter(|f| !f.proto3_optional()).filter_map(|f| f.oneof_index).max();
            let real_oneofs = real_oneofs.map_or(0, |last| last as usize + 1);
            self.tables.by_name.insert(full_name.clone(), id);
            self.tables.messages.push(MessageDef {
                id,
                full_name: full_name.clone(),
                file,
                fields: Vec::with_capacity(proto.field.len()),
                oneofs: proto.oneof_decl.into_iter().take(real_oneofs).map(|o| o.name.unwrap_or_default()).collect(),
                is_map_entry: proto.options.is_some_and(|options| options.map_entry()),
                reserved_names: proto.reserved_name,
                reserved_numbers: proto.reserved_range.iter().map(|range| range.start()..range.end()).collect(),
                reaches_required: false,
                by_tag: OnceCell::new(),
                reflected: OnceCell::new(),
            });
            self.fields.extend(proto.field.into_iter().map(|proto| Declared { owner: Some(id), is_proto3, proto }));
            self.declare(&full_name, proto.nested_type, proto.enum_type, proto.extension);
        }
    }

    fn resolve_fields(&mut self) {
        while let Some(declared) = self.fields.pop_front() {
            if let Some(field) = self.field(declared) {
                self.tables.messages[field.owner as usize].fields.push(field);
            }
        }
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

    fn field(&self, Declared { owner, is_proto3, proto }: Declared) -> Option<FieldDef> {
        let id_of = |name: &str| self.tables.by_name.get(name.trim_start_matches('.')).copied();
        let (kind, is_extension) = (Kind::from_descriptor(proto.r#type()), owner.is_none());
        let message = if kind.is_message() { Some(id_of(proto.type_name())?) } else { None };
        let enum_type = if kind == Kind::Enum {
            Some(self.enums.get(proto.type_name().trim_start_matches('.'))?.clone())
        } else {
            None
        };
        let shape = match proto.label() {
            Label::Repeated if message.is_some_and(|id| self.tables.messages[id as usize].is_map_entry) => Shape::Map,
            Label::Repeated => Shape::List,
            _ if is_proto3 && message.is_none() && proto.oneof_index.is_none() && !is_extension => Shape::Implicit,
            _ => Shape::Explicit,
        };
        let declared_packed = proto.options.as_ref().and_then(|options| options.packed);
        let bracketed = is_extension.then(|| format!("[{}]", proto.name()));
        Some(FieldDef {
            index: 0,
            owner: owner.or_else(|| id_of(proto.extendee()))?,
            number: proto.number() as u32,
            kind,
            shape,
            other_text_name: bracketed
                .clone()
                .or_else(|| (kind == Kind::Group).then(|| last_part(proto.type_name()).into())),
            message,
            enum_type,
            oneof: proto.oneof_index.filter(|_| !proto.proto3_optional()).map(|index| index as u32),
            is_packed: shape == Shape::List && kind.is_numeric() && declared_packed.unwrap_or(is_proto3),
            is_required: proto.label() == Label::Required,
            is_extension,
            needs_utf8: kind == Kind::String && is_proto3,
            has_declared_default: proto.default_value.is_some(),
            json_name: bracketed
                .or(proto.json_name)
                .unwrap_or_else(|| camel_case(proto.name.as_deref().unwrap_or("")).collect()),
            name: proto.name.unwrap_or_default(),
        })
    }
}

//! Descriptors in the compact form that the codecs read.
//!
//! These are built straight from the descriptor set, in a small part of the time that prost-reflect's pool takes, so
//! a program that only reads never loads the pool.

mod build;
pub(super) mod dispatch;
pub(super) mod features;
pub(super) mod forms;
pub(super) mod json_names;
pub(super) mod outline;
pub(super) mod raw;
mod reflected;
mod short_name;
mod write_field;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use foldhash::HashMap;
use once_cell::race::OnceBox;
use once_cell::sync::OnceCell;
use prost_reflect::DescriptorPool;

use self::dispatch::{Dispatch, ScanTable};
use self::forms::{FileForms, SchemaLink};
use self::outline::FileOutline;
use self::raw::RawDescriptor;
use self::reflected::Reflected;
use self::short_name::ShortName;
use crate::schema::Kind;
use crate::schema::load::encoded::descriptor_set;
use crate::schema::model::enums::EnumType;

/// A message type's index in its schema.
pub(crate) type TypeId = u32;

pub(crate) struct Tables {
    /// Paths, each after those that it imports.
    pub(crate) files: Vec<String>,
    file_by_path: OnceCell<HashMap<String, u32>>,
    link: Arc<SchemaLink>,
    /// Parallel to `files`.
    outlines: Vec<OnceCell<Box<FileOutline>>>,
    exported: OnceCell<Bytes>,
    pub(crate) messages: Vec<MessageDef>,
    /// Parallel to `messages`.
    pub(crate) scan_tables: Vec<OnceBox<ScanTable>>,
    pub(crate) enums: Vec<EnumType>,
    pub(crate) by_name: HashMap<String, TypeId>,
    pub(super) pool: OnceCell<DescriptorPool>,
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
    /// The file that declares it, which for an extension need not be its owner's.
    pub(super) file: u32,
    pub(crate) number: u32,
    pub(crate) kind: Kind,
    pub(crate) shape: Shape,
    /// The `.proto` name; for an extension, its full name.
    pub(crate) name: String,
    /// For an extension, `[full.name]`.
    pub(crate) json_name: Cow<'static, str>,
    /// A group's type name or an extension's `[full.name]`.
    pub(super) other_text_name: Option<String>,
    /// [`FieldDef::text_name`], for printing.
    pub(crate) short_name: ShortName,
    /// `json_name`, for printing.
    pub(crate) short_json_name: ShortName,
    /// Whether `name` is another field's JSON name, which a reader of JSON would take it for.
    pub(crate) is_name_taken: bool,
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
    pub(crate) fn path_name(&self) -> Cow<'_, str> {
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
        if let Some(id) = field.message {
            users[id as usize].push(field.owner);
        }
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
    /// Whether another release of TensorFlow could be what its user wants.
    pub(super) fn has_tensorflow(&self) -> bool {
        self.files.iter().any(|name| name.starts_with("tensorflow/"))
    }

    pub(super) fn pool(&self) -> &DescriptorPool {
        self.pool.get_or_init(|| {
            let set = descriptor_set(self.forms().iter().map(|forms| &forms.pooled));
            DescriptorPool::decode(set).expect("a trusted descriptor set is valid")
        })
    }

    /// Parallel to [`Tables::files`].
    pub(super) fn forms(&self) -> &[FileForms] {
        &self.link.forms
    }

    pub(super) fn is_primary(&self, file: u32) -> bool {
        !self.forms()[file as usize].is_secondary
    }

    pub(super) fn descriptor_set(&self) -> &[u8] {
        self.exported.get_or_init(|| descriptor_set(self.forms().iter().map(FileForms::exported)))
    }

    pub(super) fn file_index(&self, path: &str) -> Option<u32> {
        self.file_by_path.get_or_init(|| self.files.iter().cloned().zip(0..).collect()).get(path).copied()
    }

    pub(super) fn raw_file(&self, file: u32) -> RawDescriptor<'_> {
        RawDescriptor(&self.forms()[file as usize].declared)
    }

    pub(super) fn outline(&self, file: u32) -> &FileOutline {
        let file = file as usize;
        self.outlines[file].get_or_init(|| Box::new(FileOutline::of(self.forms()[file].declared.clone())))
    }
}

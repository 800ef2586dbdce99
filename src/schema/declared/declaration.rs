//! What all declarations have in common.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::{Comments, EnumConstant, Method, ProtoFile, Service, SourceLocation};
use crate::schema::load::encoded::{Part, tag};
use crate::schema::model::Oneof;
use crate::schema::tables::outline::{FileOutline, OutlineNode};
use crate::schema::tables::raw::RawDescriptor;
use crate::schema::tables::{last_part, scope_of};
use crate::schema::{EnumType, Field, MessageType, Schema, SymbolKind};

/// A file, or anything that one declares: its name, its place, its comments and its options.
///
/// Every handle has a `declaration()`, and the most used of these methods as its own. The first question about a file
/// reads that file's descriptor once; later ones cost a look-up. None loads prost-reflect's pool.
///
/// Declarations are equal when their kinds and full names are. One displays as its full name.
///
/// ```
/// let ty = tfreflect::Schema::tensorflow().message("TensorShapeProto.Dim")?;
/// let name = ty.field("name")?.declaration();
/// assert_eq!((name.full_name(), name.index()), ("tensorflow.TensorShapeProto.Dim.name", 1));
/// assert_eq!(name.parent().and_then(|parent| parent.as_message()), Some(ty));
/// assert_eq!(name.file().package(), "tensorflow");
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone)]
pub struct Declaration {
    pub(crate) schema: Schema,
    pub(in crate::schema) file: u32,
    node: usize,
}

impl Declaration {
    pub(super) fn of_file(schema: &Schema, file: u32) -> Declaration {
        Declaration { schema: schema.clone(), file, node: 0 }
    }

    /// `full_name` must be of something in that file.
    pub(in crate::schema) fn named(schema: &Schema, file: u32, full_name: &str) -> Declaration {
        let node = schema.tables().outline(file).named(full_name).expect("a name is in the file that declares it");
        Declaration { schema: schema.clone(), file, node }
    }

    pub(super) fn outline(&self) -> &FileOutline {
        self.schema.tables().outline(self.file)
    }

    pub(super) fn node(&self) -> &OutlineNode {
        &self.outline().nodes[self.node]
    }

    pub(super) fn raw(&self) -> RawDescriptor<'_> {
        self.node().raw()
    }

    fn at(&self, node: usize) -> Declaration {
        Declaration { schema: self.schema.clone(), file: self.file, node }
    }

    /// What the field `list` of its descriptor holds.
    pub(super) fn children(&self, list: u32) -> std::vec::IntoIter<Declaration> {
        let children = self.outline().children(self.node, list);
        children.iter().map(|&child| self.at(child)).collect::<Vec<_>>().into_iter()
    }

    /// The message type that one of its descriptor's fields names.
    pub(super) fn message_named_in(&self, field: u32) -> MessageType {
        let def = self.schema.def_named(self.raw().string(field).trim_start_matches('.'));
        self.schema.message_type(def.expect("a schema has every type that it names").id)
    }

    /// The field that it is, borrowing `schema`, which must be its own.
    pub(super) fn field_in<'a>(&self, schema: &'a Schema) -> Option<Field<'a>> {
        if self.node().part != Part::Field {
            return None;
        }
        let owner = match self.raw().string(tag::FIELD_EXTENDEE) {
            "" => scope_of(self.full_name()),
            extendee => extendee.trim_start_matches('.'),
        };
        let def = schema.def_named(owner)?.field_numbered(self.raw().integer(tag::FIELD_NUMBER) as u32)?;
        Some(Field::new(schema, def))
    }

    /// Whether one of its standard options is true.
    pub(super) fn has_flag(&self, option: u32) -> bool {
        RawDescriptor(&self.node().options()).integer(option) != 0
    }

    /// The name of its options' type, and their bytes.
    pub(crate) fn encoded_options(&self) -> (&'static str, bytes::Bytes) {
        (self.node().part.options().type_name, self.node().options())
    }

    /// What it is.
    pub fn kind(&self) -> SymbolKind {
        match self.node().part {
            Part::File => SymbolKind::File,
            // No caller is given the declaration of a range.
            Part::Message | Part::ExtensionRange => SymbolKind::Message,
            Part::Field => SymbolKind::Field,
            Part::Oneof => SymbolKind::Oneof,
            Part::Enum => SymbolKind::Enum,
            Part::EnumValue => SymbolKind::EnumValue,
            Part::Service => SymbolKind::Service,
            Part::Method => SymbolKind::Method,
        }
    }

    /// The name alone; for a file, its path.
    pub fn name(&self) -> &str {
        if self.node == 0 { self.full_name() } else { last_part(self.full_name()) }
    }

    /// The name with its package and all around it; for a file, its path. An enum value's starts with its enum's.
    pub fn full_name(&self) -> &str {
        if self.node == 0 { &self.schema.tables().files[self.file as usize] } else { &self.node().full_name }
    }

    /// Its position among the declarations of its kind in its parent, from 0. A file's is 0.
    pub fn index(&self) -> usize {
        self.node().path.last().map_or(0, |&index| index as usize)
    }

    /// What it is declared in. A file has no parent. That of a oneof's case is the message, and that of an extension is
    /// where its `extend` block stands.
    pub fn parent(&self) -> Option<Declaration> {
        self.node().parent.map(|parent| self.at(parent))
    }

    /// The file that declares it.
    pub fn file(&self) -> ProtoFile {
        ProtoFile(self.at(0))
    }

    /// Where it stands in the source, if the descriptors say.
    pub fn location(&self) -> Option<SourceLocation> {
        self.outline().location(&self.node().path).map(SourceLocation::new)
    }

    /// The comments around it. A file's are those of its `syntax` or `edition` line.
    pub fn comments(&self) -> Comments {
        let location = if self.node == 0 {
            [tag::FILE_SYNTAX, tag::FILE_EDITION].iter().find_map(|&line| self.outline().location(&[line as i32]))
        } else {
            self.outline().location(&self.node().path)
        };
        location.map(|location| SourceLocation::new(location).comments).unwrap_or_default()
    }

    /// Whether it has the option `deprecated = true` itself.
    pub fn is_deprecated(&self) -> bool {
        self.node().part.deprecated_option().is_some_and(|option| self.has_flag(option))
    }

    /// The message type that it is, if it is one.
    pub fn as_message(&self) -> Option<MessageType> {
        let def = self.schema.def_named(self.full_name()).filter(|_| self.node().part == Part::Message)?;
        Some(self.schema.message_type(def.id))
    }

    /// The field or extension that it is, if it is one.
    pub fn as_field(&self) -> Option<Field<'_>> {
        self.field_in(&self.schema)
    }

    /// The oneof that it is, if it is one.
    pub fn as_oneof(&self) -> Option<Oneof<'_>> {
        let owner = self.schema.def_named(scope_of(self.full_name())).filter(|_| self.node().part == Part::Oneof)?;
        Some(Oneof::new(&self.schema, owner, self.index() as u32))
    }

    /// The enum that it is, if it is one.
    pub fn as_enum(&self) -> Option<EnumType> {
        if self.node().part != Part::Enum {
            return None;
        }
        let enums = &self.schema.tables().enums;
        let first_of_file = enums.partition_point(|ty| ty.file_index() < self.file);
        enums[first_of_file..].iter().find(|ty| ty.full_name() == self.full_name()).cloned()
    }

    /// The enum value that it is, if it is one.
    pub fn as_constant(&self) -> Option<EnumConstant> {
        (self.node().part == Part::EnumValue).then(|| EnumConstant(self.clone()))
    }

    /// The service that it is, if it is one.
    pub fn as_service(&self) -> Option<Service> {
        (self.node().part == Part::Service).then(|| Service(self.clone()))
    }

    /// The method that it is, if it is one.
    pub fn as_method(&self) -> Option<Method> {
        (self.node().part == Part::Method).then(|| Method(self.clone()))
    }
}

impl PartialEq for Declaration {
    fn eq(&self, other: &Self) -> bool {
        (self.kind(), self.full_name()) == (other.kind(), other.full_name())
    }
}

impl Eq for Declaration {}

impl Hash for Declaration {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.full_name().hash(state);
    }
}

impl fmt::Display for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.full_name())
    }
}

impl fmt::Debug for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {self}", self.kind())
    }
}

/// Gives each handle the commonest questions about its declaration as methods of its own.
macro_rules! ask_declaration {
    ($($handle:ty),*) => {$(
        impl $handle {
            /// The comments around it, as from [`Declaration::comments`].
            pub fn comments(&self) -> Comments {
                self.declaration().comments()
            }

            /// What it means, as from [`Declaration::description`].
            pub fn description(&self) -> Option<String> {
                self.declaration().description()
            }

            /// Whether it has the option `deprecated = true`, as from [`Declaration::is_deprecated`].
            pub fn is_deprecated(&self) -> bool {
                self.declaration().is_deprecated()
            }
        }
    )*};
}

ask_declaration!(ProtoFile, MessageType, Field<'_>, Oneof<'_>, EnumType, EnumConstant, Service, Method);

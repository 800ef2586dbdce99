//! The schema itself: a set of types, and finding one by name.

use std::fmt;
use std::sync::Arc;

use prost_reflect::DescriptorPool;

use super::lookup;
use crate::error::Result;
use crate::limits::Limits;
use crate::schema::{EnumType, MessageDef, MessageType, Tables, TypeId};

/// An immutable set of message types and enums, with the [`Limits`] that hold for data of those types.
///
/// Clones are cheap and share their descriptors.
///
/// ```
/// let ty = tfreflect::Schema::tensorflow().message("ResourceHandleProto")?;
/// assert_eq!(ty.full_name(), "tensorflow.ResourceHandleProto");
/// assert_eq!(ty.field("hashCode")?.number(), 4);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone)]
pub struct Schema {
    pub(in crate::schema) tables: Arc<Tables>,
    pub(in crate::schema) limits: Limits,
}

impl Schema {
    pub(in crate::schema) fn new(tables: Arc<Tables>) -> Self {
        Schema { tables, limits: Limits::new() }
    }

    /// The same types under other limits.
    ///
    /// The types are shared, so this takes constant time.
    ///
    /// ```
    /// use tfreflect::{Document, ErrorKind, Limit, Limits, Schema};
    ///
    /// let shallow = Schema::tensorflow().with_limits(Limits::new().with_max_depth(1));
    /// let error = Document::parse_text(&shallow.message("GraphDef")?, "library { function {} }").unwrap_err();
    /// assert_eq!(error.kind(), ErrorKind::Limit(Limit::Depth));
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    #[must_use]
    pub fn with_limits(&self, limits: Limits) -> Schema {
        Schema { tables: self.tables.clone(), limits }
    }

    /// The limits that hold for data of these types.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The message type with this full name, or with this unambiguous suffix of one.
    ///
    /// Among several matches, a type directly in the `tensorflow` package wins, so `Example` and `Event` just work.
    ///
    /// A full name costs one hash lookup. A suffix is compared with every type, so keep the result outside a loop. A
    /// miss also loads the other built-in releases, once, to say which of them has the type.
    ///
    /// ```
    /// use tfreflect::{ErrorKind, Schema};
    ///
    /// let schema = Schema::tensorflow();
    /// assert_eq!(schema.message("Event")?.full_name(), "tensorflow.Event");
    /// assert_eq!(schema.message("TensorShapeProto.Dim")?.name(), "Dim");
    /// assert_eq!(schema.message("GrafDef").unwrap_err().kind(), ErrorKind::NotFound);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if no message type's name ends so, and
    /// [`Ambiguous`](crate::ErrorKind::Ambiguous) if several do and none wins. A leading dot asks for exactly that full
    /// name.
    pub fn message(&self, name: &str) -> Result<MessageType> {
        let id = lookup::message(&self.tables, name).map_err(|error| {
            self.naming_releases(error, name, |schema, name| lookup::message(&schema.tables, name).err())
        })?;
        Ok(self.message_type(id))
    }

    /// The enum with this full name, or with this unambiguous suffix of one.
    ///
    /// The name is compared with every enum's. [`EnumType`] has an example.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if no enum's name ends so, and
    /// [`Ambiguous`](crate::ErrorKind::Ambiguous) if several do and none lies directly in the `tensorflow` package.
    pub fn enum_type(&self, name: &str) -> Result<&EnumType> {
        lookup::enum_type(&self.tables, name).map_err(|error| {
            self.naming_releases(error, name, |schema, name| lookup::enum_type(&schema.tables, name).err())
        })
    }

    /// Every message type but map entries, in the order of their files.
    pub fn messages(&self) -> impl Iterator<Item = MessageType> + '_ {
        self.tables.messages.iter().filter(|def| !def.is_map_entry).map(|def| self.message_type(def.id))
    }

    /// Every enum, in the order of their files.
    pub fn enums(&self) -> impl Iterator<Item = &EnumType> {
        self.tables.enums.iter()
    }

    /// The schema as an encoded `FileDescriptorSet`.
    pub fn descriptor_set(&self) -> &[u8] {
        self.tables.descriptor_set()
    }

    /// The same types as prost-reflect has them.
    ///
    /// For a built-in schema or a subset, the first call decodes and links all its descriptors, which takes several
    /// times as long as loading the schema did.
    pub fn pool(&self) -> &DescriptorPool {
        self.tables.pool()
    }

    pub(crate) fn message_type(&self, id: TypeId) -> MessageType {
        MessageType::new(self.clone(), id)
    }

    #[inline]
    pub(crate) fn def(&self, id: TypeId) -> &MessageDef {
        &self.tables.messages[id as usize]
    }

    /// The type with exactly this full name.
    pub(crate) fn def_named(&self, full_name: &str) -> Option<&MessageDef> {
        self.tables.by_name.get(full_name).map(|&id| self.def(id))
    }

    /// The type that an `Any`'s URL names.
    pub(crate) fn def_at_url(&self, url: &str) -> Option<&MessageDef> {
        self.def_named(url.rsplit_once('/')?.1)
    }

    pub(crate) fn tables(&self) -> &Tables {
        &self.tables
    }

    /// Whether a [`TypeId`] means the same in both.
    #[inline]
    pub(crate) fn shares_types_with(&self, other: &Schema) -> bool {
        Arc::ptr_eq(&self.tables, &other.tables)
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Schema({} files)", self.tables.files.len())
    }
}

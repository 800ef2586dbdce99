//! Fields and oneofs.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::enums::EnumType;
use super::message_type::MessageType;
use crate::schema::Kind;
use crate::schema::Schema;
use crate::schema::tables::{FieldDef, MessageDef, Shape};

/// A field of a [`MessageType`]. It displays as its full name.
///
/// ```
/// let ty = tfreflect::Schema::tensorflow().message("NodeDef")?;
/// let input = ty.field("input")?;
/// assert_eq!((input.number(), input.kind(), input.is_list()), (3, tfreflect::Kind::String, true));
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub(crate) schema: &'a Schema,
    pub(crate) def: &'a FieldDef,
}

impl<'a> Field<'a> {
    #[inline]
    pub(crate) fn new(schema: &'a Schema, def: &'a FieldDef) -> Self {
        Field { schema, def }
    }

    /// The name in the `.proto` file. For an extension, its full name.
    pub fn name(&self) -> &'a str {
        &self.def.name
    }

    /// The name in JSON: camelCase, unless the schema says otherwise.
    pub fn json_name(&self) -> &'a str {
        &self.def.json_name
    }

    /// The name in text format: a group goes by its type's name, and an extension stands in brackets.
    pub fn text_format_name(&self) -> &'a str {
        self.def.text_name()
    }

    /// The number on the wire, also called its tag.
    pub fn number(&self) -> u32 {
        self.def.number
    }

    /// The type of its value or its elements. A map's elements are entry messages.
    pub fn kind(&self) -> Kind {
        self.def.kind
    }

    /// Whether it is repeated and not a map.
    pub fn is_list(&self) -> bool {
        self.def.shape == Shape::List
    }

    /// Whether it is a map.
    pub fn is_map(&self) -> bool {
        self.def.shape == Shape::Map
    }

    /// Whether being set to the default differs from being unset: messages, oneof members and `optional` fields.
    pub fn has_presence(&self) -> bool {
        self.def.shape == Shape::Explicit
    }

    /// Whether its elements are written as one run.
    pub fn is_packed(&self) -> bool {
        self.def.is_packed
    }

    /// Whether it is declared `required`.
    pub fn is_required(&self) -> bool {
        self.def.is_required
    }

    /// Whether it is declared outside its message.
    pub fn is_extension(&self) -> bool {
        self.def.is_extension
    }

    /// The type of the messages that it holds; for a map, of its entries.
    pub fn message_type(&self) -> Option<MessageType> {
        self.def.message.map(|id| self.schema.message_type(id))
    }

    /// The type of the enum values that it holds.
    pub fn enum_type(&self) -> Option<&'a EnumType> {
        self.def.enum_type.as_ref()
    }

    /// The type that has this field.
    pub fn containing_type(&self) -> MessageType {
        self.schema.message_type(self.def.owner)
    }

    /// The oneof that it is a case of.
    pub fn oneof(&self) -> Option<Oneof<'a>> {
        self.def.oneof.map(|index| Oneof::new(self.schema, self.owner(), index))
    }

    #[inline]
    pub(crate) fn owner(&self) -> &'a MessageDef {
        self.schema.def(self.def.owner)
    }

    /// The type of its messages or entries.
    #[inline]
    pub(crate) fn child(&self) -> Option<&'a MessageDef> {
        self.def.message.map(|id| self.schema.def(id))
    }

    /// A map's key field and value field.
    #[inline]
    pub(crate) fn entry_fields(&self) -> Option<(Field<'a>, Field<'a>)> {
        match &self.child().filter(|_| self.is_map())?.fields[..] {
            [key, value] => Some((Field::new(self.schema, key), Field::new(self.schema, value))),
            _ => None,
        }
    }

    /// The field itself, or a map's value field.
    #[inline]
    pub(crate) fn held(&self) -> Field<'a> {
        self.entry_fields().map_or(*self, |(_, value)| value)
    }

    /// One value's type as `.proto` source has it: `int64`, `tensorflow.DataType`.
    pub(crate) fn element_type_name(&self) -> String {
        match (self.child(), self.enum_type()) {
            (Some(message), _) => message.full_name.clone(),
            (_, Some(ty)) => ty.full_name().to_owned(),
            _ => self.kind().to_string(),
        }
    }

    /// The whole type as `.proto` source has it: `repeated string`, `map<string, tensorflow.AttrValue>`.
    pub fn type_name(&self) -> String {
        match self.entry_fields() {
            Some((key, value)) => format!("map<{}, {}>", key.element_type_name(), value.element_type_name()),
            None if self.is_list() => format!("repeated {}", self.element_type_name()),
            None => self.element_type_name(),
        }
    }
}

impl PartialEq for Field<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.number() == other.number() && self.owner().full_name == other.owner().full_name
    }
}

impl Eq for Field<'_> {}

impl Hash for Field<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.number(), &self.owner().full_name).hash(state);
    }
}

impl fmt::Display for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.owner().full_name, self.def.path_name())
    }
}

impl fmt::Debug for Field<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {self} = {}", self.type_name(), self.number())
    }
}

/// A set of fields of which at most one is set.
///
/// ```
/// let ty = tfreflect::Schema::tensorflow().message("Feature")?;
/// let kind = ty.field("float_list")?.oneof().unwrap();
/// assert_eq!(kind.name(), "kind");
/// assert_eq!(Vec::from_iter(kind.fields().map(|case| case.name())), ["bytes_list", "float_list", "int64_list"]);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Oneof<'a> {
    pub(in crate::schema) schema: &'a Schema,
    pub(in crate::schema) owner: &'a MessageDef,
    index: u32,
}

impl<'a> Oneof<'a> {
    pub(in crate::schema) fn new(schema: &'a Schema, owner: &'a MessageDef, index: u32) -> Self {
        Oneof { schema, owner, index }
    }

    /// The name in the `.proto` file.
    pub fn name(&self) -> &'a str {
        &self.owner.oneofs[self.index as usize]
    }

    /// Its cases, in order of number.
    pub fn fields(&self) -> impl Iterator<Item = Field<'a>> + use<'a> {
        let Oneof { schema, owner, index } = *self;
        owner.fields.iter().filter(move |def| def.oneof == Some(index)).map(|def| Field::new(schema, def))
    }
}

impl fmt::Debug for Oneof<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "oneof {}.{}", self.owner.full_name, self.name())
    }
}

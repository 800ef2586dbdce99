//! How fields and oneofs are declared.

use prost_reflect::{ExtensionDescriptor, FieldDescriptor, OneofDescriptor};

use super::{Declaration, Syntax};
use crate::error::Result;
use crate::schema::load::encoded::tag;
use crate::schema::model::{Oneof, lookup};
use crate::schema::tables::{camel_case, qualified};
use crate::schema::{Field, Kind, MessageType, Schema};

impl Schema {
    /// Every extension, in the order of the types that they extend. It looks at every field of the schema.
    pub fn extensions(&self) -> impl Iterator<Item = Field<'_>> + Clone {
        let fields = self.tables.messages.iter().flat_map(|def| &def.fields);
        fields.filter(|def| def.is_extension).map(|def| Field::new(self, def))
    }

    /// The extension with this full name, or with this unambiguous suffix of one. It costs what
    /// [`Schema::extensions`] does.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if no extension's name ends so, and
    /// [`Ambiguous`](crate::ErrorKind::Ambiguous) if several do and none lies directly in the `tensorflow` package.
    pub fn extension(&self, name: &str) -> Result<Field<'_>> {
        lookup::resolve("extension", name, self.extensions().map(|field| (field.name(), field)))
    }
}

impl<'a> Field<'a> {
    /// The field of a map's keys.
    ///
    /// ```
    /// let ty = tfreflect::Schema::tensorflow().message("NodeDef")?;
    /// let attr = ty.field("attr")?;
    /// assert_eq!(attr.map_key().unwrap().kind(), tfreflect::Kind::String);
    /// assert_eq!(attr.map_value().unwrap().type_name(), "tensorflow.AttrValue");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn map_key(&self) -> Option<Field<'a>> {
        self.entry_fields().map(|(key, _)| key)
    }

    /// The field of a map's values. [`Field::map_key`] has an example.
    pub fn map_value(&self) -> Option<Field<'a>> {
        self.entry_fields().map(|(_, value)| value)
    }

    /// Whether it has a `[default = …]`.
    pub fn has_declared_default(&self) -> bool {
        self.def.has_declared_default
    }

    /// Whether it has a `[json_name = …]` other than its name in camelCase.
    pub fn has_custom_json_name(&self) -> bool {
        let declaration = self.declaration();
        let declared = declaration.raw().get(tag::FIELD_JSON_NAME);
        declared.is_some_and(|name| !camel_case(declaration.name()).eq(name.inner.text().chars()))
    }

    /// Whether its source says `optional`.
    pub fn has_optional_keyword(&self) -> bool {
        let declaration = self.declaration();
        let is_plain = self.has_presence() && !self.is_required() && self.def.oneof.is_none();
        declaration.raw().integer(tag::FIELD_PROTO3_OPTIONAL) != 0
            || is_plain && declaration.file().syntax() == Syntax::Proto2
    }

    /// Whether it has the option `weak = true`.
    pub fn is_weak(&self) -> bool {
        self.declaration().has_flag(tag::OPTION_WEAK)
    }

    /// Whether it is a string that must be UTF-8, as in proto3.
    pub fn needs_utf8(&self) -> bool {
        self.kind() == Kind::String && self.def.needs_utf8
    }

    /// The same field as prost-reflect has it, unless it is an extension.
    ///
    /// The first call on a schema loads its [pool](Schema::pool).
    pub fn descriptor(&self) -> Option<FieldDescriptor> {
        self.containing_type().descriptor().get_field(self.number())
    }

    /// Like [`Field::descriptor`], for an extension.
    pub fn extension_descriptor(&self) -> Option<ExtensionDescriptor> {
        self.containing_type().descriptor().get_extension(self.number())
    }

    /// What it has in common with all declarations: its full name, its position, its file, and more.
    pub fn declaration(&self) -> Declaration {
        let scope = if self.is_extension() { "" } else { &self.owner().full_name };
        Declaration::named(self.schema, self.def.file, &qualified(scope, self.name()))
    }
}

impl Oneof<'_> {
    /// The type that has it.
    pub fn containing_type(&self) -> MessageType {
        self.schema.message_type(self.owner.id)
    }

    /// The same oneof as prost-reflect has it. The first call on a schema loads its [pool](Schema::pool).
    pub fn descriptor(&self) -> OneofDescriptor {
        let found = self.containing_type().descriptor().oneofs().find(|oneof| oneof.name() == self.name());
        found.expect("the pool has every oneof of its schema")
    }

    /// What it has in common with all declarations.
    pub fn declaration(&self) -> Declaration {
        Declaration::named(self.schema, self.owner.file, &qualified(&self.owner.full_name, self.name()))
    }
}

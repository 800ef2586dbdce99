//! What a schema declares as values: defaults and options.

use super::document::Document;
use super::raw::number_of_dynamic;
use super::value::Value;
use crate::error::Result;
use crate::schema::model::Oneof;
use crate::schema::{
    Declaration, EnumConstant, EnumType, ExtensionRange, Field, Kind, MessageType, Method, ProtoFile, Schema, Service,
};

impl<'a> Field<'a> {
    /// What it reads as while unset: its `[default = …]`, or else zero, the empty string or its enum's first value.
    ///
    /// A message, a list and a map have none. A declared default loads the schema's [pool](Schema::pool).
    ///
    /// ```
    /// let schema = tfreflect::Schema::tensorflow();
    /// let options = schema.message("google.protobuf.FileOptions")?;
    /// assert_eq!(options.field("optimize_for")?.default_value().unwrap().to_string(), "SPEED");
    /// assert_eq!(schema.message("NodeDef")?.field("op")?.default_value().unwrap().to::<&str>()?, "");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn default_value(&self) -> Option<Value<'a>> {
        let def = self.def;
        if def.is_repeated() || def.kind.is_message() {
            return None;
        }
        let reflected = || &self.owner().reflected(self.schema).fields[def.index as usize].default;
        let declared = def.has_declared_default.then(reflected);
        Some(match def.kind {
            Kind::String => Value::String(declared.and_then(|value| value.as_str()).unwrap_or_default()),
            Kind::Bytes => Value::Bytes(declared.and_then(|value| value.as_bytes()).map_or(&[], |bytes| bytes)),
            _ => {
                let zero = def.enum_type.as_ref().map_or(0, |ty| ty.default_number() as u64);
                Value::from_bits(def, declared.map_or(zero, number_of_dynamic))
            }
        })
    }
}

impl Declaration {
    /// Its options, as a message such as `google.protobuf.FieldOptions`. Custom options are that type's extensions, and
    /// one whose declaration is not in the schema is an unknown field.
    ///
    /// Each call parses them.
    ///
    /// ```
    /// let ty = tfreflect::Schema::tensorflow().message("FloatList")?;
    /// assert_eq!(ty.field("value")?.options()?.to_string(), "packed: true\n");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Document::parse`], if a custom option's bytes are not of its type or are past the schema's limits.
    pub fn options(&self) -> Result<Document> {
        let (type_name, encoded) = self.encoded_options();
        let ty = match self.schema.def_named(type_name) {
            Some(def) => self.schema.message_type(def.id),
            None => Schema::tensorflow().with_limits(*self.schema.limits()).message(type_name)?,
        };
        Document::parse(&ty, encoded)
    }
}

impl ExtensionRange {
    /// Its options, as from [`Declaration::options`].
    ///
    /// # Errors
    ///
    /// If a custom option's bytes are not of its type.
    pub fn options(&self) -> Result<Document> {
        self.0.options()
    }
}

macro_rules! options_of_declaration {
    ($($handle:ty),*) => {$(
        impl $handle {
            /// Its options, custom ones too, as from [`Declaration::options`].
            ///
            /// # Errors
            ///
            /// If a custom option's bytes are not of its type.
            pub fn options(&self) -> Result<Document> {
                self.declaration().options()
            }
        }
    )*};
}

options_of_declaration!(ProtoFile, MessageType, Field<'_>, Oneof<'_>, EnumType, EnumConstant, Service, Method);

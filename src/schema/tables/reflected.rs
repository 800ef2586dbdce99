//! The way from our tables to prost-reflect's descriptors.

use std::borrow::Cow;

use prost_reflect::{DynamicMessage, ExtensionDescriptor, FieldDescriptor, MessageDescriptor, Value};

use super::MessageDef;
use crate::schema::Schema;

pub(crate) struct Reflected {
    pub(crate) message: MessageDescriptor,
    /// Parallel to [`MessageDef::fields`].
    pub(crate) fields: Vec<ReflectedField>,
}

pub(crate) struct ReflectedField {
    descriptor: Descriptor,
    pub(crate) default: Value,
    has_presence: bool,
}

enum Descriptor {
    Field(FieldDescriptor),
    Extension(ExtensionDescriptor),
}

impl MessageDef {
    /// Loads the schema's pool, if nothing has yet.
    #[inline]
    pub(crate) fn reflected(&self, schema: &Schema) -> &Reflected {
        self.reflected.get_or_init(|| {
            const SAME: &str = "the tables and the pool come from the same descriptors";
            let message = schema.pool().get_message_by_name(&self.full_name).expect(SAME);
            let fields = self.fields.iter().map(|field| match message.get_field(field.number) {
                Some(field) => ReflectedField {
                    default: field.default_value(),
                    has_presence: field.supports_presence(),
                    descriptor: Descriptor::Field(field),
                },
                None => {
                    let extension = message.get_extension(field.number).expect(SAME);
                    let default = extension.default_value();
                    ReflectedField { default, has_presence: true, descriptor: Descriptor::Extension(extension) }
                }
            });
            Reflected { fields: fields.collect(), message }
        })
    }
}

impl ReflectedField {
    /// The stored value, even a default one: `has_field` would hide `-0.0`.
    #[inline]
    pub(crate) fn stored<'a>(&self, message: &'a DynamicMessage) -> Option<&'a Value> {
        let value = match &self.descriptor {
            Descriptor::Field(field) => {
                // `get_field` builds the default if a field is unset, and `has_field` if one without presence is set.
                if self.has_presence && !message.has_field(field) {
                    return None;
                }
                message.get_field(field)
            }
            Descriptor::Extension(extension) => message.get_extension(extension),
        };
        match value {
            Cow::Borrowed(value) => Some(value),
            Cow::Owned(_) => None,
        }
    }

    /// The stored value, set to the default first if there is none. The rest of its oneof is cleared.
    #[inline]
    pub(crate) fn stored_mut<'a>(&self, message: &'a mut DynamicMessage) -> &'a mut Value {
        match &self.descriptor {
            Descriptor::Field(field) => message.get_field_mut(field),
            Descriptor::Extension(extension) => message.get_extension_mut(extension),
        }
    }

    pub(crate) fn clear(&self, message: &mut DynamicMessage) {
        match &self.descriptor {
            Descriptor::Field(field) => message.clear_field(field),
            Descriptor::Extension(extension) => message.clear_extension(extension),
        }
    }
}

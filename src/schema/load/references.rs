//! The rules between a file and the types that it names, once those names are resolved.

use foldhash::HashSet;
use prost_reflect::{DescriptorPool, FileDescriptor};
use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{FieldDescriptorProto, FileDescriptorProto};

use super::check::{Verdict, require};
use super::file::Contents;
use crate::schema::tables::{camel_case, scope_of};

/// For a file of the pool.
pub(super) fn check(file: &FileDescriptorProto, pool: &DescriptorPool, closed_enums: &HashSet<String>) -> Verdict {
    let contents = Contents::of(file);
    for (name, field) in contents.fields.iter().chain(&contents.extensions) {
        check_field(file, name, field, pool, closed_enums)?;
    }
    for (name, field) in &contents.extensions {
        let extended = pool.get_message_by_name(field.extendee().trim_start_matches('.'));
        let rivals = extended.map_or(0, |ty| ty.extensions().filter(|e| e.number() == field.number() as u32).count());
        require(rivals == 1, name, "has the number of another extension")?;
    }
    Ok(())
}

/// Whether a file that was valid in another pool would find in this one what it needs, and clash with no extension.
pub(super) fn fits(file: &FileDescriptorProto, pool: &DescriptorPool, closed_enums: &HashSet<String>) -> bool {
    let contents = Contents::of(file);
    let message = |name: &str| pool.get_message_by_name(name.trim_start_matches('.'));
    let is_there = |field: &FieldDescriptorProto| {
        let name = field.type_name().trim_start_matches('.');
        match field.r#type() {
            Type::Enum => pool.get_enum_by_name(name).is_some() || contents.enums.iter().any(|own| own.0 == name),
            Type::Message | Type::Group => message(name).is_some() || contents.messages.iter().any(|own| own.0 == name),
            _ => true,
        }
    };
    let is_free = |field: &FieldDescriptorProto| {
        message(field.extendee()).is_none_or(|ty| ty.get_extension(field.number() as u32).is_none())
    };
    let mut fields = contents.fields.iter().chain(&contents.extensions);
    fields.all(|(name, field)| {
        is_there(field) && is_free(field) && check_field(file, name, field, pool, closed_enums).is_ok()
    })
}

/// Whether a type name in `file`, resolved or not, could mean one that `other` declares.
pub(super) fn mentions(file: &FileDescriptorProto, other: &FileDescriptor) -> bool {
    let contents = Contents::of(file);
    let fields = contents.fields.iter().chain(&contents.extensions).flat_map(|(_, f)| [f.type_name(), f.extendee()]);
    let methods = file.service.iter().flat_map(|s| &s.method).flat_map(|rpc| [rpc.input_type(), rpc.output_type()]);
    let is_declared =
        |part: &str| other.messages().any(|ty| ty.name() == part) || other.enums().any(|ty| ty.name() == part);
    fields.chain(methods).flat_map(|name| name.split('.')).any(is_declared)
}

fn check_field(
    file: &FileDescriptorProto,
    name: &str,
    field: &FieldDescriptorProto,
    pool: &DescriptorPool,
    closed_enums: &HashSet<String>,
) -> Verdict {
    let type_name = field.type_name().trim_start_matches('.');
    let is_beside = scope_of(type_name) == scope_of(name);
    if pool.get_enum_by_name(type_name).is_some() {
        require(field.r#type() != Type::Group, name, "is a group, but its type is an enum")?;
        require(field.r#type() == Type::Enum, name, "is a message, but its type is an enum")?;
        let is_closed = closed_enums.contains(type_name);
        let is_allowed = !is_closed || file.syntax() != "proto3" || field.extendee.is_some();
        require(is_allowed, name, "has a closed (proto2) enum as its type, which proto3 does not allow")?;
    } else if let Some(ty) = pool.get_message_by_name(type_name) {
        require(field.r#type() != Type::Enum, name, "is an enum, but its type is a message")?;
        if ty.is_map_entry() {
            let entry_name: String = camel_case(&format!("_{}", field.name())).chain("Entry".chars()).collect();
            let is_map =
                field.label() == Label::Repeated && field.r#type() == Type::Message && field.extendee.is_none();
            require(
                is_map && is_beside && ty.name() == entry_name,
                name,
                "has a map entry as its type, but is not that map",
            )?;
        }
        let is_its_group =
            is_beside && ty.name().to_lowercase() == field.name() && ty.parent_file().name() == file.name();
        require(field.r#type() != Type::Group || is_its_group, name, "is a group whose type is declared elsewhere")?;
    }
    Ok(())
}

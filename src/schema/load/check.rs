//! The rules within one file that protoc enforces and prost-reflect does not.
//!
//! The tables, the views and the printer rely on them, and prost-reflect panics on some files that break them. They
//! hold before names are resolved as well as after.

use prost_types::field_descriptor_proto::{Label, Type};
use prost_types::{DescriptorProto, FieldDescriptorProto, FileDescriptorProto};

use super::file::Contents;
use crate::location::drives_terminals;
use crate::schema::tables::{last_part, qualified, scope_of};

/// A broken rule: the full name of what breaks it, and the rest of a sentence about that.
pub(super) struct Fault {
    pub(super) name: String,
    pub(super) reason: &'static str,
}

pub(super) type Verdict = Result<(), Fault>;

pub(super) fn require(holds: bool, name: &str, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(Fault { name: name.to_owned(), reason: otherwise }) }
}

pub(super) fn is_map_entry(message: &DescriptorProto) -> bool {
    message.options.as_ref().is_some_and(|options| options.map_entry())
}

pub(super) fn check(file: &FileDescriptorProto) -> Verdict {
    let syntax = file.syntax.as_deref().unwrap_or("proto2");
    require(
        matches!(syntax, "proto2" | "proto3" | "editions"),
        syntax,
        "is not a known syntax: proto2, proto3 or editions",
    )?;
    require(!file.name().contains(drives_terminals), file.name(), "is not a valid file name")?;
    let contents = Contents::of(file);
    check_names(file, &contents)?;
    for (name, message) in &contents.messages {
        check_ranges(name, message)?;
        check_oneofs(name, message)?;
        require(syntax != "proto3" || message.extension_range.is_empty(), name, "has extension ranges in proto3")?;
        if is_map_entry(message) {
            require(scope_of(name) != file.package(), name, "is a map entry outside any message")?;
            check_map_entry(name, message)?;
        }
        for entry in message.nested_type.iter().filter(|nested| is_map_entry(nested)) {
            let is_used = message.field.iter().any(|field| last_part(field.type_name()) == entry.name());
            require(is_used, &format!("{name}.{}", entry.name()), "is a map entry that no field uses")?;
        }
    }
    for (name, field) in &contents.fields {
        require(field.extendee.is_none(), name, "is not an extension, but names a message to extend")?;
        require(!field.proto3_optional() || field.oneof_index.is_some(), name, "is `optional` without its oneof")?;
    }
    for (name, field) in &contents.extensions {
        require(field.oneof_index.is_none(), name, "is an extension in a oneof")?;
        require(field.label() != Label::Required, name, "is a required extension")?;
    }
    if syntax == "editions" {
        check_edition(file, &contents)?;
    }
    if syntax == "proto3" {
        for (name, ty) in &contents.enums {
            let starts_at_zero = ty.value.first().is_none_or(|value| value.number() == 0);
            require(starts_at_zero, name, "is an open enum whose first value is not 0")?;
        }
    }
    let mut fields = contents.fields.iter().chain(&contents.extensions);
    fields.try_for_each(|(name, field)| check_field(name, field, syntax == "proto3"))
}

/// A file of an edition is kept as it comes, so it must be as protoc writes one.
fn check_edition(file: &FileDescriptorProto, contents: &Contents) -> Verdict {
    const UNRESOLVED: &str = "does not give its types by their full names, as a compiled file does";
    let is_resolved = |name: &str| name.is_empty() || name.starts_with('.') && !name.starts_with("..");
    for (name, field) in contents.fields.iter().chain(&contents.extensions) {
        let has_old_form = field.label() == Label::Required
            || field.r#type() == Type::Group
            || field.proto3_optional()
            || field.options.as_ref().is_some_and(|options| options.packed.is_some());
        require(
            !has_old_form,
            name,
            "is `required`, `optional`, `packed` or a group, for which editions have features",
        )?;
        require(
            field.r#type.is_some() && is_resolved(field.type_name()) && is_resolved(field.extendee()),
            name,
            UNRESOLVED,
        )?;
    }
    for service in &file.service {
        for method in &service.method {
            let name = qualified(&qualified(file.package(), service.name()), method.name());
            require(is_resolved(method.input_type()) && is_resolved(method.output_type()), &name, UNRESOLVED)?;
        }
    }
    Ok(())
}

fn check_names(file: &FileDescriptorProto, contents: &Contents) -> Verdict {
    let mut names: Vec<&str> = file.package().split('.').filter(|_| !file.package().is_empty()).collect();
    for (_, message) in &contents.messages {
        names.push(message.name());
        names.extend(message.oneof_decl.iter().map(|oneof| oneof.name()));
    }
    for (_, ty) in &contents.enums {
        names.push(ty.name());
        names.extend(ty.value.iter().map(|value| value.name()));
    }
    for service in &file.service {
        names.push(service.name());
        names.extend(service.method.iter().map(|method| method.name()));
    }
    names.extend(contents.fields.iter().chain(&contents.extensions).map(|(_, field)| field.name()));
    names.into_iter().try_for_each(|name| {
        let starts_well = name.starts_with(|c: char| !c.is_ascii_digit());
        require(
            starts_well && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_'),
            name,
            "is not a valid name",
        )
    })
}

fn check_ranges(name: &str, message: &DescriptorProto) -> Verdict {
    let reserved = message.reserved_range.iter().map(|range| (range.start(), range.end()));
    let mut ranges = reserved.chain(message.extension_range.iter().map(|range| (range.start(), range.end())));
    require(ranges.all(|(start, end)| 0 < start && start < end), name, "has an invalid range of field numbers")?;
    let reserved: foldhash::HashSet<&str> = message.reserved_name.iter().map(String::as_str).collect();
    match message.field.iter().find(|field| reserved.contains(field.name())) {
        Some(field) => require(false, &qualified(name, field.name()), "has a name that is reserved"),
        None => Ok(()),
    }
}

fn check_oneofs(name: &str, message: &DescriptorProto) -> Verdict {
    let mut members = vec![Vec::new(); message.oneof_decl.len()];
    for (at, field) in message.field.iter().enumerate() {
        if let Some(index) = field.oneof_index {
            let oneof = usize::try_from(index).ok().and_then(|index| members.get_mut(index));
            let reason = "is in a oneof that does not exist";
            oneof.ok_or_else(|| Fault { name: qualified(name, field.name()), reason })?.push(at);
        }
    }
    let mut follows_optional = false;
    for (oneof, members) in message.oneof_decl.iter().zip(members) {
        let name = &format!("{name}.{}", oneof.name());
        let fields = || members.iter().map(|&at| &message.field[at]);
        let is_optional = fields().any(|field| field.proto3_optional());
        require(!members.is_empty(), name, "is a oneof without fields")?;
        require(members.is_sorted_by(|a, b| a + 1 == *b), name, "is a oneof whose fields are not declared together")?;
        require(fields().all(|field| field.label() == Label::Optional), name, "has a repeated or required field")?;
        require(!is_optional || members.len() == 1, name, "stands for an `optional` field, but has several")?;
        require(is_optional || !follows_optional, name, "is declared after the oneof of an `optional` field")?;
        follows_optional = is_optional;
    }
    Ok(())
}

fn check_map_entry(name: &str, entry: &DescriptorProto) -> Verdict {
    let is_plain = |field: &FieldDescriptorProto, name, number| {
        (field.name(), field.number(), field.label()) == (name, number, Label::Optional)
            && field.default_value.is_none()
            && field.r#type() != Type::Group
    };
    let has_nothing_else = entry.nested_type.is_empty()
        && entry.enum_type.is_empty()
        && entry.oneof_decl.is_empty()
        && entry.extension.is_empty()
        && entry.extension_range.is_empty();
    match &entry.field[..] {
        [key, value] if has_nothing_else && is_plain(key, "key", 1) && is_plain(value, "value", 2) => {
            let is_key = key.type_name.is_none() && !matches!(key.r#type(), Type::Float | Type::Double | Type::Bytes);
            require(is_key, name, "is a map entry whose key is not an integer, a bool or a string")
        }
        _ => {
            require(false, name, "is a map entry, and so must have just the singular fields `key = 1` and `value = 2`")
        }
    }
}

fn check_field(name: &str, field: &FieldDescriptorProto, is_proto3: bool) -> Verdict {
    require(field.r#type.is_none_or(|ty| Type::try_from(ty).is_ok()), name, "has a type that does not exist")?;
    require(field.label.is_none_or(|label| Label::try_from(label).is_ok()), name, "has a label that does not exist")?;
    let is_named = field.r#type.is_none() || matches!(field.r#type(), Type::Message | Type::Group | Type::Enum);
    require(!is_named || !field.type_name().is_empty(), name, "has no type")?;
    require(is_named || field.type_name().is_empty(), name, "has both a scalar type and a named one")?;
    let is_packable = field.label() == Label::Repeated
        && !matches!(field.r#type(), Type::String | Type::Bytes | Type::Message | Type::Group);
    let is_packed = field.options.as_ref().is_some_and(|options| options.packed());
    require(is_packable || !is_packed, name, "is packed, but is no list of numbers, bools or enum values")?;
    if is_proto3 {
        require(field.label() != Label::Required, name, "is required, which proto3 does not allow")?;
        require(field.r#type() != Type::Group, name, "is a group, which proto3 does not allow")?;
    }
    require(is_proto3 || !field.proto3_optional(), name, "is marked as proto3's `optional` in proto2")?;
    let Some(default) = &field.default_value else { return Ok(()) };
    require(!is_proto3 && field.label() != Label::Repeated, name, "cannot have a default")?;
    require(field.r#type() != Type::Bytes || is_escaped(default), name, "has a default with an invalid escape")
}

/// Whether it is ASCII, and no octal escape is above 255.
fn is_escaped(bytes: &str) -> bool {
    let is_too_large = |escape: &str| matches!(escape.as_bytes(), [b'4'..=b'7', b'0'..=b'7', b'0'..=b'7', ..]);
    bytes.is_ascii() && !bytes.split("\\\\").any(|part| part.split('\\').skip(1).any(is_too_large))
}

//! Field names that are too alike for prost-reflect.

use foldhash::HashSet;
use prost_types::{DescriptorProto, FileDescriptorProto};

use crate::schema::load::encoded::{Encoded, tag};
use crate::schema::load::file::Contents;
use crate::schema::tables::{camel_case, json_names};

/// Whether two fields of a message share a JSON name or, outside proto2, differ only in case and underscores.
pub(super) fn are_odd(file: &FileDescriptorProto) -> bool {
    let is_proto2 = matches!(file.syntax(), "" | "proto2");
    let is_odd = |message: &DescriptorProto| {
        let mut json_names = HashSet::default();
        let mut letters = HashSet::default();
        message.field.iter().any(|field| {
            !json_names.insert(json_name(field.name(), field.json_name.as_deref()))
                || !is_proto2 && !letters.insert(field.name().replace('_', "").to_lowercase())
        })
    };
    Contents::of(file).messages.iter().any(|(_, message)| is_odd(message))
}

fn json_name(name: &str, declared: Option<&str>) -> String {
    declared.map_or_else(|| camel_case(name).collect(), str::to_owned)
}

/// Makes a file proto2, with the JSON names that the tables use.
pub(super) fn make_plain(file: &mut Encoded) {
    file.remove(tag::FILE_SYNTAX);
    file.edit_messages(tag::FILE_MESSAGE, |_, message| separate_json_names(message));
}

fn separate_json_names(message: &mut Encoded) {
    let mut names = Vec::new();
    for field in message.messages(tag::MESSAGE_FIELD) {
        let name = field.string(tag::NAME).unwrap_or_default();
        names.push((name.to_owned(), json_name(name, field.string(tag::FIELD_JSON_NAME))));
    }
    let clashing = json_names::clashing(&Vec::from_iter(names.iter().map(|(name, json)| (&**name, &**json))));
    message.edit_messages(tag::MESSAGE_FIELD, |at, field| {
        if clashing.binary_search(&at).is_ok() {
            field.remove(tag::FIELD_JSON_NAME);
            field.push(tag::FIELD_JSON_NAME, names[at].0.clone());
        }
    });
    message.edit_messages(tag::MESSAGE_NESTED, |_, nested| separate_json_names(nested));
}

/// Undoes [`make_plain`].
pub(super) fn restore(file: &mut Encoded, original: &Encoded) {
    copy_text(file, original, tag::FILE_SYNTAX);
    restore_in_messages(file, original, tag::FILE_MESSAGE);
}

fn restore_in_messages(parent: &mut Encoded, original: &Encoded, list: u32) {
    let originals: Vec<Encoded> = original.messages(list).collect();
    parent.edit_messages(list, |at, message| {
        let fields: Vec<Encoded> = originals[at].messages(tag::MESSAGE_FIELD).collect();
        message.edit_messages(tag::MESSAGE_FIELD, |at, field| copy_text(field, &fields[at], tag::FIELD_JSON_NAME));
        restore_in_messages(message, &originals[at], tag::MESSAGE_NESTED);
    });
}

fn copy_text(to: &mut Encoded, from: &Encoded, number: u32) {
    to.remove(number);
    from.list(number).for_each(|text| to.push(number, text.clone()));
}

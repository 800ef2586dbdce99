//! Saying which fields a message has that its schema lacks.

use crate::location::Location;
use crate::remark::{RemarkKind, Remarks};
use crate::schema::Schema;
use crate::view::{Raw, View};

/// Adds a remark for each unknown field at any depth, with its name if the embedded release has one.
pub(super) fn note_unknown_fields(view: View<'_>, remarks: &mut Remarks) {
    let owner = &view.def().full_name;
    for unknown in view.unknown_fields() {
        let number = unknown.number();
        let text = match view.def().field_numbered(number) {
            Some(field) => format!("`{}` of {owner} has a value that the schema's field cannot hold", field.name),
            None => match Schema::tensorflow().def_named(owner).and_then(|def| def.field_numbered(number)) {
                Some(field) => format!("the schema lacks field {number} of {owner}, `{}`", field.name),
                None => format!("the schema lacks field {number} of {owner}"),
            },
        };
        remarks.note(RemarkKind::Doubt, format!("{text}, so it is not checked"), Location::default);
    }
    for (field, raw) in view.raw_fields() {
        match raw {
            Raw::Message(inner) => note_unknown_fields(inner, remarks),
            Raw::List(list) if field.kind.is_message() => {
                for element in list.messages() {
                    note_unknown_fields(element, remarks);
                }
            }
            Raw::Map(map) => {
                for entry in map.entries() {
                    note_unknown_fields(entry, remarks);
                }
            }
            _ => {}
        }
    }
}

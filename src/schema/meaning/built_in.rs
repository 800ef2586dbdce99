//! This project's descriptions of TensorFlow's declarations, and telling those from their namesakes.

use foldhash::HashMap;
use once_cell::sync::Lazy;

use crate::schema::{Declaration, EnumType, Field, MessageType, Schema, SymbolKind};

/// By full name. Each line of the file is a name, a tab and a description.
static DESCRIPTIONS: Lazy<HashMap<&str, &str>> =
    Lazy::new(|| include_str!("descriptions.tsv").lines().filter_map(|line| line.split_once('\t')).collect());

pub(super) fn description(declaration: &Declaration) -> Option<&'static str> {
    let description = DESCRIPTIONS.get(declaration.full_name())?;
    let is_tensorflows = match declaration.kind() {
        SymbolKind::Message => original_message(&declaration.as_message()?).is_some(),
        SymbolKind::Enum => original_enum(&declaration.as_enum()?).is_some(),
        SymbolKind::Field => {
            let field = declaration.as_field()?;
            has_field(&original_message(&field.containing_type())?, field)
        }
        SymbolKind::EnumValue => {
            let constant = declaration.as_constant()?;
            has_value(original_enum(&constant.enum_type())?, constant.name(), constant.number())
        }
        _ => false,
    };
    is_tensorflows.then_some(description)
}

/// The built-in type of which `ty` is some version.
fn original_message(ty: &MessageType) -> Option<MessageType> {
    let schema = Schema::tensorflow();
    let original = schema.message_type(schema.def_named(ty.full_name())?.id);
    let shared = ty.declared_fields().filter(|&field| has_field(&original, field)).count();
    let is_alike = match ty.declared_fields().count() {
        0 => original.declared_fields().next().is_none(),
        all => 2 * shared > all,
    };
    (is_alike && could_be_same_file(ty.file_name(), original.file_name())).then_some(original)
}

/// The built-in enum of which `ty` is some version.
fn original_enum(ty: &EnumType) -> Option<&'static EnumType> {
    let original = Schema::tensorflow().enums().find(|original| original.full_name() == ty.full_name())?;
    let shared = ty.values().filter(|&(name, number)| has_value(original, name, number)).count();
    let is_alike = 2 * shared > ty.values().len();
    (is_alike && could_be_same_file(ty.file().name(), original.file().name())).then_some(original)
}

/// Releases move types between TensorFlow's files, and people copy those files into folders of their own.
fn could_be_same_file(path: &str, original: &str) -> bool {
    path.starts_with("tensorflow/") || path.rsplit('/').next() == original.rsplit('/').next()
}

fn has_field(original: &MessageType, field: Field<'_>) -> bool {
    let Some(def) = original.def().field_numbered(field.number()) else { return false };
    def.name == field.name() && Field::new(original.schema(), def).type_name() == field.type_name()
}

fn has_value(original: &EnumType, name: &str, number: i32) -> bool {
    original.number_of(name.as_bytes()) == Some(number)
}

//! The fields of two messages, and the values of two enums.

use super::change::{Breaks, Change, ChangeKind};
use super::retype;
use crate::location::Quoted;
use crate::schema::explore::symbol::SymbolKind;
use crate::schema::tables::{FieldDef, MessageDef, Shape, TypeId, qualified};
use crate::schema::{EnumType, Field, Kind, Schema};

pub(super) struct SchemaDiffer<'a> {
    pub(super) old: &'a Schema,
    pub(super) new: &'a Schema,
    pub(super) found: Vec<Found>,
}

pub(super) struct Found {
    pub(super) change: Change,
    /// The old and new types of a retyped field, whose differences have yet to be counted.
    pub(super) messages: Option<(TypeId, TypeId)>,
}

impl<'a> SchemaDiffer<'a> {
    pub(super) fn new(old: &'a Schema, new: &'a Schema) -> Self {
        SchemaDiffer { old, new, found: Vec::new() }
    }

    pub(super) fn note(
        &mut self,
        kind: ChangeKind,
        subject: SymbolKind,
        name: &str,
        detail: impl Into<String>,
        breaks: Breaks,
    ) {
        let change = Change { kind, subject, name: name.to_owned(), detail: detail.into(), breaks };
        self.found.push(Found { change, messages: None });
    }

    fn note_field(&mut self, kind: ChangeKind, field: Field, detail: String, breaks: Breaks) {
        self.note(kind, SymbolKind::Field, &field.to_string(), detail, breaks);
    }

    pub(super) fn messages(&mut self, old: &'a MessageDef, new: &'a MessageDef) {
        let named = |def: &'a MessageDef, name: &str| def.fields.iter().find(|field| field.name == name);
        // By number, or failing that by a name whose new number is not one of the old.
        let successor = |field: &FieldDef| {
            let renumbered = || named(new, &field.name).filter(|moved| old.field_numbered(moved.number).is_none());
            new.field_numbered(field.number).or_else(renumbered)
        };
        let declaration = |field: Field| format!("{} = {}", field.type_name(), field.number());
        let mut is_added = vec![true; new.fields.len()];
        for def in &old.fields {
            let field = Field::new(self.old, def);
            let is_moved = named(new, &def.name).is_some_and(|moved| moved.number != def.number);
            let Some(next) = successor(def) else {
                self.note_field(
                    ChangeKind::Removed,
                    field,
                    declaration(field),
                    Breaks::NAMED | Breaks::WIRE.when(is_moved),
                );
                continue;
            };
            is_added[next.index as usize] = false;
            let next = Field::new(self.new, next);
            self.identity(field, next, is_moved);
            self.field_type(field, next);
            let excludes_more = next.oneof().into_iter().flat_map(|oneof| oneof.fields()).any(|rival| {
                let was = old.field_numbered(rival.number()).filter(|was| was.number != def.number);
                was.is_some_and(|was| was.oneof.is_none() || was.oneof != def.oneof)
            });
            self.manner(field, next, excludes_more);
        }
        for def in new.fields.iter().filter(|def| is_added[def.index as usize]) {
            let field = Field::new(self.new, def);
            self.note_field(ChangeKind::Added, field, declaration(field), Breaks::ALL.when(def.is_required));
        }
    }

    /// `is_moved`: the old name now belongs to another number.
    fn identity(&mut self, old: Field, new: Field, is_moved: bool) {
        let in_json = Breaks::JSON.when(old.json_name() != new.json_name());
        if old.number() != new.number() {
            let detail = format!("{} -> {}", old.number(), new.number());
            self.note_field(ChangeKind::Renumbered, old, detail, Breaks::WIRE);
        }
        if old.name() != new.name() || old.text_format_name() != new.text_format_name() {
            let detail = format!("{} -> {}", old.text_format_name(), new.text_format_name());
            self.note_field(ChangeKind::Renamed, old, detail, Breaks::WIRE.when(is_moved) | Breaks::TEXT | in_json);
        } else if in_json.json() {
            let [from, to] = [old, new].map(|field| Quoted(field.json_name().as_bytes()));
            self.note_field(ChangeKind::Renamed, old, format!("{from} -> {to} in JSON"), in_json);
        }
    }

    fn field_type(&mut self, old: Field, new: Field) {
        let [from, to] = [old, new].map(|field| match field.kind() {
            Kind::Group => format!("{} (a group)", field.type_name()),
            _ => field.type_name(),
        });
        if from == to && old.held().kind() == new.held().kind() {
            return;
        }
        let mut breaks = retype::shapes(old.def.shape, new.def.shape);
        let (before, after) = match (old.entry_fields(), new.entry_fields()) {
            (Some((old_key, old_value)), Some((new_key, new_value))) => {
                breaks = breaks | retype::values(old_key, new_key);
                (old_value, new_value)
            }
            _ => (old, new),
        };
        breaks = breaks | retype::values(before, after);
        if let (Some(before), Some(after)) = (before.enum_type(), after.enum_type())
            && before != after
        {
            let listed = self.found.len();
            self.enums(before, after);
            breaks = self.found.drain(listed..).fold(breaks, |breaks, found| breaks | found.change.breaks);
        }
        let messages = before.child().zip(after.child()).filter(|(a, b)| a.full_name != b.full_name);
        let name = old.to_string();
        let change = Change {
            kind: ChangeKind::Retyped,
            subject: SymbolKind::Field,
            name,
            detail: format!("{from} -> {to}"),
            breaks,
        };
        self.found.push(Found { change, messages: messages.map(|(before, after)| (before.id, after.id)) });
    }

    /// `excludes_more`: it now shares a oneof with a field that could be set beside it before.
    fn manner(&mut self, old: Field, new: Field, excludes_more: bool) {
        let mut compare = |describe: fn(Field) -> Option<String>, breaks| {
            if let (Some(from), Some(to)) = (describe(old), describe(new))
                && from != to
            {
                self.note_field(ChangeKind::Changed, old, format!("{from} -> {to}"), breaks);
            }
        };
        compare(presence, Breaks::ALL.when(new.is_required() || excludes_more));
        compare(packing, Breaks::NOTHING);
        compare(encoding, (Breaks::WIRE | Breaks::TEXT).when(new.def.needs_utf8));
        if old.def.has_declared_default || new.def.has_declared_default {
            compare(default, Breaks::ALL);
        }
    }

    pub(super) fn enums(&mut self, old: &EnumType, new: &EnumType) {
        let mut changed =
            |detail: String, breaks| self.note(ChangeKind::Changed, SymbolKind::Enum, old.full_name(), detail, breaks);
        if old.is_closed() != new.is_closed() {
            let detail = if new.is_closed() { "open -> closed" } else { "closed -> open" };
            changed(detail.to_owned(), Breaks::ALL.when(new.is_closed()));
        }
        if old.default_number() != new.default_number() {
            changed(format!("default {} -> default {}", old.default_number(), new.default_number()), Breaks::ALL);
        }
        let is_new = |name: &str| old.number_of(name.as_bytes()).is_none();
        let mut added: Vec<(&str, i32)> = new.values().filter(|&(name, _)| is_new(name)).collect();
        for (name, number) in old.values() {
            let (kind, detail, breaks) = match new.number_of(name.as_bytes()) {
                Some(now) if now == number => continue,
                Some(now) => (ChangeKind::Renumbered, format!("{number} -> {now}"), Breaks::WIRE),
                None => match added.iter().position(|&(_, other)| other == number) {
                    Some(at) => (ChangeKind::Renamed, format!("{name} -> {}", added.remove(at).0), Breaks::NAMED),
                    None => (
                        ChangeKind::Removed,
                        number.to_string(),
                        Breaks::NAMED | Breaks::WIRE.when(!new.admits(number)),
                    ),
                },
            };
            self.note(kind, SymbolKind::EnumValue, &qualified(old.full_name(), name), detail, breaks);
        }
        for (name, number) in added {
            let name = qualified(new.full_name(), name);
            self.note(ChangeKind::Added, SymbolKind::EnumValue, &name, number.to_string(), Breaks::NOTHING);
        }
    }
}

fn presence(field: Field) -> Option<String> {
    Some(match (field.oneof(), field.def.shape) {
        (Some(oneof), _) => format!("in oneof {}", oneof.name()),
        _ if field.is_required() => "required".to_owned(),
        (_, Shape::Explicit) => "optional".to_owned(),
        (_, Shape::Implicit) => "implicit presence".to_owned(),
        _ => return None,
    })
}

fn packing(field: Field) -> Option<String> {
    (field.is_list() && field.kind().is_numeric()).then(|| if field.is_packed() { "packed" } else { "unpacked" }.into())
}

fn encoding(field: Field) -> Option<String> {
    (field.kind() == Kind::String).then(|| if field.def.needs_utf8 { "UTF-8" } else { "any bytes" }.into())
}

fn default(field: Field) -> Option<String> {
    use prost_reflect::Value;
    let value = match &field.owner().reflected(field.schema).fields[field.def.index as usize].default {
        Value::Bool(value) => value.to_string(),
        Value::I32(value) | Value::EnumNumber(value) => value.to_string(),
        Value::I64(value) => value.to_string(),
        Value::U32(value) => value.to_string(),
        Value::U64(value) => value.to_string(),
        Value::F32(value) => value.to_string(),
        Value::F64(value) => value.to_string(),
        Value::String(text) => Quoted(text.as_bytes()).to_string(),
        Value::Bytes(bytes) => Quoted(bytes).to_string(),
        _ => return None,
    };
    Some(format!("default {value}"))
}

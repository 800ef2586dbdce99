//! Options, custom ones included.

use bytes::Bytes;
use foldhash::HashMap;
use prost_reflect::{DescriptorPool, DynamicMessage, FileDescriptor, Kind, Value};

use super::names::DeclaredNames;
use super::page::SourcePlace;
use crate::location::{Location, Quoted};
use crate::remark::{RemarkKind, Remarks};
use crate::schema::Schema;
use crate::schema::load::encoded::{Encoded, Part};

pub(super) struct Options<'a> {
    file: &'a FileDescriptor,
    is_edition: bool,
    names: &'a DeclaredNames,
    by_path: HashMap<Vec<i32>, (Part, Encoded)>,
    pub(super) remarks: Remarks,
}

impl<'a> Options<'a> {
    pub(super) fn of(file: &'a FileDescriptor, encoded: &Bytes, is_edition: bool, names: &'a DeclaredNames) -> Self {
        let mut by_path = HashMap::default();
        Encoded::new(encoded.clone()).for_each_options(&mut |path, part, options| {
            by_path.insert(path.to_vec(), (part, options));
        });
        Options { file, is_edition, names, by_path, remarks: Remarks::new() }
    }

    /// Each as `name = value`, a repeated one once for each element.
    pub(super) fn at(&mut self, place: &SourcePlace) -> Vec<String> {
        let Some((part, encoded)) = self.by_path.get(&place.path) else { return Vec::new() };
        let type_name = part.options().type_name;
        let ty = self.file.parent_pool().get_message_by_name(type_name);
        // prost-reflect's own descriptors are quicker to load, but older than editions.
        let standard = || if self.is_edition { Schema::tensorflow().pool().clone() } else { DescriptorPool::global() };
        let ty = ty.or_else(|| standard().get_message_by_name(type_name));
        let Some(mut options) = ty.and_then(|ty| DynamicMessage::decode(ty, encoded.to_bytes()).ok()) else {
            self.lose("options that do not parse");
            return Vec::new();
        };
        // protoc and protox start from different scopes here, so an option's name keeps its package.
        let names = self.names;
        let extension_name = |name: &str| format!("({})", names.relative(name, &place.name, None));
        let mut members = Vec::new();
        // Features are written one by one, as `features.field_presence = IMPLICIT`.
        if options.has_field_by_name("features")
            && let Some(Value::Message(features)) = options.take_field_by_name("features")
        {
            members = self.members(&features, extension_name);
            members.iter_mut().for_each(|(name, _)| name.insert_str(0, "features."));
        }
        members.extend(self.members(&options, extension_name));
        members.into_iter().map(|(name, value)| format!("{name} = {value}")).collect()
    }

    fn members(&mut self, message: &DynamicMessage, extension_name: impl Fn(&str) -> String) -> Vec<(String, String)> {
        for unknown in message.unknown_fields() {
            self.lose(&format!("option {}, which the schema does not declare", unknown.number()));
        }
        let fields = message.fields().map(|(field, value)| {
            let kind = field.kind();
            let group = kind.as_message().filter(|_| field.is_group()).map(|ty| ty.name().to_owned());
            (group.unwrap_or_else(|| field.name().to_owned()), kind, value)
        });
        let extensions =
            message.extensions().map(|(field, value)| (extension_name(field.full_name()), field.kind(), value));
        let mut members = Vec::new();
        for (name, kind, value) in fields.chain(extensions) {
            members.extend(self.literals(value, &kind).into_iter().map(|literal| (name.clone(), literal)));
        }
        members
    }

    fn literals(&mut self, value: &Value, kind: &Kind) -> Vec<String> {
        vec![match value {
            Value::Bool(value) => value.to_string(),
            Value::I32(value) => value.to_string(),
            Value::I64(value) => value.to_string(),
            Value::U32(value) => value.to_string(),
            Value::U64(value) => value.to_string(),
            Value::F32(value) => format!("{value:?}").to_lowercase(),
            Value::F64(value) => format!("{value:?}").to_lowercase(),
            Value::String(text) => Quoted(text.as_bytes()).to_string(),
            Value::Bytes(bytes) => Quoted(bytes).to_string(),
            Value::EnumNumber(number) => match kind.as_enum().and_then(|ty| ty.get_value(*number)) {
                Some(value) => value.name().to_owned(),
                None => number.to_string(),
            },
            Value::Message(message) => {
                let members = self.members(message, |name| format!("[{name}]"));
                let members: String = members.iter().map(|(name, value)| format!(" {name}: {value}")).collect();
                if members.is_empty() { "{}".to_owned() } else { format!("{{{members} }}") }
            }
            Value::List(elements) => return elements.iter().flat_map(|element| self.literals(element, kind)).collect(),
            Value::Map(map) => {
                let kind = kind.as_message().map_or(Kind::Bytes, |entry| entry.map_entry_value_field().kind());
                let mut entries: Vec<_> = map.iter().collect();
                entries.sort_by_key(|entry| entry.0);
                let entries = entries.into_iter().map(|(key, value)| {
                    let [key, value] = [&key.clone().into(), value].map(|part| self.literals(part, &kind).concat());
                    format!("{{ key: {key} value: {value} }}")
                });
                return entries.collect();
            }
        }]
    }

    fn lose(&mut self, what: &str) {
        let text = format!("the source of {} leaves out {what}", self.file.name());
        self.remarks.note(RemarkKind::Lost, text, Location::default);
    }
}

//! Files that use editions, rewritten as proto3 or proto2: as one that behaves the same, if there is one.

use bytes::Bytes;
use foldhash::HashSet;
use prost_types::field_descriptor_proto::{Label, Type};

use crate::schema::load::check::{Fault, require};
use crate::schema::load::encoded::{Encoded, Part, tag};
use crate::schema::tables::features::Features;
use crate::schema::tables::raw::RawDescriptor;
use crate::schema::tables::{last_part, qualified, scope_of};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    ExactProto3,
    ExactProto2,
    /// It holds the same values, but its presence, enums and strings are proto2's.
    LooseProto2,
}

/// The rewritten file, and whether it is exact. It fails only for a file that breaks the rules of editions.
pub(super) fn lower(
    file: &Bytes,
    must_be_loose: bool,
    has_file: impl Fn(&str) -> bool,
    closed_enums: &HashSet<String>,
) -> Result<(Encoded, bool), Fault> {
    let raw = RawDescriptor(file);
    let to = |target| {
        let lowering = Lowering { target, closed_enums };
        let mut lowered = lowering.part(file, Part::File, raw.string(tag::FILE_PACKAGE), Features::of_file(raw))?;
        [tag::FILE_SYNTAX, tag::FILE_EDITION, tag::FILE_OPTION_IMPORT].into_iter().for_each(|tag| lowered.remove(tag));
        for import in raw.list(tag::FILE_OPTION_IMPORT).filter(|name| has_file(name.text())) {
            lowered.push(tag::FILE_IMPORT, file.slice_ref(import.0));
        }
        if target == Target::ExactProto3 {
            lowered.push(tag::FILE_SYNTAX, "proto3");
        }
        Ok((lowered, target != Target::LooseProto2))
    };
    if !must_be_loose && let Ok(exact) = to(Target::ExactProto3).or_else(|_| to(Target::ExactProto2)) {
        return Ok(exact);
    }
    to(Target::LooseProto2)
}

/// The full names of the closed enums in a file of any syntax.
pub(in crate::schema::load) fn closed_enums_of(file: &[u8]) -> Vec<String> {
    let file = RawDescriptor(file);
    let mut closed = Vec::new();
    let mut pending = vec![(file, Part::File, file.string(tag::FILE_PACKAGE).to_owned(), Features::of_file(file))];
    while let Some((parent, part, scope, inherited)) = pending.pop() {
        if part == Part::Enum && inherited.is_closed {
            closed.push(scope);
            continue;
        }
        for (list, child) in part.children().filter(|(_, child)| matches!(child, Part::Message | Part::Enum)) {
            for inner in parent.list(list) {
                pending.push((inner, child, qualified(&scope, inner.name()), inherited.within(inner, child)));
            }
        }
    }
    closed
}

fn is_map_entry(message: RawDescriptor<'_>) -> bool {
    message.get(tag::MESSAGE_OPTIONS).is_some_and(|options| options.inner.integer(tag::OPTION_MAP_ENTRY) != 0)
}

fn name_of(node: &Encoded) -> &str {
    node.string(tag::NAME).unwrap_or_default()
}

fn edit_options(node: &mut Encoded, part: Part, edit: impl FnOnce(&mut Encoded)) {
    let mut options = node.message(part.options().tag);
    let was_empty = options.is_empty();
    edit(&mut options);
    // An empty block of options is in the descriptor too, so one that was there stays.
    if !(was_empty && options.is_empty()) {
        node.set_messages(part.options().tag, Some(options).filter(|options| !options.is_empty()));
    }
}

struct Lowering<'a> {
    target: Target,
    closed_enums: &'a HashSet<String>,
}

/// The file or message that declares some fields.
struct FieldScope<'a> {
    is_map_entry: bool,
    oneofs: Vec<RawDescriptor<'a>>,
    /// The names of the messages directly in it, and of those among them that are map entries.
    messages: HashSet<&'a str>,
    map_entries: HashSet<&'a str>,
}

impl<'a> FieldScope<'a> {
    fn of(parent: RawDescriptor<'a>, part: Part) -> Self {
        let is_message = part == Part::Message;
        let messages = || parent.list(if is_message { tag::MESSAGE_NESTED } else { tag::FILE_MESSAGE });
        FieldScope {
            is_map_entry: is_message && is_map_entry(parent),
            oneofs: if is_message { parent.list(tag::MESSAGE_ONEOF).collect() } else { Vec::new() },
            messages: messages().map(RawDescriptor::name).collect(),
            map_entries: messages().filter(|&message| is_map_entry(message)).map(RawDescriptor::name).collect(),
        }
    }
}

impl Lowering<'_> {
    /// `name` is the part's full name, or a file's package, and `features` are its own.
    fn part(&self, bytes: &Bytes, part: Part, name: &str, features: Features) -> Result<Encoded, Fault> {
        let raw = RawDescriptor(bytes);
        let mut node = Encoded::new(bytes.clone());
        edit_options(&mut node, part, |options| options.remove(part.options().features_tag));
        if part == Part::Enum {
            let first = raw.list(tag::ENUM_VALUE).next().map_or(0, |value| value.integer(tag::VALUE_NUMBER));
            require(features.is_closed || first == 0, name, "is an open enum whose first value is not 0")?;
            let other = if features.is_closed { Target::ExactProto3 } else { Target::ExactProto2 };
            require(self.target != other, name, "has no exact form")?;
        }
        if part == Part::Message && self.target == Target::ExactProto3 {
            require(raw.get(tag::MESSAGE_EXTENSION_RANGE).is_none(), name, "has no exact form")?;
        }
        let scope = matches!(part, Part::File | Part::Message).then(|| FieldScope::of(raw, part));
        for (list, child) in part.children() {
            let mut lowered = Vec::new();
            for inner in raw.list(list) {
                let name = &qualified(name, inner.name());
                let bytes = &bytes.slice_ref(inner.0);
                lowered.push(match scope.as_ref().filter(|_| child == Part::Field) {
                    Some(scope) => self.field(bytes, name, features.of_field(inner, &scope.oneofs), scope)?,
                    None => self.part(bytes, child, name, features.within(inner, child))?,
                });
            }
            node.set_messages(list, lowered);
        }
        if part == Part::Message {
            add_oneofs_for_optional(&mut node);
        }
        Ok(node)
    }

    fn field(&self, bytes: &Bytes, name: &str, features: Features, scope: &FieldScope<'_>) -> Result<Encoded, Fault> {
        let raw = RawDescriptor(bytes);
        let is = |ty: Type| raw.integer(tag::FIELD_TYPE) == ty as i32;
        let is_repeated = raw.integer(tag::FIELD_LABEL) == Label::Repeated as i32;
        let extendee = raw.string(tag::FIELD_EXTENDEE);
        let type_name = raw.string(tag::FIELD_TYPE_NAME).trim_start_matches('.');
        let is_beside = scope_of(type_name) == scope_of(name) && scope.messages.contains(last_part(type_name));
        let is_map = is_beside && scope.map_entries.contains(last_part(type_name));
        let is_group = is(Type::Message) && features.is_delimited && !scope.is_map_entry && !is_map;
        let stands_alone = !is_repeated && extendee.is_empty() && raw.get(tag::FIELD_ONEOF).is_none();
        let is_required = features.is_required && stands_alone && !scope.is_map_entry;
        // Any other field has presence, or lacks it, whatever the syntax.
        let is_plain = stands_alone && !is(Type::Message) && !scope.is_map_entry;
        let has_default = raw.get(tag::FIELD_DEFAULT).is_some();
        let holds_closed_enum = self.closed_enums.contains(type_name);
        if features.is_implicit && stands_alone {
            require(!has_default, name, "has a default, and so cannot have implicit presence")?;
            require(!holds_closed_enum, name, "holds a closed enum, and so cannot have implicit presence")?;
        }

        let is_inexact = match self.target {
            Target::ExactProto3 => {
                let extends_own_type = !extendee.is_empty() && !extendee.starts_with(".google.protobuf.");
                (is_required || is_group || has_default || extends_own_type)
                    || is(Type::String) && !features.needs_utf8
                    || extendee.is_empty() && holds_closed_enum
            }
            Target::ExactProto2 => {
                let is_like_group = is_beside && last_part(type_name).to_lowercase() == last_part(name);
                is_plain && features.is_implicit
                    || is(Type::String) && features.needs_utf8
                    || is_group && !is_like_group
            }
            Target::LooseProto2 => false,
        };
        require(!is_inexact, name, "has no exact form")?;

        let is_proto3 = self.target == Target::ExactProto3;
        let mut field = self.part(bytes, Part::Field, name, features)?;
        if is_required {
            field.set_varint(tag::FIELD_LABEL, Label::Required as u64);
        }
        if is_group {
            field.set_varint(tag::FIELD_TYPE, Type::Group as u64);
        }
        if is_proto3 && is_plain && !features.is_implicit {
            field.set_varint(tag::FIELD_PROTO3_OPTIONAL, 1);
        }
        let is_number = !(is(Type::Message) || is(Type::String) || is(Type::Bytes));
        if is_repeated && is_number && features.is_packed != is_proto3 {
            edit_options(&mut field, Part::Field, |options| {
                options.set_varint(tag::OPTION_PACKED, features.is_packed.into())
            });
        }
        Ok(field)
    }
}

/// Gives each `optional` field a oneof of its own, named as protoc names it.
fn add_oneofs_for_optional(message: &mut Encoded) {
    let mut fields: Vec<Encoded> = message.messages(tag::MESSAGE_FIELD).collect();
    let oneofs: Vec<Encoded> = message.messages(tag::MESSAGE_ONEOF).collect();
    let mut taken: HashSet<String> = fields.iter().chain(&oneofs).map(|node| name_of(node).to_owned()).collect();
    let optional = fields.iter_mut().filter(|field| field.varint(tag::FIELD_PROTO3_OPTIONAL) == Some(1));
    for (field, index) in optional.zip(oneofs.len() as u64..) {
        let mut name = format!("_{}", name_of(field).strip_prefix('_').unwrap_or(name_of(field)));
        while !taken.insert(name.clone()) {
            name.insert(0, 'X');
        }
        let mut oneof = Encoded::default();
        oneof.push(tag::NAME, name);
        message.push(tag::MESSAGE_ONEOF, oneof.to_bytes());
        field.set_varint(tag::FIELD_ONEOF, index);
    }
    message.set_messages(tag::MESSAGE_FIELD, fields);
}

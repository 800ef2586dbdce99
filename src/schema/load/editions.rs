//! Files that use editions, rewritten as the proto3 or proto2 that behaves the same in every format.

use foldhash::HashSet;
use prost_types::field_descriptor_proto::{Label, Type};

use super::encoded::{Encoded, Part, tag};
use crate::schema::tables::{last_part, qualified, scope_of};

/// 2023 and 2024, which have the same defaults for every feature that bears on data.
const KNOWN_EDITIONS: [u64; 2] = [1000, 1001];

/// `Err` names what the target syntax cannot say.
type Lowered<T = Encoded> = Result<T, String>;

/// `has_file` and `closed_enums` tell of the files that this one may import.
pub(super) fn lower(file: Encoded, has_file: impl Fn(&str) -> bool, closed_enums: &HashSet<String>) -> Lowered {
    if !file.varint(tag::FILE_EDITION).is_some_and(|edition| KNOWN_EDITIONS.contains(&edition)) {
        return Err("it uses an edition other than 2023 and 2024".to_owned());
    }
    let package = file.string(tag::FILE_PACKAGE).unwrap_or_default();
    let in_syntax = |is_proto3| {
        let mut lowered =
            Lowering { is_proto3, closed_enums }.part(file.clone(), Part::File, package, Features::DEFAULT)?;
        [tag::FILE_SYNTAX, tag::FILE_EDITION, tag::FILE_OPTION_IMPORT].into_iter().for_each(|tag| lowered.remove(tag));
        for import in file.list(tag::FILE_OPTION_IMPORT).filter(|name| has_file(&String::from_utf8_lossy(name))) {
            lowered.push(tag::FILE_IMPORT, import.clone());
        }
        if is_proto3 {
            lowered.push(tag::FILE_SYNTAX, "proto3");
        }
        Lowered::Ok(lowered)
    };
    in_syntax(true).or_else(|not_proto3| {
        in_syntax(false).map_err(|not_proto2| {
            format!("it uses editions, and has no exact form in proto3 ({not_proto3}) or in proto2 ({not_proto2})")
        })
    })
}

#[derive(Clone, Copy)]
struct Features {
    is_implicit: bool,
    is_required: bool,
    is_closed: bool,
    is_packed: bool,
    needs_utf8: bool,
    is_delimited: bool,
    in_map_entry: bool,
}

impl Features {
    const DEFAULT: Features = Features {
        is_implicit: false,
        is_required: false,
        is_closed: false,
        is_packed: true,
        needs_utf8: true,
        is_delimited: false,
        in_map_entry: false,
    };

    /// With what `node` says for itself. The numbers are those of `google.protobuf.FeatureSet` and its enums.
    fn within(self, node: &Encoded, part: Part) -> Features {
        let options = node.message(part.options().tag);
        let set = options.message(part.options().features_tag);
        let is = |feature, value, inherited| set.varint(feature).map_or(inherited, |found| found == value);
        Features {
            is_implicit: is(1, 2, self.is_implicit),
            is_required: is(1, 3, self.is_required),
            is_closed: is(2, 2, self.is_closed),
            is_packed: is(3, 1, self.is_packed),
            needs_utf8: is(4, 2, self.needs_utf8),
            is_delimited: is(5, 2, self.is_delimited),
            in_map_entry: self.in_map_entry || part == Part::Message && is_map_entry(node),
        }
    }
}

fn is_map_entry(message: &Encoded) -> bool {
    message.message(Part::Message.options().tag).varint(tag::OPTION_MAP_ENTRY) == Some(1)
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
    is_proto3: bool,
    closed_enums: &'a HashSet<String>,
}

impl Lowering<'_> {
    /// `name` is the part's full name, or a file's package.
    fn part(&self, mut node: Encoded, part: Part, name: &str, inherited: Features) -> Lowered {
        let features = inherited.within(&node, part);
        edit_options(&mut node, part, |options| options.remove(part.options().features_tag));
        match part {
            Part::Enum if features.is_closed == self.is_proto3 => {
                return Err(format!("`{name}` is {} enum", if features.is_closed { "a closed" } else { "an open" }));
            }
            Part::Message if self.is_proto3 && node.list(tag::MESSAGE_EXTENSION_RANGE).next().is_some() => {
                return Err(format!("`{name}` has extension ranges"));
            }
            _ => {}
        }
        let original = node.clone();
        for (number, child) in part.children() {
            let lowered = original.messages(number).map(|inner| {
                let name = &qualified(name, name_of(&inner));
                if child != Part::Field {
                    return self.part(inner, child, name, features);
                }
                let oneof = inner.varint(tag::FIELD_ONEOF);
                let oneof = oneof.and_then(|index| original.list(tag::MESSAGE_ONEOF).nth(index as usize));
                let features =
                    oneof.map_or(features, |oneof| features.within(&Encoded::new(oneof.clone()), Part::Oneof));
                let field =
                    self.field(inner, name, features, &original, part).map_err(|what| format!("`{name}` {what}"))?;
                self.part(field, child, name, features)
            });
            node.set_messages(number, lowered.collect::<Lowered<Vec<_>>>()?);
        }
        if part == Part::Message {
            add_oneofs_for_optional(&mut node);
        }
        Ok(node)
    }

    fn field(&self, mut field: Encoded, name: &str, inherited: Features, parent: &Encoded, part: Part) -> Lowered {
        let features = inherited.within(&field, Part::Field);
        let is = |ty: Type| field.varint(tag::FIELD_TYPE) == Some(ty as u64);
        let is_message = is(Type::Message) || is(Type::Group);
        let is_string = is(Type::String);
        let is_bytes = is(Type::Bytes);
        let is_repeated = field.varint(tag::FIELD_LABEL) == Some(Label::Repeated as u64);
        let extendee = field.string(tag::FIELD_EXTENDEE);
        let type_name = field.string(tag::FIELD_TYPE_NAME).unwrap_or_default().trim_start_matches('.');
        // The type, if it is declared beside the field.
        let beside = (is_message && features.is_delimited && scope_of(type_name) == scope_of(name)).then(|| {
            let list = if part == Part::File { tag::FILE_MESSAGE } else { tag::MESSAGE_NESTED };
            parent.messages(list).find(|message| name_of(message) == last_part(type_name))
        });
        let beside = beside.flatten();
        let is_group =
            is_message && features.is_delimited && !features.in_map_entry && !beside.as_ref().is_some_and(is_map_entry);
        let is_required = features.is_required && !is_repeated && !features.in_map_entry;
        // Any other field has presence, or lacks it, whatever the syntax.
        let is_plain = !(is_repeated || is_message || features.in_map_entry)
            && extendee.is_none()
            && field.varint(tag::FIELD_ONEOF).is_none();

        let obstacles = if self.is_proto3 {
            vec![
                (is_required, "is required"),
                (is_group, "is delimited"),
                (is_string && !features.needs_utf8, "need not be UTF-8"),
                (field.string(tag::FIELD_DEFAULT).is_some(), "has a default"),
                (extendee.is_none() && self.closed_enums.contains(type_name), "holds a closed enum"),
                (extendee.is_some_and(|ty| !ty.starts_with(".google.protobuf.")), "is an extension"),
            ]
        } else {
            let is_like_group = beside.is_some() && last_part(type_name).to_lowercase() == last_part(name);
            vec![
                (is_plain && features.is_implicit, "has implicit presence"),
                (is_string && features.needs_utf8, "must be UTF-8"),
                (is_group && !is_like_group, "is delimited, but not declared as a group is"),
            ]
        };
        if let Some((_, what)) = obstacles.iter().find(|obstacle| obstacle.0) {
            return Err((*what).to_owned());
        }

        if is_required {
            field.set_varint(tag::FIELD_LABEL, Label::Required as u64);
        }
        if is_group {
            field.set_varint(tag::FIELD_TYPE, Type::Group as u64);
        }
        if self.is_proto3 && is_plain && !features.is_implicit {
            field.set_varint(tag::FIELD_PROTO3_OPTIONAL, 1);
        }
        if is_repeated && !(is_message || is_string || is_bytes) && features.is_packed != self.is_proto3 {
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

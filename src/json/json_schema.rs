//! JSON Schema (draft 2020-12) for the canonical JSON mapping.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use super::string::{Escapes, json_string};
use crate::error::Result;
use crate::schema::{EnumType, Field, Kind, MessageDef, MessageType, Schema};

impl Schema {
    /// A JSON Schema that accepts the JSON of any of these message types, as this crate prints it under any options.
    ///
    /// Each type that they lead to is under `$defs` by its full name. With no types given, all are there, and the
    /// root accepts anything. Types and fields carry their [descriptions](crate::schema::Declaration::description).
    ///
    /// ```
    /// let schema = tfreflect::Schema::tensorflow();
    /// let text = schema.json_schema(&[schema.message("Example")?])?;
    /// assert!(text.contains(r##""$ref": "#/$defs/tensorflow.Features""##));
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if one of `types` is from another schema, and this one has no type of
    /// its full name.
    pub fn json_schema(&self, types: &[MessageType]) -> Result<String> {
        let roots = types.iter().map(|ty| Ok(self.def(self.message(&format!(".{ty}"))?.def().id)));
        let roots: Vec<&MessageDef> = roots.collect::<Result<_>>()?;
        let mut writer = Definitions { schema: self, written: BTreeMap::new(), pending: Vec::new() };
        let mut root = vec![("$schema".to_owned(), text("https://json-schema.org/draft/2020-12/schema"))];
        match roots[..] {
            [] => {
                writer.pending.extend(self.tables().messages.iter().filter(|def| !def.is_map_entry));
                writer.written.extend(self.enums().map(|ty| (ty.full_name(), enum_schema(ty))));
            }
            [only] => root.extend(writer.reference(only).into_members()),
            _ => root.push(("anyOf".into(), Json::Array(roots.iter().map(|def| writer.reference(def)).collect()))),
        }
        while let Some(def) = writer.pending.pop() {
            if !writer.written.contains_key(def.full_name.as_str()) {
                let definition = writer.well_known(def).unwrap_or_else(|| writer.message(def));
                writer.written.insert(&def.full_name, definition.described(self.message_type(def.id).description()));
            }
        }
        root.push(("$defs".into(), object(writer.written)));
        Ok(format!("{}\n", Json::Object(root)))
    }
}

struct Definitions<'a> {
    schema: &'a Schema,
    written: BTreeMap<&'a str, Json>,
    pending: Vec<&'a MessageDef>,
}

impl<'a> Definitions<'a> {
    fn reference(&mut self, def: &'a MessageDef) -> Json {
        self.pending.push(def);
        reference_to(&def.full_name)
    }

    fn message(&mut self, def: &'a MessageDef) -> Json {
        let schema = self.schema;
        let fields = || def.fields.iter().map(|field| Field::new(schema, field));
        // A `.proto` name gives way to another field's JSON name.
        let names = |field: Field<'a>| {
            let is_other = !field.is_extension() && field.json_name() != field.name() && !field.def.is_name_taken;
            [Some(field.json_name()), is_other.then_some(field.name())].into_iter().flatten()
        };
        let properties = fields().flat_map(|field| names(field).map(move |name| (name, field)));
        let properties =
            object(properties.map(|(name, field)| (name, self.field(field).described(field.description()))));
        let mut members =
            vec![("type", text("object")), ("properties", properties), ("additionalProperties", raw(false))];
        let at_most_one = (0..def.oneofs.len() as u32).filter_map(|oneof| {
            let cases = fields().filter(|field| field.def.oneof == Some(oneof)).flat_map(names);
            let present: Vec<Json> = cases.map(|name| object([("required", Json::Array(vec![text(name)]))])).collect();
            let none = object([("not", any_of(present.clone()))]);
            (present.len() > 1).then(|| any_of([none, object([("oneOf", Json::Array(present))])]))
        });
        let at_most_one: Vec<Json> = at_most_one.collect();
        if !at_most_one.is_empty() {
            members.push(("allOf", Json::Array(at_most_one)));
        }
        object(members)
    }

    fn field(&mut self, field: Field<'a>) -> Json {
        if let Some((key, value)) = field.entry_fields() {
            let keys = match key.kind() {
                Kind::String => None,
                Kind::Bool => Some("^(true|false)$"),
                kind => Some(digits(kind)),
            };
            let keys = keys.map(|pattern| ("propertyNames", object([("pattern", text(pattern))])));
            return object(
                [("type", text("object")), ("additionalProperties", self.element(value))].into_iter().chain(keys),
            );
        }
        let element = self.element(field);
        if field.is_list() { object([("type", text("array")), ("items", element)]) } else { element }
    }

    fn element(&mut self, field: Field<'a>) -> Json {
        if let Some(child) = field.child() {
            return self.reference(child);
        }
        if let Some(ty) = field.enum_type() {
            self.written.entry(ty.full_name()).or_insert_with(|| enum_schema(ty));
            return reference_to(ty.full_name());
        }
        match field.kind() {
            Kind::Bool => of_type("boolean"),
            Kind::String => of_type("string"),
            Kind::Bytes => object([("type", text("string")), ("contentEncoding", text("base64"))]),
            Kind::Float | Kind::Double => any_of([of_type("number"), one_of(["NaN", "Infinity", "-Infinity"])]),
            kind @ (Kind::Int64 | Kind::Uint64 | Kind::Sint64 | Kind::Fixed64 | Kind::Sfixed64) => {
                matching(digits(kind))
            }
            kind => integer(kind),
        }
    }

    fn well_known(&mut self, def: &'a MessageDef) -> Option<Json> {
        let name = def.full_name.strip_prefix("google.protobuf.")?;
        Some(match (name, &def.fields[..]) {
            // The type, and so the rest, is known only from the data.
            ("Any", [_, _]) => {
                object([("type", text("object")), ("properties", object([("@type", of_type("string"))]))])
            }
            ("Timestamp", [_, _]) => object([("type", text("string")), ("format", text("date-time"))]),
            ("Duration", [_, _]) => matching(r"^-?[0-9]+(\.[0-9]{1,9})?s$"),
            ("FieldMask", [_]) => of_type("string"),
            ("Value", [_, _, _, _, _, _]) => Json::Object(Vec::new()),
            (
                "Struct" | "ListValue" | "DoubleValue" | "FloatValue" | "Int64Value" | "UInt64Value" | "Int32Value"
                | "UInt32Value" | "BoolValue" | "StringValue" | "BytesValue",
                [only],
            ) => self.field(Field::new(self.schema, only)),
            _ => return None,
        })
    }
}

fn enum_schema(ty: &EnumType) -> Json {
    let names = match ty.full_name() {
        "google.protobuf.NullValue" => of_type("null"),
        _ => one_of(ty.values().map(|(name, _)| name)),
    };
    let declared = || object([("enum", Json::Array(ty.values().map(|(_, number)| raw(number)).collect()))]);
    any_of([names, if ty.is_closed() { declared() } else { integer(Kind::Int32) }]).described(enum_description(ty))
}

/// JSON Schema has no place for what one value means, so each gets a line here.
fn enum_description(ty: &EnumType) -> Option<String> {
    let values = ty.constants().filter_map(|value| Some(format!("{}: {}", value.name(), value.description()?)));
    let lines: Vec<String> = ty.description().into_iter().chain(values).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn digits(kind: Kind) -> &'static str {
    if kind.is_signed() { "^-?[0-9]+$" } else { "^[0-9]+$" }
}

fn integer(kind: Kind) -> Json {
    let bounds =
        kind.integer_range().into_iter().flat_map(|r| [("minimum", raw(r.start())), ("maximum", raw(r.end()))]);
    object([("type", text("integer"))].into_iter().chain(bounds))
}

fn reference_to(full_name: &str) -> Json {
    object([("$ref", text(&format!("#/$defs/{full_name}")))])
}

fn of_type(name: &str) -> Json {
    object([("type", text(name))])
}

fn matching(pattern: &str) -> Json {
    object([("type", text("string")), ("pattern", text(pattern))])
}

fn one_of<'s>(strings: impl IntoIterator<Item = &'s str>) -> Json {
    object([("enum", Json::Array(strings.into_iter().map(text).collect()))])
}

fn any_of(schemas: impl IntoIterator<Item = Json>) -> Json {
    object([("anyOf", Json::Array(schemas.into_iter().collect()))])
}

/// serde_json is not part of a minimal build, and this is all that a schema needs of it.
#[derive(Clone)]
enum Json {
    Literal(String),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

fn raw(value: impl Display) -> Json {
    Json::Literal(value.to_string())
}

fn text(value: &str) -> Json {
    Json::Literal(json_string(value, Escapes::NumberedControls))
}

fn object<'s>(members: impl IntoIterator<Item = (&'s str, Json)>) -> Json {
    Json::Object(members.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
}

impl Json {
    fn into_members(self) -> Vec<(String, Json)> {
        if let Json::Object(members) = self { members } else { Vec::new() }
    }

    fn described(self, description: Option<String>) -> Json {
        let mut members = self.into_members();
        if let Some(description) = description {
            members.insert(0, ("description".into(), text(&description)));
        }
        Json::Object(members)
    }

    /// The outer levels, down to a message's properties, have a line for each member.
    fn write(&self, f: &mut fmt::Formatter<'_>, depth: usize) -> fmt::Result {
        let (brackets, members): (_, Vec<(Option<&str>, &Json)>) = match self {
            Json::Literal(literal) => return f.write_str(literal),
            Json::Array(elements) => (['[', ']'], elements.iter().map(|value| (None, value)).collect()),
            Json::Object(members) => (['{', '}'], members.iter().map(|(name, value)| (Some(&**name), value)).collect()),
        };
        let is_tall = depth < 4 && !members.is_empty();
        f.write_char(brackets[0])?;
        for (at, (name, value)) in members.into_iter().enumerate() {
            if at > 0 {
                f.write_str(if is_tall { "," } else { ", " })?;
            }
            if is_tall {
                write!(f, "\n{:1$}", "", 2 * depth + 2)?;
            }
            if let Some(name) = name {
                write!(f, "{}: ", text(name))?;
            }
            value.write(f, depth + 1)?;
        }
        if is_tall {
            write!(f, "\n{:1$}", "", 2 * depth)?;
        }
        f.write_char(brackets[1])
    }
}

impl Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, 0)
    }
}

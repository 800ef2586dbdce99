//! The types that have a JSON form of their own.

use crate::schema::{EnumType, FieldDef, Kind, MessageDef, Schema, Shape};

/// A well-known type with its fields. A user's type of the same name but another shape is an ordinary message.
#[derive(Clone, Copy)]
pub(super) enum WellKnown<'a> {
    Any {
        url: &'a FieldDef,
        value: &'a FieldDef,
    },
    Timestamp {
        seconds: &'a FieldDef,
        nanos: &'a FieldDef,
    },
    Duration {
        seconds: &'a FieldDef,
        nanos: &'a FieldDef,
    },
    FieldMask(&'a FieldDef),
    /// A wrapper, `Struct` or `ListValue`: it is written as its one field is.
    Transparent(&'a FieldDef),
    /// Its cases: null, number, string, bool, struct and list.
    Value(&'a [FieldDef; 6]),
}

impl<'a> WellKnown<'a> {
    #[inline(always)]
    pub(super) fn of(schema: &Schema, def: &'a MessageDef) -> Option<Self> {
        Self::named(schema, def.full_name.strip_prefix("google.protobuf.")?, def)
    }

    #[inline(never)]
    fn named(schema: &Schema, name: &str, def: &'a MessageDef) -> Option<Self> {
        use Kind::{Bool, Bytes, Double, Enum, Float, Int32, Int64, Message, String, Uint32, Uint64};
        let are_single = |kinds: &[Kind]| {
            def.fields.iter().map(|field| field.kind).eq(kinds.iter().copied())
                && !def.fields.iter().any(FieldDef::is_repeated)
        };
        Some(match (name, &def.fields[..]) {
            ("Any", [url, value]) if def.is_any() => WellKnown::Any { url, value },
            ("Timestamp", [seconds, nanos]) if are_single(&[Int64, Int32]) => WellKnown::Timestamp { seconds, nanos },
            ("Duration", [seconds, nanos]) if are_single(&[Int64, Int32]) => WellKnown::Duration { seconds, nanos },
            ("FieldMask", [paths]) if paths.kind == String && paths.shape == Shape::List => WellKnown::FieldMask(paths),
            ("Struct", [fields]) if fields.shape == Shape::Map => WellKnown::Transparent(fields),
            ("ListValue", [values]) if values.shape == Shape::List => WellKnown::Transparent(values),
            ("Value", cases) if are_single(&[Enum, Double, String, Bool, Message, Message]) => {
                let cases @ [null, .., object, list]: &[FieldDef; 6] = cases.try_into().ok()?;
                // A reader tells the cases apart by their first character.
                let holds = |case: &FieldDef, name: &str, shape: Shape| {
                    let held = case.message.map(|id| schema.def(id)).filter(|held| held.full_name == name);
                    held.is_some_and(|held| matches!(&held.fields[..], [only] if only.shape == shape))
                };
                let is_sound = cases.iter().all(|case| case.oneof == Some(0))
                    && null.enum_type.as_ref().is_some_and(is_null_value)
                    && holds(object, "google.protobuf.Struct", Shape::Map)
                    && holds(list, "google.protobuf.ListValue", Shape::List);
                is_sound.then_some(WellKnown::Value(cases))?
            }
            (wrapper, [value]) if value.shape == Shape::Implicit => match (wrapper, value.kind) {
                ("DoubleValue", Double)
                | ("FloatValue", Float)
                | ("Int64Value", Int64)
                | ("UInt64Value", Uint64)
                | ("Int32Value", Int32)
                | ("UInt32Value", Uint32)
                | ("BoolValue", Bool)
                | ("StringValue", String)
                | ("BytesValue", Bytes) => WellKnown::Transparent(value),
                _ => return None,
            },
            _ => return None,
        })
    }
}

#[inline]
pub(super) fn is_null_value(ty: &EnumType) -> bool {
    ty.full_name() == "google.protobuf.NullValue"
}

/// A `FieldMask` path in camelCase, unless it would not read back the same.
pub(super) fn path_to_camel_case(path: &str) -> Option<String> {
    let mut words = path.split('_');
    let mut camel = words.next()?.to_owned();
    for word in words {
        camel.extend(word.get(..1)?.chars().map(|first| first.to_ascii_uppercase()));
        camel.push_str(&word[1..]);
    }
    (path_from_camel_case(&camel)? == path).then_some(camel)
}

pub(super) fn path_from_camel_case(camel: &str) -> Option<String> {
    let mut path = String::new();
    for c in camel.chars() {
        match c {
            'A'..='Z' => path.extend(['_', c.to_ascii_lowercase()]),
            '_' | ',' => return None,
            _ => path.push(c),
        }
    }
    (!path.is_empty()).then_some(path)
}

//! The types that have a JSON form of their own.

use crate::schema::{EnumType, FieldDef, Kind, MessageDef, Shape};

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
    pub(super) fn of(def: &'a MessageDef) -> Option<Self> {
        Self::named(def.full_name.strip_prefix("google.protobuf.")?, def)
    }

    #[inline(never)]
    fn named(name: &str, def: &'a MessageDef) -> Option<Self> {
        use Kind::{Bool, Double, Enum, Int32, Int64, Message, String};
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
                WellKnown::Value(cases.try_into().ok().filter(|_| cases.iter().all(|case| case.oneof == Some(0)))?)
            }
            (
                "DoubleValue" | "FloatValue" | "Int64Value" | "UInt64Value" | "Int32Value" | "UInt32Value"
                | "BoolValue" | "StringValue" | "BytesValue",
                [value],
            ) if value.shape == Shape::Implicit => WellKnown::Transparent(value),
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

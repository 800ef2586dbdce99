//! Whether every value of one type reads as the same value of another.

use super::change::Breaks;
use crate::schema::tables::Shape;
use crate::schema::{Field, Kind};

pub(super) fn shapes(old: Shape, new: Shape) -> Breaks {
    match (old, new) {
        (Shape::List, Shape::List) | (Shape::Map, Shape::Map) => Breaks::NOTHING,
        (Shape::List | Shape::Map, Shape::Implicit | Shape::Explicit) | (Shape::List, Shape::Map) => Breaks::ALL,
        (_, Shape::List | Shape::Map) => Breaks::JSON,
        _ => Breaks::NOTHING,
    }
}

/// For single values. The members of two messages or two enums are compared elsewhere.
pub(super) fn values(old: Field, new: Field) -> Breaks {
    let is_open = new.enum_type().is_some_and(|ty| !ty.is_closed());
    match (old.kind(), new.kind()) {
        (from, to) if from.is_message() && to.is_message() => {
            // The well-known types have JSON forms of their own.
            let names = [old, new].map(|field| field.element_type_name());
            let is_special = names[0] != names[1] && names.iter().any(|name| name.starts_with("google.protobuf."));
            Breaks::WIRE.when(from != to) | Breaks::JSON.when(is_special)
        }
        (from, to) if from == to => Breaks::NOTHING,
        (Kind::Message, Kind::Bytes) => Breaks::NAMED,
        (Kind::String, Kind::Bytes) => Breaks::JSON,
        (Kind::Bytes, Kind::String) if !new.def.needs_utf8 => Breaks::JSON,
        (Kind::Float, Kind::Double) => Breaks::WIRE,
        (Kind::Bool, Kind::Int32 | Kind::Int64 | Kind::Uint32 | Kind::Uint64) => Breaks::NAMED,
        (Kind::Bool, Kind::Enum) if is_open => Breaks::NAMED,
        (Kind::Enum, Kind::Int32 | Kind::Int64) => Breaks::NAMED,
        (Kind::Int32, Kind::Enum) if is_open => Breaks::NOTHING,
        (Kind::Enum, _) | (_, Kind::Enum) => Breaks::ALL,
        (Kind::Int32 | Kind::Uint32 | Kind::Sint32 | Kind::Fixed32 | Kind::Sfixed32, Kind::Double) => Breaks::WIRE,
        (from, to) => match from.integer_range().zip(to.integer_range()) {
            Some((a, b)) if b.contains(a.start()) && b.contains(a.end()) => {
                Breaks::WIRE.when(!share_encoding(from, to))
            }
            _ => Breaks::ALL,
        },
    }
}

fn share_encoding(a: Kind, b: Kind) -> bool {
    let is_zigzag = |kind| matches!(kind, Kind::Sint32 | Kind::Sint64);
    a.wire_type() == b.wire_type() && is_zigzag(a) == is_zigzag(b)
}

//! Views to `DynamicMessage`s.

use std::collections::HashMap;

use prost_reflect::{DynamicMessage, MapKey, Value as Dynamic};

use super::Message;
use super::unknown::add_unknown;
use crate::error::{Error, Result};
use crate::location::Location;
use crate::schema::{FieldDef, Kind, MessageDef};
use crate::view::{Home, Key, List, Map, Raw, View};

impl View<'_> {
    /// An editable copy.
    ///
    /// It fails, and never drops anything, if the copy would pass the expansion limit or needs what a
    /// `DynamicMessage` cannot hold: a proto2 string that is not UTF-8, an unknown field with a known field's number
    /// (a wrong wire type, or a number that a closed enum lacks), or an unknown field inside a map's entry.
    pub fn to_message(&self) -> Result<Message> {
        let dynamic = Builder::new(*self).message(*self)?;
        Ok(Message { home: Home::new(self.schema().clone()), ty: self.def().id, dynamic })
    }
}

/// Builds values, and counts their memory against the expansion limit before it is allocated.
pub(super) struct Builder<'a> {
    source: View<'a>,
    used: u64,
    allowed: u64,
}

impl<'a> Builder<'a> {
    const VALUE_BYTES: usize = size_of::<Dynamic>();
    /// One node of the tree that holds a message's fields.
    const MESSAGE_BYTES: usize = 700;

    pub(super) fn new(source: View<'a>) -> Self {
        // What is a `Message` already has no encoded size, and was allowed once.
        let size = source.source().len() as u64;
        let allowed = if size == 0 { u64::MAX } else { source.schema().limits().max_expansion(size) };
        Builder { source, used: 0, allowed }
    }

    #[inline]
    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.used += bytes as u64;
        if self.used <= self.allowed {
            return Ok(());
        }
        let (limits, size) = (self.source.schema().limits(), self.source.source().len() as u64);
        limits.check_expansion(size, self.used, "as a Message (a Document needs far less)")
    }

    fn message(&mut self, view: View<'_>) -> Result<DynamicMessage> {
        let mut message = DynamicMessage::new(view.def().reflected(view.schema()).message.clone());
        self.fill(&mut message, view).map(|()| message)
    }

    fn fill(&mut self, message: &mut DynamicMessage, view: View<'_>) -> Result<()> {
        let (reflected, mut bytes) = (view.def().reflected(view.schema()), Self::MESSAGE_BYTES);
        for (field, raw) in view.raw_fields() {
            self.charge(std::mem::take(&mut bytes))?;
            // The way in builds a default first, and an empty message is as good a start as a new one.
            let filled = match (reflected.fields[field.index as usize].stored_mut(message), raw) {
                (Dynamic::Message(inner), Raw::Message(view)) => self.fill(inner, view),
                (stored, Raw::Bits(bits)) => {
                    *stored = number(field.kind, bits);
                    Ok(())
                }
                (stored, _) => self.value(field, raw).map(|value| *stored = value),
            };
            filled.map_err(|error| error.inside(Location::default().field(&field.path_name())))?;
        }
        if view.has_unknown_fields() {
            for field in view.unknown_fields() {
                self.charge(Self::MESSAGE_BYTES / 4)?;
                add_unknown(view.def(), message, &field)?;
            }
        }
        Ok(())
    }

    /// The whole of `field`, or one of its elements.
    #[inline]
    pub(super) fn value(&mut self, field: &FieldDef, raw: Raw<'_>) -> Result<Dynamic> {
        Ok(match raw {
            Raw::Bits(bits) => number(field.kind, bits),
            Raw::Bytes(bytes) if field.kind == Kind::Bytes => Dynamic::Bytes(self.own(bytes)),
            Raw::Bytes(text) => Dynamic::String(std::str::from_utf8(text).map_err(|_| not_utf8())?.to_owned()),
            Raw::Message(view) => Dynamic::Message(self.message(view)?),
            Raw::List(list) => Dynamic::List(self.list(list)?),
            Raw::Map(map) => Dynamic::Map(self.map(map)?),
        })
    }

    /// Large bytes share the input. Small ones are copied, unless it is small too, so that they do not keep it all alive.
    fn own(&self, bytes: &[u8]) -> bytes::Bytes {
        if bytes.len() < 1024 && self.source.source().len() > 16 * 1024 {
            bytes::Bytes::copy_from_slice(bytes)
        } else {
            self.source.share(bytes)
        }
    }

    fn list(&mut self, list: List<'_>) -> Result<Vec<Dynamic>> {
        let (field, length) = (list.field().def, list.len());
        self.charge(length * Self::VALUE_BYTES)?;
        let mut elements = Vec::with_capacity(length);
        if field.kind.is_numeric() {
            list.for_each_bits(|bits| elements.push(number(field.kind, bits)));
        } else {
            for raw in list.raw_iter() {
                let element =
                    self.value(field, raw).map_err(|error| error.inside(Location::default().index(elements.len())))?;
                elements.push(element);
            }
        }
        Ok(elements)
    }

    fn map(&mut self, map: Map<'_>) -> Result<HashMap<MapKey, Dynamic>> {
        let (def, length) = (map.entry_def(), map.unordered().size_hint().0);
        self.charge(length * 2 * (Self::VALUE_BYTES + size_of::<MapKey>()))?;
        let mut entries = HashMap::with_capacity(length);
        for entry in map.unordered() {
            let key = entry.entry_key();
            let place = |error: Error| error.inside(Location::default().subscript(key));
            if entry.has_unknown_fields() {
                return Err(place(cannot_hold("an unknown field inside a map's entry")));
            }
            entries.insert(map_key(def, key)?, self.value(&def.fields[1], entry.entry_value()).map_err(place)?);
        }
        Ok(entries)
    }
}

pub(super) fn map_key(entry: &MessageDef, key: Key<'_>) -> Result<MapKey> {
    key.to_dynamic(entry.fields[0].kind).ok_or_else(not_utf8)
}

pub(super) fn cannot_hold(what: &str) -> Error {
    Error::unsupported(format!("a Message cannot hold {what}")).with_hint("a Document can, and can be edited too")
}

fn not_utf8() -> Error {
    cannot_hold("a string that is not UTF-8")
}

#[inline]
fn number(kind: Kind, bits: u64) -> Dynamic {
    match kind {
        Kind::Float => Dynamic::F32(f32::from_bits(bits as u32)),
        Kind::Double => Dynamic::F64(f64::from_bits(bits)),
        Kind::Bool => Dynamic::Bool(bits != 0),
        Kind::Enum => Dynamic::EnumNumber(bits as i32),
        Kind::Int64 | Kind::Sint64 | Kind::Sfixed64 => Dynamic::I64(bits as i64),
        Kind::Uint32 | Kind::Fixed32 => Dynamic::U32(bits as u32),
        Kind::Uint64 | Kind::Fixed64 => Dynamic::U64(bits),
        _ => Dynamic::I32(bits as i32),
    }
}

//! Views to prost-reflect's values. Nothing here can fail, so whatever comes in must have been vetted.

use std::collections::HashMap;

use bytes::Bytes;
use prost_reflect::{DynamicMessage, MapKey, Value as Dynamic};

use super::unknown::add_vetted_unknown;
use crate::schema::{FieldDef, Kind};
use crate::view::{Backing, List, Map, Raw, View};

/// What becomes of the messages inside a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parts {
    /// Stubs into the message's input, where the value must lie. A message's lists and maps become stubs too.
    Indexed,
    /// Encoded stubs.
    Encoded,
    Opened,
}

#[derive(Clone, Copy)]
pub(super) struct Converter<'a> {
    pub(super) backing: &'a Backing,
    pub(super) parts: Parts,
}

impl Converter<'_> {
    /// Smaller bytes are copied, so that they do not keep a large buffer alive.
    const MIN_SHARED: usize = 1024;

    /// `view` itself is opened, whatever becomes of its parts.
    pub(super) fn message(self, view: View<'_>) -> DynamicMessage {
        let reflected = view.def().reflected(view.schema());
        let mut message = DynamicMessage::new(reflected.message.clone());
        for (field, raw) in view.raw_fields() {
            *reflected.fields[field.index as usize].stored_mut(&mut message) = match raw {
                Raw::List(_) | Raw::Map(_) if self.parts == Parts::Indexed => view.indexed_stub_of(field),
                _ => self.held(field, raw, |part| view.share(part)),
            };
        }
        if view.has_unknown_fields() {
            view.unknown_fields().for_each(|field| add_vetted_unknown(&mut message, &field));
        }
        message
    }

    /// The whole of `field`, or one of its elements.
    #[inline]
    pub(super) fn value(self, field: &FieldDef, raw: Raw<'_>) -> Dynamic {
        self.held(field, raw, Bytes::copy_from_slice)
    }

    /// The same, where `share` can make a handle to the value's bytes.
    #[inline]
    fn held(self, field: &FieldDef, raw: Raw<'_>, share: impl FnOnce(&[u8]) -> Bytes) -> Dynamic {
        match raw {
            Raw::Bits(bits) => number(field.kind, bits),
            Raw::Bytes(text) if field.kind == Kind::String => Dynamic::String(owned_text(text)),
            Raw::Bytes(bytes) if bytes.len() < Self::MIN_SHARED => Dynamic::Bytes(Bytes::copy_from_slice(bytes)),
            Raw::Bytes(bytes) => Dynamic::Bytes(share(bytes)),
            Raw::Message(view) => self.part(view),
            Raw::List(list) => self.list(list),
            Raw::Map(map) => Dynamic::Map(self.map(map)),
        }
    }

    pub(super) fn part(self, view: View<'_>) -> Dynamic {
        let stub = match self.parts {
            Parts::Indexed => Some(view.indexed_stub()),
            Parts::Encoded => self.backing.encoded_stub(view, usize::MAX),
            Parts::Opened => None,
        };
        stub.unwrap_or_else(|| Dynamic::Message(self.message(view)))
    }

    fn list(self, list: List<'_>) -> Dynamic {
        if self.parts == Parts::Encoded
            && let Some(stub) = list.run_stub()
        {
            return stub;
        }
        let field = list.field().def;
        let mut elements = Vec::with_capacity(list.len());
        if field.kind.is_numeric() {
            list.for_each_bits(|bits| elements.push(number(field.kind, bits)));
        } else {
            for (index, raw) in list.raw_iter().enumerate() {
                elements.push(self.held(field, raw, |part| list.share(index, part)));
            }
        }
        Dynamic::List(elements)
    }

    fn map(self, map: Map<'_>) -> HashMap<MapKey, Dynamic> {
        let mut entries = HashMap::with_capacity(map.unordered().size_hint().0);
        let [key_field, value_field] = &map.entry_def().fields[..] else { return entries };
        for entry in map.unordered() {
            let value = self.held(value_field, entry.entry_value(), |part| entry.share(part));
            entries.extend(entry.entry_key().to_dynamic(key_field.kind).map(|key| (key, value)));
        }
        entries
    }
}

#[inline]
fn owned_text(text: &[u8]) -> String {
    std::str::from_utf8(text).map_or_else(|_| String::from_utf8_lossy(text).into_owned(), str::to_owned)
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

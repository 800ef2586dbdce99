//! Canonical binary.

use super::View;
use super::raw::Raw;
use crate::schema::{FieldDef, Kind};
use crate::wire::{UnknownField, Writer, push_varint};

impl View<'_> {
    /// The canonical binary: fields by number, then unknown ones; map entries by key; lists packed as declared.
    ///
    /// The same content always gives the same bytes, and they are what protobuf's deterministic C++ encoder writes.
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Writer::with_capacity(self.source().len().clamp(64, 4096));
        self.write_fields(&mut out);
        out.finish()
    }

    /// The canonical binary after its length as a varint, for a stream of messages.
    pub fn encode_delimited(&self) -> Vec<u8> {
        let message = self.encode();
        let mut framed = Vec::with_capacity(message.len() + 5);
        push_varint(&mut framed, message.len() as u64);
        framed.extend_from_slice(&message);
        framed
    }

    pub(crate) fn write_fields(&self, out: &mut Writer) {
        self.raw_fields().for_each(|(field, raw)| match raw {
            Raw::Bits(bits) => out.bits_field(field, bits),
            Raw::Bytes(bytes) => out.bytes_field(field, bytes),
            _ => write_field(field, raw, out),
        });
        self.write_unknown_fields(out);
    }

    #[inline]
    pub(crate) fn write_unknown_fields(&self, out: &mut Writer) {
        if self.has_unknown_fields() {
            UnknownField::write_all(self.unknown_fields(), out, false);
        }
    }
}

/// Writes all the records of a field.
#[inline]
pub(crate) fn write_field(field: &FieldDef, raw: Raw<'_>, out: &mut Writer) {
    match raw {
        Raw::List(list) if list.is_empty() => {}
        Raw::List(list) if field.is_packed => match list.canonical_run() {
            Some(run) => out.bytes_field(field, run),
            None => {
                let run = out.open(field);
                // The kinds that Examples hold get a loop of their own, with no test of the kind inside it.
                match field.kind {
                    Kind::Float => list.for_each_bits(|bits| out.bits(Kind::Float, bits)),
                    Kind::Int64 => list.for_each_bits(|bits| out.bits(Kind::Int64, bits)),
                    kind => list.for_each_bits(|bits| out.bits(kind, bits)),
                }
                out.close(run);
            }
        },
        Raw::List(list) => list.raw_iter().for_each(|element| write_element(field, element, out)),
        Raw::Map(map) => map.entries().for_each(|entry| write_entry(field, entry, out)),
        single => write_element(field, single, out),
    }
}

/// Writes one record: a single value, an element or a map's entry.
#[inline]
pub(crate) fn write_element(field: &FieldDef, raw: Raw<'_>, out: &mut Writer) {
    match raw {
        Raw::Bits(bits) => out.bits_field(field, bits),
        Raw::Bytes(bytes) => out.bytes_field(field, bytes),
        Raw::Message(entry) if entry.def.is_map_entry => write_entry(field, entry, out),
        Raw::Message(view) => {
            let record = out.open(field);
            view.write_fields(out);
            out.close(record);
        }
        Raw::List(_) | Raw::Map(_) => write_field(field, raw, out),
    }
}

/// An entry always has both its key and its value.
fn write_entry(field: &FieldDef, entry: View<'_>, out: &mut Writer) {
    let record = out.open(field);
    if let [key, value] = &entry.def.fields[..] {
        write_element(key, entry.entry_key().raw(), out);
        write_element(value, entry.entry_value(), out);
    }
    entry.write_unknown_fields(out);
    out.close(record);
}

//! What all the views of one document or message share.

use bytes::Bytes;
use elsa::sync::FrozenMap;
use once_cell::sync::OnceCell;

use super::document::Document;
use crate::error::Result;
use crate::index::Slot;
use crate::schema::{MessageDef, Schema, TypeId};
use crate::wire::Records;

/// Indexes of messages that lie in bytes fields, by the bytes' address and length, the type and the depth.
type Embedded = FrozenMap<(usize, usize, TypeId, u32), Box<Document>>;

/// A `Message` has one too, with no bytes and no slots.
pub(crate) struct Home {
    pub(crate) schema: Schema,
    pub(super) bytes: Bytes,
    pub(super) slots: Vec<Slot>,
    embedded: OnceCell<Box<Embedded>>,
}

impl Home {
    pub(crate) fn new(schema: Schema) -> Self {
        Home { schema, bytes: Bytes::new(), slots: Vec::new(), embedded: OnceCell::new() }
    }

    /// Must precede any change, since the embedded indexes are found by address.
    #[inline]
    pub(crate) fn forget_embedded(&mut self) {
        self.embedded.take();
    }

    pub(super) fn embedded(&self, def: &MessageDef, bytes: &[u8], depth: u32) -> Result<&Document> {
        let (cache, key) =
            (self.embedded.get_or_init(Box::default), (bytes.as_ptr().addr(), bytes.len(), def.id, depth));
        match cache.get(&key) {
            Some(document) => Ok(document),
            None => Ok(cache.insert(key, Box::new(self.parse_part(def, bytes, depth)?))),
        }
    }

    pub(super) fn parse_part(&self, def: &MessageDef, bytes: &[u8], depth: u32) -> Result<Document> {
        Document::parse_at(&self.schema, def, self.share(bytes), depth)
    }

    /// `part` without a copy if it lies in the input.
    pub(super) fn share(&self, part: &[u8]) -> Bytes {
        match self.bytes.as_ptr_range().contains(&part.as_ptr()) {
            true => self.bytes.slice_ref(part),
            false => Bytes::copy_from_slice(part),
        }
    }

    /// The one wire record that a known field's slot came from, tag included.
    pub(super) fn record(&self, slot: Slot) -> Option<&[u8]> {
        let rest = &self.bytes[slot.record_start()?..];
        let mut records = Records::new(rest, u32::MAX);
        records.next()?.ok()?;
        Some(&rest[..records.offset()])
    }
}

impl Clone for Home {
    fn clone(&self) -> Self {
        Home { bytes: self.bytes.clone(), slots: self.slots.clone(), ..Home::new(self.schema.clone()) }
    }
}

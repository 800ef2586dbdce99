//! What reading works out once and keeps: further indexes, and tables for look-ups.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytes::Bytes;
use elsa::sync::FrozenMap;

use super::document::Document;
use crate::error::Result;
use crate::schema::{MessageDef, TypeId};

/// Everything here is found by the address of what it was made from.
#[derive(Default)]
pub(super) struct Caches {
    /// Messages that lie in bytes fields, by the bytes' address and length, the type and the depth.
    embedded: FrozenMap<(usize, usize, TypeId, u32), Box<Document>>,
    /// The indexes of encoded stubs. Each holds on to its bytes, so no other stub can come to have their address.
    stubs: FrozenMap<(usize, TypeId), Box<Document>>,
    /// The size of those stubs.
    indexed_bytes: AtomicUsize,
    /// The size of the stubs that were made since `stubs` was last emptied.
    encoded_bytes: AtomicUsize,
    tables: FrozenMap<usize, Box<[u32]>>,
    scans: AtomicUsize,
}

impl Caches {
    /// A table costs more than a scan, so the first few look-ups go without.
    const FREE_SCANS: usize = 8;

    pub(super) fn embedded(
        &self,
        def: &MessageDef,
        bytes: &[u8],
        depth: u32,
        parse: impl FnOnce() -> Result<Document>,
    ) -> Result<&Document> {
        let key = (bytes.as_ptr().addr(), bytes.len(), def.id, depth);
        match self.embedded.get(&key) {
            Some(document) => Ok(document),
            None => Ok(self.embedded.insert(key, Box::new(parse()?))),
        }
    }

    pub(super) fn stub(&self, def: &MessageDef, bytes: &Bytes, index: impl FnOnce() -> Document) -> &Document {
        let key = (bytes.as_ptr().addr(), def.id);
        self.stubs.get(&key).unwrap_or_else(|| {
            self.indexed_bytes.fetch_add(bytes.len(), Relaxed);
            self.stubs.insert(key, Box::new(index()))
        })
    }

    /// The look-up table for the map or packed run at `address` of the input, unless a scan is still the cheaper way.
    pub(super) fn table(&self, address: usize, build: impl FnOnce() -> Box<[u32]>) -> Option<&[u32]> {
        if let Some(table) = self.tables.get(&address) {
            return Some(table);
        }
        (self.scans.fetch_add(1, Relaxed) >= Self::FREE_SCANS).then(|| self.tables.insert(address, build()))
    }

    pub(super) fn note_encoded(&self, bytes: usize) {
        self.encoded_bytes.fetch_add(bytes, Relaxed);
    }

    /// Drops what a write could make wrong, or leave behind as garbage.
    ///
    /// The indexes of stubs are never wrong, but pile up as stubs are replaced. Dropping them at every write would
    /// index a large stub again for each read between two writes. So they go once half as many bytes have been encoded
    /// as they cover, which pays for indexing them again.
    pub(super) fn before_write(&mut self) {
        if !self.embedded.as_mut().is_empty() {
            self.embedded = FrozenMap::default();
        }
        let indexed = *self.indexed_bytes.get_mut();
        if indexed > 0 && *self.encoded_bytes.get_mut() >= indexed / 2 {
            self.stubs = FrozenMap::default();
            *self.indexed_bytes.get_mut() = 0;
            *self.encoded_bytes.get_mut() = 0;
        }
    }
}

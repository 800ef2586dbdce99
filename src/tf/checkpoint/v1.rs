//! V1 checkpoints: tables of `SavedTensorSlices`, the first listing the tensors and each other holding one slice.

use std::collections::BTreeMap;

use bytes::Bytes;
use foldhash::HashMap;

use super::entry::Entry;
use super::slice::{self, Slice};
use super::table::Table;
use crate::error::{Error, Result};
use crate::schema::MessageType;
use crate::tf::fields::FieldsByName;
use crate::tf::tensor::{Fill, Tensor};
use crate::view::Document;

pub(super) struct V1 {
    ty: MessageType,
    tables: Vec<Table>,
    /// Which table has the slice with each key.
    table_by_key: HashMap<Vec<u8>, usize>,
}

/// Whether a table's first value is a `SavedTensorSlices`, whose field 1 is a message. A bundle's is a number.
pub(super) fn is_header(value: &[u8]) -> bool {
    value.starts_with(b"\x0a")
}

impl V1 {
    /// Takes each file with its first value.
    pub(super) fn open(ty: MessageType, files: Vec<(Table, Bytes)>) -> Result<(V1, Vec<Entry>)> {
        let mut v1 = V1 { ty, tables: Vec::new(), table_by_key: HashMap::default() };
        let mut entries = BTreeMap::new();
        for (table, header) in files {
            v1.list(header, &mut entries).map_err(|error| table.file().name(error))?;
            v1.tables.push(table);
        }
        Ok((v1, entries.into_values().collect()))
    }

    /// Adds what the next table has.
    fn list(&mut self, header: Bytes, entries: &mut BTreeMap<Vec<u8>, Entry>) -> Result<()> {
        let size = header.len() as u64;
        let mut key_bytes = 0;
        let header = Document::parse(&self.ty, header)?;
        for meta in header.view().message_named("meta").messages_named("tensor") {
            let mut entry = Entry::read(meta.bytes_named("name"), meta, "type", "slice")?;
            let slices = std::mem::take(&mut entry.slices);
            for key in slices.iter().map(|slice| slice.key(&entry.stored_key)) {
                key_bytes += key.len() as u64;
                self.ty.schema().limits().check_expansion(size, key_bytes, "as the keys of a checkpoint")?;
                if self.table_by_key.insert(key, self.tables.len()).is_some() {
                    return Err(Error::malformed("a slice is listed twice").about_tensor(entry.key()));
                }
            }
            let known = entries.entry(entry.stored_key.clone()).or_insert_with(|| entry.clone());
            if (known.dtype(), known.shape()) != (entry.dtype(), entry.shape()) {
                return Err(Error::malformed("it is listed with two dtypes or shapes").about_tensor(entry.key()));
            }
            known.slices.extend(slices);
        }
        Ok(())
    }

    pub(super) fn file_count(&self) -> usize {
        self.tables.len()
    }

    pub(super) fn read(&self, entry: &Entry) -> Result<Tensor> {
        // Only the values show how much data there is, so all are read before the whole is allocated.
        slice::check_total(entry.shape(), &entry.slices)?;
        let parts = entry.slices.iter().map(|slice| self.read_slice(entry, slice)).collect::<Result<Vec<_>>>()?;
        slice::assemble(entry.dtype(), entry.shape(), &entry.slices, |index, _| Ok(parts[index].clone()))
    }

    fn read_slice(&self, entry: &Entry, slice: &Slice) -> Result<Tensor> {
        let key = slice.key(&entry.stored_key);
        let missing = || Error::malformed("a slice is missing");
        let table = &self.tables[*self.table_by_key.get(&key).ok_or_else(missing)?];
        let read = || {
            let saved = Document::parse(&self.ty, table.get(&key)?.ok_or_else(missing)?)?;
            let proto = saved.view().message_named("data").message_named("data");
            match (proto, slice.shape(entry.shape())?) {
                (Some(proto), shape) => Tensor::from_stored(proto, entry.dtype(), &shape, Fill::Never),
                (None, _) => Err(missing()),
            }
        };
        read().map_err(|error| table.file().name(error))
    }
}

//! The only binary parser: one validating pass that leaves a flat index.
//!
//! Each message is scanned to its end before any below it, so that its slots are contiguous.

use std::ops::Range;

use once_cell::race::OnceBox;

use super::scan::NO_CHILDREN;
use super::slot::{Slot, obeys_the_rules};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::location::{Location, Quoted};
use crate::schema::{Dispatch, FieldDef, Kind, MessageDef, ScanTable, Schema, Shape, TypeId};
use crate::wire::{Records, UnknownValue};

/// What indexing found, besides the slots.
pub(crate) struct Indexed {
    /// The slots of the outermost message.
    pub(crate) root: Range<usize>,
    /// Whether there are unknown fields, or proto2 strings that are not UTF-8.
    pub(crate) is_unusual: bool,
}

/// Indexes `bytes` into `slots`.
///
/// `depth` is that of the outermost message: more than 0 for one that lies in another's bytes.
#[inline(always)]
pub(crate) fn index(
    schema: &Schema,
    limits: &Limits,
    def: &MessageDef,
    bytes: &[u8],
    depth: u32,
    slots: &mut Vec<Slot>,
) -> Result<Indexed> {
    limits.check_size(bytes.len() as u64)?;
    let mut indexer = Indexer {
        bytes,
        types: &schema.tables().messages,
        scan_tables: &schema.tables().scan_tables,
        limits,
        max_depth: limits.max_depth(),
        slots: std::mem::take(slots),
        fragments: Vec::new(),
        is_unusual: false,
    };
    indexer.slots.clear();
    let indexed = indexer.message(def, 0..bytes.len(), depth);
    *slots = indexer.slots;
    indexed?;
    Ok(Indexed { root: slots[0].range(), is_unusual: indexer.is_unusual })
}

/// Groups the unknown fields of the message with the slots `own`, and of all below it, by number.
pub(crate) fn group_unknown_fields(schema: &Schema, def: &MessageDef, own: Range<usize>, slots: &mut [Slot]) {
    let known = slots[own.clone()].partition_point(|slot| !slot.is_unknown());
    slots[own.start + known..own.end].sort_by_key(|slot| slot.key);
    for at in own.start..own.start + known {
        if let Some(child) = def.fields[slots[at].field()].message {
            group_unknown_fields(schema, schema.def(child), slots[at].range(), slots);
        }
    }
}

pub(super) struct Indexer<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) types: &'a [MessageDef],
    scan_tables: &'a [OnceBox<ScanTable>],
    pub(super) limits: &'a Limits,
    pub(super) max_depth: u32,
    pub(super) slots: Vec<Slot>,
    /// The byte ranges of submessages that came in several records. Their slots hold a range of these.
    pub(super) fragments: Vec<Range<usize>>,
    pub(super) is_unusual: bool,
}

/// A message that is being indexed.
#[derive(Clone, Copy)]
pub(super) struct Pending {
    pub(super) ty: TypeId,
    /// The slot that stands for it. That holds its range of bytes, and in the end its range of slots.
    pub(super) holder: usize,
    /// Where its own slots start.
    pub(super) first: usize,
    pub(super) depth: u32,
}

impl<'a> Indexer<'a> {
    #[inline(always)]
    pub(super) fn def(&self, ty: TypeId) -> &'a MessageDef {
        &self.types[ty as usize]
    }

    #[inline(always)]
    pub(super) fn scan_table(&self, ty: TypeId) -> &'a ScanTable {
        self.scan_tables[ty as usize].get().unwrap_or_else(|| self.build_scan_table(ty))
    }

    #[cold]
    #[inline(never)]
    fn build_scan_table(&self, ty: TypeId) -> &'a ScanTable {
        self.scan_tables[ty as usize].get_or_init(|| ScanTable::new(self.def(ty), self.types))
    }

    /// Indexes a message that no slot stands for yet, and all below it. The next slot will stand for it.
    #[inline(never)]
    pub(super) fn message(&mut self, def: &'a MessageDef, bytes: Range<usize>, depth: u32) -> Result<()> {
        let holder = self.slots.len();
        let slot = Slot { key: 0, origin: 0, payload: Slot::pack(bytes) };
        self.slots.push(slot);
        self.expand(def.id, holder, slot, depth)
    }

    /// Indexes the message that `slot`, which is at `holder`, stands for, and all below it.
    #[inline(always)]
    fn expand(&mut self, ty: TypeId, holder: usize, slot: Slot, depth: u32) -> Result<()> {
        let mut inner = Pending { ty, holder, first: self.slots.len(), depth };
        let is_whole = slot.origin != Slot::NO_RECORD;
        let indexed = match if is_whole { self.scan(&mut inner, slot.range().start, slot.range().end) } else { None } {
            Some(NO_CHILDREN) => return Ok(()),
            Some(first_child) => self.descend(inner.ty, inner.first, first_child, inner.depth),
            None => self.irregular(inner.ty, inner.holder, inner.first, inner.depth),
        };
        indexed.map_err(|error| self.locate_in_chain(error, ty, holder, inner.holder))
    }

    /// Ends the message's own slots here.
    #[inline(always)]
    pub(super) fn finish(&mut self, message: &Pending) {
        debug_assert!(
            obeys_the_rules(self.def(message.ty), &self.slots[message.first..]),
            "in {}",
            self.def(message.ty).full_name
        );
        self.slots[message.holder].payload = Slot::pack(message.first..self.slots.len());
    }

    #[cold]
    #[inline(never)]
    fn irregular(&mut self, ty: TypeId, holder: usize, first: usize, depth: u32) -> Result<()> {
        let def = self.def(ty);
        self.slots.truncate(first);
        self.slots[holder].key |= u32::from(Dispatch::REWRITE);
        let slot = self.slots[holder];
        let is_merged = slot.origin == Slot::NO_RECORD;
        for part in if is_merged { slot.range() } else { 0..1 } {
            let bytes = if is_merged { self.fragments[part].clone() } else { slot.range() };
            self.limits.check_depth(depth).map_err(|error| error.at_offset(bytes.start as u64))?;
            self.read_records(def, bytes, depth)?;
        }
        self.normalize(def, first, depth)?;
        self.is_unusual |= self.slots[first..].last().is_some_and(|slot| slot.is_unknown());
        self.finish(&Pending { ty, holder, first, depth });
        self.descend(ty, first, first, depth)
    }

    /// Indexes the submessages among the slots from `first` on, none of which is before `first_child`. Their scan is inlined here.
    fn descend(&mut self, ty: TypeId, first: usize, first_child: usize, depth: u32) -> Result<()> {
        let children = &self.scan_table(ty).children[..];
        for at in first_child..self.slots.len() {
            let slot = self.slots[at];
            let child = children.get(slot.field()).copied().unwrap_or(Dispatch::NO_CHILD);
            // The scan has finished any empty message.
            if child == Dispatch::NO_CHILD || slot.payload == 0 {
                continue;
            }
            if let Err(error) = self.expand(child, at, slot, depth + 1) {
                return Err(self.locate(error, self.def(ty), first, at));
            }
        }
        Ok(())
    }

    /// For an error in the message at `inner`, which a scan reached from the one at `holder` through last fields.
    #[cold]
    #[inline(never)]
    fn locate_in_chain(&self, error: Error, ty: TypeId, mut holder: usize, inner: usize) -> Error {
        let mut def = self.def(ty);
        let mut links = Vec::new();
        while holder != inner {
            let own = self.slots[holder].range();
            holder = own.end - 1;
            links.push((def, own.start, holder));
            def = &self.types[def.fields[self.slots[holder].field()].message.unwrap_or(def.id) as usize];
        }
        links.into_iter().rev().fold(error, |error, (def, first, at)| self.locate(error, def, first, at))
    }

    /// Puts the submessage at slot `at` in front of an error from inside it.
    #[cold]
    #[inline(never)]
    fn locate(&self, error: Error, def: &MessageDef, first: usize, at: usize) -> Error {
        let slot = self.slots[at];
        let field = &def.fields[slot.field()];
        let place = Location::default().field(&field.path_name());
        match field.shape {
            Shape::List => {
                error.inside(place.index(self.slots[first..at].iter().filter(|s| s.field() == slot.field()).count()))
            }
            Shape::Map => match self.entry_key(field, slot) {
                Some(key) => error.inside_entry(place, &key),
                None => error.inside(place.subscript('*')),
            },
            Shape::Implicit | Shape::Explicit => error.inside(place),
        }
    }

    /// The key of a damaged map entry as a literal, if it can be read.
    fn entry_key(&self, map: &FieldDef, entry: Slot) -> Option<String> {
        let kind = self.types[map.message? as usize].fields.first()?.kind;
        let entry = Records::trusted(&self.bytes[entry.record_start()?..]).next()?;
        let UnknownValue::Bytes(contents) = entry.value() else { return None };
        let records = Records::new(contents, 0).map_while(Result::ok);
        let key = records.filter(|record| record.number() == 1 && record.wire_type() == kind.wire_type()).last()?;
        Some(match key.value() {
            UnknownValue::Bytes(text) if kind == Kind::String => Quoted(text).to_string(),
            &UnknownValue::Varint(wire) | &UnknownValue::Fixed64(wire) => kind.key_literal(kind.bits_from_wire(wire)),
            &UnknownValue::Fixed32(wire) => kind.key_literal(kind.bits_from_wire(wire.into())),
            _ => return None,
        })
    }
}

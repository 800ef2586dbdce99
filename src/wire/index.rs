//! The only binary parser: one validating pass that leaves a flat index.
//!
//! Each message is scanned without descending, so that its slots are contiguous; then its submessages follow.

use std::ops::Range;

use super::record::Records;
use super::scan::scan;
use super::slot::Slot;
use super::unknown::UnknownValue;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::location::{Location, Quoted};
use crate::schema::{FieldDef, Kind, MessageDef, Schema, Shape};

/// Indexes `bytes` into `slots`, and gives the number of the outermost message's slots, which come first.
///
/// `depth` is that of the outermost message: more than 0 for one that lies in another's bytes.
#[inline]
pub(crate) fn index(
    schema: &Schema,
    def: &MessageDef,
    bytes: &[u8],
    depth: u32,
    slots: &mut Vec<Slot>,
) -> Result<usize> {
    let limits = schema.limits();
    limits.check_size(bytes.len() as u64)?;
    let mut indexer = Indexer {
        bytes,
        types: &schema.tables().messages,
        limits,
        slots: std::mem::take(slots),
        fragments: Vec::new(),
    };
    indexer.slots.clear();
    let root = indexer.message(def, 0..bytes.len(), depth);
    *slots = indexer.slots;
    Ok(root?.end)
}

pub(super) struct Indexer<'a> {
    pub(super) bytes: &'a [u8],
    pub(super) types: &'a [MessageDef],
    pub(super) limits: &'a Limits,
    pub(super) slots: Vec<Slot>,
    /// The byte ranges of submessages that came in several records. Their slots hold a range of these.
    pub(super) fragments: Vec<Range<usize>>,
}

impl Indexer<'_> {
    /// Indexes one message and all below it, and gives the range of its own slots.
    #[inline]
    pub(super) fn message(&mut self, def: &MessageDef, bytes: Range<usize>, depth: u32) -> Result<Range<usize>> {
        let first = self.slots.len();
        let has_children = self.own_slots(def, Slot { key: 0, origin: 0, payload: Slot::pack(bytes) }, depth)?;
        let own = first..self.slots.len();
        if has_children {
            self.descend(def, own.clone(), depth)?;
        }
        Ok(own)
    }

    /// Appends the slots of the message that `holder` stands for, and says whether any may be a submessage.
    #[inline(always)]
    fn own_slots(&mut self, def: &MessageDef, holder: Slot, depth: u32) -> Result<bool> {
        let first = self.slots.len();
        if holder.origin != Slot::NO_RECORD
            && depth <= self.limits.max_depth()
            && let Some(has_children) = scan(def, self.bytes, holder.range(), &mut self.slots)
        {
            return Ok(has_children);
        }
        self.irregular_slots(def, holder, first, depth).map(|()| true)
    }

    #[cold]
    #[inline(never)]
    fn irregular_slots(&mut self, def: &MessageDef, holder: Slot, first: usize, depth: u32) -> Result<()> {
        self.slots.truncate(first);
        let is_merged = holder.origin == Slot::NO_RECORD;
        for part in if is_merged { holder.range() } else { 0..1 } {
            let bytes = if is_merged { self.fragments[part].clone() } else { holder.range() };
            self.limits.check_depth(depth).map_err(|error| error.at_offset(bytes.start as u64))?;
            self.read_records(def, bytes, depth)?;
        }
        self.normalize(def, first, depth)
    }

    /// Indexes the submessages among `own`. Their scan is inlined here, so a message without children costs no call.
    fn descend(&mut self, def: &MessageDef, own: Range<usize>, depth: u32) -> Result<()> {
        for at in own.clone() {
            let slot = self.slots[at];
            let Some(&Some(child)) = def.dispatch.children.get(slot.field()) else { continue };
            let (child, first) = (&self.types[child as usize], self.slots.len());
            let has_children = self.own_slots(child, slot, depth + 1);
            let inner = first..self.slots.len();
            let indexed = match has_children {
                Ok(true) => self.descend(child, inner.clone(), depth + 1),
                done => done.map(drop),
            };
            if let Err(error) = indexed {
                return Err(self.locate(error, def, own.start, at));
            }
            self.slots[at].payload = Slot::pack(inner);
        }
        Ok(())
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
                error.inside(place.index(self.slots[first..at].iter().filter(|s| s.key == slot.key).count()))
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
        let records = Records::new(&self.bytes[entry.range()], 0).map_while(Result::ok);
        let key = records.filter(|record| record.number() == 1 && record.wire_type() == kind.wire_type()).last()?;
        Some(match key.value() {
            UnknownValue::Bytes(text) if kind == Kind::String => Quoted(text).to_string(),
            &UnknownValue::Varint(wire) | &UnknownValue::Fixed64(wire) => kind.key_literal(kind.bits_from_wire(wire)),
            &UnknownValue::Fixed32(wire) => kind.key_literal(kind.bits_from_wire(wire.into())),
            _ => return None,
        })
    }
}

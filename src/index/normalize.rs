//! The cold path: puts the slots of an irregular message in order, as merging its records would.

use super::indexer::Indexer;
use super::slot::Slot;
use crate::error::Result;
use crate::location::Location;
use crate::schema::{FieldDef, MessageDef, Shape};
use crate::wire::Packed;

impl Indexer<'_> {
    /// Makes the slots from `first` on obey the rules of [`Slot`].
    #[inline(never)]
    pub(super) fn normalize(&mut self, def: &MessageDef, first: usize, depth: u32) -> Result<()> {
        let mut scanned: smallvec::SmallVec<[Slot; 8]> = self.slots.drain(first..).collect();
        if !def.oneofs.is_empty() {
            // Only the last unbroken stretch of one case counts: after A{x}, B, A{y} there is A{y}.
            let mut last_case: Vec<Option<(u32, bool)>> = vec![None; def.oneofs.len()];
            let mut kept = smallvec::SmallVec::new();
            for &slot in scanned.iter().rev() {
                let field = def.fields.get(slot.field());
                if let Some((field, oneof)) = field.and_then(|field| Some((field, field.oneof?))) {
                    let (winner, is_broken) = last_case[oneof as usize].get_or_insert((slot.key, false));
                    *is_broken |= *winner != slot.key;
                    if *is_broken {
                        self.check_discarded(field, slot, depth)?;
                        continue;
                    }
                }
                kept.push(slot);
            }
            kept.reverse();
            scanned = kept;
        }
        scanned.sort_by_key(|slot| slot.key.min(Slot::UNKNOWN));
        for records in scanned.chunk_by(|a, b| a.key == b.key) {
            match def.fields.get(records[0].field()) {
                Some(field) => self.push_field(field, records),
                None => self.slots.extend_from_slice(records),
            }
        }
        Ok(())
    }

    /// A submessage that lost its oneof must still be sound.
    fn check_discarded(&mut self, field: &FieldDef, slot: Slot, depth: u32) -> Result<()> {
        let Some(child) = field.message else { return Ok(()) };
        let mark = self.slots.len();
        self.message(&self.types[child as usize], slot.range(), depth + 1)
            .map_err(|error| error.inside(Location::default().field(&field.path_name())))?;
        self.slots.truncate(mark);
        Ok(())
    }

    fn push_field(&mut self, field: &FieldDef, records: &[Slot]) {
        let Some(&last) = records.last() else { return };
        match field.shape {
            Shape::Explicit if field.kind.is_message() && records.len() > 1 => {
                let start = self.fragments.len();
                self.fragments.extend(records.iter().map(|fragment| fragment.range()));
                self.slots.push(Slot {
                    origin: Slot::NO_RECORD,
                    payload: Slot::pack(start..self.fragments.len()),
                    ..last
                });
            }
            Shape::Implicit if if field.kind.is_numeric() { last.bits() == 0 } else { last.range().is_empty() } => {}
            Shape::Implicit | Shape::Explicit => self.slots.push(last),
            Shape::List | Shape::Map => {
                for &record in records {
                    if record.is_packed() && (records.len() > 1 || record.range().is_empty()) {
                        let numbers = Packed::new(&self.bytes[record.range()], field.kind);
                        self.slots.extend(numbers.map(|payload| Slot { origin: Slot::NO_RECORD, payload, ..record }));
                    } else {
                        self.slots.push(record);
                    }
                }
            }
        }
    }
}

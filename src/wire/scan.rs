//! The hot loop: one message's records to slots, without descending.

use std::ops::Range;

use super::VARINT;
use super::index::Indexer;
use super::packed::{Packed, are_whole_varints};
use super::record::{Records, any_value, damage, delimited, fixed, long_tag, varint};
use super::slot::Slot;
use super::unknown::UnknownValue;
use super::varint::HIGH_BITS;
use crate::error::{Error, Result};
use crate::location::Location;
use crate::schema::{Action, Dispatch, FieldDef, MessageDef};

#[derive(Clone, Copy)]
pub(super) struct Scan {
    /// The slots may break the rules of [`Slot`] until they are normalized.
    pub(super) is_irregular: bool,
    pub(super) has_children: bool,
}

impl Indexer<'_> {
    #[inline(always)]
    pub(super) fn scan(&mut self, def: &MessageDef, range: Range<usize>, depth: u32) -> Result<Scan> {
        let bytes = &self.bytes[..range.end];
        let table = def.dispatch.dense();
        let mut scan = Scan { is_irregular: false, has_children: false };
        let (mut at, mut floor, mut oneofs) = (range.start, 0, 0);
        while let Some(&first) = bytes.get(at) {
            let start = at;
            let tag;
            (tag, at) = if first < 0x80 { (first.into(), at + 1) } else { long_tag(bytes, at)? };
            let field = match table.get(tag as usize) {
                Some(field) => *field,
                None => Dispatch::search(def, tag, self.types),
            };
            let in_field = |error| in_field(error, def, field);
            let mut origin = start as u32;
            let (payload, is_zero);
            if field.action.is_delimited() {
                let contents = delimited(bytes, at).map_err(in_field)?;
                match field.action {
                    Action::Message => scan.has_children = true,
                    Action::Bytes => {}
                    Action::Utf8 => self.check_utf8(contents.clone()).map_err(in_field)?,
                    run => {
                        check_run(run, bytes, contents.clone()).map_err(in_field)?;
                        origin |= Slot::PACKED;
                    }
                }
                (at, is_zero, payload) = (contents.end, contents.start == contents.end, Slot::pack(contents));
            } else {
                (payload, at) = match field.action {
                    Action::Varint64 => varint(bytes, at),
                    Action::Int32 => varint(bytes, at).map(|(wire, next)| (wire as i32 as u64, next)),
                    Action::OtherVarint => {
                        let kind = def.fields[field.index()].kind;
                        varint(bytes, at).map(|(wire, next)| (kind.bits_from_wire(wire), next))
                    }
                    Action::Fixed32 => fixed(bytes, at).map(|word| (u32::from_le_bytes(word).into(), at + 4)),
                    Action::Sfixed32 => fixed(bytes, at).map(|word| (i32::from_le_bytes(word) as u64, at + 4)),
                    Action::Fixed64 => fixed(bytes, at).map(|word| (u64::from_le_bytes(word), at + 8)),
                    _ => {
                        at = self.rare_record(def, field, tag, start..at, range.end, depth)?;
                        scan = Scan { is_irregular: true, has_children: true };
                        continue;
                    }
                }
                .map_err(in_field)?;
                is_zero = payload == 0;
            }
            scan.is_irregular |= (field.rank < floor) | (oneofs & field.oneof_bit != 0) | (is_zero & field.drops_zero);
            (floor, oneofs) = (field.floor, oneofs | field.oneof_bit);
            self.slots.push(Slot { key: field.index() as u32, origin, payload });
        }
        Ok(scan)
    }

    #[inline(always)]
    fn check_utf8(&self, text: Range<usize>) -> Result<()> {
        // Most strings are short, and followed by enough input to look at in one load.
        let is_ascii = match self.bytes[text.start..].first_chunk::<16>() {
            Some(window) if text.len() < 16 => {
                let high_bits = u128::from(HIGH_BITS) << 64 | u128::from(HIGH_BITS);
                (u128::from_le_bytes(*window) & high_bits).trailing_zeros() as usize >= text.len() * 8
            }
            _ => self.bytes[text.clone()].is_ascii(),
        };
        if is_ascii { Ok(()) } else { self.check_wide_utf8(text) }
    }

    #[inline(never)]
    fn check_wide_utf8(&self, text: Range<usize>) -> Result<()> {
        match simdutf8::compat::from_utf8(&self.bytes[text.clone()]) {
            Ok(_) => Ok(()),
            Err(error) => Err(damage(text.start + error.valid_up_to(), "a string is not UTF-8")),
        }
    }

    /// Unknown fields, groups and closed enums. Gives the offset after the record.
    #[cold]
    #[inline(never)]
    fn rare_record(
        &mut self,
        def: &MessageDef,
        dispatch: Dispatch,
        tag: u32,
        tag_range: Range<usize>,
        end: usize,
        depth: u32,
    ) -> Result<usize> {
        let (bytes, origin) = (&self.bytes[..end], tag_range.start as u32);
        let in_field = |error| in_field(error, def, dispatch);
        let (payload, next) = any_value(bytes, tag, tag_range, depth, self.limits).map_err(in_field)?;
        let known = Slot { key: dispatch.index() as u32, origin, payload };
        let unknown = Slot::unknown(tag >> 3, tag & 7, payload);
        if dispatch.action == Action::Unknown {
            self.slots.push(unknown);
            return Ok(next);
        }
        let field = &def.fields[dispatch.index()];
        let enum_slot = |wire: u64, origin| match admits(field, wire) {
            true => Slot { origin, payload: wire as i32 as u64, ..known },
            false => Slot::unknown(field.number, VARINT, wire),
        };
        match dispatch.action {
            Action::ClosedEnum => self.slots.push(enum_slot(payload, origin)),
            Action::PackedClosedEnum => {
                check_run(Action::PackedVarints, bytes, known.range()).map_err(in_field)?;
                let numbers = Packed::new(&bytes[known.range()], crate::schema::Kind::Uint64);
                self.slots.extend(numbers.map(|wire| enum_slot(wire, Slot::NO_RECORD)));
            }
            Action::ClosedEnumEntry if !self.entry_is_admitted(field, known, depth) => self.slots.push(unknown),
            _ => self.slots.push(known),
        }
        Ok(next)
    }

    /// An entry whose value its closed enum lacks is an unknown field as a whole. A damaged one fails on descent.
    fn entry_is_admitted(&mut self, map: &FieldDef, entry: Slot, depth: u32) -> bool {
        let Some(def) = map.message.map(|id| &self.types[id as usize]) else { return true };
        let mark = self.slots.len();
        let is_sound = self.message(def, entry.range(), depth + 1).is_ok();
        self.slots.truncate(mark);
        if !is_sound {
            return true;
        }
        let values = Records::trusted(&self.bytes[entry.range()]).filter_map(|record| match record.value() {
            &UnknownValue::Varint(wire) if record.number() == 2 => Some(wire),
            _ => None,
        });
        values.last().zip(def.fields.last()).is_none_or(|(wire, value)| admits(value, wire))
    }
}

fn admits(field: &FieldDef, wire: u64) -> bool {
    field.enum_type.as_ref().is_none_or(|ty| ty.admits(wire as i32))
}

#[inline(always)]
fn check_run(action: Action, bytes: &[u8], run: Range<usize>) -> Result<()> {
    let is_whole = match action {
        Action::Packed32 => run.len().is_multiple_of(4),
        Action::Packed64 => run.len().is_multiple_of(8),
        _ => are_whole_varints(&bytes[run.clone()]),
    };
    if is_whole { Ok(()) } else { Err(damage(run.start, "a packed list does not hold whole numbers")) }
}

#[cold]
fn in_field(error: Error, def: &MessageDef, field: Dispatch) -> Error {
    match field.action {
        Action::Unknown => error,
        _ => error.inside(Location::default().field(&def.fields[field.index()].path_name())),
    }
}

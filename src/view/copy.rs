//! Encodes a parsed message: what is canonical is copied, and only the messages around a flaw are written anew.

use super::backing::Backing;
use super::encode::{write_element, write_entry, write_field};
use super::map::SortedSlots;
use super::output::Output;
use super::raw::Raw;
use super::survey::Survey;
use super::{Node, View};
use crate::index::Slot;
use crate::schema::{FieldDef, Kind, MessageDef, Shape};

impl View<'_> {
    /// Writes this message, whose slots are `own`.
    #[inline]
    pub(super) fn write_indexed<O: Output>(&self, own: &[Slot], out: &mut O) {
        let backing = self.backing;
        if !O::IS_CANONICAL {
            self.raw_fields().for_each(|(field, _)| self.copy_field(field, out));
            return self.write_unknown_fields(out);
        }
        if !self.is_whole_input() {
            // Whether its own records are canonical is noted in the slot that stands for it, which a view lacks.
            return write_anew(*self, &Survey::of(backing, with_all_below(backing, self.def, own)), out);
        }
        let survey = Survey::of(backing, &backing.slots);
        if survey.is_flawless() { survey.copy(0..backing.bytes.len(), out) } else { write_anew(*self, &survey, out) }
    }
}

/// A message's slots are followed by those of each submessage in turn, so the last of those ends them.
fn with_all_below<'a>(backing: &'a Backing, mut def: &'a MessageDef, own: &[Slot]) -> &'a [Slot] {
    let Some(start) = own.first().and_then(|first| backing.slots.element_offset(first)) else { return &[] };
    let mut last = start..start + own.len();
    loop {
        let mut filled = backing.slots[last.clone()].iter().rev().filter(|slot| !slot.range().is_empty());
        let Some((child, slot)) = filled.find_map(|slot| Some((def.fields.get(slot.field())?.message?, slot))) else {
            return &backing.slots[start..last.end];
        };
        def = backing.schema.def(child);
        last = slot.range();
    }
}

fn write_anew(view: View<'_>, survey: &Survey<'_>, out: &mut impl Output) {
    let backing = view.backing;
    let mut fields = view.raw_fields();
    while let Some((field, slots)) = fields.next_indexed() {
        match field.message.map(|id| backing.schema.def(id)) {
            Some(def) if field.shape == Shape::Map => {
                for &slot in SortedSlots::new(backing, def, slots) {
                    write_submessage(backing, field, def, slot, survey, out);
                }
            }
            Some(def) => slots.iter().for_each(|&slot| write_submessage(backing, field, def, slot, survey, out)),
            None => write_field(field, Raw::from_slots(backing, field, slots), out),
        }
    }
    view.write_unknown_fields(out);
}

fn write_submessage(
    backing: &Backing,
    field: &FieldDef,
    def: &MessageDef,
    slot: Slot,
    survey: &Survey<'_>,
    out: &mut impl Output,
) {
    let view = View { backing, def, node: Node::Indexed(&backing.slots[slot.range()]) };
    if def.is_map_entry && view.written_entry().is_none() {
        return write_entry(field, view, out, |value, out| match (value.message, view.slots_of(value)) {
            (Some(id), &[slot]) => write_submessage(backing, value, backing.schema.def(id), slot, survey, out),
            _ => write_element(value, view.entry_value(), out),
        });
    }
    if field.kind == Kind::Message
        && let Some(contents) = survey.flawless_contents(slot)
    {
        out.head(field, contents.len());
        return survey.copy(contents, out);
    }
    let record = out.open(field);
    write_anew(view, survey, out);
    out.close(record);
}

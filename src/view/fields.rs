//! A view's fields, one at a time and all in turn.

use super::list::List;
use super::map::Map;
use super::raw::{Key, Raw};
use super::{Node, View};
use crate::schema::{FieldDef, Shape};
use crate::wire::Slot;

impl<'a> View<'a> {
    /// The fields that are set, by number.
    #[inline]
    pub(crate) fn raw_fields(&self) -> RawFields<'a> {
        RawFields { view: *self, next: 0 }
    }

    /// The value of one of this type's fields, unless it is unset or empty.
    #[inline]
    pub(crate) fn raw(&self, field: &FieldDef) -> Option<Raw<'a>> {
        let field = self.def.fields.get(field.index as usize)?;
        let raw = match self.node {
            Node::Indexed(_) => {
                return Some(self.slots_of(field)).filter(|s| !s.is_empty()).map(|s| self.read_slots(field, s));
            }
            Node::Dynamic(message) => {
                let value = self.def.reflected(self.schema()).fields[field.index as usize].stored(message)?;
                Raw::from_dynamic(self.home, field, value)
            }
            Node::DynamicEntry(key, _) if field.index == 0 => Key::from_dynamic(key).raw(),
            Node::DynamicEntry(_, value) => Raw::from_dynamic(self.home, field, value),
        };
        (field.shape == Shape::Explicit || !raw.is_zero()).then_some(raw)
    }

    /// The value of one of this type's fields, or its default.
    #[inline]
    pub(crate) fn raw_or_default(&self, field: &FieldDef) -> Raw<'a> {
        self.raw(field).unwrap_or_else(|| self.default_of(field))
    }

    /// What one of this type's fields reads as while unset.
    pub(crate) fn default_of(&self, field: &FieldDef) -> Raw<'a> {
        let field = &self.def.fields[field.index as usize];
        match (field.message, &field.enum_type) {
            _ if field.is_repeated() => self.read_slots(field, &[]),
            (Some(id), _) => Raw::Message(self.empty(self.schema().def(id))),
            _ if field.has_declared_default => Raw::from_dynamic(
                self.home,
                field,
                &self.def.reflected(self.schema()).fields[field.index as usize].default,
            ),
            (_, Some(ty)) => Raw::Bits(ty.default_number() as u64),
            _ if field.kind.is_numeric() => Raw::Bits(0),
            _ => Raw::Bytes(&[]),
        }
    }

    /// The key of this map entry.
    #[inline]
    pub(crate) fn entry_key(&self) -> Key<'a> {
        match (self.node, self.def.fields.first()) {
            (Node::DynamicEntry(key, _), _) => Key::from_dynamic(key),
            (Node::Indexed([slot, ..]), Some(key)) if slot.field() == 0 => {
                Key::new(key.kind, Raw::from_slot(self.home, key, *slot))
            }
            (_, Some(key)) => Key::new(key.kind, self.raw_or_default(key)),
            (_, None) => Key::Unsigned(0),
        }
    }

    /// The value of this map entry, or its default.
    #[inline]
    pub(crate) fn entry_value(&self) -> Raw<'a> {
        match (self.node, self.def.fields.get(1)) {
            (Node::Indexed([_, slot]), Some(value)) if slot.field() == 1 => Raw::from_slot(self.home, value, *slot),
            (_, Some(value)) => self.raw_or_default(value),
            (_, None) => Raw::Bits(0),
        }
    }

    /// Empty unless the view reads an index.
    #[inline]
    pub(super) fn slots_of(&self, field: &FieldDef) -> &'a [Slot] {
        let Node::Indexed(slots) = self.node else { return &[] };
        let index = field.index as usize;
        let slots = &slots[count_leading(slots, |slot| slot.field() < index)..];
        &slots[..count_leading(slots, |slot| slot.field() == index)]
    }

    #[inline(always)]
    fn read_slots(&self, field: &'a FieldDef, slots: &'a [Slot]) -> Raw<'a> {
        match (field.shape, slots) {
            (Shape::Implicit | Shape::Explicit, [slot, ..]) => Raw::from_slot(self.home, field, *slot),
            (Shape::Map, _) => Raw::Map(Map::indexed(self.home, field, slots)),
            _ => Raw::List(List::indexed(self.home, field, slots)),
        }
    }
}

/// Most messages have a few slots, where a scan beats a search; some have millions.
#[inline(always)]
fn count_leading(slots: &[Slot], holds: impl Fn(&Slot) -> bool) -> usize {
    match slots.get(8) {
        Some(slot) if holds(slot) => slots.partition_point(holds),
        _ => slots.iter().take_while(|slot| holds(slot)).count(),
    }
}

pub(crate) struct RawFields<'a> {
    view: View<'a>,
    /// The next slot, or where there are none, the next field.
    next: usize,
}

impl<'a> RawFields<'a> {
    #[inline(never)]
    fn next_dynamic(&mut self) -> Option<(&'a FieldDef, Raw<'a>)> {
        loop {
            let field = self.view.def.fields.get(self.next)?;
            self.next += 1;
            if let Some(raw) = self.view.raw(field) {
                return Some((field, raw));
            }
        }
    }
}

impl<'a> Iterator for RawFields<'a> {
    type Item = (&'a FieldDef, Raw<'a>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Node::Indexed(slots) = self.view.node else { return self.next_dynamic() };
        let rest = slots.get(self.next..)?;
        let first = rest.first()?;
        let field = self.view.def.fields.get(first.field())?;
        let count = if field.is_repeated() { count_leading(rest, |slot| slot.field() == first.field()) } else { 1 };
        self.next += count;
        Some((field, self.view.read_slots(field, &rest[..count])))
    }
}

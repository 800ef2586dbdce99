//! The text of one message while it is being changed: where each value of each field stands, and where a new one goes.

use std::collections::BTreeMap;
use std::ops::Range;

use super::sequence::{Comments, Enclosure, Line, Sequence};
use super::style::Style;
use crate::error::Result;
use crate::schema::{FieldDef, MessageDef};
use crate::text::{Outline, Written};
use crate::view::Raw;

/// One value of a field: after a name of its own, or among others in square brackets.
#[derive(Clone)]
pub(super) struct Slot {
    pub(super) written: Written,
    /// Which of the message's written fields it is, or is in.
    field: usize,
    element: Option<usize>,
}

/// A place between two written fields, or between two elements of the one at `list`.
#[derive(Clone, Copy)]
pub(super) struct Gap {
    list: Option<usize>,
    position: usize,
}

impl Gap {
    pub(super) fn is_in_brackets(self) -> bool {
        self.list.is_some()
    }
}

impl Slot {
    pub(super) fn gap_before(&self) -> Gap {
        Gap { list: self.element.map(|_| self.field), position: self.element.unwrap_or(self.field) }
    }

    pub(super) fn gap_after(&self) -> Gap {
        let before = self.gap_before();
        Gap { position: before.position + 1, ..before }
    }
}

/// How the new values of one field are written.
#[derive(Clone, Copy)]
pub(super) struct Manner<'s> {
    style: Style<'s>,
    is_one_line: bool,
}

pub(super) struct Body<'s, 'd> {
    outline: Outline<'s>,
    pub(super) style: Style<'s>,
    pub(super) depth: u32,
    written: Vec<Written>,
    /// What each written field is, unless it is an `Any`'s contents or was skipped.
    defs: Vec<Option<&'d FieldDef>>,
    fields: Sequence<'s>,
    /// The lists in square brackets that have been looked into, by their place in `written`.
    lists: BTreeMap<usize, Sequence<'s>>,
}

impl<'s, 'd> Body<'s, 'd> {
    /// `line` is that of the opening brace, which the outermost message lacks.
    pub(super) fn new(
        outline: Outline<'s>,
        inside: Range<usize>,
        line: Option<Line<'s>>,
        def: &'d MessageDef,
        mut style: Style<'s>,
        depth: u32,
    ) -> Result<Self> {
        let written = outline.fields(inside.clone())?;
        let mut defs = Vec::with_capacity(written.len());
        for item in &written {
            let name = outline.name(item)?;
            let by_proto_name = || def.fields.iter().find(|field| !field.is_extension && field.name == name);
            defs.push(def.fields.iter().find(|field| field.text_name() == name).or_else(by_proto_name));
        }
        let enclosure = if line.is_some() { Enclosure::Braces } else { Enclosure::File };
        let fields = Sequence::new(outline.source(), inside, &written, enclosure, line.unwrap_or_default(), &style);
        style.learn_from_all(&outline, &written);
        style.indent = fields.indent().unwrap_or(style.indent);
        Ok(Body { outline, style, depth, written, defs, fields, lists: BTreeMap::new() })
    }

    /// The values of `field` in the order of the text.
    pub(super) fn slots(&mut self, field: &FieldDef) -> Result<Vec<Slot>> {
        let mut slots = Vec::new();
        for (index, written) in self.written.iter().enumerate() {
            if self.defs[index].is_none_or(|def| def.index != field.index) {
                continue;
            }
            if !self.outline.is_list(written) {
                slots.push(Slot { written: written.clone(), field: index, element: None });
                continue;
            }
            let inside = written.inside();
            let elements = self.outline.elements(inside.start)?;
            let line = self.fields.line(index);
            let list = Sequence::new(self.outline.source(), inside, &elements, Enclosure::Brackets, line, &self.style);
            self.lists.insert(index, list);
            for (element, written) in elements.into_iter().enumerate() {
                slots.push(Slot { written, field: index, element: Some(element) });
            }
        }
        Ok(slots)
    }

    /// The first field that is named by a type URL, with that URL.
    pub(super) fn expanded_any(&self) -> Result<Option<(Slot, String)>> {
        for (index, written) in self.written.iter().enumerate() {
            let name = self.outline.name(written)?;
            if name.contains('/') {
                let slot = Slot { written: written.clone(), field: index, element: None };
                return Ok(Some((slot, name[1..name.len() - 1].to_owned())));
            }
        }
        Ok(None)
    }

    /// How many fields are written.
    pub(super) fn len(&self) -> usize {
        self.written.len()
    }

    pub(super) fn line(&self, slot: &Slot) -> Line<'s> {
        let gap = slot.gap_before();
        self.sequence(gap).line(gap.position)
    }

    /// Where a field goes that has no value yet: into its empty brackets, in the place of its oneof's other case, in
    /// order of number if the others are, or else last.
    pub(super) fn gap_for(&self, field: &FieldDef) -> Gap {
        let last_where = |is_it: &dyn Fn(&FieldDef) -> bool| self.defs.iter().rposition(|def| def.is_some_and(is_it));
        if let Some(own) = last_where(&|def| def.index == field.index)
            && self.lists.contains_key(&own)
        {
            return Gap { list: Some(own), position: 0 };
        }
        let position = if let Some(rival) = last_where(&|def| def.oneof.is_some() && def.oneof == field.oneof) {
            rival + 1
        } else if self.defs.iter().flatten().is_sorted_by_key(|def| def.number) {
            last_where(&|def| def.number <= field.number).map_or(0, |earlier| earlier + 1)
        } else {
            self.written.len()
        };
        Gap { list: None, position }
    }

    /// That of the field's last value, or else that of the other fields.
    pub(super) fn manner(&self, field: &FieldDef, slots: &[Slot]) -> Result<Manner<'s>> {
        let mut style = self.style;
        let own = slots.last().map(|slot| (&slot.written, self.line(slot)));
        let other = || {
            let index = self.written.iter().position(|written| self.outline.is_message(written))?;
            Some((&self.written[index], self.fields.line(index)))
        };
        if field.message.is_some()
            && let Some((model, line)) = own.or_else(other)
        {
            let fields = self.outline.fields(model.inside())?;
            let inner = Sequence::new(self.outline.source(), model.inside(), &fields, Enclosure::Braces, line, &style);
            style.learn_from_all(&self.outline, &fields);
            style.learn_from(&self.outline, model);
            style.indent = inner.indent().unwrap_or(style.indent);
        }
        let Some((model, _)) = own else { return Ok(Manner { style, is_one_line: false }) };
        style.learn_from(&self.outline, model);
        let text = self.outline.text(&model.value);
        let is_blank = self.outline.is_message(model) && self.outline.text(&model.inside()).trim_ascii().is_empty();
        Ok(Manner { style, is_one_line: !is_blank && !text.contains(&style.newline()) })
    }

    pub(super) fn replace(&mut self, slot: &Slot, value: Vec<u8>) {
        let gap = slot.gap_before();
        self.sequence_mut(gap).replace_value(gap.position, value);
    }

    pub(super) fn remove(&mut self, slot: &Slot) {
        let gap = slot.gap_before();
        self.sequence_mut(gap).remove(gap.position);
    }

    /// Moves the value at `slot`, whose text is now `value`, with its comments.
    pub(super) fn relocate(&mut self, slot: &Slot, to: Gap, field: &FieldDef, value: Vec<u8>, manner: &Manner<'s>) {
        let from = slot.gap_before();
        let comments = self.sequence_mut(from).take_out(from.position);
        let text = if to.is_in_brackets() { value } else { manner.style.named(field, &value) };
        self.sequence_mut(to).add(to.position, text, comments);
    }

    /// Adds one value, or if `gap` is not in brackets a whole list or map too.
    pub(super) fn add(&mut self, gap: Gap, field: &FieldDef, raw: Raw<'_>, manner: &Manner<'s>) {
        let margin = self.sequence(gap).margin_at(gap.position).filter(|_| !manner.is_one_line);
        let texts = match raw {
            _ if gap.is_in_brackets() => vec![manner.style.value(field, raw, margin, self.depth)],
            Raw::List(_) | Raw::Map(_) => manner.style.fields(field, raw, margin, self.depth),
            _ => vec![manner.style.named(field, &manner.style.value(field, raw, margin, self.depth))],
        };
        for text in texts {
            self.sequence_mut(gap).add(gap.position, text, Comments::default());
        }
    }

    /// Removes every field, for those that `write` makes at a margin.
    pub(super) fn replace_all(&mut self, write: impl FnOnce(Option<&[u8]>) -> Vec<Vec<u8>>) {
        let end = self.written.len();
        for text in write(self.fields.margin_at(end)) {
            self.fields.add(end, text, Comments::default());
        }
        for index in 0..end {
            self.fields.remove(index);
        }
    }

    /// The text between the braces.
    pub(super) fn finish(mut self) -> Vec<u8> {
        for (index, list) in self.lists {
            if list.is_emptied() {
                self.fields.remove(index);
            } else {
                self.fields.replace_value(index, [b"[", &list.finish()[..], b"]"].concat());
            }
        }
        self.fields.finish()
    }

    fn sequence(&self, gap: Gap) -> &Sequence<'s> {
        gap.list.and_then(|list| self.lists.get(&list)).unwrap_or(&self.fields)
    }

    fn sequence_mut(&mut self, gap: Gap) -> &mut Sequence<'s> {
        gap.list.and_then(|list| self.lists.get_mut(&list)).unwrap_or(&mut self.fields)
    }
}

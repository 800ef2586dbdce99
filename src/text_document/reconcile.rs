//! Walks a text beside the message that it says and the one that it should say, and changes it where they differ.

use super::body::{Body, Slot};
use super::literal;
use super::origins::{self, Origin};
use super::style::{Style, expandable, written_value};
use crate::diff::is_same;
use crate::error::{Error, Result};
use crate::path::{Hop, Places};
use crate::schema::{FieldDef, Shape};
use crate::text::Outline;
use crate::view::{List, Map, Raw, View};

/// What made the new message of the old. Two messages alone cannot tell a `false` that was set from one that was
/// cleared, nor which of two equal elements went.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Change {
    Set,
    Push,
    Clear,
    Unknown,
}

/// A value before and after, with the places in the old one that were set or cleared.
#[derive(Clone, Copy)]
struct Versions<'p, T> {
    old: T,
    new: T,
    places: &'p Places,
}

/// `source`, which is UTF-8 and says `old`, changed to say `new`.
pub(super) fn reconcile(
    source: &[u8],
    old: View<'_>,
    new: View<'_>,
    change: Change,
    places: &Places,
) -> Result<Vec<u8>> {
    let style = Style::of_file(source);
    // The last line is given an end for the while, so that it is like the others.
    let lacks_end = source.last().is_some_and(|&last| last != style.newline());
    let source = [source, if lacks_end { style.line_end } else { b"" }].concat();
    let outline = Outline::new(&source, *old.schema().limits());
    let body = Body::new(outline, 0..source.len(), None, old.def(), style, 0)?;
    let mut text = Reconciler { outline, change }.message(body, Versions { old, new, places })?;
    if lacks_end && text.ends_with(style.line_end) {
        text.truncate(text.len() - style.line_end.len());
    }
    Ok(text)
}

struct Reconciler<'s> {
    outline: Outline<'s>,
    change: Change,
}

impl<'s> Reconciler<'s> {
    fn message(&self, mut body: Body<'s, '_>, views: Versions<'_, View<'_>>) -> Result<Vec<u8>> {
        if views.old.def().is_any()
            && let Some((slot, url)) = body.expanded_any()?
        {
            self.any(&mut body, &slot, &url, views)?;
            return Ok(body.finish());
        }
        for field in &views.old.def().fields {
            let old = written_value(views.old, field);
            let mut new = written_value(views.new, field);
            let places = views.places.at(Hop::Field(field));
            if is_same(field, old, new) && !self.may_clear_default(places) {
                continue;
            }
            let is_assigned = self.change == Change::Set && places.is_whole() && !views.places.is_whole();
            if is_assigned && field.shape == Shape::Implicit {
                new = Some(views.new.raw_or_default(field));
            }
            match (views.old.raw_or_default(field), views.new.raw_or_default(field)) {
                (Raw::List(old), Raw::List(new)) => self.list(&mut body, field, Versions { old, new, places })?,
                (Raw::Map(old), Raw::Map(new)) => self.map(&mut body, field, Versions { old, new, places })?,
                (old, _) => self.single(&mut body, field, old, new, places)?,
            }
        }
        Ok(body.finish())
    }

    /// A `false` in the text is nothing to the message, so clearing it shows only in the places.
    fn may_clear_default(&self, places: &Places) -> bool {
        self.change == Change::Clear && (places.is_whole() || places.has_parts())
    }

    /// An `Any` whose contents are written out at `slot`.
    fn any(&self, body: &mut Body<'s, '_>, slot: &Slot, url: &str, views: Versions<'_, View<'_>>) -> Result<()> {
        let depth = body.depth;
        if body.len() == 1
            && let Some((new_url, new)) = expandable(views.new, depth)
            && let Some((old_url, Some(def), bytes)) = views.old.any_parts()
            && new_url == url
            && old_url == url
        {
            let old = views.old.parse_embedded(def, bytes, depth + 1)?;
            let places = views.places.at(Hop::Field(&views.old.def().fields[1])).at(Hop::Cast(def));
            let text = self.braced(body, slot, Versions { old: old.view(), new: new.view(), places })?;
            body.replace(slot, text);
        } else {
            let mut style = body.style;
            style.expands_any = true;
            body.replace_all(|margin| style.contents(views.new, margin, depth));
        }
        Ok(())
    }

    fn single(
        &self,
        body: &mut Body<'s, '_>,
        field: &FieldDef,
        old: Raw<'_>,
        new: Option<Raw<'_>>,
        places: &Places,
    ) -> Result<()> {
        // A field without presence may be written as its default any number of times before its value.
        let slots = body.slots(field)?;
        match (slots.last(), new) {
            (_, None) => slots.iter().for_each(|slot| body.remove(slot)),
            (Some(slot), Some(new)) => {
                let text = self.value(body, slot, field, Versions { old, new, places })?;
                body.replace(slot, text);
            }
            (None, Some(new)) => body.add(body.gap_for(field), field, new, &body.manner(field, &slots)?),
        }
        Ok(())
    }

    fn list(&self, body: &mut Body<'s, '_>, field: &FieldDef, lists: Versions<'_, List<'_>>) -> Result<()> {
        let mut slots = body.slots(field)?;
        slots.retain(|slot| !self.outline.is_skipped(field, &slot.written));
        let old: Vec<Raw<'_>> = lists.old.raw_iter().collect();
        let new: Vec<Raw<'_>> = lists.new.raw_iter().collect();
        if slots.len() != old.len() {
            return Err(out_of_step(field));
        }
        let manner = body.manner(field, &slots)?;
        let mut gap = slots.first().map_or_else(|| body.gap_for(field), Slot::gap_before);
        if slots.is_empty() && new.is_empty() {
            return Ok(());
        }
        if slots.is_empty() && !gap.is_in_brackets() {
            body.add(gap, field, Raw::List(lists.new), &manner);
            return Ok(());
        }
        let mut is_left = vec![true; slots.len()];
        for (origin, &new) in self.origins(&old, &new, lists.places).into_iter().zip(&new) {
            let (Origin::Kept(from) | Origin::Moved(from)) = origin else {
                body.add(gap, field, new, &manner);
                continue;
            };
            is_left[from] = false;
            let slot = &slots[from];
            let places = lists.places.at(Hop::Element(from));
            let text = if is_same(field, Some(old[from]), Some(new)) && !self.may_clear_default(places) {
                None
            } else {
                Some(self.value(body, slot, field, Versions { old: old[from], new, places })?)
            };
            if origin == Origin::Moved(from) {
                let text = text.unwrap_or_else(|| self.outline.text(&slot.written.value).to_vec());
                body.relocate(slot, gap, field, text, &manner);
                continue;
            }
            if let Some(text) = text {
                body.replace(slot, text);
            }
            gap = slot.gap_after();
        }
        for (slot, _) in slots.iter().zip(is_left).filter(|&(_, is_left)| is_left) {
            body.remove(slot);
        }
        Ok(())
    }

    /// What is known of the change settles them, unless the list was replaced or spliced.
    fn origins(&self, old: &[Raw<'_>], new: &[Raw<'_>], places: &Places) -> Vec<Origin> {
        let is_cleared = |&at: &usize| self.change == Change::Clear && places.at(Hop::Element(at)).is_whole();
        let mut origins: Vec<Origin> = (0..old.len()).filter(|at| !is_cleared(at)).map(Origin::Kept).collect();
        if self.change == Change::Push {
            origins.resize(new.len(), Origin::New);
        }
        let is_replaced = self.change == Change::Set && places.is_whole();
        if self.change == Change::Unknown || is_replaced || origins.len() != new.len() {
            return origins::infer(old, new);
        }
        origins
    }

    fn map(&self, body: &mut Body<'s, '_>, field: &FieldDef, maps: Versions<'_, Map<'_>>) -> Result<()> {
        let slots = body.slots(field)?;
        let key_field = &maps.old.entry_def().fields[0];
        let default_key = maps.old.unordered().next().map(|entry| entry.empty(entry.def()).entry_key());
        let mut buffer = Vec::new();
        // For each slot, the entry of its key. Of several slots with one key, the last holds that entry.
        let mut entries = Vec::with_capacity(slots.len());
        for slot in &slots {
            let key = self.outline.key(&slot.written, key_field.kind, &mut buffer)?.or(default_key);
            entries.push(key.and_then(|key| maps.old.entry(key)).ok_or_else(|| out_of_step(field))?);
        }
        let mut seen = foldhash::HashSet::default();
        for (slot, &old) in slots.iter().zip(&entries).rev() {
            let key = old.entry_key();
            let places = maps.places.at(Hop::Entry(key));
            match maps.new.entry(key) {
                None => body.remove(slot),
                Some(new) if seen.insert(key) && (new != old || self.may_clear_default(places)) => {
                    let text = self.braced(body, slot, Versions { old, new, places })?;
                    body.replace(slot, text);
                }
                Some(_) => {}
            }
        }
        let manner = body.manner(field, &slots)?;
        let first_gap = slots.first().map_or_else(|| body.gap_for(field), Slot::gap_before);
        let is_sorted = entries.is_sorted_by_key(View::entry_key);
        for new in maps.new.entries().filter(|entry| !seen.contains(&entry.entry_key())) {
            let earlier = entries.partition_point(|entry| !is_sorted || entry.entry_key() < new.entry_key());
            let gap = slots[..earlier].last().map_or(first_gap, Slot::gap_after);
            body.add(gap, field, Raw::Message(new), &manner);
        }
        Ok(())
    }

    /// The new text of the value at `slot`.
    fn value(
        &self,
        body: &Body<'s, '_>,
        slot: &Slot,
        field: &FieldDef,
        raws: Versions<'_, Raw<'_>>,
    ) -> Result<Vec<u8>> {
        match (raws.old, raws.new) {
            (Raw::Message(old), Raw::Message(new)) => {
                self.braced(body, slot, Versions { old, new, places: raws.places })
            }
            (_, new) => literal::like(&self.outline, &slot.written, field, new, body.style.line_end),
        }
    }

    fn braced(&self, outer: &Body<'s, '_>, slot: &Slot, views: Versions<'_, View<'_>>) -> Result<Vec<u8>> {
        let line = Some(outer.line(slot));
        let body = Body::new(self.outline, slot.written.inside(), line, views.old.def(), outer.style, outer.depth + 1)?;
        let old = self.outline.text(&slot.written.value);
        Ok([&old[..1], &self.message(body, views)?, &old[old.len() - 1..]].concat())
    }
}

/// The outline has read the text otherwise than the parser did.
fn out_of_step(field: &FieldDef) -> Error {
    Error::unsupported(format!("the values of `{}` cannot be found in the text", field.name))
}

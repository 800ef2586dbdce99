//! Applies a plan to a `DynamicMessage`: first all that can fail, then all that changes it.

use prost_reflect::{DynamicMessage, MapKey, Value as Dynamic};

use super::build::{Builder, map_key};
use crate::edit::{Change, Selection, Way, splice_embedded};
use crate::error::Result;
use crate::schema::{FieldDef, MessageDef, Schema};
use crate::view::{Map, Raw, View};
use crate::wire::Writer;

/// What becomes of one value.
pub(super) enum Patch {
    Remove,
    Replace(Dynamic),
    Message(Vec<(usize, Patch)>),
    /// Changes to elements, in order, and then a list to append.
    List(Vec<(usize, Patch)>, Option<Dynamic>),
    /// Changes to the values under keys, and then a map to add.
    Map(Vec<(MapKey, Patch)>, Option<Dynamic>),
}

/// The patches of a message's fields.
pub(super) fn prepare(view: View<'_>, selection: &Selection<'_>) -> Result<Vec<(usize, Patch)>> {
    Preparer { builder: Builder::new(view) }.fields(view, selection, 0)
}

struct Preparer<'a> {
    builder: Builder<'a>,
}

impl Preparer<'_> {
    fn fields(&mut self, view: View<'_>, selection: &Selection<'_>, depth: u32) -> Result<Vec<(usize, Patch)>> {
        let mut patches = Vec::new();
        for (way, change) in selection.changes() {
            let Way::Field(index) = way else { continue };
            let field = &view.def().fields[index];
            patches.push((
                index,
                match change.replacement(field) {
                    Some(new) => self.replace(field, new)?,
                    None => self.inside(view, field, view.raw_or_default(field), change, depth)?,
                },
            ));
        }
        Ok(patches)
    }

    fn replace(&mut self, field: &FieldDef, new: Option<Raw<'_>>) -> Result<Patch> {
        Ok(self.build(field, new)?.map_or(Patch::Remove, Patch::Replace))
    }

    fn build(&mut self, field: &FieldDef, new: Option<Raw<'_>>) -> Result<Option<Dynamic>> {
        new.map(|new| self.builder.value(field, new)).transpose()
    }

    /// `old` is the whole of `field` in `owner`, or one of its elements.
    fn inside(
        &mut self,
        owner: View<'_>,
        field: &FieldDef,
        old: Raw<'_>,
        change: Change<'_, '_>,
        depth: u32,
    ) -> Result<Patch> {
        let below = change.below();
        Ok(match old {
            Raw::Message(inner) => Patch::Message(self.fields(inner, &below, depth + 1)?),
            Raw::Map(map) => {
                Patch::Map(self.entries(owner, map, &below, depth)?, self.build(field, change.pushed(field))?)
            }
            Raw::List(list) => {
                let mut patches = Vec::new();
                for (way, change) in below.changes() {
                    let Way::Element(index) = way else { continue };
                    patches.push((
                        index,
                        match (change.new_element(field), list.raw_iter().nth(index)) {
                            (None, Some(old)) => self.inside(owner, field, old, change, depth)?,
                            (new, _) => self.replace(field, new.flatten())?,
                        },
                    ));
                }
                Patch::List(patches, self.build(field, change.pushed(field))?)
            }
            Raw::Bits(_) | Raw::Bytes(_) => {
                let mut out = Writer::default();
                match below.changes().next() {
                    Some((Way::Cast(id), change)) => {
                        splice_embedded(owner, old.bytes(), id, &change.below(), depth + 1, &mut out)?
                    }
                    _ => out.raw(old.bytes()),
                }
                Patch::Replace(Dynamic::Bytes(out.finish().into()))
            }
        })
    }

    fn entries(
        &mut self,
        owner: View<'_>,
        map: Map<'_>,
        selection: &Selection<'_>,
        depth: u32,
    ) -> Result<Vec<(MapKey, Patch)>> {
        let (def, mut patches) = (map.entry_def(), Vec::new());
        for (way, change) in selection.changes() {
            let Way::Entry(key) = way else { continue };
            let entry = map.entry(key).unwrap_or(owner.empty(def));
            let patch = match change.replacement(map.field().def) {
                Some(_) => Patch::Remove,
                None => match self.fields(entry, &change.below(), depth + 1)?.pop() {
                    // A zero is no value to the entry, but is one to the map.
                    Some((_, Patch::Remove)) | None => {
                        self.replace(&def.fields[1], Some(entry.default_of(&def.fields[1])))?
                    }
                    Some((_, patch)) => patch,
                },
            };
            patches.push((map_key(def, key)?, patch));
        }
        Ok(patches)
    }
}

pub(super) fn apply(schema: &Schema, def: &MessageDef, message: &mut DynamicMessage, patches: Vec<(usize, Patch)>) {
    for (index, patch) in patches {
        let reflected = &def.reflected(schema).fields[index];
        match patch {
            Patch::Remove => reflected.clear(message),
            patch => apply_to_value(schema, &def.fields[index], reflected.stored_mut(message), patch),
        }
    }
}

fn apply_to_value(schema: &Schema, field: &FieldDef, value: &mut Dynamic, patch: Patch) {
    let child = field.message.map(|id| schema.def(id));
    match (patch, value, child) {
        (Patch::Replace(new), value, _) => *value = new,
        (Patch::Message(patches), Dynamic::Message(message), Some(def)) => apply(schema, def, message, patches),
        (Patch::List(patches, pushed), Dynamic::List(elements), _) => {
            let mut removed = Vec::new();
            for (index, patch) in patches {
                match patch {
                    Patch::Remove => removed.push(index),
                    patch => apply_to_value(schema, field, &mut elements[index], patch),
                }
            }
            if !removed.is_empty() {
                let (mut removed, mut indexes) = (removed.into_iter().peekable(), 0..);
                elements.retain(|_| indexes.next().and_then(|index| removed.next_if_eq(&index)).is_none());
            }
            if let Some(Dynamic::List(pushed)) = pushed {
                elements.extend(pushed);
            }
        }
        (Patch::Map(patches, pushed), Dynamic::Map(entries), Some(def)) => {
            for (key, patch) in patches {
                match patch {
                    Patch::Remove => drop(entries.remove(&key)),
                    patch => {
                        let value =
                            entries.entry(key).or_insert_with(|| def.reflected(schema).fields[1].default.clone());
                        apply_to_value(schema, &def.fields[1], value, patch);
                    }
                }
            }
            if let Some(Dynamic::Map(pushed)) = pushed {
                entries.extend(pushed);
            }
        }
        // Each patch was made for the value that it meets.
        _ => {}
    }
}

//! Applies a plan to a message: first all that can fail, then all that changes it.

use prost_reflect::{MapKey, Value as Dynamic};

use super::store::Store;
use super::vet::not_utf8;
use crate::edit::{Change, Selection, Way, splice_embedded};
use crate::error::Result;
use crate::schema::{FieldDef, MessageDef};
use crate::view::{Map, Raw, Stub, View};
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
pub(super) fn prepare(
    store: &Store,
    view: View<'_>,
    selection: &Selection<'_>,
    depth: u32,
) -> Result<Vec<(usize, Patch)>> {
    Preparer { store }.fields(view, selection, depth)
}

struct Preparer<'a> {
    store: &'a Store,
}

impl Preparer<'_> {
    fn fields(&self, view: View<'_>, selection: &Selection<'_>, depth: u32) -> Result<Vec<(usize, Patch)>> {
        let mut patches = Vec::new();
        for (way, change) in selection.changes() {
            let Way::Field(index) = way else { continue };
            let field = &view.def().fields[index];
            patches.push((
                index,
                match change.replacement(field) {
                    Some(new) => self.replace(field, new),
                    None => self.inside(view, field, view.raw_or_default(field), change, depth)?,
                },
            ));
        }
        Ok(patches)
    }

    fn replace(&self, field: &FieldDef, new: Option<Raw<'_>>) -> Patch {
        self.build(field, new).map_or(Patch::Remove, Patch::Replace)
    }

    fn build(&self, field: &FieldDef, new: Option<Raw<'_>>) -> Option<Dynamic> {
        new.map(|new| self.store.keep(field, new))
    }

    /// `old` is the whole of `field` in `owner`, or one of its elements.
    fn inside(
        &self,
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
                Patch::Map(self.entries(owner, map, &below, depth)?, self.build(field, change.pushed(field)))
            }
            Raw::List(list) => {
                let mut patches = Vec::new();
                for (way, change) in below.changes() {
                    let Way::Element(index) = way else { continue };
                    patches.push((
                        index,
                        match (change.new_element(field), list.raw_at(index)) {
                            (None, Some(old)) => self.inside(owner, field, old, change, depth)?,
                            (new, _) => self.replace(field, new.flatten()),
                        },
                    ));
                }
                Patch::List(patches, self.build(field, change.pushed(field)))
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
        &self,
        owner: View<'_>,
        map: Map<'_>,
        selection: &Selection<'_>,
        depth: u32,
    ) -> Result<Vec<(MapKey, Patch)>> {
        let def = map.entry_def();
        let mut patches = Vec::new();
        for (way, change) in selection.changes() {
            let Way::Entry(key) = way else { continue };
            let entry = map.entry(key).unwrap_or(owner.empty(def));
            let patch = match change.replacement(map.field().def) {
                Some(_) => Patch::Remove,
                None => match self.fields(entry, &change.below(), depth + 1)?.pop() {
                    // A zero is no value to the entry, but is one to the map.
                    Some((_, Patch::Remove)) | None => {
                        self.replace(&def.fields[1], Some(entry.default_of(&def.fields[1])))
                    }
                    Some((_, patch)) => patch,
                },
            };
            patches.push((key.to_dynamic(def.fields[0].kind).ok_or_else(not_utf8)?, patch));
        }
        Ok(patches)
    }
}

pub(super) fn apply(store: &Store, def: &MessageDef, message: &mut Dynamic, patches: Vec<(usize, Patch)>) {
    for (index, patch) in patches {
        let field = &def.fields[index];
        match patch {
            Patch::Remove => store.clear_field(field, message),
            patch => apply_to_value(store, field, store.field_mut(field, message), patch),
        }
    }
}

/// `value` is the whole of `field`, or one of its elements.
fn apply_to_value(store: &Store, field: &FieldDef, value: &mut Dynamic, patch: Patch) {
    let child = store.def(field.message.unwrap_or(field.owner));
    match patch {
        Patch::Remove => unreachable!("what holds a value removes it"),
        Patch::Replace(new) => *value = new,
        Patch::Message(patches) => apply(store, child, value, patches),
        Patch::List(patches, pushed) => {
            if !patches.is_empty() {
                apply_to_elements(store, field, store.open_list(field, value), patches);
            }
            pushed.into_iter().for_each(|pushed| store.append(field, value, pushed));
        }
        Patch::Map(patches, pushed) => {
            let entries = store.open_map(field, value);
            let held = &child.fields[1];
            let is_one_of_many = patches.len() > 1;
            for (key, patch) in patches {
                if let Patch::Remove = patch {
                    entries.remove(&key);
                } else {
                    let value = entries.entry(key).or_insert_with(|| store.default_element(held));
                    apply_to_element(store, held, value, patch, is_one_of_many);
                }
            }
            pushed.into_iter().for_each(|pushed| store.append(field, value, pushed));
        }
    }
}

fn apply_to_elements(store: &Store, field: &FieldDef, elements: &mut Vec<Dynamic>, patches: Vec<(usize, Patch)>) {
    let is_one_of_many = patches.len() > 1;
    let mut removed = Vec::new();
    for (index, patch) in patches {
        match patch {
            Patch::Remove => removed.push(index),
            patch => apply_to_element(store, field, &mut elements[index], patch, is_one_of_many),
        }
    }
    if let [only] = removed[..] {
        elements.remove(only);
    } else if !removed.is_empty() {
        let mut removed = removed.into_iter().peekable();
        let mut indexes = 0..;
        elements.retain(|_| indexes.next().and_then(|index| removed.next_if_eq(&index)).is_none());
    }
}

fn apply_to_element(store: &Store, field: &FieldDef, value: &mut Dynamic, patch: Patch, is_one_of_many: bool) {
    let stub_type = field.message.filter(|_| Stub::of(value).is_some());
    apply_to_value(store, field, value, patch);
    if let Some(ty) = stub_type
        && is_one_of_many
        && store.is_crowded()
    {
        store.finish(store.def(ty), value);
    }
}

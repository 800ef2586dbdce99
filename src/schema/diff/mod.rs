//! How two schemas differ, and what that does to data.

mod change;
mod members;
mod retype;

use foldhash::{HashMap, HashSet};

pub use change::{Breaks, Change, ChangeKind};
use members::{Found, SchemaDiffer};

use crate::schema::Schema;
use crate::schema::explore::symbol::SymbolKind;
use crate::schema::tables::MessageDef;

impl Schema {
    /// What changed from this schema to `new`, in order of name.
    ///
    /// Types are matched by full name, whatever their files, and fields and enum values by number. The members of an
    /// added or removed type are not listed, nor are map entries, services, or well-known types that only one side has.
    ///
    /// ```
    /// # #[cfg(feature = "releases")] {
    /// use tfreflect::Schema;
    /// let changes = Schema::release("2.3")?.diff(Schema::tensorflow());
    /// let format = changes.iter().find(|change| change.name() == "xla.LayoutProto.format").unwrap();
    /// assert_eq!(format.breaks().to_string(), "text, JSON");
    /// # }
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn diff(&self, new: &Schema) -> Vec<Change> {
        let mut differ = SchemaDiffer::new(self, new);
        let mut removed = Vec::new();
        let added = only_in(new, self);
        for old in self.tables.messages.iter().filter(|def| !def.is_map_entry) {
            match new.def_named(&old.full_name).filter(|def| !def.is_map_entry) {
                Some(new) => differ.messages(old, new),
                None if is_well_known(&old.full_name) => {}
                None => removed.push(old),
            }
        }
        let mut new_enums: HashMap<_, _> = new.enums().map(|ty| (ty.full_name(), ty)).collect();
        for old in self.enums() {
            match new_enums.remove(old.full_name()) {
                Some(new) => differ.enums(old, new),
                None if is_well_known(old.full_name()) => {}
                None => differ.note(ChangeKind::Removed, SymbolKind::Enum, old.full_name(), "", Breaks::NOTHING),
            }
        }
        for name in new_enums.into_keys().filter(|name| !is_well_known(name)) {
            differ.note(ChangeKind::Added, SymbolKind::Enum, name, "", Breaks::NOTHING);
        }
        for def in &added {
            differ.note(ChangeKind::Added, SymbolKind::Message, &def.full_name, "", Breaks::NOTHING);
        }
        let successors: HashSet<_> = differ.found.iter().filter_map(|found| found.messages).collect();
        for old in removed {
            let is_successor = |new: &&&MessageDef| {
                successors.contains(&(old.id, new.id)) || old.name() == new.name() && differ.keeps_fields(old, new)
            };
            let detail = added.iter().find(is_successor).map(|new| format!("probably renamed to {}", new.full_name));
            // An `Any` spells its type out, and needs it, in text and JSON.
            differ.note(
                ChangeKind::Removed,
                SymbolKind::Message,
                &old.full_name,
                detail.unwrap_or_default(),
                Breaks::NAMED,
            );
        }
        let found = std::mem::take(&mut differ.found);
        let mut changes: Vec<Change> = found.into_iter().map(|found| differ.weigh(found)).collect();
        changes.sort_by(|a, b| (&a.name, a.kind).cmp(&(&b.name, b.kind)));
        changes
    }
}

impl SchemaDiffer<'_> {
    /// When a field holds a message of another name, it breaks what the differences between the two types break.
    fn weigh(&mut self, Found { mut change, messages }: Found) -> Change {
        let mut pending = Vec::from_iter(messages);
        let mut seen = HashSet::default();
        while let Some((old, new)) = pending.pop().filter(|_| change.breaks != Breaks::ALL) {
            if seen.insert((old, new)) {
                self.messages(self.old.def(old), self.new.def(new));
                for inner in self.found.drain(..) {
                    change.breaks = change.breaks | inner.change.breaks;
                    pending.extend(inner.messages);
                }
            }
        }
        change
    }

    fn keeps_fields(&self, old: &MessageDef, new: &MessageDef) -> bool {
        old.fields.iter().all(|field| new.field_numbered(field.number).is_some_and(|kept| kept.name == field.name))
    }
}

fn only_in<'a>(schema: &'a Schema, other: &Schema) -> Vec<&'a MessageDef> {
    let is_in_other = |name| other.def_named(name).is_some_and(|def| !def.is_map_entry);
    let defs = schema.tables.messages.iter().filter(|def| !def.is_map_entry && !is_well_known(&def.full_name));
    defs.filter(|def| !is_in_other(&def.full_name)).collect()
}

fn is_well_known(full_name: &str) -> bool {
    full_name.starts_with("google.protobuf.")
}

//! A cursor to each message that a path matches.

use prost_reflect::Value as Dynamic;

use super::cursor::MessageMut;
use super::route::no_cursor_into_bytes;
use super::store::{FieldId, Store};
use crate::edit::{Action, Change, Plan, Selection, Way};
use crate::error::{Error, Result};
use crate::location::Location;
use crate::path::{Hop, Hops, Mode, Selector, Target};
use crate::schema::TypeId;
use crate::view::{Raw, Stub};

type Visitor<'v> = &'v mut dyn FnMut(MessageMut<'_>) -> Result<()>;

impl MessageMut<'_> {
    /// Calls `visit` with a cursor to each message that `path` matches.
    ///
    /// # Errors
    ///
    /// As [`Message::for_each_mut`](super::Message::for_each_mut).
    pub fn for_each_mut<T>(
        &mut self,
        path: impl Selector,
        mut visit: impl FnMut(MessageMut<'_>) -> Result<T>,
    ) -> Result<usize> {
        let view = self.view();
        let path = path.resolve(view)?;
        if path.is_root() {
            return visit(self.reborrow()).map(|_| 1);
        }
        let mut plan = Plan::default();
        path.visit_at(view, self.depth, Mode::Present, &mut |target| {
            check_holds_messages(target).map_err(|error| error.inside(target.trail.location()))?;
            mark_messages(&mut plan, target.trail.hops(), target.raw);
            Ok(true)
        })?;
        self.planner().check_if_unmatched(&plan, &path, check_holds_messages)?;
        if plan.count() > 0 {
            self.store.backing.before_write();
            let mut tour = Tour { store: self.store, visit: &mut |message| visit(message).map(drop) };
            tour.fields(self.ty, self.value, &plan.root(), self.depth)?;
        }
        Ok(plan.count())
    }
}

fn check_holds_messages(target: &Target<'_, '_>) -> Result<()> {
    if target.trail.hops().iter().any(|hop| matches!(hop, Hop::Cast(_))) {
        return Err(no_cursor_into_bytes());
    }
    let holds_messages = match target.raw {
        Raw::Message(entry) if entry.def().is_map_entry => entry.entry_value().message().is_some(),
        Raw::Message(_) => true,
        Raw::List(list) => list.field().kind().is_message(),
        Raw::Map(map) => map.field().held().kind().is_message(),
        Raw::Bits(_) | Raw::Bytes(_) => false,
    };
    if holds_messages {
        return Ok(());
    }
    Err(Error::mismatch(format!("`for_each_mut` visits messages, and this is {}", target.value().describe()))
        .with_hint("change other values with `modify`"))
}

/// A list stands for its elements, and a map or an entry for its values.
fn mark_messages<'t>(plan: &mut Plan, mut hops: Hops<'t>, raw: Raw<'t>) {
    match raw {
        Raw::List(list) => {
            for index in 0..list.len() {
                hops.push(Hop::Element(index));
                plan.add(&hops, Action::Mark);
                hops.pop();
            }
        }
        Raw::Map(map) => {
            for entry in map.entries() {
                let mut hops = hops.clone();
                hops.push(Hop::Entry(entry.entry_key()));
                mark_messages(plan, hops, Raw::Message(entry));
            }
        }
        Raw::Message(entry) if entry.def().is_map_entry => {
            hops.push(Hop::Field(&entry.def().fields[1]));
            plan.add(&hops, Action::Mark);
        }
        _ => plan.add(&hops, Action::Mark),
    }
}

/// Goes down a plan of marks, opening the way.
struct Tour<'s, 'v> {
    store: &'s mut Store,
    visit: Visitor<'v>,
}

impl Tour<'_, '_> {
    fn fields(&mut self, ty: TypeId, message: &mut Dynamic, marks: &Selection<'_>, depth: u32) -> Result<()> {
        for (way, change) in marks.changes() {
            let Way::Field(index) = way else { continue };
            let field = &self.store.def(ty).fields[index];
            let id = FieldId::from(field);
            let value = self.store.field_mut(field, message);
            let outcome = match field.message {
                Some(child) if field.is_repeated() => self.elements(id, child, value, &change.below(), depth),
                Some(child) => self.message(child, value, change, depth + 1),
                None => Ok(()),
            };
            outcome.map_err(|error| error.inside(Location::default().field(&self.store.field(id).def.path_name())))?;
        }
        Ok(())
    }

    fn elements(
        &mut self,
        id: FieldId,
        child: TypeId,
        whole: &mut Dynamic,
        marks: &Selection<'_>,
        depth: u32,
    ) -> Result<()> {
        for (way, change) in marks.changes() {
            let field = self.store.field(id).def;
            match way {
                Way::Element(index) => {
                    let element = &mut self.store.open_list(field, whole)[index];
                    let outcome = self.one_of_many(child, element, change, depth + 1);
                    outcome.map_err(|error| error.inside(Location::default().index(index)))?;
                }
                Way::Entry(key) => {
                    let [key_field, value_field] = &self.store.def(child).fields[..] else { continue };
                    let entries = self.store.open_map(field, whole);
                    let value = key.to_dynamic(key_field.kind).and_then(|key| entries.get_mut(&key));
                    let in_entry = change.below();
                    if let (Some(value), Some(ty), Some((_, change))) =
                        (value, value_field.message, in_entry.changes().next())
                    {
                        let outcome = self.one_of_many(ty, value, change, depth + 2);
                        outcome.map_err(|error| error.inside(Location::default().subscript(key)))?;
                    }
                }
                Way::Field(_) | Way::Cast(_) => {}
            }
        }
        Ok(())
    }

    fn one_of_many(&mut self, ty: TypeId, value: &mut Dynamic, change: Change<'_, '_>, depth: u32) -> Result<()> {
        let was_stub = Stub::of(value).is_some();
        self.message(ty, value, change, depth)?;
        if was_stub && self.store.is_crowded() {
            self.store.finish(self.store.def(ty), value);
        }
        Ok(())
    }

    /// Matches inside a match come first, since a visit may move or remove them.
    fn message(&mut self, ty: TypeId, value: &mut Dynamic, change: Change<'_, '_>, depth: u32) -> Result<()> {
        if change.has_below() {
            self.fields(ty, value, &change.below(), depth)?;
        }
        if change.is_marked() {
            self.store.schema().limits().check_depth(depth)?;
            (self.visit)(MessageMut { store: self.store, ty, value, depth })?;
        }
        Ok(())
    }
}

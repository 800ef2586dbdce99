//! A walk that plans a change wherever its visitor asks for one.

use std::fmt;
use std::ops::Deref;

use super::field_writer::{Destination, Extent};
use super::plan::{Action, Plan};
use super::resolve::{Planner, place_of, without_entry_value};
use super::to_value::{Outline, ToValue};
use crate::error::{Error, Result};
use crate::path::{Flow, Hop, Match};
use crate::view::{Document, View};

/// A value that [`Message::walk_mut`](crate::Message::walk_mut) has reached: a [`Match`] that can be replaced or
/// removed.
pub struct MatchMut<'w> {
    found: &'w Match<'w>,
    hops: &'w [Hop<'w>],
    root: View<'w>,
    root_depth: u32,
    /// The new value, or `None` to remove it.
    change: Option<Option<Document>>,
}

impl MatchMut<'_> {
    /// Replaces the value when the walk ends. The walk does not go into the old value, nor into the new.
    ///
    /// # Errors
    ///
    /// If `value` does not suit the field, or this is the outermost message.
    pub fn set(&mut self, value: impl ToValue) -> Result<()> {
        let (field, _) = place_of(self.found.field().map(|field| field.def), self.hops)?;
        if matches!(value.outline(), Outline::Absent) {
            self.change = Some(None);
            return Ok(());
        }
        let fields_on_the_way = self.hops.iter().filter(|hop| matches!(hop, Hop::Field(_))).count() as u32;
        let destination =
            Destination::new(self.root.field(field), Extent::One, self.root_depth + fields_on_the_way - 1);
        self.change = Some(Some(destination.check(&value)?));
        Ok(())
    }

    /// Unsets the field, or removes the element or entry, when the walk ends. Until then no index shifts.
    ///
    /// # Errors
    ///
    /// If this is the outermost message.
    pub fn clear(&mut self) -> Result<()> {
        self.set(None::<bool>)
    }
}

impl<'w> Deref for MatchMut<'w> {
    type Target = Match<'w>;

    fn deref(&self) -> &Match<'w> {
        self.found
    }
}

impl fmt::Debug for MatchMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.found.fmt(f)
    }
}

impl Planner<'_> {
    pub(crate) fn walk(self, visit: &mut dyn FnMut(&mut MatchMut<'_>) -> Result<Flow>) -> Result<Plan> {
        let mut plan = Plan::default();
        self.view.walk_with_hops::<Error>(&mut |found, hops| {
            let mut place = MatchMut { found, hops, root: self.view, root_depth: self.depth, change: None };
            let flow = visit(&mut place).map_err(|error| error.inside(found.location().clone()))?;
            match place.change {
                None => return Ok(flow),
                Some(None) => plan.add(without_entry_value(hops), Action::Clear),
                Some(Some(value)) => {
                    let id = plan.add_value(value);
                    plan.add(hops, Action::Set(id));
                }
            }
            Ok(if flow == Flow::Stop { Flow::Stop } else { Flow::Prune })
        })?;
        Ok(plan)
    }
}

//! Changes to messages. An edit is first resolved and checked into a [`Plan`], so it applies whole or not at all.

mod field_writer;
mod patch;
mod plan;
mod project;
mod rename;
mod resolve;
#[cfg(feature = "serde")]
mod serde_glance;
#[cfg(feature = "serde")]
mod serialize;
mod splice;
mod to_value;
mod value_kind;
mod walk_mut;

pub(crate) use field_writer::{Destination, Extent, FieldWriter};
pub(crate) use patch::Patch;
pub(crate) use plan::{Action, Change, Plan, Selection, Way};
pub(crate) use resolve::Planner;
#[cfg(feature = "serde")]
pub use serialize::Serialized;
pub(crate) use splice::splice_embedded;
pub(crate) use to_value::Outline;
pub use to_value::{Text, ToValue};
pub use walk_mut::MatchMut;

use crate::error::Result;
use crate::path::{Flow, Selector};
use crate::view::{Document, FromValue, View};

/// Edits rewrite only the messages on the way to what they address, and copy the rest, unknown fields included.
///
/// Each costs a pass over the document, and gives the number of places changed. They work as those of
/// [`Message`](crate::Message) do, which is the better form for many small edits.
impl Document {
    /// Sets every place that `path` names, creating what is missing on the way.
    ///
    /// # Errors
    ///
    /// As [`Message::set`](crate::Message::set), and if the result is past the size limit.
    ///
    /// ```
    /// # let ty = tfreflect::Schema::tensorflow().message("GraphDef")?;
    /// let mut graph = tfreflect::Document::parse_text(&ty, "node {} node {}")?;
    /// assert_eq!(graph.set("node[*].device", "/cpu:0")?, 2);
    /// assert_eq!(graph.clear("..device")?, 2);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn set(&mut self, path: impl Selector, value: impl ToValue) -> Result<usize> {
        self.apply(self.planner().set(&path, &value)?)
    }

    /// Replaces each value at `path` with what `change` makes of it.
    ///
    /// # Errors
    ///
    /// As [`Message::modify`](crate::Message::modify), and if the result is past the size limit.
    pub fn modify<T, U>(&mut self, path: impl Selector, change: impl FnMut(T) -> U) -> Result<usize>
    where
        T: for<'a> FromValue<'a>,
        U: ToValue,
    {
        self.apply(self.planner().modify(&path, change)?)
    }

    /// Like [`Document::modify`], for strings that `change` only borrows.
    ///
    /// # Errors
    ///
    /// As [`Document::modify`].
    pub fn modify_str<U: ToValue>(&mut self, path: impl Selector, mut change: impl FnMut(&str) -> U) -> Result<usize> {
        self.apply(self.planner().modify(&path, |text: &str| change(text))?)
    }

    /// Like [`Document::modify`], for messages that `change` only borrows.
    ///
    /// # Errors
    ///
    /// As [`Document::modify`].
    pub fn modify_view<U: ToValue>(
        &mut self,
        path: impl Selector,
        mut change: impl FnMut(View<'_>) -> U,
    ) -> Result<usize> {
        self.apply(self.planner().modify(&path, |view: View<'_>| change(view))?)
    }

    /// Appends to every list, or adds an entry to every map, that `path` names.
    ///
    /// # Errors
    ///
    /// As [`Message::push`](crate::Message::push), and if the result is past the size limit.
    pub fn push(&mut self, path: impl Selector, value: impl ToValue) -> Result<usize> {
        self.apply(self.planner().push(&path, &value)?)
    }

    /// Unsets the fields, and removes the elements and entries, that `path` matches.
    ///
    /// # Errors
    ///
    /// As [`Message::clear`](crate::Message::clear).
    pub fn clear(&mut self, path: impl Selector) -> Result<usize> {
        self.apply(self.planner().clear(&path)?)
    }

    /// Drops all but what `paths` match: see [`View::project`].
    ///
    /// # Errors
    ///
    /// As [`View::project`].
    pub fn keep(&mut self, paths: impl IntoIterator<Item: Selector>) -> Result<()> {
        *self = self.view().project(paths)?;
        Ok(())
    }

    /// Visits every value, and makes the changes that `visit` asks for.
    ///
    /// # Errors
    ///
    /// As [`Message::walk_mut`](crate::Message::walk_mut), and if the result is past the size limit.
    pub fn walk_mut(&mut self, mut visit: impl FnMut(&mut MatchMut<'_>) -> Result<Flow>) -> Result<usize> {
        self.apply(self.planner().walk(&mut visit)?)
    }

    pub(crate) fn planner(&self) -> Planner<'_> {
        Planner::new(self.view(), 0)
    }

    fn apply(&mut self, plan: Plan) -> Result<usize> {
        // Only a limit can refuse the new bytes, and then the old return.
        let old = self.as_bytes().clone();
        self.apply_for_good(plan).or_else(|error| self.reparse(old).and(Err(error)))
    }

    /// Applies a plan with no way back: after an error, the message may be lost. In return, the old bytes, the new ones
    /// and the index of a large message are never all in memory at once.
    pub(crate) fn apply_for_good(&mut self, plan: Plan) -> Result<usize> {
        let count = plan.count();
        if count == 0 {
            return Ok(0);
        }
        let old = self.as_bytes().clone();
        let mut patch = Patch::over(&old);
        splice::splice(self.view(), &plan.root(), 0, &mut patch)?;
        drop(plan);
        if old.len() >= Patch::LEAST_SOURCE {
            *self = self.blank_with_room();
        }
        let new = patch.finish();
        drop(old);
        self.reparse(new).map(|()| count)
    }
}

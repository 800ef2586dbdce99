//! Changes to messages. An edit is first resolved and checked into a [`Plan`], so it applies whole or not at all.

mod plan;
mod resolve;
mod splice;
mod to_value;

pub(crate) use plan::{Change, Plan, Selection, Way};
pub(crate) use resolve::{plan_clear, plan_modify, plan_push, plan_set};
pub(crate) use splice::splice_embedded;
pub use to_value::{Sink, Text, ToValue};

use crate::error::Result;
use crate::path::Selector;
use crate::view::{Document, FromValue};
use crate::wire::Writer;

/// Edits rewrite only the messages on the way to what they address, and copy the rest, unknown fields included.
///
/// Each costs a pass over the document, and gives the number of places changed. They work as those of
/// [`Message`](crate::Message) do, which is the better form for many small edits.
impl Document {
    /// Sets every place that `path` names, creating what is missing on the way.
    ///
    /// ```
    /// # let ty = tfreflect::Schema::tensorflow().message("GraphDef")?;
    /// let mut graph = tfreflect::Document::parse_text(&ty, "node {} node {}")?;
    /// assert_eq!(graph.set("node[*].device", "/cpu:0")?, 2);
    /// assert_eq!(graph.clear("..device")?, 2);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn set(&mut self, path: impl Selector, value: impl ToValue) -> Result<usize> {
        self.apply(plan_set(self.view(), &path, &value)?)
    }

    /// Replaces each value at `path` with what `change` makes of it.
    pub fn modify<T, U>(&mut self, path: impl Selector, change: impl FnMut(T) -> U) -> Result<usize>
    where
        T: for<'a> FromValue<'a>,
        U: ToValue,
    {
        self.apply(plan_modify(self.view(), &path, change)?)
    }

    /// Appends to every list, or adds an entry to every map, that `path` names.
    pub fn push(&mut self, path: impl Selector, value: impl ToValue) -> Result<usize> {
        self.apply(plan_push(self.view(), &path, &value)?)
    }

    /// Unsets the fields, and removes the elements and entries, that `path` matches.
    pub fn clear(&mut self, path: impl Selector) -> Result<usize> {
        self.apply(plan_clear(self.view(), &path)?)
    }

    fn apply(&mut self, plan: Plan) -> Result<usize> {
        let count = plan.count();
        if count == 0 {
            return Ok(0);
        }
        let mut out = Writer::with_capacity(self.as_bytes().len() + 64);
        splice::splice(self.view(), &plan.root(), 0, &mut out)?;
        drop(plan);
        // The new index takes the old one's memory. Only a limit can refuse the new bytes, and then the old return.
        let old = self.as_bytes().clone();
        self.reparse(out.finish()).or_else(|error| self.reparse(old).and(Err(error)))?;
        Ok(count)
    }
}

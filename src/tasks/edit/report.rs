//! What a script did.

use crate::schema::Kind;

/// What a [`Script`](super::Script) did, step by step. It has no steps if there was no record to tell the type from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EditReport {
    pub(super) steps: Vec<StepReport>,
}

impl EditReport {
    /// The places that all the steps changed.
    pub fn changes(&self) -> u64 {
        self.steps.iter().map(StepReport::changes).sum()
    }

    /// Each step, in order.
    pub fn steps(&self) -> &[StepReport] {
        &self.steps
    }
}

/// What one step did, in all messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StepReport {
    pub(super) label: String,
    pub(super) path: String,
    pub(super) changes: u64,
    pub(super) kinds: Vec<Kind>,
}

impl StepReport {
    /// What errors call the step: its verb, unless it has [a label](super::Script::with_label).
    pub fn label(&self) -> &str {
        &self.label
    }

    /// Its path, without the value.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// How many places it changed. 0 means that it matched nothing.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    /// If it wrote a feature in a stream, the kinds that the feature now has, in order of name. More than one is seldom
    /// meant.
    pub fn feature_kinds(&self) -> &[Kind] {
        &self.kinds
    }
}

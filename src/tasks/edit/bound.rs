//! A script that has been checked against a type.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use smallvec::SmallVec;

use super::report::{EditReport, StepReport};
use super::script::{Script, ScriptStep, Verb};
use crate::edit::{Patch, Plan, Planner, Text};
use crate::error::{Advice, Error, Result};
use crate::message::Message;
use crate::path::{BoundPath, FieldPath, Renaming};
use crate::schema::{Kind, MessageType};
use crate::text_document::{Change, TextDocument};
use crate::view::{Document, View};

/// The steps, and what they have done so far on any thread.
#[derive(Default)]
pub(super) struct BoundScript<'s> {
    steps: Vec<BoundStep<'s>>,
}

type Counts = SmallVec<[usize; 8]>;

struct BoundStep<'s> {
    step: &'s ScriptStep,
    path: BoundPath,
    value: &'s str,
    renaming: Option<Renaming>,
    changes: AtomicUsize,
    /// For a feature, the kinds that it has in the output. A record that lacked it gives it the kind of the value.
    kinds: Option<Mutex<Vec<Kind>>>,
}

impl<'s> BoundScript<'s> {
    pub(super) fn new(script: &'s Script, ty: &MessageType) -> Result<Self> {
        let error = match Self::bind(script, ty) {
            Err(error) if error.hint().is_none() => error,
            outcome => return outcome,
        };
        let mut namesakes = ty.namesakes().map(|def| ty.schema().message_type(def.id));
        Err(match namesakes.find(|other| Self::bind(script, other).is_ok()) {
            Some(other) => error.with_advice(Advice::TryType(other.to_string())),
            None => error,
        })
    }

    fn bind(script: &'s Script, ty: &MessageType) -> Result<Self> {
        let bind = |step: &'s ScriptStep| BoundStep::new(step, ty).map_err(|error| blame(step, error));
        Ok(BoundScript { steps: script.steps.iter().map(bind).collect::<Result<_>>()? })
    }

    /// Whether anything changed. After an error, the message may be lost.
    pub(super) fn apply(&self, document: &mut Document) -> Result<bool> {
        Self::apply_steps(&self.steps, document)
    }

    fn apply_steps(steps: &[BoundStep<'_>], document: &mut Document) -> Result<bool> {
        /// Each step on a `Document` is a pass over it. Past this many, one pass to a `Message` and one back cost less.
        const MAX_PASSES: usize = 8;
        let mut counts = Counts::new();
        while counts.len() < steps.len() {
            if steps.len() - counts.len() > MAX_PASSES {
                counts.extend(Self::apply_to_message(&steps[counts.len()..], document)?);
            }
            if let Some(bound) = steps.get(counts.len()) {
                let changed = bound.plan(document.view()).and_then(|plan| document.apply_for_good(plan));
                counts.push(changed.map_err(|error| blame(bound.step, error))?);
            }
        }
        for (bound, &count) in steps.iter().zip(&counts) {
            bound.changes.fetch_add(count, Ordering::Relaxed);
        }
        Ok(counts.iter().any(|&count| count > 0))
    }

    /// The changes of the first steps. It stops before one that fails, that only a `Document` can take, or that would
    /// open so much of a `Message` that a pass is cheaper.
    fn apply_to_message(steps: &[BoundStep<'_>], document: &mut Document) -> Result<Counts> {
        const MAX_PLACES: usize = 1000;
        let old = document.as_bytes().clone();
        // The index moves, since a copy of it would be larger than the bytes.
        let empty = document.blank_with_room();
        let mut counts = Counts::new();
        let Ok(mut message) = Message::try_from(std::mem::replace(document, empty)) else {
            return document.reparse(old).map(|()| counts);
        };
        let mut places = 0;
        for bound in steps {
            let Some(plan) = bound.plan(message.view()).ok().filter(|plan| places + plan.count() <= MAX_PLACES) else {
                break;
            };
            let Ok(count) = message.as_cursor().apply(plan) else { break };
            places += count;
            counts.push(count);
        }
        if places == 0 {
            drop(message);
            return document.reparse(old).map(|()| counts);
        }
        let mut patch = Patch::over(&old);
        message.view().write_fields(&mut patch);
        drop(message);
        let new = patch.finish();
        drop(old);
        document.reparse(new).map(|()| counts)
    }

    /// Like [`BoundScript::apply`], with the text brought along after each run of sets or pushes, and after each
    /// clear, which shifts what the next one counts.
    pub(super) fn apply_to_text(&self, text: &mut TextDocument) -> Result<()> {
        for run in self.steps.chunk_by(|first, next| first.step.verb == next.step.verb && next.step.verb != Verb::Clear)
        {
            let first = &run[0];
            let change = match first.step.verb {
                Verb::Set => Change::Set,
                Verb::Push => Change::Push,
                Verb::Rename => Change::Unknown,
                Verb::Clear => {
                    let count = text.clear(&first.path).map_err(|error| blame(first.step, error))?;
                    first.changes.fetch_add(count, Ordering::Relaxed);
                    continue;
                }
            };
            text.edit(change, run.iter().map(|bound| &bound.path), |document| Self::apply_steps(run, document))?;
        }
        Ok(())
    }

    /// Looks at a record of the output, edited or not.
    pub(super) fn note_kinds(&self, record: View<'_>) -> Result<()> {
        for bound in &self.steps {
            let Some(kinds) = &bound.kinds else { continue };
            for kind in bound.path.select(record)?.iter().filter_map(|hit| Some(hit.field()?.kind())) {
                let mut kinds = kinds.lock().unwrap_or_else(PoisonError::into_inner);
                if !kinds.contains(&kind) {
                    kinds.push(kind);
                }
            }
        }
        Ok(())
    }

    /// So far.
    pub(super) fn changes(&self) -> usize {
        self.steps.iter().map(|bound| bound.changes.load(Ordering::Relaxed)).sum()
    }

    pub(super) fn into_report(self) -> EditReport {
        EditReport { steps: self.steps.into_iter().map(BoundStep::into_report).collect() }
    }
}

impl<'s> BoundStep<'s> {
    fn new(step: &'s ScriptStep, ty: &MessageType) -> Result<Self> {
        let (path, value) = match step.verb {
            Verb::Clear => (FieldPath::parse(&step.text)?, ""),
            Verb::Set | Verb::Push | Verb::Rename => FieldPath::parse_assignment(&step.text)?,
        };
        let mut renaming = None;
        if step.verb == Verb::Rename {
            renaming = Some(Renaming::new(ty, &path, &FieldPath::parse(value.trim())?)?);
        }
        let makes_feature = matches!(step.verb, Verb::Set | Verb::Push) && step.text.trim_start().starts_with('@');
        let kinds = makes_feature.then(Mutex::default);
        Ok(BoundStep { step, path: path.bind(ty)?, value, renaming, changes: AtomicUsize::new(0), kinds })
    }

    fn plan(&self, message: View<'_>) -> Result<Plan> {
        let planner = Planner::new(message, 0);
        match self.step.verb {
            Verb::Set => planner.set(&self.path, &Text(self.value)),
            Verb::Push => planner.push(&self.path, &Text(self.value)),
            Verb::Clear => planner.clear(&self.path),
            Verb::Rename => self.renaming.as_ref().map_or(Ok(Plan::default()), |renaming| planner.rename(renaming)),
        }
    }

    fn into_report(self) -> StepReport {
        let mut kinds = self.kinds.unwrap_or_default().into_inner().unwrap_or_else(PoisonError::into_inner);
        // Threads met them in any order.
        kinds.sort_by_key(Kind::to_string);
        StepReport {
            label: self.step.label.clone(),
            path: self.path.to_string(),
            changes: self.changes.into_inner() as u64,
            kinds,
        }
    }
}

fn blame(step: &ScriptStep, error: Error) -> Error {
    error.in_text_called(Some(&step.label))
}

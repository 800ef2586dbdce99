//! A script that has been checked against a type.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use super::report::{EditReport, StepReport};
use super::script::{Script, ScriptStep, Verb};
use crate::edit::Text;
use crate::error::{Error, Result};
use crate::path::{BoundPath, FieldPath};
use crate::schema::{Kind, MessageType};
use crate::view::{Document, View};

/// The steps, and what they have done so far on any thread.
#[derive(Default)]
pub(super) struct BoundScript<'s> {
    steps: Vec<BoundStep<'s>>,
}

struct BoundStep<'s> {
    step: &'s ScriptStep,
    path: BoundPath,
    value: &'s str,
    changes: AtomicUsize,
    /// For a feature, the kinds that it has in the output. A record that lacked it gives it the kind of the value.
    kinds: Option<Mutex<Vec<Kind>>>,
}

impl<'s> BoundScript<'s> {
    pub(super) fn new(script: &'s Script, ty: &MessageType) -> Result<Self> {
        let bind = |step: &'s ScriptStep| BoundStep::new(step, ty).map_err(|error| blame(step, error));
        Ok(BoundScript { steps: script.steps.iter().map(bind).collect::<Result<_>>()? })
    }

    /// Whether anything changed. After an error, the earlier steps stand.
    pub(super) fn apply(&self, document: &mut Document) -> Result<bool> {
        let mut is_changed = false;
        for bound in &self.steps {
            let changes = match bound.step.verb {
                Verb::Set => document.set(&bound.path, Text(bound.value)),
                Verb::Push => document.push(&bound.path, Text(bound.value)),
                Verb::Clear => document.clear(&bound.path),
            };
            let changes = changes.map_err(|error| blame(bound.step, error))?;
            bound.changes.fetch_add(changes, Ordering::Relaxed);
            is_changed |= changes > 0;
        }
        Ok(is_changed)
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

    pub(super) fn has_changed_anything(&self) -> bool {
        self.steps.iter().any(|bound| bound.changes.load(Ordering::Relaxed) > 0)
    }

    pub(super) fn into_report(self) -> EditReport {
        EditReport { steps: self.steps.into_iter().map(BoundStep::into_report).collect() }
    }
}

impl<'s> BoundStep<'s> {
    fn new(step: &'s ScriptStep, ty: &MessageType) -> Result<Self> {
        let (path, value) = match step.verb {
            Verb::Clear => (FieldPath::parse(&step.text)?, ""),
            Verb::Set | Verb::Push => FieldPath::parse_assignment(&step.text)?,
        };
        let makes_feature = step.verb != Verb::Clear && step.text.trim_start().starts_with('@');
        let kinds = makes_feature.then(Mutex::default);
        Ok(BoundStep { step, path: path.bind(ty)?, value, changes: AtomicUsize::new(0), kinds })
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

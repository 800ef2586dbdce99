//! The steps of an edit, as text.

use crate::error::Result;
use crate::format::Format;
use crate::input::Query;
use crate::output::{Destination, OutputOptions};
use crate::schema::MessageType;
use crate::view::Document;

use super::bound::BoundScript;
use super::report::EditReport;

/// Sets, pushes, clears and renamings, to be applied in order to each message. Nothing is checked until the type is known.
///
/// ```
/// use tfreflect::tasks::Script;
/// use tfreflect::{Document, Schema};
///
/// let ty = Schema::tensorflow().message("GraphDef")?;
/// let mut graph = Document::parse_text(&ty, "node { name: 'x' device: '/gpu:0' }")?;
/// let report = Script::new().clear("node[*].device").set("versions.producer=27").apply(&mut graph)?;
/// assert_eq!(report.changes(), 2);
/// assert_eq!(graph.view().get::<i32>("versions.producer")?, 27);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Script {
    pub(super) steps: Vec<ScriptStep>,
}

#[derive(Clone, Debug)]
pub(super) struct ScriptStep {
    pub(super) verb: Verb,
    pub(super) label: String,
    pub(super) text: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verb {
    Set,
    Push,
    Clear,
    Rename,
}

impl Script {
    /// No steps yet.
    pub fn new() -> Self {
        Script::default()
    }

    /// Adds a step that sets every place that a path names. `assignment` is `PATH=VALUE`, with the value in text
    /// format.
    #[must_use]
    pub fn set(self, assignment: impl Into<String>) -> Self {
        self.with_step(Verb::Set, "set", assignment.into())
    }

    /// Adds a step that appends to every list or map that a path names. `assignment` is `PATH=VALUE`.
    #[must_use]
    pub fn push(self, assignment: impl Into<String>) -> Self {
        self.with_step(Verb::Push, "push", assignment.into())
    }

    /// Adds a step that unsets or removes all that `path` matches.
    #[must_use]
    pub fn clear(self, path: impl Into<String>) -> Self {
        self.with_step(Verb::Clear, "clear", path.into())
    }

    /// Adds a step that renames a feature or a map's key, as [`Document::rename`] does. `assignment` is `FROM=TO`, such as
    /// `@label=@class`.
    #[must_use]
    pub fn rename(self, assignment: impl Into<String>) -> Self {
        self.with_step(Verb::Rename, "rename", assignment.into())
    }

    /// Sets what the report, and errors that point into its text, call the last step: by default `set`, `push`,
    /// `clear` or `rename`.
    #[must_use]
    pub fn with_label(mut self, label: impl Into<String>) -> Self {
        if let Some(step) = self.steps.last_mut() {
            step.label = label.into();
        }
        self
    }

    fn with_step(mut self, verb: Verb, label: &str, text: String) -> Self {
        self.steps.push(ScriptStep { verb, label: label.to_owned(), text });
        self
    }

    /// Applies all the steps to `document`, or none. Each of up to eight steps is a pass over the bytes. More share their
    /// passes, unless they change over a thousand places.
    ///
    /// # Errors
    ///
    /// Fails if a step does not parse, if its path does not suit the type, or if its value does not suit a field.
    pub fn apply(&self, document: &mut Document) -> Result<EditReport> {
        let bound = BoundScript::new(self, &document.message_type())?;
        let mut edited = document.clone();
        bound.apply(&mut edited)?;
        *document = edited;
        Ok(bound.into_report())
    }

    /// Applies the steps to an empty message of type `ty`, and writes that, as text format unless the destination says
    /// otherwise. The query only gets the remarks.
    ///
    /// # Errors
    ///
    /// Fails as [`Script::apply`] and [`Destination::create`] do, and if the destination's format holds no messages.
    pub fn build(&self, ty: &MessageType, query: &Query, destination: Destination<'_>) -> Result<EditReport> {
        let mut document = Document::new(ty);
        let report = self.apply(&mut document)?;
        let options = destination.message_options(OutputOptions::new(Format::Text))?;
        let mut out = destination.create_for(&options, &[], query)?;
        let remarks = options.write(document.view(), &mut out)?;
        out.finish()?;
        query.say_all(remarks);
        Ok(report)
    }
}

//! Paths: lenses at run time. Text is parsed to steps, steps are bound to a type, and bound steps select values.

mod bind;
mod compare;
mod parse;
mod program;
mod read;
mod select;
mod selector;
mod syntax;
mod trail;
mod walk;

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use once_cell::sync::OnceCell;

pub(crate) use program::OwnedKey;
pub use read::Match;
pub(crate) use select::{Mode, Target};
pub use selector::Selector;
pub(crate) use trail::Hop;

use crate::error::{Error, Result};
use crate::schema::MessageType;
use crate::view::View;
use program::{Condition, Program};
use syntax::{Expression, Step};

/// A path into a message, such as `node[op == "Const"].attr["value"].tensor`.
///
/// It is parsed once and works on any type that has its fields. It is checked against the type before it touches
/// data, so a typo is an error and never an empty result. `docs/paths.md` describes the language.
///
/// ```
/// use tfreflect::{Document, FieldPath, Schema};
///
/// let ty = Schema::tensorflow().message("GraphDef")?;
/// let graph = Document::parse_text(&ty, r#"node { name: "x" op: "Const" } node { name: "y" op: "Neg" }"#)?;
/// let hits = FieldPath::parse(r#"node[op == "Neg"].name"#)?.select(graph.view())?;
/// assert_eq!(hits[0].location().as_str(), "node[1].name");
/// assert_eq!(hits[0].value().to::<&str>()?, "y");
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone)]
pub struct FieldPath {
    text: Arc<str>,
    steps: Arc<[Step]>,
    /// Most paths only ever meet one type.
    first_binding: OnceCell<BoundPath>,
}

impl FieldPath {
    /// Parses a path. An error has a caret under the place.
    pub fn parse(text: &str) -> Result<Self> {
        let text: Arc<str> = text.into();
        Ok(FieldPath { steps: parse::path(&text)?.into(), text, first_binding: OnceCell::new() })
    }

    /// Parses the path at the start of `PATH=VALUE`, and gives the text after the `=`.
    pub fn parse_assignment(text: &str) -> Result<(Self, &str)> {
        let equals = parse::assignment(&text.into())?;
        Ok((FieldPath::parse(text[..equals].trim())?, &text[equals + 1..]))
    }

    /// This path, and then `inner` from wherever it leads.
    #[must_use]
    pub fn join(&self, inner: &FieldPath) -> FieldPath {
        let text = match (self.steps.is_empty(), inner.text.trim()) {
            _ if inner.steps.is_empty() => self.text.to_string(),
            (true, inner) => inner.to_owned(),
            (false, inner) if inner.starts_with(['[', '.']) => format!("{}{inner}", self.text.trim()),
            (false, inner) => format!("{}.{inner}", self.text.trim()),
        };
        let steps = self.steps.iter().chain(&*inner.steps).cloned().collect();
        FieldPath { text: text.into(), steps, first_binding: OnceCell::new() }
    }

    /// Checks the path against a type, and resolves its names once for use in a hot loop.
    pub fn bind(&self, ty: &MessageType) -> Result<BoundPath> {
        let (program, start) = bind::path(ty, &self.steps)?;
        Ok(BoundPath(Arc::new(Binding { text: self.text.clone(), ty: ty.clone(), program, start })))
    }

    /// Everything that the path matches, with locations.
    pub fn select<'a>(&self, view: View<'a>) -> Result<Vec<Match<'a>>> {
        read::matches(view, self)
    }
}

impl FromStr for FieldPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        FieldPath::parse(text)
    }
}

/// A [`FieldPath`] bound to one type. Reading a scalar through it allocates nothing.
#[derive(Clone)]
pub struct BoundPath(Arc<Binding>);

struct Binding {
    text: Arc<str>,
    ty: MessageType,
    program: Program,
    start: program::OpId,
}

impl BoundPath {
    /// The type that it is bound to.
    pub fn message_type(&self) -> &MessageType {
        &self.0.ty
    }

    /// Whether it names one place, whatever the data: it has only names, indexes, keys and `.as(Type)`.
    pub fn is_single(&self) -> bool {
        self.0.program.is_single
    }

    /// Everything that the path matches, with locations.
    pub fn select<'a>(&self, view: View<'a>) -> Result<Vec<Match<'a>>> {
        read::matches(view, self)
    }
}

/// A condition on a message, such as `op == "Const" && !device`: what stands between a filter's brackets.
///
/// ```
/// use tfreflect::{Document, Predicate, Schema};
///
/// let ty = Schema::tensorflow().message("NodeDef")?;
/// let saves = Predicate::parse(r#"name =~ "^save/""#)?.bind(&ty)?;
/// assert!(saves.matches(Document::parse_text(&ty, r#"name: "save/Const""#)?.view())?);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone)]
pub struct Predicate {
    text: Arc<str>,
    expression: Expression,
}

impl Predicate {
    /// Parses a predicate. An error has a caret under the place.
    pub fn parse(text: &str) -> Result<Self> {
        let text: Arc<str> = text.into();
        Ok(Predicate { expression: parse::predicate(&text)?, text })
    }

    /// Checks the predicate against a type.
    pub fn bind(&self, ty: &MessageType) -> Result<BoundPredicate> {
        let (program, condition) = bind::predicate(ty, &self.expression)?;
        Ok(BoundPredicate { text: self.text.clone(), ty: ty.clone(), bound: Arc::new((program, condition)) })
    }
}

impl FromStr for Predicate {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Predicate::parse(text)
    }
}

/// A [`Predicate`] bound to one type.
#[derive(Clone)]
pub struct BoundPredicate {
    text: Arc<str>,
    ty: MessageType,
    bound: Arc<(Program, Condition)>,
}

impl BoundPredicate {
    /// Whether the predicate holds for a message of its type.
    pub fn matches(&self, view: View<'_>) -> Result<bool> {
        selector::check_type(&self.text, &self.ty, view)?;
        select::holds(&self.bound.0.ops, &self.bound.1, view)
    }
}

macro_rules! shown_as_text {
    ($($ty:ty: $($text:tt).+),*) => {$(
        impl fmt::Display for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.$($text).+)
            }
        }

        impl fmt::Debug for $ty {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_tuple(stringify!($ty)).field(&self.$($text).+).finish()
            }
        }
    )*};
}

shown_as_text!(FieldPath: text, BoundPath: 0 .text, Predicate: text, BoundPredicate: text);

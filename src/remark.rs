//! What a reader or a writer that succeeded still has to say.

use std::{fmt, slice, vec};

use foldhash::HashMap;

use crate::error::{Advice, Error, Inert};
use crate::location::Location;

/// Something that was skipped on the way in, or that the output format could not carry.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Remark {
    kind: RemarkKind,
    text: String,
    advice: Option<Advice>,
    location: Location,
    count: u64,
}

/// What a [`Remark`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RemarkKind {
    /// A part of the input was left out.
    Skipped,
    /// Reading the output back would not give the same data.
    Lost,
    /// Nothing is lost, but the data may not be what was meant.
    Doubt,
}

impl Remark {
    /// A remark about the whole input that has come up once, for [`Remarks::push`].
    pub fn new(kind: RemarkKind, text: impl Into<String>) -> Self {
        Remark { kind, text: text.into(), advice: None, location: Location::default(), count: 1 }
    }

    /// An error that the work went on after. Advice that a front end may reword stays a value.
    pub(crate) fn of_error(kind: RemarkKind, context: &str, error: Error) -> Self {
        match error.advice().cloned() {
            None | Some(Advice::Text(_)) => Remark::new(kind, format!("{context}{error}")),
            Some(advice) => Remark::new(kind, format!("{context}{}", error.without_advice())).with_advice(advice),
        }
    }

    /// Puts `context` in front of the text, and keeps all the rest.
    pub(crate) fn prefixed(mut self, context: &str) -> Self {
        self.text.insert_str(0, context);
        self
    }

    /// Says what to try, in place of any earlier advice.
    #[must_use]
    pub fn with_advice(mut self, advice: Advice) -> Self {
        self.advice = Some(advice);
        self
    }

    /// What it is about.
    pub fn kind(&self) -> RemarkKind {
        self.kind
    }

    /// What happened, without the place or the advice.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What to try, as a value that a front end can word for itself.
    pub fn advice(&self) -> Option<&Advice> {
        self.advice.as_ref()
    }

    /// Where it first happened.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// How often it happened.
    pub fn count(&self) -> u64 {
        self.count
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", Inert(&self.text))?;
        if let Some(advice) = &self.advice {
            write!(f, "; {}", Inert(&advice.to_string()))?;
        }
        match (self.count, self.location.is_root()) {
            (1, true) => Ok(()),
            (1, false) => write!(f, " (at {})", self.location),
            (count, true) => write!(f, " ({count} times)"),
            (count, false) => write!(f, " ({count} times, first at {})", self.location),
        }
    }
}

/// [`Remark`]s in the order that they first came up. Repeats are counted, so any input gives a short list.
///
/// ```
/// use tfreflect::{Document, RemarkKind, Schema, json};
///
/// let with_unknown_field = Document::parse(&Schema::tensorflow().message("NodeDef")?, &b"\xa0\x06\x01"[..])?;
/// let remarks = json::PrintOptions::new().write(with_unknown_field.view(), std::io::sink())?;
/// assert_eq!(remarks.iter().map(|remark| remark.kind()).collect::<Vec<_>>(), [RemarkKind::Lost]);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use = "remarks tell of what was skipped or lost"]
pub struct Remarks {
    list: Vec<Remark>,
    by_text: Option<HashMap<String, usize>>,
}

impl Remarks {
    /// Past this many different remarks, the rest are counted as one.
    const DISTINCT: usize = 1000;

    /// None yet.
    pub fn new() -> Self {
        Remarks::default()
    }

    /// The number of different remarks.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// Whether there is nothing to say.
    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// Each different remark.
    pub fn iter(&self) -> slice::Iter<'_, Remark> {
        self.list.iter()
    }

    /// Adds the remarks of a later step or record.
    pub fn append(&mut self, other: Remarks) {
        for remark in other.list {
            self.push(remark);
        }
    }

    /// Adds a remark, or counts it if one with the same text is there.
    ///
    /// ```
    /// use tfreflect::{Advice, Remark, RemarkKind, Remarks};
    ///
    /// let mut remarks = Remarks::new();
    /// for _ in 0..2 {
    ///     remarks.push(Remark::new(RemarkKind::Doubt, "a label is -1").with_advice(Advice::Text("drop it".into())));
    /// }
    /// let lines: Vec<String> = remarks.iter().map(Remark::to_string).collect();
    /// assert_eq!(lines, ["a label is -1; drop it (2 times)"]);
    /// ```
    pub fn push(&mut self, remark: Remark) {
        self.count(remark);
    }

    /// Like [`Remarks::push`], for a remark about a place. `location` is called only the first time that `text` comes up.
    pub(crate) fn note(&mut self, kind: RemarkKind, text: impl Into<String>, location: impl FnOnce() -> Location) {
        if let Some(first) = self.count(Remark::new(kind, text)) {
            first.location = location();
        }
    }

    /// The number of different remarks, to pass to [`Remarks::relocate`] later.
    #[inline]
    pub(crate) fn mark(&self) -> usize {
        self.list.len()
    }

    /// Rewrites the locations of those new since `mark`: a recursive walk calls it on its way out, and so keeps no trail.
    #[inline]
    pub(crate) fn relocate(&mut self, mark: usize, outer: impl Fn(&Location) -> Location) {
        for remark in self.list.iter_mut().skip(mark) {
            remark.location = outer(&remark.location);
        }
    }

    /// Gives the remark back if it is the first with its text.
    fn count(&mut self, mut remark: Remark) -> Option<&mut Remark> {
        let by_text = self.by_text.get_or_insert_default();
        if self.list.len() >= Self::DISTINCT && !by_text.contains_key(&remark.text) {
            remark.text = "more of the kind, too many to list".to_owned();
            remark.advice = None;
        }
        if let Some(&at) = by_text.get(&remark.text) {
            self.list[at].count += remark.count;
            return None;
        }
        by_text.insert(remark.text.clone(), self.list.len());
        self.list.push(remark);
        self.list.last_mut()
    }
}

impl IntoIterator for Remarks {
    type Item = Remark;
    type IntoIter = vec::IntoIter<Remark>;

    fn into_iter(self) -> Self::IntoIter {
        self.list.into_iter()
    }
}

impl<'a> IntoIterator for &'a Remarks {
    type Item = &'a Remark;
    type IntoIter = slice::Iter<'a, Remark>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

//! Differences between two messages, by content.

mod align;
mod differ;
mod ignored;

use std::fmt;

use crate::error::{Error, Result};
use crate::location::Location;
use crate::path::FieldPath;
use crate::schema::Field;
use crate::view::{Value, View};
pub(crate) use align::align_digests;
use differ::Differ;
use ignored::Ignored;

/// How to compare two messages of one type.
///
/// Map order and encoding never count. Repeated messages are matched by `name` or `signature.name` where every element
/// has its own; other lists are aligned, so that one insertion is one difference. An `Any` is compared by what it
/// holds.
///
/// ```
/// use tfreflect::{Document, Schema, diff};
///
/// let ty = Schema::tensorflow().message("GraphDef")?;
/// let old = Document::parse_text(&ty, r#"node { name: "x" op: "Add" }"#)?;
/// let new = Document::parse_text(&ty, r#"node { name: "x" op: "Sub" }"#)?;
/// let differences = diff::CompareOptions::new().compare(old.view(), new.view())?;
/// assert_eq!(differences[0].to_string(), r#"~ node[name == "x"].op: "Add" -> "Sub""#);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct CompareOptions {
    ignored: Vec<FieldPath>,
    tolerance: f64,
    meaning: Option<&'static dyn Meaning>,
}

/// What a layer above knows about some types.
pub(crate) trait Meaning: Sync {
    /// `Some` takes the place of comparing field by field: how the two differ, if they do.
    fn compare(&self, old: View<'_>, new: View<'_>, tolerance: f64) -> Option<Option<String>>;

    /// If a list is a set, the name of the field that tells its messages apart.
    fn set_key(&self, list: Field<'_>) -> Option<&'static str>;

    /// The full name of the type that a bytes field holds.
    fn embedded_type(&self, field: Field<'_>) -> Option<&'static str>;
}

impl CompareOptions {
    /// Every difference counts, and floats must have the same bits.
    pub fn new() -> Self {
        CompareOptions::default()
    }

    /// Leaves out whatever `path` matches in either message. Each call adds a path.
    #[must_use]
    pub fn with_ignored(mut self, path: FieldPath) -> Self {
        self.ignored.push(path);
        self
    }

    /// Lets floats differ by this much. Above zero, all NaNs are equal too.
    #[must_use]
    pub fn with_tolerance(mut self, absolute: f64) -> Self {
        self.tolerance = absolute;
        self
    }

    pub(crate) fn tolerance(&self) -> f64 {
        self.tolerance
    }

    pub(crate) fn ignores_paths(&self) -> bool {
        !self.ignored.is_empty()
    }

    pub(crate) fn with_meaning(mut self, meaning: &'static dyn Meaning) -> Self {
        self.meaning = Some(meaning);
        self
    }

    /// The differences from `old` to `new`, which must be of one type of one schema.
    ///
    /// It takes time in proportion to the size, times the depth of the differences. Aligning a list whose elements have
    /// no names is quadratic at worst, so after two seconds it settles for a longer list of differences.
    ///
    /// ```
    /// use tfreflect::diff::CompareOptions;
    /// use tfreflect::{Document, FieldPath, Schema};
    ///
    /// let ty = Schema::tensorflow().message("Event")?;
    /// let old = Document::parse_text(&ty, "wall_time: 1.5 step: 1")?;
    /// let new = Document::parse_text(&ty, "wall_time: 9.5 step: 2")?;
    /// let options = CompareOptions::new().with_ignored(FieldPath::parse("wall_time")?);
    /// let differences = options.compare(old.view(), new.view())?;
    /// assert_eq!(differences.len(), 1);
    /// assert_eq!(differences[0].location().as_str(), "step");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::Mismatch`](crate::ErrorKind::Mismatch) if the types or the schemas differ. It also fails
    /// if an ignored path does not suit the type, or reads bytes as a message that they are not.
    pub fn compare<'a>(&self, old: View<'a>, new: View<'a>) -> Result<Vec<Difference<'a>>> {
        let old_name = &old.def().full_name;
        let new_name = &new.def().full_name;
        if old_name != new_name {
            return Err(Error::mismatch(format!("a {old_name} cannot be compared with a {new_name}")));
        }
        if !old.schema().shares_types_with(new.schema()) {
            return Err(Error::mismatch("the two messages are of different schemas").with_hint("parse both with one"));
        }
        let ignored_in_old = Ignored::new(old, &self.ignored)?;
        let ignored_in_new = Ignored::new(new, &self.ignored)?;
        Ok(Differ::run(self, (old, &ignored_in_old), (new, &ignored_in_new)))
    }
}

impl fmt::Debug for CompareOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CompareOptions")
            .field("ignored", &self.ignored)
            .field("tolerance", &self.tolerance)
            .finish_non_exhaustive()
    }
}

/// One place where two messages differ. It displays as one line that starts with `+`, `-` or `~`.
#[derive(Clone, Debug)]
pub struct Difference<'a> {
    location: Location,
    old: Option<Value<'a>>,
    new: Option<Value<'a>>,
    detail: Option<String>,
}

impl<'a> Difference<'a> {
    /// Where. An index counts in the old message, but that of an added element in the new.
    pub fn location(&self) -> &Location {
        &self.location
    }

    /// The old value, unless this was added or the detail says it all.
    pub fn old_value(&self) -> Option<Value<'a>> {
        self.old
    }

    /// The new value, unless this was removed or the detail says it all.
    pub fn new_value(&self) -> Option<Value<'a>> {
        self.new
    }

    /// The difference in words, where two values would not show it: an order, unknown fields, a tensor's elements.
    pub fn detail(&self) -> Option<&str> {
        self.detail.as_deref()
    }
}

impl fmt::Display for Difference<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.detail, self.old, self.new) {
            (None, Some(old), Some(new)) => write!(f, "~ {}: {old} -> {new}", self.location),
            (None, Some(old), None) => write!(f, "- {}: {old}", self.location),
            (None, None, Some(new)) => write!(f, "+ {}: {new}", self.location),
            (detail, ..) => write!(f, "~ {}: {}", self.location, detail.as_deref().unwrap_or_default()),
        }
    }
}

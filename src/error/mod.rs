//! The one error type.

mod advice;
mod display;
mod excerpt;
mod hint;
mod inert;
mod kept_wording;
mod kind;
mod suggest;

use std::io;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use advice::Advice;
use excerpt::Excerpt;
use hint::Hint;
pub(crate) use inert::Inert;
pub use inert::{inert_line, inert_text};
pub use kind::{ErrorKind, Limit};
pub(crate) use suggest::{named, nearest};

use crate::location::Location;

/// The result of anything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and what to try.
///
/// `Display` gives all of it: the file, the line and column or the record, byte offset and path, then the reason and
/// the [`Advice`]. Errors in text and in paths also show the line, with a caret under the place. An error that began
/// in the operating system or in another crate keeps that one as its [`source`](std::error::Error::source).
///
/// ```
/// use tfreflect::{Document, ErrorKind, Schema};
///
/// let error = Document::parse_text(&Schema::tensorflow().message("GraphDef")?, "node { nmae: 'x' }").unwrap_err();
/// assert_eq!((error.kind(), error.line_column()), (ErrorKind::NotFound, Some((1, 8))));
/// assert_eq!((error.location().as_str(), error.hint()), ("node[0]", Some("did you mean `name`?")));
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    reason: String,
    hint: Hint,
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
    file: Option<PathBuf>,
    record: Option<u64>,
    offset: Option<u64>,
    location: Location,
    excerpt: Option<Excerpt>,
}

impl Error {
    /// An error with a cause and a reason, for callbacks that return this crate's [`Result`].
    #[cold]
    pub fn new(kind: ErrorKind, reason: impl Into<String>) -> Self {
        Error(Box::new(Details {
            kind,
            reason: reason.into(),
            hint: Hint::default(),
            source: None,
            file: None,
            record: None,
            offset: None,
            location: Location::default(),
            excerpt: None,
        }))
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Whether the data itself is corrupt or cut off, as against unreadable, unsuitable or too large.
    pub fn is_damage(&self) -> bool {
        matches!(self.kind(), ErrorKind::Malformed | ErrorKind::Truncated)
    }

    /// What was found, without the place or the hint.
    pub fn reason(&self) -> &str {
        &self.0.reason
    }

    /// What to try, as a value that a front end can word for itself.
    ///
    /// After a failed look-up of a type, the first call loads the other built-in releases, to say which has it. So do
    /// [`Error::hint`] and `Display`.
    pub fn advice(&self) -> Option<&Advice> {
        self.0.hint.advice()
    }

    /// What to try, in words.
    ///
    /// These are the words of [`Error::advice`], but for four cases that name the command's flag, since programs match
    /// them: the depth limit, [`Advice::UseRelease`], [`Advice::TryType`] and [`Advice::SkipNumberedFields`].
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.text()
    }

    /// The operating system's code for the failure (`errno`), if one is among the error's sources.
    ///
    /// ```
    /// let error = tfreflect::input::open("no/such/file.pb").unwrap_err();
    /// assert_eq!(error.raw_os_error(), std::fs::File::open("no/such/file.pb").unwrap_err().raw_os_error());
    /// ```
    pub fn raw_os_error(&self) -> Option<i32> {
        let mut sources = std::iter::successors(std::error::Error::source(self), |source| source.source());
        sources.find_map(|source| source.downcast_ref::<io::Error>()?.raw_os_error())
    }

    /// The file that was being read or written.
    pub fn file(&self) -> Option<&Path> {
        self.0.file.as_deref()
    }

    /// The record's number in its file, from 0.
    pub fn record(&self) -> Option<u64> {
        self.0.record
    }

    /// The byte offset in binary input, after decompression.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// The line and column in text input or in a path, both from 1.
    pub fn line_column(&self) -> Option<(u64, u64)> {
        self.0.excerpt.as_ref().map(|excerpt| (excerpt.line, excerpt.column))
    }

    /// The place in the message.
    pub fn location(&self) -> &Location {
        &self.0.location
    }

    /// Says what to try, in place of any earlier advice.
    #[must_use]
    pub fn with_advice(mut self, advice: Advice) -> Self {
        self.0.hint = Hint::new(advice);
        self
    }

    /// Says what to try in plain words, as [`Advice::Text`], in place of any earlier advice.
    #[must_use]
    pub fn with_hint(self, hint: impl Into<String>) -> Self {
        self.with_advice(Advice::Text(hint.into()))
    }

    /// Keeps the error that caused this one, for [`source`](std::error::Error::source). `Display` does not show it.
    #[must_use]
    pub fn with_source(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.0.source = Some(Arc::new(source));
        self
    }

    /// Names the file, unless one is named already.
    #[must_use]
    pub fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        self.0.file.get_or_insert_with(|| file.as_ref().to_owned());
        self
    }

    /// If its file is inside `staging`, names that as it is to be called inside `target`.
    pub(crate) fn unstaged(mut self, staging: &Path, target: &Path) -> Self {
        if let Some(inner) = self.0.file.as_ref().and_then(|file| file.strip_prefix(staging).ok()) {
            self.0.file = Some(target.join(inner));
        }
        self
    }

    #[cold]
    pub(crate) fn malformed(reason: impl Into<String>) -> Self {
        Error::new(ErrorKind::Malformed, reason)
    }

    #[cold]
    pub(crate) fn mismatch(reason: impl Into<String>) -> Self {
        Error::new(ErrorKind::Mismatch, reason)
    }

    #[cold]
    pub(crate) fn not_found(reason: impl Into<String>) -> Self {
        Error::new(ErrorKind::NotFound, reason)
    }

    #[cold]
    pub(crate) fn unsupported(reason: impl Into<String>) -> Self {
        Error::new(ErrorKind::Unsupported, reason)
    }

    /// Has `search` run when advice is first asked for. What it finds goes before the advice that is there.
    pub(crate) fn with_advice_on_demand(mut self, search: impl Fn() -> Option<Advice> + Send + Sync + 'static) -> Self {
        self.0.hint = std::mem::take(&mut self.0.hint).or_search(search);
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Names `original`, if the error is about a temporary `copy` of it.
    #[cfg(feature = "arrow")]
    pub(crate) fn in_original(mut self, copy: &Path, original: &Path) -> Self {
        if self.file() == Some(copy) {
            self.0.file = Some(original.to_owned());
        }
        self
    }

    pub(crate) fn without_advice(mut self) -> Self {
        self.0.hint = Hint::default();
        self
    }

    /// Puts `context` in front of the reason, and keeps all the rest.
    pub(crate) fn prefixed(mut self, context: &str) -> Self {
        self.0.reason.insert_str(0, context);
        self
    }

    /// Gives `label` in place of a file, if the error points into a text.
    pub(crate) fn in_text_called(self, label: Option<&str>) -> Self {
        match label {
            Some(label) if self.line_column().is_some() => self.in_file(label),
            _ => self,
        }
    }

    pub(crate) fn at_offset(mut self, offset: u64) -> Self {
        self.0.offset = Some(offset);
        self
    }

    /// Places the error in a record whose payload starts at byte `start` of its stream.
    pub(crate) fn in_record(mut self, record: u64, start: u64) -> Self {
        self.0.record = Some(record);
        self.0.offset = Some(start + self.0.offset.unwrap_or(0));
        self
    }

    /// Puts `outer` in front of the error's location.
    pub(crate) fn inside(mut self, outer: Location) -> Self {
        self.0.location = outer.join(&self.0.location);
        self
    }

    /// The opposite of [`Error::inside`]: see [`Location::below`].
    pub(crate) fn below(mut self, field: &str, is_list: bool) -> Self {
        self.0.location = self.0.location.below(field, is_list);
        self
    }

    /// Like [`Error::inside`], for an error located in the entry of `map` whose key has the literal `key`.
    pub(crate) fn inside_entry(mut self, map: Location, key: &str) -> Self {
        self.0.location = map.entry(key, &self.0.location);
        self
    }

    /// Points at `span` of `source`.
    pub(crate) fn at_text(mut self, source: &[u8], span: std::ops::Range<usize>) -> Self {
        self.0.excerpt = Some(Excerpt::new(source, span));
        self
    }

    /// For text that began after `lines` earlier lines of its file.
    pub(crate) fn after_lines(mut self, lines: u64) -> Self {
        if let Some(excerpt) = &mut self.0.excerpt {
            excerpt.line += lines;
        }
        self
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        Some(self.0.source.as_deref()?)
    }
}

// The source and the search for advice are trait objects, which hide that nothing changes them.
impl UnwindSafe for Error {}
impl RefUnwindSafe for Error {}

impl From<io::Error> for Error {
    /// One of our errors that crossed a `Read` or `Write` comes back as it was.
    fn from(error: io::Error) -> Self {
        match error.downcast() {
            Ok(ours) => ours,
            Err(error) => Error::new(ErrorKind::Io(error.kind()), error.to_string()).with_source(error),
        }
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match error.kind() {
            ErrorKind::Io(kind) => kind,
            _ => io::ErrorKind::InvalidData,
        };
        io::Error::new(kind, error)
    }
}

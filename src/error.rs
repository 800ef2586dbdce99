//! The one error type.

use std::fmt::{self, Write};
use std::io;
use std::path::{Path, PathBuf};

use crate::location::{Location, drives_terminals};

/// The result of anything here that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, where, and what to try.
///
/// `Display` gives all of it: the file, the line and column or the record, byte offset and path, then the reason and
/// a hint. Errors in text and in paths also show the line, with a caret under the place.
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

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The data is not what its format requires: bad syntax, a failed checksum, invalid UTF-8.
    Malformed,
    /// A stream ends inside a record. It may still be growing.
    Truncated,
    /// A type, field, enum value, element or tensor of that name is not there.
    NotFound,
    /// A name or an input could be several things.
    Ambiguous,
    /// A value does not suit its field, or a path does not suit its type.
    Mismatch,
    /// One of the [`Limits`](crate::Limits) was reached.
    Limit(Limit),
    /// Descriptors or `.proto` sources do not make a schema.
    Schema,
    /// The data is sound, but cannot be held or written in the form asked for.
    Unsupported,
    /// Reading or writing failed.
    Io(io::ErrorKind),
}

/// One of the [`Limits`](crate::Limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// How deep messages may nest.
    Depth,
    /// How large one message or record may be.
    Size,
    /// What one message may expand to.
    Expansion,
}

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    reason: String,
    hint: Option<String>,
    file: Option<PathBuf>,
    record: Option<u64>,
    offset: Option<u64>,
    location: Location,
    excerpt: Option<Excerpt>,
}

/// The line of text that an error points into.
#[derive(Clone)]
struct Excerpt {
    line: u64,
    column: u64,
    before: String,
    culprit: String,
    after: String,
}

impl Error {
    /// An error with a cause and a reason, for callbacks that return this crate's [`Result`].
    #[cold]
    pub fn new(kind: ErrorKind, reason: impl Into<String>) -> Self {
        Error(Box::new(Details {
            kind,
            reason: reason.into(),
            hint: None,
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

    /// What was found, without the place or the hint.
    pub fn reason(&self) -> &str {
        &self.0.reason
    }

    /// What to try.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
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

    /// Says what to try, in place of any earlier hint.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Names the file, unless one is named already.
    #[must_use]
    pub fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        self.0.file.get_or_insert_with(|| file.as_ref().to_owned());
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

    /// Hints at the candidate nearest to a misspelt name, if any is near.
    pub(crate) fn suggesting<'a>(self, wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match nearest(wrong, candidates) {
            Some(name) => self.with_hint(format!("did you mean `{name}`?")),
            None => self,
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

impl Excerpt {
    /// Characters shown on each side of the culprit: a whole file can be one line.
    const CONTEXT: usize = 60;

    fn new(source: &[u8], span: std::ops::Range<usize>) -> Self {
        let (head, tail) = source.split_at(span.start.min(source.len()));
        let line_start = memchr::memrchr(b'\n', head).map_or(0, |at| at + 1);
        let rest = &tail[..memchr::memchr2(b'\n', b'\r', tail).unwrap_or(tail.len())];
        let (culprit, after) = rest.split_at(span.len().min(rest.len()));
        let before = &head[line_start..];
        let shown = |bytes: &[u8]| Inert(&String::from_utf8_lossy(bytes).replace('\t', " ")).to_string();
        let clipped = |bytes: &[u8]| match bytes.get(..Self::CONTEXT) {
            Some(start) if bytes.len() > Self::CONTEXT => shown(start) + "…",
            _ => shown(bytes),
        };
        Excerpt {
            line: memchr::memchr_iter(b'\n', head).count() as u64 + 1,
            column: before.iter().filter(|&&b| b & 0xc0 != 0x80).count() as u64 + 1,
            before: match before.len().checked_sub(Self::CONTEXT) {
                Some(cut @ 1..) => format!("…{}", shown(&before[cut..])),
                _ => shown(before),
            },
            culprit: clipped(culprit),
            after: clipped(after),
        }
    }
}

/// The candidate nearest to `wrong`, ignoring case and underscores, if any is near enough to be what was meant.
pub(crate) fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let fold = |name: &str| name.chars().filter(|&c| c != '_').take(200).collect::<String>().to_lowercase();
    let wrong = fold(wrong);
    candidates
        .into_iter()
        .filter_map(|candidate| {
            let folded = fold(candidate);
            let distance = strsim::osa_distance(&wrong, &folded);
            let is_part = wrong.len().min(folded.len()) >= 3 && (folded.contains(&wrong) || wrong.contains(&folded));
            (distance <= wrong.len().div_ceil(3) || is_part).then_some((distance, candidate))
        })
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// Text from a user's file, with nothing left in it that a terminal would act on.
pub(crate) struct Inert<'a>(pub(crate) &'a str);

impl fmt::Display for Inert<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .chars()
            .try_for_each(|c| if drives_terminals(c) { write!(f, "{}", c.escape_default()) } else { f.write_char(c) })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { reason, hint, file, record, offset, location, excerpt, .. } = &*self.0;
        if let Some(file) = file {
            write!(f, "{}: ", Inert(&file.to_string_lossy()))?;
        }
        let place = [
            record.map(|record| format!("record {record}")),
            match excerpt {
                Some(Excerpt { line, column, .. }) => Some(format!("line {line}, column {column}")),
                None => offset.map(|offset| format!("byte {offset}")),
            },
            (!location.is_root()).then(|| format!("at {}", abridged(location.as_str()))),
        ];
        let place: Vec<String> = place.into_iter().flatten().collect();
        if !place.is_empty() {
            write!(f, "{}: ", place.join(", "))?;
        }
        write!(f, "{}", Inert(reason))?;
        if let Some(hint) = hint {
            write!(f, "; {}", Inert(hint))?;
        }
        if let Some(Excerpt { before, culprit, after, .. }) = excerpt {
            let (indent, carets) = (" ".repeat(before.chars().count()), "^".repeat(culprit.chars().count().max(1)));
            write!(f, "\n  | {before}{culprit}{after}\n  | {indent}{carets}")?;
        }
        Ok(())
    }
}

/// A location at the depth limit would fill the screen. [`Error::location`] has all of it.
fn abridged(path: &str) -> String {
    const KEPT: usize = 120;
    if path.len() <= 2 * KEPT {
        return path.to_owned();
    }
    format!("{}…{}", &path[..path.floor_char_boundary(KEPT)], &path[path.ceil_char_boundary(path.len() - KEPT)..])
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    /// One of our errors that crossed a `Read` or `Write` comes back as it was.
    fn from(error: io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Error::new(ErrorKind::Io(error.kind()), error.to_string()))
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

/// The one of `all` that displays as `name`. `what` says what they are.
pub(crate) fn named<T: fmt::Display>(what: &str, name: &str, all: impl IntoIterator<Item = T>) -> Result<T> {
    let mut names = Vec::new();
    for value in all {
        match value.to_string() {
            shown if shown == name => return Ok(value),
            shown => names.push(shown),
        }
    }
    Err(Error::not_found(format!("there is no {what} `{name}`")).suggesting(name, names.iter().map(String::as_str)))
}

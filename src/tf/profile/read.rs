//! Going through a profile one plane and one event at a time.

use std::fmt;
use std::io::{Cursor, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytes::Bytes;

use super::plane::Plane;
use super::span::Span;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::location::Location;
use crate::parts::Parts;
use crate::records::{Compression, Decompressor};
use crate::remark::{RemarkKind, Remarks};
use crate::schema::Schema;
use crate::storage::FileSystem;
use crate::tf::fields::FieldsByName;
use crate::view::View;

pub(crate) const TYPE_NAME: &str = "tensorflow.profiler.XSpace";
/// What makes a profile large.
pub(crate) const LISTS: [&str; 3] = ["planes.lines.events", "planes.event_metadata", "planes.stat_metadata"];

type ProfileParts = Parts<Box<dyn Read + Send>>;

/// A binary `XSpace` of any size, plain or in gzip, with a choice of planes and of time.
///
/// Each call reads the file anew. It holds the names of one plane at a time, and no events.
///
/// ```
/// use tfreflect::tf::profile::Profile;
///
/// let mut picoseconds = 0;
/// let remarks = Profile::open("tests/fixtures/profiles/host.xplane.pb")?.read(|span| {
///     if span.display_name() == Some("MatMul") {
///         picoseconds += span.duration_ps();
///     }
///     Ok(())
/// })?;
/// assert!(picoseconds > 0 && remarks.is_empty());
/// # Ok::<(), tfreflect::Error>(())
/// ```
pub struct Profile {
    source: Source,
    limits: Limits,
    wants_plane: Box<dyn Fn(&str) -> bool + Send + Sync>,
    time_ps: Range<i128>,
}

enum Source {
    File(FileSystem, PathBuf),
    Memory(Bytes),
}

/// What a walk meets: each wanted plane, and then its wanted events.
pub(super) enum Visit<'a> {
    Plane(&'a Plane),
    Span(Span<'a>),
    PlaneEnd(&'a Plane),
    /// The `XSpace` without its planes, which comes last.
    Space(View<'a>),
}

impl Profile {
    /// The profile in a file. It is read only later, but for a pipe, which is read into memory now.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if nothing is at `path`, or it is a folder.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Profile::open_in(&FileSystem::local(), path)
    }

    /// Like [`Profile::open`], in any file system.
    ///
    /// # Errors
    ///
    /// As [`Profile::open`].
    pub fn open_in(files: &FileSystem, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if files.is_file(path) {
            return Ok(Profile::new(Source::File(files.clone(), path.to_owned())));
        }
        Ok(Profile::from_bytes(files.read(path)?))
    }

    /// The profile in memory. Nothing is copied or checked yet.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Self {
        Profile::new(Source::Memory(bytes.into()))
    }

    fn new(source: Source) -> Self {
        Profile { source, limits: Limits::new(), wants_plane: Box::new(|_| true), time_ps: i128::MIN..i128::MAX }
    }

    /// Sets the limits for each event and each name. The whole has none.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Keeps only the planes whose name `is_wanted` accepts.
    #[must_use]
    pub fn with_plane_filter(mut self, is_wanted: impl Fn(&str) -> bool + Send + Sync + 'static) -> Self {
        self.wants_plane = Box::new(is_wanted);
        self
    }

    /// Keeps only the events that overlap this time, on the clock of [`Span::start_ps`]. They are kept whole.
    #[must_use]
    pub fn with_time_range(mut self, time: Range<Duration>) -> Self {
        let picoseconds = |time: Duration| time.as_nanos() as i128 * 1000;
        self.time_ps = picoseconds(time.start)..picoseconds(time.end);
        self
    }

    /// Calls `each` with every event, plane by plane and line by line. The remarks are the profiler's own errors and
    /// warnings.
    ///
    /// # Errors
    ///
    /// - What `each` returns.
    /// - `ErrorKind::Mismatch` if the message is of another type.
    /// - As [`Parts::next_part`] for damage. `each` has then had the events of the planes before it.
    pub fn read(&self, mut each: impl FnMut(Span<'_>) -> Result<()>) -> Result<Remarks> {
        self.walk(|visit| if let Visit::Span(span) = visit { each(span) } else { Ok(()) })
    }

    /// A plane's names are written after its events, so one reader runs a plane ahead of the other.
    pub(super) fn walk(&self, mut visit: impl FnMut(Visit<'_>) -> Result<()>) -> Result<Remarks> {
        let blame = |error| self.blame(error);
        let mut ahead = self.parts().map_err(blame)?;
        let mut behind = self.parts().map_err(blame)?;
        while let Some(plane) = next_plane(&mut ahead).map_err(blame)? {
            let is_wanted = (self.wants_plane)(&plane.name);
            if is_wanted {
                visit(Visit::Plane(&plane))?;
            }
            let mut line = 0;
            while behind.advance().map_err(blame)? {
                match behind.field_name() {
                    "events" if line >= plane.lines.len() => {
                        return Err(blame(Error::malformed("the file has changed while it was read")));
                    }
                    "events" if is_wanted => {
                        let span = Span::new(&plane, line, behind.part().map_err(blame)?.view()?);
                        if self.is_in_time(&span) {
                            visit(Visit::Span(span))?;
                        }
                    }
                    "lines" => line += 1,
                    "planes" => break,
                    _ => {}
                }
            }
            if is_wanted {
                visit(Visit::PlaneEnd(&plane))?;
            }
        }
        let space = ahead.part().map_err(blame)?.view()?;
        visit(Visit::Space(space))?;
        let mut remarks = Remarks::new();
        for text in space.texts_named("errors").chain(space.texts_named("warnings")) {
            remarks.note(RemarkKind::Doubt, format!("the profiler reported: {text}"), Location::default);
        }
        Ok(remarks)
    }

    fn is_in_time(&self, span: &Span<'_>) -> bool {
        // An instant is taken to fill its picosecond.
        let end = span.start_ps() + i128::from(span.duration_ps().max(1));
        span.start_ps() < self.time_ps.end && end > self.time_ps.start
    }

    fn parts(&self) -> Result<ProfileParts> {
        let mut source: Box<dyn Read + Send> = match &self.source {
            Source::File(files, path) => files.open(path)?,
            Source::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        };
        let mut head = Vec::new();
        source.by_ref().take(3).read_to_end(&mut head)?;
        // No field of an XSpace starts as these do.
        let compression = match Compression::suggested_by(&head) {
            compression @ (Compression::Gzip | Compression::Zlib) => compression,
            _ => Compression::None,
        };
        let source: Box<dyn Read + Send> = Box::new(Cursor::new(head).chain(source));
        let ty = Schema::tensorflow().with_limits(self.limits).message(TYPE_NAME)?;
        Parts::through(&ty, LISTS, Decompressor::new(source, Some(compression)))
    }

    fn blame(&self, error: Error) -> Error {
        match &self.source {
            Source::File(_, path) => error.in_file(path),
            Source::Memory(_) => error,
        }
    }
}

/// All of the next plane but its events. After the last, `parts` stands at the `XSpace`.
fn next_plane(parts: &mut ProfileParts) -> Result<Option<Plane>> {
    let mut plane = Plane::default();
    while parts.advance()? {
        match parts.field_name() {
            "lines" => plane.add_line(parts.part()?.view()?),
            "event_metadata" => plane.add_kind(parts.part()?.view()?),
            "stat_metadata" => plane.add_stat_name(parts.part()?.view()?),
            "planes" => {
                let rest = parts.part()?.view()?;
                // Another message's first field often parses as a plane, but has a string where a plane has its id.
                if rest.unknown_fields().any(|field| rest.def().field_numbered(field.number()).is_some()) {
                    return Err(Error::mismatch("this is not a profile, but a message of another type"));
                }
                plane.end(rest);
                return Ok(Some(plane));
            }
            _ => {}
        }
    }
    Ok(None)
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = if let Source::File(_, path) = &self.source { Some(path) } else { None };
        f.debug_struct("Profile").field("path", &path).finish_non_exhaustive()
    }
}

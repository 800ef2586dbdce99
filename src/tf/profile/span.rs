//! One event, with its names and stats resolved.

use std::borrow::Cow;
use std::fmt;

use super::plane::Plane;
use crate::tf::fields::FieldsByName;
use crate::view::View;

/// One event of a [`Profile`](super::Profile): something that a thread or a device did.
#[derive(Clone, Copy)]
pub struct Span<'a> {
    pub(super) plane: &'a Plane,
    pub(super) line: usize,
    /// `None` if the plane does not describe it.
    pub(super) kind: Option<usize>,
    pub(super) event: View<'a>,
    start_ps: i128,
    duration_ps: i64,
}

/// The value of one of a [`Span`]'s stats.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum StatValue<'a> {
    /// A signed or an unsigned integer.
    Integer(i128),
    /// A float.
    Float(f64),
    /// Text, in place or by reference.
    Text(&'a str),
    /// The number of bytes in a binary value, such as a compiled module.
    Opaque(u64),
}

impl<'a> Span<'a> {
    pub(super) fn new(plane: &'a Plane, line: usize, event: View<'a>) -> Self {
        let start_ps = i128::from(plane.lines[line].start_ns) * 1000 + i128::from(event.int_named("offset_ps"));
        let kind = plane.find_kind(event.int_named("metadata_id"));
        Span { plane, line, kind, event, start_ps, duration_ps: event.int_named("duration_ps") }
    }

    /// The name of its plane, such as `/device:GPU:0`.
    pub fn plane(&self) -> &'a str {
        &self.plane.name
    }

    /// The name that its line is shown by.
    pub fn line(&self) -> &'a str {
        &self.plane.lines[self.line].name
    }

    /// Its full name, such as `dense/MatMul:MatMul`. One that the plane does not name is `event ID`.
    pub fn name(&self) -> Cow<'a, str> {
        match self.kind {
            Some(kind) => self.plane.names(kind).0.into(),
            None => format!("event {}", self.event.int_named("metadata_id")).into(),
        }
    }

    /// The shorter name that it is shown by, such as `MatMul`, if it has one.
    pub fn display_name(&self) -> Option<&'a str> {
        Some(self.plane.names(self.kind?).1).filter(|name| !name.is_empty())
    }

    /// When it began, in picoseconds. Most profiles count from their own start, and some from 1970.
    pub fn start_ps(&self) -> i128 {
        self.start_ps
    }

    /// How long it took, in picoseconds. An instant has 0.
    pub fn duration_ps(&self) -> i64 {
        self.duration_ps
    }

    /// How many events it sums up, if it is such a total. It then starts with its line.
    pub fn occurrences(&self) -> Option<i64> {
        self.event.raw_named("num_occurrences").map(|count| count.bits() as i64)
    }

    /// The stats that all events of its name share, and then its own, which override them. One that the plane does not
    /// name is `stat ID`.
    pub fn stats(&self) -> impl Iterator<Item = (Cow<'a, str>, StatValue<'a>)> + use<'a> {
        let plane = self.plane;
        plane.event_stats(self.kind, self.event).map(move |(id, value)| (stat_name(plane, id), value))
    }
}

pub(super) fn stat_name(plane: &Plane, id: i64) -> Cow<'_, str> {
    plane.stat_name(id).map_or_else(|| format!("stat {id}").into(), Cow::from)
}

impl fmt::Debug for Span<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Span").field("name", &self.name()).field("start_ps", &self.start_ps).finish_non_exhaustive()
    }
}

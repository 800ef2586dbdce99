//! Whole jobs on event logs, with every kind of summary.

mod export;
mod hparams;
mod listing;
mod names;
mod points;
mod rows;
mod shrink;

use std::fmt;
use std::path::Path;

use foldhash::HashMap;

pub use self::hparams::{HparamRow, HparamTable};
pub use self::listing::TagTotals;
use super::log_inputs::LogInputs;
use super::soundness::Soundness;
use crate::atomic_file::NewFolder;
use crate::error::{Error, Result};
use crate::input::Query;
use crate::output::{Destination, Output};
use crate::remark::{Remark, RemarkKind};
use crate::tf::event::{Logs, Point, PointKind, WholeEvent};

/// Event files, patterns, folders of runs or standard input, to list, export or shrink.
///
/// Each of those jobs reads the logs to their end, and leaves nothing for another. Its memory grows with the runs and
/// tags, and not with the points. It goes on past damage and past files that are no logs: those become remarks, and set
/// [`EventScan::soundness`]. Of the query, only the limits, the file system and the remarks apply.
///
/// ```
/// use tfreflect::input::Query;
/// use tfreflect::tasks::EventScan;
/// use tfreflect::tf::event::PointKind;
///
/// let mut scan = EventScan::open(&["tests/fixtures/events"], &Query::new())?.with_kinds([PointKind::Histogram]);
/// let tags = scan.list()?;
/// assert_eq!((tags[0].run(), tags[0].tag(), tags[0].count()), ("train", "weights", 1));
/// # Ok::<(), tfreflect::Error>(())
/// ```
pub struct EventScan {
    logs: Logs,
    inputs: LogInputs,
    choice: Choice,
}

/// Which points are wanted.
struct Choice {
    wants_tag: Box<dyn Fn(&str) -> bool + Send>,
    /// `None` for all.
    kinds: Option<Vec<PointKind>>,
}

impl Choice {
    fn wants_kind(&self, kind: PointKind) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.contains(&kind))
    }

    fn wants(&self, point: &Point) -> bool {
        self.wants_kind(point.kind()) && (self.wants_tag)(point.tag())
    }
}

/// What [`EventScan::export`] or [`EventScan::shrink`] has written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SavedEvents {
    points: u64,
    left_out: u64,
    files: u64,
}

impl SavedEvents {
    /// The number of points that were written.
    pub fn points(&self) -> u64 {
        self.points
    }

    /// The number of points that were not wanted.
    pub fn left_out(&self) -> u64 {
        self.left_out
    }

    /// The number of files.
    pub fn files(&self) -> u64 {
        self.files
    }
}

impl EventScan {
    /// Finds the logs, and reads none yet.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if a path does not exist or a pattern matches nothing.
    pub fn open(paths: &[impl AsRef<Path>], query: &Query) -> Result<Self> {
        let (inputs, logs) = LogInputs::open(paths, query)?;
        Ok(EventScan { logs, inputs, choice: Choice { wants_tag: Box::new(|_| true), kinds: None } })
    }

    /// Keeps only the points whose tag `is_wanted` accepts.
    #[must_use]
    pub fn with_tag_filter(mut self, is_wanted: impl Fn(&str) -> bool + Send + 'static) -> Self {
        self.choice.wants_tag = Box::new(is_wanted);
        self
    }

    /// Keeps only the points of these kinds.
    #[must_use]
    pub fn with_kinds(mut self, kinds: impl IntoIterator<Item = PointKind>) -> Self {
        self.choice.kinds = Some(kinds.into_iter().collect());
        self
    }

    /// Starts an output for the caller to render to.
    ///
    /// # Errors
    ///
    /// As [`ScalarScan::create_output`](super::ScalarScan::create_output).
    pub fn create_output<'a>(&self, destination: Destination<'a>) -> Result<Output<'a>> {
        self.inputs.create_output(destination)
    }

    /// The verdict on the logs that have been read.
    pub fn soundness(&self) -> Soundness {
        self.inputs.soundness
    }

    /// Calls `each` with every event, wanted or not, and remarks on all that is amiss.
    fn read(&mut self, mut each: impl FnMut(WholeEvent<'_>, &Choice) -> Result<()>) -> Result<()> {
        let mut points = std::mem::take(&mut self.logs).points();
        let mut has_seen = false;
        let mut has_kept = false;
        while let Some(event) = points.next_event() {
            match event {
                Ok(event) => {
                    has_seen |= !event.points.is_empty();
                    has_kept = has_kept || event.points.iter().any(|point| self.choice.wants(point));
                    each(event, &self.choice)?;
                }
                Err(error) => {
                    let error = self.inputs.judge(error);
                    self.inputs.query.say(Remark::of_error(RemarkKind::Skipped, "", error));
                }
            }
        }
        self.inputs.query.say_all(points.take_remarks());
        if self.inputs.say_empty(points.empty_folders()) || has_kept {
            return Ok(());
        }
        if !has_seen {
            return self.inputs.explain_silence("summaries");
        }
        self.inputs.query.say(Remark::new(RemarkKind::Doubt, "no summary has such a tag and kind"));
        Ok(())
    }

    /// A folder that lacks a whole log would pass for complete.
    fn commit(&self, folder: NewFolder, saved: SavedEvents) -> Result<SavedEvents> {
        if self.soundness() == Soundness::Unreadable {
            return Err(Error::unsupported("nothing is written, since not every log could be read"));
        }
        folder.commit().map(|()| saved)
    }
}

impl fmt::Debug for EventScan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EventScan").field("paths", &self.inputs.paths).finish_non_exhaustive()
    }
}

/// A value for each run, tag and kind.
#[derive(Default)]
struct BySeries<T>(HashMap<String, HashMap<String, Vec<(PointKind, T)>>>);

impl<T: Default> BySeries<T> {
    fn of(&mut self, point: &Point) -> &mut T {
        let kinds = self.0.entry(point.run().to_owned()).or_default().entry(point.tag().to_owned()).or_default();
        let at = kinds.iter().position(|(kind, _)| *kind == point.kind()).unwrap_or_else(|| {
            kinds.push((point.kind(), T::default()));
            kinds.len() - 1
        });
        &mut kinds[at].1
    }

    fn iter(&self) -> impl Iterator<Item = (&str, &str, PointKind, &T)> {
        self.0.iter().flat_map(|(run, tags)| {
            tags.iter()
                .flat_map(move |(tag, kinds)| kinds.iter().map(move |(kind, value)| (&**run, &**tag, *kind, value)))
        })
    }
}

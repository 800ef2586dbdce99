//! Counting the records of files.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::error::{Advice, Error, Result};
use crate::format::Format;
use crate::input::{Input, Query, SideBySide};
use crate::parallel;

/// How many records some files hold.
///
/// ```
/// use tfreflect::input::Query;
/// use tfreflect::tasks::RecordCounts;
///
/// let counts = RecordCounts::of(&["tests/fixtures/input/train@2"], &Query::new(), |_| Ok(()))?;
/// assert_eq!(counts.files().len(), 2);
/// assert_eq!(counts.total(), counts.files()[0].records() + counts.files()[1].records());
/// assert_eq!(counts.damage().count(), 0);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RecordCounts {
    files: Vec<FileCount>,
}

/// The records of one file, or of several that were counted as one stream.
#[derive(Clone, Debug)]
pub struct FileCount {
    path: Option<PathBuf>,
    records: u64,
    damage: Option<Error>,
}

impl RecordCounts {
    /// Counts the wanted records of each file, and tells `each` as it ends. An empty file has none.
    ///
    /// Every checksum is checked, but records are parsed only for a predicate. A skip, a limit or a range is about the
    /// whole stream, so with one the files are counted together. A damaged record ends its file's count, and is no
    /// failure. Compressed files are counted side by side, and `each` still hears of them in order.
    ///
    /// # Errors
    ///
    /// Fails as [`Query::open`] does, if a file is one message or a checkpoint, if reading fails for any reason but
    /// damage to a record, or if `each` fails.
    pub fn of(
        paths: &[impl AsRef<Path>],
        query: &Query,
        mut each: impl FnMut(&FileCount) -> Result<()>,
    ) -> Result<Self> {
        let paths = query.options().expand_inputs(paths)?;
        let query = query.changing_options(|options| options.with_empty_as_stream(true));
        let is_joined = query.counts_messages() || query.has_range();
        let mut files = Vec::new();
        let mut add = |count: FileCount| {
            each(&count)?;
            files.push(count);
            Ok(())
        };
        if !is_joined && let Some(jobs) = SideBySide::of(&paths, &query) {
            count_side_by_side(&paths, &query, &jobs, add)?;
        } else {
            for group in paths.chunks(if is_joined { paths.len().max(1) } else { 1 }) {
                add(FileCount::of(group, &query, &Arc::default())?)?;
            }
        }
        Ok(RecordCounts { files })
    }

    /// The sound records of all the files.
    pub fn total(&self) -> u64 {
        self.files.iter().map(FileCount::records).sum()
    }

    /// Each count, in order.
    pub fn files(&self) -> &[FileCount] {
        &self.files
    }

    /// The first damage in each file that has any.
    pub fn damage(&self) -> impl Iterator<Item = &Error> {
        self.files.iter().filter_map(FileCount::damage)
    }
}

impl FileCount {
    pub(super) fn sound(path: PathBuf, records: u64) -> Self {
        FileCount { path: Some(path), records, damage: None }
    }

    fn of(paths: &[PathBuf], query: &Query, stop: &Arc<AtomicBool>) -> Result<Self> {
        let mut records = 0;
        let damage = match count_into(paths, query, stop, &mut records) {
            Ok(()) => None,
            Err(error) if error.is_damage() && error.record().is_some() => Some(error),
            Err(error) => return Err(error),
        };
        let path = if let [path] = paths { Some(path.clone()) } else { None };
        Ok(FileCount { path, records, damage })
    }

    /// The file, unless several were counted together.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The records before any damage.
    pub fn records(&self) -> u64 {
        self.records
    }

    /// What ended the count early.
    pub fn damage(&self) -> Option<&Error> {
        self.damage.as_ref()
    }
}

fn count_side_by_side(
    paths: &[PathBuf],
    query: &Query,
    jobs: &SideBySide,
    mut add: impl FnMut(FileCount) -> Result<()>,
) -> Result<()> {
    let stop = Arc::new(AtomicBool::new(false));
    let count = |file| (jobs.run(|query| FileCount::of(file, query, &stop)), 0);
    parallel::lanes_in_order(
        paths.chunks(1).map(std::iter::once),
        jobs.threads(),
        0,
        &query.limits(),
        |_| 0,
        count,
        |(count, remarks)| {
            remarks.into_iter().for_each(|remark| query.say(remark));
            count.and_then(&mut add).map(|()| true).inspect_err(|_| stop.store(true, Ordering::Relaxed))
        },
    )
}

fn count_into(paths: &[PathBuf], query: &Query, stop: &Arc<AtomicBool>, records: &mut u64) -> Result<()> {
    let mut input = query.open(paths)?.with_stop_flag(stop.clone());
    require_records(&input).map_err(|error| error.in_file(input.path()))?;
    let counted = input.count_into(records);
    query.say_all(input.take_remarks());
    counted
}

pub(super) fn require_records(input: &Input) -> Result<()> {
    let container = input.container();
    if container.format() == Format::Checkpoint {
        return Err(Error::mismatch("this is a checkpoint, not a stream of records").with_advice(Advice::ListTensors));
    }
    if container.is_stream() {
        return Ok(());
    }
    let what = match input.message_type() {
        Ok(ty) => format!("one {ty} in {container}"),
        Err(_) => container.to_string(),
    };
    let error = Error::mismatch(format!("this is {what}, not a stream of records"));
    Err(input.advise_on_csv(error.with_advice(Advice::NameInputFormat)))
}

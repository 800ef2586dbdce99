//! Files and folders of runs, read once or as they grow.

use std::collections::VecDeque;
use std::fmt;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::discover::event_files;
use super::log::Log;
use super::point::Points;
use super::purge::Purge;
use super::run::{Run, Scalar};
use super::shortcut::{Scalars, Shortcut};
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::records::Record;
use crate::remark::{Remark, RemarkKind, Remarks};
use crate::schema::Schema;
use crate::storage::FileSystem;
use crate::tf::fields::FieldsByName;
use crate::view::Document;

/// Event logs to read: every point, in the order written, in constant memory.
///
/// A run is a folder of event files. It is named by its path from the folder that was given, `.` for that folder
/// itself, or by its whole path if several were given. A file given by itself has its folder's path for a run.
///
/// ```
/// use std::collections::BTreeSet;
///
/// let mut logs = tfreflect::tf::event::Logs::new().with_path("tests/fixtures/events")?;
/// let mut runs = BTreeSet::new();
/// // Call this again whenever the logs may have grown.
/// let skipped = logs.poll(|scalar| {
///     runs.insert(scalar?.run().to_owned());
///     Ok(())
/// })?;
/// assert_eq!(Vec::from_iter(runs), ["train", "validation"]);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Default)]
pub struct Logs {
    limits: Limits,
    roots: Vec<(FileSystem, PathBuf)>,
    /// Whether runs are named by their whole paths even under a single root, since more roots may come.
    has_whole_names: bool,
    logs: Vec<Log>,
    /// The files in `logs`, and the folders that were reported as unreadable.
    known: HashSet<PathBuf>,
    runs: Runs,
    purges: bool,
    /// The log that is being read. `None` until the folders have been listed for this reading.
    current: Option<usize>,
    /// The folders that could not be listed, and have yet to be reported.
    unlisted: VecDeque<Error>,
    remarks: Remarks,
}

/// What a scan for scalars meets.
pub(super) enum Found<'a> {
    Scalar(Scalar<'a>),
    SessionStart { run: &'a str, step: i64 },
    Error(Error),
}

#[derive(Clone, Default)]
struct Runs {
    list: Vec<Run>,
    by_name: HashMap<String, usize>,
}

impl Runs {
    fn position(&mut self, name: &str) -> usize {
        *self.by_name.entry(name.to_owned()).or_insert_with(|| {
            self.list.push(Run::new(name));
            self.list.len() - 1
        })
    }
}

pub(crate) fn has_no_logs(folder: &Path) -> Remark {
    let text = format!("{}: there are no event logs here: no file has `tfevents` in its name", folder.display());
    Remark::new(RemarkKind::Doubt, text)
}

impl Logs {
    /// No logs yet.
    pub fn new() -> Self {
        Logs::default()
    }

    /// Sets the limits for each event.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Adds a file of any name, or the files with `tfevents` in their names at any depth of a folder. It takes
    /// no glob.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if nothing is at `path`. It is listed and read only later.
    pub fn with_path(self, path: impl AsRef<Path>) -> Result<Self> {
        self.with_path_in(&FileSystem::local(), path)
    }

    /// Like [`Logs::with_path`], in any file system.
    ///
    /// # Errors
    ///
    /// As [`Logs::with_path`].
    pub fn with_path_in(mut self, files: &FileSystem, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        files.storage().metadata(path).map_err(|error| Error::from(error).in_file(path))?;
        self.add_root(files, path);
        Ok(self)
    }

    pub(crate) fn add_root(&mut self, files: &FileSystem, path: &Path) {
        self.roots.push((files.clone(), path.to_owned()));
    }

    pub(crate) fn with_whole_names(mut self, has_whole_names: bool) -> Self {
        self.has_whole_names = has_whole_names;
        self
    }

    /// The folders that were given, and under which nothing has been found so far.
    pub(crate) fn empty_folders(&self) -> impl Iterator<Item = &Path> {
        let parents: HashSet<&Path> = self.known.iter().flat_map(|path| path.ancestors()).collect();
        self.roots.iter().map(|(_, root)| root.as_path()).filter(move |root| !parents.contains(root))
    }

    /// Adds a stream of events as the run `name`.
    #[must_use]
    pub fn with_reader(mut self, name: &str, source: impl Read + Send + 'static) -> Self {
        self.logs.push(Log::of_reader(name, self.runs.position(name), Box::new(source)));
        self
    }

    /// Sets whether [`Logs::read`] drops the scalars that a restart has superseded, as TensorBoard does.
    ///
    /// A point supersedes those of its tag that came before it and have its step or a later one. A session's start, after
    /// the run's first, does so for every tag. It costs reading the logs twice, and holding a reader's bytes in memory.
    #[must_use]
    pub fn with_purge(mut self, purges: bool) -> Self {
        self.purges = purges;
        self
    }

    /// The summaries of every kind, with an error for each file that is no log and for each damaged stretch. It goes on
    /// after an error, and purges nothing.
    ///
    /// ```
    /// use tfreflect::tf::event::{Content, Logs};
    ///
    /// let mut pictures = 0;
    /// for point in Logs::new().with_path("tests/fixtures/summaries")?.points() {
    ///     if let Content::Images(images) = point?.content()? {
    ///         pictures += images.iter().filter(|image| image.suffix() == "png").count();
    ///     }
    /// }
    /// assert!(pictures > 0);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn points(self) -> Points {
        Points::new(self)
    }

    /// Calls `each` with every scalar, and with an error for each file that is no log and for each damaged stretch.
    ///
    /// If `each` returns the error, reading ends; if not, it goes on with the next sound record. A cut-off tail, which
    /// a log that is being written often has, is only a remark. So is a folder with no logs.
    ///
    /// # Errors
    ///
    /// What `each` returns. With a purge, also `ErrorKind::Io` if a reader fails, and `ErrorKind::Unsupported` after a
    /// poll.
    pub fn read(mut self, each: impl FnMut(Result<Scalar<'_>>) -> Result<()>) -> Result<Remarks> {
        let mut remarks = self.advance(false, each)?;
        self.empty_folders().for_each(|folder| remarks.push(has_no_logs(folder)));
        Ok(remarks)
    }

    /// Like [`Logs::read`], for what is new since the last call: in files that have grown, and in new files and runs.
    ///
    /// A record that is only partly written is left for a later call. If `each` fails, the next call starts with the
    /// next event.
    ///
    /// Each call lists the folders again, and reopens each file at the byte where it had ended.
    ///
    /// # Errors
    ///
    /// What `each` returns, and `ErrorKind::Unsupported` with a purge, which would have to know what is yet to come.
    pub fn poll(&mut self, each: impl FnMut(Result<Scalar<'_>>) -> Result<()>) -> Result<Remarks> {
        self.advance(true, each)
    }

    pub(crate) fn advance(
        &mut self,
        may_grow: bool,
        mut each: impl FnMut(Result<Scalar<'_>>) -> Result<()>,
    ) -> Result<Remarks> {
        if self.purges && may_grow {
            return Err(Error::unsupported("logs that are still growing cannot be purged"));
        }
        self.current = None;
        let mut purge = if self.purges { Some(Purge::learn(self.twin()?)?) } else { None };
        self.scan(may_grow, |found| match found {
            Found::Scalar(scalar) if purge.as_mut().is_none_or(|purge| purge.keeps(scalar)) => each(Ok(scalar)),
            Found::Error(error) => each(Err(error)),
            Found::Scalar(_) | Found::SessionStart { .. } => Ok(()),
        })?;
        self.current = None;
        if let Some(Purge { dropped: dropped @ 1.., .. }) = purge {
            let points = if dropped == 1 { "point" } else { "points" };
            let text = format!("dropped {dropped} {points} that a restart had superseded");
            self.remarks.push(Remark::new(RemarkKind::Skipped, text));
        }
        Ok(self.take_remarks())
    }

    pub(super) fn scan(&mut self, may_grow: bool, mut each: impl FnMut(Found<'_>) -> Result<()>) -> Result<()> {
        /// `SessionLog.START`.
        const START: i64 = 1;
        let shortcut = Shortcut::new(self.limits)?;
        let mut event = self.empty_event()?;
        while let Some(next) = self.next_record(may_grow) {
            let (log, record) = match next {
                Ok((log, record)) => (&mut self.logs[log], record),
                Err(error) => {
                    each(Found::Error(error))?;
                    continue;
                }
            };
            let run = &mut self.runs.list[log.run];
            let mut scalars = Scalars::new();
            if shortcut.read(record.bytes(), run, &mut scalars).is_some() {
                scalars.iter().try_for_each(|&scalar| each(Found::Scalar(scalar)))?;
                continue;
            }
            drop(scalars);
            if let Err(error) = log.parse(&record, &mut event) {
                each(Found::Error(error))?;
                continue;
            }
            let view = event.view();
            if view.message_named("session_log").int_named("status") == START {
                each(Found::SessionStart { run: run.name(), step: view.int_named("step") })?;
            }
            self.remarks.append(run.scalars(view, |scalar| each(Found::Scalar(scalar)))?);
        }
        Ok(())
    }

    /// Logs that give the same events as these will, however the files grow meanwhile. Pipes are read into memory.
    pub(crate) fn twin(&mut self) -> Result<Logs> {
        self.begin(false);
        let logs = self.logs.iter_mut().map(Log::twin).collect::<Result<_>>()?;
        Ok(Logs { limits: self.limits, logs, runs: self.runs.clone(), ..Logs::default() })
    }

    /// Lists the folders, and gives the names of the runs in them.
    pub(crate) fn run_names(&mut self) -> impl Iterator<Item = &str> {
        self.begin(false);
        self.runs.list.iter().map(|run| &**run.name())
    }

    pub(super) fn empty_event(&self) -> Result<Document> {
        Ok(Document::new(&Schema::tensorflow().with_limits(self.limits).message("tensorflow.Event")?))
    }

    /// Parses the next event into `event`, and gives its run.
    pub(super) fn next_event(&mut self, event: &mut Document) -> Option<Result<&mut Run>> {
        Some(self.next_record(false)?.and_then(|(log, record)| {
            self.logs[log].parse(&record, event)?;
            Ok(&mut self.runs.list[self.logs[log].run])
        }))
    }

    /// With the position of its log.
    #[inline]
    fn next_record(&mut self, may_grow: bool) -> Option<Result<(usize, Record)>> {
        self.begin(may_grow);
        if let Some(error) = self.unlisted.pop_front() {
            return Some(Err(error));
        }
        let current = self.current.as_mut()?;
        loop {
            match self.logs.get_mut(*current)?.next_sound(may_grow, self.limits, &mut self.remarks) {
                Ok(Some(record)) => return Some(Ok((*current, record))),
                Ok(None) => *current += 1,
                Err(error) => return Some(Err(error)),
            }
        }
    }

    /// The file and the run of the last event.
    pub(super) fn current(&self) -> Option<(&Arc<PathBuf>, &str)> {
        let log = self.logs.get(self.current?)?;
        Some((&log.path, self.runs.list[log.run].name()))
    }

    pub(super) fn take_remarks(&mut self) -> Remarks {
        std::mem::take(&mut self.remarks)
    }

    #[inline]
    fn begin(&mut self, may_grow: bool) {
        if self.current.is_none() {
            let unlisted = self.discover(may_grow);
            self.unlisted.extend(unlisted);
            self.current = Some(0);
        }
    }

    /// Adds the files that are new, and gives the folders that newly cannot be listed.
    fn discover(&mut self, may_grow: bool) -> Vec<Error> {
        let mut unreadable = Vec::new();
        let names_from_root = self.roots.len() == 1 && !self.has_whole_names;
        for (files, root) in &self.roots {
            let is_folder = files.is_folder(root);
            // A folder may be removed and made anew, and must not be taken for a file meanwhile.
            if !is_folder && !files.exists(root) && may_grow {
                continue;
            }
            let (paths, errors) = if is_folder { event_files(files, root) } else { (vec![root.clone()], Vec::new()) };
            let is_new = |error: &Error| error.file().is_some_and(|folder| self.known.insert(folder.to_owned()));
            unreadable.extend(errors.into_iter().filter(is_new));
            for path in paths.into_iter().filter(|path| self.known.insert(path.clone())) {
                let folder = path.parent().unwrap_or(root);
                let folder = folder.strip_prefix(root).ok().filter(|_| names_from_root).unwrap_or(folder);
                let run = Some(folder.to_string_lossy()).filter(|run| !run.is_empty()).unwrap_or(".".into());
                let run = self.runs.position(&run);
                self.logs.push(Log::of_file(files, path, run));
            }
        }
        unreadable
    }
}

impl fmt::Debug for Logs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths: Vec<&PathBuf> = self.roots.iter().map(|(_, path)| path).collect();
        f.debug_struct("Logs").field("paths", &paths).finish_non_exhaustive()
    }
}

//! Files and folders of runs, read once or as they grow.

use std::fmt;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::discover::event_files;
use super::run::{Run, Scalar};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::location::Location;
use crate::records::{ReadOptions, Reader};
use crate::remark::{RemarkKind, Remarks};
use crate::schema::Schema;
use crate::storage::{FileSystem, ReadSeek};
use crate::tf::fields::FieldsByName;
use crate::view::Document;

type LogBytes = Box<dyn Read + Send>;

/// Event logs to read scalars from: every point, in the order written, in constant memory.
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
    runs: HashMap<String, Run>,
}

struct Log {
    path: PathBuf,
    run: String,
    /// `None` for a reader.
    files: Option<FileSystem>,
    state: LogState,
}

impl Log {
    /// Whether it is a file that is still too short to tell its compression from. Such a file holds no record.
    fn has_barely_begun(&self) -> bool {
        const RECORD_HEADER: u64 = 12;
        let size = || self.files.as_ref()?.file_size(&self.path);
        matches!(self.state, LogState::Unread(_)) && size().is_some_and(|size| size < RECORD_HEADER)
    }
}

enum LogState {
    Unread(LogBytes),
    Open(Box<Reader<LogBytes>>),
    Done,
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

    /// Adds a file of any name, or the files with `tfevents` in their names at any depth of a folder.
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
        let state = LogState::Unread(Box::new(source));
        self.logs.push(Log { path: name.into(), run: name.to_owned(), files: None, state });
        self
    }

    /// Calls `each` with every scalar, and with an error for each file that is no log, or is damaged after its scalars.
    ///
    /// If `each` returns the error, reading ends; if not, it goes on with the next file. A cut-off tail, which a
    /// log that is being written often has, is only a remark.
    ///
    /// # Errors
    ///
    /// Only what `each` returns.
    pub fn read(mut self, each: impl FnMut(Result<Scalar<'_>>) -> Result<()>) -> Result<Remarks> {
        self.advance(false, each)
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
    /// Only what `each` returns.
    pub fn poll(&mut self, each: impl FnMut(Result<Scalar<'_>>) -> Result<()>) -> Result<Remarks> {
        self.advance(true, each)
    }

    pub(crate) fn advance(
        &mut self,
        may_grow: bool,
        mut each: impl FnMut(Result<Scalar<'_>>) -> Result<()>,
    ) -> Result<Remarks> {
        self.discover(may_grow).into_iter().try_for_each(|error| each(Err(error)))?;
        let mut event = Document::new(&Schema::tensorflow().with_limits(self.limits).message("tensorflow.Event")?);
        let mut remarks = Remarks::new();
        for log in &mut self.logs {
            if may_grow && log.has_barely_begun() {
                continue;
            }
            let mut reader = match std::mem::replace(&mut log.state, LogState::Done) {
                LogState::Unread(source) => Box::new(ReadOptions::new().with_limits(self.limits).reader(source)),
                LogState::Open(reader) => reader,
                LogState::Done => continue,
            };
            let run = self.runs.entry(log.run.clone()).or_insert_with(|| Run::new(&log.run));
            let end = loop {
                match next_event(&mut reader, &mut event) {
                    Ok(true) => match run.scalars(event.view(), |scalar| each(Ok(scalar))) {
                        Ok(more) => remarks.append(more),
                        Err(stop) => {
                            log.state = LogState::Open(reader);
                            return Err(stop);
                        }
                    },
                    Ok(false) => break None,
                    Err(error) => break Some(error.in_file(&log.path)),
                }
            };
            match end {
                Some(error) if error.kind() != ErrorKind::Truncated => each(Err(error))?,
                _ if may_grow => log.state = LogState::Open(reader),
                Some(cut) => remarks.note(RemarkKind::Skipped, cut.to_string(), Location::default),
                None => {}
            }
        }
        Ok(remarks)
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
                let run = Some(folder.to_string_lossy()).filter(|run| !run.is_empty()).unwrap_or(".".into()).into();
                let source = Reopening { files: files.clone(), path: path.clone(), file: None, offset: 0 };
                self.logs.push(Log {
                    path,
                    run,
                    files: Some(files.clone()),
                    state: LogState::Unread(Box::new(source)),
                });
            }
        }
        unreadable
    }
}

/// Whether there was one.
fn next_event(reader: &mut Reader<LogBytes>, event: &mut Document) -> Result<bool> {
    let Some(record) = reader.next_record()? else { return Ok(false) };
    event.reparse(record.bytes().clone()).map_err(|error| record.locate(error))?;
    // Other messages often parse as an event whose fields are all unknown. Every writer of logs gives the time.
    if record.number() == 0 && event.view().has_unknown_fields() && event.view().raw_named("wall_time").is_none() {
        return Err(record.locate(Error::mismatch("this is not an event log, but records of another type")));
    }
    Ok(true)
}

/// A file that is closed while it has no more, since a folder can have more runs than a process has descriptors.
struct Reopening {
    files: FileSystem,
    path: PathBuf,
    file: Option<Box<dyn ReadSeek>>,
    offset: u64,
}

impl Read for Reopening {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let storage = self.files.storage();
        let mut file = match self.file.take() {
            Some(file) => file,
            None if self.offset == 0 => storage.open(&self.path)?,
            None => {
                // A pipe can neither seek nor be opened again.
                let Some(size) = storage.metadata(&self.path)?.file_size() else { return Ok(0) };
                if size < self.offset {
                    return Err(io::Error::other("the file has shrunk since it was read"));
                }
                let mut file = storage.open(&self.path)?;
                file.seek(SeekFrom::Start(self.offset))?;
                file
            }
        };
        let count = file.read(buffer)?;
        self.offset += count as u64;
        self.file = (count > 0).then_some(file);
        Ok(count)
    }
}

impl fmt::Debug for Logs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let paths: Vec<&PathBuf> = self.roots.iter().map(|(_, path)| path).collect();
        f.debug_struct("Logs").field("paths", &paths).finish_non_exhaustive()
    }
}

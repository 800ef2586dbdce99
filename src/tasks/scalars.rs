//! Reading the scalars of any logs, and telling logs from what is none.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fmt, io};

use super::soundness::Soundness;
use crate::error::{Advice, Error, ErrorKind, Result};
use crate::input::{Query, is_stdin, owned_paths};
use crate::output::{Destination, Output};
use crate::remark::{Remark, RemarkKind};
use crate::tf::event::{Logs, RestartWatch, Scalar, Series, is_log_name, is_sidecar};

/// The scalars of event files, patterns, folders of runs or standard input, in constant memory.
///
/// It is [`Logs`], with a choice of tags, a remark on each run that restarts, and errors that say what a file is if it is no log. Of the query, only
/// the schema and the remarks apply.
///
/// ```
/// use tfreflect::input::Query;
/// use tfreflect::tasks::{Curves, ScalarScan};
///
/// let mut curves = Curves::new();
/// let mut scan = ScalarScan::open(&["tests/fixtures/events"], &Query::new())?.with_tags(|tag| tag.contains("loss"));
/// scan.read(|scalar| Ok(curves.add(scalar?)))?;
/// let runs: Vec<&str> = curves.iter().map(|(run, _, _)| run).collect();
/// assert_eq!(runs, ["train", "validation"]);
/// # Ok::<(), tfreflect::Error>(())
/// ```
pub struct ScalarScan {
    logs: Logs,
    sieve: ScalarSieve,
    /// The paths and patterns that each poll looks for anew.
    awaited: Vec<PathBuf>,
    has_polled: bool,
}

/// What stands between the logs and the caller.
struct ScalarSieve {
    query: Query,
    paths: Vec<PathBuf>,
    wants_tag: Box<dyn Fn(&str) -> bool + Send>,
    restarts: RestartWatch,
    has_seen: bool,
    has_kept: bool,
    soundness: Soundness,
}

impl ScalarScan {
    /// Finds the logs, and reads none yet.
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::Io`] if a path does not exist or a pattern matches nothing.
    pub fn open(paths: &[impl AsRef<Path>], query: &Query) -> Result<Self> {
        let mut paths = query.options().expand(paths)?;
        // A shell's `*` brings them along.
        if !paths.iter().all(|path| is_sidecar(path)) {
            paths.retain(|path| !is_sidecar(path) || query.files().is_folder(path));
        }
        let mut logs = Logs::new().with_limits(query.limits());
        for path in &paths {
            logs = if is_stdin(path) {
                logs.with_reader("stdin", io::stdin())
            } else {
                logs.with_path_in(query.files(), path)?
            };
        }
        Ok(ScalarScan::new(logs, paths, query))
    }

    /// Like [`ScalarScan::open`], for [`ScalarScan::poll`]: what is not there yet is waited for, and a pattern takes in
    /// new matches. It costs nothing until then.
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::Unsupported`] if a path is standard input.
    pub fn follow(paths: &[impl AsRef<Path>], query: &Query) -> Result<Self> {
        let awaited = owned_paths(paths);
        if awaited.iter().any(|path| is_stdin(path)) {
            return Err(Error::unsupported("only files and folders can be followed"));
        }
        let is_one_path = matches!(&awaited[..], [_]) && query.options().expand(paths).is_ok_and(|all| all == awaited);
        let logs = Logs::new().with_limits(query.limits()).with_whole_names(!is_one_path);
        Ok(ScalarScan { awaited, ..ScalarScan::new(logs, Vec::new(), query) })
    }

    fn new(logs: Logs, paths: Vec<PathBuf>, query: &Query) -> Self {
        let sieve = ScalarSieve {
            query: query.clone(),
            paths,
            wants_tag: Box::new(|_| true),
            restarts: RestartWatch::default(),
            has_seen: false,
            has_kept: false,
            soundness: Soundness::Sound,
        };
        ScalarScan { logs, sieve, awaited: Vec::new(), has_polled: false }
    }

    /// Keeps only the scalars whose tag `is_wanted` accepts.
    #[must_use]
    pub fn with_tags(mut self, is_wanted: impl Fn(&str) -> bool + Send + 'static) -> Self {
        self.sieve.wants_tag = Box::new(is_wanted);
        self
    }

    /// Starts an output for the caller to render to.
    ///
    /// # Errors
    ///
    /// Fails as [`Destination::create`] does. Any file that is named like a log counts as an input, since it may lie in
    /// one of the folders.
    pub fn create_output<'a>(&self, destination: Destination<'a>) -> Result<Output<'a>> {
        let mut inputs = self.sieve.paths.clone();
        inputs.extend(self.arrivals());
        inputs.extend(destination.path().filter(|path| is_log_name(path)).map(Path::to_owned));
        destination.create(&inputs)
    }

    /// Calls `each` as [`Logs::read`] does, and remarks on it if no scalar was wanted. Nothing is left to read after
    /// it.
    ///
    /// # Errors
    ///
    /// Fails if `each` does, and with [`ErrorKind::Mismatch`] if there is no scalar because a file holds other records.
    pub fn read(&mut self, mut each: impl FnMut(Result<Scalar<'_>>) -> Result<()>) -> Result<()> {
        self.take_in_arrivals();
        self.awaited.clear();
        let mut logs = std::mem::take(&mut self.logs);
        let remarks = logs.advance(false, |scalar| self.sieve.pass(scalar, &mut each))?;
        self.sieve.query.say_all(remarks);
        let mut empty_folders = 0;
        for folder in logs.empty_folders() {
            empty_folders += 1;
            self.sieve.say_of(folder, "there are no event logs here: no file has `tfevents` in its name");
        }
        if empty_folders > 0 && empty_folders == self.sieve.paths.len() { Ok(()) } else { self.sieve.explain_silence() }
    }

    /// Calls `each` with what is new since the last call, as [`Logs::poll`] does.
    ///
    /// # Errors
    ///
    /// Fails if `each` does.
    pub fn poll(&mut self, mut each: impl FnMut(Result<Scalar<'_>>) -> Result<()>) -> Result<()> {
        self.take_in_arrivals();
        let remarks = self.logs.poll(|scalar| self.sieve.pass(scalar, &mut each))?;
        self.sieve.query.say_all(remarks);
        if !std::mem::replace(&mut self.has_polled, true) {
            let missing = self.awaited.iter().filter(|pattern| self.present(pattern).is_empty());
            for path in missing.map(PathBuf::as_path).chain(self.logs.empty_folders()) {
                self.sieve.say_of(path, "there are no event logs here yet; waiting for them");
            }
        }
        Ok(())
    }

    fn take_in_arrivals(&mut self) {
        for path in self.arrivals() {
            self.logs.add_root(self.sieve.query.files(), &path);
            self.sieve.paths.push(path);
        }
    }

    /// What was waited for, and has come since it was last taken in.
    fn arrivals(&self) -> Vec<PathBuf> {
        let mut known: BTreeSet<PathBuf> = self.sieve.paths.iter().cloned().collect();
        let present = self.awaited.iter().flat_map(|pattern| self.present(pattern));
        present.filter(|path| known.insert(path.clone())).collect()
    }

    fn present(&self, pattern: &Path) -> Vec<PathBuf> {
        let files = self.sieve.query.files();
        let mut paths = self.sieve.query.options().expand([pattern]).unwrap_or_default();
        paths.retain(|path| files.is_folder(path) || files.exists(path) && !is_sidecar(path));
        paths
    }

    /// The verdict on the errors that `each` has been given so far.
    pub fn soundness(&self) -> Soundness {
        self.sieve.soundness
    }
}

impl ScalarSieve {
    fn pass(
        &mut self,
        scalar: Result<Scalar<'_>>,
        mut each: impl FnMut(Result<Scalar<'_>>) -> Result<()>,
    ) -> Result<()> {
        match scalar {
            Ok(scalar) => {
                self.has_seen = true;
                if !(self.wants_tag)(scalar.tag()) {
                    return Ok(());
                }
                self.has_kept = true;
                if let Some(remark) = self.restarts.see(scalar) {
                    self.query.say(remark);
                }
                each(Ok(scalar))
            }
            Err(error) => {
                let never_began = error.file().filter(|_| error.record() == Some(0));
                let error = never_began.and_then(|path| self.not_a_log(path)).unwrap_or(error);
                let is_damage = error.kind() == ErrorKind::Malformed;
                self.soundness = self.soundness.max(if is_damage { Soundness::Damaged } else { Soundness::Unreadable });
                each(Err(error))
            }
        }
    }

    fn say_of(&self, path: &Path, text: &str) {
        self.query.say(Remark::new(RemarkKind::Doubt, format!("{}: {text}", path.display())));
    }

    fn explain_silence(&self) -> Result<()> {
        if self.has_seen && !self.has_kept {
            self.query.say(Remark::new(RemarkKind::Doubt, "no tag matches").with_advice(Advice::ListAllTags));
        }
        if self.has_seen || self.soundness != Soundness::Sound {
            return Ok(());
        }
        // Other records often parse as events that have nothing in them.
        if let Some(error) = self.paths.iter().find_map(|path| self.not_a_log(path)) {
            return Err(error);
        }
        let text = if self.paths.iter().any(|path| self.query.files().is_folder(path)) {
            "there are no scalars in files with `tfevents` in their names"
        } else {
            "there are no scalars"
        };
        self.query.say(Remark::new(RemarkKind::Doubt, text));
        Ok(())
    }

    /// Says what the file is, if it is clearly something else than a log, sound or damaged.
    fn not_a_log(&self, path: &Path) -> Option<Error> {
        if !self.query.files().is_file(path) {
            return None;
        }
        let options = self.query.detecting_options();
        let identity = options.identify(path).ok()?;
        let has_no_messages = || {
            let ty = options.open(path).and_then(|input| input.message_type());
            ty.is_err_and(|why| why.kind() == ErrorKind::Mismatch)
        };
        let what = match (identity.message_type(), identity.container_name()) {
            (Some(ty), _) if ty.full_name() == "tensorflow.Event" => return None,
            (Some(ty), container) => format!("{ty} as {container}"),
            (None, _) if !is_log_name(path) && has_no_messages() => "records that are not protobuf".to_owned(),
            (None, container) if container.starts_with("tfrecord") || is_log_name(path) => return None,
            (None, container) => format!("a file of the kind `{container}`"),
        };
        Some(Error::mismatch(format!("this is not an event log, but {what}")).in_file(path))
    }
}

impl fmt::Debug for ScalarScan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ScalarScan").field("paths", &self.sieve.paths).finish_non_exhaustive()
    }
}

/// A [`Series`] for each run and tag. Its memory grows with their number, and not with the points.
#[derive(Clone, Debug, Default)]
pub struct Curves(BTreeMap<String, BTreeMap<String, Series>>);

impl Curves {
    /// None yet.
    pub fn new() -> Self {
        Curves::default()
    }

    /// Adds a point to its curve.
    pub fn add(&mut self, scalar: Scalar<'_>) {
        // Looking first spares two allocations for each point.
        if let Some(series) = self.0.get_mut(scalar.run()).and_then(|tags| tags.get_mut(scalar.tag())) {
            return series.push(scalar.value());
        }
        let tags = self.0.entry(scalar.run().to_owned()).or_default();
        tags.entry(scalar.tag().to_owned()).or_default().push(scalar.value());
    }

    /// Whether there is no point.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each run, tag and series, in order of run and then of tag.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str, &Series)> {
        self.0.iter().flat_map(|(run, tags)| tags.iter().map(move |(tag, series)| (run.as_str(), tag.as_str(), series)))
    }
}

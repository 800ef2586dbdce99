//! The paths that a task on event logs is given, and telling logs from what is none.

use std::io;
use std::path::{Path, PathBuf};

use super::soundness::Soundness;
use crate::error::{Error, ErrorKind, Result};
use crate::input::{Query, is_stdin};
use crate::output::{Destination, Output};
use crate::remark::{Remark, RemarkKind};
use crate::tf::event::{Logs, has_no_logs, is_log_name, is_sidecar};

pub(super) struct LogInputs {
    pub(super) query: Query,
    pub(super) paths: Vec<PathBuf>,
    pub(super) soundness: Soundness,
}

impl LogInputs {
    pub(super) fn new(paths: Vec<PathBuf>, query: &Query) -> Self {
        LogInputs { query: query.clone(), paths, soundness: Soundness::Sound }
    }

    pub(super) fn open(paths: &[impl AsRef<Path>], query: &Query) -> Result<(Self, Logs)> {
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
        Ok((LogInputs::new(paths, query), logs))
    }

    /// What an output must not replace. A file that is named like a log may lie in one of the folders.
    pub(super) fn guarded(&self, destination: &Destination<'_>) -> Vec<PathBuf> {
        let named_like_log = destination.path().filter(|path| is_log_name(path)).map(Path::to_owned);
        self.paths.iter().cloned().chain(named_like_log).collect()
    }

    pub(super) fn create_output<'a>(&self, destination: Destination<'a>) -> Result<Output<'a>> {
        let inputs = self.guarded(&destination);
        destination.create(&inputs)
    }

    /// Notes an error of reading, and gives the best words for it.
    pub(super) fn judge(&mut self, error: Error) -> Error {
        let never_began = error.file().filter(|_| error.record() == Some(0));
        let error = never_began.and_then(|path| self.not_a_log(path)).unwrap_or(error);
        let is_damage = error.kind() == ErrorKind::Malformed;
        self.soundness = self.soundness.max(if is_damage { Soundness::Damaged } else { Soundness::Unreadable });
        error
    }

    pub(super) fn say_of(&self, path: &Path, text: &str) {
        self.query.say(Remark::new(RemarkKind::Doubt, format!("{}: {text}", path.display())));
    }

    /// Names each, and tells whether nothing else was given.
    pub(super) fn say_empty<'p>(&self, folders: impl Iterator<Item = &'p Path>) -> bool {
        let mut count = 0;
        for folder in folders {
            count += 1;
            self.query.say(has_no_logs(folder));
        }
        count > 0 && count == self.paths.len()
    }

    /// Says that there are none of `what`, unless an error has explained it.
    pub(super) fn explain_silence(&self, what: &str) -> Result<()> {
        if self.soundness != Soundness::Sound {
            return Ok(());
        }
        // Other records often parse as events that have nothing in them.
        if let Some(error) = self.paths.iter().find_map(|path| self.not_a_log(path)) {
            return Err(error);
        }
        let has_folder = self.paths.iter().any(|path| self.query.files().is_folder(path));
        let place = if has_folder { " in files with `tfevents` in their names" } else { "" };
        self.query.say(Remark::new(RemarkKind::Doubt, format!("there are no {what}{place}")));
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

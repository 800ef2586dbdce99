//! Where output goes.

use std::fmt;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::guard::{Threatened, overwrites};
use super::options::OutputOptions;
use super::shards::ShardSet;
use super::writer::{OpenTarget, Output};
use crate::atomic_file::{AtomicFile, descriptor_at};
use crate::error::{Advice, Error, Result};
use crate::format::{FileType, Format};
use crate::input::{Query, owned_paths};
use crate::records::Compression;
use crate::remark::{Remark, RemarkKind};
use crate::storage::{FileSystem, folder_of};
use crate::tf::model::ModelFolder;
use crate::{json, text};

/// Where a [task](crate::tasks), [`Destination::save`] or [`Destination::records`] writes, and in what form.
///
/// What is not set follows the file's name. A file appears whole or not at all. A task refuses to overwrite its input.
///
/// ```
/// use tfreflect::input::Query;
/// use tfreflect::output::Destination;
/// use tfreflect::tasks;
///
/// # let scratch = tempfile::tempdir()?;
/// let copy = scratch.path().join("graph.pbtxt");
/// tasks::copy(&["tests/fixtures/models/frozen.pb"], &Query::new(), Destination::file(&copy))?;
/// assert!(std::fs::read_to_string(&copy)?.starts_with("node {"));
///
/// let error = tasks::copy(&[&copy], &Query::new(), Destination::file(&copy)).unwrap_err();
/// assert_eq!(error.reason(), "the output would overwrite this input");
/// # Ok::<(), tfreflect::Error>(())
/// ```
pub struct Destination<'a> {
    target: OutputTarget<'a>,
    /// Set only by a task that can write them.
    pub(super) shards: Option<ShardSet>,
    pub(super) file_type: Option<FileType>,
    pub(super) compression: Option<Compression>,
    pub(super) text: text::PrintOptions,
    pub(super) json: json::PrintOptions,
}

enum OutputTarget<'a> {
    File(PathBuf),
    InPlace,
    Writer(Box<dyn Write + Send + 'a>),
    Stdout(Box<dyn Write + Send + 'a>),
}

impl<'a> Destination<'a> {
    /// A file, or a folder for the tasks that write one.
    ///
    /// For records, `NAME@N` or `NAME@N.SUFFIX` is `N` shards, from `NAME-00000-of-0000N` on. Each gets an equal run of
    /// the records, and all appear together. The records wait in a temporary file beside them until they are counted.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Destination::new(OutputTarget::File(path.into()))
    }

    /// Any writer. It should have a buffer.
    pub fn writer(writer: impl Write + Send + 'a) -> Self {
        Destination::new(OutputTarget::Writer(Box::new(writer)))
    }

    /// Standard output, reached through `writer`. Binary is refused if it is a terminal, and all output if it has been
    /// redirected to an input.
    pub fn stdout(writer: impl Write + Send + 'a) -> Self {
        Destination::new(OutputTarget::Stdout(Box::new(writer)))
    }

    /// The input itself, which only a [`Script`](crate::tasks::Script) may replace.
    pub fn in_place() -> Self {
        Destination::new(OutputTarget::InPlace)
    }

    fn new(target: OutputTarget<'a>) -> Self {
        Destination {
            target,
            shards: None,
            file_type: None,
            compression: None,
            text: text::PrintOptions::new(),
            json: json::PrintOptions::new(),
        }
    }

    /// Sets the format, whatever the name suggests.
    #[must_use]
    pub fn with_format(mut self, format: impl Into<FileType>) -> Self {
        self.file_type = Some(format.into());
        self
    }

    /// Sets the compression, whatever the name suggests.
    #[must_use]
    pub fn with_compression(mut self, compression: Compression) -> Self {
        self.compression = Some(compression);
        self
    }

    /// Sets how text format is printed. A task refuses these if it writes neither text nor JSON.
    #[must_use]
    pub fn with_text(mut self, options: text::PrintOptions) -> Self {
        self.text = options;
        self
    }

    /// Sets how JSON is printed. A task refuses those that only JSON has if it writes something else.
    #[must_use]
    pub fn with_json(mut self, options: json::PrintOptions) -> Self {
        self.json = options;
        self
    }

    /// The path that was given to [`Destination::file`].
    pub fn path(&self) -> Option<&Path> {
        match &self.target {
            OutputTarget::File(path) => Some(path),
            _ => None,
        }
    }

    /// Starts the output, for a caller that renders something of its own from `inputs`.
    ///
    /// It opens each input that exists, and the parts of each SavedModel, if the output exists too.
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::Unsupported`](crate::ErrorKind::Unsupported) if the output is one of `inputs` by any
    /// name, names a folder, or is [in place](Destination::in_place). Fails with
    /// [`ErrorKind::Io`](crate::ErrorKind::Io) if no file can be made in its folder.
    pub fn create(self, inputs: &[impl AsRef<Path>]) -> Result<Output<'a>> {
        self.refuse_inputs(&owned_paths(inputs))?;
        self.start()
    }

    /// For a task that writes records: takes `NAME@N` for shards, unless the format holds one message.
    pub(crate) fn or_shards(mut self) -> Self {
        self.shards = self.path().filter(|_| !self.is_folder()).and_then(ShardSet::named);
        if self.file_type.or_else(|| self.suggested_format()) == Some(Format::Binary.into()) {
            self.shards = None;
        }
        self
    }

    pub(crate) fn has_shards(&self) -> bool {
        self.shards.is_some()
    }

    /// Its shards, if it has any, once it is sure that they may be written.
    pub(crate) fn checked_shards(&self, inputs: &[PathBuf], query: &Query) -> Result<Option<ShardSet>> {
        if let (Some(shards), Some(name)) = (&self.shards, self.path()) {
            shards.check(name, inputs, query)?;
        }
        Ok(self.shards.clone())
    }

    /// Another file, with the settings of this.
    pub(crate) fn for_file(&self, path: impl Into<PathBuf>) -> Destination<'static> {
        let Destination { file_type, compression, text, json, .. } = *self;
        Destination { target: OutputTarget::File(path.into()), shards: None, file_type, compression, text, json }
    }

    /// Where large temporary files belong: on the disk that is to hold the output, if there is one.
    pub(crate) fn scratch_folder(&self) -> Option<PathBuf> {
        let local = FileSystem::local();
        let is_stored = |path: &&Path| descriptor_at(path).is_none() && (local.is_file(path) || !local.exists(path));
        self.path().filter(is_stored).map(|path| folder_of(path).to_owned())
    }

    /// Like [`Destination::create`], for bytes that a terminal cannot show.
    pub(crate) fn create_binary(self, inputs: &[PathBuf]) -> Result<Output<'a>> {
        self.refuse_inputs(inputs)?;
        self.refuse_terminal()?;
        match self.start()? {
            Output(OpenTarget::File(file)) if file.is_terminal() => Err(binary_on_terminal()),
            output => Ok(output),
        }
    }

    /// Like [`Destination::create`], for messages that are to be written by `options`.
    pub(crate) fn create_for(self, options: &OutputOptions, inputs: &[PathBuf], query: &Query) -> Result<Output<'a>> {
        let has_fingerprint = self.path().and_then(ModelFolder::at).is_some_and(|folder| folder.has_fingerprint());
        let is_binary = options.format().is_binary() || options.compression() != Compression::None;
        let output = if is_binary { self.create_binary(inputs)? } else { self.create(inputs)? };
        if has_fingerprint {
            let text = "the fingerprint.pb beside the output is that of the model it replaces: remove it";
            query.say(Remark::new(RemarkKind::Doubt, text));
        }
        Ok(output)
    }

    /// Starts the output with no regard to any input.
    pub(crate) fn start(self) -> Result<Output<'a>> {
        let is_folder = self.is_folder();
        Ok(Output(match self.target {
            OutputTarget::File(path) if is_folder => {
                let error = Error::unsupported("this names a folder, and the output is one file");
                return Err(error.in_file(path).with_hint("give a file's name"));
            }
            OutputTarget::File(path) => OpenTarget::File(AtomicFile::create(path)?),
            OutputTarget::Writer(writer) | OutputTarget::Stdout(writer) => OpenTarget::Stream(writer),
            OutputTarget::InPlace => {
                return Err(Error::unsupported("only an edit of an input is written in its place"));
            }
        }))
    }

    pub(crate) fn refuse_inputs(&self, inputs: &[PathBuf]) -> Result<()> {
        let threatened = match &self.target {
            OutputTarget::File(path) => Threatened::at(path),
            OutputTarget::Stdout(_) => Threatened::behind_stdout(),
            OutputTarget::InPlace | OutputTarget::Writer(_) => None,
        };
        let Some(threatened) = threatened else { return Ok(()) };
        match inputs.iter().find(|input| threatened.is_part_of(input)) {
            Some(input) => Err(overwrites(input, Advice::WriteElsewhere)),
            None => Ok(()),
        }
    }

    pub(crate) fn refuse_terminal(&self) -> Result<()> {
        if self.is_terminal() {
            return Err(binary_on_terminal());
        }
        Ok(())
    }

    pub(crate) fn is_terminal(&self) -> bool {
        matches!(self.target, OutputTarget::Stdout(_)) && io::stdout().is_terminal()
    }

    /// Whether it is a file, by name or behind standard output.
    pub(crate) fn is_stored(&self) -> bool {
        match self.target {
            OutputTarget::File(_) | OutputTarget::InPlace => true,
            OutputTarget::Stdout(_) => Threatened::behind_stdout().is_some(),
            OutputTarget::Writer(_) => false,
        }
    }

    pub(crate) fn is_in_place(&self) -> bool {
        matches!(self.target, OutputTarget::InPlace)
    }

    /// Whether its path is a folder, or ends with a slash to say that it is to be one.
    pub(crate) fn is_folder(&self) -> bool {
        self.path().is_some_and(|path| {
            FileSystem::local().is_folder(path) || path.to_string_lossy().ends_with(std::path::is_separator)
        })
    }
}

fn binary_on_terminal() -> Error {
    Error::unsupported("binary is not written to a terminal").with_advice(Advice::RedirectOrWriteHex)
}

impl fmt::Debug for Destination<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Destination")
            .field("path", &self.path())
            .field("format", &self.file_type)
            .field("compression", &self.compression)
            .finish_non_exhaustive()
    }
}

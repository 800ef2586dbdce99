//! From a path to its tensors.

use std::path::{Path, PathBuf};

use super::selection::Selection;
use crate::error::{Advice, Error, Result};
use crate::format::Format;
use crate::input::{Input, Query, is_stdin};
use crate::remark::{Remark, RemarkKind};
use crate::tasks::model::unsaved_variables;
use crate::tf::catalog::{Archive, Catalog};
use crate::tf::checkpoint::Checkpoint;
use crate::tf::model::ModelFolder;
use crate::view::Document;

const TENSOR: &str = "tensorflow.TensorProto";

/// What holds the tensors that one path stands for: a message and its checkpoint, or an archive.
///
/// ```
/// use tfreflect::input::Query;
/// use tfreflect::output::Destination;
/// use tfreflect::tasks::TensorSource;
///
/// # let scratch = tempfile::tempdir()?;
/// let source = TensorSource::open("tests/fixtures/models/tiny", &Query::new())?;
/// assert!(source.catalog()?.entries().iter().any(|entry| entry.variable().is_some()));
/// source.save(Destination::file(scratch.path().join("weights.npz")))?;
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Debug)]
pub struct TensorSource {
    pub(super) query: Query,
    /// As it was given, which for a SavedModel may be its folder.
    pub(super) path: PathBuf,
    /// The message's file, or the checkpoint.
    pub(super) file: PathBuf,
    message: Option<Document>,
    pub(super) checkpoint: Option<Checkpoint>,
    archive: Option<Archive>,
    pub(super) selection: Selection,
    pub(super) keeps_exact_dtypes: bool,
}

impl TensorSource {
    /// Opens a checkpoint, an [`Archive`], or any one message together with the checkpoint that belongs to it.
    ///
    /// It reads the whole message, but of a checkpoint only the index. A file of unsure type is read as a `TensorProto`
    /// if that fits best, with a remark.
    ///
    /// # Errors
    ///
    /// Fails as [`Query::open`], [`Checkpoint::open`] and [`Archive::open`] do, if there is not exactly one message,
    /// and if `path` is the state file of a checkpoint that is not there.
    pub fn open(path: impl AsRef<Path>, query: &Query) -> Result<Self> {
        let path = path.as_ref();
        let mut source = TensorSource {
            query: query.clone(),
            path: path.to_owned(),
            file: path.to_owned(),
            message: None,
            checkpoint: None,
            archive: None,
            selection: Selection::default(),
            keeps_exact_dtypes: false,
        };
        if !is_stdin(path) && query.given_type().is_none() && Archive::is_at_in(query.files(), path) {
            source.archive = Some(Archive::open_in(query.files(), path, query.limits())?);
            return Ok(source);
        }
        let Some(mut input) = open_unless_checkpoint(path, query)? else {
            source.checkpoint = Some(query.open_checkpoint(path)?);
            return Ok(source);
        };
        if input.container().format() == Format::Checkpoint {
            source.checkpoint = Some(query.open_checkpoint(input.path())?);
            return Ok(source);
        }
        let message = input.read_document();
        query.say_all(input.take_remarks());
        let message = message?;
        let ty = message.message_type();
        if ty.full_name() == "tensorflow.CheckpointState" && !is_stdin(path) {
            let latest: &str = message.view().get("model_checkpoint_path")?;
            let reason = format!("this names the checkpoint `{latest}`, whose files are not here");
            return Err(Error::not_found(reason).in_file(path));
        }
        source.file = input.path().to_owned();
        source.message = Some(message);
        if let Some(checkpoint) = Checkpoint::path_for_in(query.files(), &source.file, &ty)
            && Checkpoint::is_at_in(query.files(), &checkpoint)
        {
            source.checkpoint = Some(query.open_checkpoint(&checkpoint)?);
        }
        Ok(source)
    }

    /// Lists the wanted tensors, without reading their values. The variables come first, so that their keys are their
    /// ids.
    ///
    /// # Errors
    ///
    /// Fails if a name is set and no tensor or more than one has it, if a pattern matches no tensor, and as
    /// [`Catalog::rename`] and [`Catalog::cast`] do.
    pub fn catalog(&self) -> Result<Catalog<'_>> {
        self.select(false)
    }

    /// A checkpoint that is written from a model gets its constants only if it has no checkpoint of its own.
    pub(super) fn select(&self, is_for_checkpoint: bool) -> Result<Catalog<'_>> {
        let mut catalog = Catalog::new().with_limits(self.query.limits()).with_exact_dtypes(self.keeps_exact_dtypes);
        if let Some(archive) = &self.archive {
            self.query.say_all(catalog.add_archive(archive));
        }
        if let Some(checkpoint) = &self.checkpoint {
            self.query.say_all(catalog.add_checkpoint(checkpoint));
        }
        match &self.message {
            Some(_) if is_for_checkpoint && self.checkpoint.is_some() => {
                self.query
                    .say(Remark::new(RemarkKind::Skipped, "the graph's constants are not written to the checkpoint"));
            }
            Some(message) => self.query.say_all(catalog.add_message(message.view())),
            None => {}
        }
        self.selection
            .apply(&mut catalog, is_for_checkpoint, &self.query)
            .map_err(|error| error.in_file(&self.path))?;
        if catalog.entries().is_empty() {
            self.query.say(Remark::new(RemarkKind::Doubt, "there are no tensors"));
        }
        Ok(catalog)
    }

    /// What to say if all tensors are wanted, and the model has variables but no checkpoint.
    #[doc(hidden)]
    pub fn unsaved_variables(&self) -> Option<Remark> {
        let (Some(message), None, true) = (&self.message, &self.checkpoint, self.selection.is_everything()) else {
            return None;
        };
        Some(Remark::new(RemarkKind::Skipped, unsaved_variables(message.view())?).with_advice(Advice::ListResources))
    }
}

fn open_unless_checkpoint(path: &Path, query: &Query) -> Result<Option<Input>> {
    // A pattern of V1 shards would be taken for a glob, and a state file for a message. A chunked SavedModel's
    // variables can be read, though its graph cannot.
    let is_model_folder = query.files().is_folder(path) && ModelFolder::at_in(query.files(), path).is_some();
    if !is_stdin(path) && !is_model_folder && query.given_type().is_none() && Checkpoint::is_at_in(query.files(), path)
    {
        return Ok(None);
    }
    let input = query.open(&[path])?;
    // A small tensor has too few fields for detection to be sure, but being asked for tensors is itself evidence.
    if input.container().format() != Format::Checkpoint
        && input.message_type().is_err()
        && query.files().is_file(path)
        && let Some(best) = query.options().identify(path)?.candidates().first()
        && best.full_name() == TENSOR
    {
        query.say(Remark::new(
            RemarkKind::Doubt,
            format!("the type is unsure; reading it as {TENSOR}, which fits best"),
        ));
        return query.changing_options(|options| options.with_type(best)).open(&[path]).map(Some);
    }
    Ok(Some(input))
}

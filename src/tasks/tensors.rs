//! From a path to its tensors, and saving them.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::model::unsaved_variables;
use crate::error::{Advice, Error, ErrorKind, Result};
use crate::format::{FileType, Format, lowercase_suffix};
use crate::input::{Input, Query, is_stdin};
use crate::output::{Destination, Output};
use crate::remark::{Remark, RemarkKind, Remarks};
use crate::tf::catalog::{Catalog, Entry};
use crate::tf::checkpoint::Checkpoint;
use crate::tf::model::ModelFolder;
use crate::view::Document;

const TENSOR: &str = "tensorflow.TensorProto";

/// The message and the checkpoint that one path stands for, which together hold its tensors.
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
    query: Query,
    /// As it was given, which for a SavedModel may be its folder.
    path: PathBuf,
    /// The message's file, or the checkpoint.
    file: PathBuf,
    message: Option<Document>,
    checkpoint: Option<Checkpoint>,
    name: Option<String>,
}

impl TensorSource {
    /// Opens a checkpoint, or any one message together with the checkpoint that belongs to it.
    ///
    /// It reads the whole message, but of a checkpoint only the index. A file of unsure type is read as a `TensorProto`
    /// if that fits best, with a remark.
    ///
    /// # Errors
    ///
    /// Fails as [`Query::open`] and [`Checkpoint::open`] do, if there is not exactly one message, and if `path` is the
    /// state file of a checkpoint that is not there.
    pub fn open(path: impl AsRef<Path>, query: &Query) -> Result<Self> {
        let path = path.as_ref();
        let mut source = TensorSource {
            query: query.clone(),
            path: path.to_owned(),
            file: path.to_owned(),
            message: None,
            checkpoint: None,
            name: None,
        };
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

    /// Wants only the tensor that [`Catalog::find`] finds by this name.
    #[must_use]
    pub fn with_name(mut self, name: impl Into<String>) -> Self {
        self.name = Some(name.into());
        self
    }

    /// Lists the wanted tensors, without reading their values. The variables come first, so that their keys are their
    /// ids.
    ///
    /// # Errors
    ///
    /// Fails if a name is set, and no tensor or more than one has it.
    pub fn catalog(&self) -> Result<Catalog<'_>> {
        let mut catalog = Catalog::new().with_limits(self.query.limits());
        if let Some(checkpoint) = &self.checkpoint {
            self.query.say_all(catalog.add_checkpoint(checkpoint));
        }
        if let Some(message) = &self.message {
            self.query.say_all(catalog.add_message(message.view()));
        }
        if let Some(name) = &self.name {
            let id = catalog.find(name).map_err(|error| error.in_file(&self.path))?.id().to_owned();
            catalog.retain(|entry| entry.id() == id);
        }
        if catalog.entries().is_empty() {
            self.query.say(Remark::new(RemarkKind::Doubt, "there are no tensors"));
        }
        Ok(catalog)
    }

    /// What to say if all tensors are wanted, and the model has variables but no checkpoint.
    pub fn unsaved_variables(&self) -> Option<Remark> {
        let (Some(message), None, None) = (&self.message, &self.checkpoint, &self.name) else { return None };
        Some(Remark::new(RemarkKind::Skipped, unsaved_variables(message.view())?).with_advice(Advice::ListResources))
    }

    /// The format that tensors have in `destination`: one that [`TensorSource::save`] writes, or else text or JSON,
    /// which are the caller's to render. A name with no suffix means text.
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::Unsupported`] if the name has any other suffix, or a compression is asked for.
    pub fn format_of(destination: &Destination<'_>) -> Result<FileType> {
        destination.refuse_compression()?;
        if let Some(format) = destination.given_format() {
            return Ok(format);
        }
        let Some(path) = destination.path().filter(|path| path.extension().is_some()) else {
            return Ok(FileType::TEXT);
        };
        // Other suffixes of messages, such as .pbtxt, would promise a TensorProto in that format.
        let suffix = lowercase_suffix(path);
        let is_for_tensors = ["txt", "json", "jsonl", "npy", "npz", "safetensors", "pb", "binpb"].contains(&&*suffix);
        match FileType::for_path(path) {
            Some(format) if is_for_tensors => Ok(format),
            _ => Err(cannot_save_as(&format!(".{suffix}"))),
        }
    }

    /// Starts an output for the caller to render to.
    ///
    /// # Errors
    ///
    /// Fails as [`Destination::create`] does. Where a checkpoint is read, any part of any checkpoint counts as an
    /// input.
    pub fn create_output<'a>(&self, destination: Destination<'a>) -> Result<Output<'a>> {
        let inputs = self.files_to_spare(&destination);
        destination.create(&inputs)
    }

    /// Saves the wanted tensors as npy, npz, safetensors or a binary `TensorProto`, reading one at a time.
    ///
    /// Tensors that the format cannot hold are left out, with a remark.
    ///
    /// # Errors
    ///
    /// Fails as [`TensorSource::catalog`] and [`TensorSource::create_output`] do, for any other format, if a tensor is
    /// damaged or exceeds the limits, if the format holds one tensor and there is another number, or if the one that
    /// was named cannot be held.
    pub fn save(&self, destination: Destination<'_>) -> Result<()> {
        let format = TensorSource::format_of(&destination)?;
        let inputs = self.files_to_spare(&destination);
        let mut out = destination.create_binary(&inputs)?;
        let remarks = self.write(&self.catalog()?, format, &mut out).map_err(|error| error.in_file(&self.path))?;
        self.query.say_all(remarks);
        out.finish()
    }

    fn write(&self, catalog: &Catalog<'_>, format: FileType, out: &mut Output<'_>) -> Result<Remarks> {
        let remarks = match format {
            FileType::Npz => catalog.write_npz(out)?,
            FileType::Safetensors => catalog.write_safetensors(out)?,
            FileType::Npy => return only_entry(catalog)?.read()?.write_npy_with_limits(out, self.query.limits()),
            FileType::Messages(Format::Binary) => {
                out.write_all(only_entry(catalog)?.read()?.to_proto(self.query.schema())?.as_bytes())?;
                Remarks::new()
            }
            other => return Err(cannot_save_as(&other.to_string())),
        };
        // A file without the one tensor that was asked for is no success.
        if self.name.is_some()
            && let Some(left_out) = remarks.iter().find(|remark| remark.kind() == RemarkKind::Skipped)
        {
            return Err(Error::unsupported(left_out.text()));
        }
        Ok(remarks)
    }

    fn files_to_spare(&self, destination: &Destination<'_>) -> Vec<PathBuf> {
        let part = destination.path().filter(|output| self.checkpoint.is_some() && Checkpoint::is_at(output));
        part.into_iter().chain([&*self.file]).map(Path::to_owned).collect()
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

fn only_entry<'c, 'a>(catalog: &'c Catalog<'a>) -> Result<&'c Entry<'a>> {
    match catalog.entries() {
        [entry] => Ok(entry),
        entries => {
            let reason = format!("this format holds one tensor, but there are {}", entries.len());
            Err(Error::new(ErrorKind::Ambiguous, reason).with_advice(Advice::NameTensor))
        }
    }
}

fn cannot_save_as(format: &str) -> Error {
    Error::unsupported(format!("tensors cannot be saved as {format}")).with_advice(Advice::NameTensorFormat)
}

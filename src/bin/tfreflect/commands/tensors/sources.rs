//! The message and the checkpoint that one path stands for.

use std::path::{Path, PathBuf};

use tfreflect::input::Format;
use tfreflect::tf::catalog::Catalog;
use tfreflect::tf::checkpoint::Checkpoint;
use tfreflect::{Document, Error, ErrorKind, Result};

use crate::context::Context;
use crate::flags::{InputFlags, is_stdin};
use crate::term::unsaved_variables;

const TENSOR: &str = "tensorflow.TensorProto";

pub struct Sources {
    path: PathBuf,
    message: Option<Document>,
    checkpoint: Option<Checkpoint>,
}

impl Sources {
    pub fn open(path: &Path, flags: &InputFlags, context: &Context) -> Result<Self> {
        let open_checkpoint = |path: &Path| Checkpoint::open_with_limits(path, *context.schema.limits());
        let only_checkpoint =
            || Ok(Sources { path: path.to_owned(), message: None, checkpoint: Some(open_checkpoint(path)?) });
        // A pattern of V1 shards would be taken for a glob, and a state file for a message.
        if !is_stdin(path) && !path.is_dir() && flags.source.ty.is_none() && Checkpoint::is_at(path) {
            return only_checkpoint();
        }
        let mut input = flags.open(&[path], context)?;
        if input.container().format() == Format::Checkpoint {
            return only_checkpoint();
        }
        if input.message_type().is_err() && path.is_file() && may_be_a_tensor(path, flags, context)? {
            let mut flags = flags.clone();
            flags.source.ty = Some(TENSOR.to_owned());
            context.remark(format_args!("the type is unsure; reading it as {TENSOR}, which fits best"));
            input = flags.open(&[path], context)?;
        }
        let (message, file) = (input.read_document()?, input.path().to_owned());
        context.remarks(&input.take_remarks());
        if message.message_type().full_name() == "tensorflow.CheckpointState" && !is_stdin(path) {
            let latest: &str = message.view().get("model_checkpoint_path")?;
            let reason = format!("this names the checkpoint `{latest}`, whose files are not here");
            return Err(Error::new(ErrorKind::NotFound, reason).in_file(path));
        }
        let checkpoint = Checkpoint::path_for(&file, &message.message_type()).filter(|path| Checkpoint::is_at(path));
        Ok(Sources {
            path: file,
            message: Some(message),
            checkpoint: checkpoint.as_deref().map(open_checkpoint).transpose()?,
        })
    }

    /// The files that `output` must not be. Where a checkpoint is read, that is any part of one.
    pub fn files<'a>(&'a self, output: Option<&'a Path>) -> Vec<&'a Path> {
        let part = output.filter(|output| self.checkpoint.is_some() && Checkpoint::is_at(output));
        part.into_iter().chain([&*self.path]).collect()
    }

    /// The variables come first, so that their keys are their ids.
    pub fn catalog(&self, context: &Context) -> Catalog<'_> {
        let mut catalog = Catalog::new().with_limits(*context.schema.limits());
        if let Some(checkpoint) = &self.checkpoint {
            context.remarks(&catalog.add_checkpoint(checkpoint));
        }
        if let Some(message) = &self.message {
            context.remarks(&catalog.add_message(message.view()));
        }
        catalog
    }

    pub fn remark_on_unsaved_variables(&self, context: &Context) {
        let (Some(message), None) = (&self.message, &self.checkpoint) else { return };
        unsaved_variables(message.view()).inspect(|remark| context.remark(remark));
    }
}

/// A small tensor has too few fields for detection to be sure, but this command is itself evidence.
fn may_be_a_tensor(path: &Path, flags: &InputFlags, context: &Context) -> Result<bool> {
    let identity = flags.source.options(context)?.identify(path)?;
    Ok(identity.candidates().first().is_some_and(|ty| ty.full_name() == TENSOR))
}

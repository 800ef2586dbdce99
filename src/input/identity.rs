//! Saying what a file is without reading all of it.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::options::OpenOptions;
use super::paths::is_other_folder;
use super::stream::shard::{Opener, Shard};
use crate::error::{Error, Result};
use crate::format::Format;
use crate::schema::MessageType;
use crate::tf::checkpoint::FileKind;

/// What a file is, as far as its first few megabytes tell. It may still be damaged further on.
///
/// ```
/// let found = tfreflect::input::OpenOptions::new().identify("tests/fixtures/models/frozen.pb")?;
/// assert_eq!(found.container_name(), "binary");
/// assert_eq!(found.message_type().unwrap().full_name(), "tensorflow.GraphDef");
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Identity {
    container: String,
    ty: Option<MessageType>,
    candidates: Vec<MessageType>,
    note: Option<String>,
}

impl Identity {
    /// A [`Container`](super::Container) as it displays, `saved-model` for such a folder, `bundle-index` or
    /// `bundle-data` for the files of a checkpoint and `checkpoint` for its prefix or folder,
    /// `folder` for any other folder, or a word for a foreign file, such as `git-lfs` or `tflite`.
    pub fn container_name(&self) -> &str {
        &self.container
    }

    /// The type of its messages, unless that is unsure.
    pub fn message_type(&self) -> Option<&MessageType> {
        self.ty.as_ref()
    }

    /// The types that fit, best first. If the type is sure, it is the only one.
    pub fn candidates(&self) -> &[MessageType] {
        &self.candidates
    }

    /// Why there is no type, if there is none.
    pub fn note(&self) -> Option<&str> {
        self.note.as_deref()
    }

    fn typed(container: impl ToString, ty: Option<MessageType>) -> Self {
        Identity { container: container.to_string(), candidates: ty.iter().cloned().collect(), ty, note: None }
    }

    fn untyped(container: impl ToString, why: &Error) -> Self {
        let note = why.reason().strip_prefix("this is ").unwrap_or(why.reason());
        let note = match why.line_column() {
            Some((line, column)) => format!("line {line}, column {column}: {note}"),
            None => note.to_owned(),
        };
        Identity { note: Some(note), ..Identity::typed(container, None) }
    }
}

impl OpenOptions {
    /// Says what is at `path`. Foreign, spoilt and ambiguous files are answers, not errors.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if `path` is missing or cannot be read, and `ErrorKind::Malformed` or `ErrorKind::Truncated` if
    /// its compression gives no bytes at all, or its UTF-16 is broken. `ErrorKind::Limit` if its start is past a limit.
    pub fn identify(&self, path: impl AsRef<Path>) -> Result<Identity> {
        let path = path.as_ref();
        if is_other_folder(self.file_system(), path) {
            return Ok(Identity::untyped("folder", &Error::unsupported("neither a SavedModel nor a checkpoint")));
        }
        let shard = Opener { options: self, progress: &Arc::default(), is_glance: true }.open(path)?;
        if shard.origin.container.format == Format::Checkpoint {
            return Ok(self.identify_checkpoint(path));
        }
        let is_model = shard.origin.path.extension().is_some_and(|suffix| suffix != "cpb");
        let identity = self.identify_shard(shard);
        Ok(if is_model && self.file_system().is_folder(path) {
            Identity { container: "saved-model".to_owned(), ..identity }
        } else {
            identity
        })
    }

    /// Like [`OpenOptions::identify`], for any reader.
    ///
    /// # Errors
    ///
    /// As [`OpenOptions::identify`], and `ErrorKind::Unsupported` if the bytes are a checkpoint's index.
    pub fn identify_reader(&self, name: impl AsRef<Path>, reader: impl Read + Send + 'static) -> Result<Identity> {
        let opener = Opener { options: self, progress: &Arc::default(), is_glance: true };
        let shard = opener.read(name.as_ref(), Box::new(reader), None).map_err(|error| error.in_file(name))?;
        Ok(self.identify_shard(shard))
    }

    fn identify_shard(&self, mut shard: Shard) -> Identity {
        let container = shard.origin.container;
        if let Some(foreign) = shard.foreign {
            return Identity::untyped(foreign.name, &foreign.error());
        }
        let sample = match shard.sample() {
            Ok(sample) => sample,
            Err(error) => return Identity::untyped(container, &error),
        };
        let (candidates, ty) = sample.tell_type(self.schema(), &shard.origin);
        match ty {
            Ok(ty) => Identity::typed(container, Some(ty)),
            Err(why) => Identity { candidates, ..Identity::untyped(container, &why) },
        }
    }

    fn identify_checkpoint(&self, path: &Path) -> Identity {
        let typed = |name| Identity::typed("bundle-index", self.schema().message(name).ok());
        match FileKind::of(self.file_system(), path) {
            Some(FileKind::Index) => typed("tensorflow.BundleEntryProto"),
            Some(FileKind::V1) => typed("tensorflow.SavedTensorSlices"),
            Some(FileKind::Data) => {
                Identity::untyped("bundle-data", &Error::unsupported("the bytes of a checkpoint's tensors"))
            }
            None => Identity::untyped("checkpoint", &Error::unsupported("tensors rather than messages")),
        }
    }
}

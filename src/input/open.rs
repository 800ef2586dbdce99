//! Opening paths and readers.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use super::options::OpenOptions;
use super::stream::input::Input;
use super::stream::shard::{Opener, Shard};
use crate::error::{Error, Result};

/// Opens whatever is at `path`, with the default [`OpenOptions`].
pub fn open(path: impl AsRef<Path>) -> Result<Input> {
    OpenOptions::new().open(path)
}

impl OpenOptions {
    /// Opens a file, a SavedModel folder, a checkpoint, or the shards that a pattern stands for (see [`expand`](super::expand)).
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Input> {
        self.open_all([path])
    }

    /// Opens several paths or patterns as one stream. They may differ in container, but not in type.
    ///
    /// Each file is opened when its turn comes. Empty files hold no messages.
    pub fn open_all(&self, patterns: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Input> {
        let paths = self.expand(patterns)?;
        let opener = Opener { options: self, progress: &Arc::default(), is_glance: false };
        let (last, others) = paths.split_last().ok_or_else(|| Error::not_found("there is no path to open"))?;
        if others.is_empty() {
            return self.start(&opener, opener.open(last)?, last);
        }
        if self.range.is_some() {
            return Err(Error::unsupported(format!("a byte range is of one file, but {} are given", paths.len())));
        }
        for (path, unopened) in paths.iter().zip((0..paths.len()).rev()) {
            let mut shard = opener.open(path)?;
            if shard.is_blank() {
                shard = Shard::given(path, Box::new(std::iter::empty()));
            }
            shard.foreign.map_or(Ok(()), |foreign| Err(foreign.error().in_file(path)))?;
            let is_empty = shard.origin.container.is_stream && shard.is_exhausted();
            if !is_empty || unopened == 0 {
                return Ok(Input::new(&opener, shard, paths.clone(), unopened));
            }
        }
        Err(Error::not_found("there is no path to open"))
    }

    /// Opens any reader, which needs no buffer of its own. Errors call it `name`.
    pub fn open_reader(&self, name: impl AsRef<Path>, reader: impl Read + Send + 'static) -> Result<Input> {
        let (name, opener) = (name.as_ref(), Opener { options: self, progress: &Arc::default(), is_glance: false });
        if self.range.is_some() {
            return Err(Error::unsupported("only a file can be read by byte range").in_file(name));
        }
        let shard = opener.read(name, Box::new(reader), None).map_err(|error| error.in_file(name))?;
        self.start(&opener, shard, name)
    }

    /// Makes a stream of binary messages from any other source, as if they were the records of a file `name`.
    pub fn open_messages(
        &self,
        name: impl AsRef<Path>,
        messages: impl Iterator<Item = Result<Bytes>> + Send + 'static,
    ) -> Input {
        let opener = Opener { options: self, progress: &Arc::default(), is_glance: false };
        Input::new(&opener, Shard::given(name.as_ref(), Box::new(messages)), vec![name.as_ref().to_owned()], 0)
    }

    fn start(&self, opener: &Opener<'_>, shard: Shard, path: &Path) -> Result<Input> {
        match shard.foreign {
            Some(foreign) if !(shard.is_blank() && self.ty.is_some()) => {
                Err(foreign.error().in_file(&shard.origin.path))
            }
            _ => Ok(Input::new(opener, shard, vec![path.to_owned()], 0)),
        }
    }
}

//! Writing a SavedModel's folder.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::folder::{BINARY, FINGERPRINT, ModelFolder, TEXT};
use crate::atomic_file::{AtomicFile, Temporary, behind_links, inherit_folder};
use crate::error::{Error, ErrorKind, Result};
use crate::location::Location;
use crate::remark::{RemarkKind, Remarks};
use crate::storage::{FileSystem, Walk};
use crate::text::PrintOptions;
use crate::view::{Document, View};

impl ModelFolder {
    /// Writes the folder to `destination`, with `saved_model` in place of its message.
    ///
    /// The message is written as this folder has it: `saved_model.pb`, `saved_model.pbtxt` or both. Variables, assets
    /// and all else are copied, through symbolic links. `fingerprint.pb` holds hashes of the old message, so it is left
    /// out, with a remark; TensorFlow loads a model without one.
    ///
    /// The folder appears whole or not at all. `destination` must be new, an empty folder, or this folder itself, and
    /// then only the file that TensorFlow loads is replaced.
    ///
    /// # Errors
    ///
    /// - `ErrorKind::Mismatch` if `saved_model` is of another type.
    /// - `ErrorKind::Io` if `destination` is taken, or a file cannot be read, copied or written.
    /// - `ErrorKind::Unsupported` if a link leads to a folder that holds it.
    pub fn write(&self, saved_model: &Document, destination: impl AsRef<Path>) -> Result<Remarks> {
        self.write_with_text(saved_model, None, destination.as_ref())
    }

    /// Like [`ModelFolder::write`], for a [`Message`](crate::Message) too. One that has been edited is encoded first.
    ///
    /// # Errors
    ///
    /// As [`ModelFolder::write`], and if the message is past the size limit.
    pub fn save<'m>(&self, saved_model: impl Into<View<'m>>, destination: impl AsRef<Path>) -> Result<Remarks> {
        self.write(&saved_model.into().to_shared_document()?, destination)
    }

    /// Like [`ModelFolder::write`]. `text` says `saved_model`, and goes into `saved_model.pbtxt` as it is.
    pub(crate) fn write_with_text(
        &self,
        saved_model: &Document,
        text: Option<&[u8]>,
        destination: &Path,
    ) -> Result<Remarks> {
        let source = self.path();
        let ty = saved_model.message_type();
        if ty.full_name() != "tensorflow.SavedModel" {
            return Err(Error::mismatch(format!("a SavedModel's folder cannot hold a {}", ty.full_name())));
        }
        let files = &self.files;
        let mut writer = FolderWriter { files, source, saved_model, text, names: &self.names, remarks: Remarks::new() };
        let had_fingerprint = self.has_fingerprint();
        let local = FileSystem::local();
        match local.real_path(destination) {
            Ok(real) if files.is_local() && real == files.real_path(source)? => writer.replace()?,
            Ok(real) if local.list(&real).is_ok_and(|contents| contents.is_empty()) => writer.copy(&real)?,
            Ok(_) => {
                return Err(Error::new(
                    ErrorKind::Io(io::ErrorKind::AlreadyExists),
                    "this exists and is no empty folder",
                )
                .with_hint("remove it, or name a new folder")
                .in_file(destination));
            }
            Err(_) => writer.copy(&behind_links(destination).map_err(about(destination))?)?,
        }
        if let Some(text) = self.stale_warmup(saved_model.view()) {
            writer.remarks.note(RemarkKind::Doubt, text, Location::default);
        }
        if had_fingerprint {
            writer.skip(format!("{FINGERPRINT} is left out, since its hashes are those of the old model"));
        }
        Ok(writer.remarks)
    }
}

fn about(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| Error::from(error).in_file(path)
}

struct FolderWriter<'w> {
    files: &'w FileSystem,
    source: &'w Path,
    saved_model: &'w Document,
    text: Option<&'w [u8]>,
    /// The files that hold the message.
    names: &'w [&'static str],
    remarks: Remarks,
}

impl FolderWriter<'_> {
    fn replace(&mut self) -> Result<()> {
        let Some((&name, others)) = self.names.split_first() else { return Ok(()) };
        let mut file = AtomicFile::create(self.source.join(name))?;
        self.write_message(name, &mut file)?;
        // They may hold another message, which has not been read.
        for other in others {
            self.skip(format!("{other} is left as it was; TensorFlow loads {name}"));
        }
        // The fingerprint goes first: a crash between the two steps leaves a sound model without one.
        let path = self.source.join(FINGERPRINT);
        let fingerprint = self.files.is_file(&path).then(|| self.files.read(&path)).transpose()?;
        if fingerprint.is_some() {
            fs::remove_file(&path).map_err(about(&path))?;
        }
        file.commit().inspect_err(|_| {
            if let Some(fingerprint) = fingerprint {
                let _ = fs::write(&path, fingerprint);
            }
        })
    }

    fn copy(&mut self, destination: &Path) -> Result<()> {
        // Listed before anything is made, since the destination may lie inside the source.
        let contents = self.list(destination)?;
        let staging = Temporary::folder_beside(destination)?;
        inherit_folder(destination, staging.path()).map_err(about(destination))?;
        for (path, is_folder) in contents {
            let from = self.source.join(&path);
            let to = staging.path().join(&path);
            if is_folder { fs::create_dir(to) } else { self.files.copy_out(&from, &to) }.map_err(about(&from))?;
        }
        for &name in self.names {
            let file = File::create_new(staging.path().join(name)).map_err(about(destination))?;
            self.write_message(name, BufWriter::new(file)).map_err(|error| error.in_file(destination.join(name)))?;
        }
        // Not every system renames onto an empty folder.
        if cfg!(not(unix)) {
            let _ = fs::remove_dir(destination);
        }
        staging.rename(destination).map_err(about(destination))
    }

    /// What is to be copied, each folder before its contents, and whether it is a folder.
    fn list(&mut self, destination: &Path) -> Result<Vec<(PathBuf, bool)>> {
        let mut contents = Vec::new();
        // The folders on the way down, and where each really is.
        let mut ancestors: Vec<(PathBuf, PathBuf)> = Vec::new();
        let mut walk = Walk::new(self.files, self.source);
        while let Some(folder) = walk.next_folder() {
            if self.is_written_anew(&folder) {
                continue;
            }
            let real = self.files.real_path(&folder)?;
            ancestors.retain(|(ancestor, _)| folder.starts_with(ancestor));
            if ancestors.iter().any(|(_, real_ancestor)| real_ancestor.starts_with(&real)) {
                return Err(Error::unsupported("this link leads to a folder that holds it").in_file(folder));
            }
            if self.files.is_local() && real == destination {
                continue;
            }
            if !ancestors.is_empty() {
                contents.push((self.inner(&folder), true));
            }
            for path in walk.enter(&folder)? {
                if self.is_written_anew(&path) {
                    continue;
                }
                let inner = self.inner(&path);
                match self.files.storage().metadata(&path).map_err(about(&path))?.file_size() {
                    Some(_) => contents.push((inner, false)),
                    None => self.skip(format!("{} is left out: it is neither a file nor a folder", inner.display())),
                }
            }
            ancestors.push((folder, real));
        }
        Ok(contents)
    }

    /// The path from the model's folder.
    fn inner(&self, path: &Path) -> PathBuf {
        path.strip_prefix(self.source).unwrap_or(path).to_owned()
    }

    fn is_written_anew(&self, path: &Path) -> bool {
        [BINARY, TEXT, FINGERPRINT].iter().any(|name| self.inner(path) == Path::new(name))
    }

    fn write_message(&mut self, name: &str, mut out: impl Write) -> Result<()> {
        match (name, self.text) {
            (TEXT, Some(text)) => out.write_all(text)?,
            (TEXT, None) => self.remarks.append(PrintOptions::new().write(self.saved_model.view(), &mut out)?),
            _ => out.write_all(self.saved_model.as_bytes())?,
        }
        Ok(out.flush()?)
    }

    fn skip(&mut self, text: String) {
        self.remarks.note(RemarkKind::Skipped, text, Location::default);
    }
}

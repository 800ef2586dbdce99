//! The files of a SavedModel's folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::graph::Model;
use crate::error::{Error, Result};
use crate::storage::{FileSystem, folder_of};
use crate::view::View;

pub(super) const BINARY: &str = "saved_model.pb";
pub(super) const TEXT: &str = "saved_model.pbtxt";
pub(super) const FINGERPRINT: &str = "fingerprint.pb";

/// Where a meta graph names its assets. TensorFlow 1 kept them in a collection.
const ASSET_NAMES: [&str; 2] = [
    "asset_file_def[*].filename",
    r#"collection_def["saved_model_assets"].any_list.value[*].as(tensorflow.AssetFileDef).filename"#,
];

/// A folder with a `saved_model.pb` or a `saved_model.pbtxt` in it.
///
/// [`input::open`](crate::input::open) reads its message, and
/// [`Checkpoint::open`](crate::tf::checkpoint::Checkpoint::open) its variables.
///
/// ```
/// use tfreflect::tf::model::ModelFolder;
///
/// # let scratch = tempfile::tempdir()?;
/// # let copy = scratch.path().join("copy");
/// let folder = ModelFolder::open("tests/fixtures/models/tiny")?;
/// let mut model = tfreflect::input::open(folder.path())?.read_message()?;
/// model.clear("..device")?;
/// for remark in folder.save(&model, &copy)? {
///     eprintln!("{remark}");
/// }
/// assert!(copy.join("assets/words.txt").is_file());
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ModelFolder {
    pub(super) files: FileSystem,
    path: PathBuf,
    /// The files that hold the message: at least one.
    pub(super) names: Vec<&'static str>,
}

impl ModelFolder {
    /// The folder that `path` is, or whose message's file it is. It goes by the files' names, and reads none.
    pub fn at(path: impl AsRef<Path>) -> Option<Self> {
        ModelFolder::at_in(&FileSystem::local(), path)
    }

    /// Like [`ModelFolder::at`], with an error for `None`.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if nothing is at `path`, and `ErrorKind::Mismatch` if that is no SavedModel's folder.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        FileSystem::local().storage().metadata(path).map_err(|error| Error::from(error).in_file(path))?;
        let error = || Error::mismatch(format!("this is no folder with a {BINARY} or a {TEXT}")).in_file(path);
        ModelFolder::at(path).ok_or_else(error)
    }

    /// Like [`ModelFolder::at`], in any file system. [`ModelFolder::write`] then copies from there to a local folder.
    pub fn at_in(files: &FileSystem, path: impl AsRef<Path>) -> Option<Self> {
        let mut path = path.as_ref();
        if Self::is_message_file(path) && files.is_file(path) {
            path = folder_of(path);
        }
        let names: Vec<&str> = [BINARY, TEXT].into_iter().filter(|name| files.is_file(&path.join(name))).collect();
        (!names.is_empty()).then(|| ModelFolder { files: files.clone(), path: path.to_owned(), names })
    }

    pub(crate) fn is_message_file(path: &Path) -> bool {
        path.ends_with(BINARY) || path.ends_with(TEXT)
    }

    /// The folder itself.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The one or two files that hold the message, first the one that TensorFlow loads.
    pub fn message_files(&self) -> impl Iterator<Item = PathBuf> {
        self.names.iter().map(|name| self.path.join(name))
    }

    /// Whether it has a `fingerprint.pb`, which any change to the message makes stale.
    pub fn has_fingerprint(&self) -> bool {
        self.files.is_file(&self.path.join(FINGERPRINT))
    }

    /// The assets that `model` names and the folder lacks, in order.
    ///
    /// # Errors
    ///
    /// If the `saved_model_assets` collection holds something that does not parse as an `AssetFileDef`, or the schema
    /// lacks the fields that name assets.
    pub fn missing_assets(&self, model: Model<'_>) -> Result<Vec<PathBuf>> {
        let mut names = BTreeSet::new();
        for meta_graph in model.graphs().filter_map(|graph| graph.meta_graph()) {
            names.extend(asset_names(meta_graph)?);
        }
        Ok(names
            .into_iter()
            .map(|name| self.path.join("assets").join(name))
            .filter(|path| !self.files.exists(path))
            .collect())
    }
}

fn asset_names(meta_graph: View<'_>) -> Result<Vec<&str>> {
    // The oldest schemas have only the collection.
    let paths = &ASSET_NAMES[usize::from(meta_graph.def().field_named("asset_file_def").is_none())..];
    Ok(paths.iter().map(|path| meta_graph.vec(path)).collect::<Result<Vec<_>>>()?.concat())
}

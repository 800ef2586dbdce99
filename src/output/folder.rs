//! A folder of outputs that appear together or not at all.

use std::path::{Path, PathBuf};

use super::destination::Destination;
use super::guard::InputFiles;
use crate::atomic_file::{Temporary, behind_links};
use crate::error::{Advice, Error, Result};
use crate::input::Query;
use crate::remark::{Remark, RemarkKind};
use crate::storage::{FileSystem, folder_of};

/// Files are written to a temporary folder. That takes the name if it is free; else they move into the folder there.
pub(crate) struct OutputFolder {
    target: PathBuf,
    staging: Temporary,
    exists: bool,
    inputs: InputFiles,
}

impl Destination<'_> {
    /// Starts the folder that the destination names. Those above it are made if they are missing.
    pub(crate) fn create_folder(&self, inputs: &[PathBuf]) -> Result<OutputFolder> {
        let Some(named) = self.path() else {
            return Err(Error::unsupported("the output is a folder of files").with_advice(Advice::NameOutputFolder));
        };
        let local = FileSystem::local();
        let about = |error| Error::from(error).in_file(named);
        let target: PathBuf = behind_links(named).map_err(about)?.components().collect();
        let exists = local.is_folder(&target);
        if !exists && local.exists(&target) {
            return Err(Error::unsupported("this is a file, and the output is a folder").in_file(named));
        }
        let beside = if exists { &target } else { folder_of(&target) };
        let staging = std::fs::create_dir_all(beside).and_then(|()| Temporary::folder_in(beside)).map_err(about)?;
        Ok(OutputFolder { target, staging, exists, inputs: InputFiles::new(inputs) })
    }
}

impl OutputFolder {
    /// Where to write the file `name`. It fails if that would replace an input.
    pub(crate) fn place_for(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        if self.exists {
            self.inputs.refuse(&self.target.join(&name))?;
        }
        Ok(self.staging.path().join(name))
    }

    /// Names a file that could not be written as it is to be called in the end.
    pub(crate) fn blame(&self, error: Error) -> Error {
        error.unstaged(self.staging.path(), &self.target)
    }

    /// What the folder holds besides the new files gets a remark, since a glob would take it with them.
    pub(crate) fn commit(self, query: &Query) -> Result<()> {
        let about = |error| Error::from(error).in_file(&self.target);
        if !self.exists {
            return self.staging.rename(&self.target).map_err(about);
        }
        let local = FileSystem::local();
        let written = local.list(self.staging.path())?;
        for target in written.iter().filter_map(|path| Some(self.target.join(path.file_name()?))) {
            self.inputs.refuse(&target)?;
            if local.is_folder(&target) {
                return Err(Error::unsupported("this is a folder, and an output has its name").in_file(target));
            }
        }
        self.staging.empty_into(&self.target).map_err(about)?;
        let others = local.list(&self.target)?.len().saturating_sub(written.len());
        if others > 0 {
            query.say(Remark::new(RemarkKind::Doubt, format!("the folder also holds {others} from before")));
        }
        Ok(())
    }
}

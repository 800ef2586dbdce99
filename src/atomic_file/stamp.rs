//! Telling whether a file that is to be replaced is still what was read.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::error::{Error, Result};

/// A local file as it was at one moment.
pub(crate) struct Stamp {
    path: PathBuf,
    state: Option<(u64, Option<SystemTime>)>,
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Self {
        let state = fs::metadata(path).ok().map(|found| (found.len(), found.modified().ok()));
        Stamp { path: path.to_owned(), state }
    }

    /// Fails if replacing the file would lose what another program has written since.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        if Stamp::of(&self.path).state == self.state {
            return Ok(());
        }
        Err(self.refusal("this file changed during the edit, so it is left as it is".to_owned()))
    }

    /// Fails if another program has the file open for writing: all that it wrote later would go to the old one.
    ///
    /// A training job writes its log only every few minutes. Only Linux tells, and only of the processes that one owns.
    pub(crate) fn check_no_writer(&self) -> Result<()> {
        match fs::canonicalize(&self.path).ok().and_then(|real| writer_of(&real)) {
            Some(id) => {
                Err(self.refusal(format!("process {id} has this file open for writing, so it is left as it is")))
            }
            None => Ok(()),
        }
    }

    fn refusal(&self, reason: String) -> Error {
        Error::unsupported(reason).in_file(&self.path).with_hint("wait for its writer to end, or edit a copy")
    }
}

fn writer_of(real: &Path) -> Option<u32> {
    let names = |folder: &str| fs::read_dir(folder).into_iter().flatten().flatten();
    let ids = names("/proc").filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok());
    ids.filter(|&id| id != std::process::id()).find(|id| {
        // The link's own permissions are those that the file was opened with.
        names(&format!("/proc/{id}/fd")).any(|link| {
            fs::read_link(link.path()).is_ok_and(|target| target == real)
                && link.metadata().is_ok_and(|own| !own.permissions().readonly())
        })
    })
}

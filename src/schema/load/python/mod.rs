//! The descriptors in Python packages. protoc writes each as a literal into a `*_pb2.py` module; nothing is run.

mod literal;

use std::fs;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use super::file::{File, invalid};
use super::folder::find_files;
use crate::error::{Error, Result};

const MODULE_SUFFIX: &str = "_pb2.py";
/// For all modules of one package together, unpacked. TensorFlow's have under 1 MiB.
const MAX_MODULE_BYTES: u64 = 256 << 20;

/// The files of a wheel, or of any zip archive of modules.
pub(super) fn read_wheel(wheel: impl Read + Seek, path: &Path) -> Result<Vec<File>> {
    let damaged = |error: &dyn std::fmt::Display| invalid(format!("the wheel cannot be read: {error}")).in_file(path);
    let mut archive = ZipArchive::new(wheel).map_err(|error| damaged(&error))?;
    let mut package = Package::new();
    let mut has_sources = false;
    for index in 0..archive.len() {
        let name = archive.by_index_raw(index).and_then(|member| Ok(member.name()?.into_owned()));
        let name = name.map_err(|error| damaged(&error))?;
        has_sources |= name.ends_with(".proto");
        if name.ends_with(MODULE_SUFFIX) {
            let member = archive.by_index(index).map_err(|error| damaged(&error))?;
            // As Python spells a module inside an archive.
            package.add(member, PathBuf::from(format!("{}/{name}", path.display())))?;
        }
    }
    if package.files.is_empty() {
        let error = invalid(format!("the wheel holds no *{MODULE_SUFFIX} module with a descriptor")).in_file(path);
        return Err(if has_sources { error.with_hint("unpack it, and give its .proto files") } else { error });
    }
    Ok(package.files)
}

/// The files of the modules under a folder. There may be none.
pub(super) fn read_folder(folder: &Path) -> Result<Vec<File>> {
    read_modules(find_files(folder, MODULE_SUFFIX)?)
}

pub(super) fn read_modules(paths: Vec<PathBuf>) -> Result<Vec<File>> {
    let mut package = Package::new();
    for path in paths {
        package.add(fs::File::open(&path).map_err(|error| Error::from(error).in_file(&path))?, path)?;
    }
    Ok(package.files)
}

/// Whether pip put it there: then a `*.dist-info` folder lies in it, or in a folder above.
pub(super) fn is_installed(folder: &Path) -> bool {
    let has_record = |folder: &Path| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).any(|path| path.extension().is_some_and(|suffix| suffix == "dist-info"))
    };
    fs::canonicalize(folder).is_ok_and(|folder| folder.ancestors().any(has_record))
}

struct Package {
    files: Vec<File>,
    bytes_left: u64,
}

impl Package {
    fn new() -> Self {
        Package { files: Vec::new(), bytes_left: MAX_MODULE_BYTES }
    }

    fn add(&mut self, module: impl Read, path: PathBuf) -> Result<()> {
        let mut text = Vec::new();
        module.take(self.bytes_left + 1).read_to_end(&mut text).map_err(|error| Error::from(error).in_file(&path))?;
        self.bytes_left = self.bytes_left.checked_sub(text.len() as u64).ok_or_else(|| {
            invalid(format!("the package's modules have more than {} MiB", MAX_MODULE_BYTES >> 20)).in_file(&path)
        })?;
        // A module that only passes on another's names has no descriptor.
        let Some(descriptor) = literal::descriptor_in(&text).map_err(|error| error.in_file(&path))? else {
            return Ok(());
        };
        let file = File::compiled(descriptor.into(), Some(&path))?;
        self.files.push(File { is_from_package: true, ..file });
        Ok(())
    }
}

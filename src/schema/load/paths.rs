//! What each path that a user gives stands for.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use super::file::{File, invalid, read_set};
use super::folder::find_files;
use super::python;
use crate::error::{Error, Result};
use crate::schema::Schema;

/// Gives the files at `paths` to `link`. Sources may import those of `base`.
///
/// A folder's sources go before its Python modules, since they have comments and may be newer. But what pip installs
/// often has sources that were never meant to compile together, so there the modules are tried next.
pub(super) fn load<T>(paths: &[&Path], base: &Schema, link: impl Fn(Vec<File>) -> Result<T>) -> Result<T> {
    read(paths, base, |_| false).and_then(&link).or_else(|error| {
        let has_both = |path: &Path| {
            let has = |suffix| find_files(path, suffix).is_ok_and(|found| !found.is_empty());
            path.is_dir() && python::is_installed(path) && has(".proto") && has("_pb2.py")
        };
        if paths.iter().any(|path| has_both(path)) { link(read(paths, base, has_both)?) } else { Err(error) }
    })
}

fn read(paths: &[&Path], base: &Schema, prefers_modules: impl Fn(&Path) -> bool) -> Result<Vec<File>> {
    let mut files = Vec::new();
    let mut sources = Vec::<PathBuf>::new();
    for &path in paths {
        let has_suffix = |suffix: &str| path.extension().is_some_and(|found| found == suffix);
        if !path.is_dir() && !has_suffix("proto") {
            files.extend(if has_suffix("py") { read_module(path)? } else { read_file(path)? });
        } else if path.is_dir() && (prefers_modules(path) || find_files(path, ".proto")?.is_empty()) {
            let found = python::read_folder(path)?;
            if found.is_empty() {
                return Err(invalid("the folder holds no .proto files, and no *_pb2.py modules").in_file(path));
            }
            files.extend(found);
        } else {
            sources.push(path.to_owned());
        }
    }
    if !sources.is_empty() {
        files.extend(read_sources(&sources, &files, base)?);
    }
    Ok(files)
}

fn read_module(path: &Path) -> Result<Vec<File>> {
    let files = python::read_modules(vec![path.to_owned()])?;
    if files.is_empty() { Err(invalid("the module holds no descriptor").in_file(path)) } else { Ok(files) }
}

/// A wheel or a descriptor set.
fn read_file(path: &Path) -> Result<Vec<File>> {
    let failed = |error| Error::from(error).in_file(path);
    let mut file = BufReader::new(fs::File::open(path).map_err(failed)?);
    if file.fill_buf().map_err(failed)?.starts_with(b"PK\x03\x04") {
        return python::read_wheel(file, path);
    }
    let mut set = Vec::new();
    file.read_to_end(&mut set).map_err(failed)?;
    read_set(set.into(), Some(path))
}

#[cfg(feature = "compiler")]
use super::compile::read_sources;

#[cfg(not(feature = "compiler"))]
fn read_sources(paths: &[PathBuf], _: &[File], _: &Schema) -> Result<Vec<File>> {
    Err(Error::unsupported("this build does not compile .proto sources")
        .with_hint("turn on the feature `compiler`, or give a descriptor set")
        .in_file(&paths[0]))
}

//! From what a user types to the files that are meant.

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::error::{Advice, Error, ErrorKind, Result};
use crate::tf::checkpoint::{Checkpoint, FileKind};
use crate::tf::model::ModelFolder;

/// The paths that some patterns stand for, in order.
///
/// A path that exists is itself. Otherwise `name@N` is the shards `name-00000-of-0000N` and so on, which must all be
/// there (`name@N.suffix` and `name@*` work too), and a glob is its matches in sorted order, of which there must be one.
pub fn expand(patterns: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for pattern in patterns {
        let path = pattern.as_ref();
        let pattern = path.to_str().filter(|_| path.symlink_metadata().is_err()).unwrap_or_default();
        match shard_pattern(pattern) {
            Some((stem, "*", suffix)) => {
                let [stem, suffix] = [stem, suffix].map(glob::Pattern::escape);
                paths.extend(matches(&format!("{stem}-[0-9]*-of-[0-9]*{suffix}")).map_err(|e| e.in_file(path))?);
            }
            Some((stem, count, suffix)) => paths.extend(shards(stem, count, suffix).map_err(|e| e.in_file(path))?),
            None if pattern.contains(['*', '?', '[']) => paths.extend(matches(pattern).map_err(|e| e.in_file(path))?),
            None => paths.push(path.to_owned()),
        }
    }
    Ok(paths)
}

fn shard_pattern(pattern: &str) -> Option<(&str, &str, &str)> {
    let (stem, rest) = pattern.rsplit_once('@')?;
    let (count, suffix) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
    let is_count = count == "*" || count.parse::<u32>().is_ok_and(|count| count > 0);
    (is_count && !suffix.contains(std::path::is_separator)).then_some((stem, count, suffix))
}

fn shards(stem: &str, count: &str, suffix: &str) -> Result<Vec<PathBuf>> {
    let count: u32 = count.parse().unwrap_or(0);
    let existing = |index| match PathBuf::from(format!("{stem}-{index:05}-of-{count:05}{suffix}")) {
        path if path.exists() => Ok(path),
        path => Err(missing(format!("the shard {} is missing", path.display()))),
    };
    (0..count).map(existing).collect()
}

fn matches(pattern: &str) -> Result<Vec<PathBuf>> {
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let found = glob::glob_with(pattern, options)
        .map_err(|error| missing(format!("no such file, and as a glob: {}", error.msg)))?;
    let unreadable = |error: glob::GlobError| {
        let path = error.path().to_owned();
        Error::from(io::Error::from(error)).in_file(path)
    };
    let paths = found.map(|path| path.map_err(unreadable)).collect::<Result<Vec<_>>>()?;
    if paths.is_empty() { Err(missing("no file matches this pattern".to_owned())) } else { Ok(paths) }
}

fn missing(reason: String) -> Error {
    Error::new(ErrorKind::Io(io::ErrorKind::NotFound), reason)
}

/// Whether `path` is a folder that is neither a SavedModel nor a checkpoint.
pub(crate) fn is_plain_folder(path: &Path) -> bool {
    path.is_dir() && ModelFolder::at(path).is_none() && !Checkpoint::is_at(path)
}

/// The file with the messages that `path` leads to, or `None` if it is a checkpoint.
pub(super) fn message_file(path: &Path) -> Result<Option<PathBuf>> {
    if !path.is_dir() {
        // Looking into a named pipe would take its bytes from the real reader.
        let is_checkpoint =
            if path.is_file() { FileKind::of(path).is_some() } else { !path.exists() && Checkpoint::is_at(path) };
        if !is_checkpoint && !path.exists() && expand([format!("{}@*", path.display())]).is_ok() {
            let hint = format!("for the shards of this name, write '{}@*'", path.display());
            return Err(missing("there is no such file".to_owned()).with_hint(hint));
        }
        return Ok((!is_checkpoint).then(|| path.to_owned()));
    }
    let model = ModelFolder::at(path).and_then(|folder| folder.message_files().next());
    if model.is_some() || Checkpoint::is_at(path) {
        return Ok(model);
    }
    let versions = fs::read_dir(path)?.flatten().map(|entry| entry.path());
    let advice = match versions.filter(|folder| ModelFolder::at(folder).is_some()).max() {
        Some(model) => Advice::Text(format!("try {}", model.display())),
        None => Advice::NameFilesIn(path.to_owned()),
    };
    Err(Error::unsupported("this folder is neither a SavedModel nor a checkpoint").with_advice(advice))
}

//! From any name for a checkpoint to its files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::file::CheckpointFile;
use super::table::{Table, is_table};
use super::v1;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::schema::{MessageType, Schema};
use crate::storage::{FileSystem, folder_of};
use crate::text::ParseOptions;
use crate::tf::fields::FieldsByName;

/// The text file in which TensorFlow notes the latest checkpoint of a folder.
const STATE_FILE: &str = "checkpoint";

/// Which part of a checkpoint a file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum FileKind {
    /// A bundle's index, of `BundleEntryProto`s.
    Index,
    /// One of a bundle's data shards.
    Data,
    /// A V1 checkpoint, of `SavedTensorSlices`.
    V1,
}

impl FileKind {
    /// What the file at `path` is, if it is a part of a checkpoint. Of any other file, this reads the last 48 bytes.
    ///
    /// A data shard has no mark of its own, so it goes by its name: `*.data-00000-of-00001`.
    pub(crate) fn of(files: &FileSystem, path: &Path) -> Option<FileKind> {
        // Looking into a named pipe would take its bytes from the real reader.
        if !files.is_file(path) {
            return None;
        }
        if data_prefix(path).is_some() {
            return Some(FileKind::Data);
        }
        let file = Some(CheckpointFile::Stored(files.clone(), path.to_owned())).filter(is_table)?;
        Some(match Table::open(file, Limits::new()).and_then(|table| table.get(b"")) {
            Ok(Some(header)) if v1::is_header(&header) => FileKind::V1,
            _ => FileKind::Index,
        })
    }
}

/// The index of the bundle, or the V1 files, that `path` names.
pub(super) fn tables(files: &FileSystem, path: &Path) -> Result<Vec<PathBuf>> {
    let found = if files.is_folder(path) {
        // A prefix can end with a slash, or have the name of a folder beside its files.
        match in_folder(files, path) {
            Ok(None) => with_prefix(files, path),
            Err(error) => with_prefix(files, path).and_then(|found| found.map(Some).ok_or(error)),
            found => found,
        }
    } else if path.file_name().is_some_and(|name| name == STATE_FILE) && FileKind::of(files, path).is_none() {
        with_prefix(files, path)
            .and_then(|found| found.map_or_else(|| latest(files, folder_of(path)), |found| Ok(Some(found))))
    } else {
        with_prefix(files, path)
    };
    let none = || {
        Error::not_found("no checkpoint is here")
            .with_hint("give its prefix, its .index, a data shard, its folder or a SavedModel folder")
    };
    found.and_then(|found| found.ok_or_else(none)).map_err(|error| error.in_file(path))
}

pub(super) fn path_for(files: &FileSystem, file: &Path, ty: &MessageType) -> Option<PathBuf> {
    match ty.full_name() {
        _ if !files.is_file(file) => None,
        "tensorflow.SavedModel" => {
            let folder = file.with_file_name("variables");
            files_in(files, &folder).next().map(|_| folder.join("variables"))
        }
        "tensorflow.MetaGraphDef" => {
            without_suffix(file, ".meta").filter(|prefix| matches!(with_prefix(files, prefix), Ok(Some(_))))
        }
        "tensorflow.CheckpointState" if file.ends_with(STATE_FILE) => Some(file.to_owned()),
        _ => None,
    }
}

fn with_prefix(files: &FileSystem, path: &Path) -> Result<Option<Vec<PathBuf>>> {
    if let Some(prefix) = data_prefix(path).filter(|_| files.is_file(path)) {
        let index = suffixed(&prefix, ".index");
        if !files.is_file(&index) {
            return Err(Error::not_found(format!("this data shard cannot be read without {}", index.display())));
        }
        return Ok(Some(vec![index]));
    }
    if files.is_file(path) && (is_index(path) || is_table(&CheckpointFile::Stored(files.clone(), path.to_owned()))) {
        return Ok(Some(vec![path.to_owned()]));
    }
    let index = suffixed(path, ".index");
    if files.is_file(&index) {
        return Ok(Some(vec![index]));
    }
    if files.exists(path) {
        return Ok(None);
    }
    let shards = v1_shards(files, path);
    match shards.first().and_then(|first| shard_of(first)) {
        Some((_, count)) if count != shards.len() => {
            Err(Error::not_found(format!("this checkpoint has {count} files, but {} are here", shards.len())))
        }
        found => Ok(found.map(|_| shards)),
    }
}

/// The V1 files of a prefix, or of a pattern such as a state file has: `model-?????-of-00002`.
pub(super) fn v1_shards(files: &FileSystem, path: &Path) -> Vec<PathBuf> {
    let prefix = shard_of(path).map_or_else(|| path.to_owned(), |(prefix, _)| prefix);
    let count = shard_of(path).map(|(_, count)| count);
    let is_ours = |file: &PathBuf| {
        shard_of(file)
            .is_some_and(|(of, all)| of.file_name() == prefix.file_name() && count.is_none_or(|count| count == all))
    };
    files_in(files, folder_of(path)).filter(is_ours).filter(|file| is_v1(files, file)).collect()
}

/// Whether `path` is the folder, the prefix or the pattern of some V1 files, be they all there or not.
pub(crate) fn leads_to_v1_files(files: &FileSystem, path: &Path) -> bool {
    if files.is_folder(path) {
        return files_in(files, path).any(|file| is_v1(files, &file));
    }
    !files.exists(path) && !v1_shards(files, path).is_empty()
}

/// Whether `pattern` is the name that `Saver.save` gives to a set of V1 shards, of which some are gone.
pub(crate) fn names_partial_v1_set(files: &FileSystem, pattern: &Path) -> bool {
    name_of_set(pattern).is_some_and(|name| name == pattern) && with_prefix(files, pattern).is_err()
}

fn in_folder(files: &FileSystem, folder: &Path) -> Result<Option<Vec<PathBuf>>> {
    let variables = folder.join("variables").join("variables");
    if let Some(found) = with_prefix(files, &variables)? {
        return Ok(Some(found));
    }
    if let Some(found) = latest(files, folder)? {
        return Ok(Some(found));
    }
    let prefix = |file: PathBuf| {
        without_suffix(&file, ".index")
            .or_else(|| is_v1(files, &file).then(|| shard_of(&file).map_or(file, |(prefix, _)| prefix)))
    };
    let prefixes: Vec<PathBuf> =
        files_in(files, folder).filter_map(prefix).collect::<BTreeSet<_>>().into_iter().collect();
    match &prefixes[..] {
        [] => Ok(None),
        [only] => with_prefix(files, only),
        [first, .., last] => {
            let reason = format!("{} checkpoints are here, and no state file says which is the latest", prefixes.len());
            let hint = format!("name one, such as {} or {}", first.display(), last.display());
            Err(Error::new(ErrorKind::Ambiguous, reason).with_hint(hint))
        }
    }
}

/// What the folder's state file points to.
fn latest(files: &FileSystem, folder: &Path) -> Result<Option<Vec<PathBuf>>> {
    let file = folder.join(STATE_FILE);
    if !files.is_file(&file) || FileKind::of(files, &file).is_some() {
        return Ok(None);
    }
    let ty = Schema::tensorflow().message("tensorflow.CheckpointState")?;
    let (state, _) =
        ParseOptions::as_tensorflow_reads(&ty).parse(&ty, files.read(&file)?).map_err(|error| error.in_file(&file))?;
    let noted = String::from_utf8_lossy(state.view().bytes_named("model_checkpoint_path"));
    // The path is often absolute, on the machine that trained, so the folder's own copy comes first.
    let name = noted.rsplit(['/', '\\']).next().filter(|name| *name != ".").unwrap_or_default();
    let relative = Some(&*noted).filter(|noted| Path::new(noted).is_relative());
    for candidate in relative.into_iter().chain([name, &noted]) {
        if let Some(found) = with_prefix(files, &folder.join(candidate))? {
            return Ok(Some(found));
        }
    }
    Err(Error::not_found(format!("the latest checkpoint is said to be `{noted}`, which is not there"))
        .with_hint("name a checkpoint by its prefix")
        .in_file(file))
}

/// The data shards that lie beside `index`.
pub(super) fn data_shards(files: &FileSystem, index: &Path) -> Vec<PathBuf> {
    let is_ours = |prefix: PathBuf| suffixed(&prefix, ".index").file_name() == index.file_name();
    files_in(files, folder_of(index)).filter(|file| data_prefix(file).is_some_and(is_ours)).collect()
}

fn is_index(path: &Path) -> bool {
    without_suffix(path, ".index").is_some()
}

/// The prefix of a file whose name ends with `suffix`, a dot and one word. If that is all of its name, the prefix is
/// its folder with a slash.
pub(super) fn without_suffix(path: &Path, suffix: &str) -> Option<PathBuf> {
    if path.file_name()? == suffix {
        return Some(path.with_file_name(""));
    }
    // `with_extension` would turn `..index`, whose prefix is a dot, into `..`.
    let stem = path.file_stem()?;
    (path.extension()? == suffix.trim_start_matches('.')).then(|| path.with_file_name(stem))
}

/// `paths`, with each whole set of V1 shards among them as the one name that `Saver.save` gives it.
///
/// A variable may have slices in several shards, so that none can be read alone.
pub(crate) fn join_v1_shards(files: &FileSystem, paths: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut sets: BTreeMap<PathBuf, BTreeSet<&Path>> = BTreeMap::new();
    for path in &paths {
        if let Some(name) = name_of_set(path) {
            sets.entry(name).or_default().insert(path);
        }
    }
    let is_whole = |name: &Path, count| count > 1 && shard_of(name).is_some_and(|(_, all)| all == count);
    sets.retain(|name, shards| is_whole(name, shards.len()) && shards.iter().all(|shard| is_v1(files, shard)));
    let mut named = BTreeSet::new();
    let mut joined = Vec::new();
    for path in &paths {
        match name_of_set(path).filter(|name| sets.contains_key(name)) {
            Some(name) if named.insert(name.clone()) => joined.push(name),
            Some(_) => {}
            None => joined.push(path.clone()),
        }
    }
    joined
}

/// The name of the whole checkpoint, if `path` is one of several V1 shards and the others are there.
pub(crate) fn whole_v1_checkpoint(files: &FileSystem, path: &Path) -> Option<PathBuf> {
    name_of_set(path).filter(|name| is_v1(files, path) && matches!(with_prefix(files, name), Ok(Some(_))))
}

fn name_of_set(shard: &Path) -> Option<PathBuf> {
    let (prefix, count) = shard_of(shard)?;
    Some(suffixed(&prefix, &format!("-?????-of-{count:05}")))
}

fn is_v1(files: &FileSystem, path: &Path) -> bool {
    FileKind::of(files, path) == Some(FileKind::V1)
}

/// Nothing, if it cannot be listed.
fn files_in(files: &FileSystem, folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    files.list(folder).unwrap_or_default().into_iter()
}

pub(super) fn suffixed(prefix: &Path, suffix: &str) -> PathBuf {
    let mut path = prefix.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

/// Splits `prefix-00001-of-00004` into the prefix and the count.
fn shard_of(path: &Path) -> Option<(PathBuf, usize)> {
    let (rest, count) = path.file_name()?.to_str()?.rsplit_once("-of-")?;
    let (prefix, number) = rest.rsplit_once('-')?;
    let is_number = number.len() >= 5 && number.bytes().all(|byte| byte.is_ascii_digit() || byte == b'?');
    Some((path.with_file_name(prefix), count.parse().ok().filter(|_| is_number)?))
}

fn data_prefix(path: &Path) -> Option<PathBuf> {
    let (prefix, _) = shard_of(path)?;
    Some(path.with_file_name(prefix.file_name()?.to_str()?.strip_suffix(".data")?))
}

//! A checkpoint of either format.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use foldhash::HashSet;

use super::bundle::{Bundle, Shards};
use super::entry::Entry;
use super::file::{CheckpointFile, Sink};
use super::locate;
use super::table::Table;
use super::v1::{self, V1};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::schema::{MessageType, Schema};
use crate::storage::FileSystem;
use crate::tf::fields::FieldsByName;
use crate::tf::tensor::{Data, Tensor};
use crate::view::Document;

pub(crate) const OBJECT_GRAPH_KEY: &str = "_CHECKPOINTABLE_OBJECT_GRAPH";

/// An open checkpoint. Opening reads only the index; each tensor is read, and its checksum checked, when asked for.
///
/// ```
/// use tfreflect::tf::checkpoint::Checkpoint;
///
/// let checkpoint = Checkpoint::open("tests/fixtures/tensor/model")?;
/// let names = checkpoint.variable_names()?;
/// let (key, _) = names.iter().find(|(_, name)| *name == "dense/bias").unwrap();
/// assert_eq!(checkpoint.read(key)?.shape(), [3]);
/// assert!(checkpoint.verify().is_empty());
/// # Ok::<(), tfreflect::Error>(())
/// ```
pub struct Checkpoint {
    schema: Schema,
    /// The index, or the first V1 file.
    file: CheckpointFile,
    format: CheckpointFormat,
    /// By key.
    entries: Vec<Entry>,
}

enum CheckpointFormat {
    Bundle(Bundle),
    V1(V1),
}

impl Checkpoint {
    /// Opens the checkpoint that `path` names: its prefix, its `.index`, any of its data shards, a V1 file, a
    /// SavedModel folder, or a folder of checkpoints or that folder's `checkpoint` file, which mean the latest.
    ///
    /// # Errors
    ///
    /// - `ErrorKind::NotFound` if `path` names no checkpoint, or its index or one of its V1 files is missing. A missing
    ///   data shard is an error only when a tensor in it is read.
    /// - `ErrorKind::Ambiguous` for a folder with several checkpoints and no `checkpoint` file.
    /// - `ErrorKind::Malformed` or `ErrorKind::Truncated` if the index is damaged, and `ErrorKind::Limit` if it expands
    ///   too much.
    /// - `ErrorKind::Unsupported` if it needs a newer reader, or lists an unknown dtype.
    /// - `ErrorKind::Io` if reading fails.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Checkpoint::open_with_limits(path, Limits::new())
    }

    /// Like [`Checkpoint::open`], with other limits than the defaults.
    ///
    /// # Errors
    ///
    /// As [`Checkpoint::open`].
    pub fn open_with_limits(path: impl AsRef<Path>, limits: Limits) -> Result<Self> {
        Checkpoint::open_in(&FileSystem::local(), path, limits)
    }

    /// Like [`Checkpoint::open_with_limits`], in any file system. Each tensor of a bundle, or each of its slices, is
    /// then one [ranged read](crate::storage::Storage::read_range).
    ///
    /// # Errors
    ///
    /// As [`Checkpoint::open`].
    pub fn open_in(files: &FileSystem, path: impl AsRef<Path>, limits: Limits) -> Result<Self> {
        let mut paths = locate::tables(files, path.as_ref())?;
        let first = paths.remove(0);
        let prefix = locate::without_suffix(&first, ".index").unwrap_or_else(|| first.clone());
        let stored = |path| CheckpointFile::Stored(files.clone(), path);
        let more_files = paths.into_iter().map(stored).collect();
        Checkpoint::new(stored(first), more_files, Shards::Prefix(files.clone(), prefix), limits)
    }

    /// Whether `path` names a checkpoint, sound or not, in one of the ways that [`Checkpoint::open`] takes.
    pub fn is_at(path: impl AsRef<Path>) -> bool {
        Checkpoint::is_at_in(&FileSystem::local(), path)
    }

    /// Like [`Checkpoint::is_at`], in any file system.
    pub fn is_at_in(files: &FileSystem, path: impl AsRef<Path>) -> bool {
        let path = path.as_ref();
        let is_there = |error: Error| error.kind() == ErrorKind::Ambiguous || locate::leads_to_v1_files(files, path);
        locate::tables(files, path).err().is_none_or(is_there)
    }

    /// What to open for the checkpoint that goes with `file`, which holds a message of type `ty`, if it has one.
    ///
    /// That is the `variables` beside a SavedModel, the checkpoint of a meta graph `PREFIX.meta`, or the latest one
    /// that a state file `checkpoint` names. Its own files may be damaged or missing.
    pub fn path_for(file: impl AsRef<Path>, ty: &MessageType) -> Option<PathBuf> {
        Checkpoint::path_for_in(&FileSystem::local(), file, ty)
    }

    /// Like [`Checkpoint::path_for`], in any file system.
    pub fn path_for_in(files: &FileSystem, file: impl AsRef<Path>, ty: &MessageType) -> Option<PathBuf> {
        locate::path_for(files, file.as_ref(), ty)
    }

    /// A checkpoint in memory: a bundle's index and its data shards in order, or a V1 file and no shards.
    ///
    /// # Errors
    ///
    /// As [`Checkpoint::open`] for an index that is damaged, too large or too new.
    pub fn from_bytes(
        index: impl Into<Bytes>,
        shards: impl IntoIterator<Item = Bytes>,
        limits: Limits,
    ) -> Result<Self> {
        Checkpoint::new(
            CheckpointFile::Memory(index.into()),
            Vec::new(),
            Shards::Memory(shards.into_iter().collect()),
            limits,
        )
    }

    fn new(file: CheckpointFile, more_files: Vec<CheckpointFile>, shards: Shards, limits: Limits) -> Result<Self> {
        let schema = Schema::tensorflow().with_limits(limits);
        let open_table = |file: CheckpointFile| {
            let table = Table::open(file, limits)?;
            let no_header = || table.file().name(Error::malformed("this table has no checkpoint header"));
            let header = table.get(b"")?.ok_or_else(no_header)?;
            Ok((table, header))
        };
        let (table, header) = open_table(file.clone())?;
        let opened = if v1::is_header(&header) {
            let others = more_files.into_iter().map(open_table);
            let files = [Ok((table, header))].into_iter().chain(others).collect::<Result<_>>()?;
            V1::open(schema.message("tensorflow.SavedTensorSlices")?, files)
                .map(|(v1, list)| (CheckpointFormat::V1(v1), list))
        } else {
            Bundle::open(&schema, &table, header, shards).map(|(bundle, list)| (CheckpointFormat::Bundle(bundle), list))
        };
        let (format, mut entries) = opened.map_err(|error| file.name(error))?;
        entries.sort_by(|a, b| a.key().cmp(b.key()));
        Ok(Checkpoint { schema, file, format, entries })
    }

    /// The bundle's index, or the first V1 file. `None` for a checkpoint in memory.
    pub fn path(&self) -> Option<&Path> {
        if let CheckpointFile::Stored(_, path) = &self.file { Some(path) } else { None }
    }

    /// Whether it is in the V1 format, not a bundle.
    pub fn is_v1(&self) -> bool {
        matches!(self.format, CheckpointFormat::V1(_))
    }

    /// The number of files that hold values.
    pub fn shard_count(&self) -> usize {
        match &self.format {
            CheckpointFormat::Bundle(bundle) => bundle.shard_count(),
            CheckpointFormat::V1(v1) => v1.file_count(),
        }
    }

    /// The tensors, in order of key. A partitioned variable is one.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The tensor under `key`, if there is one.
    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries.get(self.entries.partition_point(|entry| entry.key() < key)).filter(|entry| entry.key() == key)
    }

    /// Reads the tensor under `key`, and no other.
    ///
    /// If no tensor has that key, it may be a [variable's own name](Checkpoint::variable_names), such as `dense/kernel`
    /// or `dense/kernel:0`. Finding that reads the object graph.
    ///
    /// Each call reads and checks the bytes anew. The parts of a partitioned variable are copied into one tensor.
    ///
    /// # Errors
    ///
    /// - `ErrorKind::NotFound` if no tensor has the key or the name, or its data shard is missing, and
    ///   `ErrorKind::Ambiguous` if several variables have the name.
    /// - `ErrorKind::Malformed` if its bytes fail their checksum or do not fit its shape, and `ErrorKind::Truncated` if
    ///   the shard ends before them.
    /// - `ErrorKind::Unsupported` for a resource, and for a variant in a big-endian bundle.
    /// - `ErrorKind::Io` if reading fails.
    pub fn read(&self, key: &str) -> Result<Tensor> {
        match self.entry(key) {
            Some(entry) => self.read_entry(entry),
            None => self.read_entry(self.entry_of_variable(key).map_err(|error| self.file.name(error))?),
        }
    }

    fn entry_of_variable(&self, name: &str) -> Result<&Entry> {
        // TensorFlow shows a variable as its first output.
        let bare = name.strip_suffix(":0").unwrap_or(name);
        let names = self.variable_names().unwrap_or_default();
        let is_meant = |entry: &&Entry| entry.key() == bare || names.get(entry.key()).is_some_and(|own| own == bare);
        match self.entries.iter().filter(is_meant).collect::<Vec<_>>()[..] {
            [entry] => Ok(entry),
            [] => {
                let known = self.entries.iter().map(Entry::key).chain(names.values().map(String::as_str));
                Err(Error::not_found(format!("no tensor has the key `{name}`")).suggesting(name, known))
            }
            ref several @ [first, second, ..] => {
                let reason = format!("{} variables are named `{name}`", several.len());
                let hint = format!("give a key, such as `{}` or `{}`", first.key(), second.key());
                Err(Error::new(ErrorKind::Ambiguous, reason).with_hint(hint))
            }
        }
    }

    pub(crate) fn read_entry(&self, entry: &Entry) -> Result<Tensor> {
        let tensor = match &self.format {
            CheckpointFormat::Bundle(bundle) => bundle.read(entry),
            CheckpointFormat::V1(v1) => v1.read(entry),
        };
        tensor.map_err(|error| self.file.name(error.about_tensor(entry.key())))
    }

    /// See [`Bundle::copy_plain`].
    pub(super) fn copy_plain(&self, entry: &Entry, buffer: &mut Vec<u8>, out: &mut Sink<'_>) -> Result<Option<u32>> {
        let CheckpointFormat::Bundle(bundle) = &self.format else { return Ok(None) };
        bundle.copy_plain(entry, buffer, out).map_err(|error| self.file.name(error.about_tensor(entry.key())))
    }

    /// Fails if a data shard is missing, or shorter than the index says. It reads no tensor.
    pub(crate) fn check_shards(&self) -> Result<()> {
        if let CheckpointFormat::Bundle(bundle) = &self.format { bundle.check_shards() } else { Ok(()) }
    }

    /// The index and its data shards, or the V1 files.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        let CheckpointFile::Stored(files, path) = &self.file else { return Vec::new() };
        let is_bundle = matches!(self.format, CheckpointFormat::Bundle(_));
        let mut paths = if is_bundle { locate::data_shards(files, path) } else { locate::v1_shards(files, path) };
        paths.push(path.clone());
        paths
    }

    /// Reads every tensor, one at a time, and gives what is wrong: nothing for a sound checkpoint.
    ///
    /// A missing shard is reported once, not for each of its tensors.
    pub fn verify(&self) -> Vec<Error> {
        let mut missing = HashSet::default();
        let errors = self.entries.iter().filter_map(|entry| self.read_entry(entry).err());
        errors
            .filter(|error| error.kind() != ErrorKind::NotFound || missing.insert(error.file().map(Path::to_owned)))
            .collect()
    }

    /// The `TrackableObjectGraph` that TensorFlow 2 saves with the variables. It lies in a data shard.
    ///
    /// # Errors
    ///
    /// As [`Checkpoint::read`], and `ErrorKind::Malformed` if it is not one string that parses. A checkpoint without
    /// one gives `None`.
    pub fn object_graph(&self) -> Result<Option<Document>> {
        let Some(entry) = self.entry(OBJECT_GRAPH_KEY) else { return Ok(None) };
        let graph = match self.read_entry(entry)?.data() {
            Data::Strings(strings) if strings.len() == 1 => {
                Document::parse(&self.schema.message("tensorflow.TrackableObjectGraph")?, strings[0].clone())
            }
            _ => Err(Error::malformed("it should be one string")),
        };
        graph.map(Some).map_err(|error| self.file.name(error.about_tensor(OBJECT_GRAPH_KEY)))
    }

    /// The variables' own names, such as `dense/kernel`, by key. Empty if there is no object graph.
    ///
    /// # Errors
    ///
    /// As [`Checkpoint::object_graph`], which each call reads.
    pub fn variable_names(&self) -> Result<BTreeMap<String, String>> {
        let Some(graph) = self.object_graph()? else { return Ok(BTreeMap::new()) };
        let saved = graph.view().messages_named("nodes").flat_map(|node| node.messages_named("attributes"));
        let names = saved.map(|tensor| {
            ["checkpoint_key", "full_name"].map(|field| String::from_utf8_lossy(tensor.bytes_named(field)).into_owned())
        });
        Ok(names.filter(|[_, name]| !name.is_empty()).map(Into::into).collect())
    }
}

impl fmt::Debug for Checkpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Checkpoint").field("path", &self.path()).field("tensors", &self.entries.len()).finish()
    }
}

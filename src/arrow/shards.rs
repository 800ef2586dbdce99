//! A folder of tables, one for each input.

use std::collections::HashSet;
use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::builder::BatchBuilder;
use super::partitions::partition_of;
use super::reader::Reader;
use super::table_reader::TableReader;
use super::table_writer::TableFormat;
use crate::atomic_file::{AtomicFile, ClosedFile, behind_links};
use crate::error::{Error, Result};
use crate::input::Input;
use crate::parallel;
use crate::remark::Remarks;
use crate::storage::{FileSystem, LinkGuard};

/// A folder that holds a table for each shard of a dataset.
///
/// ```
/// use tfreflect::arrow::{BatchOptions, TableFolder, TableFormat};
/// use tfreflect::input;
///
/// let pattern = "tests/fixtures/input/train-*";
/// let whole = BatchOptions::new().reader(|| input::open(pattern))?;
/// let shards = input::expand([pattern])?;
/// let place = tempfile::tempdir()?;
/// let folder = TableFolder::new(place.path());
/// let remarks = folder.write(TableFormat::Parquet, whole.builder(), &shards, |shard| input::open(shard))?;
/// assert!(remarks.is_empty());
/// assert_eq!(folder.tables()?.len(), 2);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TableFolder {
    path: PathBuf,
    threads: usize,
}

impl TableFolder {
    /// The folder need not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        TableFolder { path: path.into(), threads: 0 }
    }

    /// Sets how many threads write. The default, 0, is one for each core.
    #[must_use]
    pub fn with_threads(mut self, count: usize) -> Self {
        self.threads = count;
        self
    }

    /// Its tables, in order of name, and those in the folders inside it, such as Hive's partitions, at any depth.
    ///
    /// # Errors
    ///
    /// [`Io`](crate::ErrorKind::Io) if the folder cannot be listed. [`Mismatch`](crate::ErrorKind::Mismatch) if it
    /// holds anything else, unless that one's name starts with `.` or `_`.
    pub fn tables(&self) -> Result<Vec<PathBuf>> {
        self.tables_in(&FileSystem::local())
    }

    /// Like [`TableFolder::tables`], in any file system.
    ///
    /// # Errors
    ///
    /// If the folder cannot be listed, or holds a file that is no table.
    pub fn tables_in(&self, files: &FileSystem) -> Result<Vec<PathBuf>> {
        let mut tables = Vec::new();
        self.add_tables(files, &mut LinkGuard::new(files), &mut tables)?;
        Ok(tables)
    }

    /// Whether a table or a partition lies directly in it.
    pub(crate) fn has_parts(&self, files: &FileSystem) -> bool {
        self.entries(files).is_ok_and(|entries| entries.iter().any(|path| is_part(files, path)))
    }

    fn add_tables(&self, files: &FileSystem, guard: &mut LinkGuard<'_>, tables: &mut Vec<PathBuf>) -> Result<()> {
        if !guard.admits(&self.path)? {
            return Ok(());
        }
        for path in self.entries(files)? {
            if files.is_folder(&path) {
                TableFolder::new(path).add_tables(files, guard, tables)?;
            } else if is_table(files, &path) || starts_as_table(files, &path) {
                tables.push(path);
            } else {
                return Err(Error::mismatch("this is no table, but lies in a folder of them").in_file(path));
            }
        }
        Ok(())
    }

    /// Without the hidden files, and those such as `_SUCCESS` that Spark leaves.
    fn entries(&self, files: &FileSystem) -> Result<Vec<PathBuf>> {
        let mut paths = files.list(&self.path)?;
        // macOS keeps a file's attributes beside it under this prefix.
        let is_sidecar = |path: &Path| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("._"));
        paths
            .retain(|path| !is_hidden(path) || is_table(files, path) && !is_sidecar(path) || is_partition(files, path));
        Ok(paths)
    }

    /// Writes what `open` gives for each of `shards` as a table with the columns of `builder`.
    ///
    /// A table has its shard's name, with the format's suffix. If two would have the same, all get a number in front.
    ///
    /// # Errors
    ///
    /// - [`Unsupported`](crate::ErrorKind::Unsupported), at once, if the folder holds one of `shards`, or any other
    ///   table, which would be read as a part of the dataset.
    /// - [`Io`](crate::ErrorKind::Io) if the folder or a table cannot be written.
    /// - Those of `open` and of [`Reader::write`].
    ///
    /// The tables get their names only once all are written, so a failure leaves the folder as it was.
    pub fn write(
        &self,
        format: TableFormat,
        builder: &BatchBuilder,
        shards: &[PathBuf],
        open: impl Fn(&Path) -> Result<Input> + Sync,
    ) -> Result<Remarks> {
        let targets: Vec<_> = table_names(shards, format).iter().map(|name| self.path.join(name)).collect();
        behind_links(&self.path)
            .and_then(fs::create_dir_all)
            .map_err(|error| Error::from(error).in_file(&self.path))?;
        self.refuse_clashes(shards, &targets)?;
        let threads = parallel::count(self.threads);
        let write_shard = |at: usize| {
            let input = open(&shards[at])?.with_threads(threads.div_ceil(shards.len()));
            let mut reader = Reader::new(input, builder.fork());
            let mut file = AtomicFile::create(&targets[at])?;
            reader.write(format, &mut file)?;
            Ok((file.close()?, reader.take_remarks()))
        };
        let mut remarks = Remarks::new();
        let written = parallel::each(shards.len(), threads, builder.message_type().schema().limits(), write_shard)?;
        let (files, more): (Vec<_>, Vec<_>) = written.into_iter().unzip();
        ClosedFile::commit_all(&files)?;
        for more in more {
            remarks.append(more);
        }
        Ok(remarks)
    }

    fn refuse_clashes(&self, shards: &[PathBuf], targets: &[PathBuf]) -> Result<()> {
        let local = FileSystem::local();
        let inputs: HashSet<_> = shards.iter().filter_map(|shard| local.real_path(shard).ok()).collect();
        let targets: HashSet<_> = targets.iter().collect();
        for table in self.entries(&local)?.into_iter().filter(|path| is_part(&local, path)) {
            let reason = if local.real_path(&table).is_ok_and(|table| inputs.contains(&table)) {
                "this input lies among the output's tables"
            } else if !targets.contains(&table) {
                "this table would be left among the new ones"
            } else {
                continue;
            };
            return Err(Error::unsupported(reason).in_file(table).with_hint("write to an empty folder"));
        }
        Ok(())
    }
}

pub(super) fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(['.', '_']))
}

fn is_part(files: &FileSystem, path: &Path) -> bool {
    is_table(files, path) || is_partition(files, path)
}

fn is_partition(files: &FileSystem, path: &Path) -> bool {
    partition_of(path).is_some() && files.is_folder(path)
}

fn is_table(files: &FileSystem, path: &Path) -> bool {
    TableFormat::for_path(path).is_some() && files.is_file(path)
}

/// Hive gives its tables no suffix.
fn starts_as_table(files: &FileSystem, path: &Path) -> bool {
    let mut head = Vec::new();
    files.is_file(path)
        && files.open(path).is_ok_and(|file| file.take(8).read_to_end(&mut head).is_ok())
        && TableReader::recognizes(&head)
}

fn table_names(shards: &[PathBuf], format: TableFormat) -> Vec<PathBuf> {
    let name = |shard: &PathBuf| {
        let mut name = PathBuf::from(shard.file_name().filter(|name| *name != "-").unwrap_or("input".as_ref()));
        for suffixes in [&["gz", "zz", "snappy"][..], &["tfrecord", "tfrecords"]] {
            if name.extension().is_some_and(|found| suffixes.iter().any(|&suffix| found == suffix)) {
                name.set_extension("");
            }
        }
        match TableFormat::for_path(&name) {
            Some(_) => name.with_extension(format.suffix()),
            None => name.with_added_extension(format.suffix()),
        }
    };
    let names: Vec<PathBuf> = shards.iter().map(name).collect();
    if HashSet::<&PathBuf>::from_iter(&names).len() == names.len() {
        return names;
    }
    names.iter().enumerate().map(|(number, name)| format!("{number:05}-{}", name.display()).into()).collect()
}

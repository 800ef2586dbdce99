//! The facts about checkpoints and folders.

use std::path::{Path, PathBuf};

use super::fact::{Fact, Facts, most_first};
use super::{LARGEST, Summary};
use crate::error::Result;
use crate::input::{Identity, OpenOptions, is_other_folder};
use crate::limits::Limits;
use crate::location::Location;
use crate::remark::RemarkKind;
use crate::schema::MessageType;
use crate::storage::{FileSystem, Walk};
use crate::tf::checkpoint::{Checkpoint, Entry, OBJECT_GRAPH_KEY};
use crate::tf::event::is_log_name;
use crate::tf::model::ModelFolder;

/// Looking into a file takes some milliseconds, and a folder may hold millions.
const MOST_IDENTIFIED: usize = 200;

impl Summary {
    /// From the index alone. Tensors of strings and of messages, whose sizes vary, count as no bytes.
    pub fn of_checkpoint(checkpoint: &Checkpoint) -> Self {
        let mut summary = Summary::new("checkpoint");
        let format = match (checkpoint.is_v1(), checkpoint.entry(OBJECT_GRAPH_KEY)) {
            (true, _) => "V1",
            (false, None) => "tensor bundle, by name",
            (false, Some(_)) => "tensor bundle, by object",
        };
        summary.facts.add("format", Fact::Text(format.to_owned()));
        summary.facts.add("shards", Fact::Count(checkpoint.shard_count() as u64));
        summary.facts.add_tensors(checkpoint);
        let size = |entry: &Entry| elements(entry).saturating_mul(entry.dtype().width().unwrap_or(0) as u64);
        summary.set_largest(tensors(checkpoint).map(|entry| (entry.key().to_owned(), size(entry))).collect());
        summary
    }

    /// The SavedModel or the checkpoint that `folder` holds. Of any other folder, its files at any depth, and what the
    /// largest 200 of them are. Links to folders are not followed.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if `folder` cannot be listed. For a SavedModel or a checkpoint, as [`OpenOptions::open`] and
    /// [`Summary::of_input`]. A folder inside that cannot be listed is only a remark.
    pub fn of_folder(folder: impl AsRef<Path>, options: &OpenOptions) -> Result<Self> {
        let folder = folder.as_ref();
        let file_system = options.file_system();
        file_system.list(folder)?;
        if !is_other_folder(file_system, folder) {
            return Summary::of_input(options.open(folder)?);
        }
        let mut summary = Summary::new("folder");
        let mut files = summary.list(file_system, folder);
        files.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        let found: Vec<_> =
            files.iter().take(MOST_IDENTIFIED).map(|(path, _)| options.identify(folder.join(path)).ok()).collect();
        let containers = found.iter().map(|found| found.as_ref().map_or("unreadable", Identity::container_name));
        let types = found.iter().flatten().filter_map(Identity::message_type).map(MessageType::full_name);
        summary.facts.add("size", Fact::Bytes(total(&files)));
        summary.facts.add("files", Fact::Count(files.len() as u64));
        summary.facts.add_unless_empty("unopened_files", Fact::Count((files.len() - found.len()) as u64));
        summary.facts.add_unless_empty("containers", Fact::tally(containers));
        summary.facts.add_unless_empty("types", Fact::tally(types));
        let folders_with = |is_wanted: fn(&Path) -> bool| {
            let wanted = files.iter().filter(|(path, _)| is_wanted(path));
            let folders = wanted.filter_map(|(path, _)| path.parent()).map(|folder| folder.to_string_lossy());
            let folders = folders.map(|folder| if folder.is_empty() { ".".into() } else { folder });
            Fact::list(folders.collect::<std::collections::BTreeSet<_>>())
        };
        summary.facts.add_unless_empty("saved_models", folders_with(ModelFolder::is_message_file));
        summary.facts.add_unless_empty("runs", folders_with(|path| is_log_name(path)));
        summary.set_largest(files.iter().map(|(path, size)| (path.display().to_string(), *size)).collect());
        Ok(summary)
    }

    pub(super) fn add_saved_model_files(&mut self, file_system: &FileSystem, folder: &Path, limits: Limits) {
        "saved-model".clone_into(&mut self.container);
        let files = self.list(file_system, folder);
        self.facts.add_first("size", Fact::Bytes(total(&files)));
        let inside = |name| files.iter().filter(move |(path, _)| path.starts_with(name));
        if inside("variables").next().is_some() {
            self.facts.add("variables", Fact::Bytes(total(inside("variables"))));
            match Checkpoint::open_in(file_system, folder, limits) {
                Ok(checkpoint) => self.facts.add_tensors(&checkpoint),
                Err(damage) => self.damage = Some(damage),
            }
        }
        let mut assets: Vec<_> = inside("assets").filter_map(|(path, _)| path.strip_prefix("assets").ok()).collect();
        assets.sort();
        self.facts.add_unless_empty("assets", Fact::list(assets.into_iter().map(Path::display)));
    }

    fn set_largest(&mut self, mut parts: Vec<(String, u64)>) {
        parts.retain(|part| part.1 > 0);
        self.measured_bytes = total(&parts);
        self.largest = most_first(parts);
        self.largest.truncate(LARGEST);
    }

    /// Each file's path from `root`, and its size. What cannot be listed is a remark.
    fn list(&mut self, files: &FileSystem, root: &Path) -> Vec<(PathBuf, u64)> {
        let mut sizes = Vec::new();
        let mut walk = Walk::new(files, root);
        while let Some(folder) = walk.next_folder() {
            if folder != root && files.storage().is_link(&folder) {
                continue;
            }
            let paths = walk.enter(&folder).unwrap_or_else(|error| {
                let text = format!("{} is not counted: {}", folder.display(), error.reason());
                self.remarks.note(RemarkKind::Skipped, text, Location::default);
                Vec::new()
            });
            for path in paths {
                if let Some(size) = files.file_size(&path) {
                    sizes.push((path.strip_prefix(root).unwrap_or(&path).to_owned(), size));
                }
            }
        }
        sizes
    }
}

impl Facts {
    /// The size is left out for a pipe, which has none.
    pub(super) fn add_files(&mut self, files: &FileSystem, paths: &[PathBuf]) {
        if let Some(sizes) = paths.iter().map(|path| Some((path, files.file_size(path)?))).collect::<Option<Vec<_>>>() {
            self.add("size", Fact::Bytes(total(&sizes)));
        }
        if paths.len() > 1 {
            self.add("files", Fact::Count(paths.len() as u64));
        }
    }

    fn add_tensors(&mut self, checkpoint: &Checkpoint) {
        self.add("tensors", Fact::Count(tensors(checkpoint).count() as u64));
        self.add("elements", Fact::Count(tensors(checkpoint).map(elements).fold(0, u64::saturating_add)));
        self.add_unless_empty("dtypes", Fact::tally(tensors(checkpoint).map(|entry| entry.dtype().name())));
    }
}

/// The object graph is saved as a tensor, but is none of the user's.
fn tensors(checkpoint: &Checkpoint) -> impl Iterator<Item = &Entry> {
    checkpoint.entries().iter().filter(|entry| entry.key() != OBJECT_GRAPH_KEY)
}

fn elements(entry: &Entry) -> u64 {
    entry.shape().iter().fold(1, |product, &size| product.saturating_mul(size))
}

fn total<'p, T: 'p>(parts: impl IntoIterator<Item = &'p (T, u64)>) -> u64 {
    parts.into_iter().fold(0, |total, part| total.saturating_add(part.1))
}

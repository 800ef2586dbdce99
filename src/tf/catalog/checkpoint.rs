//! Writing a catalog as a checkpoint.

use std::path::Path;

use super::entry::{Entry, TensorPlace};
use super::export::leave_out;
use super::listing::Catalog;
use super::object_graph::{self, ATTRIBUTES};
use crate::error::Result;
use crate::location::Location;
use crate::remark::{RemarkKind, Remarks};
use crate::tf::checkpoint::{CheckpointWriter, OBJECT_GRAPH_KEY};
use crate::tf::tensor::DataType;

impl Catalog<'_> {
    /// Writes every tensor, one at a time, to the checkpoint `prefix`, under its [id](Entry::id).
    ///
    /// An object graph among them is rewritten to name the new keys, and not to name those that are gone. The remarks
    /// say where `tf.train.Checkpoint.restore` will then do less than it did, and why. They also name the resources,
    /// which are left out.
    ///
    /// ```
    /// use tfreflect::tf::{catalog::Catalog, checkpoint::Checkpoint, tensor::DataType};
    ///
    /// # let scratch = tempfile::tempdir()?;
    /// # let prefix = scratch.path().join("half");
    /// let checkpoint = Checkpoint::open("tests/fixtures/tensor/model")?;
    /// let mut catalog = Catalog::new();
    /// assert!(catalog.add_checkpoint(&checkpoint).is_empty());
    /// catalog.cast(DataType::Bfloat16, |entry| entry.dtype() == DataType::Float32)?;
    /// for remark in catalog.write_checkpoint(&prefix)? {
    ///     eprintln!("{remark}");
    /// }
    /// assert_eq!(Checkpoint::open(&prefix)?.read("dense/bias")?.dtype(), DataType::Bfloat16);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Entry::read`] and [`CheckpointWriter::add`] for any tensor, and `ErrorKind::Limit` if repeated values
    /// expand the tensors of messages too much in all. Nothing has then been written.
    pub fn write_checkpoint(&self, prefix: impl AsRef<Path>) -> Result<Remarks> {
        self.check_repetition()?;
        let mut writer = CheckpointWriter::create(&prefix)?;
        let mut remarks = Remarks::new();
        for entry in self.entries() {
            match entry.source {
                _ if entry.dtype() == DataType::Resource => {
                    leave_out(entry, "a checkpoint has nothing to hold a resource tensor", &mut remarks);
                }
                _ if entry.is_object_graph() => {
                    let graph = object_graph::rewrite(entry, self.entries(), &mut remarks)?;
                    writer.add(entry.id(), &graph)?;
                }
                TensorPlace::Saved { checkpoint, entry: saved, .. } if entry.dtype() == saved.dtype() => {
                    let key = if entry.id() == saved.key() { saved.stored_key() } else { entry.id().as_bytes() };
                    writer.copy(key, checkpoint, saved)?;
                }
                _ => writer.add(entry.id(), &entry.read_noting(&mut remarks)?)?,
            }
        }
        writer.finish()?;
        for shard in CheckpointWriter::stale_shards(prefix.as_ref()) {
            let text = format!("{} is of the checkpoint that was replaced, and is no longer used", shard.display());
            remarks.note(RemarkKind::Doubt, text, Location::default);
        }
        if self.has_lost_object_graph() {
            let text = "without its object graph, `tf.train.Checkpoint` will not restore this by its objects, but only \
                        the variables whose own names are keys in it";
            remarks.note(RemarkKind::Lost, text, Location::default);
        }
        Ok(remarks)
    }

    fn has_lost_object_graph(&self) -> bool {
        let is_object_based = |entry: &Entry<'_>| match entry.source {
            TensorPlace::Saved { checkpoint, .. } => checkpoint.entry(OBJECT_GRAPH_KEY).is_some(),
            _ => entry.id().contains(ATTRIBUTES),
        };
        !self.entries().iter().any(|entry| entry.id() == OBJECT_GRAPH_KEY) && self.entries().iter().any(is_object_based)
    }
}

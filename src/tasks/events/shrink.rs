//! Smaller logs that TensorBoard still shows.

use std::collections::hash_map::Entry;
use std::fs::File;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use super::names::Names;
use super::{BySeries, Choice, EventScan, SavedEvents};
use crate::atomic_file::NewFolder;
use crate::error::Result;
use crate::records::{Compression, Writer};
use crate::remark::{Remark, RemarkKind};
use crate::tf::event::{Point, PointKind, WholeEvent, is_log_name};
use crate::tf::fields::FieldsByName;
use crate::view::Document;

impl EventScan {
    /// Copies the logs to a new folder with only the wanted points, and at most `keep` of each tag.
    ///
    /// Those are evenly spaced in the order written, and the first and the last are among them. If `keep` is 1, it is the
    /// last. A tag's plugin metadata moves to its first point that stays. Hyperparameters are not thinned, and
    /// events that hold no points stay too.
    ///
    /// With `keep`, the logs are read twice, and a pipe is held in memory. The folder appears whole or not at all.
    ///
    /// # Errors
    ///
    /// As [`EventScan::export`].
    pub fn shrink(&mut self, keep: Option<NonZeroU64>, folder: impl AsRef<Path>) -> Result<SavedEvents> {
        let names = Names::for_runs(self.logs.run_names());
        let folder = NewFolder::create(folder.as_ref())?;
        let mut series = BySeries::<Spacing>::default();
        if keep.is_some() {
            // The second reading reports the errors.
            for point in self.logs.twin()?.points().flatten() {
                let spacing = series.of(&point);
                spacing.goes_back |= spacing.total > 0 && point.step() < spacing.last_step;
                spacing.last_step = point.step();
                spacing.total += 1;
            }
        }
        let mut shrinker = Shrinker {
            folder: &folder,
            names,
            keep,
            series,
            owed: HashMap::default(),
            log: None,
            saved: SavedEvents::default(),
        };
        self.read(|event, choice| shrinker.add(&event, choice))?;
        shrinker.close_log()?;
        let restarted = shrinker.series.iter().filter(|(.., it)| it.goes_back && (1..it.total).contains(&it.kept));
        if let Some((run, tag)) = restarted.map(|(run, tag, ..)| (run, tag)).min() {
            let text = format!("the steps of `{tag}` in the run `{run}` go back, as after a restart");
            let text = format!("{text}: points that this superseded may be kept, and then look like any others");
            self.inputs.query.say(Remark::new(RemarkKind::Doubt, text));
        }
        let saved = shrinker.saved;
        self.commit(folder, saved)
    }
}

#[derive(Default)]
struct Spacing {
    total: u64,
    seen: u64,
    kept: u64,
    last_step: i64,
    goes_back: bool,
}

impl Spacing {
    fn keeps_next(&mut self, keep: NonZeroU64) -> bool {
        let last = u128::from(self.total.saturating_sub(1));
        let wanted = match u128::from(keep.get() - 1).min(last) {
            0 => last,
            gaps => (u128::from(self.kept) * last + gaps / 2) / gaps,
        };
        let is_kept = u128::from(self.seen) == wanted;
        self.seen += 1;
        self.kept += u64::from(is_kept);
        is_kept
    }
}

struct Shrinker<'f> {
    folder: &'f NewFolder,
    names: Names,
    keep: Option<NonZeroU64>,
    series: BySeries<Spacing>,
    /// By run and tag, the metadata of a dropped point, or `None` once the tag has had metadata written.
    owed: HashMap<(String, String), Option<Document>>,
    log: Option<ShrunkLog>,
    saved: SavedEvents,
}

struct ShrunkLog {
    source: Arc<PathBuf>,
    path: PathBuf,
    writer: Writer<File>,
}

impl Shrinker<'_> {
    fn add(&mut self, event: &WholeEvent<'_>, choice: &Choice) -> Result<()> {
        let mut kept = Vec::new();
        for point in event.points {
            // A run's first hyperparameters are those that count.
            let keep = self.keep.filter(|_| point.kind() != PointKind::Hparams);
            let is_kept = choice.wants(point) && keep.is_none_or(|keep| self.series.of(point).keeps_next(keep));
            let metadata = self.settle_metadata(point, is_kept)?;
            if is_kept {
                kept.push((point, metadata));
            }
        }
        self.saved.points += kept.len() as u64;
        self.saved.left_out += (event.points.len() - kept.len()) as u64;
        if kept.len() == event.points.len() && kept.iter().all(|(_, metadata)| metadata.is_none()) {
            return self.write(event, event.event.as_bytes());
        }
        if kept.is_empty() {
            return Ok(());
        }
        let mut message = event.event.view().to_message()?;
        message.clear("summary.value")?;
        for (point, metadata) in kept {
            message.push("summary.value", point.summary_value())?;
            if let Some(metadata) = metadata {
                message.set("summary.value[-1].metadata", metadata.view())?;
            }
        }
        self.write(event, &message.encode())
    }

    /// The metadata that a kept point must take over from one that was dropped.
    fn settle_metadata(&mut self, point: &Point, is_kept: bool) -> Result<Option<Document>> {
        let Some(value) = point.summary_value() else { return Ok(None) };
        let own = value.message_named("metadata").filter(|metadata| !metadata.is_empty());
        let key = || (point.run().to_owned(), point.tag().to_owned());
        match (own, is_kept) {
            (Some(_), true) => drop(self.owed.insert(key(), None)),
            (Some(metadata), false) => {
                if let Entry::Vacant(owed) = self.owed.entry(key()) {
                    owed.insert(Some(metadata.to_document()?));
                }
            }
            (None, true) => return Ok(self.owed.get_mut(&key()).and_then(Option::take)),
            (None, false) => {}
        }
        Ok(None)
    }

    fn write(&mut self, event: &WholeEvent<'_>, bytes: &[u8]) -> Result<()> {
        if self.log.as_ref().is_some_and(|log| !Arc::ptr_eq(&log.source, event.file)) {
            self.close_log()?;
        }
        let log = match &mut self.log {
            Some(log) => log,
            closed => {
                let path = self.names.claim(event.run, &shrunk_name(event.file), "");
                let writer = Writer::new(self.folder.create_file(&path)?);
                self.saved.files += 1;
                closed.insert(ShrunkLog { source: event.file.clone(), path, writer })
            }
        };
        log.writer.write(bytes).map_err(|error| self.folder.blame(&log.path, error))
    }

    fn close_log(&mut self) -> Result<()> {
        let Some(ShrunkLog { path, writer, .. }) = self.log.take() else { return Ok(()) };
        writer.finish().map(drop).map_err(|error| self.folder.blame(&path, error))
    }
}

/// The log's own name, so that a run's files keep their order. TensorBoard must take it for a log, and it is not
/// compressed.
fn shrunk_name(source: &Path) -> String {
    let name = if Compression::for_path(source) == Compression::None { source.file_name() } else { source.file_stem() };
    let name = name.unwrap_or_default().to_string_lossy();
    if is_log_name(&*name) { name.into_owned() } else { format!("events.out.tfevents.{name}") }
}

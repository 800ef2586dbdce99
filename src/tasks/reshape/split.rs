//! Dividing records among named parts by a stable hash.

use std::path::{Path, PathBuf};

use super::Reshaped;
use super::job::{Job, threshold};
use super::key::{Keying, Purpose};
use crate::error::{Advice, Error, Result};
use crate::format::Format;
use crate::input::{Query, owned_paths};
use crate::output::{Destination, OutputOptions};
use crate::path::FieldPath;
use crate::remark::{Remark, RemarkKind};

/// Divides records among parts, such as train and test, by a hash of each record or of its key.
///
/// Equal records, or those with one key, land in one part. Where a record lands depends on nothing else in the input,
/// and stays the same in every release. So the parts have their shares only on average.
///
/// ```
/// use tfreflect::input::Query;
/// use tfreflect::output::Destination;
/// use tfreflect::tasks::Split;
///
/// # let scratch = tempfile::tempdir()?;
/// let split = Split::new([("train", 0.8), ("test", 0.2)]).with_key("@name".parse()?);
/// let done = split.run(&["tests/fixtures/input/train@2"], &Query::new(), Destination::file(scratch.path()))?;
/// assert_eq!(done.parts().map(|(_, records)| records).sum::<u64>(), 12);
/// assert!(scratch.path().join("test.tfrecord").is_file());
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Split {
    parts: Vec<(String, f64)>,
    key: Option<FieldPath>,
    seed: u64,
}

impl Split {
    /// Each part's name and its share. A name such as `train@8` makes that part a set of shards.
    pub fn new(parts: impl IntoIterator<Item = (impl Into<String>, f64)>) -> Self {
        Split { parts: parts.into_iter().map(|(name, share)| (name.into(), share)).collect(), key: None, seed: 0 }
    }

    /// Hashes only the values at `path`, such as a user's id.
    #[must_use]
    pub fn with_key(mut self, path: FieldPath) -> Self {
        self.key = Some(path);
        self
    }

    /// Sets the hash's seed, which is 0 by default. To divide a part again, use another.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    /// Writes `NAME.tfrecord` for each part in the folder `destination`, or another suffix for another format. It reads
    /// once, on all cores and in constant memory. Records keep their order and their bytes.
    ///
    /// # Errors
    ///
    /// Fails as [`Shuffle::run`](super::Shuffle::run) does, if the shares do not add up to 1, if a name comes twice or
    /// is no plain name of a file, or if a record has nothing at the key's path. No part has then been written.
    pub fn run(&self, paths: &[impl AsRef<Path>], query: &Query, destination: Destination<'_>) -> Result<Reshaped> {
        self.run_paths(&owned_paths(paths), query, destination)
    }

    fn run_paths(&self, paths: &[PathBuf], query: &Query, destination: Destination<'_>) -> Result<Reshaped> {
        let thresholds = self.thresholds()?;
        let form = destination.for_file("");
        let mut job = Job::open(paths, query, &form)?;
        job.options = form.message_options(OutputOptions::new(Format::TfRecord))?;
        let keying = Keying::new(self.key.as_ref(), &job.input, Purpose::Split { seed: self.seed })?;
        let folder = destination.create_folder(job.input.paths())?;
        let mut parts = Vec::new();
        for (name, _) in &self.parts {
            let place = folder.place_for(format!("{name}{}", job.options.suffix()))?;
            let output = Destination::file(place).or_shards().create_records(&job.options, &[], query);
            parts.push((output.map_err(|error| folder.blame(error))?, 0));
        }
        let read = job.read(Some(&keying), |_, key, record| {
            let hash = u128::from(key.map_or(0, |(hash, _)| hash));
            let (output, count) = &mut parts[thresholds.partition_point(|&threshold| threshold <= hash)];
            *count += 1;
            output.write(record).map_err(|error| folder.blame(error))
        })?;
        let mut counts = Vec::new();
        for ((name, _), (output, count)) in self.parts.iter().zip(parts) {
            output.finish(query).map_err(|error| folder.blame(error))?;
            counts.push((name.clone(), count));
        }
        folder.commit(query)?;
        for ((name, share), (_, count)) in self.parts.iter().zip(&counts) {
            if let Some(remark) = doubt(name, *share, *count, read) {
                query.say(remark);
            }
        }
        Ok(Reshaped { read, written: read, parts: counts })
    }

    /// The hash at which each part but the first starts.
    fn thresholds(&self) -> Result<Vec<u128>> {
        let mut names = foldhash::HashSet::default();
        let mut thresholds = Vec::new();
        let mut sum = 0.0;
        for (name, share) in &self.parts {
            let reason = if Path::new(name).file_name() != Some(name.as_ref()) {
                "is no plain name of a file"
            } else if name.contains("-of-0") {
                "has the name of a shard"
            } else if !names.insert(name.to_lowercase()) {
                "comes twice"
            } else if !(0.0..=1.0).contains(share) {
                "needs a share from 0 to 1"
            } else {
                sum += share;
                thresholds.push(threshold(sum));
                continue;
            };
            return Err(Error::mismatch(format!("the part `{name}` {reason}")));
        }
        if (sum - 1.0_f64).abs() > 1e-6 {
            return Err(Error::mismatch(format!("the shares add up to {}, and not to 1", sum as f32)));
        }
        thresholds.pop();
        Ok(thresholds)
    }
}

/// For a part that is empty, or further from its share than chance would put it.
fn doubt(name: &str, share: f64, count: u64, total: u64) -> Option<Remark> {
    const DEVIATIONS: f64 = 5.0;
    let got = count as f64 / total as f64;
    let chance = DEVIATIONS * (share * (1.0 - share) / total as f64).sqrt();
    if (got - share).abs() > chance.max(0.1 * share) {
        let text = format!("the part `{name}` has {:.1}% of the records, not {:.1}%", 100.0 * got, 100.0 * share);
        let causes = "a part of an earlier split needs another seed; few keys, or many equal records, also do this";
        return Some(Remark::new(RemarkKind::Doubt, text).with_advice(Advice::Text(causes.to_owned())));
    }
    (count == 0).then(|| Remark::new(RemarkKind::Doubt, format!("the part `{name}` has no records")))
}

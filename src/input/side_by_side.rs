//! A job for each of many compressed files, several at a time.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::query::{Query, is_stdin};
use super::stream::shard::Opener;
use crate::parallel;
use crate::records::Compression;
use crate::remark::Remark;

/// Shares out a query's threads among files, since only one thread can decompress each.
pub(crate) struct SideBySide {
    query: Query,
    threads: usize,
    /// The bytes that all jobs have read.
    done: Arc<Mutex<u64>>,
    total: u64,
}

impl SideBySide {
    /// `None` unless there are several threads and several files, no pipe among them, and the first is a
    /// compressed stream.
    pub(crate) fn of(paths: &[PathBuf], query: &Query) -> Option<Self> {
        let threads = parallel::count(query.threads());
        let [first, _, ..] = paths else { return None };
        if threads == 1 || paths.iter().any(|path| is_stdin(path)) {
            return None;
        }
        let total = paths.iter().map(|path| query.files().file_size(path)).sum::<Option<u64>>()?;
        let threads = parallel::count_for_weight(threads, first_batch_size(first, query)?);
        let share = threads.div_ceil(paths.len());
        Some(SideBySide {
            query: query.changing_options(|options| options.with_threads(share)),
            threads: threads.min(paths.len()),
            done: Arc::default(),
            total,
        })
    }

    /// How many jobs to run at a time.
    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// What `job` gives, and the remarks that it made, for the caller to pass on in the order of the files.
    pub(crate) fn run<T>(&self, job: impl FnOnce(&Query) -> T) -> (T, Vec<Remark>) {
        let remarks = Arc::new(Mutex::new(Vec::new()));
        let heard = remarks.clone();
        let listener = move |remark: &Remark| heard.lock().unwrap_or_else(PoisonError::into_inner).push(remark.clone());
        let whole = self.query.clone();
        let all_done = self.done.clone();
        let total = self.total;
        let counted = AtomicU64::new(0);
        let progress = move |done: u64, _| {
            let mut all_done = all_done.lock().unwrap_or_else(PoisonError::into_inner);
            *all_done += done.saturating_sub(counted.fetch_max(done, Ordering::Relaxed));
            whole.show_progress_of(*all_done, total);
        };
        let result = job(&self.query.clone().with_listener(listener).with_progress(progress));
        let remarks = std::mem::take(&mut *remarks.lock().unwrap_or_else(PoisonError::into_inner));
        (result, remarks)
    }
}

/// `None` unless it is a compressed stream. Single messages are left alone, since each would be in memory whole.
fn first_batch_size(path: &Path, query: &Query) -> Option<usize> {
    let open = |is_glance| Opener { options: query.options(), progress: &Arc::default(), is_glance }.open(path).ok();
    let container = open(true)?.origin.container;
    if !container.is_stream || container.compression == Compression::None {
        return None;
    }
    // Damage is for the job to report.
    Some(open(false)?.next_chunk(usize::MAX).ok().flatten().map_or(0, |chunk| chunk.size()))
}

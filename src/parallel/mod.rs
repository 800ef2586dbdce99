//! Work on all cores, with its results in order.

mod lanes;

use std::sync::mpsc::{Receiver, sync_channel};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

pub(crate) use lanes::{Weighed, lanes_in_order};

use crate::error::Result;
use crate::limits::Limits;

/// Results that may wait besides two for each thread, so that a core that is held up does not stop the others.
const SLACK: usize = 12;
/// What the tasks that are under way may weigh, unless there are many threads or the tasks are larger still.
const BACKLOG_BYTES: usize = 32 << 20;
const BACKLOG_BYTES_PER_THREAD: usize = 4 << 20;
/// A few times as long as pulling a task takes.
const PATIENCE: Duration = Duration::from_millis(1);

/// Gives `sink`, on this thread, the `work` of each of `tasks` in order, until it returns `false` or fails.
///
/// The workers take turns to pull a task, so each works on what is still in its own cache. Only a few results can
/// wait for the sink, and fewer the more bytes their tasks `weigh`, which keeps memory constant.
pub(crate) fn in_order<T, U: Send>(
    mut tasks: impl Iterator<Item = T> + Send,
    threads: impl FnOnce() -> usize,
    limits: &Limits,
    weigh: impl Fn(&T) -> usize + Sync,
    work: impl Fn(T) -> U + Sync,
    mut sink: impl FnMut(U) -> Result<bool>,
) -> Result<()> {
    let mut weight = 0;
    // Most inputs end here, and are spared the threads.
    for _ in 0..2 {
        let Some(task) = tasks.next() else { return Ok(()) };
        weight = weigh(&task);
        if !sink(work(task))? {
            return Ok(());
        }
    }
    let threads = threads();
    let tasks = Mutex::new(tasks);
    let line = Mutex::new(());
    let backlog = Backlog::new(backlog_bytes(threads), weight);
    let is_done = threads > 1
        && thread::scope(|scope| -> Result<bool> {
            let (queue, results) = sync_channel::<Receiver<(U, Share<'_>)>>(2 * threads + SLACK);
            let _closing = Closing(&backlog);
            let mut workers = 0;
            for _ in 0..threads {
                let rank = workers;
                let queue = queue.clone();
                let tasks = &tasks;
                let line = &line;
                let work = &work;
                let weigh = &weigh;
                let backlog = &backlog;
                let next = move || {
                    backlog.wait_until_needed(rank);
                    let mut tasks = take_turn(tasks, line)?;
                    backlog.wait_for_room();
                    let (sender, receiver) = sync_channel(1);
                    // The place in the queue comes first: once the sink has gone, nothing more is read.
                    queue.send(receiver).ok()?;
                    let task = tasks.next()?;
                    Some((backlog.add(weigh(&task)), task, sender))
                };
                let worker = move || {
                    while let Some((share, task, sender)) = next() {
                        let _ = sender.send((work(task), share));
                    }
                };
                if thread::Builder::new().stack_size(limits.stack_size()).spawn_scoped(scope, worker).is_ok() {
                    workers += 1;
                }
            }
            drop(queue);
            for (result, _share) in results.iter().map_while(|receiver| receiver.recv().ok()) {
                if !sink(result)? {
                    break;
                }
            }
            Ok(workers > 0)
        })?;
    if !is_done && let Ok(tasks) = tasks.into_inner() {
        for task in tasks {
            if !sink(work(task))? {
                break;
            }
        }
    }
    Ok(())
}

/// How many of `threads` the backlog has room for, if each holds a task of this `weight`.
pub(crate) fn count_for_weight(threads: usize, weight: usize) -> usize {
    (backlog_bytes(threads) / weight.max(1)).max(2).min(threads)
}

fn backlog_bytes(threads: usize) -> usize {
    BACKLOG_BYTES.max(threads.saturating_mul(BACKLOG_BYTES_PER_THREAD))
}

/// The tasks that have been pulled, and whose results the sink has not finished with.
struct Backlog {
    most_bytes: usize,
    load: Mutex<Load>,
    has_shrunk: Condvar,
    has_lighter_tasks: Condvar,
}

#[derive(Default)]
struct Load {
    tasks: usize,
    bytes: usize,
    latest_weight: usize,
    is_closed: bool,
}

/// Wakes the workers that were not needed, however the sink ends.
struct Closing<'a>(&'a Backlog);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        self.0.load().is_closed = true;
        self.0.has_lighter_tasks.notify_all();
    }
}

/// One task's part of a [`Backlog`]. It ends with the result, even one that never reaches the sink.
struct Share<'a> {
    backlog: &'a Backlog,
    bytes: usize,
}

impl Backlog {
    fn new(most_bytes: usize, latest_weight: usize) -> Self {
        let load = Mutex::new(Load { latest_weight, ..Load::default() });
        Backlog { most_bytes, load, has_shrunk: Condvar::new(), has_lighter_tasks: Condvar::new() }
    }

    /// Heavy tasks stay with the first few workers. The allocator keeps for each thread what it has freed, so taking
    /// turns at them would cost their memory once for every thread.
    fn wait_until_needed(&self, rank: usize) {
        let is_spare = |load: &mut Load| {
            rank >= 2 && !load.is_closed && load.latest_weight.saturating_mul(rank + 1) > self.most_bytes
        };
        drop(self.has_lighter_tasks.wait_while(self.load(), is_spare));
    }

    /// There is always room for a second task, so that work goes on while the sink has the first.
    fn wait_for_room(&self) {
        let is_full = |load: &mut Load| load.tasks >= 2 && load.bytes >= self.most_bytes;
        drop(self.has_shrunk.wait_while(self.load(), is_full));
    }

    fn add(&self, bytes: usize) -> Share<'_> {
        let mut load = self.load();
        load.tasks += 1;
        load.bytes += bytes;
        if std::mem::replace(&mut load.latest_weight, bytes) > bytes {
            self.has_lighter_tasks.notify_all();
        }
        Share { backlog: self, bytes }
    }

    fn load(&self) -> MutexGuard<'_, Load> {
        self.load.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        let mut load = self.backlog.load();
        load.tasks -= 1;
        load.bytes -= self.bytes;
        self.backlog.has_shrunk.notify_one();
    }
}

/// Locks `shared`. The first in `line` stays awake for a while, since waking a core can take longer than the wait.
fn take_turn<'a, T>(shared: &'a Mutex<T>, line: &Mutex<()>) -> Option<MutexGuard<'a, T>> {
    let _first = line.lock().ok()?;
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Ok(turn) = shared.try_lock() {
            return Some(turn);
        }
        thread::yield_now();
    }
    shared.lock().ok()
}

/// The `work` of each number below `tasks`, for a few long ones. After an error no more are started.
pub(crate) fn each<U: Send>(
    tasks: usize,
    threads: usize,
    limits: &Limits,
    work: impl Fn(usize) -> Result<U> + Sync,
) -> Result<Vec<U>> {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    let next = AtomicUsize::new(0);
    let worker = || -> Vec<_> {
        let taken = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&task| task < tasks);
        taken.map(|task| (task, work(task).inspect_err(|_| next.store(tasks, Relaxed)))).collect()
    };
    let mut results = thread::scope(|scope| {
        let start = |_| thread::Builder::new().stack_size(limits.stack_size()).spawn_scoped(scope, worker).ok();
        let others: Vec<_> = (1..threads.min(tasks)).filter_map(start).collect();
        let mut results = worker();
        for other in others {
            results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_by_key(|&(task, _)| task);
    results.into_iter().map(|(_, result)| result).collect()
}

/// The threads to use where `asked` for that many, or with 0 for one on each core.
pub(crate) fn count(asked: usize) -> usize {
    const MOST: usize = 1024;
    if asked > 0 { asked.min(MOST) } else { thread::available_parallelism().map_or(1, usize::from) }
}

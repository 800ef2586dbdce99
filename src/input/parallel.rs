//! Work on all cores, with its results in order.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, sync_channel};
use std::thread;

use crate::error::Result;
use crate::limits::Limits;

/// Gives `sink`, on this thread, the `work` of each of `tasks` in order, until it returns `false` or fails.
///
/// The workers take turns to pull a task, so each works on what is still in its own cache. Only a few results can
/// wait for the sink, which keeps memory constant.
pub(super) fn in_order<T, U: Send>(
    mut tasks: impl Iterator<Item = T> + Send,
    threads: impl FnOnce() -> usize,
    limits: &Limits,
    work: impl Fn(T) -> U + Sync,
    mut sink: impl FnMut(U) -> Result<bool>,
) -> Result<()> {
    // Most inputs end here, and are spared the threads.
    for _ in 0..2 {
        let Some(task) = tasks.next() else { return Ok(()) };
        if !sink(work(task))? {
            return Ok(());
        }
    }
    let (threads, tasks) = (threads(), Mutex::new(tasks));
    let is_done = threads > 1
        && thread::scope(|scope| -> Result<bool> {
            let (queue, results) = sync_channel::<Receiver<U>>(2 * threads);
            let mut has_workers = false;
            for _ in 0..threads {
                let (queue, tasks, work) = (queue.clone(), &tasks, &work);
                let next = move || {
                    let mut tasks = tasks.lock().ok()?;
                    let (sender, receiver) = sync_channel(1);
                    // The place in the queue comes first: once the sink has gone, nothing more is read.
                    queue.send(receiver).ok()?;
                    Some((tasks.next()?, sender))
                };
                let worker = move || {
                    while let Some((task, sender)) = next() {
                        let _ = sender.send(work(task));
                    }
                };
                has_workers |=
                    thread::Builder::new().stack_size(stack_size(limits)).spawn_scoped(scope, worker).is_ok();
            }
            drop(queue);
            for result in results.iter().map_while(|receiver| receiver.recv().ok()) {
                if !sink(result)? {
                    break;
                }
            }
            Ok(has_workers)
        })?;
    if let (false, Ok(tasks)) = (is_done, tasks.into_inner()) {
        for task in tasks {
            if !sink(work(task))? {
                break;
            }
        }
    }
    Ok(())
}

/// Twice what [`Limits::with_max_depth`] asks for.
fn stack_size(limits: &Limits) -> usize {
    (limits.max_depth() as usize).saturating_mul(32 << 10).saturating_add(1 << 20)
}

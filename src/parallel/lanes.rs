//! Work in order on several sequences of tasks, where pulling a task is much of the work.

use std::collections::VecDeque;
use std::iter::Fuse;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use super::backlog_bytes;
use crate::error::Result;
use crate::limits::Limits;

/// What a task counts for however little it holds, which bounds their number.
const LEAST_WEIGHT: usize = 4 << 10;

/// A result, and the bytes that it holds.
pub(crate) type Weighed<U> = (U, usize);

/// Gives `sink`, on this thread, the `work` of each task of each of `lanes` in order, until it returns `false` or fails.
///
/// One thread at a time pulls from a lane. A worker takes the earliest lane that is free, so later ones are started
/// only by threads that would otherwise wait. A task counts for what it `weigh`s, and then for what its result holds.
/// The lane that the sink is at has one backlog, and all later ones share another: small results let them run far ahead.
/// A task that has yet to be pulled is taken to weigh what the last did, or `first_weight`.
pub(crate) fn lanes_in_order<L: Iterator + Send, U: Send>(
    lanes: impl Iterator<Item = L> + Send,
    threads: usize,
    first_weight: usize,
    limits: &Limits,
    weigh: impl Fn(&L::Item) -> usize + Sync,
    work: impl Fn(L::Item) -> Weighed<U> + Sync,
    mut sink: impl FnMut(U) -> Result<bool>,
) -> Result<()> {
    let road = Road {
        traffic: Mutex::new(Traffic {
            unopened: lanes.fuse(),
            open: VecDeque::new(),
            passed: 0,
            bytes: 0,
            most_bytes: backlog_bytes(threads),
            latest_weight: first_weight.max(LEAST_WEIGHT),
            is_closed: false,
        }),
        has_work: Condvar::new(),
        has_result: Condvar::new(),
    };
    let is_done = thread::scope(|scope| -> Result<bool> {
        let _closing = Closing(&road);
        let mut workers = 0;
        for rank in 0..threads {
            let road = &road;
            let weigh = &weigh;
            let work = &work;
            let worker = move || road.serve(rank, weigh, work);
            if thread::Builder::new().stack_size(limits.stack_size()).spawn_scoped(scope, worker).is_err() {
                break;
            }
            workers += 1;
        }
        while workers > 0
            && let Some(result) = road.next_result()
            && sink(result)?
        {
            road.release();
        }
        Ok(workers > 0)
    })?;
    if !is_done && let Ok(traffic) = road.traffic.into_inner() {
        for task in traffic.unopened.flatten() {
            if !sink(work(task).0)? {
                break;
            }
        }
    }
    Ok(())
}

struct Road<I: Iterator, U> {
    traffic: Mutex<Traffic<I, U>>,
    has_work: Condvar,
    has_result: Condvar,
}

struct Traffic<I: Iterator, U> {
    unopened: Fuse<I>,
    /// The sink is at the first.
    open: VecDeque<Lane<I::Item, U>>,
    /// The lanes that the sink has finished with.
    passed: usize,
    /// Of all open lanes.
    bytes: usize,
    most_bytes: usize,
    /// The guess for a task that has yet to be pulled.
    latest_weight: usize,
    is_closed: bool,
}

struct Lane<L, U> {
    /// `None` while a worker pulls from it, and after its end.
    tasks: Option<L>,
    slots: VecDeque<Slot<U>>,
    /// The slots that the sink has finished with.
    passed: usize,
    bytes: usize,
}

struct Slot<U> {
    state: State<U>,
    bytes: usize,
}

enum State<U> {
    InUse,
    Ready(U),
    EndOfLane,
}

/// A slot, by numbers that stay the same as earlier ones go.
#[derive(Clone, Copy)]
struct Place {
    lane: usize,
    slot: usize,
}

/// Ends every wait, however the sink ends, and if a worker panics.
struct Closing<'a, I: Iterator, U>(&'a Road<I, U>);

impl<I: Iterator, U> Drop for Closing<'_, I, U> {
    fn drop(&mut self) {
        self.0.traffic().is_closed = true;
        self.0.has_work.notify_all();
        self.0.has_result.notify_all();
    }
}

impl<I: Iterator, U> Road<I, U> {
    fn traffic(&self) -> MutexGuard<'_, Traffic<I, U>> {
        self.traffic.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A worker's whole life.
    fn serve<T>(&self, rank: usize, weigh: impl Fn(&T) -> usize, work: impl Fn(T) -> Weighed<U>)
    where
        I::Item: Iterator<Item = T>,
    {
        let _closing = Closing(self);
        while let Some((place, mut tasks)) = self.take_lane(rank) {
            let Some(task) = tasks.next() else {
                self.finish(place, State::EndOfLane, 0);
                continue;
            };
            self.return_lane(place, tasks, weigh(&task));
            let (result, bytes) = work(task);
            self.finish(place, State::Ready(result), bytes);
        }
    }

    /// Waits for a lane to pull from. `None` once the road is closed.
    fn take_lane(&self, rank: usize) -> Option<(Place, I::Item)> {
        let mut traffic = self.traffic();
        while !traffic.is_closed {
            if let Some(taken) = traffic.take_lane(rank) {
                return Some(taken);
            }
            traffic = self.has_work.wait(traffic).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    fn return_lane(&self, place: Place, tasks: I::Item, weight: usize) {
        let mut traffic = self.traffic();
        traffic.latest_weight = weight.max(LEAST_WEIGHT);
        traffic.set(place, State::InUse, weight).tasks = Some(tasks);
        self.has_work.notify_all();
    }

    fn finish(&self, place: Place, state: State<U>, bytes: usize) {
        self.traffic().set(place, state, bytes);
        self.has_work.notify_all();
        self.has_result.notify_one();
    }

    /// Waits for the next result, which keeps its room until [`Road::release`].
    fn next_result(&self) -> Option<U> {
        let mut traffic = self.traffic();
        while !traffic.is_closed {
            if traffic.open.is_empty() {
                traffic.open_lane()?;
                self.has_work.notify_all();
            }
            let slot = traffic.open.front_mut()?.slots.front_mut();
            match slot.map(|slot| std::mem::replace(&mut slot.state, State::InUse)) {
                Some(State::Ready(result)) => return Some(result),
                Some(State::EndOfLane) => {
                    traffic.bytes -= traffic.open.pop_front()?.bytes;
                    traffic.passed += 1;
                    self.has_work.notify_all();
                }
                _ => traffic = self.has_result.wait(traffic).unwrap_or_else(PoisonError::into_inner),
            }
        }
        None
    }

    fn release(&self) {
        let traffic = &mut *self.traffic();
        if let Some(lane) = traffic.open.front_mut()
            && let Some(slot) = lane.slots.pop_front()
        {
            lane.passed += 1;
            lane.bytes -= slot.bytes;
            traffic.bytes -= slot.bytes;
        }
        self.has_work.notify_all();
    }
}

impl<I: Iterator, U> Traffic<I, U> {
    /// The earliest lane that is free and has room, with a slot for its next task.
    fn take_lane(&mut self, rank: usize) -> Option<(Place, I::Item)> {
        let weight = self.latest_weight;
        // As in `Backlog::wait_until_needed`.
        if rank >= 2 && weight.saturating_mul(rank + 1) > self.most_bytes {
            return None;
        }
        if self.open.is_empty() {
            self.open_lane()?;
        }
        let first = self.open.front()?;
        let has_room = first.slots.len() < 2 || first.bytes + weight <= self.most_bytes;
        let at = if first.tasks.is_some() && has_room {
            0
        } else if self.bytes - first.bytes + weight <= self.most_bytes {
            (1..self.open.len()).find(|&at| self.open[at].tasks.is_some()).or_else(|| self.open_lane())?
        } else {
            return None;
        };
        let lane = &mut self.open[at];
        let tasks = lane.tasks.take()?;
        let place = Place { lane: self.passed + at, slot: lane.passed + lane.slots.len() };
        lane.slots.push_back(Slot { state: State::InUse, bytes: 0 });
        self.set(place, State::InUse, weight);
        Some((place, tasks))
    }

    /// Its position among those that are open.
    fn open_lane(&mut self) -> Option<usize> {
        let tasks = Some(self.unopened.next()?);
        self.open.push_back(Lane { tasks, slots: VecDeque::new(), passed: 0, bytes: 0 });
        Some(self.open.len() - 1)
    }

    /// The sink cannot pass a slot that is in use, so a worker's is always there.
    fn set(&mut self, place: Place, state: State<U>, bytes: usize) -> &mut Lane<I::Item, U> {
        let bytes = bytes.max(LEAST_WEIGHT);
        let lane = &mut self.open[place.lane - self.passed];
        let before = std::mem::replace(&mut lane.slots[place.slot - lane.passed], Slot { state, bytes }).bytes;
        lane.bytes = lane.bytes - before + bytes;
        self.bytes = self.bytes - before + bytes;
        lane
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
    use std::sync::mpsc::channel;
    use std::time::Duration;

    use super::*;

    const MIB: usize = 1 << 20;

    #[test]
    fn results_keep_their_order_and_few_are_held() {
        let mut random = fastrand::Rng::with_seed(1);
        for threads in [1, 2, 3, 8] {
            let lanes: Vec<Vec<(usize, usize)>> =
                (0..60).map(|lane| (0..random.usize(..50)).map(|task| (lane, task)).collect()).collect();
            let held = AtomicUsize::new(0);
            let work = |task| {
                assert!(held.fetch_add(1, Relaxed) < 64 + 2 * threads);
                (task, MIB)
            };
            let mut results = Vec::new();
            let sink = |result| {
                held.fetch_sub(1, Relaxed);
                results.push(result);
                Ok(true)
            };
            let tasks = lanes.iter().map(|lane| lane.iter().copied());
            lanes_in_order(tasks, threads, 0, &Limits::new(), |_| MIB, work, sink).unwrap();
            assert_eq!(results, lanes.concat());
        }
    }

    #[test]
    fn a_later_lane_with_small_results_runs_to_its_end_while_the_first_is_stuck() {
        let (sender, receiver) = channel();
        let stuck = std::iter::once_with(move || receiver.recv_timeout(Duration::from_secs(60)).unwrap());
        let later = (1..=1000).inspect(move |&task| {
            if task == 1000 {
                sender.send(0).unwrap();
            }
        });
        let lanes: [Box<dyn Iterator<Item = usize> + Send>; 2] = [Box::new(stuck), Box::new(later)];
        let mut results = Vec::new();
        let sink = |result| {
            results.push(result);
            Ok(true)
        };
        lanes_in_order(lanes.into_iter(), 2, 0, &Limits::new(), |_| MIB, |task| (task, 8), sink).unwrap();
        assert_eq!(results, Vec::from_iter(0..=1000));
    }

    #[test]
    fn endless_lanes_stop_with_the_sink() {
        let lanes = std::iter::repeat(0..usize::MAX);
        lanes_in_order(lanes, 4, 0, &Limits::new(), |_| MIB, |task| (task, 0), |task| Ok(task < 100)).unwrap();
    }

    #[test]
    #[should_panic = "a scoped thread panicked"]
    fn a_panic_in_the_work_reaches_the_caller() {
        let work = |task| (assert_ne!(task, 5), 0);
        let _ = lanes_in_order(std::iter::repeat(0..9), 3, 0, &Limits::new(), |_| 0, work, |()| Ok(true));
    }
}

//! Work on every message of an input, on all cores.

use std::sync::Arc;

use super::Input;
use crate::error::Result;
use crate::input::stream::decoder::Decoder;
use crate::input::stream::feed::Feed;
use crate::input::stream::items::{Item, Items};
use crate::parallel::{self, Weighed};
use crate::records::Compression;
use crate::remark::Remarks;

impl Input {
    /// Runs `work` on each message, on all cores, and gives `sink` what each batch of them came to, in order.
    ///
    /// If `work` fails, `sink` still gets what its batch had come to.
    ///
    /// A batch is about a megabyte of one file, or one larger message. Some 32 MiB of them are in memory at once, or
    /// 4 MiB for each thread, or two large messages. The first two batches run on this thread.
    ///
    /// Only one thread can decompress a file, so the others go on to later files, with as much memory again. If `T` owns
    /// no memory, as a count or a sum does, they can be gigabytes ahead. So `work` may see messages of a later file
    /// than the one that fails, but `sink` never gets what they came to. A skip or a limit with no filter is read in turn.
    ///
    /// ```
    /// let log = "# record 0\nwall_time: 1.7e9 step: 3\n# record 1\nwall_time: 1.7e9 step: 4\n";
    /// let mut input = tfreflect::input::OpenOptions::new().open_reader("log.tfevents", log.as_bytes())?;
    /// let mut total = 0;
    /// input.process(
    ///     |item, sum: &mut i64| Ok(*sum += item.view()?.get::<i64>("step")?),
    ///     |sum| Ok(total += sum),
    /// )?;
    /// assert_eq!(total, 7);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The first of these, in the order of the messages. The input has no more after it.
    ///
    /// - What `work`, `sink` or a filter returns.
    /// - `ErrorKind::Malformed`, `ErrorKind::Truncated` or `ErrorKind::Limit` for a damaged or too large record, and
    ///   what parsing a message gives.
    /// - As [`Input::message_type`], where messages must be parsed. Binary records of no known type still reach `work`.
    /// - As [`OpenOptions::open`](crate::input::OpenOptions::open) for a later file, and `ErrorKind::Mismatch` if that
    ///   holds another type.
    pub fn process<T: Default + Send>(
        &mut self,
        work: impl Fn(Item<'_>, &mut T) -> Result<()> + Sync,
        sink: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.process_batches(|items, result| items.for_each(|item| work(item, result)), sink)
    }

    /// Like [`Input::process`], where `size` tells the bytes that a result holds.
    pub(crate) fn process_sized<T: Default + Send>(
        &mut self,
        work: impl Fn(Item<'_>, &mut T) -> Result<()> + Sync,
        size: impl Fn(&T) -> usize + Sync,
        sink: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let work = |items: &mut Items, result: &mut T| items.for_each(|item| work(item, result));
        self.process_sized_batches(work, |result| Some(size(result)), sink)
    }

    /// Like [`Input::process`], for work with a start and an end to each batch.
    ///
    /// If `work` fails, `sink` still gets what it had come to.
    pub(crate) fn process_batches<T: Default + Send>(
        &mut self,
        work: impl Fn(&mut Items, &mut T) -> Result<()> + Sync,
        sink: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        self.process_sized_batches(work, |_| (!std::mem::needs_drop::<T>()).then_some(size_of::<T>()), sink)
    }

    /// Like [`Input::process_batches`]. A result of no known `size` is taken to be as large as its batch.
    pub(crate) fn process_sized_batches<T: Default + Send>(
        &mut self,
        work: impl Fn(&mut Items, &mut T) -> Result<()> + Sync,
        size: impl Fn(&T) -> Option<usize> + Sync,
        mut sink: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let cost = self.feed.message_cost;
        let run = |mut items: Items| {
            let damage = items.check();
            let mut result = (!items.wanted.is_empty()).then(T::default);
            let outcome = result.as_mut().map_or(Ok(()), |result| work(&mut items, result));
            let bytes = result.as_ref().and_then(&size).unwrap_or_else(|| weight(&items, cost));
            ((result, items.remarks, outcome.and(damage)), bytes)
        };
        let mut remarks = Remarks::new();
        let mut deliver = |(result, more, outcome): (Option<T>, Remarks, Result<()>)| {
            remarks.append(more);
            result.map_or(Ok(()), &mut sink).and(outcome)
        };
        let threads = Threads::of(self);
        let is_between_batches = self.current.is_none() && self.quota.limit > 0;
        let outcome = if is_between_batches && self.must_count_matches() {
            // Which matches are wanted depends on all those before, so only the filter can run ahead.
            let decoder = self.decoder()?;
            let filter = |mut items: Items| {
                let damage = items.check();
                let outcome = items.apply_filter().and(damage);
                let remarks = std::mem::take(&mut items.remarks);
                let items = Some(items).filter(|items| !items.wanted.is_empty());
                let bytes = items.as_ref().map_or(0, |items| weight(items, cost));
                ((items, remarks, outcome), bytes)
            };
            let Input { feed, quota, .. } = &mut *self;
            // A thread that waits on a pipe could not be called back at the limit.
            let threads = if threads.has_pipe { Threads { asked: 1, ..threads } } else { threads };
            threads.work_through(feed, &decoder, filter, |(items, remarks, outcome)| {
                deliver((None, remarks, Ok(())))?;
                if let Some(mut items) = items {
                    quota.narrow(&mut items);
                    if !items.wanted.is_empty() {
                        deliver(run(items).0)?;
                    }
                }
                if quota.limit == 0 { Ok(false) } else { outcome.map(|()| true) }
            })
        } else if is_between_batches && self.quota.is_all() && self.failure.is_none() {
            self.decoder().and_then(|decoder| {
                threads.work_through(&mut self.feed, &decoder, run, |done| deliver(done).map(|()| true))
            })
        } else {
            let limits = self.limits();
            parallel::in_order(
                std::iter::from_fn(|| self.next_items().transpose()),
                || parallel::count(threads.asked),
                &limits,
                |items| items.as_ref().map_or(0, |items| weight(items, cost)),
                |items| items.map(|items| run(items).0),
                |done| deliver(done?).map(|()| true),
            )
        };
        if outcome.is_ok() && self.quota.limit > 0 {
            self.note_end();
        }
        self.quota.limit = 0;
        self.remarks.append(remarks);
        outcome
    }

    /// Adds the number of messages that are left to `count`, and parses them only if a filter needs it.
    ///
    /// Checksums are checked. After an error, the messages before it have been added.
    ///
    /// ```
    /// let mut count = 0;
    /// let outcome = tfreflect::input::open("tests/fixtures/input/damaged.tfrecord")?.count_into(&mut count);
    /// assert_eq!(outcome.unwrap_err().record(), Some(count));
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Input::process`]. Without a filter, no message can fail to parse.
    pub fn count_into(&mut self, count: &mut u64) -> Result<()> {
        self.parses_records = false;
        if self.filter.is_some() {
            let add = |more: u64, sum: &mut u64| {
                *sum += more;
                Ok(())
            };
            return self.process(|_, batch| add(1, batch), |batch| add(batch, count));
        }
        if self.quota.is_all() && self.has_compressed_files() {
            let work = |items: &mut Items, length: &mut usize| {
                *length = items.max_len();
                Ok(())
            };
            return self.process_batches(work, |length| {
                *count += length as u64;
                Ok(())
            });
        }
        while let Some(items) = self.next_items()? {
            *count += items.max_len() as u64;
        }
        Ok(())
    }

    /// The threads that were asked for, or 0 for one on each core.
    pub(crate) fn threads(&self) -> usize {
        self.feed.options.threads.map_or(0, usize::from)
    }

    /// Whether more files follow, and the first is a compressed stream.
    fn has_compressed_files(&self) -> bool {
        let container = self.container();
        container.is_stream && container.compression != Compression::None && self.feed.has_unopened_files()
    }
}

fn weight(items: &Items, message_cost: usize) -> usize {
    items.chunk.size() + items.max_len() * message_cost
}

/// How the reading of an input can be shared.
struct Threads {
    /// 0 for one on each core.
    asked: usize,
    has_pipe: bool,
    has_compressed_files: bool,
}

impl Threads {
    fn of(input: &Input) -> Self {
        Threads {
            asked: input.threads(),
            has_pipe: !input.paths.iter().all(|path| input.file_system().is_file(path)),
            has_compressed_files: input.has_compressed_files(),
        }
    }

    /// Gives `sink` the `work` of each batch in order, until it returns `false`. `work` must [check](Items::check) it.
    fn work_through<U: Send>(
        &self,
        feed: &mut Feed,
        decoder: &Arc<Decoder>,
        work: impl Fn(Items) -> Weighed<U> + Sync,
        mut sink: impl FnMut(U) -> Result<bool>,
    ) -> Result<()> {
        // After damage that only a worker has seen, another thread would still wait for the pipe.
        if !self.has_pipe {
            feed.defer_checksums();
        }
        let limits = *feed.options.schema().limits();
        let cost = feed.message_cost;
        let weigh = |items: &Result<Items>| items.as_ref().map_or(0, |items| weight(items, cost));
        let work = |items: Result<Items>| match items.map(&work) {
            Ok((result, bytes)) => (Ok(result), bytes),
            Err(error) => (Err(error), 0),
        };
        let threads = || parallel::count(self.asked);
        if self.has_pipe || !self.has_compressed_files || threads() == 1 {
            let batches = std::iter::from_fn(|| feed.next(decoder).transpose());
            return parallel::in_order(batches, threads, &limits, weigh, |items| work(items).0, |done| sink(done?));
        }
        // Most small inputs end here, and are spared the threads.
        let mut heaviest = 0;
        for _ in 0..2 {
            let Some(items) = feed.next(decoder).transpose() else { return Ok(()) };
            heaviest = heaviest.max(weigh(&items));
            if !sink(work(items).0?)? {
                return Ok(());
            }
        }
        let lanes = feed.split().map(|mut feed| std::iter::from_fn(move || feed.next(decoder).transpose()));
        let outcome = parallel::lanes_in_order(lanes, threads(), heaviest, &limits, weigh, work, |done| {
            feed.report_progress();
            sink(done?)
        });
        feed.report_progress();
        outcome
    }
}

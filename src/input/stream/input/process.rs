//! Work on every message of an input, on all cores.

use super::Input;
use crate::error::Result;
use crate::input::stream::items::{Item, Items};
use crate::parallel;
use crate::remark::Remarks;

impl Input {
    /// Runs `work` on each message, on all cores, and gives `sink` what each batch of them came to, in order.
    ///
    /// If `work` fails, `sink` still gets what its batch had come to.
    ///
    /// A batch is about a megabyte of one file, or one larger message. Some 32 MiB of them are in memory at once, or
    /// 4 MiB for each thread, or two large messages. The first two batches run on this thread.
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

    /// Like [`Input::process`], for work with a start and an end to each batch.
    ///
    /// If `work` fails, `sink` still gets what it had come to.
    pub(crate) fn process_batches<T: Default + Send>(
        &mut self,
        work: impl Fn(&mut Items, &mut T) -> Result<()> + Sync,
        mut sink: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let run = |mut items: Items| {
            let mut result = T::default();
            let outcome = work(&mut items, &mut result);
            (result, items.remarks, outcome)
        };
        let options = self.feed.options.clone();
        let is_pipe = !self.paths.iter().all(|path| options.file_system().is_file(path));
        let cores = || parallel::count(options.threads.map_or(0, usize::from));
        let limits = options.schema().limits();
        let cost = self.feed.message_cost;
        let weigh =
            |items: &Result<Items>| items.as_ref().map_or(0, |items| items.chunk.size() + items.max_len() * cost);
        let mut remarks = Remarks::new();
        let mut deliver = |(result, more, outcome): (T, Remarks, Result<()>)| {
            remarks.append(more);
            sink(result).and(outcome)
        };
        let outcome = if self.must_count_matches() && self.current.is_none() && self.quota.limit > 0 {
            // Which matches are wanted depends on all those before, so only the filter can run ahead.
            let decoder = self.decoder()?;
            let Input { feed, quota, .. } = &mut *self;
            let filter = |items: Result<Items>| items.map(|mut items| (items.apply_filter(), items));
            // A thread that waits on a pipe could not be called back at the limit.
            let threads = || if is_pipe { 1 } else { cores() };
            parallel::in_order(
                std::iter::from_fn(|| feed.next(&decoder).transpose()),
                threads,
                limits,
                weigh,
                filter,
                |filtered| {
                    let (outcome, mut items) = filtered?;
                    quota.narrow(&mut items);
                    if !items.wanted.is_empty() {
                        deliver(run(items))?;
                    }
                    if quota.limit == 0 { Ok(false) } else { outcome.map(|()| true) }
                },
            )
        } else {
            let batches = std::iter::from_fn(|| self.next_items().transpose());
            parallel::in_order(
                batches,
                cores,
                limits,
                weigh,
                |items| items.map(run),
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
}

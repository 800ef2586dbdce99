//! Skipping and limiting messages, a batch at a time.

use super::items::Items;
use crate::remark::{Remark, RemarkKind};

/// How many messages are still to be skipped, and then delivered.
#[derive(Clone, Copy)]
pub(super) struct Quota {
    pub(super) skip: u64,
    pub(super) limit: u64,
    /// How many have been skipped, unless one has been delivered since.
    skipped: Option<u64>,
}

impl Quota {
    pub(super) const ALL: Quota = Quota { skip: 0, limit: u64::MAX, skipped: Some(0) };

    pub(super) fn is_all(&self) -> bool {
        self.skip == 0 && self.limit == u64::MAX
    }

    /// What to say at the end of a stream, if the skip has taken all of it.
    pub(super) fn take_remark(&mut self, has_filter: bool) -> Option<Remark> {
        let skipped = self.skipped.take()?;
        skipped_all(skipped.saturating_add(self.skip), skipped, has_filter)
    }

    pub(super) fn narrow(&mut self, items: &mut Items) {
        let skipped = self.skip.min(items.wanted.len() as u64);
        let kept = self.limit.min(items.wanted.len() as u64 - skipped);
        self.skip -= skipped;
        self.skipped = self.skipped.filter(|_| kept == 0).map(|before| before + skipped);
        self.limit -= if self.limit == u64::MAX { 0 } else { kept };
        items.wanted.start += skipped as usize;
        items.wanted.end = items.wanted.start + kept as usize;
    }

    /// Takes back what was granted to `items` and not delivered.
    pub(super) fn refund(&mut self, items: &Items) {
        self.limit = self.limit.saturating_add(items.wanted.len() as u64);
    }
}

/// The remark for a `skip` that leaves none of the `count` records there are.
pub(crate) fn skipped_all(skip: u64, count: u64, has_filter: bool) -> Option<Remark> {
    if skip == 0 || skip < count {
        return None;
    }
    let records = match (count, has_filter) {
        (0, false) => "there are no records".to_owned(),
        (1, false) => "there is only 1 record".to_owned(),
        (_, false) => format!("there are only {count} records"),
        (0, true) => "no record matches".to_owned(),
        (1, true) => "only 1 record matches".to_owned(),
        (_, true) => format!("only {count} records match"),
    };
    Some(Remark::new(RemarkKind::Doubt, format!("nothing is left after skipping {skip}: {records}")))
}

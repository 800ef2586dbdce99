//! Skipping and limiting messages, a batch at a time.

use super::items::Items;

/// How many messages are still to be skipped, and then delivered.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Quota {
    pub(super) skip: u64,
    pub(super) limit: u64,
}

impl Quota {
    pub(super) const ALL: Quota = Quota { skip: 0, limit: u64::MAX };

    pub(super) fn narrow(&mut self, items: &mut Items) {
        let skipped = self.skip.min(items.wanted.len() as u64);
        let kept = self.limit.min(items.wanted.len() as u64 - skipped);
        self.skip -= skipped;
        self.limit -= if self.limit == u64::MAX { 0 } else { kept };
        items.wanted.start += skipped as usize;
        items.wanted.end = items.wanted.start + kept as usize;
    }

    /// Takes back what was granted to `items` and not delivered.
    pub(super) fn refund(&mut self, items: &Items) {
        self.limit = self.limit.saturating_add(items.wanted.len() as u64);
    }
}

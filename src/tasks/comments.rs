//! Noticing that an input's comments do not reach the output.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::input::{Item, Query};
use crate::remark::{Remark, RemarkKind};

/// Whether any message so far, on any thread, was in text with comments.
#[derive(Default)]
pub(super) struct DroppedComments(AtomicBool);

impl DroppedComments {
    #[inline]
    pub(super) fn note(&self, item: Item<'_>) {
        if !self.0.load(Ordering::Relaxed) && item.has_comments() {
            self.0.store(true, Ordering::Relaxed);
        }
    }

    pub(super) fn tell(&self, query: &Query) {
        if self.0.load(Ordering::Relaxed) {
            query.say(Remark::new(RemarkKind::Lost, "the input's comments are not in the output"));
        }
    }
}

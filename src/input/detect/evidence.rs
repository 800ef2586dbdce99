//! The tally of what speaks for and against a type.

use std::hash::{BuildHasher, Hash};

use foldhash::HashMap;
use foldhash::quality::FixedState;

/// What one observation is worth. Each counts once for a [`EvidencePlace`], however often it is made: a thousand nodes say no
/// more about a file than ten.
pub(super) mod worth {
    /// A number or bytes where they are expected. Most types would accept them.
    pub const WEAK: i32 = 1;
    /// Text, a sound submessage or a likely float where one is expected.
    pub const FIT: i32 = 2;
    /// A value with the form that TensorFlow gives this very field.
    pub const MARK: i32 = 5;
    /// A field's name in text or JSON.
    pub const NAME: i32 = 5;
    /// Legal, but no usual writer does it.
    pub const ODD: i32 = -2;
    /// A field that the type lacks, as a newer release may write.
    pub const UNKNOWN: i32 = -4;
    /// What the type cannot hold.
    pub const WRONG: i32 = -8;
}

/// A chain of fields from the outermost message, hashed.
///
/// Counting by place rather than by type gives every type the same chances, whether or not it is recursive.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct EvidencePlace {
    hash: u64,
    pub(super) depth: u32,
}

impl EvidencePlace {
    pub(super) const ROOT: EvidencePlace = EvidencePlace { hash: 0, depth: 0 };

    /// `step` is a field's number, or the name of one that the type lacks.
    pub(super) fn child(self, step: impl Hash) -> EvidencePlace {
        EvidencePlace { hash: FixedState::default().hash_one((self.hash, step)), depth: self.depth + 1 }
    }
}

#[derive(Default)]
pub(super) struct Evidence {
    /// The best and the worst seen at each place.
    seen: HashMap<EvidencePlace, (i32, i32)>,
    pub(super) credit: i32,
    pub(super) doubt: i32,
    /// Whether the outermost message has a field that its type lacks or cannot hold.
    pub(super) has_stray_root: bool,
    /// Whether the type takes for mere bytes or numbers what looks like a message.
    pub(super) hides_message: bool,
}

impl Evidence {
    pub(super) fn note(&mut self, place: EvidencePlace, worth: i32) {
        let (best, worst) = self.seen.entry(place).or_default();
        self.credit += (worth - *best).max(0);
        self.doubt += (*worst - worth).max(0);
        *best = worth.max(*best);
        *worst = worth.min(*worst);
    }

    pub(super) fn score(&self) -> i32 {
        self.credit - self.doubt
    }

    /// Whether looking further would be a waste.
    pub(super) fn is_hopeless(&self) -> bool {
        self.doubt >= self.credit + 16
    }
}

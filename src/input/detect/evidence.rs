//! The tally of what speaks for and against a type.

use foldhash::HashMap;

use crate::schema::{FieldDef, MessageDef, TypeId};

/// What one observation is worth. Each counts once for a field, however often it is made: a thousand nodes say no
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

#[derive(Default)]
pub(super) struct Evidence {
    /// For a type's field, by number or by the hash of a name that it lacks: the best and the worst seen.
    seen: HashMap<(TypeId, u64), (i32, i32)>,
    pub(super) credit: i32,
    pub(super) doubt: i32,
    /// Whether the outermost message has a field that its type lacks or cannot hold.
    pub(super) has_stray_root: bool,
}

impl Evidence {
    pub(super) fn note(&mut self, field: &FieldDef, worth: i32) {
        self.note_key((field.owner, field.number.into()), worth);
    }

    /// An observation that is about no field of `def`.
    pub(super) fn note_other(&mut self, def: &MessageDef, key: u64, worth: i32) {
        self.note_key((def.id, key), worth);
    }

    fn note_key(&mut self, key: (TypeId, u64), worth: i32) {
        let (best, worst) = self.seen.entry(key).or_default();
        self.credit += (worth - *best).max(0);
        self.doubt += (*worst - worth).max(0);
        (*best, *worst) = (worth.max(*best), worth.min(*worst));
    }

    pub(super) fn score(&self) -> i32 {
        self.credit - self.doubt
    }

    /// Whether looking further would be a waste.
    pub(super) fn is_hopeless(&self) -> bool {
        self.doubt >= self.credit + 16
    }
}

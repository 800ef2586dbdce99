//! The verdict of a task that goes on past errors.

/// What reading an input showed of it. The later of two is the worse, so `max` combines them. A later release
/// may put cases between these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Soundness {
    /// Nothing was wrong with what was read.
    #[default]
    Sound,
    /// It is what it should be, but a part is corrupt, cut off or missing.
    Damaged,
    /// It could not be judged: it cannot be read, is something else, or exceeds a limit.
    Unreadable,
}

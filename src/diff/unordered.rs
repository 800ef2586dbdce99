//! Pairs as many elements of two lists as can be, whatever their order.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;

use super::align::Pair;
use super::leaves::Leaves;
use super::tolerance::Tolerance;
use crate::schema::Kind;
use crate::view::{Raw, cmp_raw, hash_raw};

/// Judges pairs of messages, at a price.
pub(super) trait Judge {
    /// Whether the old element matches the new.
    fn matches(&mut self, old: usize, new: usize) -> bool;

    /// `false` once there are no more steps to be had.
    fn spend(&mut self, steps: u64) -> bool;
}

/// For each element of either list, its partner in the other.
pub(super) struct Partners {
    of_old: Vec<Option<usize>>,
    of_new: Vec<Option<usize>>,
}

impl Partners {
    fn none(old: usize, new: usize) -> Self {
        Partners { of_old: vec![None; old], of_new: vec![None; new] }
    }

    fn join(&mut self, old: usize, new: usize) {
        self.of_old[old] = Some(new);
        self.of_new[new] = Some(old);
    }

    /// Pairs those that are the same, in linear time.
    pub(super) fn of_equals(kind: Kind, old: &[Raw<'_>], new: &[Raw<'_>]) -> Self {
        let hashing = foldhash::quality::RandomState::default();
        let digest = |raw| {
            let mut state = hashing.build_hasher();
            hash_raw(raw, &mut state);
            state.finish()
        };
        let mut waiting: HashMap<u64, VecDeque<usize>> = HashMap::default();
        for (at, &element) in new.iter().enumerate() {
            waiting.entry(digest(element)).or_default().push_back(at);
        }
        let mut partners = Partners::none(old.len(), new.len());
        for (from, &element) in old.iter().enumerate() {
            if let Some(alike) = waiting.get_mut(&digest(element))
                && let Some(place) = alike.iter().position(|&to| cmp_raw(kind, element, new[to]).is_eq())
                && let Some(to) = alike.remove(place)
            {
                partners.join(from, to);
            }
        }
        partners
    }

    /// Pairs floats within a tolerance. What is close to a number is a range that rises with it, so going up both lists
    /// in order leaves the fewest over.
    pub(super) fn of_floats(old: &[f64], new: &[f64], tolerance: Tolerance) -> Self {
        let ascending = |values: &[f64]| {
            let without_sign = |value: f64| if value.is_nan() { value.abs() } else { value };
            let mut sorted: Vec<(f64, usize)> = values.iter().copied().map(without_sign).zip(0..).collect();
            sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
            sorted.into_iter().peekable()
        };
        let mut partners = Partners::none(old.len(), new.len());
        let mut old = ascending(old);
        let mut new = ascending(new);
        while let (Some(&(before, from)), Some(&(after, to))) = (old.peek(), new.peek()) {
            if tolerance.is_close(before, after) {
                partners.join(from, to);
                old.next();
                new.next();
            } else if before.total_cmp(&after).is_lt() {
                old.next();
            } else {
                new.next();
            }
        }
        partners
    }

    /// Whether one of the lists has nothing left to pair.
    pub(super) fn is_settled(&self) -> bool {
        self.of_old.iter().all(Option::is_some) || self.of_new.iter().all(Option::is_some)
    }

    /// Pairs the messages that match without being the same. If two that match a third need not match each other,
    /// `may_reassign` lets an earlier pair make way.
    pub(super) fn extend(&mut self, old: &[Leaves], new: &[Leaves], may_reassign: bool, judge: &mut impl Judge) {
        let candidates = Candidates::new(new);
        let mut matches = |judge: &mut dyn Judge, from: usize, to: usize| {
            judge.spend(old[from].size + new[to].size) && judge.matches(from, to)
        };
        // How many at the start of each group are taken, which they then stay.
        let mut taken: HashMap<Option<u64>, usize> = HashMap::default();
        for (from, leaves) in old.iter().enumerate() {
            if self.of_old[from].is_some() {
                continue;
            }
            let (leaf, group) = candidates.of(leaves);
            let start = taken.entry(leaf).or_default();
            *start += group[*start..].iter().take_while(|&&to| self.of_new[to].is_some()).count();
            for &to in &group[*start..] {
                if !judge.spend(1) {
                    return;
                }
                if self.of_new[to].is_none() && matches(judge, from, to) {
                    self.join(from, to);
                    break;
                }
            }
        }
        if may_reassign {
            self.reassign(old, &candidates, judge, &mut matches);
        }
    }

    /// Searches breadth first, from each old element that is left, for a chain of pairs that can each move on by one.
    fn reassign(
        &mut self,
        old: &[Leaves],
        candidates: &Candidates,
        judge: &mut dyn Judge,
        matches: &mut dyn FnMut(&mut dyn Judge, usize, usize) -> bool,
    ) {
        let mut free = self.of_new.iter().filter(|partner| partner.is_none()).count();
        // Who reached each new element. What a search has reached in vain is of no use to the next either.
        let mut reached_from: HashMap<usize, usize> = HashMap::default();
        for start in 0..old.len() {
            if self.of_old[start].is_some() || free == 0 {
                continue;
            }
            let mut queue = VecDeque::from([start]);
            'search: while let Some(from) = queue.pop_front() {
                for &to in candidates.of(&old[from]).1 {
                    if !judge.spend(1) {
                        return;
                    }
                    if reached_from.contains_key(&to) || !matches(judge, from, to) {
                        continue;
                    }
                    reached_from.insert(to, from);
                    if let Some(holder) = self.of_new[to] {
                        queue.push_back(holder);
                        continue;
                    }
                    let mut vacant = Some(to);
                    while let Some(to) = vacant {
                        vacant = self.of_old[reached_from[&to]];
                        self.join(reached_from[&to], to);
                    }
                    free -= 1;
                    reached_from = HashMap::default();
                    break 'search;
                }
            }
        }
    }

    /// What was removed, then what was added.
    pub(super) fn left_over(&self) -> Vec<Pair> {
        let removed = (0..self.of_old.len()).filter(|&at| self.of_old[at].is_none()).map(|at| (Some(at), None));
        let added = (0..self.of_new.len()).filter(|&at| self.of_new[at].is_none()).map(|at| (None, Some(at)));
        removed.chain(added).collect()
    }
}

/// The new elements by their leaves.
struct Candidates {
    all: Vec<usize>,
    by_leaf: HashMap<u64, Vec<usize>>,
}

impl Candidates {
    fn new(new: &[Leaves]) -> Self {
        let mut by_leaf: HashMap<u64, Vec<usize>> = HashMap::default();
        for (at, leaves) in new.iter().enumerate() {
            for &leaf in &leaves.digests {
                by_leaf.entry(leaf).or_default().push(at);
            }
        }
        Candidates { all: (0..new.len()).collect(), by_leaf }
    }

    /// The rarest leaf of an old element, and the new ones that have it.
    fn of(&self, old: &Leaves) -> (Option<u64>, &[usize]) {
        let groups =
            old.digests.iter().map(|leaf| (Some(*leaf), self.by_leaf.get(leaf).map_or(&[][..], Vec::as_slice)));
        groups.min_by_key(|(_, group)| group.len()).unwrap_or((None, &self.all))
    }
}

//! What two lists have in common, for work that is linear in their length.
//!
//! Myers' search takes long where long lists differ much. A deadline would bound it, but the answer would then depend on
//! the machine's load. So steps are counted instead. Past the count, a difference is still right, only not the shortest.

use std::ops::Range;

use foldhash::HashMap;
use similar::{Algorithm, DiffTag};

/// Up to this many elements in both lists, the search is quick whatever they hold.
const SHORT: usize = 1 << 17;
const STEPS_PER_ELEMENT: usize = 64;

/// Positions in the old list and in the new that hold equal elements, ascending in both.
pub(super) fn common_subsequence(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let mut lists = Lists { old, new, equal: Vec::new() };
    if lists.search(0..old.len(), 0..new.len()) {
        return lists.equal;
    }
    let mut next = (0, 0);
    for anchor in anchors(old, new) {
        lists.search_or_trim(next.0..anchor.0, next.1..anchor.1);
        lists.equal.push(anchor);
        next = (anchor.0 + 1, anchor.1 + 1);
    }
    lists.search_or_trim(next.0..old.len(), next.1..new.len());
    lists.equal
}

struct Lists<'a> {
    old: &'a [u64],
    new: &'a [u64],
    equal: Vec<(usize, usize)>,
}

impl Lists<'_> {
    /// Adds what these parts have in common, unless that would take too long.
    fn search(&mut self, old_part: Range<usize>, new_part: Range<usize>) -> bool {
        let old = &self.old[old_part.clone()];
        let new = &self.new[new_part.clone()];
        if old.is_empty() || new.is_empty() {
            return true;
        }
        if old.len() + new.len() > SHORT && !are_close(old, new) {
            return false;
        }
        for op in similar::capture_diff_slices(Algorithm::Myers, old, new) {
            if op.tag() == DiffTag::Equal {
                let positions = op.old_range().zip(op.new_range());
                self.equal.extend(positions.map(|(old, new)| (old_part.start + old, new_part.start + new)));
            }
        }
        true
    }

    /// Adds the equal start and end of these parts, and between them what a search can afford.
    fn search_or_trim(&mut self, mut old: Range<usize>, mut new: Range<usize>) {
        let is_equal = |&(old, new): &(usize, usize)| self.old[old] == self.new[new];
        let start = old.clone().zip(new.clone()).take_while(is_equal).count();
        let end = old.clone().skip(start).rev().zip(new.clone().skip(start).rev()).take_while(is_equal).count();
        self.equal.extend(old.clone().zip(new.clone()).take(start));
        old = old.start + start..old.end - end;
        new = new.start + start..new.end - end;
        self.search(old.clone(), new.clone());
        self.equal.extend((old.end..).zip(new.end..).take(end));
    }
}

/// Whether Myers' search gets through both lists within the count.
fn are_close(old: &[u64], new: &[u64]) -> bool {
    let mut steps_left = STEPS_PER_ELEMENT.saturating_mul(old.len() + new.len());
    // For each number of removals among the edits so far, how far into the old list they can lead.
    let mut reach: Vec<usize> = Vec::new();
    loop {
        let edits = reach.len();
        reach.push(0);
        for removals in (0..=edits).rev() {
            let after_removal = if removals > 0 { reach[removals - 1] + 1 } else { 0 };
            let in_old = reach[removals].max(after_removal);
            let in_new = in_old + edits - 2 * removals;
            let rests = old.get(in_old..).unwrap_or_default().iter().zip(new.get(in_new..).unwrap_or_default());
            let run = rests.take_while(|(old, new)| old == new).count();
            if in_old + run >= old.len() && in_new + run >= new.len() {
                return true;
            }
            reach[removals] = in_old + run;
            let Some(left) = steps_left.checked_sub(1 + run) else { return false };
            steps_left = left;
        }
    }
}

/// The longest ascending chain of elements that are once in each list.
fn anchors(old: &[u64], new: &[u64]) -> Vec<(usize, usize)> {
    let in_old = sole_positions(old);
    let in_new = sole_positions(new);
    let sole = old.iter().filter_map(|element| Some((in_old[element]?, (*in_new.get(element)?)?)));
    let sole: Vec<(usize, usize)> = sole.collect();
    // For each length, the last link of the chain that ends earliest.
    let mut chain_ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(sole.len());
    for (link, &(_, position)) in sole.iter().enumerate() {
        let length = chain_ends.partition_point(|&end| sole[end].1 < position);
        previous.push(length.checked_sub(1).map(|shorter| chain_ends[shorter]));
        match chain_ends.get_mut(length) {
            Some(end) => *end = link,
            None => chain_ends.push(link),
        }
    }
    let links = std::iter::successors(chain_ends.last().copied(), |&link| previous[link]);
    let mut chain: Vec<(usize, usize)> = links.map(|link| sole[link]).collect();
    chain.reverse();
    chain
}

/// `None` for an element that repeats.
fn sole_positions(list: &[u64]) -> HashMap<u64, Option<usize>> {
    let mut positions = HashMap::default();
    for (at, &element) in list.iter().enumerate() {
        positions.entry(element).and_modify(|position| *position = None).or_insert(Some(at));
    }
    positions
}

//! Which element of an old list each element of a new one is, so that comments stay with what they are about.

use std::collections::VecDeque;
use std::hash::{BuildHasher, Hasher};

use foldhash::{HashMap, HashSet};

use crate::diff::align_digests;
use crate::view::{Raw, hash_raw};

/// Where an element comes from. Those that are kept ascend.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    Kept(usize),
    Moved(usize),
    New,
}

/// Goes by content alone: equal elements, then messages that alone share a field's value, then position.
pub(super) fn infer(old: &[Raw<'_>], new: &[Raw<'_>]) -> Vec<Origin> {
    let old_labels: Vec<u64> = old.iter().map(|&element| digest(0, element)).collect();
    let new_labels = labels(new, old, &old_labels);
    let pairs = align_digests(&old_labels, &new_labels);

    let mut origins = vec![Origin::New; new.len()];
    let mut spare: HashMap<u64, VecDeque<usize>> = HashMap::default();
    for &pair in &pairs {
        match pair {
            (Some(from), Some(to)) if old_labels[from] == new_labels[to] => origins[to] = Origin::Kept(from),
            (Some(from), _) => spare.entry(old_labels[from]).or_default().push_back(from),
            (None, _) => {}
        }
    }
    let mut has_moved = vec![false; old.len()];
    for (origin, label) in origins.iter_mut().zip(&new_labels) {
        if *origin == Origin::New
            && let Some(from) = spare.get_mut(label).and_then(VecDeque::pop_front)
        {
            *origin = Origin::Moved(from);
            has_moved[from] = true;
        }
    }
    for pair in pairs {
        if let (Some(from), Some(to)) = pair
            && origins[to] == Origin::New
            && !has_moved[from]
        {
            origins[to] = Origin::Kept(from);
        }
    }
    origins
}

/// The digests of `new`, but a message that has changed bears that of the old one that it shares most traits with.
fn labels(new: &[Raw<'_>], old: &[Raw<'_>], old_labels: &[u64]) -> Vec<u64> {
    let mut labels: Vec<u64> = new.iter().map(|&element| digest(0, element)).collect();
    let known: HashSet<u64> = old_labels.iter().copied().collect();
    let mut taken: HashSet<u64> = labels.iter().copied().collect();
    let old_owners = sole_owners(old);
    let new_owners = sole_owners(new);
    for (label, &element) in labels.iter_mut().zip(new) {
        if known.contains(label) {
            continue;
        }
        let mut votes = Vec::new();
        for feature in traits(element) {
            if let (Some(&Some(from)), Some(Some(_))) = (old_owners.get(&feature), new_owners.get(&feature))
                && !taken.contains(&old_labels[from])
            {
                votes.push(from);
            }
        }
        // In a tie the first field decides, which is as a rule the name.
        if let Some(&from) = votes.iter().rev().max_by_key(|&from| votes.iter().filter(|&vote| vote == from).count()) {
            *label = old_labels[from];
            taken.insert(*label);
        }
    }
    labels
}

/// For each trait, the element that has it, unless several do.
fn sole_owners(list: &[Raw<'_>]) -> HashMap<u64, Option<usize>> {
    let mut owners = HashMap::default();
    for (index, &element) in list.iter().enumerate() {
        for feature in traits(element) {
            owners.entry(feature).and_modify(|owner| *owner = None).or_insert(Some(index));
        }
    }
    owners
}

/// A digest for each field of a message.
fn traits(element: Raw<'_>) -> impl Iterator<Item = u64> {
    element.message().into_iter().flat_map(|view| view.raw_fields()).map(|(field, raw)| digest(field.number, raw))
}

fn digest(salt: u32, raw: Raw<'_>) -> u64 {
    let mut state = foldhash::quality::FixedState::default().build_hasher();
    state.write_u32(salt);
    hash_raw(raw, &mut state);
    state.finish()
}

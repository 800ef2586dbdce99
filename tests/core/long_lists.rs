//! Lists too long to align by an exhaustive search.

use tfreflect::Document;
use tfreflect::diff::CompareOptions;

use crate::support::{delimited, ty, varint};

fn count_differences(old: &[u64], new: &[u64]) -> usize {
    let [old, new] = [old, new].map(|values| {
        let run: Vec<u8> = values.iter().flat_map(|&value| varint(value)).collect();
        Document::parse(&ty("Int64List"), delimited(1, &run)).unwrap()
    });
    CompareOptions::new().compare(old.view(), new.view()).unwrap().len()
}

fn bits(seed: u64, count: usize) -> Vec<u64> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| random.u64(..2)).collect()
}

#[test]
fn lists_that_do_not_align_are_compared_by_position() {
    let old = [bits(1, 70_000), vec![2]].concat();
    let new = [bits(2, 70_000), vec![3, 4]].concat();
    let unequal = old.iter().zip(&new).filter(|(old, new)| old != new).count();
    assert_eq!(count_differences(&old, &new), unequal + 1);
}

#[test]
fn a_few_edits_are_found_among_values_that_repeat() {
    let old = bits(1, 70_000);
    let mut new = old.clone();
    for at in 1..20 {
        new.insert(at * 1000, 7);
    }
    assert_eq!(count_differences(&old, &new), 19);
}

#[test]
fn many_edits_are_found_among_distinct_values() {
    let old: Vec<u64> = (0..90_000).collect();
    let kept = old.iter().copied().filter(|value| value % 3 != 1);
    let new: Vec<u64> = (100_000..105_000).chain(kept).collect();
    assert_eq!(count_differences(&old, &new), 5_000 + 30_000);
}

#[test]
fn a_long_block_is_found_among_values_that_repeat() {
    let old = bits(1, 70_000);
    let new = [&old[..9_000], &[7; 5_000], &old[9_000..]].concat();
    assert_eq!(count_differences(&old, &new), 5_000);
}

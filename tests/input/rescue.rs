//! Going on past damage.

use std::ops::Range;

use tfreflect::ErrorKind;
use tfreflect::records::{Compression, ReadOptions, Salvage};

use super::{tfrecord, trickle};

/// A thousand records of 20 bytes each, whose payloads count up.
fn thousand() -> Vec<u8> {
    tfrecord((0..1000_u32).map(u32::to_le_bytes), Compression::None)
}

/// The numbers in the saved records, and the ends of each lost stretch.
fn rescue(file: &[u8]) -> (Vec<u32>, Vec<(u64, u64)>) {
    let (mut saved, mut lost, mut covered) = (Vec::new(), Vec::new(), 0);
    for salvage in ReadOptions::new().rescue(trickle(file, 300)) {
        match salvage.unwrap() {
            Salvage::Record(record) => {
                assert_eq!(record.offset(), covered);
                covered += 20;
                saved.push(u32::from_le_bytes(record.bytes()[..].try_into().unwrap()));
            }
            Salvage::Lost(range) => {
                assert_eq!(range.start, covered);
                covered = range.end;
                lost.push((range.start, range.end));
            }
            other => panic!("{other:?}"),
        }
    }
    assert_eq!(covered, file.len() as u64);
    (saved, lost)
}

fn all_but(gone: Range<u32>) -> Vec<u32> {
    (0..1000).filter(|number| !gone.contains(number)).collect()
}

#[test]
fn a_flipped_bit_costs_one_record() {
    for (record, byte) in [0, 500, 999].into_iter().flat_map(|record| [0, 3, 7, 9, 13, 19].map(|byte| (record, byte))) {
        let mut file = thousand();
        file[record as usize * 20 + byte] ^= 0x10;
        let start = u64::from(record) * 20;
        assert_eq!(rescue(&file), (all_but(record..record + 1), vec![(start, start + 20)]));
    }
}

#[test]
fn zeroed_missing_and_cut_off_stretches_cost_only_their_records() {
    let mut zeroed = thousand();
    zeroed[1010..5010].fill(0);
    assert_eq!(rescue(&zeroed), (all_but(50..251), vec![(1000, 5020)]));
    let mut shortened = thousand();
    shortened.drain(1013..1018);
    assert_eq!(rescue(&shortened), (all_but(50..51), vec![(1000, 1015)]));
    assert_eq!(rescue(&thousand()[..19_999]), (all_but(999..1000), vec![(19_980, 19_999)]));
}

#[test]
fn records_inside_a_damaged_record_are_not_taken_for_the_files_own() {
    let mut outer = tfrecord([&thousand()[..60]], Compression::None);
    *outer.last_mut().unwrap() ^= 1;
    assert_eq!(rescue(&[outer, thousand()].concat()), (all_but(0..0), vec![(0, 76)]));
}

#[test]
fn sound_headers_with_false_lengths_hide_nothing() {
    let header = |size| tfrecord([vec![0; size]], Compression::None)[..12].to_vec();
    // Summing the payload of each of these would take 25 GB.
    let file = [header(500_001).repeat(50_000), header(2_000_000), thousand()].concat();
    assert_eq!(rescue(&file), (all_but(0..0), vec![(0, 600_012)]));
}

#[test]
fn damage_to_the_compression_comes_last() {
    let file = tfrecord((0..1000_u32).map(u32::to_le_bytes), Compression::Gzip);
    let mut all: Vec<_> = ReadOptions::new().rescue(&file[..file.len() / 2]).collect();
    assert_eq!(all.pop().unwrap().unwrap_err().kind(), ErrorKind::Truncated);
    assert!(all.len() > 300 && all.iter().all(Result::is_ok));
}

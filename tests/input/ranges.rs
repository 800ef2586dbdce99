//! Byte ranges.

use std::io::Cursor;

use tfreflect::records::{Compression, ReadOptions, Reader};
use tfreflect::{ErrorKind, Result};

use super::tfrecord;

/// The offsets of the records in the two ranges that meet at `split`.
fn halves(file: &[u8], split: u64) -> Result<[Vec<u64>; 2]> {
    let offsets = |range| {
        ReadOptions::new().range_reader(Cursor::new(file), range)?.map(|r| Ok(r?.offset())).collect::<Result<_>>()
    };
    Ok([offsets(0..split)?, offsets(split..u64::MAX)?])
}

#[test]
fn ranges_that_tile_give_each_record_once_even_if_records_hold_records() {
    let inner = tfrecord(["in", "side"], Compression::None);
    let file = tfrecord([&b"first"[..], &inner, b"", &[0; 40], &inner], Compression::None);
    let all: Vec<u64> = Reader::new(&file[..]).map(|record| record.unwrap().offset()).collect();
    for split in 0..file.len() as u64 + 2 {
        let (before, after): (Vec<u64>, _) = all.iter().partition(|&&offset| offset < split);
        assert_eq!(halves(&file, split).unwrap(), [before, after], "split at {split}");
    }
}

#[test]
fn damage_is_never_lost_between_two_ranges() {
    let sound = tfrecord(["four", "more", "last"], Compression::None);
    let mut files = vec![sound[..55].to_vec()];
    for hurt in [20, 29, 33, 40, 59] {
        files.push(sound.clone());
        files.last_mut().unwrap()[hurt] ^= 1;
    }
    for (file, split) in files.iter().flat_map(|file| (0..=60).map(move |split| (file, split))) {
        assert!(halves(file, split).is_err(), "split at {split}");
    }
}

#[test]
fn a_compressed_file_has_no_ranges() {
    assert_eq!(halves(&tfrecord(["a"], Compression::Gzip), 5).unwrap_err().kind(), ErrorKind::Unsupported);
}

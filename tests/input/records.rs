//! Reading and writing record framing.

use std::fs::File;
use std::io::{Read, Write};

use tfreflect::records::{Compression, Framing, ReadOptions, Reader, WriteOptions};
use tfreflect::{Error, ErrorKind, Limit, Limits};

use super::{read_fixture, tfrecord, trickle};
use crate::support::unhex;

const ALL: [Compression; 3] = [Compression::None, Compression::Gzip, Compression::Zlib];

/// The payloads before the first error, and that error.
fn drain(reader: Reader<impl Read>) -> (Vec<Vec<u8>>, Option<Error>) {
    let (records, errors): (Vec<_>, Vec<_>) = reader.partition(Result::is_ok);
    assert!(errors.len() <= 1);
    (
        records.into_iter().map(|record| record.unwrap().bytes().to_vec()).collect(),
        errors.into_iter().find_map(Result::err),
    )
}

fn sound(reader: Reader<impl Read>) -> Vec<Vec<u8>> {
    reader.map(|record| record.unwrap().bytes().to_vec()).collect()
}

#[test]
fn framing_is_tensorflows_byte_for_byte() {
    let words: [&[u8]; 3] = [b"not", b"", b"protobuf"];
    assert_eq!(tfrecord(words, Compression::None), read_fixture("words.tfrecord"));
    assert_eq!(sound(Reader::new(&read_fixture("words.tfrecord")[..])), words);
}

#[test]
fn tensorflows_compressions_give_the_same_records_however_reads_fall() {
    let plain = [read_fixture("train-00000-of-00002"), read_fixture("train-00001-of-00002")].concat();
    let expected = sound(Reader::new(&plain[..]));
    assert_eq!(expected.len(), 12);
    for file in [plain, read_fixture("train.tfrecord.gz"), read_fixture("train.tfrecord.zz")] {
        for most in [1, 2, 13, 1000] {
            assert_eq!(sound(Reader::new(trickle(&file, most))), expected);
        }
    }
}

#[test]
fn every_gzip_member_is_read_and_trailing_garbage_is_not_ignored() {
    let member = |words: &[&str]| tfrecord(words, Compression::Gzip);
    let file = [member(&["a"]), member(&[]), member(&["b", "c"]), vec![0; 9]].concat();
    assert_eq!(sound(Reader::new(trickle(&file, 3))), [b"a", b"b", b"c"]);
    let (records, error) = drain(Reader::new(&[&file[..], b"garbage"].concat()[..]));
    assert_eq!((records.len(), error.unwrap().kind()), (3, ErrorKind::Malformed));
}

#[test]
fn records_larger_than_a_chunk_round_trip() {
    let mut random = fastrand::Rng::with_seed(1);
    let payloads = [0, 300_000, 1, 700_000].map(|size| (0..size).map(|_| random.u8(..4)).collect::<Vec<u8>>());
    for compression in ALL {
        assert_eq!(sound(Reader::new(&tfrecord(&payloads, compression)[..])), payloads);
    }
}

#[test]
fn a_length_that_spells_a_magic_number_is_no_compression() {
    for size in [0x088b1f, 0x9c78] {
        assert_eq!(sound(Reader::new(&tfrecord([vec![7; size]], Compression::None)[..]))[0].len(), size);
    }
}

#[test]
fn a_cut_at_any_byte_is_truncation_after_the_whole_records() {
    let file = tfrecord(["four", "more", "last"], Compression::None);
    for cut in 0..file.len() {
        let (records, error) = drain(Reader::new(&file[..cut]));
        assert_eq!(records.len(), cut / 20);
        let place = error.map(|error| (error.kind(), error.record().unwrap(), error.offset().unwrap()));
        let whole = cut as u64 / 20;
        assert_eq!(place, (cut % 20 != 0).then_some((ErrorKind::Truncated, whole, whole * 20)), "cut at {cut}");
    }
    for compression in [Compression::Gzip, Compression::Zlib] {
        let file = tfrecord(["four", "more", "last"], compression);
        for cut in 1..file.len() {
            assert_eq!(drain(Reader::new(&file[..cut])).1.unwrap().kind(), ErrorKind::Truncated, "cut at {cut}");
        }
    }
}

#[test]
fn any_flipped_bit_is_corruption_in_its_record() {
    let file = tfrecord(["four", "more", "last"], Compression::None);
    for bit in 0..8 * file.len() {
        let mut flipped = file.clone();
        flipped[bit / 8] ^= 1 << (bit % 8);
        let (records, error) = drain(ReadOptions::new().with_compression(Compression::None).reader(&flipped[..]));
        let (error, hurt) = (error.unwrap(), bit as u64 / 160);
        assert_eq!(records.len() as u64, hurt);
        assert_eq!((error.kind(), error.record(), error.offset()), (ErrorKind::Malformed, Some(hurt), Some(hurt * 20)));
    }
}

#[test]
fn records_before_a_bad_gzip_checksum_are_delivered() {
    let mut file = tfrecord(["a", "b"], Compression::Gzip);
    let checksum = file.len() - 8;
    file[checksum] ^= 1;
    let (records, error) = drain(Reader::new(&file[..]));
    assert_eq!((records.len(), error.unwrap().kind()), (2, ErrorKind::Malformed));
}

#[test]
fn payload_checksums_can_be_skipped() {
    let reader = ReadOptions::new().with_checksums(false).reader(trickle(&read_fixture("damaged.tfrecord"), 99));
    assert_eq!(sound(reader).len(), 6);
}

#[test]
fn a_growing_file_is_read_on_after_its_cut_off_tail() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    let mut reader = Reader::new(File::open(file.path()).unwrap());
    assert_eq!(reader.next_record().unwrap(), None);
    let mut seen = Vec::new();
    for byte in tfrecord(["four", "more"], Compression::None) {
        file.write_all(&[byte]).unwrap();
        match reader.next_record() {
            Ok(record) => seen.push(record.unwrap().into_bytes()),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Truncated),
        }
    }
    assert_eq!(seen, ["four", "more"]);
}

#[test]
fn a_false_length_is_refused_or_found_out() {
    let delimited = ReadOptions::new().with_framing(Framing::Delimited);
    let kind = |digits| drain(delimited.reader(&unhex(digits)[..])).1.unwrap().kind();
    assert_eq!(kind("ffffffffffffffff7f 00"), ErrorKind::Limit(Limit::Size));
    assert_eq!(kind("ffffffff07 00"), ErrorKind::Truncated);
    assert_eq!(kind("ffffffffffffffffffffff"), ErrorKind::Malformed);
}

#[test]
fn limits_hold_for_each_record_and_not_for_the_stream() {
    let small = Limits::new().with_max_size(3);
    let (records, error) = drain(ReadOptions::new().with_limits(small).reader(&read_fixture("words.tfrecord")[..]));
    assert_eq!((records.len(), error.unwrap().kind()), (2, ErrorKind::Limit(Limit::Size)));
    let refusal = WriteOptions::new().with_limits(small).writer(Vec::new()).write("four").unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Limit(Limit::Size));

    let options = ReadOptions::new().with_limits(Limits::new().with_max_expansion(1000));
    let file = tfrecord(std::iter::repeat_n(vec![0; 1000], 600).chain([vec![0; 1001]]), Compression::Gzip);
    for most in [7, 100_000] {
        let (records, error) = drain(options.reader(trickle(&file, most)));
        assert_eq!((records.len(), error.unwrap().kind()), (600, ErrorKind::Limit(Limit::Expansion)));
    }
}

#[test]
fn delimited_records_have_varint_lengths() {
    let payloads = [vec![], vec![1; 200]];
    let mut writer = WriteOptions::new().with_framing(Framing::Delimited).writer(Vec::new());
    payloads.iter().for_each(|payload| writer.write(payload).unwrap());
    let file = writer.finish().unwrap();
    assert_eq!(file[..4], unhex("00 c801 01"));
    assert_eq!(sound(ReadOptions::new().with_framing(Framing::Delimited).reader(trickle(&file, 1))), payloads);
}

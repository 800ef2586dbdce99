//! Damaged checkpoints give errors: never a panic, a huge allocation or wrong values.

use bytes::Bytes;
use tfreflect::tf::checkpoint::Checkpoint;
use tfreflect::{ErrorKind, Limit, Limits, Result};

use super::expected::bytes;
use super::table::{block, checksum, encode, first_block, table};
use crate::support::unhex;

const SPECIMENS: [&[&str]; 5] = [
    &["dtypes.index", "dtypes.data-00000-of-00001"],
    &["sliced.index", "sliced.data-00000-of-00002", "sliced.data-00001-of-00002"],
    &["variant.index", "variant.data-00000-of-00001"],
    &["training/ckpt-2.index", "training/ckpt-2.data-00000-of-00001"],
    &["v1.ckpt"],
];

fn open(files: &[Vec<u8>]) -> Result<Checkpoint> {
    Checkpoint::from_bytes(files[0].clone(), files[1..].iter().cloned().map(Bytes::from), Limits::new())
}

fn spoil(file: &mut Vec<u8>, rng: &mut fastrand::Rng) {
    let at = rng.usize(..file.len());
    let end = file.len().min(at + rng.usize(1..12));
    match rng.u8(..8) {
        0 => file.truncate(at),
        1 => file[at..end].fill(0),
        2 => file[at..end].fill(0xff),
        3 => file[at] = rng.u8(..),
        _ => file[at] ^= 1 << rng.u8(..8),
    }
}

#[test]
fn damage_is_reported_or_changes_no_value() {
    let mut rng = fastrand::Rng::with_seed(7);
    for names in SPECIMENS {
        let files: Vec<Vec<u8>> = names.iter().map(|name| bytes(name)).collect();
        let (sound, mut reported) = (open(&files).unwrap(), 0);
        for _ in 0..200 {
            let mut spoilt = files.clone();
            spoil(&mut spoilt[rng.usize(..files.len())], &mut rng);
            let Ok(checkpoint) = open(&spoilt) else {
                reported += 1;
                continue;
            };
            assert_eq!(checkpoint.entries().len(), sound.entries().len());
            for entry in sound.entries() {
                if let Ok(tensor) = checkpoint.read(entry.key()) {
                    assert_eq!(tensor, sound.read(entry.key()).unwrap());
                }
            }
            let is_reported = !checkpoint.verify().is_empty();
            assert!(is_reported || spoilt[1..] == files[1..], "damage to a shard of {} was missed", names[0]);
            reported += usize::from(is_reported);
        }
        assert!(reported > 140, "{}: {reported}", names[0]);
    }
}

#[test]
fn damage_under_a_sound_checksum_never_gives_a_tensor_of_another_shape() {
    let mut rng = fastrand::Rng::with_seed(8);
    for names in SPECIMENS {
        let mut files: Vec<Vec<u8>> = names.iter().map(|name| bytes(name)).collect();
        let (sound, mut opened) = (first_block(&files[0]), 0);
        for _ in 0..300 {
            let mut block = sound.clone();
            spoil(&mut block, &mut rng);
            files[0] = table(&block, 0);
            let Ok(checkpoint) = open(&files) else { continue };
            opened += 1;
            for entry in checkpoint.entries() {
                let shape = checkpoint.read(entry.key()).map(|tensor| tensor.shape().to_vec());
                let has_twin = checkpoint.entries().iter().filter(|other| other.key() == entry.key()).count() > 1;
                assert!(has_twin || shape.ok().is_none_or(|shape| shape == entry.shape()));
            }
        }
        assert!(opened > 30, "{}: {opened}", names[0]);
    }
}

#[test]
fn a_failed_checksum_names_the_tensor_and_spares_the_others() {
    let mut files = [bytes("dtypes.index"), bytes("dtypes.data-00000-of-00001")];
    files[1][25] ^= 1;
    let checkpoint = open(&files).unwrap();
    let [error] = &checkpoint.verify()[..] else { panic!("one tensor is damaged") };
    assert_eq!(error.to_string(), "byte 24: tensor `float64`: its 48 bytes fail their checksum");
    assert!(checkpoint.read("float32").is_ok());
}

/// A bundle of `x`, with these entries under these keys, and a shard of four zeros.
fn crafted(entries: &[(&[u8], String)]) -> Result<tfreflect::tf::tensor::Tensor> {
    let mut encoded = vec![(&b""[..], encode("BundleHeaderProto", "num_shards: 1"))];
    encoded.extend(entries.iter().map(|(key, text)| (*key, encode("BundleEntryProto", text))));
    open(&[table(&block(&encoded), 0), vec![0; 4]])?.read("x")
}

#[test]
fn false_sizes_are_refused_without_allocating_them() {
    let huge = 1u64 << 50;
    for (text, reason) in [
        (format!("dtype: DT_UINT8 shape {{ dim {{ size: {huge} }} }} size: {huge}"), "the file ends at byte 4"),
        (format!("dtype: DT_STRING shape {{ dim {{ size: {huge} }} }} size: 4"), "4 bytes cannot hold"),
        (format!("dtype: DT_UINT8 shape {{ dim {{ size: {huge} }} }} size: 4"), "but there are 4"),
        ("dtype: DT_UINT8 offset: -1 size: 1".into(), "the file ends at byte 4"),
        ("dtype: DT_UINT8 shard_id: -1".into(), "but there are 1"),
    ] {
        let error = crafted(&[(b"x", text)]).unwrap_err();
        assert!(error.reason().contains(reason), "{error}");
    }
    let snappy_claiming_4_gb = table(&unhex("ffffffff0f 00"), 1);
    assert!(open(&[snappy_claiming_4_gb]).unwrap_err().reason().contains("claims to hold 4294967295"));
}

#[test]
fn slices_must_tile_their_tensor() {
    let read = |size: u64, starts: [u8; 2], offsets: [u8; 2]| {
        let keys = starts.map(|start| [0, b'x', 0, 1, 1, 1, 0x80 + start, 0x82]);
        let part = |offset| format!("dtype: DT_UINT8 offset: {offset} size: 2 crc32c: {}", checksum(&[0; 2]));
        let slices = starts.map(|start| format!("slices {{ extent {{ start: {start} length: 2 }} }}")).concat();
        let whole = format!("dtype: DT_UINT8 shape {{ dim {{ size: {size} }} }} {slices}");
        crafted(&[(&keys[0], part(offsets[0])), (&keys[1], part(offsets[1])), (b"x", whole)])
    };
    assert_eq!(read(4, [0, 2], [0, 2]).unwrap().len(), 4);
    for (result, reason) in [
        (read(4, [0, 1], [0, 2]), "two slices overlap"),
        (read(4, [0, 3], [0, 2]), "a slice lies outside"),
        (read(3, [0, 1], [0, 2]), "its slices have 4"),
        (read(4, [0, 2], [0, 1]), "in the same bytes"),
        (read(1 << 50, [0, 2], [0, 2]), "the slices have 4"),
    ] {
        let error = result.unwrap_err();
        assert!(error.reason().contains(reason), "{error}");
    }
}

#[test]
fn shared_prefixes_stop_at_the_expansion_limit() {
    let mut entries = block(&[(b"", encode("BundleHeaderProto", "num_shards: 1")), (&[0; 100], Vec::new())]);
    let restarts = entries.split_off(entries.len() - 8);
    let index = table(&[entries, [100, 0, 0].repeat(100), restarts].concat(), 0);
    let refused = Checkpoint::from_bytes(index, [], Limits::new().with_max_expansion(5000)).unwrap_err();
    assert_eq!(refused.kind(), ErrorKind::Limit(Limit::Expansion));
}

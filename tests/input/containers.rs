//! Snappy, gRPC's frames and other lengths, and content that belies its name.

use std::fs;
use std::io::{Cursor, Write};

use tfreflect::input::{self, Format, OpenOptions, Query};
use tfreflect::records::{Compression, Framing, ReadOptions, Reader, WriteOptions};
use tfreflect::tasks::{Soundness, TensorSource, Verification};
use tfreflect::{Advice, Document, ErrorKind, Limit, Limits, Result};

use super::{event, open_bytes, read_fixture, tfrecord, trickle};
use crate::support::{fixture, unhex};

const SNAPPY_FILES: [(&str, &str); 2] =
    [("by_tensorflow.tfrecord", "tfrecord-snappy"), ("by_hadoop.tfrecord.snappy", "tfrecord-hadoop-snappy")];

fn container_bytes(name: &str) -> Vec<u8> {
    fs::read(fixture("containers").join(name)).unwrap()
}

fn container_of(name: &str, bytes: &[u8]) -> String {
    OpenOptions::new().identify_reader(name, Cursor::new(bytes.to_vec())).unwrap().container_name().to_owned()
}

fn steps(bytes: &[u8]) -> Vec<Result<i64>> {
    open_bytes(bytes).unwrap().map(|event| event?.view().get("step")).collect()
}

fn all_steps(bytes: &[u8]) -> Vec<i64> {
    steps(bytes).into_iter().map(Result::unwrap).collect()
}

fn events_after(header: impl Fn(usize) -> Vec<u8>) -> Vec<u8> {
    (1..=5).flat_map(|step| [header(event(step).len()), event(step)].concat()).collect()
}

fn grpc_header(flag: u8, length: usize) -> Vec<u8> {
    [&[flag][..], &(length as u32).to_be_bytes()].concat()
}

#[test]
fn snappy_is_read_as_tensorflow_and_hadoop_write_it() {
    for (name, container) in SNAPPY_FILES {
        let bytes = container_bytes(name);
        let input = OpenOptions::new().open_reader("unnamed", trickle(&bytes, 7)).unwrap();
        assert_eq!(input.container().to_string(), container);
        let size = |example: Result<Document>| example.unwrap().view().get::<&[u8]>("@text[0]").unwrap().len();
        assert_eq!(input.map(size).collect::<Vec<_>>(), [1, 2, 300_000, 3, 280_000]);
        assert_eq!(Reader::new(&bytes[..]).map(Result::unwrap).count(), 5);
    }
    let snapshot = input::open(fixture("containers/00000000.snapshot")).unwrap();
    assert_eq!(snapshot.container().compression(), Compression::Snappy);
    let mut count = 0;
    input::open(fixture("containers/00000000.snapshot")).unwrap().count_into(&mut count).unwrap();
    input::open(fixture("containers/empty.tfrecord.snappy")).unwrap().count_into(&mut count).unwrap();
    assert_eq!(count, 3);
}

#[test]
fn snappy_that_is_cut_off_or_corrupt_says_so() {
    for (name, _) in SNAPPY_FILES {
        let bytes = container_bytes(name);
        let failure = |bytes: &[u8]| match open_bytes(bytes) {
            Ok(mut input) => input.count_into(&mut 0).unwrap_err(),
            Err(error) => error,
        };
        for end in [20, 5000, bytes.len() - 5] {
            let error = failure(&bytes[..end]);
            assert_eq!(error.kind(), ErrorKind::Truncated, "{error}");
            assert!(error.reason().ends_with("snappy stream is cut off"), "{error}");
        }
        // The first element of the first block, and the length that starts the second block or group.
        let header = if name.ends_with(".snappy") { 8 } else { 4 };
        let second = header + usize::from(bytes[header - 1]);
        for at in [header + 1, second + header - 4] {
            let mut hurt = bytes.clone();
            hurt[at] ^= 0x40;
            let error = failure(&hurt);
            assert!(error.reason().ends_with("snappy stream is corrupt"), "{name} at {at}: {error}");
        }
    }
}

#[test]
fn snappy_that_grows_is_read_on() {
    for (name, _) in SNAPPY_FILES {
        let bytes = container_bytes(name);
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut reader = Reader::new(file.reopen().unwrap());
        let mut count = 0;
        for part in bytes.chunks(1999) {
            file.write_all(part).unwrap();
            while let Ok(Some(_)) = reader.next_record() {
                count += 1;
            }
        }
        assert_eq!((count, reader.next_record().unwrap()), (5, None));
    }
}

#[test]
fn snappy_is_written_in_blocks_and_read_back() {
    for compression in [Compression::Snappy, Compression::HadoopSnappy] {
        let bytes = tfrecord((0..3000).map(event), compression);
        assert_eq!(container_of("unnamed", &bytes), format!("tfrecord-{compression}"));
        assert_eq!(all_steps(&bytes), (0..3000).collect::<Vec<_>>());
    }
}

#[test]
fn grpc_frames_and_eight_byte_lengths_are_told_read_and_written() {
    let grpc = events_after(|length| grpc_header(0, length));
    let length64 = events_after(|length| (length as u64).to_le_bytes().to_vec());
    for (bytes, format) in [(grpc, Format::Grpc), (length64, Format::Length64)] {
        for name in ["unnamed", "x.tfrecord", "x.pb"] {
            assert_eq!(container_of(name, &bytes), format.to_string());
        }
        assert_eq!(all_steps(&bytes), [1, 2, 3, 4, 5]);
        assert_eq!(all_steps(&bytes[..bytes.len() / 5]), [1]);

        let cut = steps(&bytes[..bytes.len() / 2]);
        assert_eq!((cut.len(), cut[2].as_ref().unwrap_err().kind()), (3, ErrorKind::Truncated));

        let mut writer = WriteOptions::new().with_framing(format.framing().unwrap()).writer(Vec::new());
        for step in 1..=5 {
            writer.write(event(step)).unwrap();
        }
        assert_eq!(writer.finish().unwrap(), bytes);
    }
}

#[test]
fn an_eight_byte_length_that_reads_as_a_field_is_still_a_length() {
    for size in [1546, 1554, 1545, 2570] {
        let message = crate::support::delimited(3, &vec![b'v'; size - 3]);
        let record = [&(size as u64).to_le_bytes()[..], &message].concat();
        for count in [1, 2] {
            assert_eq!(container_of("unnamed", &record.repeat(count)), "length64", "{size}");
        }
    }
}

#[test]
fn compressed_grpc_frames_are_inflated_within_the_limits() {
    let gzipped = |message: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(message).unwrap();
        let payload = encoder.finish().unwrap();
        [grpc_header(1, payload.len()), payload].concat()
    };
    let plain = [grpc_header(0, event(2).len()), event(2)].concat();
    assert_eq!(all_steps(&[gzipped(&event(1)), plain.clone(), gzipped(&event(3))].concat()), [1, 2, 3]);
    assert_eq!(all_steps(&[grpc_header(0, 0), gzipped(&event(3))].concat()), [0, 3]);
    assert_eq!(all_steps(&[plain, gzipped(&event(3))].concat()), [2, 3]);

    let options = ReadOptions::new().with_framing(Framing::Grpc).with_limits(Limits::new().with_max_expansion(999));
    let error = options.reader(&gzipped(&[0; 1000])[..]).next_record().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit(Limit::Expansion));
}

#[test]
fn other_lengths_are_named_and_delimited_is_suggested_only_where_it_fits() {
    for bytes in [
        events_after(|length| (length as u32).to_be_bytes().to_vec()),
        events_after(|length| (length as u32).to_le_bytes().to_vec()),
        events_after(|length| (length as u64).to_be_bytes().to_vec()),
    ] {
        assert_eq!(container_of("unnamed", &bytes), "length-prefixed");
    }
    let advice = |bytes: &[u8]| open_bytes(bytes).unwrap().message_type().unwrap_err().advice().cloned();
    assert_eq!(advice(&events_after(|length| vec![length as u8])), Some(Advice::NameTypeOrDelimited));
    assert_eq!(advice(b"\x07\x07\x07\x07\x07\x07\x07\x07\x07"), Some(Advice::NameTypeToSeeDamage));
    assert_eq!(container_of("unnamed", &[0; 100]), "binary");
}

/// The first block and chunk of every Riegeli file, from its specification.
fn riegeli_signature() -> Vec<u8> {
    unhex(
        "83af70d10d884a3f 0000000000000000 4000000000000000 91bac23c9287e1a9
         0000000000000000 e19f13c0e9b1c372 7300000000000000 0000000000000000",
    )
}

#[test]
fn riegeli_is_named_and_a_chunked_model_is_never_ok() {
    let signature = riegeli_signature();
    assert_eq!(container_of("unnamed", &signature), "riegeli");
    assert_eq!(container_of("mnist-train.array_record-00000-of-00001", &signature), "array-record");
    let postscript = [&b"\x10"[..], &crate::support::varint(0x7193_0e70_4fda_e05e)].concat();
    assert_eq!(container_of("unnamed", &[signature.clone(), postscript].concat()), "array-record");

    let model = tempfile::tempdir().unwrap();
    fs::write(model.path().join("saved_model.cpb"), signature).unwrap();
    fs::create_dir(model.path().join("variables")).unwrap();
    for file in fixture("models/tiny/variables").read_dir().unwrap().map(|entry| entry.unwrap()) {
        fs::copy(file.path(), model.path().join("variables").join(file.file_name())).unwrap();
    }
    assert_eq!(OpenOptions::new().identify(model.path()).unwrap().container_name(), "chunked-saved-model");
    let verification = Verification::of(model.path(), &Query::new());
    assert_eq!(verification.soundness(), Soundness::Unreadable);
    assert!(verification.errors()[0].reason().contains("chunked SavedModel"));
    assert!(!TensorSource::open(model.path(), &Query::new()).unwrap().catalog().unwrap().entries().is_empty());
}

#[test]
fn content_outranks_the_name_of_a_checkpoints_file() {
    let folder = tempfile::tempdir().unwrap();
    let container = |name: &str, bytes: &[u8]| {
        fs::write(folder.path().join(name), bytes).unwrap();
        OpenOptions::new().identify(folder.path().join(name)).unwrap().container_name().to_owned()
    };
    let records = read_fixture("train-00000-of-00002");
    for name in ["train.index", "checkpoint", "saved_model.pb", "train.data-00000-of-00002"] {
        assert_eq!(container(name, &records), "tfrecord", "{name}");
    }
    assert_eq!(container("train.data-00001-of-00002", b""), "tfrecord");
    assert_eq!(input::open(folder.path().join("train.data@2")).unwrap().count(), 6);
    assert_eq!(container("gz.data-00000-of-00001", &read_fixture("train.tfrecord.gz")), "tfrecord-gzip");
    assert_eq!(container("g.data-00000-of-00001", &read_fixture("types/tensorflow.GraphDef.pb")), "binary");

    // Without a mark of any other kind, or beside a real index, the name stands.
    let tensor: Vec<u8> = (1..100_u64).flat_map(u64::to_le_bytes).collect();
    assert_eq!(container("lone.data-00000-of-00001", &tensor), "bundle-data");
    fs::copy(fixture("models/tiny/variables/variables.index"), folder.path().join("real.index")).unwrap();
    assert_eq!(container("real.data-00000-of-00001", &records), "bundle-data");
}

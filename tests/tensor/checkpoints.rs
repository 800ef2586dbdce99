//! Sound checkpoints.

use std::fs;
use std::path::Path;

use tfreflect::tf::catalog::Catalog;
use tfreflect::tf::checkpoint::Checkpoint;
use tfreflect::tf::tensor::Tensor;
use tfreflect::{ErrorKind, Limits};

use super::expected::{assert_as_tensorflow_reads, bytes, document};
use super::table::{block, checksum, encode, first_block, table};
use crate::support::fixture;

const BIAS: &str = "bias/.ATTRIBUTES/VARIABLE_VALUE";

fn open(name: &str) -> Checkpoint {
    Checkpoint::open(fixture("tensor").join(name)).unwrap()
}

fn assert_holds(expected: &str, checkpoint: &Checkpoint) {
    let mut catalog = Catalog::new();
    assert!(catalog.add_checkpoint(checkpoint).is_empty());
    assert_as_tensorflow_reads(expected, &catalog);
    assert!(checkpoint.verify().is_empty());
}

fn copy(names: &[&str], folder: &Path) {
    for name in names {
        fs::write(folder.join(Path::new(name).file_name().unwrap()), bytes(name)).unwrap();
    }
}

#[test]
fn bundles_and_v1_files_read_as_in_tensorflow() {
    for name in ["dtypes", "sliced", "v1.ckpt", "v1-sliced-?????-of-00002", "training/ckpt-2"] {
        assert_holds(name, &open(name));
        assert_eq!(open(name).is_v1(), name.starts_with("v1"));
    }
    assert_eq!((open("sliced").shard_count(), open("sliced").entry("cube").unwrap().part_count()), (2, 2));
}

#[test]
fn a_saved_variant_is_the_serialized_one() {
    let serialized = Tensor::from_proto(document("TensorProto", "variant.pb").view()).unwrap();
    assert_eq!(open("variant").read("list").unwrap(), serialized);
}

#[test]
fn snappy_blocks_are_decompressed() {
    let block = snap::raw::Encoder::new().compress_vec(&first_block(&bytes("dtypes.index"))).unwrap();
    let shards = [bytes("dtypes.data-00000-of-00001").into()];
    assert_holds("dtypes", &Checkpoint::from_bytes(table(&block, 1), shards, Limits::new()).unwrap());
}

#[test]
fn big_endian_numbers_are_swapped_part_by_part() {
    let data = [1.5f32.to_be_bytes(), (-2f32).to_be_bytes()].concat();
    let header = encode("BundleHeaderProto", "num_shards: 1 endianness: BIG");
    let entry = encode("BundleEntryProto", &format!("dtype: DT_COMPLEX64 size: 8 crc32c: {}", checksum(&data)));
    let index = table(&block(&[(b"", header), (b"z", entry)]), 0);
    let tensor = Checkpoint::from_bytes(index, [data.into()], Limits::new()).unwrap().read("z").unwrap();
    assert_eq!(*tensor.values::<[f32; 2]>().unwrap(), [[1.5, -2.0]]);
}

#[test]
fn every_name_for_a_checkpoint_opens_it() {
    for name in ["", "checkpoint", "ckpt-2", "ckpt-2.index", "ckpt-2.data-00000-of-00001"] {
        assert_holds("training/ckpt-2", &open(&format!("training/{name}")));
    }
    assert_holds("sliced", &open("sliced.data-00001-of-00002"));
    assert_holds("v1-sliced-?????-of-00002", &open("v1-sliced"));
    assert_eq!(*open("training/ckpt-1").read(BIAS).unwrap().values::<f32>().unwrap(), [0.0; 3]);
    for name in ["model", "model/variables", "model/variables/variables"] {
        assert_eq!(open(name).variable_names().unwrap()[BIAS], "dense/bias");
    }
    for name in ["dtypes.pb", "nothing", "model/saved_model.pb", "../events"] {
        assert!(!Checkpoint::is_at(fixture("tensor").join(name)), "{name}");
    }
}

#[test]
fn files_are_told_apart() {
    let index = Some("tensorflow.BundleEntryProto");
    let v1 = Some("tensorflow.SavedTensorSlices");
    for (name, container, ty) in [
        ("dtypes.index", "bundle-index", index),
        ("dtypes.data-00000-of-00001", "bundle-data", None),
        ("v1.ckpt", "bundle-index", v1),
        ("v1-sliced-00000-of-00002", "bundle-index", v1),
        ("dtypes.pb", "binary", Some("tensorflow.GraphDef")),
        ("model", "saved-model", Some("tensorflow.SavedModel")),
    ] {
        let found = tfreflect::input::OpenOptions::new().identify(fixture("tensor").join(name)).unwrap();
        assert_eq!((found.container_name(), found.message_type().map(|ty| ty.full_name())), (container, ty), "{name}");
    }
}

#[test]
fn a_folder_with_several_checkpoints_needs_its_state_file() {
    let folder = tempfile::tempdir().unwrap();
    copy(&["training/ckpt-1.index", "training/ckpt-2.index"], folder.path());
    assert_eq!(Checkpoint::open(&folder).unwrap_err().kind(), ErrorKind::Ambiguous);
    let state = folder.path().join("checkpoint");
    fs::write(&state, "model_checkpoint_path: '/where/it/was/trained/ckpt-1'").unwrap();
    assert_eq!(Checkpoint::open(&folder).unwrap().path().unwrap(), folder.path().join("ckpt-1.index"));
    fs::write(&state, "model_checkpoint_path: 'ckpt-3'").unwrap();
    assert!(Checkpoint::open(&folder).unwrap_err().reason().contains("`ckpt-3`, which is not there"));
}

#[test]
fn an_index_alone_lists_and_names_the_missing_shard() {
    let folder = tempfile::tempdir().unwrap();
    copy(&["training/ckpt-2.index"], folder.path());
    let (checkpoint, mut catalog) = (Checkpoint::open(&folder).unwrap(), Catalog::new());
    assert_eq!(catalog.add_checkpoint(&checkpoint).iter().len(), 1);
    assert_eq!(catalog.find(BIAS).unwrap().shape(), [3]);
    let [missing] = &checkpoint.verify()[..] else { panic!("one shard is missing") };
    assert!(missing.kind() == ErrorKind::NotFound && missing.file().unwrap().ends_with("ckpt-2.data-00000-of-00001"));
}

#[test]
fn a_missing_v1_file_is_noticed() {
    let folder = tempfile::tempdir().unwrap();
    copy(&["v1-sliced-00000-of-00002"], folder.path());
    assert_eq!(Checkpoint::open(&folder).unwrap_err().reason(), "this checkpoint has 2 files, but 1 are here");
}

#[test]
fn a_wrong_key_gets_a_suggestion() {
    assert_eq!(open("sliced").read("cub").unwrap_err().hint(), Some("did you mean `cube`?"));
}

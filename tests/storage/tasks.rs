//! Whole tasks over a storage that is not the disk.

use tfreflect::ErrorKind;
use tfreflect::diff::CompareOptions;
use tfreflect::input::{OpenOptions, Query};
use tfreflect::output::Destination;
use tfreflect::tasks::{self, Comparison, RecordCounts, ScalarScan, Script, Soundness, TensorSource, Verification};

use super::memory::Memory;

const MODEL: &str = "mem://data/models/tiny";

fn query_of(memory: &Memory) -> Query {
    Query::new().with_options(OpenOptions::new().with_file_system(&memory.file_system()))
}

#[test]
fn a_model_is_verified_with_its_assets_and_its_checkpoint() {
    let memory = Memory::with_fixtures();
    let sound = Verification::of(MODEL, &query_of(&memory));
    assert_eq!(sound.soundness(), Soundness::Sound);
    assert!(sound.tensors().is_some());

    memory.put("mem://data/models/tiny/assets/other.txt", memory.remove("mem://data/models/tiny/assets/words.txt"));
    let damaged = Verification::of(MODEL, &query_of(&memory));
    assert_eq!(damaged.soundness(), Soundness::Damaged);
    assert!(damaged.errors()[0].reason().ends_with("words.txt is missing"));
}

#[test]
fn records_tensors_and_scalars_are_found() {
    let query = query_of(&Memory::with_fixtures());
    assert_eq!(RecordCounts::of(&["mem://data/input/train@2"], &query, |_| Ok(())).unwrap().total(), 12);
    let rescued = tasks::rescue("mem://data/input/damaged.tfrecord", &query, Destination::writer(Vec::new()), drop);
    assert_eq!(rescued.unwrap().records(), 5);

    let source = TensorSource::open(MODEL, &query).unwrap();
    assert!(source.catalog().unwrap().entries().iter().any(|entry| entry.variable().is_some()));

    let mut runs = std::collections::BTreeSet::new();
    let read = ScalarScan::open(&["mem://data/events"], &query).unwrap().read(|scalar| {
        runs.insert(scalar?.run().to_owned());
        Ok(())
    });
    read.unwrap();
    assert_eq!(Vec::from_iter(runs), ["train", "validation"]);
}

#[test]
fn checkpoints_are_compared() {
    let query = query_of(&Memory::with_fixtures());
    let differences = |new: &str| {
        let mut count = 0;
        let mut comparison = Comparison::open("mem://data/tensor/training/ckpt-1", new, &query).unwrap();
        let compared = comparison.run(&CompareOptions::tensorflow(), |_| {
            count += 1;
            Ok(())
        });
        compared.map(|()| count).unwrap()
    };
    assert_eq!(differences("mem://data/tensor/training/ckpt-1"), 0);
    assert_ne!(differences("mem://data/tensor/training/ckpt-2"), 0);
}

#[test]
fn a_model_is_edited_into_a_local_folder_and_never_in_place() {
    let query = query_of(&Memory::with_fixtures());
    let scratch = tempfile::tempdir().unwrap();
    let copy = scratch.path().join("copy");
    let script = Script::new().set("saved_model_schema_version=2");
    script.rewrite(&[MODEL], &query, Destination::file(&copy)).unwrap();
    assert_eq!(Verification::of(&copy, &Query::new()).soundness(), Soundness::Sound);
    assert_eq!(script.rewrite(&[MODEL], &query, Destination::in_place()).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
#[cfg(feature = "arrow")]
fn a_table_is_written_and_read_back() {
    use tfreflect::input::Format;
    use tfreflect::output::FileType;
    use tfreflect::tasks::Conversion;

    let memory = Memory::with_fixtures();
    let query = query_of(&memory);
    let mut table = Vec::new();
    let destination = Destination::writer(&mut table).with_format(FileType::Parquet);
    Conversion::new().run(&["mem://data/input/train@2"], &query, destination).unwrap();
    memory.put("mem://tables/train.parquet", table);

    let mut lines = Vec::new();
    let destination = Destination::writer(&mut lines).with_format(Format::Json);
    Conversion::new().run(&["mem://tables"], &query, destination).unwrap();
    assert_eq!(String::from_utf8(lines).unwrap().lines().count(), 12);
}

//! Each kind of input reads from memory as it does from the disk.

use std::io;
use std::path::{Path, PathBuf};

use tfreflect::input::{Input, OpenOptions};
use tfreflect::storage::{FileSystem, Metadata, ReadSeek, Storage};
use tfreflect::summary::Summary;
use tfreflect::tf::checkpoint::Checkpoint;
use tfreflect::tf::event::Logs;
use tfreflect::tf::model::{Model, ModelFolder};
use tfreflect::{ErrorKind, Limits, Result};

use super::memory::Memory;
use crate::support::{fixture, ty};

fn options_for(memory: &Memory) -> OpenOptions {
    OpenOptions::new().with_file_system(&memory.file_system())
}

fn messages(input: Result<Input>) -> Vec<Vec<u8>> {
    let messages: Vec<_> = input.unwrap().map(|document| document.unwrap().as_bytes().to_vec()).collect();
    assert!(!messages.is_empty());
    messages
}

#[test]
fn files_shards_globs_and_model_folders_open() {
    let options = options_for(&Memory::with_fixtures());
    for name in
        ["input/train@2", "input/train@*", "input/train-*", "input/train.tfrecord.gz", "**/frozen.pb", "models/tiny"]
    {
        let expected = messages(tfreflect::input::open(fixture(name)));
        assert_eq!(messages(options.open(format!("mem://data/{name}"))), expected, "{name}");
    }
    let input = options.open("mem://data/input/train@2").unwrap();
    assert_eq!(input.paths()[1].as_os_str(), "mem://data/input/train-00001-of-00002");
    assert_eq!(options.identify("mem://data/models/tiny").unwrap().container_name(), "saved-model");
    assert_eq!(options.identify("mem://data/tensor/v1.ckpt").unwrap().container_name(), "bundle-index");
    assert_eq!(options.identify("mem://data/events").unwrap().container_name(), "folder");
}

#[test]
fn byte_ranges_tile_a_file() {
    let options = options_for(&Memory::with_fixtures());
    let path = "mem://data/input/train-00000-of-00002";
    let halves = [0..1, 1..u64::MAX].map(|range| messages(options.clone().with_range(range).open(path)));
    assert_eq!(halves[0].len(), 1);
    assert_eq!(halves.concat(), messages(options.open(path)));
}

#[test]
fn what_is_missing_is_named_and_the_disk_is_not_tried() {
    let memory = Memory::with_fixtures();
    memory.remove("mem://data/input/train-00001-of-00002");
    let error = options_for(&memory).open("mem://data/input/train@2").unwrap_err();
    assert_eq!(error.reason(), "the shard mem://data/input/train-00001-of-00002 is missing");

    let error = options_for(&memory).open(fixture("models/frozen.pb")).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io(io::ErrorKind::NotFound));
    assert_eq!(error.file(), Some(fixture("models/frozen.pb").as_path()));
}

#[test]
fn checkpoints_open_by_every_kind_of_name() {
    let files = Memory::with_fixtures().file_system();
    for name in ["tensor/training", "tensor/sliced", "tensor/v1-sliced", "tensor/v1.ckpt", "models/tiny"] {
        let path = format!("mem://data/{name}");
        assert!(Checkpoint::is_at_in(&files, &path), "{name}");
        let stored = Checkpoint::open_in(&files, &path, Limits::new()).unwrap();
        let local = Checkpoint::open(fixture(name)).unwrap();
        assert_eq!(stored.entries().len(), local.entries().len());
        for entry in local.entries() {
            assert_eq!(stored.read(entry.key()).unwrap(), local.read(entry.key()).unwrap(), "{name}");
        }
    }
    let variables = Checkpoint::path_for_in(&files, "mem://data/models/tiny/saved_model.pb", &ty("SavedModel"));
    assert_eq!(variables, Some("mem://data/models/tiny/variables/variables".into()));
}

#[test]
fn a_tensor_is_one_ranged_read_of_its_own_bytes() {
    let memory = Memory::with_fixtures();
    let checkpoint = Checkpoint::open_in(&memory.file_system(), "mem://data/tensor/training", Limits::new()).unwrap();
    assert_eq!(memory.take_ranges_read().iter().find(|(key, _)| key.contains(".data-")), None);

    let bias = checkpoint.read("bias/.ATTRIBUTES/VARIABLE_VALUE").unwrap();
    assert_eq!(*bias.values::<f32>().unwrap(), [0.5, -1.0, 2.0]);
    let sizes: Vec<u64> = memory.take_ranges_read().iter().map(|(_, range)| range.end - range.start).collect();
    assert_eq!(sizes, [12]);
}

#[test]
fn a_model_folder_is_checked_and_copied_to_the_disk() {
    let memory = Memory::with_fixtures();
    let folder = ModelFolder::at_in(&memory.file_system(), "mem://data/models/tiny/saved_model.pb").unwrap();
    let model = options_for(&memory).open(folder.path()).unwrap().read_document().unwrap();
    assert!(folder.has_fingerprint());

    let scratch = tempfile::tempdir().unwrap();
    let copy = scratch.path().join("copy");
    assert_eq!(folder.write(&model, &copy).unwrap().iter().len(), 1);
    for name in ["saved_model.pb", "assets/words.txt", "variables/variables.data-00000-of-00001"] {
        assert_eq!(std::fs::read(copy.join(name)).unwrap(), std::fs::read(fixture("models/tiny").join(name)).unwrap());
    }

    let missing = || folder.missing_assets(Model::new(model.view()).unwrap()).unwrap();
    assert_eq!(missing(), [] as [PathBuf; 0]);
    memory.remove("mem://data/models/tiny/assets/words.txt");
    assert_eq!(missing(), [Path::new("mem://data/models/tiny/assets/words.txt")]);
}

fn poll(logs: &mut Logs) -> Vec<String> {
    let mut points = Vec::new();
    let remarks = logs.poll(|scalar| {
        points.push(format!("{:?}", scalar?));
        Ok(())
    });
    assert!(remarks.unwrap().is_empty());
    points
}

#[test]
fn a_log_folder_is_read_and_followed_as_it_grows() {
    let mut expected = poll(&mut Logs::new().with_path(fixture("events")).unwrap());
    let memory = Memory::with_fixtures();
    let open = || Logs::new().with_path_in(&memory.file_system(), "mem://data/events").unwrap();
    assert_eq!(poll(&mut open()), expected);

    let key = "mem://data/events/train/events.out.tfevents.1700000000.host";
    let whole = memory.remove(key);
    memory.put(key, whole.slice(..whole.len() / 2));
    let mut logs = open();
    let mut points = poll(&mut logs);
    assert!(points.len() < expected.len());
    memory.put(key, whole);
    points.extend(poll(&mut logs));
    points.sort();
    expected.sort();
    assert_eq!(points, expected);
}

#[test]
fn summaries_have_the_same_facts() {
    let options = options_for(&Memory::with_fixtures());
    let facts = |summary: Result<Summary>| {
        let summary = summary.unwrap();
        format!("{} {:?} {:?}", summary.container_name(), summary.facts().collect::<Vec<_>>(), summary.largest())
    };
    for name in ["models", "models/tiny", "events", "tensor/training"] {
        let expected = facts(Summary::of_folder(fixture(name), &OpenOptions::new()));
        assert_eq!(facts(Summary::of_folder(format!("mem://data/{name}"), &options)), expected);
    }
    let expected = facts(Summary::of_input(tfreflect::input::open(fixture("input/train@2")).unwrap()));
    assert_eq!(facts(Summary::of_input(options.open("mem://data/input/train@2").unwrap())), expected);
}

#[test]
#[cfg(feature = "arrow")]
fn parquet_and_arrow_tables_open() {
    use tfreflect::arrow::{TableFolder, Tables};

    let memory = Memory::with_fixtures();
    for name in ["sales.feather", "sales.parquet"] {
        memory.put(&format!("mem://tables/{name}"), memory.remove(&format!("mem://data/arrow/{name}")));
    }
    let paths = TableFolder::new("mem://tables").tables_in(&memory.file_system()).unwrap();
    let local = Tables::new([fixture("arrow/sales.feather"), fixture("arrow/sales.parquet")]);
    let expected = messages(local.with_columns(["price"]).open(&OpenOptions::new()));
    assert_eq!(messages(Tables::new(paths).with_columns(["price"]).open(&options_for(&memory))), expected);
}

/// The files in memory, with one fault.
enum Faulty {
    RefusesToOpen(Memory),
    ListsAWayOut(Memory),
    ReadsTooLittle(Memory),
}

impl Faulty {
    fn memory(&self) -> &Memory {
        let (Faulty::RefusesToOpen(memory) | Faulty::ListsAWayOut(memory) | Faulty::ReadsTooLittle(memory)) = self;
        memory
    }
}

impl Storage for Faulty {
    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.memory().metadata(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        match self {
            Faulty::ListsAWayOut(_) => Ok(vec!["../escaped".into()]),
            _ => self.memory().list(folder),
        }
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadSeek>> {
        match self {
            Faulty::RefusesToOpen(_) => Err(io::Error::from_raw_os_error(13)),
            _ => self.memory().open(path),
        }
    }

    fn read_range(&self, path: &Path, range: std::ops::Range<u64>) -> io::Result<tfreflect::bytes::Bytes> {
        match self {
            Faulty::ReadsTooLittle(_) => self.memory().read_range(path, range.start + 1..range.end),
            _ => self.memory().read_range(path, range),
        }
    }
}

#[test]
fn the_faults_of_a_storage_are_errors() {
    let memory = Memory::with_fixtures();
    let files = FileSystem::new(Faulty::RefusesToOpen(memory.clone()));
    let error = OpenOptions::new().with_file_system(&files).open("mem://data/models/tiny").unwrap_err();
    assert_eq!(error.raw_os_error(), Some(13));
    assert_eq!(error.file(), Some(Path::new("mem://data/models/tiny/saved_model.pb")));

    let files = FileSystem::new(Faulty::ReadsTooLittle(memory.clone()));
    let error = Checkpoint::open_in(&files, "mem://data/tensor/sliced", Limits::new()).unwrap_err();
    assert_eq!(error.reason(), "the storage gave 47 bytes where 48 were asked for");

    let model = options_for(&memory).open("mem://data/models/tiny").unwrap().read_document().unwrap();
    let folder = ModelFolder::at_in(&FileSystem::new(Faulty::ListsAWayOut(memory)), "mem://data/models/tiny").unwrap();
    let scratch = tempfile::tempdir().unwrap();
    let error = folder.write(&model, scratch.path().join("copy")).unwrap_err();
    assert_eq!(error.reason(), "the storage lists `../escaped` here, which is not a plain name");
    assert_eq!(scratch.path().read_dir().unwrap().count(), 0);
}

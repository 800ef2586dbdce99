//! Files in memory, named as an object store names them.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Cursor};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tfreflect::bytes::Bytes;
use tfreflect::storage::{FileSystem, Metadata, ReadSeek, Storage};

use crate::support::fixture;

/// A key, and the bytes that were asked of it.
type RangeRead = (String, Range<u64>);

/// Keys are compared as text, so a path that loses a slash of `mem://` is not found.
#[derive(Clone, Default)]
pub struct Memory {
    files: Arc<Mutex<BTreeMap<String, Bytes>>>,
    ranges_read: Arc<Mutex<Vec<RangeRead>>>,
}

impl Memory {
    /// All of `tests/fixtures`, under `mem://data`.
    pub fn with_fixtures() -> Self {
        let memory = Memory::default();
        memory.load("mem://data", &fixture(""));
        memory
    }

    fn load(&self, key: &str, path: &Path) {
        if path.is_file() {
            return self.put(key, std::fs::read(path).unwrap());
        }
        for entry in path.read_dir().unwrap() {
            let entry = entry.unwrap();
            self.load(&format!("{key}/{}", entry.file_name().display()), &entry.path());
        }
    }

    pub fn put(&self, key: &str, bytes: impl Into<Bytes>) {
        self.files.lock().unwrap().insert(key.to_owned(), bytes.into());
    }

    pub fn remove(&self, key: &str) -> Bytes {
        self.files.lock().unwrap().remove(key).unwrap()
    }

    pub fn file_system(&self) -> FileSystem {
        FileSystem::new(self.clone())
    }

    pub fn take_ranges_read(&self) -> Vec<RangeRead> {
        std::mem::take(&mut self.ranges_read.lock().unwrap())
    }

    fn get(&self, path: &Path) -> io::Result<Bytes> {
        self.files.lock().unwrap().get(&key(path)).cloned().ok_or(io::ErrorKind::NotFound.into())
    }
}

fn key(path: &Path) -> String {
    path.to_str().unwrap().replace('\\', "/")
}

impl Storage for Memory {
    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        match self.get(path) {
            Ok(bytes) => Ok(Metadata::file(bytes.len() as u64)),
            Err(_) => self.list(path).map(|_| Metadata::folder()),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let prefix = format!("{}/", key(folder));
        let files = self.files.lock().unwrap();
        let names: BTreeSet<&str> =
            files.keys().filter_map(|key| key.strip_prefix(&prefix)?.split('/').next()).collect();
        if names.is_empty() {
            return Err(io::ErrorKind::NotFound.into());
        }
        // Backwards, since no order is promised.
        Ok(names.into_iter().rev().map(PathBuf::from).collect())
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn ReadSeek>> {
        Ok(Box::new(Cursor::new(self.get(path)?)))
    }

    fn read_range(&self, path: &Path, range: Range<u64>) -> io::Result<Bytes> {
        self.ranges_read.lock().unwrap().push((key(path), range.clone()));
        Ok(self.get(path)?.slice(range.start as usize..range.end as usize))
    }
}

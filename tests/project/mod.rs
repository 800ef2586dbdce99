//! The project about itself: its manual, its examples, its `--help` and its structure.

mod advice;
mod examples;
mod layers;
#[cfg(all(feature = "cli", unix))]
mod manual;
mod one_door;

use std::path::{Path, PathBuf};

fn files_under(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let expand = |path: PathBuf| if path.is_dir() { files_under(&path, suffix) } else { vec![path] };
    paths.into_iter().flat_map(expand).filter(|path| path.extension().is_some_and(|found| found == suffix)).collect()
}

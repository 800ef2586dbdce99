//! Inputs are listed and read through `storage` alone, so that a caller's own storage reaches all of them.

use std::fs;

use regex::Regex;

use super::files_under;
use crate::support::in_project;

/// What is local by its nature, and why.
const LOCAL: [(&str, &str); 5] = [
    ("bin", "the command, whose files are local"),
    ("storage", "the door itself"),
    ("atomic_file", "it looks at the output that it replaces"),
    ("output/guard.rs", "it looks for the output among the inputs, by the identity of local files"),
    ("schema/load", "`.proto` sources import each other by local paths; other schemas can be given as bytes"),
];

/// The ways to read, list or probe a path. Writing is local, and so free to use `std::fs`.
const READS: &str = r"(?x)
    \bfs::(read|read_to_string|read_dir|read_link|metadata|symlink_metadata|canonicalize|exists|copy|OpenOptions)\b
  | \bfs::\{[^}]*\b(read\w*|metadata|canonicalize|OpenOptions)\b
  | \bFile::(open|options)\b
  | \.(is_dir|is_file|is_symlink|exists|try_exists|canonicalize|read_dir|read_link|symlink_metadata)\(\)
  | \bPath::(is_dir|is_file|exists|metadata|canonicalize)\b
  | path\.metadata\(\)
  | \bwalkdir\b | \bglob::glob";

#[test]
fn no_other_module_reads_or_lists_local_files() {
    let reads = Regex::new(READS).unwrap();
    let src = in_project("src");
    let mut exemptions_used = [false; LOCAL.len()];
    let mut wrong = Vec::new();
    for file in files_under(&src, "rs") {
        let exemption = LOCAL.iter().position(|(path, _)| file.starts_with(src.join(path)));
        for line in fs::read_to_string(&file).unwrap().lines() {
            if line.trim_start().starts_with("//") || !reads.is_match(line) {
                continue;
            }
            match exemption {
                Some(index) => exemptions_used[index] = true,
                None => wrong.push(format!("{}: {}", file.display(), line.trim())),
            }
        }
    }
    assert!(wrong.is_empty(), "use a `FileSystem` in {wrong:#?}");
    // The command need not use its own.
    assert_eq!(exemptions_used[1..], [true; LOCAL.len() - 1]);
}

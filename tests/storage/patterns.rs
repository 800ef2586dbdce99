//! Globs, held to TensorFlow's for the names, and to the `glob` crate's own search of a local folder.

use std::fs;
use std::path::PathBuf;

use tfreflect::input::{OpenOptions, expand};

use super::memory::Memory;

const FILES: [&str; 10] =
    ["a", "ab.x", "b/a", "b/ab.x", "b/b/a", "b/b/c/ab.x", "b-1/a", ".hidden/a", "b/.a", "c/[x]/ab.x"];
const SEGMENTS: [&str; 12] = ["*", "**", "a", "b", "?", "a*", "*.x", "[a-b]", "[!a]*", "[[]x]", ".hidden", "b*"];

#[test]
fn globs_match_what_the_glob_crate_finds_on_disk_and_in_memory() {
    let scratch = tempfile::Builder::new().prefix("globs").tempdir().unwrap();
    let root = scratch.path().to_str().unwrap();
    let memory = Memory::default();
    for name in FILES {
        let path = scratch.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
        memory.put(&format!("mem://top/{name}"), "");
    }
    let in_memory = OpenOptions::new().with_file_system(&memory.file_system());
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let mut random = fastrand::Rng::with_seed(1);
    let mut matched = 0;
    for _ in 0..1500 {
        let segments: Vec<&str> = (0..random.usize(1..=4)).map(|_| random.choice(SEGMENTS).unwrap()).collect();
        let pattern = segments.join("/") + if random.u8(..8) == 0 { "/" } else { "" };
        if !pattern.contains(['*', '?', '[']) {
            continue;
        }
        let on_disk = format!("{root}/{pattern}");
        let search = |glob: &str| glob::glob_with(glob, options).unwrap().map(Result::unwrap).collect::<Vec<_>>();
        let mut expected = search(&on_disk);
        if expected.is_empty() && on_disk.ends_with("**") {
            expected = search(&format!("{}/*", on_disk.trim_end_matches("/**")));
        }
        // The crate gives a path once for each way in which it matches.
        let mut seen = std::collections::HashSet::new();
        expected.retain(|path| seen.insert(path.clone()));
        // The crate finds no hidden folder by name after `**`.
        if pattern.contains("**/.hidden") {
            continue;
        }
        assert_eq!(expand([on_disk]).unwrap_or_default(), expected, "{pattern}");

        let as_url = |path: &PathBuf| PathBuf::from("mem://top").join(path.strip_prefix(root).unwrap());
        let found = in_memory.expand([format!("mem://top/{pattern}")]).unwrap_or_default();
        assert_eq!(found, expected.iter().map(as_url).collect::<Vec<_>>(), "{pattern}");
        matched += usize::from(!expected.is_empty());
    }
    assert!(matched > 300, "{matched}");
    assert_eq!(in_memory.expand(["mem://top/b/b/?"]).unwrap()[0].as_os_str(), "mem://top/b/b/a");
}

#[test]
fn relative_globs_give_paths_as_the_glob_crate_spells_them() {
    for pattern in [
        "*.toml",
        "./*.toml",
        "./src/../s*/lib.rs",
        "tests/*/models/*.pb",
        "t*/./main.rs",
        "t*/../*.toml",
        "src//./l*.rs",
        "././s*//lib.rs",
    ] {
        let spelt = |paths: Vec<PathBuf>| paths.into_iter().map(PathBuf::into_os_string).collect::<Vec<_>>();
        let expected = spelt(glob::glob(pattern).unwrap().map(Result::unwrap).collect());
        assert_eq!(spelt(expand([pattern]).unwrap()), expected, "{pattern}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_that_is_not_utf8_does_not_stop_a_glob() {
    use std::os::unix::ffi::OsStrExt;

    let scratch = tempfile::tempdir().unwrap();
    fs::write(scratch.path().join(std::ffi::OsStr::from_bytes(b"caf\xe9.txt")), "").unwrap();
    fs::write(scratch.path().join("a.pb"), "").unwrap();
    assert_eq!(expand([scratch.path().join("*.pb")]).unwrap(), [scratch.path().join("a.pb")]);
}

#[test]
#[cfg(unix)]
fn names_match_as_in_tensorflow_but_for_hidden_files() {
    let known = fs::read(crate::support::fixture("awkward/globs.json")).unwrap();
    let known: serde_json::Value = serde_json::from_slice(&known).unwrap();
    let memory = Memory::default();
    for name in known["names"].as_array().unwrap() {
        memory.put(&format!("mem://top/{}", name.as_str().unwrap()), "");
    }
    let options = OpenOptions::new().with_file_system(&memory.file_system());
    let globs = known["globs"].as_object().unwrap();
    assert!(globs.len() > 40);
    for (glob, names) in globs {
        let names = names.as_array().unwrap().iter().map(|name| name.as_str().unwrap());
        let visible = names.filter(|name| !name.starts_with('.') || !glob.starts_with('*'));
        let expected: Vec<PathBuf> = visible.map(|name| format!("mem://top/{name}").into()).collect();
        assert_eq!(options.expand([format!("mem://top/{glob}")]).unwrap_or_default(), expected, "{glob}");
    }
}

#[test]
#[cfg(unix)]
fn any_depth_passes_over_a_loop_of_links() {
    let scratch = tempfile::tempdir().unwrap();
    fs::create_dir(scratch.path().join("a")).unwrap();
    fs::write(scratch.path().join("a/x.pb"), "").unwrap();
    std::os::unix::fs::symlink("..", scratch.path().join("a/up")).unwrap();
    std::os::unix::fs::symlink(".", scratch.path().join("a/here")).unwrap();
    assert_eq!(expand([scratch.path().join("**/*.pb")]).unwrap(), [scratch.path().join("a/x.pb")]);
}

#[test]
fn a_path_that_matches_in_two_ways_comes_once() {
    let scratch = tempfile::tempdir().unwrap();
    fs::create_dir_all(scratch.path().join("x/x")).unwrap();
    fs::write(scratch.path().join("x/x/f"), "").unwrap();
    assert_eq!(expand([scratch.path().join("**/x/**/f")]).unwrap(), [scratch.path().join("x/x/f")]);
}

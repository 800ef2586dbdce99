//! Runs the `console` blocks of the manual, and holds `--help` to its snapshot.
//!
//! A line of `...` stands for any lines. `TFREFLECT_BLESS=1` writes the real output where the manual has another.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::files_under;
use crate::support::{in_project, tfreflect};

fn is_blessing() -> bool {
    std::env::var_os("TFREFLECT_BLESS").is_some()
}

/// Standard output and then standard error, or the other way round: a terminal would mix them.
fn outputs(command: &str, folder: &Path) -> [String; 2] {
    let programs = Path::new(env!("CARGO_BIN_EXE_tfreflect")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let run = Command::new("sh").args(["-c", command]).current_dir(folder).env("PATH", path).output().unwrap();
    let [out, err] = [run.stdout, run.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    [format!("{out}{err}"), format!("{err}{out}")]
}

fn fits(shown: &[&str], real: &[&str]) -> bool {
    match (shown, real) {
        ([gap, rest @ ..], _) if gap.trim() == "..." => (0..=real.len()).any(|skipped| fits(rest, &real[skipped..])),
        ([shown, more_shown @ ..], [real, more_real @ ..]) => {
            shown.trim_end() == real.trim_end() && fits(more_shown, more_real)
        }
        _ => shown.is_empty() && real.is_empty(),
    }
}

/// The page as it would be with real output, and the number of commands in it.
fn run_page(page: &str) -> (String, usize) {
    let folder = tempfile::tempdir().unwrap();
    // A page that shows this step must work from a fresh clone. The others rely on its having been done.
    if !page.contains("$ mkdir -p out") {
        fs::create_dir(folder.path().join("out")).unwrap();
    }
    for name in ["tests", "proto", "descriptors", "examples"] {
        std::os::unix::fs::symlink(in_project(name), folder.path().join(name)).unwrap();
    }
    let (mut lines, mut rewritten, mut count, mut in_console) = (page.lines().peekable(), String::new(), 0, false);
    while let Some(line) = lines.next() {
        rewritten.extend([line, "\n"]);
        if line.starts_with("```") {
            in_console = line == "```console";
        }
        let Some(command) = line.strip_prefix("$ ").filter(|_| in_console) else { continue };
        let shown: Vec<&str> =
            std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("$ ") && *line != "```")).collect();
        let real = outputs(command, folder.path());
        let is_right = real.iter().any(|real| fits(&shown, &real.lines().collect::<Vec<_>>()));
        let kept = if is_right { shown } else { real[0].lines().collect() };
        rewritten.extend(kept.into_iter().flat_map(|line| [line, "\n"]));
        count += 1;
    }
    (rewritten, count)
}

/// What differs between a file and what it should hold, unless blessing mends it.
fn compare(file: &Path, real: &str) -> String {
    let kept = fs::read_to_string(file).unwrap_or_default();
    if kept != real && is_blessing() {
        fs::write(file, real).unwrap();
    }
    let first_change =
        kept.lines().chain([""]).zip(real.lines().chain([""])).enumerate().find(|(_, (kept, real))| kept != real);
    match first_change.filter(|_| !is_blessing()) {
        Some((at, (kept, real))) => format!("{}:{}\n  has:  {kept}\n  real: {real}\n", file.display(), at + 1),
        None => String::new(),
    }
}

#[test]
fn the_manual_shows_what_the_command_prints() {
    let (mut commands, mut wrong) = (0, String::new());
    for file in files_under(&in_project("docs"), "md").into_iter().chain([in_project("README.md")]) {
        let (real, count) = run_page(&fs::read_to_string(&file).unwrap());
        commands += count;
        wrong += &compare(&file, &real);
    }
    assert!(commands > 30 && wrong.is_empty(), "{wrong}");
}

fn help(words: &[&str], all: &mut String) {
    let text = tfreflect(&[words, &["--help"]].concat(), b"").text().to_owned();
    *all += &format!("$ tfreflect {}\n{text}\n", [words, &["--help"]].concat().join(" "));
    let listed = text.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    for name in
        listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next()).filter(|name| !["", "help"].contains(name))
    {
        help(&[words, &[name]].concat(), all);
    }
}

#[test]
fn help_is_as_in_its_snapshot() {
    let mut all = String::new();
    help(&[], &mut all);
    let wrong = compare(&in_project("tests/snapshots/help.txt"), &all);
    assert!(wrong.is_empty(), "{wrong}");
}

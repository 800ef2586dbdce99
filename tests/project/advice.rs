//! The library advises in its own terms, and keeps the causes of its errors.

use std::error::Error as _;
use std::{fs, io};

use regex::Regex;
use tfreflect::{Advice, Document, Error, ErrorKind, input};

use super::files_under;
use crate::support::{fixture, in_project, ty};

#[test]
fn no_string_of_the_library_names_a_flag_or_a_subcommand() {
    let command_word = Regex::new(r"--[a-z][a-z_-]*|`tfreflect [a-z]+").unwrap();
    let src = in_project("src");
    let mut found = Vec::new();
    for file in files_under(&src, "rs").iter().filter(|file| !file.starts_with(src.join("bin"))) {
        let source = fs::read_to_string(file).unwrap();
        for line in source.lines().filter(|line| !line.trim_start().starts_with("//")) {
            // Flags with an underscore are protoc's and XLA's.
            for word in command_word.find_iter(line).filter(|word| !word.as_str().contains('_')) {
                found.push(format!("{} {}", file.file_name().unwrap().display(), word.as_str()));
            }
        }
    }
    let kept = ["--schema", "--type", "--lenient", "--max-depth"].map(|flag| format!("kept_wording.rs {flag}"));
    assert_eq!(found, kept);
}

#[test]
fn every_function_that_advice_names_is_public() {
    let sources: String =
        files_under(&in_project("src"), "rs").iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    let advice = fs::read_to_string(in_project("src/error/advice.rs")).unwrap();
    let (_, wording) = advice.split_once("impl fmt::Display").unwrap();
    let call = Regex::new(r"`(?:arrow::)?(?:([A-Z]\w+)::)?([a-z_]+)[`(]").unwrap();
    assert!(call.captures_iter(wording).count() > 20);
    for found in call.captures_iter(wording) {
        let declaration = Regex::new(&format!(r"pub (const )?fn {}\b", &found[2])).unwrap();
        assert!(declaration.is_match(&sources), "{}", &found[0]);
        if let Some(ty) = found.get(1) {
            assert!(sources.contains(&format!("pub struct {}", ty.as_str())), "{}", &found[0]);
        }
    }
}

#[test]
fn advice_is_a_value_and_displays_in_terms_of_the_api() {
    let two = "{\"name\": \"a\"}\n{\"name\": \"b\"}\n";
    let mut input = input::OpenOptions::new().with_type(&ty("NodeDef")).open_reader("two", two.as_bytes()).unwrap();
    let error = input.read_document().unwrap_err();
    assert_eq!(error.advice(), Some(&Advice::PickOneMessage));
    assert!(error.to_string().contains("; pick one with `Input::with_limit`"), "{error}");

    let damaged = input::open(fixture("input/damaged.tfrecord")).unwrap().find_map(Result::err).unwrap();
    assert_eq!(damaged.advice(), Some(&Advice::RescueRecords));
}

#[test]
#[cfg(feature = "releases")]
fn a_type_of_another_release_advises_that_release() {
    let error = tfreflect::Schema::tensorflow().message("xla.CompileResponse").unwrap_err();
    assert_eq!(error.advice(), Some(&Advice::UseRelease(vec!["2.3", "2.12"])));
    assert!(error.to_string().ends_with("use `Schema::release(\"2.12\")`"), "{error}");
}

#[test]
fn an_error_of_the_system_stays_the_source() {
    let expected = fs::File::open("no/such/file").unwrap_err().raw_os_error();
    assert!(expected.is_some());
    let error = input::open("no/such/file").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io(io::ErrorKind::NotFound));
    assert_eq!(error.source().unwrap().downcast_ref::<io::Error>().unwrap().raw_os_error(), expected);
    assert_eq!(Error::from(io::Error::from(error.clone())).raw_os_error(), expected);
}

#[test]
fn carets_stand_under_wide_characters() {
    let error = Document::parse_text(&ty("NodeDef"), "name: '名前' nmae: 'x'").unwrap_err();
    let shown = error.to_string();
    assert_eq!(shown.lines().last(), Some(format!("  | {}^^^^", " ".repeat(13)).as_str()));
}

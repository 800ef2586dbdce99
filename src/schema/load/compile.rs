//! Finds and parses `.proto` sources and their imports.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use prost::Message as _;
use prost_types::FileDescriptorProto;

use super::file::{File, invalid, point_at};
use super::folder::{canonical, find_files};
use crate::error::{Error, Result};
use crate::schema::Schema;
use crate::schema::export::subset::stays_inside_folder;

/// protox's parser recurses. protoc allows messages 32 deep.
const MAX_NESTING: usize = 64;

struct ProtoSource {
    /// As the user would write it.
    shown: PathBuf,
    canonical: PathBuf,
    text: String,
    proto: FileDescriptorProto,
    /// The name that other files import it by.
    imported_as: Option<String>,
}

/// The files at `paths`, and those of their imports that are on disk and not among `loaded`.
pub(super) fn read_sources(paths: &[PathBuf], loaded: &[File], base: &Schema) -> Result<Vec<File>> {
    let mut folders = Vec::new();
    let mut sources = Vec::<ProtoSource>::new();
    for path in paths {
        let found = if path.is_dir() {
            folders.push(canonical(path)?);
            find_files(path, ".proto")?
        } else {
            vec![path.clone()]
        };
        for path in found {
            position_of(&path, &mut sources)?;
        }
    }

    let mut roots = Vec::new();
    let mut seen: HashSet<String> = loaded.iter().map(|file| file.name().to_owned()).collect();
    let mut at = 0;
    while let Some(source) = sources.get(at) {
        let candidates: Vec<PathBuf> =
            folders.iter().cloned().chain(source.canonical.ancestors().skip(1).map(Path::to_owned)).collect();
        for import in source.proto.dependency.clone() {
            if let Some(root) =
                candidates.iter().find(|root| stays_inside_folder(&import) && root.join(&import).is_file())
                && seen.insert(import.clone())
            {
                let imported = position_of(&root.join(&import), &mut sources)?;
                if let Some(other) = sources[imported].imported_as.replace(import.clone()) {
                    return Err(
                        invalid(format!("it is imported both as {other} and as {import}")).in_file(root.join(import))
                    );
                }
                roots.push(root.clone());
            }
        }
        at += 1;
    }

    roots.extend(folders);
    let files = sources.into_iter().map(|ProtoSource { shown, canonical, text, mut proto, imported_as }| {
        proto.name = imported_as.or_else(|| Some(default_name(&canonical, &roots, base)));
        File { origin: Some(shown), source: Some(text), ..File::new(proto.encode_to_vec().into(), proto) }
    });
    Ok(files.collect())
}

/// For a file that nothing imports: the name of the base's file whose path it has, else its path from a root.
fn default_name(path: &Path, roots: &[PathBuf], base: &Schema) -> String {
    let replaced = base.tables().files.iter().filter(|name| path.ends_with(name)).max_by_key(|name| name.len());
    replaced.cloned().unwrap_or_else(|| {
        let relative =
            roots.iter().map(PathBuf::as_path).chain(path.parent()).find_map(|root| path.strip_prefix(root).ok());
        relative.unwrap_or(path).iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    })
}

/// Reads the file unless it is among `sources` already.
fn position_of(path: &Path, sources: &mut Vec<ProtoSource>) -> Result<usize> {
    let canonical = canonical(path)?;
    if let Some(at) = sources.iter().position(|source| source.canonical.as_os_str() == canonical.as_os_str()) {
        return Ok(at);
    }
    let bytes = fs::read(path).map_err(|error| Error::from(error).in_file(path))?;
    // protoc skips a byte-order mark, and lets comments be in any encoding.
    let text = with_ranges_spelt_out(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'));
    let proto = parse(&text, std::str::from_utf8(&bytes).is_ok()).map_err(|error| error.in_file(path))?;
    sources.push(ProtoSource { shown: path.to_owned(), canonical, text, proto, imported_as: None });
    Ok(sources.len() - 1)
}

/// protox takes options after `extensions 5 to 5`, but not after `extensions 5`, which `descriptor.proto` has.
fn with_ranges_spelt_out(text: &str) -> String {
    let mut spelt = String::with_capacity(text.len());
    let mut copied = 0;
    for (at, _) in tokens(text).filter(|&(_, token)| token == "[") {
        let head = text[copied..at].trim_end();
        let before = head.trim_end_matches(|c: char| c.is_ascii_digit());
        let number = &head[before.len()..];
        let rest = before.trim_end();
        spelt.push_str(&text[copied..at]);
        if !number.is_empty() && (rest.ends_with(',') || rest.ends_with("extensions") && rest.len() < before.len()) {
            spelt.extend([" to ", number, " "]);
        }
        copied = at;
    }
    spelt + &text[copied..]
}

fn parse(text: &str, is_utf8: bool) -> Result<FileDescriptorProto> {
    let mut depth = 0usize;
    for (at, token) in tokens(text) {
        let refuse = |reason: String| Err(invalid(reason).at_text(text.as_bytes(), at..at + 1));
        match token {
            "{" | "<" if depth == MAX_NESTING => return refuse(format!("it nests more than {MAX_NESTING} deep")),
            "{" | "<" => depth += 1,
            "}" | ">" => depth = depth.saturating_sub(1),
            _ if !is_utf8 && token.contains(char::REPLACEMENT_CHARACTER) => return refuse("it is not UTF-8".into()),
            _ => {}
        }
    }
    if let Some((at, _)) = tokens(text).next().filter(|&(at, _)| text[at..].starts_with("edition")) {
        let error = invalid("sources that use editions cannot be compiled here");
        return Err(error.at_text(text.as_bytes(), at..at + "edition".len()).with_hint(
            "give the output of `protoc --include_imports --include_source_info --descriptor_set_out=FILE`",
        ));
    }
    protox::file::File::from_source("", text).map(FileDescriptorProto::from).map_err(|error| {
        // protox gives the place only in its debug form, as `NAME:LINE:COLUMN: reason`.
        let debug = format!("{error:?}");
        let mut numbers = debug.split(':').skip(1).map_while(|number| number.parse::<usize>().ok()?.checked_sub(1));
        match numbers.next().zip(numbers.next()) {
            Some((line, column)) => point_at(invalid(error.to_string()), text, line, column),
            None => invalid(error.to_string()),
        }
    })
}

/// The string literals and the other characters outside comments and blanks, with their offsets.
fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start = at;
            let rest = &text[at..];
            let first = rest.chars().next()?;
            let through = |end: &str| rest[1..].find(end).map_or(rest.len(), |found| 1 + found + end.len());
            let (length, is_token) = match first {
                '/' if rest.starts_with("//") => (through("\n"), false),
                '#' => (through("\n"), false),
                '/' if rest.starts_with("/*") => (rest[2..].find("*/").map_or(rest.len(), |found| found + 4), false),
                '"' | '\'' => {
                    let mut is_escaped = false;
                    let end = rest[1..].find(|c| {
                        let ends = c == '\n' || c == first && !is_escaped;
                        is_escaped = c == '\\' && !is_escaped;
                        ends
                    });
                    (end.map_or(rest.len(), |found| found + 2), true)
                }
                _ => (first.len_utf8(), !first.is_whitespace()),
            };
            at += length;
            if is_token {
                return Some((start, &rest[..length]));
            }
        }
    })
}

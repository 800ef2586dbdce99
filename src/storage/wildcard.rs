//! The names that one part of a glob matches, by the rules of `fnmatch`, which TensorFlow calls.
//!
//! The `glob` crate has other rules: there, `[^0]` matches `0`, and nothing escapes.

use std::io;

use regex::Regex;

use crate::error::{Error, ErrorKind, Result};

/// The characters that make a name a pattern. On Windows a backslash is a separator, and escapes nothing.
pub(crate) const WILDCARDS: &[char] = if cfg!(windows) { &['*', '?', '['] } else { &['*', '?', '[', '\\'] };

const CLASSES: [&str; 12] =
    ["alnum", "alpha", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "xdigit"];

/// A regex class with no character in it.
const NOTHING: &str = "[a&&b]";

/// The pattern for one name.
pub(super) struct Wildcard {
    regex: Regex,
    starts_with_dot: bool,
}

impl Wildcard {
    pub(super) fn new(pattern: &str) -> Result<Self> {
        let mut regex = String::from("(?s)^");
        let mut rest = pattern;
        while let Some((piece, after)) = next_piece(rest) {
            regex.push_str(&piece);
            rest = after;
        }
        if !rest.is_empty() {
            regex.push_str(NOTHING);
        }
        regex.push('$');
        let too_long = |_| Error::new(ErrorKind::Io(io::ErrorKind::NotFound), "no such file, and too long for a glob");
        let starts_with_dot = pattern.starts_with('.') || pattern.starts_with(r"\.");
        Ok(Wildcard { regex: Regex::new(&regex).map_err(too_long)?, starts_with_dot })
    }

    /// As in a shell, only a dot matches a leading dot. TensorFlow would take Spark's `.part-0.crc` for a shard.
    pub(super) fn matches(&self, name: &str) -> bool {
        (self.starts_with_dot || !name.starts_with('.')) && self.regex.is_match(name)
    }
}

/// The glob that matches `text` alone.
pub(crate) fn escape(text: &str) -> String {
    let mut glob = String::new();
    for character in text.chars() {
        match character {
            '*' | '?' | '[' => glob.extend(['[', character, ']']),
            '\\' if WILDCARDS.contains(&'\\') => glob.push_str(r"\\"),
            _ => glob.push(character),
        }
    }
    glob
}

/// The regex for what `pattern` starts with, and the rest. `None` at the end, or at a backslash that ends it.
fn next_piece(pattern: &str) -> Option<(String, &str)> {
    if pattern.starts_with('*') {
        return Some((".*".to_owned(), pattern.trim_start_matches('*')));
    }
    if let Some(rest) = pattern.strip_prefix('?') {
        return Some((".".to_owned(), rest));
    }
    if let Some(found) = pattern.strip_prefix('[').and_then(set) {
        return Some(found);
    }
    let (character, rest) = plain_character(pattern)?;
    Some((in_regex(character), rest))
}

/// The regex for the set whose `[` precedes `pattern`, and what follows it. `None` if it is never closed.
fn set(pattern: &str) -> Option<(String, &str)> {
    let negated = pattern.strip_prefix(['^', '!']);
    let mut regex = format!("[{}{NOTHING}", if negated.is_some() { "^" } else { "" });
    let mut rest = negated.unwrap_or(pattern);
    // The first member may be `]`.
    loop {
        if let Some((class, after)) = rest.strip_prefix("[:").and_then(|inside| inside.split_once(":]"))
            && class.bytes().all(|byte| byte.is_ascii_lowercase())
        {
            if CLASSES.contains(&class) {
                regex.push_str(&format!("[:{class}:]"));
            }
            rest = after;
        } else {
            let low;
            (low, rest) = plain_character(rest)?;
            let mut high = low;
            if let Some(after) = rest.strip_prefix('-').filter(|after| !after.starts_with(']')) {
                (high, rest) = plain_character(after)?;
            }
            if low <= high {
                regex.push_str(&format!("{}-{}", in_regex(low), in_regex(high)));
            }
        }
        if let Some(after) = rest.strip_prefix(']') {
            return Some((regex + "]", after));
        }
    }
}

/// The first character, after any backslash, and the rest.
fn plain_character(pattern: &str) -> Option<(char, &str)> {
    let mut characters = pattern.strip_prefix('\\').unwrap_or(pattern).chars();
    Some((characters.next()?, characters.as_str()))
}

fn in_regex(character: char) -> String {
    format!(r"\x{{{:x}}}", u32::from(character))
}

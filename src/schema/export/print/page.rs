//! Lines, blocks, blank lines and comments.

use std::fmt::{Display, Write};

use foldhash::HashMap;
use prost_types::FileDescriptorProto;
use prost_types::source_code_info::Location;

use crate::error::Inert;
use crate::schema::tables::qualified;

/// A declaration's source path, which finds its comments and options, and its full name.
pub(super) struct SourcePlace {
    pub(super) path: Vec<i32>,
    pub(super) name: String,
}

impl SourcePlace {
    pub(super) fn root(package: &str) -> SourcePlace {
        SourcePlace { path: Vec::new(), name: package.to_owned() }
    }

    pub(super) fn child(&self, list: u32, index: usize, name: &str) -> SourcePlace {
        SourcePlace { path: [&self.path[..], &[list as i32, index as i32]].concat(), name: qualified(&self.name, name) }
    }
}

/// By source path, lines of our own to print as trailing comments.
pub(in crate::schema) type Notes = HashMap<Vec<i32>, &'static str>;

pub(super) struct Page<'a> {
    text: String,
    depth: usize,
    wants_gap: bool,
    /// Whether nothing is in the innermost block yet.
    is_fresh: bool,
    comments: HashMap<&'a [i32], &'a Location>,
    pub(super) notes: Notes,
    /// Each with a position in its line of `text`. They go in last, since an empty block's `}` joins its first line.
    placed_notes: Vec<(usize, &'static str)>,
}

impl<'a> Page<'a> {
    const WIDTH: usize = 100;

    pub(super) fn new(file: &'a FileDescriptorProto) -> Self {
        let locations = file.source_code_info.iter().flat_map(|info| &info.location).filter(|at| !at.path.is_empty());
        let comments = locations.map(|at| (&at.path[..], at)).collect();
        Page {
            text: String::new(),
            depth: 0,
            wants_gap: false,
            is_fresh: true,
            comments,
            notes: Notes::default(),
            placed_notes: Vec::new(),
        }
    }

    pub(super) fn finish(self) -> String {
        let mut text = String::with_capacity(self.text.len());
        let mut copied = 0;
        for (at, note) in self.placed_notes {
            let line_end = at + self.text[at..].find('\n').unwrap_or(0);
            let _ = write!(text, "{}  // {note}", &self.text[copied..line_end]);
            copied = line_end;
        }
        text + &self.text[copied..]
    }

    /// A blank line, if more follows in this block.
    pub(super) fn gap(&mut self) {
        self.wants_gap = true;
    }

    pub(super) fn line(&mut self, line: impl Display) {
        if self.wants_gap && !self.is_fresh {
            self.text.push('\n');
        }
        (self.wants_gap, self.is_fresh) = (false, false);
        let _ = writeln!(self.text, "{:indent$}{line}", "", indent = 2 * self.depth);
    }

    /// A line with the comments of the declaration at `path`.
    pub(super) fn statement(&mut self, path: &[i32], line: impl Display) {
        let Some(&comments) = self.comments.get(path) else { return self.noted_line(path, line) };
        for detached in &comments.leading_detached_comments {
            self.gap();
            self.comment(detached);
            self.gap();
        }
        self.comment(comments.leading_comments());
        match comments.trailing_comments().trim_end() {
            "" => self.noted_line(path, line),
            one if !one.contains('\n') => self.line(format_args!("{line}  //{}", Inert(&one.replace('\t', " ")))),
            several => {
                self.line(line);
                self.comment(several);
                self.gap();
            }
        }
    }

    fn noted_line(&mut self, path: &[i32], line: impl Display) {
        self.line(line);
        if let Some(note) = self.notes.get(path) {
            self.placed_notes.push((self.text.len() - 1, note));
        }
    }

    fn comment(&mut self, comment: &str) {
        for line in comment.trim_end().lines() {
            self.line(format_args!("//{}", Inert(&line.trim_end().replace('\t', " "))));
        }
    }

    /// As many statements of `keyword` as keep the items within the width.
    pub(super) fn wrapped(&mut self, keyword: &str, mut items: &[String]) {
        while !items.is_empty() {
            let mut width = 2 * self.depth + keyword.len();
            let fitting = items.iter().take_while(|item| {
                width += item.len() + 2;
                width <= Self::WIDTH
            });
            let line;
            (line, items) = items.split_at(fitting.count().max(1));
            self.line(format_args!("{keyword} {};", line.join(", ")));
        }
    }

    pub(super) fn open(&mut self, path: &[i32], head: impl Display) {
        self.gap();
        self.statement(path, format_args!("{head} {{"));
        self.depth += 1;
        self.is_fresh = self.comments.get(path).is_none_or(|at| at.trailing_comments().trim_end().is_empty());
    }

    pub(super) fn close(&mut self) {
        self.depth -= 1;
        self.wants_gap = false;
        if std::mem::take(&mut self.is_fresh) {
            self.text.pop();
            self.text.push_str("}\n");
        } else {
            self.line('}');
        }
        self.gap();
    }
}

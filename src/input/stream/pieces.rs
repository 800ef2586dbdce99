//! Cutting a stream of text into its messages.

use std::io::Read;

use bytes::Bytes;
use memchr::{memchr, memchr_iter, memmem};

use crate::error::{Error, Result};
use crate::format::Container;
use crate::format::marker::is_marker;
use crate::records::{BATCH_RECORDS, Window};

/// One message that no record framing holds.
#[derive(Clone)]
pub(in crate::input) struct Piece {
    pub(in crate::input) bytes: Bytes,
    pub(in crate::input) number: u64,
    pub(in crate::input) lines_before: u64,
}

impl Piece {
    /// Places an error about this message in its file.
    pub(super) fn locate(&self, container: Container, error: Error) -> Error {
        if container.is_stream { error.in_record(self.number, 0).after_lines(self.lines_before) } else { error }
    }
}

/// Where one message ends and the next starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::input) enum Cut {
    /// JSON Lines.
    AfterLine,
    /// Indented JSON objects one after another, as `jq` prints them.
    AfterBrace,
    BeforeMarker,
}

impl Cut {
    /// No cut depends on more bytes than this.
    const REACH: usize = 32;

    /// The first cut whose sign starts at `from` or later.
    fn find(self, text: &[u8], from: usize) -> Option<usize> {
        let rest = &text[from..];
        let found = match self {
            Cut::AfterLine => memchr(b'\n', rest).map(|at| at + 1),
            Cut::AfterBrace => memmem::find(rest, b"\n{").map(|at| at + 1),
            Cut::BeforeMarker => memmem::find_iter(rest, b"\n#").map(|at| at + 1).find(|&at| is_marker(&rest[at..])),
        };
        found.map(|at| from + at)
    }
}

pub(in crate::input) struct Pieces<R> {
    window: Window<R>,
    cut: Cut,
    /// How much of the window is known to hold no cut.
    searched: usize,
    count: u64,
    lines: u64,
}

impl<R: Read> Pieces<R> {
    /// The first message starts at `start` in the window.
    pub(in crate::input) fn new(mut window: Window<R>, cut: Cut, start: usize) -> Self {
        let lines = memchr_iter(b'\n', &window.take(start)).count() as u64;
        Pieces { window, cut, searched: 0, count: 0, lines }
    }

    /// The next messages, at least one, or `None` at the end.
    pub(in crate::input) fn next_batch(&mut self) -> Result<Option<Vec<Piece>>> {
        let mut pieces = Vec::new();
        loop {
            while pieces.len() < BATCH_RECORDS
                && let Some(end) = self.cut.find(self.window.bytes(), self.searched)
            {
                match self.window.check_expansion(end) {
                    Ok(()) => self.take(end, &mut pieces),
                    // The next call meets it again.
                    Err(_) if !pieces.is_empty() => break,
                    Err(error) => return Err(error.in_record(self.count, self.window.offset())),
                }
            }
            if !pieces.is_empty() {
                return Ok(Some(pieces));
            }
            let size = self.window.bytes().len();
            self.searched = size.saturating_sub(Cut::REACH);
            let has_more = self.window.limits().check_size(size as u64).and_then(|()| self.window.fill());
            if !has_more.map_err(|error| error.in_record(self.count, self.window.offset()))? {
                self.take(size, &mut pieces);
                return Ok(Some(pieces).filter(|pieces| !pieces.is_empty()));
            }
        }
    }

    fn take(&mut self, size: usize, pieces: &mut Vec<Piece>) {
        let bytes = self.window.take(size);
        let lines_before = self.lines;
        self.searched = 0;
        self.lines += memchr_iter(b'\n', &bytes).count() as u64;
        if !bytes.trim_ascii().is_empty() {
            pieces.push(Piece { bytes, number: self.count, lines_before });
            self.count += 1;
        }
    }
}

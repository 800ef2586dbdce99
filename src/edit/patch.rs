//! The output of a splice, which can refer to the old bytes in place of copying them.

use std::ops::Range;

use crate::schema::{FieldDef, Kind};
use crate::view::Output;
use crate::wire::{Open, Writer};

/// A [`Writer`] that leaves gaps for what comes unchanged from `source`, so that it stays small beside a large message.
pub(crate) struct Patch<'s> {
    pub(super) writer: Writer,
    source: &'s [u8],
    /// Where each is in the writer, and what fills it.
    gaps: Vec<(u32, Range<u32>)>,
}

impl<'s> Patch<'s> {
    /// A shorter record is copied, unless it lengthens a gap: a note of it would cost more.
    const LEAST_GAP: usize = 8;
    /// Below this, gaps cost more time than their memory is worth.
    pub(super) const LEAST_SOURCE: usize = 1 << 20;

    /// One that copies everything into `writer`.
    pub(super) fn copying(writer: Writer) -> Self {
        Patch { writer, source: &[], gaps: Vec::new() }
    }

    /// For a new form of the message in `source`.
    pub(crate) fn over(source: &'s [u8]) -> Self {
        if source.len() < Self::LEAST_SOURCE {
            return Patch::copying(Writer::with_capacity(source.len() + 64));
        }
        Patch { writer: Writer::default(), source, gaps: Vec::new() }
    }

    /// All of the bytes.
    pub(crate) fn finish(self) -> Vec<u8> {
        if self.gaps.is_empty() {
            return self.writer.finish();
        }
        let filled =
            |(at, range): (u32, Range<u32>)| (at as usize, &self.source[range.start as usize..range.end as usize]);
        self.writer.finish_with(self.gaps.into_iter().map(filled))
    }
}

impl Output for Patch<'_> {
    type Open = Open;
    const IS_CANONICAL: bool = false;

    fn bits(&mut self, kind: Kind, bits: u64) {
        self.writer.bits(kind, bits);
    }

    fn bits_field(&mut self, field: &FieldDef, bits: u64) {
        self.writer.bits_field(field, bits);
    }

    fn bytes_field(&mut self, field: &FieldDef, bytes: &[u8]) {
        self.head(field, bytes.len());
        self.raw(bytes);
    }

    fn head(&mut self, field: &FieldDef, length: usize) {
        self.writer.head(field, length);
    }

    fn raw(&mut self, bytes: &[u8]) {
        let start = bytes.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr());
        // New values, and the records of embedded bytes, lie elsewhere.
        let (true, Ok(at)) = (start < self.source.len(), u32::try_from(self.writer.leave_gap(0))) else {
            return self.writer.raw(bytes);
        };
        let range = start as u32..(start + bytes.len()) as u32;
        match self.gaps.last_mut() {
            Some((last_at, last)) if *last_at == at && last.end == range.start => last.end = range.end,
            _ if bytes.len() < Self::LEAST_GAP => return self.writer.raw(bytes),
            _ => self.gaps.push((at, range)),
        }
        self.writer.leave_gap(bytes.len());
    }

    fn open(&mut self, field: &FieldDef) -> Open {
        self.writer.open(field)
    }

    fn close(&mut self, open: Open) {
        self.writer.close(open);
    }

    fn with_writer(&mut self, write: impl FnOnce(&mut Writer)) {
        write(&mut self.writer);
    }
}

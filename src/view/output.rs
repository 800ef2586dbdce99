//! Where the encoder's records go: into bytes, or only into a count of them.

use crate::schema::{FieldDef, Kind};
use crate::wire::{LEN, Open, Writer, varint_len};

pub(crate) trait Output {
    type Open;
    /// If not, parsed records are copied as they are, which spares looking into them.
    const IS_CANONICAL: bool = true;

    /// A number without a tag, as in a packed run.
    fn bits(&mut self, kind: Kind, bits: u64);
    fn bits_field(&mut self, field: &FieldDef, bits: u64);
    fn bytes_field(&mut self, field: &FieldDef, bytes: &[u8]);
    /// The tag and the length of a record whose contents follow.
    fn head(&mut self, field: &FieldDef, length: usize);
    /// Bytes that are encoded already.
    fn raw(&mut self, bytes: &[u8]);
    fn open(&mut self, field: &FieldDef) -> Self::Open;
    fn close(&mut self, open: Self::Open);
    /// For records of no field.
    fn with_writer(&mut self, write: impl FnOnce(&mut Writer));
}

impl Output for Writer {
    type Open = Open;

    #[inline(always)]
    fn bits(&mut self, kind: Kind, bits: u64) {
        Writer::bits(self, kind, bits);
    }

    #[inline(always)]
    fn bits_field(&mut self, field: &FieldDef, bits: u64) {
        Writer::bits_field(self, field, bits);
    }

    #[inline(always)]
    fn bytes_field(&mut self, field: &FieldDef, bytes: &[u8]) {
        Writer::bytes_field(self, field, bytes);
    }

    #[inline(always)]
    fn head(&mut self, field: &FieldDef, length: usize) {
        self.tag(field.number, LEN);
        self.varint(length as u64);
    }

    #[inline(always)]
    fn raw(&mut self, bytes: &[u8]) {
        Writer::raw(self, bytes);
    }

    #[inline(always)]
    fn open(&mut self, field: &FieldDef) -> Open {
        Writer::open(self, field)
    }

    #[inline(always)]
    fn close(&mut self, open: Open) {
        Writer::close(self, open);
    }

    fn with_writer(&mut self, write: impl FnOnce(&mut Writer)) {
        write(self);
    }
}

/// Gives up past a size, so that a large string is not copied only to be thrown away.
pub(super) struct CappedWriter {
    writer: Writer,
    max_size: usize,
    has_skipped: bool,
}

impl CappedWriter {
    pub(super) fn new(max_size: usize) -> Self {
        CappedWriter { writer: Writer::with_capacity(128), max_size, has_skipped: false }
    }

    /// `None` if there was too much.
    pub(super) fn into_whole(self) -> Option<Writer> {
        (!self.has_skipped && self.writer.len() <= self.max_size).then_some(self.writer)
    }
}

impl Output for CappedWriter {
    type Open = Open;

    #[inline(always)]
    fn bits(&mut self, kind: Kind, bits: u64) {
        self.writer.bits(kind, bits);
    }

    #[inline(always)]
    fn bits_field(&mut self, field: &FieldDef, bits: u64) {
        self.writer.bits_field(field, bits);
    }

    #[inline(always)]
    fn bytes_field(&mut self, field: &FieldDef, bytes: &[u8]) {
        self.head(field, bytes.len());
        self.raw(bytes);
    }

    #[inline(always)]
    fn head(&mut self, field: &FieldDef, length: usize) {
        self.writer.head(field, length);
    }

    #[inline(always)]
    fn raw(&mut self, bytes: &[u8]) {
        if self.writer.len() + bytes.len() > self.max_size {
            self.has_skipped = true;
        } else {
            self.writer.raw(bytes);
        }
    }

    #[inline(always)]
    fn open(&mut self, field: &FieldDef) -> Open {
        self.writer.open(field)
    }

    #[inline(always)]
    fn close(&mut self, open: Open) {
        self.writer.close(open);
    }

    fn with_writer(&mut self, write: impl FnOnce(&mut Writer)) {
        write(&mut self.writer);
    }
}

#[derive(Default)]
pub(super) struct ByteCounter(usize);

impl ByteCounter {
    pub(super) fn total(&self) -> usize {
        self.0
    }

    fn tag(&mut self, field: &FieldDef) {
        self.0 += varint_len((field.number << 3).into());
    }
}

impl Output for ByteCounter {
    /// Where the contents start. A group has no length, and its end is counted with its start.
    type Open = Option<usize>;

    fn bits(&mut self, kind: Kind, bits: u64) {
        self.0 += kind.fixed_width().unwrap_or_else(|| varint_len(kind.bits_to_wire(bits)));
    }

    fn bits_field(&mut self, field: &FieldDef, bits: u64) {
        self.tag(field);
        self.bits(field.kind, bits);
    }

    fn bytes_field(&mut self, field: &FieldDef, bytes: &[u8]) {
        self.head(field, bytes.len());
        self.raw(bytes);
    }

    fn head(&mut self, field: &FieldDef, length: usize) {
        self.tag(field);
        self.0 += varint_len(length as u64);
    }

    fn raw(&mut self, bytes: &[u8]) {
        self.0 += bytes.len();
    }

    fn open(&mut self, field: &FieldDef) -> Option<usize> {
        self.tag(field);
        if field.kind == Kind::Group {
            self.tag(field);
            return None;
        }
        Some(self.0)
    }

    fn close(&mut self, open: Option<usize>) {
        if let Some(start) = open {
            self.0 += varint_len((self.0 - start) as u64);
        }
    }

    fn with_writer(&mut self, write: impl FnOnce(&mut Writer)) {
        let mut out = Writer::default();
        write(&mut out);
        self.0 += out.len();
    }
}

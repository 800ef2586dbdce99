//! Where the encoder's records go: into bytes, or only into a count of them.

use crate::schema::{FieldDef, Kind};
use crate::wire::{Open, Writer, varint_len};

pub(crate) trait Output {
    type Open;

    /// A number without a tag, as in a packed run.
    fn bits(&mut self, kind: Kind, bits: u64);
    fn bits_field(&mut self, field: &FieldDef, bits: u64);
    fn bytes_field(&mut self, field: &FieldDef, bytes: &[u8]);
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
        self.tag(field);
        self.0 += varint_len(bytes.len() as u64) + bytes.len();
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

//! The methods of the [`Writer`] that take a field of a schema.

use super::FieldDef;
use crate::wire::{LEN, Open, Writer};

impl Writer {
    /// One record of a numeric field.
    #[inline]
    pub(crate) fn bits_field(&mut self, field: &FieldDef, bits: u64) {
        self.tag(field.number, field.kind.wire_type());
        self.bits(field.kind, bits);
    }

    /// One record of a string or bytes field.
    #[inline]
    pub(crate) fn bytes_field(&mut self, field: &FieldDef, bytes: &[u8]) {
        self.tag(field.number, LEN);
        self.delimited(bytes);
    }

    /// Starts one record of a field: a group if it is one, else a message, string, bytes or packed run.
    #[inline]
    pub(crate) fn open(&mut self, field: &FieldDef) -> Open {
        self.open_numbered(field.number, field.kind)
    }
}

//! The fast way through a packed list that is written a number a line, as protoc prints it.

use super::TextParser;
use crate::error::Result;
use crate::schema::{FieldDef, Kind};
use crate::text::cursor::TextCursor;
use crate::wire::Writer;

impl TextParser<'_> {
    /// After a value of `field`, whose run is open: takes the values that follow under its name, and counts them.
    ///
    /// It stops before whatever is unusual or wrong, which the general loop then reads or explains.
    #[inline(never)]
    pub(super) fn rest_of_run(&mut self, field: &FieldDef, out: &mut Writer) -> u32 {
        let cursor = &mut self.cursor;
        match field.kind {
            Kind::Float => take(cursor, field, |next| next.float().map(|bits| out.raw(&bits.to_le_bytes()))),
            Kind::Double => take(cursor, field, |next| next.double().map(|value| out.raw(&value.to_le_bytes()))),
            Kind::Int64 => {
                take(cursor, field, |next| next.integer(Kind::Int64).map(|bits| out.bits(Kind::Int64, bits)))
            }
            Kind::Bool | Kind::Enum => 0,
            kind => take(cursor, field, |next| next.integer(kind).map(|bits| out.bits(kind, bits))),
        }
    }
}

#[inline(always)]
fn take(
    cursor: &mut TextCursor<'_>,
    field: &FieldDef,
    mut copy_number: impl FnMut(&mut TextCursor<'_>) -> Result<()>,
) -> u32 {
    let mut next = *cursor;
    let mut count = 0u32;
    next.peek();
    if !next.eat_word(field.text_name().as_bytes()) || !next.eat(b':') {
        return 0;
    }
    next.peek();
    // What lies between two numbers is as a rule the same each time, so it is read once and then only compared. It
    // cannot be taken for the end of a number, since reading one checks that no letter follows.
    let between = &next.source[cursor.at..next.at];
    while next.peek() != b'[' && copy_number(&mut next).is_ok() {
        (cursor.at, count) = (next.at, count.saturating_add(1));
        if !next.rest().starts_with(between) {
            break;
        }
        next.at += between.len();
    }
    count
}

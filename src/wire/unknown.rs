//! Fields that the schema does not have.

use std::borrow::Cow;

use super::record::Records;
use super::writer::Writer;
use super::{FIXED32, FIXED64, GROUP_END, GROUP_START, LEN, MAX_FIELD_NUMBER, VARINT};
use crate::error::{Error, Result};
use crate::limits::Limits;

/// A wire record that its message's type has no field for.
///
/// ```
/// use tfreflect::{Document, Schema, UnknownField, UnknownValue};
///
/// // NodeDef has no field 15.
/// let node = Document::parse(&Schema::tensorflow().message("NodeDef")?, &b"\x78\x2a"[..])?;
/// let unknown = Vec::from_iter(node.view().unknown_fields());
/// assert_eq!(unknown, [UnknownField::new(15, UnknownValue::Varint(42))?]);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct UnknownField<'a> {
    number: u32,
    value: UnknownValue<'a>,
}

/// All that the wire says about a value without its schema.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum UnknownValue<'a> {
    /// Wire type 0: an integer, a bool or an enum.
    Varint(u64),
    /// Wire type 1: a double or a 64-bit fixed integer.
    Fixed64(u64),
    /// Wire type 2: a string, bytes, a message or a packed run.
    Bytes(Cow<'a, [u8]>),
    /// Wire type 3: the encoded fields between a group's start and its end.
    Group(Cow<'a, [u8]>),
    /// Wire type 5: a float or a 32-bit fixed integer.
    Fixed32(u32),
}

impl<'a> UnknownField<'a> {
    /// A field of this number and value. A group's contents are read once, to check them.
    ///
    /// # Errors
    ///
    /// - [`Mismatch`](crate::ErrorKind::Mismatch) if `number` is 0 or above 536,870,911.
    /// - [`Malformed`](crate::ErrorKind::Malformed) if a group's contents are not whole wire records, and
    ///   [`Limit`](crate::ErrorKind::Limit) if they pass the default limits of depth or size.
    pub fn new(number: u32, value: UnknownValue<'a>) -> Result<Self> {
        if !(1..=MAX_FIELD_NUMBER).contains(&number) {
            return Err(Error::mismatch(format!(
                "field numbers run from 1 to {MAX_FIELD_NUMBER}, so {number} is none"
            )));
        }
        if let UnknownValue::Group(contents) = &value {
            Records::new(contents, Limits::new().max_depth()).try_for_each(|record| record.map(drop))?;
        }
        Ok(UnknownField { number, value })
    }

    pub(super) fn checked(number: u32, value: UnknownValue<'a>) -> Self {
        UnknownField { number, value }
    }

    /// The field number.
    pub fn number(&self) -> u32 {
        self.number
    }

    /// The wire type: 0, 1, 2, 3 or 5.
    pub fn wire_type(&self) -> u32 {
        match self.value {
            UnknownValue::Varint(_) => VARINT,
            UnknownValue::Fixed64(_) => FIXED64,
            UnknownValue::Bytes(_) => LEN,
            UnknownValue::Group(_) => GROUP_START,
            UnknownValue::Fixed32(_) => FIXED32,
        }
    }

    /// The value.
    pub fn value(&self) -> &UnknownValue<'a> {
        &self.value
    }

    /// A copy that borrows nothing.
    pub fn into_owned(self) -> UnknownField<'static> {
        let value = match self.value {
            UnknownValue::Varint(value) => UnknownValue::Varint(value),
            UnknownValue::Fixed64(value) => UnknownValue::Fixed64(value),
            UnknownValue::Bytes(bytes) => UnknownValue::Bytes(bytes.into_owned().into()),
            UnknownValue::Group(bytes) => UnknownValue::Group(bytes.into_owned().into()),
            UnknownValue::Fixed32(value) => UnknownValue::Fixed32(value),
        };
        UnknownField { number: self.number, value }
    }

    /// Writes it with the shortest varints. `by_number` also sorts the fields of groups, as comparison needs.
    pub(crate) fn write(&self, out: &mut Writer, by_number: bool) {
        out.tag(self.number, self.wire_type());
        match &self.value {
            UnknownValue::Varint(value) => out.varint(*value),
            UnknownValue::Fixed64(value) => out.raw(&value.to_le_bytes()),
            UnknownValue::Fixed32(value) => out.raw(&value.to_le_bytes()),
            UnknownValue::Bytes(bytes) => out.delimited(bytes),
            UnknownValue::Group(contents) => {
                Self::write_all(Records::trusted(contents), out, by_number);
                out.tag(self.number, GROUP_END);
            }
        }
    }

    pub(crate) fn write_all<'f>(fields: impl Iterator<Item = UnknownField<'f>>, out: &mut Writer, by_number: bool) {
        if by_number {
            let mut fields: Vec<_> = fields.collect();
            fields.sort_by_key(|field| field.number);
            fields.iter().for_each(|field| field.write(out, true));
        } else {
            fields.for_each(|field| field.write(out, false));
        }
    }
}

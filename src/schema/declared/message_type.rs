//! What a message type declares.

use std::ops::RangeInclusive;

use super::{Declaration, ProtoFile};
use crate::error::{Error, Result};
use crate::schema::load::encoded::tag;
use crate::schema::model::Oneof;
use crate::schema::{EnumType, Field, MessageType};

/// One range of an `extensions` line: the numbers that other files may add to a [`MessageType`].
#[derive(Clone, Debug)]
pub struct ExtensionRange(pub(crate) Declaration);

impl ExtensionRange {
    /// Its field numbers.
    pub fn numbers(&self) -> RangeInclusive<u32> {
        field_numbers(self.0.raw().integer(tag::RANGE_START), self.0.raw().integer(tag::RANGE_END))
    }
}

/// A descriptor leaves out the end of a range of field numbers, and source includes it.
fn field_numbers(start: i32, end: i32) -> RangeInclusive<u32> {
    start as u32..=(end as u32).saturating_sub(1)
}

impl MessageType {
    /// Its own fields in declared order, without extensions.
    ///
    /// ```
    /// let ty = tfreflect::Schema::tensorflow().message("GraphDef")?;
    /// assert_eq!(Vec::from_iter(ty.declared_fields().map(|field| field.number())), [1, 4, 3, 2, 5]);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn declared_fields(&self) -> impl Iterator<Item = Field<'_>> {
        self.declaration().children(tag::MESSAGE_FIELD).filter_map(|child| child.field_in(self.schema()))
    }

    /// The extensions of this type that the schema declares anywhere, in order of number.
    pub fn extensions(&self) -> impl Iterator<Item = Field<'_>> {
        self.fields_by_tag().map(|(_, field)| field).filter(Field::is_extension)
    }

    /// The oneof with this `.proto` or camelCase name.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if it has none.
    pub fn oneof(&self, name: &str) -> Result<Oneof<'_>> {
        let index = self.def().oneof_named(name).ok_or_else(|| {
            Error::not_found(format!("{self} has no oneof `{name}`"))
                .suggesting(name, self.oneofs().map(|oneof| oneof.name()))
        })?;
        Ok(Oneof::new(self.schema(), self.def(), index))
    }

    /// The message types declared inside it, in order. The entries of its maps are among them.
    pub fn nested_messages(&self) -> impl Iterator<Item = MessageType> + use<> {
        self.declaration().children(tag::MESSAGE_NESTED).filter_map(|child| child.as_message())
    }

    /// The enums declared inside it, in order.
    pub fn nested_enums(&self) -> impl Iterator<Item = EnumType> + use<> {
        self.declaration().children(tag::MESSAGE_ENUM).filter_map(|child| child.as_enum())
    }

    /// The extensions declared inside it, of whatever types, in order.
    pub fn nested_extensions(&self) -> impl Iterator<Item = Field<'_>> {
        self.declaration().children(tag::MESSAGE_EXTENSION).filter_map(|child| child.field_in(self.schema()))
    }

    /// The names that no field may have, in declared order.
    pub fn reserved_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.def().reserved_names.iter().map(String::as_str)
    }

    /// The numbers that no field may have, in declared order.
    pub fn reserved_ranges(&self) -> impl ExactSizeIterator<Item = RangeInclusive<u32>> + '_ {
        self.def().reserved_numbers.iter().map(|range| field_numbers(range.start, range.end))
    }

    /// The numbers that are left for extensions, in declared order.
    pub fn extension_ranges(&self) -> impl ExactSizeIterator<Item = ExtensionRange> + use<> {
        self.declaration().children(tag::MESSAGE_EXTENSION_RANGE).map(ExtensionRange)
    }

    /// The file that declares it.
    pub fn file(&self) -> ProtoFile {
        ProtoFile(Declaration::of_file(self.schema(), self.def().file))
    }

    /// What it has in common with all declarations: its parent, its place in the source, and more.
    pub fn declaration(&self) -> Declaration {
        Declaration::named(self.schema(), self.def().file, self.full_name())
    }
}

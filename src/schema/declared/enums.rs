//! What an enum declares.

use std::ops::RangeInclusive;

use prost_reflect::{EnumDescriptor, EnumValueDescriptor};

use super::{Comments, Declaration, ProtoFile};
use crate::schema::load::encoded::tag;
use crate::schema::tables::{last_part, qualified};
use crate::schema::{EnumType, EnumValue};

/// One `NAME = number;` of an enum. Unlike an [`EnumValue`], it is always declared, and aliases are told apart.
///
/// ```
/// let dtype = tfreflect::Schema::tensorflow().enum_type("DataType")?;
/// let float = dtype.constants().nth(1).unwrap();
/// assert_eq!((float.name(), float.number(), float.is_deprecated()), ("DT_FLOAT", 1, false));
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EnumConstant(pub(super) Declaration);

impl EnumConstant {
    /// The name alone: `DT_FLOAT`.
    pub fn name(&self) -> &str {
        self.0.name()
    }

    /// The number on the wire.
    pub fn number(&self) -> i32 {
        self.0.raw().integer(tag::VALUE_NUMBER)
    }

    /// The enum that it belongs to.
    pub fn enum_type(&self) -> EnumType {
        self.0.parent().and_then(|parent| parent.as_enum()).expect("a value is in an enum")
    }

    /// The same value as prost-reflect has it. The first call on a schema loads its [pool](crate::Schema::pool).
    pub fn descriptor(&self) -> EnumValueDescriptor {
        self.enum_type().descriptor().get_value_by_name(self.name()).expect("the pool has every value of its schema")
    }

    /// What it has in common with all declarations.
    pub fn declaration(&self) -> Declaration {
        self.0.clone()
    }
}

impl EnumType {
    /// The name alone: `DataType`.
    pub fn name(&self) -> &str {
        last_part(self.full_name())
    }

    /// The declarations of its values, in order, aliases included.
    pub fn constants(&self) -> impl ExactSizeIterator<Item = EnumConstant> + use<> {
        self.declaration().children(tag::ENUM_VALUE).map(EnumConstant)
    }

    /// The names that no value may have, in declared order.
    pub fn reserved_names(&self) -> Vec<String> {
        self.declaration().raw().list(tag::ENUM_RESERVED_NAME).map(|name| name.text().to_owned()).collect()
    }

    /// The numbers that no value may have, in declared order.
    pub fn reserved_ranges(&self) -> Vec<RangeInclusive<i32>> {
        let declaration = self.declaration();
        let ranges = declaration.raw().list(tag::ENUM_RESERVED_RANGE);
        ranges.map(|range| range.integer(tag::RANGE_START)..=range.integer(tag::RANGE_END)).collect()
    }

    /// The file that declares it.
    pub fn file(&self) -> ProtoFile {
        ProtoFile(Declaration::of_file(&self.schema(), self.file_index()))
    }

    /// The same enum as prost-reflect has it. The first call on a schema loads its [pool](crate::Schema::pool).
    pub fn descriptor(&self) -> EnumDescriptor {
        self.schema().pool().get_enum_by_name(self.full_name()).expect("the pool has every enum of its schema")
    }

    /// What it has in common with all declarations: its parent, its place in the source, and more.
    ///
    /// An enum does not know its schema's limits, so what is reached from here has the default ones.
    pub fn declaration(&self) -> Declaration {
        Declaration::named(&self.schema(), self.file_index(), self.full_name())
    }
}

impl EnumValue<'_> {
    /// The declaration of its number, if there is one. Of several aliases it is the first.
    pub fn constant(&self) -> Option<EnumConstant> {
        let ty = self.enum_type();
        let full_name = qualified(ty.full_name(), self.name()?);
        Some(EnumConstant(Declaration::named(&ty.schema(), ty.file_index(), &full_name)))
    }

    /// The comments around its [declaration](EnumValue::constant).
    pub fn comments(&self) -> Comments {
        self.constant().map(|constant| constant.comments()).unwrap_or_default()
    }
}

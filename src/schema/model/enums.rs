//! Enums and their values.

use std::borrow::Cow;
use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use once_cell::sync::OnceCell;

use crate::error::{Error, Result};
use crate::schema::Schema;
use crate::schema::tables::forms::SchemaLink;

/// An enum: values by name and by number.
///
/// ```
/// let dtype = tfreflect::Schema::tensorflow().enum_type("DataType")?;
/// assert_eq!(dtype.value_named("DT_INT32")?.number(), 3);
/// assert_eq!(dtype.value(1).name(), Some("DT_FLOAT"));
/// assert_eq!(dtype.value(9999).name(), None);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone)]
pub struct EnumType(Arc<EnumDef>);

struct EnumDef {
    full_name: String,
    is_closed: bool,
    link: Arc<SchemaLink>,
    file: u32,
    /// In declared order: the first is the default, and the first of several aliases is the one printed.
    values: Vec<(Cow<'static, str>, i32)>,
    by_number: Vec<(i32, u32)>,
    /// The hash of each name and its position, in order: a search then compares only one string.
    /// It waits for the first search, which for most enums never comes.
    by_name: OnceCell<Vec<(u64, u32)>>,
}

fn hash_of_name(name: &[u8]) -> u64 {
    foldhash::fast::FixedState::default().hash_one(name)
}

impl EnumType {
    pub(in crate::schema) fn new(
        full_name: String,
        is_closed: bool,
        values: Vec<(Cow<'static, str>, i32)>,
        (link, file): (Arc<SchemaLink>, u32),
    ) -> Self {
        let mut by_number: Vec<_> = values.iter().map(|value| value.1).zip(0..).collect();
        by_number.sort_unstable();
        by_number.dedup_by_key(|entry| entry.0);
        EnumType(Arc::new(EnumDef { full_name, is_closed, link, file, values, by_number, by_name: OnceCell::new() }))
    }

    pub(in crate::schema) fn schema(&self) -> Schema {
        self.0.link.schema()
    }

    pub(in crate::schema) fn file_index(&self) -> u32 {
        self.0.file
    }

    /// The name with its package: `tensorflow.DataType`.
    pub fn full_name(&self) -> &str {
        &self.0.full_name
    }

    /// Whether only the declared numbers are values, as in proto2. Any other number is then an unknown field.
    pub fn is_closed(&self) -> bool {
        self.0.is_closed
    }

    /// The declared names and numbers, in order, aliases included.
    pub fn values(&self) -> impl ExactSizeIterator<Item = (&str, i32)> {
        self.0.values.iter().map(|(name, number)| (&**name, *number))
    }

    /// The value with this number, declared or not.
    pub fn value(&self, number: i32) -> EnumValue<'_> {
        EnumValue { ty: self, number }
    }

    /// The value with this name, found by binary search.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if the enum declares no such name. Case matters.
    pub fn value_named(&self, name: &str) -> Result<EnumValue<'_>> {
        self.number_of(name.as_bytes()).map(|number| self.value(number)).ok_or_else(|| {
            Error::not_found(format!("{} has no value `{name}`", self.full_name()))
                .suggesting(name, self.values().map(|(name, _)| name))
        })
    }

    pub(crate) fn number_of(&self, name: &[u8]) -> Option<i32> {
        let EnumDef { values, by_name, .. } = &*self.0;
        let by_name = by_name.get_or_init(|| {
            let mut hashes: Vec<_> = values.iter().map(|value| hash_of_name(value.0.as_bytes())).zip(0..).collect();
            hashes.sort_unstable();
            hashes
        });
        let hash = hash_of_name(name);
        let candidates = by_name[by_name.partition_point(|entry| entry.0 < hash)..].iter();
        let mut candidates = candidates.take_while(|entry| entry.0 == hash).map(|entry| &values[entry.1 as usize]);
        candidates.find(|value| value.0.as_bytes() == name).map(|value| value.1)
    }

    #[inline]
    pub(crate) fn name_of(&self, number: i32) -> Option<&str> {
        let EnumDef { values, by_number, .. } = &*self.0;
        // Most enums count from zero without gaps.
        let at = match by_number.get(number as usize) {
            Some(&(found, at)) if found == number => at,
            _ => by_number[by_number.binary_search_by_key(&number, |entry| entry.0).ok()?].1,
        };
        Some(&values[at as usize].0)
    }

    /// Whether a field of this type can hold `number`.
    pub(crate) fn admits(&self, number: i32) -> bool {
        !self.is_closed() || self.name_of(number).is_some()
    }

    pub(crate) fn default_number(&self) -> i32 {
        self.0.values.first().map_or(0, |value| value.1)
    }
}

impl PartialEq for EnumType {
    fn eq(&self, other: &Self) -> bool {
        self.full_name() == other.full_name()
    }
}

impl Eq for EnumType {}

impl Hash for EnumType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.full_name().hash(state);
    }
}

impl fmt::Debug for EnumType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.full_name())
    }
}

/// A value of an enum. It displays as its name, or as its number if the schema has no name for it.
///
/// ```
/// let dtype = tfreflect::Schema::tensorflow().enum_type("DataType")?;
/// assert_eq!(dtype.value(9).to_string(), "DT_INT64");
/// assert_eq!(dtype.value(9999).to_string(), "9999");
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct EnumValue<'a> {
    ty: &'a EnumType,
    number: i32,
}

impl<'a> EnumValue<'a> {
    /// The number on the wire.
    pub fn number(&self) -> i32 {
        self.number
    }

    /// The name, if the schema has one for this number.
    pub fn name(&self) -> Option<&'a str> {
        self.ty.name_of(self.number)
    }

    /// The enum that it belongs to.
    pub fn enum_type(&self) -> &'a EnumType {
        self.ty
    }
}

impl fmt::Display for EnumValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.pad(name),
            None => self.number.fmt(f),
        }
    }
}

impl fmt::Debug for EnumValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

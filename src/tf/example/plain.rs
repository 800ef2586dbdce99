//! The features of an `Example` straight from its bytes, where it is written as protobuf's own encoders write it.
//!
//! An index spends five slots on each feature, and whole datasets are read only to be put in columns. This accepts a
//! part of what the parser accepts, after the same checks. It gives up on the rest, which then goes to the parser.

use super::feature::{Example, FeatureKind};
use crate::schema::{FieldDef, Kind, MessageType};
use crate::wire::{LEN, Packed, are_whole_varints, take_delimited};

/// The tags of an `Example` and its parts, from their descriptors.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlainExamples {
    features: u8,
    entry: u8,
    key: u8,
    value: u8,
    /// For each of [`FeatureKind::ALL`]: of its list in a `Feature`, and of the values in that.
    lists: [(u8, u8); 3],
}

/// A feature whose values have been checked.
#[derive(Clone, Copy)]
pub(crate) struct PlainFeature<'a> {
    pub(crate) kind: Option<FeatureKind>,
    /// A packed run, or the records of byte strings.
    pub(crate) values: &'a [u8],
    tag: u8,
}

impl PlainExamples {
    /// Features, an entry, a feature and its list.
    const DEPTH: u32 = 4;

    /// `None` for any other type, and where the limits would refuse a feature.
    pub(crate) fn of(ty: &MessageType) -> Option<Self> {
        let schema = ty.schema();
        let inside = |field: &FieldDef| Some(&schema.def(field.message?).fields[..]);
        let tag = |field: &FieldDef| u8::try_from(field.number << 3 | LEN).ok().filter(u8::is_ascii);
        let ([features], true) = (&ty.def().fields[..], Example::accepts(ty)) else { return None };
        let entry = inside(features)?.first()?;
        let [key, value] = inside(entry)? else { return None };
        let list = |kind: usize| {
            let list = inside(value)?.get(kind)?;
            Some((tag(list).filter(|_| list.kind == Kind::Message)?, tag(inside(list)?.first()?)?))
        };
        let are_delimited = [features, value].iter().all(|field| field.kind == Kind::Message);
        (are_delimited && schema.limits().max_depth() >= Self::DEPTH).then_some(PlainExamples {
            features: tag(features)?,
            entry: tag(entry)?,
            key: tag(key)?,
            value: tag(value)?,
            lists: [list(0)?, list(1)?, list(2)?],
        })
    }

    /// Visits the entries in wire order. `visit` must check that the name is UTF-8.
    ///
    /// `None` if `visit` gives that, or the record is not plain. If it is sound all the same, then those visited so far
    /// are its first entries.
    #[inline(always)]
    pub(crate) fn for_each<'a>(
        &self,
        record: &'a [u8],
        mut visit: impl FnMut(&'a [u8], PlainFeature<'a>) -> Option<()>,
    ) -> Option<()> {
        let mut entries = only(record, self.features)?;
        while !entries.is_empty() {
            let mut entry = take_delimited(&mut entries, self.entry)?;
            let name = take_delimited(&mut entry, self.key)?;
            let feature = only(entry, self.value)?;
            let [(bytes_list, bytes), (float_list, floats), (int64_list, int64s)] = self.lists;
            let plain = |kind, values| PlainFeature { kind: Some(kind), values, tag: bytes };
            // A call for each kind, so that the visitor is compiled for each.
            match feature.first() {
                Some(&tag) if tag == bytes_list => {
                    let strings = plain(FeatureKind::Bytes, only(feature, tag)?);
                    let mut rest = strings.values;
                    while !rest.is_empty() {
                        take_delimited(&mut rest, bytes)?;
                    }
                    visit(name, strings)?;
                }
                Some(&tag) if tag == float_list => {
                    let run = only(only(feature, tag)?, floats).filter(|run| run.len().is_multiple_of(4))?;
                    visit(name, plain(FeatureKind::Float, run))?;
                }
                Some(_) => {
                    let run = only(only(feature, int64_list)?, int64s).filter(|run| are_whole_varints(run))?;
                    visit(name, plain(FeatureKind::Int64, run))?;
                }
                None => visit(name, PlainFeature { kind: None, values: &[], tag: bytes })?,
            }
        }
        Some(())
    }
}

/// The contents of the one record that `message` is made of. Without any, that field is empty.
#[inline(always)]
fn only(mut message: &[u8], tag: u8) -> Option<&[u8]> {
    if message.is_empty() {
        return Some(message);
    }
    take_delimited(&mut message, tag).filter(|_| message.is_empty())
}

impl<'a> PlainFeature<'a> {
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        match self.kind {
            Some(FeatureKind::Float) => self.values.len() / 4,
            Some(FeatureKind::Int64) => self.integers().len(),
            _ => self.strings().count(),
        }
    }

    #[inline(always)]
    pub(crate) fn integers(&self) -> Packed<'a> {
        Packed::new(self.values, Kind::Int64)
    }

    #[inline(always)]
    pub(crate) fn strings(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let (mut rest, tag) = (self.values, self.tag);
        std::iter::from_fn(move || take_delimited(&mut rest, tag))
    }
}

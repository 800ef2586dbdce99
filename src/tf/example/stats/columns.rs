//! The values of a batch of records, feature by feature.

use smallvec::SmallVec;
use twox_hash::XxHash3_64;

use crate::error::Result;
use crate::tf::example::feature::{Example, Feature, FeatureKind};
use crate::tf::example::names::Names;
use crate::tf::example::plain::{PlainExamples, PlainFeature};
use crate::view::View;

/// The columns that one name can have: for each kind, a feature and a feature list.
pub(super) const SLOTS: usize = 2 * FeatureKind::ALL.len();
/// How much of a byte string is kept, to show it by.
pub(super) const PREFIX: usize = 48;

#[derive(Default)]
pub(crate) struct Columns {
    records: u64,
    names: Names,
    /// By the number of the name.
    places: Vec<Places>,
    /// In the order in which they first came up, each with the number of its name.
    columns: Vec<(usize, Column)>,
    /// Empty for all.
    picked: Vec<String>,
}

#[derive(Clone, Default)]
struct Places {
    by_slot: [Option<u32>; SLOTS],
    is_left_out: bool,
    /// The last record that was tried as a plain one with this name in it, from 1.
    seen_in: u64,
}

pub(super) struct Column {
    pub(super) kind: FeatureKind,
    pub(super) is_list: bool,
    pub(super) presence: Presence,
    /// For bytes, their sizes.
    pub(super) integers: Vec<i64>,
    pub(super) floats: Vec<f32>,
    pub(super) hashes: Vec<u64>,
    /// The first [`PREFIX`] bytes of each string, one after another.
    pub(super) prefixes: Vec<u8>,
    /// The record that it was last in, from 1.
    last_record: u64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Presence {
    pub(super) records: u64,
    pub(super) values: u64,
    pub(super) fewest: usize,
    pub(super) most: usize,
}

impl Default for Presence {
    fn default() -> Self {
        Presence { records: 0, values: 0, fewest: usize::MAX, most: 0 }
    }
}

impl Presence {
    #[inline]
    pub(super) fn include(&mut self, other: &Presence) {
        self.records += other.records;
        self.values += other.values;
        self.fewest = self.fewest.min(other.fewest);
        self.most = self.most.max(other.most);
    }
}

impl Columns {
    /// With no names, every feature gets a column.
    pub(crate) fn of_features(names: &[String]) -> Self {
        Columns { picked: names.to_vec(), ..Columns::default() }
    }

    pub(super) fn records(&self) -> u64 {
        self.records
    }

    /// About the bytes that it holds.
    pub(crate) fn size(&self) -> usize {
        let values = |column: &Column| {
            8 * (column.integers.len() + column.hashes.len()) + 4 * column.floats.len() + column.prefixes.len()
        };
        let names = self.names.iter().map(|name| 2 * (size_of::<Places>() + name.len()));
        let columns = self.columns.iter().map(|(_, column)| size_of::<Column>() + values(column));
        size_of::<Self>() + names.chain(columns).sum::<usize>()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &Column)> {
        self.columns.iter().map(|(name, column)| (self.names.name(*name), column))
    }

    pub(crate) fn add(&mut self, record: View<'_>) -> Result<()> {
        let example = Example::new(record)?;
        self.records += 1;
        for (name, feature) in example.features() {
            self.add_feature(name, feature, false);
        }
        for (name, list) in example.feature_lists() {
            for step in list.iter() {
                self.add_feature(name, step, true);
            }
        }
        Ok(())
    }

    fn add_feature(&mut self, name: &str, feature: Feature<'_>, is_list: bool) {
        let (Some(name), Some(kind)) = (self.names.number(name.as_bytes()), feature.kind()) else { return };
        let Some(column) = self.column(name, kind, is_list, feature.len()) else { return };
        let Some(values) = feature.values() else { return };
        match kind {
            FeatureKind::Int64 => values.for_each_bits(|bits| column.integers.push(bits as i64)),
            FeatureKind::Float => values.for_each_bits(|bits| column.floats.push(f32::from_bits(bits as u32))),
            FeatureKind::Bytes => values.raw_iter().for_each(|value| column.push_string(value.bytes())),
        }
    }

    /// Takes in an `Example` from its bytes, if it is plain and has no name twice. If not, nothing has been taken.
    pub(crate) fn add_plain(&mut self, plain: &mut PlainExamples, record: &[u8]) -> bool {
        let mut features: SmallVec<[(usize, PlainFeature<'_>); 64]> = SmallVec::new();
        let read = plain.for_each(record, &mut self.names, |name, feature| {
            features.push((name, feature));
            Some(())
        });
        let number = self.records + 1;
        let mut is_first = |name| std::mem::replace(&mut self.places_of(name).seen_in, number) != number;
        if read.is_none() || !features.iter().all(|&(name, _)| is_first(name)) {
            return false;
        }
        self.records = number;
        for (name, feature) in features {
            let Some(column) = feature.kind.and_then(|kind| self.column(name, kind, false, feature.len())) else {
                continue;
            };
            match column.kind {
                FeatureKind::Int64 => feature.integers().for_each(|bits| column.integers.push(bits as i64)),
                FeatureKind::Float => {
                    column.floats.extend(feature.values.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)))
                }
                FeatureKind::Bytes => feature.for_each_string(|value| column.push_string(value)),
            }
        }
        true
    }

    #[inline]
    fn places_of(&mut self, name: usize) -> &mut Places {
        while self.places.len() <= name {
            let new = self.names.name(self.places.len());
            let is_left_out = !self.picked.is_empty() && !self.picked.iter().any(|picked| picked == new);
            self.places.push(Places { is_left_out, ..Places::default() });
        }
        &mut self.places[name]
    }

    /// The column for `length` more values of the latest record, unless its name is left out.
    #[inline]
    fn column(&mut self, name: usize, kind: FeatureKind, is_list: bool, length: usize) -> Option<&mut Column> {
        let next = self.columns.len() as u32;
        let places = Some(self.places_of(name)).filter(|places| !places.is_left_out)?;
        let place = *places.by_slot[slot(kind, is_list)].get_or_insert(next);
        if place == next {
            self.columns.push((name, Column::new(kind, is_list)));
        }
        let (_, column) = &mut self.columns[place as usize];
        let records = u64::from(std::mem::replace(&mut column.last_record, self.records) != self.records);
        column.presence.include(&Presence { records, values: length as u64, fewest: length, most: length });
        Some(column)
    }
}

fn slot(kind: FeatureKind, is_list: bool) -> usize {
    2 * kind as usize + usize::from(is_list)
}

impl Column {
    #[cold]
    fn new(kind: FeatureKind, is_list: bool) -> Self {
        Column {
            kind,
            is_list,
            presence: Presence::default(),
            integers: Vec::new(),
            floats: Vec::new(),
            hashes: Vec::new(),
            prefixes: Vec::new(),
            last_record: 0,
        }
    }

    pub(super) fn slot(&self) -> usize {
        slot(self.kind, self.is_list)
    }

    #[inline]
    fn push_string(&mut self, value: &[u8]) {
        self.integers.push(value.len() as i64);
        self.hashes.push(XxHash3_64::oneshot(value));
        self.prefixes.extend_from_slice(&value[..value.len().min(PREFIX)]);
    }
}

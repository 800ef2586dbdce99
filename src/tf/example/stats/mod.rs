//! Statistics of each feature of a dataset.
//!
//! Workers turn records into `columns`, and then each feature's are added up in order. Merging partial sums would be as
//! fast, but their rounding and their estimates would depend on where each batch happened to end.

mod columns;
mod distinct;
mod frequent;
mod numbers;

use std::ops::RangeInclusive;
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

pub(crate) use columns::Columns;
use columns::{Column, Presence};
pub use frequent::CommonValue;
use frequent::Frequent;
pub use numbers::Bin;
use numbers::Numbers;

use super::feature::FeatureKind;
use crate::error::{Advice, Error, Result};
use crate::limits::Limits;
use crate::parallel;
use crate::view::Value;

/// What the values of each feature are like, from [`Input::feature_stats`](crate::input::Input::feature_stats).
#[derive(Clone, Debug, Default)]
pub struct Stats {
    records: u64,
    features: Vec<FeatureStats>,
    /// By the name, and then by [`Column::slot`].
    places: HashMap<Box<str>, [Option<usize>; columns::SLOTS]>,
}

/// The values of one feature. If it has two kinds in a dataset, there is one of these for each.
///
/// All figures are exact but for two, which say when they are estimates: the number of distinct values, and the counts
/// of the commonest.
#[derive(Clone, Debug)]
pub struct FeatureStats {
    name: Box<str>,
    kind: FeatureKind,
    is_list: bool,
    presence: Presence,
    /// For bytes, of their sizes.
    numbers: Numbers,
    frequent: Frequent,
}

impl Stats {
    const MOST_FEATURES: usize = 10_000;

    /// Takes in the records that follow those so far. The features are shared among `threads`.
    ///
    /// The counters of all features do not fit in a cache, so many batches at once are faster than one at a time.
    pub(crate) fn add(&mut self, batches: &[Columns], threads: usize) -> Result<()> {
        let mut columns: Vec<Vec<&Column>> = Vec::new();
        for batch in batches {
            self.records += batch.records();
            for (name, column) in batch.iter() {
                let place = match self.places.get(name).and_then(|slots| slots[column.slot()]) {
                    Some(place) => place,
                    None => self.add_feature(name, column)?,
                };
                columns.resize_with(self.features.len(), Vec::new);
                columns[place].push(column);
            }
        }
        let features: Vec<Mutex<&mut FeatureStats>> = self.features.iter_mut().map(Mutex::new).collect();
        let add = |place: usize| {
            let mut feature = features[place].lock().unwrap_or_else(PoisonError::into_inner);
            columns[place].iter().for_each(|column| feature.add(column));
            Ok(())
        };
        parallel::each(columns.len(), threads, &Limits::new(), add).map(drop)
    }

    fn add_feature(&mut self, name: &str, column: &Column) -> Result<usize> {
        let place = self.features.len();
        if place == Self::MOST_FEATURES {
            let error = Error::unsupported(format!("the records have more features than the limit of {place}"));
            return Err(error.with_advice(Advice::PickFewerColumns));
        }
        // Later features get less room, which bounds the memory of all.
        let room = match place {
            ..128 => 4096,
            128..1024 => 256,
            _ => 32,
        };
        self.places.entry(name.into()).or_default()[column.slot()] = Some(place);
        self.features.push(FeatureStats {
            name: name.into(),
            kind: column.kind,
            is_list: column.is_list,
            presence: Presence::default(),
            numbers: Numbers::new(column.kind != FeatureKind::Float),
            frequent: Frequent::new(column.kind, room),
        });
        Ok(place)
    }

    /// The number of records.
    pub fn records(&self) -> u64 {
        self.records
    }

    /// The features, or a `SequenceExample`'s context, in order of name. One that never has a kind is not among them.
    pub fn features(&self) -> impl ExactSizeIterator<Item = &FeatureStats> {
        self.sorted(false)
    }

    /// A `SequenceExample`'s feature lists, in order of name.
    pub fn feature_lists(&self) -> impl ExactSizeIterator<Item = &FeatureStats> {
        self.sorted(true)
    }

    fn sorted(&self, are_lists: bool) -> std::vec::IntoIter<&FeatureStats> {
        let mut features: Vec<_> = self.features.iter().filter(|feature| feature.is_list == are_lists).collect();
        features.sort_by_key(|feature| (feature.name(), feature.kind));
        features.into_iter()
    }
}

impl FeatureStats {
    fn add(&mut self, column: &Column) {
        self.presence.include(&column.presence);
        self.numbers.add_integers(&column.integers);
        self.numbers.add_floats(&column.floats);
        self.frequent.add(column);
    }

    /// Its key in the records.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What its values are.
    pub fn kind(&self) -> FeatureKind {
        self.kind
    }

    /// The number of records that have it, with this kind.
    pub fn present(&self) -> u64 {
        self.presence.records
    }

    /// The fewest and the most values that it has in a record, or in a step.
    pub fn lengths(&self) -> RangeInclusive<usize> {
        self.presence.fewest..=self.presence.most
    }

    /// The number of its values in all records.
    pub fn values(&self) -> u64 {
        self.presence.values
    }

    /// The least finite number, as an `I64` or an `F32`. `None` if there is none, as for bytes.
    pub fn min(&self) -> Option<Value<'static>> {
        Some(self.numeric()?.bounds()?[0])
    }

    /// The greatest finite number.
    pub fn max(&self) -> Option<Value<'static>> {
        Some(self.numeric()?.bounds()?[1])
    }

    /// The mean of the finite numbers.
    pub fn mean(&self) -> Option<f64> {
        self.numeric()?.mean()
    }

    /// Their standard deviation as a population, as NumPy's `std` gives it.
    pub fn std(&self) -> Option<f64> {
        self.numeric()?.deviation()
    }

    /// For bytes: the least and the greatest size of a value.
    pub fn sizes(&self) -> Option<RangeInclusive<u64>> {
        let [least, most] = self.numbers.bounds().filter(|_| self.kind == FeatureKind::Bytes)?;
        Some(least.to().ok()?..=most.to().ok()?)
    }

    /// The numbers that are zero, or the byte strings that are empty.
    pub fn zero_count(&self) -> u64 {
        self.numbers.zeros
    }

    /// The NaNs.
    pub fn nan_count(&self) -> u64 {
        self.numbers.nans
    }

    /// The infinities, of either sign.
    pub fn infinity_count(&self) -> u64 {
        self.numbers.infinities
    }

    /// Up to 20 bins of one width, a power of two, that hold the finite numbers, or for bytes their sizes. Integers past
    /// 2⁵³ are binned as the nearest double.
    pub fn histogram(&self) -> Vec<Bin> {
        self.numbers.histogram()
    }

    /// The number of different values. All NaNs are one, and so are the two zeros.
    pub fn distinct(&self) -> u64 {
        self.frequent.distinct().min(self.values())
    }

    /// Up to 10 of the commonest values, the commonest first.
    ///
    /// If they [are estimated](FeatureStats::is_estimated), only those are given that are sure to stand out.
    pub fn top(&self) -> Vec<CommonValue<'_>> {
        self.frequent.commonest(10)
    }

    /// Whether there were too many different values to count each: more than 4,096, or 256 after the first 128
    /// features, or 32 after the first 1,024.
    ///
    /// [`FeatureStats::distinct`] then has a standard error of 0.8%, 3% or 9%, and the count of a common value may be too
    /// low by [`FeatureStats::undercount`].
    pub fn is_estimated(&self) -> bool {
        self.undercount() > 0
    }

    /// The most by which the count of a common value can be too low.
    pub fn undercount(&self) -> u64 {
        self.frequent.undercount
    }

    fn numeric(&self) -> Option<&Numbers> {
        (self.kind != FeatureKind::Bytes).then_some(&self.numbers)
    }
}

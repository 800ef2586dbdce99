//! Gathering the [`Spec`] or the [`Stats`] of an input.

use super::input::Input;
use crate::error::{Advice, Result};
use crate::parallel;
use crate::remark::{Remark, RemarkKind, Remarks};
use crate::tf::example::{Columns, PlainExamples, Spec, Stats};
use crate::view::View;

impl Input {
    /// Reads the `Example`s or `SequenceExample`s that are left, on all cores, and says what their features are like.
    ///
    /// Memory grows with the number of different names, not of records.
    ///
    /// ```
    /// let spec = tfreflect::input::open("tests/fixtures/input/train@2")?.feature_spec()?;
    /// for feature in spec.features() {
    ///     println!("{}: lengths {:?}, missing in {} records", feature.name(), feature.lengths(), feature.missing());
    /// }
    /// assert!(spec.records() > 0);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `ErrorKind::Mismatch` if the messages are of another type, and whatever ends [`Input::process`].
    pub fn feature_spec(&mut self) -> Result<Spec> {
        self.feature_spec_by(|spec, part| {
            spec.merge(part);
            Ok(())
        })
    }

    /// Like [`Input::feature_spec`], where `merge` adds what each batch came to, and may end the reading.
    pub(crate) fn feature_spec_by(&mut self, mut merge: impl FnMut(&mut Spec, &Spec) -> Result<()>) -> Result<Spec> {
        self.parses_records = true;
        let plain = self.message_type_if_any()?.and_then(|ty| PlainExamples::of(&ty));
        let mut spec = Spec::new();
        let mut remarks = Remarks::new();
        let gathered = self.process_sized_batches(
            |items, part: &mut (Spec, Remarks)| {
                let mut plain = plain.clone();
                items.for_each_unless(
                    part,
                    |(spec, _), record| plain.as_mut().is_some_and(|plain| spec.add_plain(plain, record)),
                    |(spec, remarks), item| {
                        note_unknown_fields(item.view()?, remarks);
                        spec.add(item.view()?)
                    },
                )
            },
            |(part, _)| Some(part.size()),
            |(part, more)| {
                remarks.append(more);
                merge(&mut spec, &part)
            },
        );
        self.remarks.append(remarks);
        gathered.map(|()| spec)
    }

    /// Reads the `Example`s or `SequenceExample`s that are left, once and on all cores, and measures their features.
    ///
    /// A feature takes half a megabyte at most, and less after the first 128. The figures do not depend on the number
    /// of threads.
    ///
    /// ```
    /// let stats = tfreflect::input::open("tests/fixtures/input/train@2")?.feature_stats()?;
    /// let label = stats.features().find(|feature| feature.name() == "label").unwrap();
    /// assert_eq!((label.mean(), label.distinct(), label.zero_count()), (Some(1.5), 4, 3));
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Input::feature_spec`], and `ErrorKind::Unsupported` for more than 10,000 features.
    pub fn feature_stats(&mut self) -> Result<Stats> {
        self.feature_stats_of([""; 0])
    }

    /// Like [`Input::feature_stats`], for only the features with these names. One that no record has gets a remark.
    ///
    /// # Errors
    ///
    /// As [`Input::feature_stats`].
    pub fn feature_stats_of(&mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Stats> {
        const MOST_WAITING_BYTES: usize = 8 << 20;
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        self.parses_records = true;
        let plain =
            self.message_type_if_any()?.and_then(|ty| PlainExamples::of(&ty)).filter(|plain| !plain.is_sequence());
        let mut stats = Stats::default();
        let threads = parallel::count(self.threads());
        let mut waiting = Vec::new();
        let mut waiting_bytes = 0;
        let mut remarks = Remarks::new();
        let gathered = self.process_batches(
            |items, part: &mut (Columns, Remarks)| {
                let mut plain = plain.clone();
                part.0 = Columns::of_features(&names);
                items.for_each_unless(
                    part,
                    |(columns, _), record| plain.as_mut().is_some_and(|plain| columns.add_plain(plain, record)),
                    |(columns, remarks), item| {
                        note_unknown_fields(item.view()?, remarks);
                        columns.add(item.view()?)
                    },
                )
            },
            |(columns, more)| {
                remarks.append(more);
                waiting_bytes += columns.size();
                waiting.push(columns);
                if waiting_bytes < MOST_WAITING_BYTES {
                    return Ok(());
                }
                waiting_bytes = 0;
                stats.add(&std::mem::take(&mut waiting), threads)
            },
        );
        self.remarks.append(remarks);
        stats.add(&waiting, if waiting.len() > 1 { threads } else { 1 }).and(gathered)?;
        let found: foldhash::HashSet<&str> =
            stats.features().chain(stats.feature_lists()).map(|found| found.name()).collect();
        for name in names.iter().filter(|name| !found.contains(name.as_str())) {
            self.remarks.push(Remark::new(RemarkKind::Doubt, format!("no record has the feature `{name}`")));
        }
        Ok(stats)
    }
}

fn note_unknown_fields(record: View<'_>, remarks: &mut Remarks) {
    if record.has_unknown_fields() {
        let remark = Remark::new(RemarkKind::Skipped, "unknown fields are left out");
        remarks.push(remark.with_advice(Advice::ReadAsSequenceExample));
    }
}

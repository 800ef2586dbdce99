//! Gathering the [`Spec`] of an input.

use super::input::Input;
use crate::error::{Advice, Result};
use crate::remark::{Remark, RemarkKind, Remarks};
use crate::tf::example::{PlainExamples, Spec};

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
        let gathered = self.process_batches(
            |items, part: &mut (Spec, Remarks)| {
                let mut plain = plain.clone();
                items.for_each_unless(
                    part,
                    |(spec, _), record| plain.as_mut().is_some_and(|plain| spec.add_plain(plain, record)),
                    |(spec, remarks), item| {
                        if item.view()?.has_unknown_fields() {
                            let remark = Remark::new(RemarkKind::Skipped, "unknown fields are left out");
                            remarks.push(remark.with_advice(Advice::ReadAsSequenceExample));
                        }
                        spec.add(item.view()?)
                    },
                )
            },
            |(part, more)| {
                remarks.append(more);
                merge(&mut spec, &part)
            },
        );
        self.remarks.append(remarks);
        gathered.map(|()| spec)
    }
}

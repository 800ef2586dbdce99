//! Gathering the [`Spec`] of an input.

use super::input::Input;
use crate::error::{Advice, Result};
use crate::remark::{Remark, RemarkKind, Remarks};
use crate::tf::example::{PlainExamples, Spec};

impl Input {
    /// Reads the `Example`s or `SequenceExample`s that are left, on all cores, and says what their features are like.
    pub fn feature_spec(&mut self) -> Result<Spec> {
        self.parses_records = true;
        let plain = self.message_type_if_any()?.and_then(|ty| PlainExamples::of(&ty));
        let (mut spec, mut remarks) = (Spec::new(), Remarks::new());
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
                spec.merge(&part);
                remarks.append(more);
                Ok(())
            },
        );
        self.remarks.append(remarks);
        gathered.map(|()| spec)
    }
}

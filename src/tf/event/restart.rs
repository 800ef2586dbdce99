//! Noticing that a run was started again from an earlier step.

use foldhash::HashMap;

use super::run::Scalar;
use crate::remark::{Remark, RemarkKind};

/// Watches for a step that is not past the last of its curve. TensorBoard then drops the points from that step on.
#[derive(Default)]
pub(crate) struct RestartWatch {
    /// By run and tag. `None` for a run that has had its remark.
    last_steps: HashMap<String, Option<HashMap<String, i64>>>,
}

impl RestartWatch {
    /// Gives a remark the first time that it happens in each run.
    pub(crate) fn see(&mut self, scalar: Scalar<'_>) -> Option<Remark> {
        let step = scalar.step();
        let Some(run) = self.last_steps.get_mut(scalar.run()) else {
            let tags = HashMap::from_iter([(scalar.tag().to_owned(), step)]);
            self.last_steps.insert(scalar.run().to_owned(), Some(tags));
            return None;
        };
        let tags = run.as_mut()?;
        let Some(last) = tags.get_mut(scalar.tag()) else {
            tags.insert(scalar.tag().to_owned(), step);
            return None;
        };
        let last = std::mem::replace(last, step);
        if step > last {
            return None;
        }
        *run = None;
        let how =
            if step == last { format!("repeats step {step}") } else { format!("goes back from step {last} to {step}") };
        let tag = scalar.tag();
        let run = scalar.run();
        let text =
            format!("`{tag}` in the run `{run}` {how}, as after a restart: the old points are kept beside the new");
        Some(Remark::new(RemarkKind::Doubt, text))
    }
}

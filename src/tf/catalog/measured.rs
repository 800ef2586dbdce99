//! The statistics of all a catalog's tensors.

use super::entry::Entry;
use super::listing::Catalog;
use crate::error::Result;
use crate::tf::tensor::Statistics;

/// A catalog's entry with the statistics of its numbers.
#[derive(Clone, Copy, Debug)]
pub struct Measured<'a> {
    entry: &'a Entry<'a>,
    statistics: Option<Statistics<'static>>,
}

impl<'a> Measured<'a> {
    /// The tensor.
    pub fn entry(&self) -> &'a Entry<'a> {
        self.entry
    }

    /// The range, the mean and the counts of its numbers. `None` for strings and messages.
    pub fn statistics(&self) -> Option<Statistics<'static>> {
        self.statistics
    }
}

impl Catalog<'_> {
    /// Reads each tensor of numbers once, and holds one at a time.
    ///
    /// ```
    /// use tfreflect::tf::{catalog::Catalog, tensor::Tensor};
    ///
    /// let mut catalog = Catalog::new();
    /// catalog.add_tensor("good", Tensor::new(&[2], &[0.5_f32, 1.0])?);
    /// catalog.add_tensor("bad", Tensor::new(&[2], &[0.5_f32, f32::NAN])?);
    /// let measured = catalog.measure()?;
    /// let bad = measured.iter().find(|tensor| tensor.statistics().is_some_and(|all| all.nan_count() > 0));
    /// assert_eq!(bad.unwrap().entry().name(), "bad");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Entry::read`] for any of them, and `ErrorKind::Limit` if repeated values expand the tensors of messages too
    /// much in all.
    pub fn measure(&self) -> Result<Vec<Measured<'_>>> {
        self.check_repetition()?;
        let mut all = Vec::new();
        for entry in self.entries() {
            let statistics = if entry.dtype().width().is_some() { entry.read()?.owned_statistics() } else { None };
            all.push(Measured { entry, statistics });
        }
        Ok(all)
    }
}

//! Which rows of a column are null.

use std::ops::Range;

use arrow_buffer::{BooleanBufferBuilder, NullBuffer};

/// Only the runs of nulls are noted, so that a value costs one addition.
#[derive(Default)]
pub(super) struct Validity {
    pub(super) rows: usize,
    nulls: Vec<Range<usize>>,
}

impl Validity {
    pub(super) fn add_nulls(&mut self, count: usize) {
        match self.nulls.last_mut() {
            Some(last) if last.end == self.rows => last.end += count,
            _ => self.nulls.push(self.rows..self.rows + count),
        }
        self.rows += count;
    }

    pub(super) fn truncate(&mut self, rows: usize) {
        self.nulls.truncate(self.nulls.partition_point(|run| run.start < rows));
        if let Some(last) = self.nulls.last_mut() {
            last.end = last.end.min(rows);
        }
        self.rows = rows;
    }

    /// `None` if there are no nulls. It starts again.
    pub(super) fn finish(&mut self) -> Option<NullBuffer> {
        let rows = std::mem::take(&mut self.rows);
        let mut bits = (!self.nulls.is_empty()).then(|| BooleanBufferBuilder::new(rows))?;
        for run in self.nulls.drain(..) {
            bits.append_n(run.start - bits.len(), true);
            bits.append_n(run.len(), false);
        }
        bits.append_n(rows - bits.len(), true);
        Some(bits.finish().into())
    }
}

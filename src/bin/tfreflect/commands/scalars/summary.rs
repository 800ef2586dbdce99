//! The table with a row for each curve.

use std::collections::BTreeMap;
use std::io;

use tfreflect::tf::event::{Scalar, Series};

use crate::term::{Out, Table};

const SPARKLINE_WIDTH: usize = 20;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// A stretch with no finite value.
const GAP: char = '·';

/// By run, then by tag.
#[derive(Default)]
pub struct Summary(BTreeMap<String, BTreeMap<String, Series>>);

impl Summary {
    pub fn add(&mut self, scalar: Scalar<'_>) {
        // Looking first spares two allocations for each point.
        match self.0.get_mut(scalar.run()).and_then(|tags| tags.get_mut(scalar.tag())) {
            Some(series) => series.push(scalar.value()),
            None => self
                .0
                .entry(scalar.run().into())
                .or_default()
                .entry(scalar.tag().into())
                .or_default()
                .push(scalar.value()),
        }
    }

    pub fn write(&self, out: &mut Out) -> io::Result<()> {
        let mut table =
            Table::new(&["run", "tag", "count", "last", "min", "max", "trend"]).with_right_aligned(&[2, 3, 4, 5]);
        for (run, tags) in &self.0 {
            for (tag, series) in tags {
                let [last, min, max] =
                    [series.last(), series.min(), series.max()].map(|value| brief(value.unwrap_or(f64::NAN)));
                table.row([run, tag, &series.count().to_string(), &last, &min, &max, &sparkline(series)]);
            }
        }
        if self.0.is_empty() { Ok(()) } else { table.write(out) }
    }
}

/// To six digits.
pub fn brief(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    format!("{rounded:?}").trim_end_matches(".0").to_lowercase()
}

fn sparkline(series: &Series) -> String {
    let trend = series.trend(SPARKLINE_WIDTH);
    // Halved, so that their range is finite.
    let halves = || trend.iter().flatten().map(|mean| mean / 2.0);
    let (low, high) = (halves().fold(f64::INFINITY, f64::min), halves().fold(f64::NEG_INFINITY, f64::max));
    let bar = |mean: f64| {
        let height = if high > low { (mean / 2.0 - low) / (high - low) } else { 0.5 };
        BARS[(height * (BARS.len() - 1) as f64).round() as usize]
    };
    trend.iter().map(|mean| mean.map_or(GAP, bar)).collect()
}

//! The table with a row for each curve.

use std::io::{self, Write};

use tfreflect::tasks::Curves;
use tfreflect::tf::event::Series;

use crate::term::Table;

const SPARKLINE_WIDTH: usize = 20;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
/// A stretch with no finite value.
const GAP: char = '·';

pub fn write(curves: &Curves, out: impl Write) -> io::Result<()> {
    if curves.is_empty() {
        return Ok(());
    }
    let mut table =
        Table::new(&["run", "tag", "count", "last", "min", "max", "trend"]).with_right_aligned(&[2, 3, 4, 5]);
    for (run, tag, series) in curves.iter() {
        let [last, min, max] =
            [series.last(), series.min(), series.max()].map(|value| brief(value.unwrap_or(f64::NAN)));
        table.row([run, tag, &series.count().to_string(), &last, &min, &max, &sparkline(series)]);
    }
    table.write(out)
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
    let low = halves().fold(f64::INFINITY, f64::min);
    let high = halves().fold(f64::NEG_INFINITY, f64::max);
    let bar = |mean: f64| {
        let height = if high > low { (mean / 2.0 - low) / (high - low) } else { 0.5 };
        BARS[(height * (BARS.len() - 1) as f64).round() as usize]
    };
    trend.iter().map(|mean| mean.map_or(GAP, bar)).collect()
}

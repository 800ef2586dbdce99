//! `tfreflect records stats`.

use std::io::{self, Write};
use std::path::PathBuf;

use tfreflect::tf::example::{Bin, CommonValue, FeatureStats, Stats};
use tfreflect::{Result, Value};

use super::spec::span;
use crate::context::{Context, Outcome};
use crate::flags::InputFlags;
use crate::term::{Table, counted, json};

#[derive(clap::Args)]
pub struct Args {
    /// Files, globs, NAME@SHARDS, or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Only these features
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    columns: Vec<String>,
    #[command(flatten)]
    input: InputFlags,
    /// One object, with records, features and feature_lists
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    let mut input = args.input.query(context)?.open(&args.inputs)?;
    let stats = input.feature_stats_of(&args.columns);
    context.remarks(&input.take_remarks());
    let stats = stats?;
    let mut out = context.stdout();
    if args.json {
        json::write_line(&stats, &mut out)?;
    } else {
        write_tables(&stats, &mut out)?;
    }
    out.finish().map(|()| Outcome::Done)
}

fn write_tables(stats: &Stats, mut out: impl Write) -> io::Result<()> {
    let features = stats.features().map(|feature| (feature.name().to_owned(), feature));
    let lists = stats.feature_lists().map(|list| (format!("{}[]", list.name()), list));
    let all: Vec<_> = features.chain(lists).collect();
    let headings = ["feature", "kind", "missing", "length", "min", "max", "mean", "std", "zeros", "nan", "inf"];
    let mut figures = Table::new(&headings).with_right_aligned(&[2, 3, 4, 5, 6, 7, 8, 9, 10]);
    let mut values = Table::new(&["feature", "histogram", "distinct", "commonest"]).with_right_aligned(&[2]);
    for (name, feature) in &all {
        figures.row([name.clone()].into_iter().chain(figures_of(feature, stats.records())));
        let mark = if feature.is_estimated() { "~" } else { "" };
        let commonest: Vec<_> = feature.top().iter().take(3).map(|common| shown(common, mark)).collect();
        values.row([
            name,
            &drawn(&feature.histogram()),
            &format!("{mark}{}", feature.distinct()),
            &commonest.join(", "),
        ]);
    }
    figures.write(&mut out)?;
    writeln!(out)?;
    values.write(&mut out)?;
    writeln!(out, "\n{}", counted(stats.records(), "record"))?;
    if all.iter().any(|(_, feature)| feature.sizes().is_some()) {
        writeln!(out, "For bytes, min, max, zeros and the histogram are of their sizes.")?;
    }
    if all.iter().any(|(_, feature)| feature.is_estimated()) {
        writeln!(out, "~ marks an estimate. Means and deviations are rounded, and all else is exact.")?;
    }
    Ok(())
}

fn figures_of(feature: &FeatureStats, records: u64) -> [String; 10] {
    let bound = |value: Option<Value<'_>>, size: Option<u64>| match (value, size) {
        (Some(number), _) => number.to_string(),
        (_, size) => size.map_or("-".to_owned(), |size| format!("{size} B")),
    };
    [
        feature.kind().to_string(),
        (records - feature.present()).to_string(),
        span(feature.lengths()),
        bound(feature.min(), feature.sizes().map(|sizes| *sizes.start())),
        bound(feature.max(), feature.sizes().map(|sizes| *sizes.end())),
        rounded(feature.mean()),
        rounded(feature.std()),
        feature.zero_count().to_string(),
        feature.nan_count().to_string(),
        feature.infinity_count().to_string(),
    ]
}

/// To four significant digits.
fn rounded(number: Option<f64>) -> String {
    let Some(number) = number else { return "-".to_owned() };
    let rounded: f64 = format!("{number:.3e}").parse().unwrap_or(number);
    if rounded == 0.0 || (1e-3..1e7).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}

/// A bin that holds anything has a bar.
fn drawn(bins: &[Bin]) -> String {
    const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let most = bins.iter().map(Bin::count).max().unwrap_or(1);
    bins.iter().map(|bin| BARS[(8 * bin.count()).div_ceil(most) as usize]).collect()
}

fn shown(common: &CommonValue<'_>, mark: &str) -> String {
    const WIDEST: usize = 20;
    let value = match common.value() {
        Value::Bytes(bytes) => match str::from_utf8(bytes) {
            Ok(text) => {
                let start = &text[..text.floor_char_boundary(WIDEST)];
                format!(
                    "{}{}",
                    Value::String(start),
                    if start.len() < text.len() || common.is_cut() { "..." } else { "" }
                )
            }
            Err(_) => "<bytes>".to_owned(),
        },
        number => number.to_string(),
    };
    format!("{value} ({mark}{})", common.count())
}

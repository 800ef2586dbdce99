//! A row for each run, with its hyperparameters and its last metrics.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use super::EventScan;
use super::rows::{Cell, CsvRows};
use crate::error::Result;
use crate::location::Location;
use crate::remark::{RemarkKind, Remarks};
use crate::tf::event::{Content, Hparam, Point, PointKind};

/// Each run's hyperparameters and last metrics, from [`EventScan::hparams`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HparamTable {
    rows: Vec<HparamRow>,
}

/// One run of an [`HparamTable`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HparamRow {
    run: String,
    hparams: BTreeMap<String, Hparam>,
    metrics: BTreeMap<String, f64>,
}

impl HparamRow {
    /// The name of the run.
    pub fn run(&self) -> &str {
        &self.run
    }

    /// Its hyperparameters, by name.
    pub fn hparams(&self) -> &BTreeMap<String, Hparam> {
        &self.hparams
    }

    /// The value that was written last of each scalar: by its tag, or as `FOLDER/TAG` for a run inside this one.
    pub fn metrics(&self) -> &BTreeMap<String, f64> {
        &self.metrics
    }
}

impl HparamTable {
    /// In order of run.
    pub fn rows(&self) -> &[HparamRow] {
        &self.rows
    }

    /// The names of the hyperparameters that any run has.
    pub fn hparam_names(&self) -> BTreeSet<&str> {
        self.rows.iter().flat_map(|row| row.hparams.keys()).map(String::as_str).collect()
    }

    /// The names of the metrics that any run has.
    pub fn metric_names(&self) -> BTreeSet<&str> {
        self.rows.iter().flat_map(|row| row.metrics.keys()).map(String::as_str).collect()
    }

    /// Writes the columns `run`, each hyperparameter and each metric. A name that is taken gets a `~` after it, and text
    /// that a spreadsheet would take for a formula gets a `'` in front.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if writing fails.
    pub fn write_csv(&self, out: impl Write) -> Result<()> {
        let hparams = self.hparam_names();
        let metrics = self.metric_names();
        let mut taken = BTreeSet::new();
        let names = ["run"].iter().chain(&hparams).chain(&metrics);
        let heading: Vec<String> = names.map(|name| unique((*name).to_owned(), &mut taken)).collect();
        let mut table = CsvRows::new(out);
        table.row(heading.iter().map(|name| name.as_str().into()))?;
        for row in &self.rows {
            let hparams = hparams.iter().map(|&name| row.hparams.get(name).map(hparam_cell));
            let metrics = metrics.iter().map(|&name| row.metrics.get(name).copied().map(Cell::Float));
            let cells = hparams.chain(metrics).map(|cell| cell.unwrap_or("".into()));
            table.row([row.run.as_str().into()].into_iter().chain(cells))?;
        }
        table.finish().map(drop)
    }
}

pub(super) fn hparam_cell(hparam: &Hparam) -> Cell<'_> {
    match hparam {
        Hparam::Number(number) if (*number as i32 as f64).to_bits() == number.to_bits() => {
            Cell::Integer(*number as i64)
        }
        Hparam::Number(number) => Cell::Float(*number),
        Hparam::Bool(flag) => if *flag { "true" } else { "false" }.into(),
        Hparam::Text(text) => text.as_str().into(),
    }
}

fn unique(mut name: String, taken: &mut BTreeSet<String>) -> String {
    while !taken.insert(name.clone()) {
        name.push('~');
    }
    name
}

impl EventScan {
    /// A row for each run that has hyperparameters or scalars. The choice of tags applies to the scalars alone.
    ///
    /// As in TensorBoard, a run inside one that has hyperparameters, such as Keras's `validation`, adds its metrics to
    /// that one's row. If a run's hyperparameters change, the first count, with a remark.
    ///
    /// # Errors
    ///
    /// As [`EventScan::list`].
    pub fn hparams(&mut self) -> Result<HparamTable> {
        let mut runs = RunTally::default();
        self.read(|event, choice| {
            for point in event.points {
                match point.kind() {
                    PointKind::Hparams => runs.add(point),
                    PointKind::Scalar if choice.wants(point) => runs.add(point),
                    _ => {}
                }
            }
            Ok(())
        })?;
        if runs.hparams.is_empty() && !runs.metrics.is_empty() {
            runs.remarks.note(RemarkKind::Doubt, "no run has hyperparameters", Location::default);
        }
        self.inputs.query.say_all(std::mem::take(&mut runs.remarks));
        let mut rows = runs.into_rows();
        if !self.choice.wants_kind(PointKind::Hparams) {
            rows.iter_mut().for_each(|row| row.hparams.clear());
        }
        Ok(HparamTable { rows })
    }
}

#[derive(Default)]
struct RunTally {
    hparams: BTreeMap<String, BTreeMap<String, Hparam>>,
    /// By run and tag.
    metrics: BTreeMap<(String, String), f64>,
    remarks: Remarks,
}

impl RunTally {
    fn add(&mut self, point: &Point) {
        let run = point.run();
        let problem = match point.content() {
            Ok(Content::Scalar(value)) => {
                self.metrics.insert((run.to_owned(), point.tag().to_owned()), value);
                return;
            }
            Ok(Content::Hparams(hparams)) => match self.hparams.get(run) {
                // As text, so that a NaN equals itself.
                Some(first) if format!("{first:?}") != format!("{hparams:?}") => {
                    format!("the hyperparameters of the run `{run}` change: the first are shown")
                }
                _ => {
                    self.hparams.insert(run.to_owned(), hparams);
                    return;
                }
            },
            Ok(_) => return,
            Err(error) => format!("skipped a point of `{}` in the run `{run}`: {}", point.tag(), error.reason()),
        };
        self.remarks.note(RemarkKind::Skipped, problem, Location::default);
    }

    fn into_rows(self) -> Vec<HparamRow> {
        let mut rows: BTreeMap<&str, HparamRow> = BTreeMap::new();
        for (run, hparams) in &self.hparams {
            rows.insert(run, HparamRow { run: run.clone(), hparams: hparams.clone(), metrics: BTreeMap::new() });
        }
        // The tag `a/b` of a run and the tag `b` of its folder `a` are two columns.
        let mut columns: BTreeMap<(&str, &str), String> = BTreeMap::new();
        let mut taken = BTreeSet::new();
        for ((run, tag), &value) in &self.metrics {
            let (owner, group) = self.owner_of(run);
            let name = columns.entry((group, tag)).or_insert_with(|| {
                unique(if group.is_empty() { tag.clone() } else { format!("{group}/{tag}") }, &mut taken)
            });
            let row = rows.entry(owner).or_insert_with(|| HparamRow { run: owner.to_owned(), ..HparamRow::default() });
            row.metrics.insert(name.clone(), value);
        }
        rows.into_values().collect()
    }

    /// The nearest run around `run` that has hyperparameters, or else itself, and the path from there.
    fn owner_of<'r>(&self, run: &'r str) -> (&'r str, &'r str) {
        let owner = Path::new(run).ancestors().find_map(|folder| {
            let name = folder.to_str().map(|name| if name.is_empty() { "." } else { name })?;
            let group = Path::new(run).strip_prefix(folder).ok()?.to_str()?;
            self.hparams.contains_key(name).then_some((name, group))
        });
        owner.unwrap_or((run, ""))
    }
}

//! Every summary as files that other programs open.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::hparams::hparam_cell;
use super::names::{Names, plain_name};
use super::points::content_or_undecoded;
use super::rows::{Cell, CsvRows};
use super::{BySeries, EventScan, SavedEvents};
use crate::atomic_file::NewFolder;
use crate::error::Result;
use crate::remark::Remarks;
use crate::tf::event::{Blob, Content, Point};
use crate::tf::tensor::Tensor;

/// Rows wait in memory up to this, since there can be more tables than a process may have open files.
const MOST_WAITING_BYTES: usize = 8 << 20;

const INDEX_COLUMNS: [&str; 7] = ["run", "tag", "kind", "step", "wall_time", "label", "file"];
const PR_COLUMNS: [&str; 7] =
    ["threshold", "true_positives", "false_positives", "true_negatives", "false_negatives", "precision", "recall"];

impl EventScan {
    /// Writes the wanted points to a new folder, which appears whole or not at all.
    ///
    /// | Kind | Under the run's folder |
    /// | --- | --- |
    /// | Scalars, histograms, PR curves | `TAG.csv`, with all steps |
    /// | Images, audio, text, graphs and the rest | `TAG/STEP.png`, `.wav`, `.txt`, `.pb` and so on |
    ///
    /// `index.csv` has a row for each file, with its run and its real tag. A point whose content is not what its plugin
    /// calls for is saved as a binary `Summary.Value`, with a remark.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Io` if `folder` exists and is not empty, or writing fails. `ErrorKind::Unsupported` after
    /// [`Soundness::Unreadable`](crate::tasks::Soundness::Unreadable). And as [`EventScan::list`].
    pub fn export(&mut self, folder: impl AsRef<Path>) -> Result<SavedEvents> {
        let mut names = Names::for_runs(self.logs.run_names());
        let folder = NewFolder::create(folder.as_ref())?;
        let index_path = names.claim_in(Path::new(""), "index", ".csv");
        let mut index = CsvRows::new(BufWriter::new(folder.create_file(&index_path)?));
        index.row(INDEX_COLUMNS.map(Cell::from))?;
        let mut exporter = Exporter {
            folder: &folder,
            names,
            index,
            series: BySeries::default(),
            waiting: HashMap::default(),
            waiting_bytes: 0,
            saved: SavedEvents { files: 1, ..SavedEvents::default() },
            remarks: Remarks::new(),
        };
        self.read(|event, choice| {
            for point in event.points {
                if choice.wants(point) {
                    exporter.add(point)?;
                } else {
                    exporter.saved.left_out += 1;
                }
            }
            Ok(())
        })?;
        exporter.write_waiting_rows()?;
        let Exporter { index, saved, remarks, .. } = exporter;
        index.finish().map_err(|error| folder.blame(&index_path, error))?;
        self.inputs.query.say_all(remarks);
        self.commit(folder, saved)
    }
}

struct Exporter<'f> {
    folder: &'f NewFolder,
    names: Names,
    index: CsvRows<BufWriter<File>>,
    series: BySeries<SeriesFiles>,
    /// By the path of their table.
    waiting: HashMap<PathBuf, CsvRows<Vec<u8>>>,
    waiting_bytes: usize,
    saved: SavedEvents,
    remarks: Remarks,
}

#[derive(Default)]
struct SeriesFiles {
    table: Option<PathBuf>,
    folder: Option<PathBuf>,
    most_step: Option<i64>,
    /// How many points have not been past the greatest step before them.
    repeats: u64,
}

impl Exporter<'_> {
    fn add(&mut self, point: &Point) -> Result<()> {
        self.saved.points += 1;
        let content = content_or_undecoded(point, &mut self.remarks)?;
        match &content {
            Content::Scalar(value) => self.add_rows(point, ["value"], [[*value]]),
            Content::Histogram(buckets) => {
                let rows = buckets.iter().map(|bucket| [bucket.left(), bucket.right(), bucket.count()]);
                self.add_rows(point, ["left", "right", "count"], rows)
            }
            Content::PrCurve(thresholds) => self.add_rows(point, PR_COLUMNS, thresholds.iter().map(|at| at.row())),
            Content::Images(blobs) | Content::Audio(blobs) => self.add_blobs(point, blobs),
            Content::Graph(blob) | Content::Other(blob) => self.add_blobs(point, std::slice::from_ref(blob)),
            Content::Text(tensor) => self.add_text(point, tensor),
            Content::Hparams(hparams) => {
                let mut table = CsvRows::new(Vec::new());
                table.row(["name", "value"].map(Cell::from))?;
                for (name, value) in hparams {
                    table.row([name.as_str().into(), hparam_cell(value)])?;
                }
                let stem = self.stem_for(point);
                self.add_file(point, &stem, ".csv", "", &table.finish()?)
            }
        }
    }

    fn add_rows<const N: usize>(
        &mut self,
        point: &Point,
        columns: [&str; N],
        rows: impl IntoIterator<Item = [f64; N]>,
    ) -> Result<()> {
        let path = match &mut self.series.of(point).table {
            Some(path) => path.clone(),
            unset => {
                let path = unset.insert(self.names.claim(point.run(), &plain_name(point.tag()), ".csv")).clone();
                let mut heading = CsvRows::new(Vec::new());
                heading.row(["step", "wall_time"].into_iter().chain(columns).map(Cell::from))?;
                self.folder.write(&path, &heading.finish()?)?;
                self.list_file(point, ["".into(); 2], "", &path)?;
                path
            }
        };
        let table = self.waiting.entry(path).or_insert_with(|| CsvRows::new(Vec::new()));
        let before = table.flushed()?.len();
        let when = when(point);
        for row in rows {
            table.row(when.into_iter().chain(row.map(Cell::Float)))?;
        }
        self.waiting_bytes += table.flushed()?.len() - before;
        if self.waiting_bytes > MOST_WAITING_BYTES { self.write_waiting_rows() } else { Ok(()) }
    }

    fn write_waiting_rows(&mut self) -> Result<()> {
        self.waiting_bytes = 0;
        self.waiting.drain().try_for_each(|(path, rows)| self.folder.append(&path, &rows.finish()?))
    }

    fn add_blobs(&mut self, point: &Point, blobs: &[Blob]) -> Result<()> {
        let stem = self.stem_for(point);
        for (position, blob) in blobs.iter().enumerate() {
            let number = if blobs.len() > 1 { format!("_{position}") } else { String::new() };
            self.add_file(point, &stem, &format!("{number}.{}", blob.suffix()), blob.label(), blob.bytes())?;
        }
        Ok(())
    }

    /// Several strings make a table, as in TensorBoard.
    fn add_text(&mut self, point: &Point, tensor: &Tensor) -> Result<()> {
        let stem = self.stem_for(point);
        let strings: Vec<&[u8]> = tensor.strings()?.collect();
        if let [text] = strings[..] {
            return self.add_file(point, &stem, ".txt", "", text);
        }
        let width = if let [_, .., last] = tensor.shape() { *last as usize } else { 1 };
        let mut table = CsvRows::new(Vec::new());
        for row in strings.chunks(width.max(1)) {
            table.row(row.iter().map(|text| Cell::Text(text)))?;
        }
        self.add_file(point, &stem, ".csv", "", &table.finish()?)
    }

    /// The path of a point's files, without their endings. A step that may have come before gets a number.
    fn stem_for(&mut self, point: &Point) -> PathBuf {
        let files = self.series.of(point);
        let folder = files.folder.get_or_insert_with(|| self.names.claim(point.run(), &plain_name(point.tag()), ""));
        let step = point.step();
        if files.most_step.is_some_and(|most| step <= most) {
            files.repeats += 1;
            return folder.join(format!("{step}~{}", files.repeats + 1));
        }
        files.most_step = Some(step);
        folder.join(step.to_string())
    }

    fn add_file(&mut self, point: &Point, stem: &Path, ending: &str, label: &str, bytes: &[u8]) -> Result<()> {
        let mut path = stem.to_owned();
        path.as_mut_os_string().push(ending);
        self.folder.write(&path, bytes)?;
        self.list_file(point, when(point), label, &path)
    }

    fn list_file(&mut self, point: &Point, when: [Cell<'_>; 2], label: &str, path: &Path) -> Result<()> {
        self.saved.files += 1;
        // With `./`, the folder of a run named `=x` is neither a formula nor changed.
        let file = Path::new(".").join(path);
        let file = file.to_string_lossy();
        let [step, wall_time] = when;
        let [run, tag, kind] = [point.run(), point.tag(), point.kind().name()].map(Cell::from);
        self.index.row([run, tag, kind, step, wall_time, label.into(), Cell::from(&*file)])
    }
}

fn when(point: &Point) -> [Cell<'static>; 2] {
    [Cell::Integer(point.step()), Cell::Float(point.wall_time())]
}

//! Event logs.

use std::path::PathBuf;
use std::sync::Mutex;
use std::vec;

use numpy::{PyArray1, PyArrayMethods};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use regex::Regex;
use tfreflect::live::Data;
use tfreflect::tasks::{EventScan, ScalarScan, Soundness};
use tfreflect::tf::event::{self, Blob, Content, Hparam, Point, PointKind};
use tfreflect::{Error, ErrorKind};

use crate::checkpoint::parts;
use crate::dataset::next_of;
use crate::errors::Raise;
use crate::files::Reading;
use crate::jobs::{Job, interruptible};
use crate::lock::lock;
use crate::message::one_of;
use crate::tables::Table;
use crate::values::to_data;

fn tag_filter(pattern: Option<&str>) -> PyResult<impl Fn(&str) -> bool + Send + use<>> {
    let pattern =
        pattern.map(Regex::new).transpose().map_err(|error| PyValueError::new_err(format!("tag=: {error}")))?;
    Ok(move |tag: &str| pattern.as_ref().is_none_or(|pattern| pattern.is_match(tag)))
}

#[pyfunction]
pub fn scalars(py: Python<'_>, reading: Reading<'_>, tag: Option<&str>, purge: bool) -> PyResult<Table> {
    let (paths, query) = reading.into_query()?;
    let is_wanted = tag_filter(tag)?;
    let batches = interruptible(py, &query.clone(), move |worker| {
        let mut batches = Vec::new();
        let mut scan = ScalarScan::open(&paths, &query)?.with_tag_filter(is_wanted).with_purge(purge);
        scan.read_batches(|batch| {
            batches.push(batch);
            worker.check_wanted()
        })?;
        check_all_read(scan.soundness()).map(|()| batches)
    })?;
    Ok(Table::of_batches(batches[0].schema(), batches))
}

/// The remarks, which become warnings first, say which and why.
fn check_all_read(soundness: Soundness) -> tfreflect::Result<()> {
    match soundness {
        Soundness::Unreadable => {
            Err(Error::new(ErrorKind::Unsupported, "not every log could be read, as the warnings say"))
        }
        _ => Ok(()),
    }
}

/// An iterator over the points of event logs, as tuples.
#[pyclass(module = "tfreflect._native")]
pub struct Points {
    job: Job<Vec<(Point, Content)>>,
    ready: vec::IntoIter<(Point, Content)>,
}

#[pymethods]
impl Points {
    #[new]
    fn new(reading: Reading<'_>, tag: Option<&str>, kinds: Vec<String>) -> PyResult<Self> {
        const ENOUGH_BYTES: u64 = 256 << 10;
        let (paths, query) = reading.into_query()?;
        let kinds = kinds
            .iter()
            .filter_map(|kind| one_of::<PointKind>(Some(kind)).transpose())
            .collect::<PyResult<Vec<_>>>()?;
        let is_wanted = tag_filter(tag)?;
        let job = Job::start(&query.clone(), move |worker| {
            let mut scan = EventScan::open(&paths, &query)?.with_tag_filter(is_wanted);
            if !kinds.is_empty() {
                scan = scan.with_kinds(kinds);
            }
            let mut points = Vec::new();
            let mut size = 0;
            let outcome = scan.read_points(|point, content| {
                size += point.size() + 200;
                points.push((point.clone(), content));
                if size < ENOUGH_BYTES {
                    return worker.check_wanted();
                }
                size = 0;
                worker.send(std::mem::take(&mut points))
            });
            worker.send(points).and(outcome).and_then(|()| check_all_read(scan.soundness()))
        })?;
        Ok(Points { job, ready: Vec::new().into_iter() })
    }

    fn __iter__(this: PyRef<'_, Self>) -> PyRef<'_, Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> PyResult<Option<Py<PyAny>>> {
        let Some((point, content)) = next_of(py, &self.job, &mut self.ready)? else { return Ok(None) };
        (point.run(), point.tag(), point.step(), point.wall_time(), point.kind().name(), value(py, content)?)
            .into_py_any(py)
            .map(Some)
    }
}

fn value(py: Python<'_>, content: Content) -> PyResult<Py<PyAny>> {
    let blob = |blob: &Blob| (PyBytes::new(py, blob.bytes()), blob.suffix(), blob.label().to_owned());
    let rows = |numbers: Vec<f64>, width: usize| {
        let height = numbers.len() / width;
        PyArray1::from_vec(py, numbers).reshape([height, width])?.into_py_any(py)
    };
    match content {
        Content::Scalar(value) => value.into_py_any(py),
        Content::Histogram(buckets) => {
            rows(buckets.iter().flat_map(|bucket| [bucket.left(), bucket.right(), bucket.count()]).collect(), 3)
        }
        Content::Images(blobs) | Content::Audio(blobs) => blobs.iter().map(blob).collect::<Vec<_>>().into_py_any(py),
        Content::Text(tensor) => parts(py, tensor, &[])?.into_py_any(py),
        Content::PrCurve(thresholds) => {
            let row = |at: &event::Threshold| {
                [
                    at.value(),
                    at.true_positives(),
                    at.false_positives(),
                    at.true_negatives(),
                    at.false_negatives(),
                    at.precision(),
                    at.recall(),
                ]
            };
            rows(thresholds.iter().flat_map(row).collect(), 7)
        }
        Content::Hparams(hparams) => {
            let dict = PyDict::new(py);
            for (name, value) in hparams {
                match value {
                    Hparam::Number(number) => dict.set_item(name, number),
                    Hparam::Bool(flag) => dict.set_item(name, flag),
                    other => dict.set_item(name, other.to_string()),
                }?;
            }
            dict.into_py_any(py)
        }
        Content::Graph(one) | Content::Other(one) => blob(&one).into_py_any(py),
        _ => Ok(py.None()),
    }
}

/// Writes an event log for TensorBoard, in a folder that is made if it is missing. Each point is flushed whole.
#[pyclass(frozen, module = "tfreflect")]
pub struct EventWriter(Mutex<Option<event::Writer>>);

impl EventWriter {
    fn write(
        &self,
        py: Python<'_>,
        write: impl FnOnce(&mut event::Writer) -> tfreflect::Result<()> + Send,
    ) -> PyResult<()> {
        let written = py.detach(|| lock(&self.0).as_mut().map(write));
        written.ok_or_else(|| PyValueError::new_err("the writer is closed"))?.raise()
    }
}

#[pymethods]
impl EventWriter {
    #[new]
    fn new(folder: PathBuf) -> PyResult<Self> {
        if folder.to_string_lossy().contains("://") {
            return Err(PyValueError::new_err("an event log grows as it is written, so it needs a local folder"));
        }
        Ok(EventWriter(Mutex::new(Some(event::Writer::create(folder).raise()?))))
    }

    /// Writes a number.
    #[pyo3(signature = (tag, value, *, step))]
    fn scalar(&self, py: Python<'_>, tag: &str, value: f64, step: i64) -> PyResult<()> {
        let value = crate::writer::single(value)?;
        self.write(py, |writer| writer.scalar(tag, step, value))
    }

    /// Writes the distribution of an array of any shape.
    #[pyo3(signature = (tag, values, *, step))]
    fn histogram(&self, py: Python<'_>, tag: &str, values: &Bound<'_, PyAny>, step: i64) -> PyResult<()> {
        let values = py.import("numpy")?.call_method1("asarray", (values, "float64"))?.call_method0("flatten")?;
        let values = values.cast::<PyArray1<f64>>()?.to_vec()?;
        self.write(py, |writer| writer.histogram(tag, step, values.iter().copied()))
    }

    /// Writes text, which TensorBoard shows as Markdown.
    #[pyo3(signature = (tag, text, *, step))]
    fn text(&self, py: Python<'_>, tag: &str, text: &str, step: i64) -> PyResult<()> {
        self.write(py, |writer| writer.text(tag, step, text))
    }

    /// Writes an image that is already a PNG, a JPEG or a GIF.
    #[pyo3(signature = (tag, encoded, *, step))]
    fn image(&self, py: Python<'_>, tag: &str, encoded: &[u8], step: i64) -> PyResult<()> {
        self.write(py, |writer| writer.image(tag, step, encoded))
    }

    /// Writes the run's hyperparameters: numbers, bools and strings.
    fn hparams(&self, py: Python<'_>, hparams: &Bound<'_, PyDict>) -> PyResult<()> {
        let mut pairs = Vec::new();
        for (name, value) in hparams {
            let value = match to_data(&value)? {
                Data::Bool(flag) => Hparam::Bool(flag),
                Data::String(text) => Hparam::Text(text),
                Data::Signed(_) | Data::Float(_) => Hparam::Number(value.extract()?),
                _ => return Err(PyTypeError::new_err(format!("the hyperparameter {name} is no number, bool or str"))),
            };
            pairs.push((name.extract::<String>()?, value));
        }
        self.write(py, |writer| writer.hparams(pairs))
    }

    /// Closes the file.
    fn close(&self) {
        lock(&self.0).take();
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&self, _exception: &Bound<'_, PyAny>) {
        self.close();
    }
}

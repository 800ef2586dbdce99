//! What `tfreflect.Writer` writes through.

use std::path::PathBuf;
use std::process;
use std::sync::Mutex;

use numpy::{Element, PyArrayDyn, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::{PyException, PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString};
use tfreflect::arrow::ExampleEncoder;
use tfreflect::arrow::arrow_schema::ArrowError;
use tfreflect::live::Data;
use tfreflect::tf::example::ExampleBuilder;
use tfreflect::{Error, ErrorKind};

use crate::errors::{Raise, warn};
use crate::files::destination;
use crate::lock::lock;
use crate::message::Message;
use crate::values::{to_bytes, to_data};

/// Records on their way to a file or to shards.
#[pyclass(frozen, module = "tfreflect._native")]
pub struct RecordWriter {
    /// `None` once it has ended.
    records: Mutex<Option<tfreflect::output::RecordWriter<'static>>>,
    /// One that no call is using. Filling it runs Python code, so no lock is held meanwhile.
    builder: Mutex<Option<ExampleBuilder>>,
    process: u32,
}

impl Drop for RecordWriter {
    fn drop(&mut self) {
        if !self.is_in_its_process() {
            // The files are the parent's, which is still writing them.
            std::mem::forget(self.records.get_mut().map(Option::take));
        }
    }
}

impl RecordWriter {
    fn append(&self, record: &[u8]) -> tfreflect::Result<()> {
        if !self.is_in_its_process() {
            return Err(Error::new(ErrorKind::Unsupported, "the writer belongs to the process that made it"));
        }
        match &mut *lock(&self.records) {
            Some(records) => records.write(record),
            None => Err(Error::new(ErrorKind::Unsupported, "the writer is closed")),
        }
    }

    fn write_features(&self, py: Python<'_>, features: &Bound<'_, PyDict>) -> PyResult<()> {
        let idle = || lock(&self.builder);
        let taken = idle().take();
        let mut builder = taken.map_or_else(|| ExampleBuilder::new(tfreflect::Schema::tensorflow()), Ok).raise()?;
        for (name, values) in features {
            let name =
                name.cast::<PyString>().map_err(|_| PyTypeError::new_err("a feature's name is a str"))?.to_str()?;
            add_feature(&mut builder, name, &values).map_err(|error| {
                let reason = format!("the feature {name:?} cannot be written: {}", error.value(py));
                let named = match error.is_instance_of::<PyTypeError>(py) {
                    true => PyTypeError::new_err(reason),
                    false if error.is_instance_of::<PyException>(py) => PyValueError::new_err(reason),
                    false => return error,
                };
                named.set_cause(py, Some(error));
                named
            })?;
        }
        self.append(builder.finish_bytes().raise()?).raise()?;
        *idle() = Some(builder);
        Ok(())
    }
}

#[pymethods]
impl RecordWriter {
    #[new]
    fn new(path: PathBuf, format: Option<&str>, compression: Option<&str>) -> PyResult<Self> {
        let records = destination(path, format, compression)?.records().raise()?;
        Ok(RecordWriter { records: Mutex::new(Some(records)), builder: Mutex::new(None), process: process::id() })
    }

    /// False after a fork, in the child.
    fn is_in_its_process(&self) -> bool {
        process::id() == self.process
    }

    fn write(&self, py: Python<'_>, record: &Bound<'_, PyAny>) -> PyResult<()> {
        if let Ok(features) = record.cast::<PyDict>() {
            self.write_features(py, features)
        } else if let Ok(message) = record.cast::<Message>() {
            message.get().0.read(|view| view.try_encode()).flatten().and_then(|bytes| self.append(&bytes)).raise()
        } else if let Some(bytes) = to_bytes(record)? {
            self.append(&bytes).raise()
        } else if let Ok(features) = record.cast::<PyMapping>() {
            self.write_features(py, &PyDict::from_sequence(features.items()?.as_any())?)
        } else {
            Err(PyTypeError::new_err(format!(
                "a record is a dict, a Message or bytes, and no {}",
                record.get_type().name()?
            )))
        }
    }

    /// The rows of Arrow IPC streams of one schema, as Examples.
    fn write_rows(&self, py: Python<'_>, streams: &Bound<'_, PyAny>) -> PyResult<()> {
        let damaged = |error: ArrowError| Error::new(ErrorKind::Malformed, error.to_string());
        let mut encoder = None;
        for stream in streams.try_iter()? {
            let stream: PyBackedBytes = stream?.extract()?;
            let written = py.detach(|| {
                let mut batches = arrow_ipc::reader::StreamReader::try_new(&stream[..], None).map_err(damaged)?;
                let encoder = match &mut encoder {
                    Some(encoder) => encoder,
                    none => none.insert(ExampleEncoder::new(batches.schema())?),
                };
                batches.try_for_each(|batch| {
                    encoder.encode(&batch.map_err(damaged)?)?.iter().try_for_each(|record| self.append(record))
                })
            });
            written.raise()?;
        }
        encoder.map_or(Ok(()), |mut encoder| warn(py, &encoder.take_remarks()))
    }

    /// Gives the output its name, or else removes it.
    fn end(&self, py: Python<'_>, keep: bool) -> PyResult<()> {
        if !self.is_in_its_process() {
            return Ok(());
        }
        let records = lock(&self.records).take();
        match records.filter(|_| keep) {
            Some(records) => warn(py, &py.detach(|| records.finish()).raise()?),
            None => Ok(()),
        }
    }
}

fn add_feature(builder: &mut ExampleBuilder, name: &str, values: &Bound<'_, PyAny>) -> PyResult<()> {
    if values.is_instance_of::<PyInt>() {
        builder.int64s(name, &[values.extract()?]);
    } else if let Ok(float) = values.cast::<PyFloat>() {
        builder.floats(name, &[single(float.value())?]);
    } else if let Ok(bytes) = values.cast::<PyBytes>() {
        builder.bytes(name, &[bytes.as_bytes()]);
    } else if let Ok(text) = values.cast::<PyString>() {
        builder.bytes(name, &[text.to_str()?]);
    } else if !values.is_instance_of::<PyList>()
        && let Ok(array) = values.cast::<PyUntypedArray>()
    {
        add_array(builder, name, array)?;
    } else {
        add_data(builder, name, to_data(values)?)?;
    }
    Ok(())
}

/// An array of any shape gives its values in row-major order.
fn add_array(builder: &mut ExampleBuilder, name: &str, array: &Bound<'_, PyUntypedArray>) -> PyResult<()> {
    fn values<T: Element + Copy>(array: &Bound<'_, PyUntypedArray>, dtype: &str) -> PyResult<Vec<T>> {
        match array
            .cast::<PyArrayDyn<T>>()
            .ok()
            .filter(|_| array.is_c_contiguous())
            .and_then(|array| array.to_vec().ok())
        {
            Some(values) => Ok(values),
            None => Ok(array.call_method1("astype", (dtype, "C"))?.cast::<PyArrayDyn<T>>()?.to_vec()?),
        }
    }
    use numpy::PyArrayDescrMethods;
    if !array.is_exact_instance_of::<PyUntypedArray>()
        && array.py().import("numpy.ma")?.call_method1("is_masked", (array,))?.is_truthy()?
    {
        return Err(PyValueError::new_err("a feature has no place for a mask; use the array's filled()"));
    }
    let dtype = array.dtype();
    match (dtype.kind(), dtype.itemsize()) {
        (b'i' | b'b', _) | (b'u', ..8) => builder.int64s(name, &values(array, "int64")?),
        (b'f', ..=4) => builder.floats(name, &values(array, "float32")?),
        (b'f', _) => {
            builder.floats(name, &values(array, "float64")?.into_iter().map(single).collect::<PyResult<Vec<_>>>()?)
        }
        (b'u', _) if array.is_empty() => builder.int64s(name, &[]),
        (b'O' | b'S' | b'U' | b'T', _) if array.is_empty() => builder.bytes(name, &[""; 0]),
        (b'u' | b'O' | b'S' | b'U' | b'T', _) => {
            return add_data(builder, name, to_data(&array.call_method0("ravel")?)?);
        }
        _ => return Err(PyTypeError::new_err(format!("no feature holds {dtype}; convert it with astype"))),
    };
    Ok(())
}

fn add_data(builder: &mut ExampleBuilder, name: &str, data: Data) -> PyResult<()> {
    let values = match data {
        Data::None => return Ok(()),
        Data::List(values) => values,
        one => vec![one],
    };
    let integer = |value: &Data| match *value {
        Data::Signed(integer) => Some(integer),
        Data::Bool(flag) => Some(flag.into()),
        _ => None,
    };
    let float = |value: &Data| {
        if let Data::Float(float) = *value { Some(float) } else { integer(value).map(|integer| integer as f64) }
    };
    fn string(value: &Data) -> Option<&[u8]> {
        match value {
            Data::String(text) => Some(text.as_bytes()),
            Data::Bytes(bytes) => Some(bytes),
            _ => None,
        }
    }
    if values.is_empty() {
        return Err(PyValueError::new_err("an empty list has no kind; give an empty array with a dtype, or None"));
    } else if let Some(integers) = values.iter().map(integer).collect::<Option<Vec<_>>>() {
        builder.int64s(name, &integers);
    } else if let Some(floats) = values.iter().map(float).collect::<Option<Vec<_>>>() {
        builder.floats(name, &floats.into_iter().map(single).collect::<PyResult<Vec<_>>>()?);
    } else if let Some(strings) = values.iter().map(string).collect::<Option<Vec<_>>>() {
        builder.bytes(name, &strings);
    } else {
        let reason = "its values must be all int64s and floats, or all strings, in one flat list; for feature lists, write a Message";
        return Err(PyTypeError::new_err(reason));
    }
    Ok(())
}

pub fn single(double: f64) -> PyResult<f32> {
    let single = double as f32;
    if single.is_infinite() && double.is_finite() {
        return Err(PyValueError::new_err(format!("{double:e} is too large for float32")));
    }
    Ok(single)
}

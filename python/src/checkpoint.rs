//! Tensors and checkpoints. `tfreflect._tensors` turns a tensor's parts into an array, and back.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyBytes;
use tfreflect::bytes::Bytes;
use tfreflect::tf::checkpoint::{self, Checkpoint};
use tfreflect::tf::tensor::{DataType, Tensor};

use crate::errors::{Raise, exception, exception_of_class};
use crate::files::Reading;
use crate::lock::lock;
use crate::message::Message;

/// The dtype's name, the shape, and the values: little-endian bytes in an array, or a list of strings or of messages.
pub type Parts = (&'static str, Vec<u64>, Py<PyAny>);

/// Widens what NumPy has no dtype for, unless it is among `extra_dtypes`.
pub fn parts(py: Python<'_>, mut tensor: Tensor, extra_dtypes: &[String]) -> PyResult<Parts> {
    let dtype = tensor.dtype();
    if dtype.widened() != dtype && !extra_dtypes.iter().any(|name| name == dtype.name()) {
        (tensor, _) = py.detach(|| tensor.cast(dtype.widened())).raise()?;
    }
    let values = match (tensor.as_le_bytes(), tensor.strings()) {
        (Some(bytes), _) => PyArray1::from_slice(py, bytes).into_py_any(py)?,
        (_, Ok(strings)) => strings.map(|string| PyBytes::new(py, string)).collect::<Vec<_>>().into_py_any(py)?,
        _ => tensor
            .messages()
            .raise()?
            .map(|view| Message::of(view.to_message()))
            .collect::<PyResult<Vec<_>>>()?
            .into_py_any(py)?,
    };
    Ok((tensor.dtype().name(), tensor.shape().to_vec(), values))
}

fn tensor((dtype, shape, values): (String, Vec<u64>, Bound<'_, PyAny>)) -> PyResult<Tensor> {
    let dtype: DataType = dtype.parse().raise()?;
    let tensor = match dtype {
        DataType::String => {
            Tensor::from_strings(&shape, values.extract::<Vec<PyBackedBytes>>()?.into_iter().map(Bytes::from_owner))
        }
        DataType::Variant | DataType::Resource => {
            let document =
                |message: &Bound<'_, Message>| message.get().0.read(|view| view.to_document()).flatten().raise();
            let messages: Vec<Bound<'_, Message>> = values.extract()?;
            Tensor::from_messages(dtype, &shape, messages.iter().map(document).collect::<PyResult<Vec<_>>>()?)
        }
        _ => Tensor::from_le_bytes(dtype, &shape, values.extract::<PyReadonlyArray1<'_, u8>>()?.as_slice()?.to_vec()),
    };
    tensor.raise()
}

#[pyfunction]
pub fn tensor_from_proto(py: Python<'_>, proto: &Message, extra_dtypes: Vec<String>) -> PyResult<Parts> {
    parts(py, proto.detached(py, Tensor::from_proto)?, &extra_dtypes)
}

#[pyfunction]
pub fn tensor_to_proto(parts: (String, Vec<u64>, Bound<'_, PyAny>)) -> PyResult<Message> {
    Message::of(tensor(parts)?.to_proto(tfreflect::Schema::tensorflow()).and_then(TryInto::try_into))
}

/// An open checkpoint.
#[pyclass(frozen, module = "tfreflect._native")]
pub struct CheckpointReader(Arc<Checkpoint>);

#[pymethods]
impl CheckpointReader {
    #[new]
    fn new(py: Python<'_>, reading: Reading<'_>) -> PyResult<Self> {
        let (paths, options) = reading.into_parts()?;
        let path = paths.into_iter().next().unwrap_or_default();
        let checkpoint = py.detach(|| Checkpoint::open_in(options.file_system(), path, *options.schema().limits()));
        let checkpoint = checkpoint.map_err(|error| match error.kind() {
            tfreflect::ErrorKind::NotFound => exception_of_class("FileNotFoundError", error),
            _ => exception(error),
        })?;
        Ok(CheckpointReader(Arc::new(checkpoint)))
    }

    /// Each key, dtype and shape.
    fn entries(&self) -> Vec<(&str, &'static str, &[u64])> {
        self.0.entries().iter().map(|entry| (entry.key(), entry.dtype().name(), entry.shape())).collect()
    }

    /// By key.
    fn variable_names(&self, py: Python<'_>) -> PyResult<BTreeMap<String, String>> {
        py.detach(|| self.0.variable_names()).raise()
    }

    fn read(&self, py: Python<'_>, key: &str, extra_dtypes: Vec<String>) -> PyResult<Parts> {
        parts(py, py.detach(|| self.0.read(key)).raise()?, &extra_dtypes)
    }
}

/// A checkpoint that appears on `finish`.
#[pyclass(frozen, module = "tfreflect._native")]
pub struct CheckpointWriter(Mutex<Option<checkpoint::CheckpointWriter>>);

impl CheckpointWriter {
    fn take(&self) -> PyResult<checkpoint::CheckpointWriter> {
        lock(&self.0).take().ok_or_else(|| PyValueError::new_err("the writer has ended"))
    }

    fn write(
        &self,
        py: Python<'_>,
        write: impl FnOnce(&mut checkpoint::CheckpointWriter) -> tfreflect::Result<()> + Send,
    ) -> PyResult<()> {
        let mut writer = self.take()?;
        py.detach(|| write(&mut writer)).raise()?;
        *lock(&self.0) = Some(writer);
        Ok(())
    }
}

#[pymethods]
impl CheckpointWriter {
    #[new]
    fn new(prefix: PathBuf) -> PyResult<Self> {
        Ok(CheckpointWriter(Mutex::new(Some(checkpoint::CheckpointWriter::create(prefix).raise()?))))
    }

    /// After a failure, the writer has ended, and has left nothing.
    fn add(&self, py: Python<'_>, key: &str, parts: (String, Vec<u64>, Bound<'_, PyAny>)) -> PyResult<()> {
        let tensor = tensor(parts)?;
        self.write(py, |writer| writer.add(key, &tensor))
    }

    fn copy(&self, py: Python<'_>, key: &str, source: &CheckpointReader) -> PyResult<()> {
        self.write(py, |writer| writer.add(key, &source.0.read(key)?))
    }

    /// Gives the files their names, or else removes them.
    fn end(&self, py: Python<'_>, keep: bool) -> PyResult<()> {
        match self.take() {
            Ok(writer) if keep => py.detach(|| writer.finish()).raise(),
            Err(error) if keep => Err(error),
            _ => Ok(()),
        }
    }
}

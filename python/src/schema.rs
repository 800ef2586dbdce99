//! Schemas, and the types and fields in them.

use std::path::PathBuf;

use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString, PyTuple};

use crate::errors::{Raise, warn};
use crate::message::Message;
use crate::values::Read;

/// A set of message types, with the limits that hold for their messages.
#[pyclass(frozen, module = "tfreflect")]
pub struct Schema(pub tfreflect::Schema);

#[pymethods]
impl Schema {
    /// The built-in types: TensorFlow 2.22, Serving, XLA, TensorBoard, Metadata and Datasets.
    #[staticmethod]
    fn tensorflow() -> Self {
        Schema(tfreflect::Schema::tensorflow().clone())
    }

    /// The built-in types of a release of TensorFlow: "2.3", "2.12" or "2.22".
    #[staticmethod]
    fn release(version: &str) -> PyResult<Self> {
        Ok(Schema(tfreflect::Schema::release(version).raise()?.clone()))
    }

    /// The types in .proto files, folders of them, descriptor sets, or Python wheels and packages.
    #[staticmethod]
    #[pyo3(signature = (*paths))]
    fn from_paths(py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<Self> {
        py.detach(|| tfreflect::Schema::from_paths(paths)).raise().map(Schema)
    }

    /// The types in an encoded FileDescriptorSet.
    #[staticmethod]
    fn from_descriptor_set(data: &[u8]) -> PyResult<Self> {
        tfreflect::Schema::from_descriptor_set(data).raise().map(Schema)
    }

    /// These types, and those at paths as for from_paths, which may import these.
    #[pyo3(signature = (*paths))]
    fn join_paths(&self, py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<Self> {
        let (schema, remarks) = py.detach(|| self.0.join_paths(paths)).raise()?;
        warn(py, &remarks).map(|()| Schema(schema))
    }

    /// The same types, with other limits on how deep, how large and how far expanded a message may be.
    ///
    /// The depth is 1,000 at most, since it is Python's stack that must hold it.
    #[pyo3(signature = (*, max_depth = None, max_size = None, max_expansion = None))]
    fn with_limits(&self, max_depth: Option<u32>, max_size: Option<u64>, max_expansion: Option<u64>) -> PyResult<Self> {
        if max_depth > Some(1000) {
            return Err(pyo3::exceptions::PyValueError::new_err("max_depth is 1000 at most"));
        }
        let mut limits = *self.0.limits();
        limits = max_depth.map_or(limits, |levels| limits.with_max_depth(levels));
        limits = max_size.map_or(limits, |bytes| limits.with_max_size(bytes));
        limits = max_expansion.map_or(limits, |bytes| limits.with_max_expansion(bytes));
        Ok(Schema(self.0.with_limits(limits)))
    }

    /// A message type, by its full name or any suffix that only one has.
    fn message(&self, name: &str) -> PyResult<MessageType> {
        self.0.message(name).raise().map(MessageType)
    }

    /// An enum, by its full name or any suffix that only one has.
    fn enum_type(&self, name: &str) -> PyResult<EnumType> {
        Ok(EnumType(self.0.enum_type(name).raise()?.clone()))
    }

    /// Every message type.
    fn messages(&self) -> Vec<MessageType> {
        self.0.messages().map(MessageType).collect()
    }

    /// Every enum.
    fn enums(&self) -> Vec<EnumType> {
        self.0.enums().cloned().map(EnumType).collect()
    }

    /// The methods of each service, by its full name.
    fn services<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let methods = |service: &tfreflect::schema::Service| service.methods().map(Method::of).collect::<Vec<_>>();
        dict(py, self.0.services().map(|service| (service.full_name().to_owned(), methods(&service))))
    }

    /// The full names of the types, fields and values whose names have this text in them.
    fn search(&self, text: &str) -> Vec<String> {
        self.0.search(text).iter().map(|symbol| symbol.full_name().to_owned()).collect()
    }

    /// The schema as an encoded FileDescriptorSet.
    fn descriptor_set<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, self.0.descriptor_set())
    }

    fn __reduce__(&self, py: Python<'_>) -> PyResult<Py<PyAny>> {
        let is_same = |version: &&str| {
            tfreflect::Schema::release(version)
                .is_ok_and(|release| std::ptr::eq(release.descriptor_set(), self.0.descriptor_set()))
        };
        let types = match tfreflect::Schema::releases().rev().find(is_same) {
            Some(version) => version.into_py_any(py)?,
            None => self.descriptor_set(py).into_py_any(py)?,
        };
        let limits = self.0.limits();
        let expansion = (limits.max_expansion(1 << 30) != tfreflect::Limits::new().max_expansion(1 << 30))
            .then(|| limits.max_expansion(0));
        let arguments = (types, limits.max_depth(), limits.max_size(), expansion);
        (py.import("tfreflect._values")?.getattr("restore_schema")?, arguments).into_py_any(py)
    }

    fn __repr__(&self) -> String {
        format!("<Schema of {} message types>", self.0.messages().count())
    }
}

fn dict<'py, K, V>(py: Python<'py>, entries: impl IntoIterator<Item = (K, V)>) -> PyResult<Bound<'py, PyDict>>
where
    K: IntoPyObject<'py>,
    V: IntoPyObject<'py>,
{
    pyo3::types::IntoPyDict::into_py_dict(entries, py)
}

/// The type that an argument names, in `schema` or else among the built-in ones.
pub fn message_type(named: &Bound<'_, PyAny>, schema: Option<&Schema>) -> PyResult<tfreflect::MessageType> {
    if let Ok(ty) = named.cast::<MessageType>() {
        return Ok(ty.get().0.clone());
    }
    let name = named.cast::<PyString>().map_err(|_| PyTypeError::new_err("a type is a MessageType, or its name"))?;
    schema.map_or(tfreflect::Schema::tensorflow(), |schema| &schema.0).message(name.to_str()?).raise()
}

/// The type of a message. Calling it makes one.
#[pyclass(frozen, eq, hash, module = "tfreflect")]
#[derive(Clone, PartialEq, Hash)]
pub struct MessageType(pub tfreflect::MessageType);

#[pymethods]
impl MessageType {
    /// Its name, without the package.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// Its name with the package, such as "tensorflow.GraphDef".
    #[getter]
    fn full_name(&self) -> &str {
        self.0.full_name()
    }

    /// The .proto file that declares it.
    #[getter]
    fn file_name(&self) -> &str {
        self.0.file_name()
    }

    /// The schema that it belongs to.
    #[getter]
    fn schema(&self) -> Schema {
        Schema(self.0.schema().clone())
    }

    /// What it is for, if that is known.
    #[getter]
    fn description(&self) -> Option<String> {
        self.0.declaration().description()
    }

    /// Its fields and extensions, in order of number.
    #[getter]
    fn fields(&self) -> Vec<Field> {
        self.0.fields_by_tag().map(|(_, field)| Field::of(field)).collect()
    }

    /// Its fields by their numbers.
    #[getter]
    fn fields_by_tag<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        dict(py, self.0.fields_by_tag().map(|(tag, field)| (tag, Field::of(field))))
    }

    /// Its fields by their names in the .proto file.
    #[getter]
    fn fields_by_name<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        dict(py, self.0.declared_fields().map(|field| (field.name(), Field::of(field))))
    }

    /// Its fields by their names in text format, which differ for groups and extensions.
    #[getter]
    fn fields_by_text_format_name<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        dict(py, self.0.fields_by_text_format_name().map(|(name, field)| (name, Field::of(field))))
    }

    /// The fields of each oneof, by its name.
    #[getter]
    fn oneofs<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        dict(py, self.0.oneofs().map(|oneof| (oneof.name(), oneof.fields().map(Field::of).collect::<Vec<_>>())))
    }

    /// The message types that are declared inside it.
    #[getter]
    fn nested_types(&self) -> Vec<MessageType> {
        self.0.nested_messages().map(MessageType).collect()
    }

    /// The enums that are declared inside it.
    #[getter]
    fn enum_types(&self) -> Vec<EnumType> {
        self.0.nested_enums().map(EnumType).collect()
    }

    /// The names that no field of it may have.
    #[getter]
    fn reserved_names(&self) -> Vec<&str> {
        self.0.reserved_names().collect()
    }

    /// The first and the last of each run of numbers that no field of it may have.
    #[getter]
    fn reserved_ranges(&self) -> Vec<(u32, u32)> {
        self.0.reserved_ranges().map(std::ops::RangeInclusive::into_inner).collect()
    }

    /// Its MessageOptions.
    #[getter]
    fn options(&self) -> PyResult<Message> {
        Message::of(self.0.options().and_then(TryInto::try_into))
    }

    /// Its declaration, as in a .proto file.
    fn source(&self) -> PyResult<String> {
        Ok(self.0.schema().symbol(&format!(".{}", self.0.full_name())).raise()?.source())
    }

    #[pyo3(signature = (**fields))]
    fn __call__(&self, fields: Option<&Bound<'_, PyDict>>) -> PyResult<Message> {
        Message::with_fields(&self.0, fields)
    }

    pub fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (py.get_type::<Schema>().getattr("message")?, (self.schema(), format!(".{}", self.0.full_name())))
            .into_pyobject(py)
    }

    fn __repr__(&self) -> String {
        format!("<MessageType {}>", self.0)
    }
}

/// A field of a message type, or an extension.
#[pyclass(frozen, eq, hash, module = "tfreflect")]
#[derive(PartialEq, Hash)]
pub struct Field {
    owner: tfreflect::MessageType,
    /// Its number, or tag.
    #[pyo3(get)]
    number: u32,
}

impl Field {
    pub fn of(field: tfreflect::Field<'_>) -> Self {
        Field { owner: field.containing_type(), number: field.number() }
    }

    fn get(&self) -> PyResult<tfreflect::Field<'_>> {
        self.owner.field_by_tag(self.number).raise()
    }
}

#[pymethods]
impl Field {
    /// Its name in the .proto file.
    #[getter]
    fn name(&self) -> PyResult<&str> {
        Ok(self.get()?.name())
    }

    /// Its name in JSON.
    #[getter]
    fn json_name(&self) -> PyResult<&str> {
        Ok(self.get()?.json_name())
    }

    /// Its name in text format.
    #[getter]
    fn text_format_name(&self) -> PyResult<&str> {
        Ok(self.get()?.text_format_name())
    }

    /// What each of its values is: "int64", "string", "enum", "message" and so on.
    #[getter]
    fn kind(&self) -> PyResult<String> {
        Ok(self.get()?.kind().to_string())
    }

    /// Its whole type, such as "repeated string".
    #[getter]
    fn type_name(&self) -> PyResult<String> {
        Ok(self.get()?.type_name())
    }

    /// Whether it is repeated, and no map.
    #[getter]
    fn is_list(&self) -> PyResult<bool> {
        Ok(self.get()?.is_list())
    }

    /// Whether it is a map. Its message_type then has the fields key and value.
    #[getter]
    fn is_map(&self) -> PyResult<bool> {
        Ok(self.get()?.is_map())
    }

    /// Whether being unset differs from having its default.
    #[getter]
    fn has_presence(&self) -> PyResult<bool> {
        Ok(self.get()?.has_presence())
    }

    /// Whether its numbers are written in one run.
    #[getter]
    fn is_packed(&self) -> PyResult<bool> {
        Ok(self.get()?.is_packed())
    }

    /// Whether it is proto2's required.
    #[getter]
    fn is_required(&self) -> PyResult<bool> {
        Ok(self.get()?.is_required())
    }

    /// Whether it is declared outside its message.
    #[getter]
    fn is_extension(&self) -> PyResult<bool> {
        Ok(self.get()?.is_extension())
    }

    /// The type of its messages, if it holds any.
    #[getter]
    fn message_type(&self) -> PyResult<Option<MessageType>> {
        Ok(self.get()?.message_type().map(MessageType))
    }

    /// Its enum, if it holds one.
    #[getter]
    fn enum_type(&self) -> PyResult<Option<EnumType>> {
        Ok(self.get()?.enum_type().cloned().map(EnumType))
    }

    /// The type that has it.
    #[getter]
    fn containing_type(&self) -> MessageType {
        MessageType(self.owner.clone())
    }

    /// The name of the oneof that it is a case of.
    #[getter]
    fn oneof(&self) -> PyResult<Option<&str>> {
        Ok(self.get()?.oneof().map(|oneof| oneof.name()))
    }

    /// What it reads as while it is unset. None for a message, a list or a map.
    #[getter]
    fn default_value(&self, py: Python<'_>) -> PyResult<Option<Py<PyAny>>> {
        self.get()?.default_value().map(|value| Read::of(py, value).into_object(py)).transpose()
    }

    /// What it is for, if that is known.
    #[getter]
    fn description(&self) -> PyResult<Option<String>> {
        Ok(self.get()?.declaration().description())
    }

    /// Its FieldOptions.
    #[getter]
    fn options(&self) -> PyResult<Message> {
        Message::of(self.get()?.options().and_then(TryInto::try_into))
    }

    fn __repr__(&self) -> PyResult<String> {
        Ok(format!("<Field {}: {} = {}>", self.get()?, self.type_name()?, self.number))
    }
}

/// An enum.
#[pyclass(frozen, eq, hash, module = "tfreflect")]
#[derive(PartialEq, Hash)]
pub struct EnumType(tfreflect::EnumType);

#[pymethods]
impl EnumType {
    /// Its name with the package.
    #[getter]
    fn full_name(&self) -> &str {
        self.0.full_name()
    }

    /// Its numbers by their names.
    #[getter]
    fn values<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        dict(py, self.0.values())
    }

    /// Whether it refuses numbers that have no name.
    #[getter]
    fn is_closed(&self) -> bool {
        self.0.is_closed()
    }

    fn __repr__(&self) -> String {
        format!("<EnumType {}>", self.0.full_name())
    }
}

/// A method of a gRPC service.
#[pyclass(frozen, module = "tfreflect")]
pub struct Method {
    /// Its name.
    #[pyo3(get)]
    name: String,
    /// The type of its request.
    #[pyo3(get)]
    input: MessageType,
    /// The type of its response.
    #[pyo3(get)]
    output: MessageType,
    /// Whether it takes a stream of requests.
    #[pyo3(get)]
    is_client_streaming: bool,
    /// Whether it gives a stream of responses.
    #[pyo3(get)]
    is_server_streaming: bool,
}

impl Method {
    fn of(method: tfreflect::schema::Method) -> Self {
        Method {
            name: method.name().to_owned(),
            input: MessageType(method.input()),
            output: MessageType(method.output()),
            is_client_streaming: method.is_client_streaming(),
            is_server_streaming: method.is_server_streaming(),
        }
    }
}

//! The library's errors as exceptions, and its remarks as warnings, with advice in terms of Python's arguments.

use std::error::Error as _;
use std::io;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use tfreflect::{Advice, Error, ErrorKind, Limit, Remark, Remarks};

/// The result of a call into the library, for `?` in a function that Python calls.
pub trait Raise<T> {
    fn raise(self) -> PyResult<T>;
}

impl<T> Raise<T> for tfreflect::Result<T> {
    #[inline]
    fn raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

#[cold]
pub fn exception(error: Error) -> PyErr {
    let class = match error.kind() {
        ErrorKind::Malformed | ErrorKind::Truncated | ErrorKind::Schema => "DecodeError",
        ErrorKind::NotFound => "NotFoundError",
        ErrorKind::Mismatch => "MismatchError",
        ErrorKind::Limit(_) => "LimitError",
        ErrorKind::Io(io::ErrorKind::NotFound) => "FileNotFoundError",
        ErrorKind::Io(io::ErrorKind::OutOfMemory) => "MemoryError",
        ErrorKind::Io(_) => "OSError",
        _ => "UnsupportedError",
    };
    exception_of_class(class, error)
}

/// `class` is one that `_errors.make` knows. What a storage raised comes back as it was.
#[cold]
pub fn exception_of_class(class: &str, error: Error) -> PyErr {
    Python::attach(|py| {
        let raised =
            error.source().and_then(|source| source.downcast_ref::<io::Error>()?.get_ref()?.downcast_ref::<PyErr>());
        if let Some(raised) = raised.filter(|_| class != "FileNotFoundError") {
            return raised.clone_ref(py);
        }
        let make = || {
            let place = PyDict::new(py);
            place.set_item("file", error.file().map(|file| file.as_os_str()))?;
            place.set_item("record", error.record())?;
            place.set_item("offset", error.offset())?;
            place.set_item("line", error.line_column().map(|(line, _)| line))?;
            place.set_item("path", Some(error.location().as_str()).filter(|_| !error.location().is_root()))?;
            let arguments = (class, worded(&error), error.raw_os_error(), place);
            py.import("tfreflect._errors")?.call_method1("make", arguments)
        };
        make().map_or_else(|failure| failure, PyErr::from_value)
    })
}

pub fn worded(error: &Error) -> String {
    error.advice().map_or_else(|| error.clone(), |advice| error.clone().with_hint(wording(advice))).to_string()
}

/// It fails if warnings have been made errors.
pub fn warn(py: Python<'_>, remarks: &Remarks) -> PyResult<()> {
    for remark in remarks {
        let advised = |advice| remark.clone().with_advice(Advice::Text(wording(advice)));
        let remark: Remark = remark.advice().map_or_else(|| remark.clone(), advised);
        warn_of(py, &remark.to_string())?;
    }
    Ok(())
}

pub fn warn_of(py: Python<'_>, text: &str) -> PyResult<()> {
    py.import("tfreflect._errors")?.call_method1("warn", (text,)).map(drop)
}

pub fn wording(advice: &Advice) -> String {
    let fixed = match advice {
        Advice::RaiseLimit(Limit::Depth) => "raise it with schema.with_limits(max_depth=...)",
        Advice::RaiseLimit(Limit::Size) => "raise it with schema.with_limits(max_size=...)",
        Advice::RaiseLimit(Limit::Expansion) => "raise it with schema.with_limits(max_expansion=...)",
        Advice::UseRelease(versions) => {
            return format!("in {}: use Schema.release({:?})", versions.join(" and "), versions.last().unwrap_or(&""));
        }
        Advice::ExtendSchema => "add its file with schema.join_paths(...)",
        Advice::SkipNumberedFields => "fields printed by number cannot be read back; lenient=True skips them",
        Advice::NameType => "name the type with type=",
        Advice::NameTypeAndSchema => "name one with type=, and give schema= if it is not TensorFlow's",
        Advice::NameTypeOrDelimited => {
            "type= shows where it fails as one; length-delimited messages need format=\"delimited\""
        }
        Advice::NameTypeToSeeDamage => "type= shows where it fails as one",
        Advice::NameTypeOfEmptyFile => "with type= it reads as a message with no field set",
        Advice::TryType(name) => return format!("this looks like {name}: try type={name:?}"),
        Advice::UseOneType => "give inputs of one type at a time, or force one with type=",
        Advice::ReadAsSequenceExample => "if they are feature lists, pass type=\"SequenceExample\"",
        Advice::ReadAsHex => "hexadecimal digits need format=\"hex\"",
        Advice::ReadUntyped => "Dataset.raw() gives their bytes",
        Advice::PickOneMessage => "a Dataset reads many",
        Advice::NameFilesIn(folder) => return format!("name the files in it, as in {:?}", folder.join("*")),
        Advice::ReadTensors | Advice::ListTensors => "Checkpoint reads them",
        Advice::ConvertTable => "pyarrow reads it, and Writer.write_table turns its rows into Examples",
        Advice::LeaveOutFeatureOrRecord => "leave out the feature with columns=, or the record with where=",
        Advice::PickExampleColumns => "only columns of numbers, strings or lists of those can be written",
        Advice::PickFewerColumns => "pick the ones that are needed with columns=",
        Advice::NameInputFormat | Advice::NameMessageFormat => "format= names the format",
        Advice::WriteTfRecord => "write a TFRecord file",
        Advice::UseConversion => "pyarrow.table(dataset) gives a table to write",
        Advice::SaveTensors => "save_checkpoint saves tensors",
        Advice::ListAllTags => "without tag=, all are read",
        Advice::GiveOpList => "ops= takes the OpList of a runtime that has it",
        // The package has no call of its own for the rest, but it brings the command.
        other => return crate::term::advice::wording(other),
    };
    fixed.to_owned()
}

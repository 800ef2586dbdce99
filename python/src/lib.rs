//! `tfreflect._native`: the library's types as Python classes. `tfreflect/_native.pyi` has their signatures.

mod batches;
mod checkpoint;
mod containers;
mod dataset;
mod errors;
mod events;
mod examples;
mod files;
mod gate;
mod jobs;
mod lock;
mod message;
mod schema;
mod storage;
mod tables;
mod values;
mod writer;

// The command's own modules, where they expect to be. A crate of their own could not be this package's binary too.
#[path = "../../src/bin/tfreflect/cli.rs"]
mod cli;
#[path = "../../src/bin/tfreflect/commands/mod.rs"]
mod commands;
#[path = "../../src/bin/tfreflect/context.rs"]
mod context;
#[path = "../../src/bin/tfreflect/flags/mod.rs"]
mod flags;
#[cfg(unix)]
#[path = "../../src/bin/tfreflect/signals.rs"]
mod signals;
#[path = "../../src/bin/tfreflect/term/mod.rs"]
mod term;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::checkpoint::{CheckpointReader, CheckpointWriter, tensor_from_proto, tensor_to_proto};
    #[pymodule_export]
    use crate::containers::{ListIterator, MapBase, RepeatedBase};
    #[pymodule_export]
    use crate::dataset::{Records, Source};
    #[pymodule_export]
    use crate::events::{EventWriter, Points, scalars};
    #[pymodule_export]
    use crate::files::{check, diff, load, save, save_model};
    #[pymodule_export]
    use crate::gate::{close_gate, forget_threads};
    #[pymodule_export]
    use crate::message::Message;
    #[pymodule_export]
    use crate::schema::{EnumType, Field, MessageType, Method, Schema};
    #[pymodule_export]
    use crate::tables::Table;
    #[pymodule_export]
    use crate::writer::RecordWriter;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the command, and gives its exit status.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>, storage: Option<Py<PyAny>>) -> u8 {
        let files = crate::storage::file_system(storage);
        py.detach(|| crate::cli::run(arguments, files))
    }
}

//! `--json`: the library's reports, one a line.

use std::cell::RefCell;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use tfreflect::json::PrintOptions;
use tfreflect::report::{Report, Style};
use tfreflect::{Error, Remarks, Result, Value};

use super::InFlags;

pub fn write_line(value: &impl Serialize, mut out: impl Write) -> Result<()> {
    serde_json::to_writer(&mut out, value).map_err(io::Error::from)?;
    Ok(out.write_all(b"\n")?)
}

pub fn write_lines(values: impl IntoIterator<Item = impl Serialize>, mut out: impl Write) -> Result<()> {
    values.into_iter().try_for_each(|value| write_line(&value, &mut out))
}

/// Prints reports with advice in terms of flags, and with values as `cat --json` has them: what JSON cannot carry is a
/// remark, and no error.
#[derive(Default)]
pub struct ReportPrinter {
    limits_nesting: bool,
    remarks: RefCell<Remarks>,
    /// The error behind a failure to serialize, which serde would flatten to text.
    failure: RefCell<Option<Error>>,
}

impl ReportPrinter {
    /// One that gives a value as a string of its JSON if it nests too deep for common parsers.
    pub fn limiting_nesting() -> Self {
        ReportPrinter { limits_nesting: true, ..ReportPrinter::default() }
    }

    /// Writes the line whole or not at all.
    pub fn write(&self, report: &impl Report, mut out: impl Write) -> Result<()> {
        let mut line = Vec::new();
        self.stream(report, &mut line)?;
        Ok(out.write_all(&line)?)
    }

    /// Writes the line as it is made, for one that may not fit in memory.
    pub fn stream(&self, report: &impl Report, out: impl Write) -> Result<()> {
        write_line(&report.styled(self), out).map_err(|error| self.failure.take().unwrap_or(error))
    }

    pub fn into_remarks(self) -> Remarks {
        self.remarks.into_inner()
    }
}

impl Style for ReportPrinter {
    fn word(&self, error: &Error) -> String {
        error.in_flags()
    }

    fn serialize_value<S: Serializer>(&self, value: Value<'_>, serializer: S) -> Result<S::Ok, S::Error> {
        let mut printed = Vec::new();
        match PrintOptions::new().with_single_line(true).write_value(value, &mut printed) {
            Ok(remarks) => self.remarks.borrow_mut().append(remarks),
            Err(error) => {
                let flattened = serde::ser::Error::custom(&error);
                self.failure.replace(Some(error));
                return Err(flattened);
            }
        }
        if !self.limits_nesting {
            let raw: &RawValue = serde_json::from_slice(&printed).map_err(serde::ser::Error::custom)?;
            return raw.serialize(serializer);
        }
        match serde_json::from_slice::<serde_json::Value>(&printed) {
            Ok(parsed) => parsed.serialize(serializer),
            Err(_) => serializer.serialize_str(&String::from_utf8_lossy(&printed)),
        }
    }
}

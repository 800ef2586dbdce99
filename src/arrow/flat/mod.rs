//! Flat tables: CSV, and JSON Lines with a member for each feature.
//!
//! A file is read twice, as rows of `cell`s from `csv_rows` or `json_rows`. The `survey` settles each column's kind by
//! its `tally`, and then `batches` fills the columns. Arrow's own inference would turn `007` into 7.

mod batches;
mod cell;
mod csv_layout;
mod csv_quotes;
mod csv_rows;
mod json_rows;
mod source;
mod survey;
mod tally;
mod writer;

use std::path::Path;

pub(super) use batches::FlatBatches;
pub(super) use survey::Survey;
pub(crate) use writer::{BinaryColumns, FlatWriter};

use crate::error::{Error, Result};
use crate::format::FileType;

/// CSV or rows, for [`Tables::with_flat_format`](super::Tables::with_flat_format).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FlatFormat {
    is_csv: bool,
    delimiter: Option<u8>,
    has_quotes: bool,
}

impl FlatFormat {
    /// CSV with a header. Its first lines tell whether commas, semicolons, tabs or bars lie between the cells.
    pub fn csv() -> Self {
        FlatFormat { is_csv: true, delimiter: None, has_quotes: true }
    }

    /// JSON Lines, with an object for each record and a member for each feature.
    pub fn rows() -> Self {
        FlatFormat { is_csv: false, ..FlatFormat::csv() }
    }

    /// CSV with `delimiter` between the cells.
    ///
    /// # Errors
    ///
    /// If it is not ASCII, or is a quote or a line end.
    pub fn delimited(delimiter: char) -> Result<Self> {
        if !delimiter.is_ascii() || matches!(delimiter, '"' | '\n' | '\r') {
            return Err(Error::mismatch(format!("{delimiter:?} cannot lie between the cells of CSV")));
        }
        Ok(FlatFormat { delimiter: Some(delimiter as u8), ..FlatFormat::csv() })
    }

    /// Whether quotes enclose cells of CSV, as by default. Without, they are text, as in much tab-separated data.
    #[must_use]
    pub fn with_quoting(mut self, has_quotes: bool) -> Self {
        self.has_quotes = has_quotes;
        self
    }

    /// The format that a type of file is, if it is flat.
    pub(crate) fn of(file_type: FileType) -> Option<Self> {
        match file_type {
            FileType::Csv => Some(FlatFormat::csv()),
            FileType::Other("tsv") => Some(FlatFormat { delimiter: Some(b'\t'), ..FlatFormat::csv() }),
            FileType::Rows => Some(FlatFormat::rows()),
            _ => None,
        }
    }

    pub(crate) fn for_path(path: &Path) -> Option<Self> {
        FlatFormat::of(FileType::for_path(path)?)
    }

    pub(crate) fn is_csv(self) -> bool {
        self.is_csv
    }
}

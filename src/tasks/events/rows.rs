//! Rows of CSV whose text a spreadsheet only shows.

use std::io::{self, Write};

use crate::error::Result;
use crate::output::quoted_cell;

#[derive(Clone, Copy)]
pub(super) enum Cell<'a> {
    Text(&'a [u8]),
    Integer(i64),
    Float(f64),
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Cell::Text(text.as_bytes())
    }
}

pub(super) struct CsvRows<W: Write>(csv::Writer<W>);

impl<W: Write> CsvRows<W> {
    pub(super) fn new(out: W) -> Self {
        // The crate would go by a cell's content, and leave the text `007` to be read as a number.
        let quoting = csv::QuoteStyle::Never;
        CsvRows(csv::WriterBuilder::new().quote_style(quoting).flexible(true).buffer_capacity(1024).from_writer(out))
    }

    pub(super) fn row<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<()> {
        for cell in cells {
            match cell {
                Cell::Text(text) => self.0.write_field(quoted_cell(text)),
                Cell::Integer(number) => self.0.write_field(itoa::Buffer::new().format(number)),
                Cell::Float(number) => self.0.write_field(zmij::Buffer::new().format(number)),
            }
            .map_err(cause)?;
        }
        Ok(self.0.write_record(None::<&[u8]>).map_err(cause)?)
    }

    /// What has been written to, with every row so far.
    pub(super) fn flushed(&mut self) -> Result<&W> {
        self.0.flush()?;
        Ok(self.0.get_ref())
    }

    pub(super) fn finish(self) -> Result<W> {
        Ok(self.0.into_inner().map_err(|failure| failure.into_error())?)
    }
}

/// A closed pipe or a full disk must keep its kind.
fn cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

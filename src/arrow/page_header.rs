//! What the header of a Parquet page claims. The `parquet` crate allocates on its word, and shows it to no one.
//!
//! A header is a struct in Thrift's compact protocol. The numbers of its fields are those of `parquet.thrift`.

use std::io::{self, Read};

use crate::error::{Error, Result};

/// Deeper than any header's structs nest.
const MAX_DEPTH: usize = 8;

#[derive(Default)]
pub(super) struct PageHeader {
    /// Of the page's data after decompression.
    pub(super) size: u64,
    pub(super) compressed_size: u64,
    pub(super) values: u64,
    pub(super) is_dictionary: bool,
    /// Whether a value may repeat the start of the one before, and so be far longer than it is stored.
    pub(super) shares_prefixes: bool,
}

impl PageHeader {
    /// Leaves `source` at the page's data.
    pub(super) fn read(source: &mut impl Read) -> Result<Self> {
        let mut header = PageHeader::default();
        header.read_struct(source, &mut Vec::new())?;
        Ok(header)
    }

    /// `path` has the numbers of the fields that lead here.
    fn read_struct(&mut self, source: &mut impl Read, path: &mut Vec<i64>) -> Result<()> {
        let mut number: i64 = 0;
        loop {
            let tag = byte(source)?;
            number = match tag >> 4 {
                _ if tag == 0 => return Ok(()),
                0 => signed(source)?,
                step => number.saturating_add(step.into()),
            };
            path.push(number);
            self.read_value(source, tag & 15, path)?;
            path.pop();
        }
    }

    fn read_value(&mut self, source: &mut impl Read, kind: u8, path: &mut Vec<i64>) -> Result<()> {
        match kind {
            // A boolean is all in its tag.
            1 | 2 => Ok(()),
            3 => skip(source, 1),
            4..=6 => self.note(path, signed(source)?),
            7 => skip(source, 8),
            8 => unsigned(source).and_then(|length| skip(source, length)),
            12 if path.len() < MAX_DEPTH => self.read_struct(source, path),
            // No header has a list, a set or a map.
            _ => Err(damaged()),
        }
    }

    fn note(&mut self, path: &[i64], number: i64) -> Result<()> {
        const DICTIONARY_PAGE: i64 = 2;
        const DELTA_BYTE_ARRAY: i64 = 7;
        let count = || i32::try_from(number).ok().and_then(|count| u64::try_from(count).ok()).ok_or_else(damaged);
        // Fields 5, 7 and 8 are the headers of a data page, a dictionary and a data page of version 2.
        match path {
            [1] => self.is_dictionary = number == DICTIONARY_PAGE,
            [2] => self.size = count()?,
            [3] => self.compressed_size = count()?,
            [5 | 7 | 8, 1] => self.values = count()?,
            [5, 2] | [8, 4] => self.shares_prefixes = number == DELTA_BYTE_ARRAY,
            _ => {}
        }
        Ok(())
    }
}

fn byte(source: &mut impl Read) -> Result<u8> {
    let mut byte = [0];
    match source.read_exact(&mut byte) {
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => Err(damaged()),
        outcome => Ok(outcome.map(|()| byte[0])?),
    }
}

fn unsigned(source: &mut impl Read) -> Result<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = byte(source)?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Ok(number);
        }
    }
    Err(damaged())
}

fn signed(source: &mut impl Read) -> Result<i64> {
    let zigzag = unsigned(source)?;
    Ok((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
}

/// If the source ends first, the next byte is missing too.
fn skip(source: &mut impl Read, count: u64) -> Result<()> {
    io::copy(&mut source.take(count), &mut io::sink())?;
    Ok(())
}

fn damaged() -> Error {
    Error::malformed("the table is damaged: a page's header cannot be read")
}

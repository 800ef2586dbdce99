//! Reading a byte range of a TFRecord file.

use std::io::{self, BufReader, Read, Seek, SeekFrom, Take};
use std::ops::Range;

use super::compression::Compression;
use super::framing::{FOOTER, Framing, HEADER, announced_length, find_header};
use super::reader::{ReadOptions, Reader};
use crate::error::{Error, Result};

/// How far sound headers must lead on from a place for it to count as a boundary.
const CONFIRMATION: u64 = 8 << 20;

impl ReadOptions {
    /// Reads the records of an uncompressed TFRecord file whose headers start in `range`.
    ///
    /// Ranges that tile a file give each record exactly once, and damage is an error in at least one of them. Offsets
    /// are those of the file; record numbers count from the start of the range.
    ///
    /// Finding each end reads the headers of up to 8 MiB of records, or near damage those from the start of the file.
    ///
    /// ```
    /// use std::io::Cursor;
    /// use tfreflect::records::{ReadOptions, Writer};
    ///
    /// let mut writer = Writer::new(Vec::new());
    /// for payload in ["one", "two", "six"] {
    ///     writer.write(payload)?;
    /// }
    /// let file = writer.finish()?;
    ///
    /// // The records start at bytes 0, 19 and 38.
    /// let count = |range| ReadOptions::new().range_reader(Cursor::new(&file), range).map(Iterator::count);
    /// assert_eq!([count(0..20)?, count(20..57)?], [2, 1]);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `ErrorKind::Unsupported` if the file does not start as an uncompressed TFRecord file, and `ErrorKind::Io` if
    /// reading or seeking fails.
    pub fn range_reader<R: Read + Seek>(&self, mut file: R, range: Range<u64>) -> Result<Reader<Take<R>>> {
        let range = snap_to_records(&mut file, range)?;
        let options = self.with_framing(Framing::TfRecord).with_compression(Compression::None);
        Ok(options.reader_of(options.window(file.take(range.end - range.start), range.start)))
    }
}

/// Moves both ends of `range` up to the next record, and `file` to the new start.
///
/// Neighbours work out their shared end alike. If it is no true boundary, the range before it does not end with a
/// record's end, and fails.
pub(crate) fn snap_to_records(file: &mut (impl Read + Seek), range: Range<u64>) -> Result<Range<u64>> {
    let size = file.seek(SeekFrom::End(0))?;
    let mut head = Vec::new();
    file.rewind()?;
    file.take(HEADER as u64).read_to_end(&mut head)?;
    if size > 0 && announced_length(&head).is_none() {
        return Err(Error::unsupported("only an uncompressed TFRecord file can be read by byte range")
            .with_hint("read this one whole"));
    }
    let start = boundary(file, range.start, size)?;
    let end = boundary(file, range.end, size)?.max(start);
    file.seek(SeekFrom::Start(start))?;
    Ok(start..end)
}

/// Where the first record at or after `from` starts.
fn boundary(file: &mut (impl Read + Seek), from: u64, size: u64) -> io::Result<u64> {
    if from == 0 || from >= size {
        return Ok(from.min(size));
    }
    let candidate = next_header(file, from)?.unwrap_or(size);
    if walk(file, candidate, (candidate + CONFIRMATION).min(size), size)?.is_some() {
        return Ok(candidate);
    }
    // Either damage is near, or this is a record inside another's payload. The start of the file settles which.
    Ok(walk(file, 0, from, size)?.unwrap_or(candidate))
}

fn next_header(file: &mut (impl Read + Seek), mut from: u64) -> io::Result<Option<u64>> {
    const STEP: u64 = 64 << 10;
    let mut block = Vec::new();
    loop {
        block.clear();
        file.seek(SeekFrom::Start(from))?;
        file.take(STEP + HEADER as u64).read_to_end(&mut block)?;
        match find_header(&block) {
            Some(at) => return Ok(Some(from + at as u64)),
            None if block.len() as u64 <= STEP => return Ok(None),
            None => from += STEP,
        }
    }
}

/// Steps from header to header, to the first at or after `goal`. `None` if one on the way is unsound.
fn walk(file: &mut (impl Read + Seek), mut at: u64, goal: u64, size: u64) -> io::Result<Option<u64>> {
    file.seek(SeekFrom::Start(at))?;
    let mut file = BufReader::with_capacity(64 << 10, file);
    while at < goal {
        let Some(room) = (size - at).checked_sub((HEADER + FOOTER) as u64) else { return Ok(None) };
        let mut header = [0; HEADER];
        file.read_exact(&mut header)?;
        let Some(length) = announced_length(&header).filter(|&length| length <= room) else { return Ok(None) };
        file.seek_relative(length as i64 + FOOTER as i64)?;
        at += length + (HEADER + FOOTER) as u64;
    }
    Ok(Some(at))
}

//! Saving the sound records of a damaged TFRecord file to a new one.

use std::ops::Range;
use std::path::Path;

use crate::error::{Advice, Error, Result};
use crate::format::Format;
use crate::input::{Query, is_stdin};
use crate::output::{Destination, OutputOptions};
use crate::records::{Compression, Framing, ReadOptions, Salvage};

/// A part of a file that [`rescue`] could not save.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Loss {
    /// A stretch that belongs to no sound record.
    #[non_exhaustive]
    Bytes {
        /// Its offsets, after decompression.
        range: Range<u64>,
        /// How many sound records precede it.
        after_records: u64,
    },
    /// All that follows this damage to the compression itself.
    #[non_exhaustive]
    Rest {
        /// What is wrong with the compression.
        error: Error,
    },
}

/// What [`rescue`] came to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rescued {
    records: u64,
    lost_bytes: u64,
    has_lost_rest: bool,
}

impl Rescued {
    /// How many records were saved.
    pub fn records(&self) -> u64 {
        self.records
    }

    /// The size of all the [`Loss::Bytes`].
    pub fn lost_bytes(&self) -> u64 {
        self.lost_bytes
    }

    /// Whether there was a [`Loss::Rest`], whose size is not known.
    pub fn has_lost_rest(&self) -> bool {
        self.has_lost_rest
    }
}

/// Copies every record of `path` whose checksums hold, and tells `on_loss` of each gap, in linear time.
///
/// Of the query, only the limits and the progress apply: records are not parsed.
///
/// ```
/// use tfreflect::input::Query;
/// use tfreflect::output::Destination;
///
/// let mut losses = Vec::new();
/// let damaged = "tests/fixtures/input/damaged.tfrecord";
/// let destination = Destination::writer(Vec::new());
/// let rescued = tfreflect::tasks::rescue(damaged, &Query::new(), destination, |loss| losses.push(loss))?;
/// assert_eq!(rescued.records(), 5);
/// assert_eq!(losses.len(), 1);
/// # Ok::<(), tfreflect::Error>(())
/// ```
///
/// # Errors
///
/// Fails as [`Destination::create`] does, if the destination is not a TFRecord file, if `path` is a folder or cannot be
/// read, and with [`ErrorKind::Malformed`](crate::ErrorKind::Malformed) if it has bytes but no sound record.
pub fn rescue(
    path: impl AsRef<Path>,
    query: &Query,
    destination: Destination<'_>,
    mut on_loss: impl FnMut(Loss),
) -> Result<Rescued> {
    const RECORDS_BETWEEN_REPORTS: u64 = 256;
    let path = path.as_ref();
    let destination = destination.or_shards();
    let compression = destination.compression_or(Compression::None)?;
    destination.writable_format(|format| format == Format::TfRecord.into(), Advice::WriteTfRecord)?;
    if !is_stdin(path) && query.files().is_folder(path) {
        return Err(Error::unsupported("this is a folder").in_file(path).with_hint("give one file"));
    }
    let source = query.open_bytes(path)?;
    let options = OutputOptions::new(Format::TfRecord).with_compression(compression);
    let mut out = destination.create_records(&options, &[path.to_owned()], query)?;
    let mut framed = Vec::new();
    let mut rescued = Rescued::default();
    let mut has_loss = false;
    for salvage in ReadOptions::new().with_limits(query.limits()).rescue(source) {
        let loss = match salvage.map_err(|error| error.in_file(path)) {
            Ok(Salvage::Record(record)) => {
                framed.clear();
                Framing::TfRecord.append(record.bytes(), &mut framed);
                out.write(&framed)?;
                rescued.records += 1;
                if rescued.records % RECORDS_BETWEEN_REPORTS == 0 {
                    query.show_progress(record.offset());
                }
                continue;
            }
            Ok(Salvage::Lost(range)) => {
                rescued.lost_bytes += range.end - range.start;
                Loss::Bytes { range, after_records: rescued.records }
            }
            Err(error) if error.is_damage() => {
                rescued.has_lost_rest = true;
                Loss::Rest { error: error.with_hint("all that follows is lost") }
            }
            Err(error) => return Err(error),
        };
        has_loss = true;
        on_loss(loss);
    }
    if rescued.records == 0 && has_loss {
        return Err(Error::malformed("there is no sound record in it").in_file(path).with_advice(Advice::Identify));
    }
    out.finish(query)?;
    Ok(rescued)
}

//! What prost-reflect is given in place of a file that protoc accepts and it does not.
//!
//! The codecs follow the tables, which are made from the file as it is. The pool only stores a `Message`'s values, so a
//! stand-in needs the same types, numbers and defaults, and need not behave the same.

mod editions;
mod names;

use bytes::Bytes;
use foldhash::HashSet;

use super::check::Fault;
use super::encoded::Encoded;
use super::file::File;
pub(super) use editions::closed_enums_of;

pub(super) struct StandIn {
    pub(super) encoded: Bytes,
    /// Whether it behaves as the file does in every format.
    pub(super) is_exact: bool,
}

/// `None` if the file will do as it is. `has_file` and `closed_enums` tell of the files that it may import.
pub(super) fn stand_in(
    file: &File,
    has_file: impl Fn(&str) -> bool,
    closed_enums: &HashSet<String>,
) -> Result<Option<StandIn>, Fault> {
    let is_edition = file.proto.syntax() == "editions";
    let has_odd_names = names::are_odd(&file.proto);
    if !is_edition && !has_odd_names {
        return Ok(None);
    }
    let mut records = Encoded::new(file.encoded.clone());
    let mut is_exact = false;
    if is_edition {
        (records, is_exact) = editions::lower(&file.encoded, has_odd_names, has_file, closed_enums)?;
    }
    if has_odd_names {
        names::make_plain(&mut records);
    }
    Ok(Some(StandIn { encoded: records.to_bytes(), is_exact }))
}

/// The file itself with its names and options resolved, given its stand-in as the pool has it.
pub(super) fn resolved(file: &File, pooled: &Bytes) -> Bytes {
    // Only a compiler writes editions, so such a file comes resolved.
    if file.proto.syntax() == "editions" {
        return file.encoded.clone();
    }
    let mut records = Encoded::new(pooled.clone());
    names::restore(&mut records, &Encoded::new(file.encoded.clone()));
    records.to_bytes()
}

//! The broad causes of errors.

use std::io;

/// The broad cause of an [`Error`](crate::Error).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The data is not what its format requires: bad syntax, a failed checksum, invalid UTF-8.
    Malformed,
    /// A stream ends inside a record, or a file inside its only message. It may still be growing.
    Truncated,
    /// A type, field, enum value, element or tensor of that name is not there.
    NotFound,
    /// A name or an input could be several things.
    Ambiguous,
    /// A value does not suit its field, or a path does not suit its type.
    Mismatch,
    /// One of the [`Limits`](crate::Limits) was reached.
    Limit(Limit),
    /// Descriptors or `.proto` sources do not make a schema.
    Schema,
    /// The data is sound, but cannot be held or written in the form asked for.
    Unsupported,
    /// Reading or writing failed.
    Io(io::ErrorKind),
}

/// One of the [`Limits`](crate::Limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// How deep messages may nest.
    Depth,
    /// How large one message or record may be.
    Size,
    /// What one message may expand to.
    Expansion,
}

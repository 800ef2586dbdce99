//! Any TensorFlow protobuf message at run time, from descriptors, with no generated structs.

mod atomic_file;
mod edit;
mod error;
mod limits;
mod location;
mod message;
mod path;
mod remark;
mod view;
mod wire;

#[cfg(feature = "arrow")]
pub mod arrow;
pub mod diff;
pub mod input;
pub mod json;
pub mod records;
pub mod schema;
pub mod summary;
pub mod text;
pub mod tf;

pub use atomic_file::AtomicFile;
pub use edit::{Text, ToValue};
pub use error::{Error, ErrorKind, Limit, Result};
pub use limits::Limits;
pub use location::Location;
pub use message::Message;
pub use path::{BoundPath, BoundPredicate, FieldPath, Match, Predicate, Selector};
pub use remark::{Remark, RemarkKind, Remarks};
pub use schema::{EnumType, EnumValue, Field, Kind, MessageType, Oneof, Schema};
pub use view::{Document, FromValue, List, Map, Value, View};
pub use wire::{UnknownField, UnknownValue};

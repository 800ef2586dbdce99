//! Any TensorFlow protobuf message at run time, from descriptors, with no generated structs.
//!
//! ```
//! use tfreflect::{Document, Message, Schema};
//!
//! let ty = Schema::tensorflow().message("NodeDef")?;
//! let mut node = Message::new(&ty);
//! node.set("op", "Add")?;
//! node.set("attr['T'].type", "DT_FLOAT")?;
//!
//! let parsed = Document::parse(&ty, node.encode())?;
//! assert_eq!(parsed.view().get::<&str>("op")?, "Add");
//! # Ok::<(), tfreflect::Error>(())
//! ```
//!
//! | To | Start at |
//! | --- | --- |
//! | Find a type and its fields | [`Schema`], [`MessageType`], and the [`schema`] module |
//! | Edit a message in place | [`Message`], and its cursors [`MessageMut`], [`ListMut`] and [`MapMut`] |
//! | Edit a text file and keep its comments | [`TextDocument`] |
//! | Write new ones fast | [`Builder`] |
//! | Read one fast | [`Document`] and its [`View`] |
//! | Reach deep into either | [`FieldPath`] |
//! | Open a file of any kind | [`input::open`] |
//! | Save a message, or write records to files and shards | [`output::Destination::save`], [`output::Destination::records`] |
//! | Read records by position, or one worker's share | [`input::Dataset`] |
//! | Read a huge message an element at a time | [`input::Parts`] |
//! | Read from other storage than local files | [`storage`] |
//! | Choose how to parse and print | [`text`], [`json`] |
//! | Convert, edit, verify or compare whole files, as the command does | [`tasks`] |
//! | Compare | [`diff`] |
//! | Frame TFRecords on any reader or writer | [`records`] |
//! | Say what a file holds | [`summary`] |
//! | Work with tensors, checkpoints, Examples, events, profiles and models | [`tf`] |

mod atomic_file;
mod builder;
mod edit;
mod error;
mod format;
mod index;
mod limits;
mod location;
mod message;
mod parallel;
mod parts;
mod path;
mod remark;
mod spill;
mod text_document;
mod view;
mod wire;

#[cfg(feature = "arrow")]
pub mod arrow;
pub mod diff;
pub mod input;
pub mod json;
pub mod live;
pub mod output;
pub mod records;
#[cfg(feature = "serde")]
pub mod report;
pub mod schema;
pub mod storage;
pub mod summary;
pub mod tasks;
pub mod text;
pub mod tf;

pub use atomic_file::AtomicFile;
pub use builder::Builder;
#[cfg(feature = "serde")]
pub use edit::Serialized;
pub use edit::{MatchMut, Text, ToValue};
pub use error::{Advice, Error, ErrorKind, Limit, Result};
pub use limits::Limits;
pub use location::Location;
pub use message::{ListMut, MapEntry, MapMut, MergeOptions, Message, MessageMut};
pub use path::{BoundPath, BoundPredicate, FieldPath, Flow, Match, Predicate, Selector};
pub use remark::{Remark, RemarkKind, Remarks};
pub use schema::model::{EnumType, EnumValue, Field, MessageType, Oneof, Schema};
pub use text_document::TextDocument;
pub use view::{Document, FromValue, List, ListIter, Map, MapIter, Value, View};
pub use wire::{Kind, UnknownField, UnknownValue};

// The crates whose types are in signatures, so that a caller can name the same versions.
#[cfg(feature = "ndarray")]
pub use ndarray;
pub use {bytes, half, prost, prost_reflect};

/// Runs the Rust examples of the manual as tests.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/library.md")]
#[doc = include_str!("../docs/event-logs.md")]
#[doc = include_str!("../docs/records.md")]
#[doc = include_str!("../docs/datasets.md")]
#[doc = include_str!("../docs/tensors.md")]
#[cfg_attr(feature = "arrow", doc = include_str!("../docs/arrow.md"))]
struct Manual;

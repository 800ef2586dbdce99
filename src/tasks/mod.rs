//! Whole jobs on files, each in one call. The command is a thin front end on these.
//!
//! A task reads through a [`Query`](crate::input::Query), which picks the messages and gets the remarks, and writes to
//! a [`Destination`](crate::output::Destination). With the `serde` feature, what it gives back implements `Serialize`.
//!
//! | To | Start at |
//! | --- | --- |
//! | Print or convert messages | [`copy`], and with the `arrow` feature `Conversion` |
//! | Take the values at a path out of a stream | [`Extraction`] |
//! | Set, push and clear in files and SavedModel folders | [`Script`] |
//! | Compare two inputs | [`Comparison`] |
//! | Check an input for damage | [`Verification`] |
//! | Say what a file is, or what it holds | [`Identification`], [`summarize`] |
//! | Count records, or save the sound ones | [`RecordCounts`], [`rescue`] |
//! | Shuffle, split, sample or deduplicate records | [`Shuffle`], [`Split`], [`Sample`], [`Dedupe`] |
//! | Index records for random access | [`index_records`] |
//! | Read the scalars of event logs | [`ScalarScan`] |
//! | List, export and shrink event logs | [`EventScan`] |
//! | Turn a profile into a trace | [`ProfileSource`] |
//! | List and save tensors | [`TensorSource`] |
//! | Pick a model's graphs | [`ModelSource`] |
//! | Choose and export a schema | [`Schema::from_choices`](crate::Schema::from_choices), [`SchemaExport`] |
//!
//! ```
//! use tfreflect::input::{Format, Query};
//! use tfreflect::output::Destination;
//! use tfreflect::tasks;
//!
//! let query = Query::new().with_limit(2);
//! let mut lines = Vec::new();
//! tasks::copy(&["tests/fixtures/input/train@2"], &query, Destination::writer(&mut lines).with_format(Format::Json))?;
//! assert_eq!(String::from_utf8_lossy(&lines).lines().count(), 2);
//! assert!(query.take_remarks().is_empty());
//! # Ok::<(), tfreflect::Error>(())
//! ```

#[cfg(feature = "arrow")]
mod columns;
mod comments;
mod compare;
#[cfg(feature = "arrow")]
mod convert;
mod copy;
mod count;
mod describe;
mod edit;
mod events;
mod extract;
mod index;
mod log_inputs;
mod model;
mod rescue;
mod reshape;
#[cfg(feature = "arrow")]
mod scalar_table;
mod scalars;
mod schema;
mod soundness;
mod tensors;
mod trace;
mod unknown_fields;
mod verify;

pub use compare::{Comparison, DifferenceKind, InputDifference};
#[cfg(feature = "arrow")]
pub use convert::Conversion;
pub use copy::copy;
pub use count::{FileCount, RecordCounts};
pub use describe::{Identification, summarize};
pub use edit::{EditReport, Script, StepReport};
pub use events::{EventScan, HparamRow, HparamTable, SavedEvents, TagTotals};
pub use extract::{Extracted, Extraction};
pub use index::index_records;
pub use model::{Interface, ModelSource};
pub use rescue::{Loss, Rescued, rescue};
pub use reshape::{Dedupe, Reshaped, Sample, Shuffle, Split};
pub use scalars::{Curves, ScalarScan};
pub use schema::{ExportedSchema, SchemaExport, SchemaFormat};
pub use soundness::Soundness;
pub use tensors::TensorSource;
pub use trace::ProfileSource;
pub use verify::Verification;

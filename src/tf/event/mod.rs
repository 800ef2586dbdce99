//! Event logs: what TensorBoard shows.
//!
//! [`Logs::points`] gives every kind of summary, [`Logs::read`] is the fast way to scalars, and a [`Writer`] logs from a
//! training loop.
//!
//! ```
//! use tfreflect::tf::event::Logs;
//!
//! let mut losses = Vec::new();
//! Logs::new().with_path("tests/fixtures/events")?.read(|scalar| {
//!     let scalar = scalar?;
//!     if (scalar.run(), scalar.tag()) == ("train", "loss") {
//!         losses.push((scalar.step(), scalar.value()));
//!     }
//!     Ok(())
//! })?;
//! assert_eq!(losses[..2], [(0, 2.0), (1, 1.0)]);
//! # Ok::<(), tfreflect::Error>(())
//! ```

mod content;
mod discover;
mod hparam;
mod kind;
mod log;
mod logs;
mod media;
mod point;
mod purge;
mod restart;
mod run;
mod series;
mod shortcut;
mod writer;

pub use content::{Blob, Bucket, Content, Threshold};
pub use discover::is_log_name;
pub(crate) use discover::is_sidecar;
pub use hparam::Hparam;
pub use kind::PointKind;
pub use logs::Logs;
pub(crate) use logs::has_no_logs;
pub(crate) use point::WholeEvent;
pub use point::{Point, Points};
pub(crate) use restart::RestartWatch;
pub use run::{Run, Scalar};
pub use series::Series;
pub use writer::Writer;

//! Event logs: the scalars that TensorBoard plots.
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

mod discover;
mod logs;
mod restart;
mod run;
mod series;

pub use discover::is_log_name;
pub(crate) use discover::is_sidecar;
pub use logs::Logs;
pub(crate) use restart::RestartWatch;
pub use run::{Run, Scalar};
pub use series::Series;

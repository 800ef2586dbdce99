//! Profiles that TensorFlow and JAX write, as `XSpace` messages in `*.xplane.pb` files.
//!
//! A profile has a plane for each device, a plane has a line for each thread or stream, and a line has events.
//!
//! ```
//! use tfreflect::tf::profile::Profile;
//!
//! let profile = Profile::open("tests/fixtures/profiles/host.xplane.pb")?.with_plane_filter(|name| name.contains("CPU"));
//! let mut json = Vec::new();
//! let trace = profile.write_trace(&mut json)?;
//! assert!(trace.events() > 0 && json.starts_with(br#"{"displayTimeUnit""#));
//! # Ok::<(), tfreflect::Error>(())
//! ```

mod overview;
mod plane;
mod read;
mod span;
mod trace;

pub use read::Profile;
pub(crate) use read::{LISTS, TYPE_NAME};
pub use span::{Span, StatValue};
pub use trace::Traced;

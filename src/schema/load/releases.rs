//! The schemas that are built in.

use once_cell::sync::OnceCell;

use crate::error::{Advice, Error, ErrorKind, Result};
use crate::schema::Schema;
use crate::schema::tables::Tables;

/// The release that `proto/` was rendered from.
const CURRENT: &str = include_str!("../../../proto/RELEASE").trim_ascii();

/// The files of `proto/` that come from elsewhere than that release's wheels. The build puts them last.
const SECONDARY: &str = include_str!("../../../proto/SECONDARY");

/// Oldest first.
const RELEASES: &[(&str, &[u8])] = &[
    #[cfg(feature = "releases")]
    ("2.3", include_bytes!("../../../descriptors/tensorflow-2.3.binpb")),
    #[cfg(feature = "releases")]
    ("2.12", include_bytes!("../../../descriptors/tensorflow-2.12.binpb")),
    (CURRENT, include_bytes!(concat!(env!("OUT_DIR"), "/tensorflow.binpb"))),
];

static LOADED: [OnceCell<Schema>; RELEASES.len()] = [const { OnceCell::new() }; RELEASES.len()];

fn loaded(index: usize) -> &'static Schema {
    LOADED[index].get_or_init(|| {
        let secondary = if index == RELEASES.len() - 1 { SECONDARY.lines().count() } else { 0 };
        Schema::new(Tables::from_embedded(RELEASES[index].1, secondary))
    })
}

impl Schema {
    /// The embedded schema: TensorFlow, TensorFlow Serving, XLA, TensorBoard's plugins, TensorFlow Metadata, TensorFlow
    /// Datasets and protobuf's own types.
    ///
    /// The first call builds its tables, in time linear in the descriptors. Later calls are free.
    ///
    /// ```
    /// let ty = tfreflect::Schema::tensorflow().message("SavedModel")?;
    /// assert_eq!(ty.file_name(), "tensorflow/core/protobuf/saved_model.proto");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn tensorflow() -> &'static Schema {
        loaded(RELEASES.len() - 1)
    }

    /// The schema of a TensorFlow release, such as `2.3`. All but the newest need the feature `releases`.
    ///
    /// Each is loaded once, when it is first asked for.
    ///
    /// ```
    /// use tfreflect::Schema;
    ///
    /// for version in Schema::releases() {
    ///     assert_eq!(Schema::release(version)?.message("GraphDef")?.field("node")?.number(), 1);
    /// }
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if `version` is not one of [`Schema::releases`].
    pub fn release(version: &str) -> Result<&'static Schema> {
        Schema::releases().position(|known| known == version).map(loaded).ok_or_else(|| {
            let known = Schema::releases().collect::<Vec<_>>().join(", ");
            Error::not_found(format!("release {version} is not built in")).with_hint(format!("there are {known}"))
        })
    }

    /// The versions that [`Schema::release`] takes, oldest first. The last is [`Schema::tensorflow`].
    pub fn releases() -> impl DoubleEndedIterator<Item = &'static str> + ExactSizeIterator {
        RELEASES.iter().map(|&(version, _)| version)
    }

    /// Has the error of a failed look-up say which releases have `name`, once its advice is asked for.
    /// `fails` repeats the look-up in another schema.
    pub(in crate::schema) fn naming_releases(
        &self,
        error: Error,
        name: &str,
        fails: fn(&Schema, &str) -> Option<Error>,
    ) -> Error {
        if error.kind() != ErrorKind::NotFound || !self.tables.has_tensorflow() {
            return error;
        }
        let name = name.to_owned();
        error.with_advice_on_demand(move || {
            let has_it = |&index: &usize| fails(loaded(index), &name).is_none_or(|e| e.kind() == ErrorKind::Ambiguous);
            let versions: Vec<&str> = (0..RELEASES.len()).filter(has_it).map(|index| RELEASES[index].0).collect();
            (!versions.is_empty()).then_some(Advice::UseRelease(versions))
        })
    }
}

//! Schemas chosen at run time, from descriptor sets, `.proto` sources and Python packages.

mod check;
#[cfg(feature = "compiler")]
mod compile;
pub(super) mod encoded;
mod file;
mod folder;
mod link;
mod paths;
mod pool;
mod python;
mod references;
pub(super) mod releases;
mod stand_in;

use std::path::Path;

use bytes::Bytes;

use crate::error::Result;
use crate::remark::Remarks;
use crate::schema::Schema;
use file::{File, read_set};
use link::{Base, link};

impl Schema {
    /// A schema of just the files in an encoded `FileDescriptorSet`, which must hold all that they import.
    ///
    /// Its files may be proto2, proto3, or of editions 2023 and 2024.
    ///
    /// The set is copied, checked and linked, so load it once and clone the schema.
    ///
    /// ```
    /// use tfreflect::Schema;
    ///
    /// let set = Schema::tensorflow().subset(["tensorflow/core/example/example.proto"])?.descriptor_set().to_vec();
    /// let schema = Schema::from_descriptor_set(set)?;
    /// assert_eq!(schema.message("Example")?.field("features")?.type_name(), "tensorflow.Features");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Schema`](crate::ErrorKind::Schema) if the bytes are not a descriptor set or hold no file, if an import or a
    /// type that a field names is missing, if a declaration breaks protobuf's rules, or if a file is of another edition.
    /// The error has the line and column if the set has source information.
    pub fn from_descriptor_set(set: impl AsRef<[u8]>) -> Result<Schema> {
        let (schema, _) = link(read_set(Bytes::copy_from_slice(set.as_ref()), None)?, Base::None)?;
        Ok(schema)
    }

    /// A schema of just these descriptor sets, `.proto` files, folders of them, and Python packages.
    ///
    /// A package is a wheel, a folder with `*_pb2.py` modules, or one such module. It is read as data and never run, and
    /// its files may import those of the embedded schema.
    ///
    /// Sources need the feature `compiler`. Their imports are looked for in the given folders, then in the folders
    /// above the importing file, then in the embedded schema.
    ///
    /// ```
    /// # #[cfg(feature = "compiler")] {
    /// let schema = tfreflect::Schema::from_paths(["tests/fixtures/schema/acme"])?;
    /// assert_eq!(schema.message("Run")?.full_name(), "acme.Run");
    /// # }
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Io`](crate::ErrorKind::Io) if a path cannot be read.
    /// - [`Schema`](crate::ErrorKind::Schema) if a source does not compile or uses editions, if a folder or a wheel
    ///   holds no schema, or if [`Schema::from_descriptor_set`] would refuse the files. An error in a source has its line and
    ///   column.
    /// - [`Unsupported`](crate::ErrorKind::Unsupported) for sources without the feature `compiler`.
    pub fn from_paths(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Schema> {
        let embedded = Schema::tensorflow();
        let link_alone = |files: Vec<File>| {
            let may_import = files.iter().any(|file| file.source.is_some() || file.is_from_package);
            Ok(link(files, if may_import { Base::Imported(embedded) } else { Base::None })?.0)
        };
        with_paths(paths, |paths| paths::load(paths, embedded, link_alone))
    }

    /// This schema's types together with those of a descriptor set, whose files may import this schema's.
    ///
    /// Where a file or a name is in both, the new one wins. The files of this schema that cannot stand beside it are
    /// left out, and the remarks say which.
    ///
    /// This schema's files are linked again, so the cost grows with both.
    ///
    /// # Errors
    ///
    /// [`Schema`](crate::ErrorKind::Schema) as from [`Schema::from_descriptor_set`], except that imports may come from
    /// this schema. A clash with this schema is no error.
    pub fn join_descriptor_set(&self, set: impl AsRef<[u8]>) -> Result<(Schema, Remarks)> {
        self.join(read_set(Bytes::copy_from_slice(set.as_ref()), None)?)
    }

    /// Like [`Schema::join_descriptor_set`], for what [`Schema::from_paths`] takes.
    ///
    /// A file of a Python package that cannot be loaded is left out with a remark, as long as another can.
    ///
    /// ```
    /// # #[cfg(feature = "compiler")] {
    /// let (schema, left_out) = tfreflect::Schema::tensorflow().join_paths(["tests/fixtures/schema/acme"])?;
    /// assert!(left_out.is_empty());
    /// assert_eq!(schema.message("Run")?.full_name(), "acme.Run");
    /// assert_eq!(schema.message("GraphDef")?.full_name(), "tensorflow.GraphDef");
    /// # }
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`Schema::from_paths`], except that imports may come from this schema. A clash with this schema is no
    /// error.
    pub fn join_paths(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<(Schema, Remarks)> {
        with_paths(paths, |paths| paths::load(paths, self, |files| self.join(files)))
    }

    fn join(&self, files: Vec<File>) -> Result<(Schema, Remarks)> {
        let (schema, remarks) = link(files, Base::Joined(self))?;
        Ok((schema.with_limits(self.limits), remarks))
    }
}

/// A path may own its folder, as a temporary one does, so all stay alive until `job` is done.
fn with_paths<T>(paths: impl IntoIterator<Item = impl AsRef<Path>>, job: impl FnOnce(&[&Path]) -> T) -> T {
    let owned: Vec<_> = paths.into_iter().collect();
    job(&Vec::from_iter(owned.iter().map(AsRef::as_ref)))
}

//! Schemas chosen at run time, from descriptor sets and `.proto` sources.

mod check;
#[cfg(feature = "compiler")]
mod compile;
mod editions;
pub(super) mod encoded;
mod file;
mod link;
mod references;
pub(super) mod releases;

use std::fs;
use std::path::Path;

use bytes::Bytes;

use crate::error::{Error, Result};
use crate::remark::Remarks;
use crate::schema::Schema;
use file::{File, read_set};
use link::{Base, link};

impl Schema {
    /// A schema of just the files in an encoded `FileDescriptorSet`, which must hold all that they import.
    ///
    /// Files that use editions load if they have an exact proto2 or proto3 form.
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
    /// type that a field names is missing, if a declaration breaks protobuf's rules, or if a file of an edition has no
    /// exact older form.
    pub fn from_descriptor_set(set: impl AsRef<[u8]>) -> Result<Schema> {
        let (schema, _) = link(read_set(Bytes::copy_from_slice(set.as_ref()), None)?, Base::None)?;
        Ok(schema)
    }

    /// A schema of just these descriptor sets, `.proto` files and folders of them.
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
    /// - [`Schema`](crate::ErrorKind::Schema) if a source does not compile or uses editions, if a folder holds no
    ///   sources, or if [`Schema::from_descriptor_set`] would refuse the files. An error in a source has its line and
    ///   column.
    /// - [`Unsupported`](crate::ErrorKind::Unsupported) for a source or a folder without the feature `compiler`.
    pub fn from_paths(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Schema> {
        let embedded = Schema::tensorflow();
        let files = read_paths(paths, embedded)?;
        let has_sources = files.iter().any(|file| file.source.is_some());
        let (schema, _) = link(files, if has_sources { Base::Imported(embedded) } else { Base::None })?;
        Ok(schema)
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
        self.join(read_paths(paths, self)?)
    }

    fn join(&self, files: Vec<File>) -> Result<(Schema, Remarks)> {
        let (schema, remarks) = link(files, Base::Joined(self))?;
        Ok((schema.with_limits(self.limits), remarks))
    }
}

fn read_paths(paths: impl IntoIterator<Item = impl AsRef<Path>>, base: &Schema) -> Result<Vec<File>> {
    let mut files = Vec::new();
    let mut sources = Vec::new();
    // A path may own its folder, as a temporary one does, so all stay alive until the sources are read.
    let paths: Vec<_> = paths.into_iter().collect();
    for path in paths.iter().map(AsRef::as_ref) {
        if path.is_dir() || path.extension().is_some_and(|suffix| suffix == "proto") {
            sources.push(path.to_owned());
        } else {
            let set = fs::read(path).map_err(|error| Error::from(error).in_file(path))?;
            files.extend(read_set(set.into(), Some(path))?);
        }
    }
    if !sources.is_empty() {
        files.extend(compile::read_sources(&sources, &files, base)?);
    }
    Ok(files)
}

#[cfg(not(feature = "compiler"))]
mod compile {
    use super::{Error, File, Result, Schema};

    pub(super) fn read_sources(paths: &[std::path::PathBuf], _: &[File], _: &Schema) -> Result<Vec<File>> {
        Err(Error::unsupported("this build does not compile .proto sources")
            .with_hint("turn on the feature `compiler`, or give a descriptor set")
            .in_file(&paths[0]))
    }
}

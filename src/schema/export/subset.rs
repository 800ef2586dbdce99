//! A schema, or a part of it, for other tools.

use std::fs;
use std::io::Write;
use std::path::{Component, Path};

use foldhash::HashSet;

use super::print::{DeclaredNames, ProtoPrinter};
use crate::atomic_file::{AtomicFile, behind_links};
use crate::error::{Error, Result};
use crate::remark::Remarks;
use crate::schema::Schema;
use crate::schema::load::encoded::tag;
use crate::schema::tables::Tables;
use crate::schema::tables::raw::RawDescriptor;

impl Schema {
    /// A schema of just these files and all that they import.
    ///
    /// ```
    /// use tfreflect::Schema;
    ///
    /// let example = Schema::tensorflow().message("Example")?;
    /// let subset = Schema::tensorflow().subset([example.file_name()])?;
    /// assert_eq!(subset.message("Feature")?.file_name(), "tensorflow/core/example/feature.proto");
    /// assert!(subset.message("GraphDef").is_err());
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if the schema has no file of one of these names. Each must be a whole
    /// path, as [`MessageType::file_name`](crate::MessageType::file_name) gives it.
    pub fn subset<'a>(&self, files: impl IntoIterator<Item = &'a str>) -> Result<Schema> {
        let names = &self.tables.files;
        let mut needed: HashSet<String> = files.into_iter().map(str::to_owned).collect();
        if let Some(stranger) = needed.iter().find(|name| !names.contains(name)) {
            return Err(Error::not_found(format!("the schema has no file `{stranger}`"))
                .suggesting(stranger, names.iter().map(String::as_str)));
        }
        // A file comes after its imports, so one pass from the end finds them all.
        let mut kept = Vec::new();
        for (forms, name) in self.tables.forms().iter().zip(names).rev() {
            if needed.contains(name) {
                let imports = RawDescriptor(&forms.pooled).list(tag::FILE_IMPORT);
                needed.extend(imports.map(|import| import.text().to_owned()));
                kept.push(forms.clone());
            }
        }
        kept.reverse();
        Ok(Schema::new(Tables::from_files(kept, None)).with_limits(self.limits))
    }

    /// Writes every file as `.proto` source under `folder`, which protoc compiles to the same descriptors.
    ///
    /// The remarks name options that have no declaration, and so no source form.
    ///
    /// ```
    /// let folder = tempfile::tempdir()?;
    /// let subset = tfreflect::Schema::tensorflow().subset(["tensorflow/core/example/example.proto"])?;
    /// assert!(subset.write_protos(folder.path())?.is_empty());
    /// let source = std::fs::read_to_string(folder.path().join("tensorflow/core/example/feature.proto"))?;
    /// assert!(source.contains("message BytesList {"));
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// - [`Unsupported`](crate::ErrorKind::Unsupported) if a file's name does not end in `.proto`, or would lead out of
    ///   `folder`. Nothing is written then.
    /// - [`Io`](crate::ErrorKind::Io) if a file cannot be written. Each appears whole or not at all, and those before
    ///   it stay.
    pub fn write_protos(&self, folder: impl AsRef<Path>) -> Result<Remarks> {
        if let Some(name) =
            self.tables.files.iter().find(|name| !stays_inside_folder(name) || !name.ends_with(".proto"))
        {
            return Err(Error::unsupported(format!("the file name `{name}` is not a relative path to a .proto file"))
                .with_hint("export a descriptor set instead"));
        }
        let names = DeclaredNames::of(self.pool());
        let folder = behind_links(folder.as_ref()).map_err(|error| Error::from(error).in_file(&folder))?;
        let mut remarks = Remarks::new();
        for file in self.pool().files() {
            let (source, more) = ProtoPrinter::new(self, &file, &names).print(&[]);
            remarks.append(more);
            let path = folder.join(file.name());
            path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| Error::from(error).in_file(&path))?;
            let mut out = AtomicFile::create(&path)?;
            out.write_all(source.as_bytes())?;
            out.commit()?;
        }
        Ok(remarks)
    }
}

/// Whether joining it to a folder stays inside that folder.
pub(in crate::schema) fn stays_inside_folder(name: &str) -> bool {
    !name.is_empty() && !name.contains('\\') && Path::new(name).components().all(|c| matches!(c, Component::Normal(_)))
}

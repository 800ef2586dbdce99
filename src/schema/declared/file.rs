//! Files and their imports.

use std::fmt;

use prost_reflect::FileDescriptor;

use super::{Declaration, Service, SourceLocation};
use crate::error::Result;
use crate::schema::load::encoded::{Encoded, tag};
use crate::schema::model::lookup;
use crate::schema::tables::raw::RawDescriptor;
use crate::schema::{EnumType, Field, MessageType, Schema};

/// A `.proto` file of a [`Schema`]. Its lists hold what stands at its top level, in declared order.
///
/// ```
/// let file = tfreflect::Schema::tensorflow().file("example/example.proto")?;
/// assert_eq!(Vec::from_iter(file.messages().map(|ty| ty.to_string())), ["tensorflow.Example", "tensorflow.SequenceExample"]);
/// assert_eq!(file.imports()[0].name(), "tensorflow/core/example/feature.proto");
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ProtoFile(pub(super) Declaration);

/// The rules that a file is written under. It displays as `proto2`, `proto3`, `edition 2023` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is what .proto source calls by that name")]
pub enum Syntax {
    Proto2,
    Proto3,
    Edition2023,
    Edition2024,
    /// The edition in which protobuf tries out new features. It is read by the rules of 2024.
    EditionUnstable,
}

impl Syntax {
    /// Of a file that uses editions. The numbers are those of `google.protobuf.Edition`.
    pub(in crate::schema) fn of_edition(file: RawDescriptor<'_>) -> Option<Syntax> {
        match file.integer(tag::FILE_EDITION) {
            1000 => Some(Syntax::Edition2023),
            1001 => Some(Syntax::Edition2024),
            9999 => Some(Syntax::EditionUnstable),
            _ => None,
        }
    }
}

impl fmt::Display for Syntax {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Syntax::Proto2 => "proto2",
            Syntax::Proto3 => "proto3",
            Syntax::Edition2023 => "edition 2023",
            Syntax::Edition2024 => "edition 2024",
            Syntax::EditionUnstable => "edition UNSTABLE",
        })
    }
}

/// One `import` line of a [`ProtoFile`].
#[derive(Clone, Debug)]
pub struct Import {
    name: String,
    file: Option<ProtoFile>,
    is_public: bool,
    is_weak: bool,
    is_option: bool,
}

impl Import {
    /// The path of the imported file.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The imported file. Only that of an `import option` can be absent from the schema.
    pub fn file(&self) -> Option<&ProtoFile> {
        self.file.as_ref()
    }

    /// Whether it is `import public`.
    pub fn is_public(&self) -> bool {
        self.is_public
    }

    /// Whether it is `import weak`.
    pub fn is_weak(&self) -> bool {
        self.is_weak
    }

    /// Whether it is edition 2024's `import option`.
    pub fn is_option(&self) -> bool {
        self.is_option
    }
}

impl Schema {
    /// Every file, each after those that it imports.
    pub fn files(&self) -> impl ExactSizeIterator<Item = ProtoFile> + '_ {
        (0..self.tables.files.len() as u32).map(|file| ProtoFile(Declaration::of_file(self, file)))
    }

    /// The file with this path, or the one whose path ends so. The name is compared with every file's.
    ///
    /// # Errors
    ///
    /// [`NotFound`](crate::ErrorKind::NotFound) if no file's path ends so, and
    /// [`Ambiguous`](crate::ErrorKind::Ambiguous) if several do.
    pub fn file(&self, name: &str) -> Result<ProtoFile> {
        match self.file_at(name) {
            Some(file) => Ok(file),
            None => self.file(lookup::file(&self.tables, name)?),
        }
    }

    pub(in crate::schema) fn file_at(&self, path: &str) -> Option<ProtoFile> {
        Some(ProtoFile(Declaration::of_file(self, self.tables.file_index(path)?)))
    }
}

impl ProtoFile {
    /// Its path, as other files import it.
    pub fn name(&self) -> &str {
        self.0.full_name()
    }

    /// Its package, or `""`.
    pub fn package(&self) -> &str {
        &self.0.node().full_name
    }

    /// Its syntax or edition.
    pub fn syntax(&self) -> Syntax {
        match self.0.raw().string(tag::FILE_SYNTAX) {
            "editions" => Syntax::of_edition(self.0.raw()).expect("the loader refuses other editions"),
            "proto3" => Syntax::Proto3,
            _ => Syntax::Proto2,
        }
    }

    /// Its imports, in order. Each is looked for among all files of the schema.
    pub fn imports(&self) -> Vec<Import> {
        let raw = self.0.raw();
        let public = raw.integers(tag::FILE_PUBLIC_IMPORT);
        let weak = raw.integers(tag::FILE_WEAK_IMPORT);
        let mut imports = Vec::new();
        for list in [tag::FILE_IMPORT, tag::FILE_OPTION_IMPORT] {
            for name in raw.list(list) {
                let index = imports.len() as i32;
                imports.push(Import {
                    name: name.text().to_owned(),
                    file: self.0.schema.file_at(name.text()),
                    is_public: public.contains(&index),
                    is_weak: weak.contains(&index),
                    is_option: list == tag::FILE_OPTION_IMPORT,
                });
            }
        }
        imports
    }

    /// Its message types.
    pub fn messages(&self) -> impl Iterator<Item = MessageType> + use<> {
        self.0.children(tag::FILE_MESSAGE).filter_map(|child| child.as_message())
    }

    /// Its enums.
    pub fn enums(&self) -> impl Iterator<Item = EnumType> + use<> {
        self.0.children(tag::FILE_ENUM).filter_map(|child| child.as_enum())
    }

    /// The extensions that it declares, of whatever types.
    pub fn extensions(&self) -> impl Iterator<Item = Field<'_>> {
        self.0.children(tag::FILE_EXTENSION).filter_map(|child| child.field_in(&self.0.schema))
    }

    /// Its services.
    pub fn services(&self) -> impl ExactSizeIterator<Item = Service> + use<> {
        self.0.children(tag::FILE_SERVICE).map(Service)
    }

    /// Every stretch of its source that the descriptors record, down to single names and numbers.
    pub fn locations(&self) -> impl ExactSizeIterator<Item = SourceLocation> + '_ {
        self.0.outline().locations().iter().map(SourceLocation::new)
    }

    /// Its `FileDescriptorProto`, encoded, with any custom options and without comments.
    pub fn packed_descriptor(&self) -> Vec<u8> {
        let mut file = Encoded::new(self.0.node().bytes.clone());
        file.remove(tag::FILE_SOURCE_INFO);
        file.to_bytes().into()
    }

    /// The same file as prost-reflect has it. The first call on a schema loads its [pool](Schema::pool).
    pub fn descriptor(&self) -> FileDescriptor {
        self.0.schema.pool().get_file_by_name(self.name()).expect("the pool has every file of its schema")
    }

    /// What it has in common with all declarations.
    pub fn declaration(&self) -> Declaration {
        self.0.clone()
    }
}

//! One file on its way into a schema.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use prost::Message as _;
use prost_types::{DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet};

use super::check::Fault;
use super::encoded::{Encoded, tag};
use crate::error::{Error, ErrorKind, Result};
use crate::schema::tables::forms::FileForms;
use crate::schema::tables::outline::FileOutline;
use crate::schema::tables::qualified;

pub(super) struct File {
    pub(super) proto: FileDescriptorProto,
    /// The same, with what `proto` cannot hold.
    pub(super) encoded: Bytes,
    /// The set or the source that it was read from.
    pub(super) origin: Option<PathBuf>,
    pub(super) source: Option<String>,
    /// Whether it was found in a Python package, and so was not asked for by name.
    pub(super) is_from_package: bool,
    /// For a file of the base schema, what that keeps of it.
    pub(super) in_base: Option<FileForms>,
}

impl File {
    pub(super) fn new(encoded: Bytes, proto: FileDescriptorProto) -> File {
        File { proto, encoded, origin: None, source: None, is_from_package: false, in_base: None }
    }

    pub(super) fn decode(encoded: Bytes) -> Result<File> {
        let proto = FileDescriptorProto::decode(encoded.clone()).map_err(|error| invalid(error.to_string()))?;
        Ok(File::new(encoded, proto))
    }

    pub(super) fn of_base(forms: FileForms) -> Result<File> {
        Ok(File { in_base: Some(forms.clone()), ..File::decode(forms.declared)? })
    }

    /// From a descriptor that a compiler is said to have written.
    pub(super) fn compiled(encoded: Bytes, origin: Option<&Path>) -> Result<File> {
        let file = File::decode(encoded).map_err(|error| in_origin(error, origin))?;
        File { origin: origin.map(Path::to_owned), ..file }.if_compiled()
    }

    fn if_compiled(self) -> Result<File> {
        if self.name().is_empty() {
            return Err(in_origin(invalid("the descriptor of a file has no name"), self.origin.as_deref()));
        }
        let mut is_compiled = true;
        Encoded::new(self.encoded.clone())
            .for_each_options(&mut |_, _, options| is_compiled &= options.list(tag::OPTION_UNINTERPRETED).count() == 0);
        if is_compiled { Ok(self) } else { Err(self.error("it has options that were parsed, but never compiled")) }
    }

    pub(super) fn name(&self) -> &str {
        self.proto.name()
    }

    /// An error that names this file, and the set that holds it.
    pub(super) fn error(&self, reason: impl Display) -> Error {
        self.error_at(reason, None)
    }

    /// Like [`File::error`], with a line and a column, which count from 0.
    pub(super) fn error_at(&self, reason: impl Display, place: Option<(usize, usize)>) -> Error {
        let error = match (&self.source, place) {
            (Some(source), Some((line, column))) => point_at(invalid(reason.to_string()), source, line, column),
            (Some(_), None) => invalid(reason.to_string()),
            (None, Some((line, column))) => {
                invalid(format!("{}:{}:{}: {reason}", self.name(), line.saturating_add(1), column.saturating_add(1)))
            }
            (None, None) => invalid(format!("{}: {reason}", self.name())),
        };
        in_origin(error, self.origin.as_deref())
    }

    /// Like [`File::error`], at the declaration that is at fault.
    pub(super) fn error_of(&self, fault: Fault) -> Error {
        let outline = FileOutline::of(self.encoded.clone());
        // A map's entry has no place of its own, so the nearest declaration around it will do.
        let mut around = std::iter::successors(outline.named(&fault.name), |&node| outline.nodes[node].parent);
        let place = around.find_map(|node| self.place_of(&outline.nodes[node].path));
        self.error_at(format_args!("`{}` {}", fault.name, fault.reason), place)
    }

    /// Like [`File::error`], at the line that imports `import`.
    pub(super) fn error_of_import(&self, import: &str, why: impl Display) -> Error {
        let index = self.proto.dependency.iter().position(|name| name == import);
        let place = index.and_then(|index| self.place_of(&[tag::FILE_IMPORT as i32, index as i32]));
        self.error_at(format_args!("it imports {import}, which {why}"), place)
    }

    fn place_of(&self, path: &[i32]) -> Option<(usize, usize)> {
        let location = self.proto.source_code_info.as_ref()?.location.iter().find(|location| location.path == path)?;
        let [line, column, ..] = location.span[..] else { return None };
        usize::try_from(line).ok().zip(usize::try_from(column).ok())
    }
}

pub(super) fn invalid(reason: impl Into<String>) -> Error {
    Error::new(ErrorKind::Schema, reason)
}

pub(super) fn point_at(error: Error, source: &str, line: usize, column: usize) -> Error {
    let at = source.split_inclusive('\n').take(line).map(str::len).sum::<usize>().saturating_add(column);
    let word = source.bytes().skip(at).take_while(|b| b.is_ascii_alphanumeric() || b"_.".contains(b)).count();
    error.at_text(source.as_bytes(), at..at.saturating_add(word))
}

fn in_origin(error: Error, origin: Option<&Path>) -> Error {
    match origin {
        Some(path) => error.in_file(path),
        None => error,
    }
}

pub(super) fn read_set(set: Bytes, origin: Option<&Path>) -> Result<Vec<File>> {
    let refuse = |reason: &dyn Display| {
        let hint = "write one with `protoc --include_imports --descriptor_set_out=FILE`, or give the .proto sources";
        in_origin(invalid(format!("not a descriptor set: {reason}")).with_hint(hint), origin)
    };
    let protos = FileDescriptorSet::decode(set.clone()).map_err(|error| refuse(&error))?.file;
    if protos.is_empty() {
        return Err(refuse(&"it holds no files"));
    }
    let set = Encoded::new(set);
    let files = protos.into_iter().zip(set.list(tag::SET_FILE)).map(|(proto, encoded)| {
        if proto.name().is_empty() {
            return Err(refuse(&"one of its files has no name"));
        }
        File { origin: origin.map(Path::to_owned), ..File::new(encoded.clone(), proto) }.if_compiled()
    });
    files.collect()
}

/// What a file declares at any depth, each with its full name.
#[derive(Default)]
pub(super) struct Contents<'a> {
    pub(super) messages: Vec<(String, &'a DescriptorProto)>,
    pub(super) enums: Vec<(String, &'a EnumDescriptorProto)>,
    pub(super) fields: Vec<(String, &'a FieldDescriptorProto)>,
    pub(super) extensions: Vec<(String, &'a FieldDescriptorProto)>,
}

impl<'a> Contents<'a> {
    pub(super) fn of(file: &'a FileDescriptorProto) -> Self {
        let mut contents = Contents::default();
        contents.add(file.package(), &file.message_type, &file.enum_type, &file.extension);
        contents
    }

    fn add(
        &mut self,
        scope: &str,
        messages: &'a [DescriptorProto],
        enums: &'a [EnumDescriptorProto],
        extensions: &'a [FieldDescriptorProto],
    ) {
        self.enums.extend(enums.iter().map(|ty| (qualified(scope, ty.name()), ty)));
        self.extensions.extend(extensions.iter().map(|field| (qualified(scope, field.name()), field)));
        for message in messages {
            let name = qualified(scope, message.name());
            self.messages.push((name.clone(), message));
            self.fields.extend(message.field.iter().map(|field| (qualified(&name, field.name()), field)));
            self.add(&name, &message.nested_type, &message.enum_type, &message.extension);
        }
    }
}

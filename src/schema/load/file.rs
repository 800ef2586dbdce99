//! One file on its way into a schema.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use prost::Message as _;
use prost_types::{DescriptorProto, EnumDescriptorProto, FieldDescriptorProto, FileDescriptorProto, FileDescriptorSet};

use super::encoded::{Encoded, tag};
use crate::error::{Error, ErrorKind, Result};
use crate::schema::tables::qualified;

pub(super) struct File {
    pub(super) proto: FileDescriptorProto,
    /// The same, with what `proto` cannot hold.
    pub(super) encoded: Bytes,
    /// The set or the source that it was read from.
    pub(super) origin: Option<PathBuf>,
    pub(super) source: Option<String>,
}

impl File {
    pub(super) fn decode(encoded: Bytes) -> Result<File> {
        let proto = FileDescriptorProto::decode(encoded.clone()).map_err(|error| invalid(error.to_string()))?;
        Ok(File { proto, encoded, origin: None, source: None })
    }

    pub(super) fn name(&self) -> &str {
        self.proto.name()
    }

    /// An error that names this file, and the set that holds it.
    pub(super) fn error(&self, reason: impl Display) -> Error {
        let reason = if self.source.is_some() { reason.to_string() } else { format!("{}: {reason}", self.name()) };
        in_origin(invalid(reason), self.origin.as_deref())
    }

    /// Like [`File::error`], pointing into the source if there is one. Lines and columns count from 0.
    pub(super) fn error_at(&self, reason: impl Display, place: Option<(usize, usize)>) -> Error {
        match (&self.source, place) {
            (Some(source), Some((line, column))) => point_at(self.error(reason), source, line, column),
            _ => self.error(reason),
        }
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
        let file = File { proto, encoded: encoded.clone(), origin: origin.map(Path::to_owned), source: None };
        let mut is_compiled = true;
        Encoded::new(encoded.clone())
            .for_each_options(&mut |_, _, options| is_compiled &= options.list(tag::OPTION_UNINTERPRETED).count() == 0);
        if is_compiled { Ok(file) } else { Err(file.error("it has options that were parsed, but never compiled")) }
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

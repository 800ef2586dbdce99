//! The descriptors that a schema keeps of each file.

use std::sync::Weak;

use bytes::Bytes;
use once_cell::sync::OnceCell;

use super::Tables;
use crate::schema::Schema;

/// One file's `FileDescriptorProto`, for each of its readers. For most files the three are the same bytes.
#[derive(Clone)]
pub(in crate::schema) struct FileForms {
    /// As its author wrote it, with names resolved. The tables and the declarations are made from this.
    pub(in crate::schema) declared: Bytes,
    /// What prost-reflect is given, since it knows no editions and refuses some names that protoc allows.
    pub(in crate::schema) pooled: Bytes,
    /// Whether `pooled` behaves as `declared` does in every format.
    pub(in crate::schema) is_exact: bool,
    /// Whether a short name means one of its declarations only if it fits nothing in the other files.
    pub(in crate::schema) is_secondary: bool,
}

impl FileForms {
    pub(in crate::schema) fn plain(file: Bytes) -> FileForms {
        FileForms { declared: file.clone(), pooled: file, is_exact: true, is_secondary: false }
    }

    /// The form for other tools: the older syntax where that is exact, since more of them read it.
    pub(in crate::schema) fn exported(&self) -> &Bytes {
        if self.is_exact { &self.pooled } else { &self.declared }
    }
}

/// The way back from an enum to its schema.
///
/// The tables own their enums, so an enum cannot own the tables. But a caller's clone of it can outlive them, and then
/// they are built again, once.
pub(in crate::schema) struct SchemaLink {
    pub(super) tables: Weak<Tables>,
    pub(super) forms: Vec<FileForms>,
    pub(super) rebuilt: OnceCell<Schema>,
}

impl SchemaLink {
    pub(in crate::schema) fn schema(&self) -> Schema {
        match self.tables.upgrade() {
            Some(tables) => Schema::new(tables),
            None => self.rebuilt.get_or_init(|| Schema::new(Tables::from_files(self.forms.clone(), None))).clone(),
        }
    }
}

//! A pool that grows by one checked file at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bytes::Bytes;
use foldhash::HashSet;
use prost_reflect::{DescriptorPool, FileDescriptor};

use super::check::check;
use super::encoded::{Encoded, descriptor_set, tag};
use super::file::File;
use super::references;
use super::stand_in::{self, closed_enums_of};
use crate::error::Result;
use crate::schema::Schema;
use crate::schema::tables::Tables;
use crate::schema::tables::forms::FileForms;

#[derive(Default)]
pub(super) struct GrowingPool {
    pool: DescriptorPool,
    /// Of the files that are in.
    forms: Vec<FileForms>,
    /// The pool cannot say which enums of a stand-in are closed.
    closed_enums: HashSet<String>,
}

impl GrowingPool {
    pub(super) fn into_schema(self) -> Schema {
        Schema::new(Tables::from_files(self.forms, Some(self.pool)))
    }

    /// Adds a user's file. After an error, [`GrowingPool::roll_back`] must come before any other call.
    pub(super) fn add_checked(&mut self, file: &File) -> Result<()> {
        check(&file.proto).map_err(|fault| file.error_of(fault))?;
        self.note_closed_enums(file);
        let has_file = |name: &str| self.pool.get_file_by_name(name).is_some();
        let stand_in = stand_in::stand_in(file, has_file, &self.closed_enums).map_err(|fault| file.error_of(fault))?;
        let encoded = self.with_distant_imports(file, stand_in.as_ref().map_or(&file.encoded, |form| &form.encoded));
        // The checks forestall the panics that we know of. prost-reflect was not written for hostile files.
        catch_unwind(AssertUnwindSafe(|| self.pool.decode_file_descriptor_proto(encoded)))
            .map_err(|_| file.error("prost-reflect cannot load it"))?
            .map_err(|error| {
                // A clash of names is reported at either of its places.
                let place = error.line().zip(error.column()).filter(|_| error.file() == Some(file.name()));
                file.error_at(&error, place)
            })?;

        let added = self.pool.get_file_by_name(file.name()).expect("the file has just been added");
        let mut forms = FileForms::plain(added.encode_to_vec().into());
        if let Some(stand_in) = stand_in {
            forms.declared = stand_in::resolved(file, &forms.pooled);
            forms.is_exact = stand_in.is_exact;
        }
        let resolved = File::decode(forms.declared.clone())?.proto;
        let verdict = check(&resolved).and_then(|()| references::check(&resolved, &self.pool, &self.closed_enums));
        verdict.map_err(|fault| file.error_of(fault))?;
        self.forms.push(forms);
        Ok(())
    }

    /// Adds a file of another schema, if what it needs is here. `forms` are those that it had there.
    pub(super) fn add_if_fitting(&mut self, file: &File, forms: FileForms) -> bool {
        if !references::fits(&file.proto, &self.pool, &self.closed_enums) {
            return false;
        }
        if self.pool.decode_file_descriptor_proto(forms.pooled.clone()).is_err() {
            self.roll_back();
            return false;
        }
        self.note_closed_enums(file);
        self.forms.push(forms);
        true
    }

    /// Forgets a file that failed. prost-reflect's own rollback mislays extensions.
    pub(super) fn roll_back(&mut self) {
        let set = descriptor_set(self.forms.iter().map(|forms| &forms.pooled));
        self.pool = DescriptorPool::decode(set).expect("these files made a pool before");
        self.closed_enums = self.forms.iter().flat_map(|forms| closed_enums_of(&forms.declared)).collect();
    }

    fn note_closed_enums(&mut self, file: &File) {
        if file.proto.syntax() != "proto3" {
            self.closed_enums.extend(closed_enums_of(&file.encoded));
        }
    }

    /// prost-reflect follows `import public` for one step only. A file that names a type from further on imports it
    /// itself.
    fn with_distant_imports(&self, file: &File, encoded: &Bytes) -> Bytes {
        let passed_on =
            |files: &[FileDescriptor]| files.iter().flat_map(|f| f.public_dependencies()).collect::<Vec<_>>();
        let direct: Vec<_> = file.proto.dependency.iter().filter_map(|name| self.pool.get_file_by_name(name)).collect();
        let near = passed_on(&direct);
        let mut seen: HashSet<String> = direct.iter().chain(&near).map(|file| file.name().to_owned()).collect();
        let mut pending = passed_on(&near);
        let mut widened = None;
        while let Some(distant) = pending.pop() {
            if seen.insert(distant.name().to_owned()) {
                pending.extend(distant.public_dependencies());
                if references::mentions(&file.proto, &distant) {
                    let records = widened.get_or_insert_with(|| Encoded::new(encoded.clone()));
                    records.push(tag::FILE_IMPORT, distant.name().to_owned());
                }
            }
        }
        widened.map_or_else(|| encoded.clone(), |records| records.to_bytes())
    }
}

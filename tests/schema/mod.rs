//! The embedded schema, schemas chosen at run time, and introspection.

#[cfg(feature = "cli")]
mod command;
mod declared;
mod descriptions;
#[cfg(feature = "compiler")]
mod diff;
mod editions;
mod embedded;
mod explore;
#[cfg(feature = "compiler")]
mod json_names;
mod malformed;
mod packages;
#[cfg(feature = "compiler")]
mod sources;

/// A folder that holds these files.
fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

/// The set of `tests/fixtures/schema/kitchen`, which has all that TensorFlow's schema lacks.
fn kitchen_set() -> Vec<u8> {
    let mut compiler = protox::Compiler::new([crate::support::fixture("schema/kitchen")]).unwrap();
    compiler.include_imports(true).open_files(["kitchen/sink.proto", "kitchen/known.proto"]).unwrap();
    compiler.encode_file_descriptor_set()
}

/// The views read the tables and `Message` reads prost-reflect's pool, so the two must say the same.
fn assert_tables_agree_with_pool(schema: &tfreflect::Schema) {
    for theirs in schema.pool().all_messages() {
        let ours = schema.message(&format!(".{}", theirs.full_name())).unwrap();
        assert_eq!(ours.fields_by_tag().len(), theirs.fields().len() + theirs.extensions().len(), "{ours}");
        // The pool may have only a likeness of a file of an edition.
        let is_edition = ours.file().syntax().to_string().starts_with("edition");
        for field in theirs.fields() {
            let own = ours.field_by_tag(field.number()).unwrap();
            assert!(own.has_presence() == field.supports_presence() || is_edition, "{own}");
            assert_eq!(own.kind() == tfreflect::Kind::Group, field.is_group(), "{own}");
            assert_eq!(
                (own.json_name(), own.is_list(), own.is_map(), own.is_packed()),
                (field.json_name(), field.is_list(), field.is_map(), field.is_packed()),
                "{own}"
            );
            let oneof = field.containing_oneof().filter(|oneof| !oneof.is_synthetic());
            assert_eq!(own.oneof().map(|oneof| oneof.name()), oneof.as_ref().map(|oneof| oneof.name()), "{own}");
        }
    }
}

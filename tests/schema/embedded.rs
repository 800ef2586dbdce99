//! What is built in.

use std::fs;

use prost::Message as _;
use prost_types::{DescriptorProto, FileDescriptorProto};
use tfreflect::Schema;
use tfreflect::schema::SymbolKind;

use crate::support::{in_project, ty};

fn count(schema: &Schema, kind: SymbolKind) -> usize {
    schema.list(kind, "").unwrap().iter().filter(|symbol| !symbol.file_name().starts_with("google/")).count()
}

#[test]
fn each_release_has_what_its_wheels_have() {
    for (version, expected) in
        [("2.3", [117, 656, 65, 6]), ("2.12", [170, 872, 109, 8]), ("2.22", [283, 1506, 223, 12])]
    {
        if Schema::releases().any(|release| release == version) {
            let kinds = [SymbolKind::File, SymbolKind::Message, SymbolKind::Enum, SymbolKind::Service];
            assert_eq!(kinds.map(|kind| count(Schema::release(version).unwrap(), kind)), expected, "{version}");
        }
    }
}

#[test]
fn the_published_set_is_the_one_that_the_build_embeds() {
    let published = in_project(&format!("descriptors/tensorflow-{}.binpb", Schema::releases().next_back().unwrap()));
    let is_equal = fs::read(&published).unwrap() == Schema::tensorflow().descriptor_set();
    assert!(is_equal, "run `cargo run -- schema export -o {}`", published.display());
}

#[test]
fn the_proto_folder_is_what_the_printer_writes() {
    let out = tempfile::tempdir().unwrap();
    assert!(Schema::tensorflow().write_protos(&out).unwrap().is_empty());
    for file in Schema::tensorflow().pool().files().filter(|file| !file.name().starts_with("google/")) {
        let [kept, written] = [in_project("proto"), out.path().to_owned()].map(|root| root.join(file.name()));
        let kept = fs::read_to_string(kept).unwrap().replace("\r\n", "\n");
        // protox makes no difference between a method without options and one with an empty block of them.
        assert_eq!(kept.replace(") {}\n", ");\n"), fs::read_to_string(written).unwrap(), "{}", file.name());
    }
}

#[test]
fn the_trusted_sets_pass_the_checks_that_they_skip() {
    for release in Schema::releases().map(|version| Schema::release(version).unwrap()) {
        let checked = Schema::from_descriptor_set(release.descriptor_set()).unwrap();
        assert_eq!(release.diff(&checked), []);
        super::assert_tables_agree_with_pool(release);
    }
    super::assert_tables_agree_with_pool(&Schema::from_descriptor_set(super::kitchen_set()).unwrap());
}

#[test]
fn packed_descriptors_decode_as_the_pool_has_them() {
    for name in ["ResourceHandleProto", "FunctionDef.ArgAttrs", "FunctionDef.ArgAttrs.AttrEntry", "google.protobuf.Any"]
    {
        let (ty, theirs) = (ty(name), ty(name).descriptor());
        assert_eq!(&DescriptorProto::decode(&ty.packed_descriptor()[..]).unwrap(), theirs.descriptor_proto());
        let file = FileDescriptorProto::decode(&ty.packed_file_descriptor()[..]).unwrap();
        assert_eq!(&file, theirs.parent_file().file_descriptor_proto());
    }
}

#[test]
fn packed_descriptors_keep_custom_options() {
    let schema = Schema::from_descriptor_set(super::kitchen_set()).unwrap();
    let sink = schema.message("Sink").unwrap();
    let text = |name, bytes| tfreflect::Document::parse(&schema.message(name).unwrap(), bytes).unwrap().to_string();
    assert!(text("DescriptorProto", sink.packed_descriptor()).contains("[kitchen.options.tags]: \"b\""));
    assert!(text("FileDescriptorProto", sink.packed_file_descriptor()).contains("[kitchen.options.owner]: "));
}

#[test]
fn the_secondary_files_take_no_short_name() {
    let schema = Schema::tensorflow();
    let secondary = fs::read_to_string(in_project("proto/SECONDARY")).unwrap();
    let files = Vec::from_iter(schema.files().map(|file| file.name().to_owned()));
    let (primary, last) = files.split_at(files.len() - secondary.lines().count());
    assert!(last.iter().all(|name| secondary.lines().any(|line| line == name)), "{last:?}");

    // Only a name that something secondary answers to could have changed its meaning.
    let before = schema.subset(primary.iter().map(String::as_str)).unwrap();
    let old_names = Vec::from_iter(before.messages().map(|ty| ty.name().to_owned()));
    let mut kept = 0;
    for ty in schema.messages().filter(|ty| last.iter().any(|name| name == ty.file_name())) {
        if old_names.iter().any(|name| name == ty.name())
            && let Ok(old) = before.message(ty.name())
        {
            assert_eq!(schema.message(ty.name()).unwrap(), old);
            kept += 1;
        }
    }
    assert!(kept >= 5, "{kept}");
    assert_eq!(schema.symbol("feature.proto").unwrap().full_name(), "tensorflow/core/example/feature.proto");
    assert_eq!(ty("FieldMask").full_name(), "google.protobuf.FieldMask");
    assert_eq!(ty("v0.Feature").full_name(), "tensorflow.metadata.v0.Feature");
}

#[test]
#[cfg(feature = "compiler")]
fn a_users_short_name_goes_before_a_secondary_one() {
    assert_eq!(ty("Anomalies").full_name(), "tensorflow.metadata.v0.Anomalies");
    let mine = super::folder(&[("mine.proto", "package mine; message Anomalies {}")]);
    let (schema, _) = Schema::tensorflow().join_paths([mine]).unwrap();
    assert_eq!(schema.message("Anomalies").unwrap().full_name(), "mine.Anomalies");
}

#[test]
fn the_usual_files_of_the_secondary_types_are_told_by_their_content() {
    let cases = [
        ("max_batch_size { value: 16 } num_batch_threads { value: 2 }", "serving.BatchingParameters"),
        ("prometheus_config { enable: true path: '/m' }", "serving.MonitoringConfig"),
        ("server_key: 'k' server_cert: 'c' client_verify: false", "serving.SSLConfig"),
        ("session_overrides { disable_meta_optimizer: true } critical: true", "serving.SavedModelConfig"),
        (
            "platform_configs { key: 'tensorflow' value { source_adapter_config {
               [type.googleapis.com/tensorflow.serving.SavedModelBundleSourceAdapterConfig] {
                 legacy_config { session_config { allow_soft_placement: true } } } } } }",
            "serving.PlatformConfigMap",
        ),
        ("feature { name: 'x' type: INT presence { min_count: 1 } }", "metadata.v0.Schema"),
        ("datasets { num_examples: 9 features { num_stats { mean: 1.5 } } }", "v0.DatasetFeatureStatisticsList"),
        ("anomaly_info { key: 'x' value { severity: ERROR short_description: 's' } }", "metadata.v0.Anomalies"),
        (
            r#"{"name": "mnist", "splits": [{"name": "test", "shardLengths": ["9"]}]}"#,
            "tensorflow_datasets.DatasetInfo",
        ),
        (r#"{"pythonClassName": "x", "featuresDict": {"features": {}}}"#, "tensorflow_datasets.Feature"),
    ];
    for (text, expected) in cases {
        let folder = super::folder(&[("file", text)]);
        let document = tfreflect::input::open(folder.path().join("file")).unwrap().read_document().unwrap();
        assert_eq!(document.message_type(), ty(expected));
    }
}

#[test]
fn a_text_of_a_namesake_says_so() {
    let folder = super::folder(&[("file", "name: 'x'")]);
    let opened = tfreflect::input::OpenOptions::new().with_type(&ty("Feature")).open(folder.path().join("file"));
    let error = opened.and_then(|mut input| input.read_document()).err().unwrap();
    assert!(error.hint().unwrap().contains("looks like tensorflow.metadata.v0.Feature"), "{error}");
}

#[test]
fn a_suffix_is_enough_and_tensorflow_wins_a_tie() {
    assert_eq!(ty("Event").full_name(), "tensorflow.Event");
    assert_eq!(ty("DtypeAndShape").full_name(), "tensorflow.ResourceHandleProto.DtypeAndShape");
    let error = Schema::tensorflow().message("ModelFlags").unwrap_err();
    assert_eq!(error.reason(), "`ModelFlags` could be any of tflite.ModelFlags, toco.ModelFlags");
}

#[test]
#[cfg(feature = "releases")]
fn a_type_of_another_release_says_which() {
    let hint = |schema: &Schema, name| schema.message(name).unwrap_err().hint().unwrap().to_owned();
    assert_eq!(hint(Schema::tensorflow(), "RemoteFusedGraphExecuteInfo"), "in 2.3: pass --schema 2.3");
    assert_eq!(hint(Schema::tensorflow(), "xla.CompileResponse"), "in 2.3 and 2.12: pass --schema 2.12");
    assert!(hint(Schema::release("2.3").unwrap(), "FullTypeDef").starts_with("in 2.12 and "));
    assert_eq!(hint(Schema::tensorflow(), "GrapDef"), "did you mean `GraphDef`?");
    assert!(Schema::release("2.4").unwrap_err().to_string().contains("there are 2.3, 2.12, "));
}

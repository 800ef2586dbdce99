//! Descriptions: the project's own of TensorFlow's types, and users' comments.

use std::collections::{BTreeMap, BTreeSet};

use tfreflect::Schema;
use tfreflect::schema::{Symbol, SymbolKind};

use crate::support::ty;

const DATA: &str = include_str!("../../src/schema/meaning/descriptions.tsv");

const ROOTS: [&str; 7] =
    ["SavedModel", "Example", "SequenceExample", "Event", "ConfigProto", "ResourceHandleProto", "PredictRequest"];

/// For these no code was found that does what TensorFlow's comment says, or no comment either.
const UNCONFIRMED: [&str; 15] = [
    "tensorflow.ConfigProto.Experimental.finalize_function_library_runtime",
    "tensorflow.ConfigProto.Experimental.finalize_resource_manager",
    "tensorflow.ConfigProto.Experimental.online_cost_analysis",
    "tensorflow.ConfigProto.Experimental.tf2xla_dump_dir",
    "tensorflow.ConfigProto.Experimental.xla_fusion_autotuner_thresh",
    "tensorflow.ConfigProto.placement_period",
    "tensorflow.SessionLog.msg",
    "tensorflow.VerifierConfig.verification_timeout_in_ms",
    "tensorflow.serving.PredictRequest.RequestOptions.Handshake",
    "tensorflow.serving.PredictRequest.RequestOptions.Handshake.estimated_payload_bytes",
    "tensorflow.serving.PredictRequest.RequestOptions.handshake",
    "tensorflow.serving.PredictRequest.RequestOptions.max_cache_length",
    "tensorflow.serving.PredictRequest.RequestOptions.return_all_stoptokens",
    "tensorflow.serving.PredictRequest.RequestOptions.return_stoptokens",
    "tensorflow.serving.PredictStreamedOptions.RequestState.CANCEL",
];

fn rows() -> impl Iterator<Item = (&'static str, &'static str)> {
    DATA.lines().map(|line| line.split_once('\t').unwrap_or_else(|| panic!("no tab in `{line}`")))
}

/// The full names of the messages, fields, enums and enum values that [`ROOTS`] lead to.
fn reachable() -> [BTreeSet<String>; 4] {
    let [mut messages, mut fields, mut enums, mut values] = [const { BTreeSet::new() }; 4];
    let mut pending: Vec<_> = ROOTS.iter().map(|name| ty(name).descriptor()).collect();
    while let Some(message) = pending.pop() {
        if !message.is_map_entry() && !messages.insert(message.full_name().to_owned()) {
            continue;
        }
        for field in message.fields() {
            if !message.is_map_entry() {
                fields.insert(field.full_name().to_owned());
            }
            pending.extend(field.kind().as_message().cloned());
            if let Some(held) = field.kind().as_enum() {
                enums.insert(held.full_name().to_owned());
                values.extend(held.values().map(|value| format!("{}.{}", held.full_name(), value.name())));
            }
        }
    }
    [messages, fields, enums, values]
}

#[test]
fn each_line_names_something_once_and_says_one_short_thing() {
    let pool = Schema::tensorflow().pool();
    let mut seen = BTreeSet::new();
    for (name, text) in rows() {
        let (scope, last) = name.rsplit_once('.').unwrap();
        let exists = pool.get_message_by_name(name).is_some()
            || pool.get_enum_by_name(name).is_some()
            || pool.get_message_by_name(scope).is_some_and(|owner| owner.get_field_by_name(last).is_some())
            || pool.get_enum_by_name(scope).is_some_and(|owner| owner.get_value_by_name(last).is_some());
        assert!(exists, "the schema has no {name}");
        assert!(seen.insert(name), "{name} is described twice");
        assert!(text.len() <= 120 && text.ends_with('.') && !text.contains(char::is_control), "{name}: {text}");
    }
}

#[test]
fn all_that_the_main_types_lead_to_is_described_or_known_to_be_unconfirmed() {
    let described: BTreeSet<&str> = rows().map(|(name, _)| name).collect();
    let mut counts = Vec::new();
    let mut missing = BTreeSet::new();
    for names in reachable() {
        let all = names.len();
        let (with, without): (Vec<_>, Vec<_>) = names.into_iter().partition(|name| described.contains(&name[..]));
        counts.push((with.len(), all));
        missing.extend(without);
    }
    assert_eq!(Vec::from_iter(missing), UNCONFIRMED);
    assert_eq!(counts, [(114, 115), (515, 528), (20, 20), (178, 179)]);
}

/// All that has a description in `schema`, by full name.
fn described(schema: &Schema) -> BTreeMap<String, String> {
    let mut all = BTreeMap::new();
    for kind in [SymbolKind::Message, SymbolKind::Field, SymbolKind::Enum, SymbolKind::EnumValue] {
        for symbol in schema.list(kind, "").unwrap() {
            all.extend(symbol.description().map(|text| (symbol.to_string(), text)));
        }
    }
    all
}

#[test]
fn the_built_in_schema_gives_exactly_the_lines_of_the_file() {
    let lines: BTreeMap<String, String> = rows().map(|(name, text)| (name.to_owned(), text.to_owned())).collect();
    assert_eq!(described(Schema::tensorflow()), lines);

    let dtype = Schema::tensorflow().enum_type("DataType").unwrap();
    assert_eq!(ty("NodeDef").description().unwrap(), lines["tensorflow.NodeDef"]);
    assert_eq!(ty("NodeDef").field("op").unwrap().description().unwrap(), lines["tensorflow.NodeDef.op"]);
    assert_eq!(dtype.description().unwrap(), lines["tensorflow.DataType"]);
    assert_eq!(dtype.value(19).description().unwrap(), lines["tensorflow.DataType.DT_HALF"]);
    assert_eq!(dtype.value(9999).description(), None);
}

#[cfg(feature = "releases")]
#[test]
fn older_releases_have_the_lines_for_what_they_declare() {
    for version in ["2.3", "2.12"] {
        let schema = Schema::release(version).unwrap();
        let described = described(schema);
        let mut missing = Vec::new();
        for kind in [SymbolKind::Message, SymbolKind::Field, SymbolKind::Enum, SymbolKind::EnumValue] {
            let declared: BTreeSet<String> = schema.list(kind, "").unwrap().iter().map(Symbol::to_string).collect();
            missing.extend(rows().filter(|(name, _)| declared.contains(*name) && !described.contains_key(*name)));
        }
        assert_eq!(missing, [], "{version}");
        // That release has it in another file.
        assert!(described.contains_key("tensorflow.HistogramProto.bucket"));
    }
}

#[cfg(feature = "compiler")]
fn described_in(path: &str, declarations: &str) -> BTreeMap<String, String> {
    let folder = super::folder(&[(path, &format!("syntax = 'proto3'; package tensorflow;\n{declarations}"))]);
    described(&Schema::from_paths([folder.path()]).unwrap())
}

#[cfg(feature = "compiler")]
#[test]
fn a_namesake_gets_no_line_and_a_copy_gets_those_that_still_fit() {
    let names = |path, declarations| {
        let described = described_in(path, declarations);
        described.keys().map(|name| name.trim_start_matches("tensorflow.")).collect::<Vec<_>>().join(" ")
    };
    for (path, declarations, expected) in [
        ("vendor/cluster.proto", "message JobDef { string name = 1; }", "JobDef JobDef.name"),
        ("hiring.proto", "message JobDef { string name = 1; }", ""),
        ("cluster.proto", "message JobDef { string name = 1; int32 salary = 2; }", ""),
        ("cluster.proto", "message JobDef { string name = 2; }", ""),
        ("cluster.proto", "message JobDef { repeated string name = 1; }", ""),
        ("cluster.proto", "message JobDef {}", ""),
        ("cluster.proto", "enum JobDef { name = 0; }", ""),
        (
            "versions.proto",
            "message VersionDef { int32 producer = 1; int32 min_consumer = 2; string bad_consumers = 3; }",
            "VersionDef VersionDef.min_consumer VersionDef.producer",
        ),
        ("types.proto", "enum DataType { DT_INVALID = 0; DT_TEXT = 1; DT_DATE = 2; }", ""),
        ("columns.proto", "enum DataType { DT_INVALID = 0; DT_FLOAT = 1; }", ""),
        (
            "types.proto",
            "enum DataType { DT_INVALID = 0; DT_FLOAT = 1; DT_HALF = 2; }",
            "DataType DataType.DT_FLOAT DataType.DT_INVALID",
        ),
    ] {
        assert_eq!(names(path, declarations), expected, "{path}: {declarations}");
    }
}

#[cfg(feature = "compiler")]
#[test]
fn a_comment_goes_before_our_line_however_it_is_written() {
    for (field, expected) in [
        ("// Mine.\nstring name = 1;", "Mine."),
        ("string name = 1;  //Mine.", "Mine."),
        ("// Mine,\r\n//   indented.\r\nstring name = 1;  // More.\r", "Mine,\n  indented.\nMore."),
        ("/// Mine.\nstring name = 1;", "Mine."),
        ("/**\n * Mine:\n * * a point\n */\nstring name = 1;", "Mine:\n* a point"),
        ("// A heading.\n\n// Mine.\nstring name = 1;", "Mine."),
    ] {
        let described = described_in("cluster.proto", &format!("message JobDef {{\n\n{field}\n}}"));
        assert_eq!(described["tensorflow.JobDef.name"], expected, "{field}");
        assert_eq!(described.get("tensorflow.JobDef"), ty("JobDef").description().as_ref());
    }
}

#[cfg(feature = "compiler")]
#[test]
fn source_has_a_comment_or_our_line_but_not_both() {
    let source = "syntax = 'proto3'; package tensorflow;
        // Mine.
        message CoordinatedJob {
          string name = 1;  // Mine too.
          int32 num_tasks = 2;
        }";
    let folder = super::folder(&[("coordination_config.proto", source)]);
    let schema = Schema::from_paths([folder.path()]).unwrap();
    assert_eq!(
        schema.symbol("CoordinatedJob").unwrap().described_source(),
        "// Mine.\nmessage CoordinatedJob {\n  string name = 1;  // Mine too.\n  \
         int32 num_tasks = 2;  // How many processes it has.\n}\n"
    );
}

#[test]
fn described_source_only_adds_a_comment_to_the_end_of_each_line() {
    // These have an empty message, oneofs, maps and nested enums.
    for name in ["tensorflow/core/protobuf/struct.proto", "ConfigProto"] {
        let symbol = Schema::tensorflow().symbol(name).unwrap();
        let described = symbol.described_source();
        let bare: Vec<&str> = described.lines().map(|line| line.split("  // ").next().unwrap()).collect();
        assert_eq!(bare.join("\n") + "\n", symbol.source());
        assert!(described.matches("  // ").count() > 40);
    }
    let none = Schema::tensorflow().symbol("NoneValue").unwrap();
    assert_eq!(none.described_source(), format!("message NoneValue {{}}  // {}\n", none.description().unwrap()));
}

#[test]
fn a_search_finds_names_then_meanings_then_misspelt_names() {
    let schema = Schema::tensorflow();
    let found = |text| schema.search_with_descriptions(text).iter().map(Symbol::to_string).collect::<Vec<_>>();
    for (text, best) in [
        ("vocabulary copied", "tensorflow.MetaGraphDef.asset_file_def"),
        ("graphdef", "tensorflow.GraphDef"),
        ("resorce handle", "tensorflow.ResourceHandleProto"),
        ("Columns, pixel", "tensorflow.Summary.Image.width"),
        ("growth needed", "tensorflow.GPUOptions.allow_growth"),
    ] {
        assert_eq!(found(text)[0], best, "{text}");
    }
    let by_name: Vec<String> = schema.search("stereo").iter().map(Symbol::to_string).collect();
    assert_eq!(found("stereo"), [vec!["tensorflow.Summary.Audio.num_channels".into()], by_name].concat());
    let twice = found("checkpoint");
    assert_eq!(twice.len(), BTreeSet::from_iter(&twice).len());
    assert!(found("").is_empty() && found("pixel zzqqzzqq").is_empty());
}

#[test]
fn a_json_schema_describes_types_fields_and_enums() {
    let text = Schema::tensorflow().json_schema(&[ty("ResourceHandleProto")]).unwrap();
    let schema: serde_json::Value = serde_json::from_str(&text).unwrap();
    let lines: BTreeMap<&str, &str> = rows().collect();
    for (pointer, name) in [
        ("ResourceHandleProto", "ResourceHandleProto"),
        ("ResourceHandleProto/properties/hashCode", "ResourceHandleProto.hash_code"),
        ("ResourceHandleProto/properties/dtypes_and_shapes", "ResourceHandleProto.dtypes_and_shapes"),
        ("ResourceHandleProto.DtypeAndShape/properties/shape", "ResourceHandleProto.DtypeAndShape.shape"),
        ("DataType", "DataType"),
    ] {
        let found = schema.pointer(&format!("/$defs/tensorflow.{pointer}/description")).unwrap();
        assert_eq!(found.as_str().unwrap().lines().next(), Some(lines[&format!("tensorflow.{name}")[..]]));
    }
    let values = schema.pointer("/$defs/tensorflow.DataType/description").unwrap().as_str().unwrap();
    assert!(values.lines().any(|line| line == format!("DT_HALF: {}", lines["tensorflow.DataType.DT_HALF"])));
}

//! The project's own descriptions of TensorFlow's types.

use std::collections::BTreeSet;

use tfreflect::Schema;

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

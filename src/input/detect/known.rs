//! What is known of TensorFlow's types beyond their descriptors.

use crate::schema::{FieldDef, MessageDef};
use crate::wire::{Records, UnknownValue};

/// The types that programs save as files or records, with the parts of file names that they go by.
///
/// Of two that fit equally well, neither wins, except as [`WIDER`] says.
pub(super) const SAVED: &[(&str, &[&str])] = &[
    ("tensorflow.GraphDef", &["graph", "frozen"]),
    ("tensorflow.SavedModel", &["saved_model.pb"]),
    ("tensorflow.MetaGraphDef", &[".meta"]),
    ("tensorflow.Example", &[]),
    ("tensorflow.SequenceExample", &[]),
    ("tensorflow.Event", &["tfevents"]),
    ("tensorflow.Summary", &["summary"]),
    ("tensorflow.DebugEvent", &["tfdbg_events"]),
    ("tensorflow.TensorProto", &["tensor."]),
    ("tensorflow.FunctionDef", &[]),
    ("tensorflow.FunctionDefLibrary", &[]),
    ("tensorflow.FingerprintDef", &["fingerprint"]),
    ("tensorflow.GraphDebugInfo", &["debug_info"]),
    ("tensorflow.CheckpointState", &["checkpoint"]),
    ("tensorflow.TrackableObjectGraph", &[]),
    ("tensorflow.ConfigProto", &["config"]),
    ("tensorflow.RunOptions", &["run_options"]),
    ("tensorflow.RunMetadata", &["run_meta"]),
    ("tensorflow.StepStats", &["step_stats"]),
    ("tensorflow.ClusterDef", &["cluster"]),
    ("tensorflow.ServerDef", &["server_def"]),
    ("tensorflow.OpList", &["ops."]),
    ("tensorflow.ApiDefs", &["api_def"]),
    ("tensorflow.KernelList", &["kernel"]),
    ("tensorflow.TestResults", &[]),
    ("tensorflow.BenchmarkEntries", &[]),
    ("tensorflow.MemoryDump", &[]),
    ("tensorflow.tf2xla.Config", &["config"]),
    ("tensorflow.data.experimental.SnapshotMetadataRecord", &["snapshot.metadata"]),
    ("tensorflow.data.experimental.DistributedSnapshotMetadata", &["snapshot.metadata"]),
    ("tensorflow.StructuredValue", &["dataset_spec"]),
    ("tensorflow.proto_splitter.ChunkMetadata", &[]),
    ("tensorflow.tfprof.OpLogProto", &["tfprof_log"]),
    ("tensorflow.tfprof.ProfileProto", &["profile"]),
    ("tensorflow.profiler.XSpace", &["xplane"]),
    ("tensorflow.profiler.OpStats", &["op_stats"]),
    ("tensorflow.serving.PredictionLog", &["warmup"]),
    ("tensorflow.serving.PredictRequest", &["request"]),
    ("tensorflow.serving.PredictResponse", &["response"]),
    ("tensorflow.serving.ModelServerConfig", &["models.config", "model_config"]),
    ("tensorflow.serving.MonitoringConfig", &["monitoring"]),
    ("tensorflow.serving.BatchingParameters", &["batching"]),
    ("tensorflow.serving.PlatformConfigMap", &["platform"]),
    ("tensorflow.serving.SSLConfig", &["ssl"]),
    ("tensorflow.serving.SavedModelConfig", &["saved_model_config"]),
    ("tensorflow.metadata.v0.Schema", &["schema"]),
    ("tensorflow.metadata.v0.DatasetFeatureStatisticsList", &["stats", "statistics"]),
    ("tensorflow.metadata.v0.Anomalies", &["anomalies", "schemadiff"]),
    ("tensorflow_datasets.DatasetInfo", &["dataset_info"]),
    ("tensorflow_datasets.Feature", &["features.json"]),
    ("third_party.tensorflow.python.keras.protobuf.SavedMetadata", &["keras_metadata"]),
    ("tensorboard.projector.ProjectorConfig", &["projector_config"]),
    ("xla.HloModuleProto", &["hlo"]),
    ("xla.HloProto", &["hlo"]),
    ("xla.HloSnapshot", &["snapshot"]),
    ("xla.AutotuneResults", &["autotune"]),
    ("xla.DebugOptions", &["debug_options"]),
    ("xla.CompileOptionsProto", &["compile_options"]),
    ("google.protobuf.FileDescriptorSet", &[".desc", ".protoset"]),
];

/// Types that read all of another's data in the same way, and that other. The narrower one wins a tie.
pub(super) const WIDER: &[(&str, &str)] = &[
    ("tensorflow.SequenceExample", "tensorflow.Example"),
    ("tensorflow.DebugEvent", "tensorflow.Event"),
    ("third_party.tensorflow.python.keras.protobuf.ProjectorConfig", "tensorboard.projector.ProjectorConfig"),
];

/// The fields without which a message of this type is of no use, by number.
pub(super) fn essential_fields(def: &MessageDef) -> &'static [u32] {
    match def.full_name.as_str() {
        "tensorflow.NodeDef" => &[1, 2],
        "tensorflow.SavedModel" => &[2],
        "tensorflow.FunctionDef" => &[1, 4],
        "tensorflow.OpDef" | "tensorflow.ApiDef" | "tensorflow.KernelDef" => &[1],
        "tensorflow.TensorProto" | "tensorflow.CheckpointState" | "tensorflow.serving.PredictRequest" => &[1],
        "tensorflow.OpDef.AttrDef" | "tensorflow.JobDef" => &[1, 2],
        "xla.HloProto" | "xla.HloSnapshot" => &[1],
        "xla.HloModuleProto" => &[3],
        "xla.HloInstructionProto" => &[2],
        _ => &[],
    }
}

/// Whether a string has the form that TensorFlow gives this field. `None` if that says nothing either way.
pub(super) fn text_is_typical(def: &MessageDef, field: &FieldDef, text: &[u8]) -> Option<bool> {
    let is_word = |extra: &[u8]| text.iter().all(|byte| byte.is_ascii_alphanumeric() || extra.contains(byte));
    let has_space = text.iter().any(u8::is_ascii_whitespace);
    let is_op = is_word(b"_>") && text.trim_ascii_start().iter().find(|&&byte| byte != b'_')?.is_ascii_uppercase();
    let starts = |prefix: &str| text.starts_with(prefix.as_bytes());
    match (def.name(), field.name.as_str()) {
        // A function's name can stand for an op, and other programs write graphs for TensorBoard with their own ops.
        ("NodeDef", "op") | ("OpDef", "name") | ("ApiDef", "graph_op_name") | ("KernelDef", "op") => {
            (is_op || has_space).then_some(is_op)
        }
        ("AttrDef", "type") => {
            let kinds = ["string", "int", "float", "bool", "type", "shape", "tensor", "func", "list("];
            Some(kinds.into_iter().any(starts))
        }
        ("Event", "file_version") => Some(starts("brain.Event:")),
        ("DebugMetadata", "file_version") => Some(starts("debug.Event:")),
        ("SavedObject", "node_path") => Some(starts("root")),
        ("HloInstructionProto", "opcode") => Some(is_word(b"-") && !text[0].is_ascii_uppercase()),
        ("XPlane", "name") => ["/host:", "/device:", "Task Environment"].into_iter().any(starts).then_some(true),
        ("DeviceStepStats", "device") => starts("/").then_some(true),
        ("FileDescriptorProto", "name") => Some(text.ends_with(b".proto")),
        ("ModelSpec", "signature_name") => starts("serving_default").then_some(true),
        ("SerializedTensor", "checkpoint_key") => memchr::memmem::find(text, b".ATTRIBUTES/").map(|_| true),
        ("OpLogEntry", "types") => starts("_trainable_variables").then_some(true),
        ("Feature", "python_class_name") => starts("tensorflow_datasets.").then_some(true),
        ("GraphDebugInfo", "files") => text.ends_with(b".py").then_some(true),
        _ => None,
    }
}

/// Like [`text_is_typical`], for a varint or the bits of a double.
pub(super) fn number_is_typical(def: &MessageDef, field: &FieldDef, bits: u64) -> Option<bool> {
    match (def.name(), field.name.as_str()) {
        ("SavedModel", "saved_model_schema_version") => (bits != 1).then_some(false),
        // From 2001 to 2286.
        ("Event" | "DebugEvent", "wall_time") => (1e9..1e10).contains(&f64::from_bits(bits)).then_some(true),
        // A hash, which is neither a count nor a small negative number.
        ("FingerprintDef", _) => Some((bits as i64).unsigned_abs() > 1 << 32),
        _ => None,
    }
}

/// Whether the fields of a whole message bear one another out, as a tensor's dtype, shape and values do.
pub(super) fn is_coherent(def: &MessageDef, bytes: &[u8]) -> bool {
    if def.full_name != "tensorflow.TensorProto" {
        return false;
    }
    let (Some(UnknownValue::Varint(dtype)), Some(UnknownValue::Bytes(shape))) =
        (values(bytes, 1).next(), values(bytes, 2).next())
    else {
        return false;
    };
    let size = |dim| match dim {
        UnknownValue::Bytes(dim) => match values(&dim, 1).next() {
            Some(UnknownValue::Varint(size)) => size,
            _ => 0,
        },
        _ => 0,
    };
    let count = values(&shape, 2).map(size).fold(1, u64::saturating_mul);
    // The width of an element, and the field that lists such elements.
    let (width, list) = match dtype {
        1 => (4, 5),
        2 => (8, 6),
        3 => (4, 7),
        4 | 6 => (1, 7),
        5 | 17 => (2, 7),
        7 => (0, 8),
        9 => (8, 10),
        10 => (1, 11),
        14 | 19 => (2, 13),
        _ => return false,
    };
    match values(bytes, 4).next() {
        Some(UnknownValue::Bytes(content)) => content.len() as u64 == count.saturating_mul(width),
        _ => values(bytes, list).next().is_some(),
    }
}

/// The values of the field `number` among the first records of a message.
fn values(message: &[u8], number: u32) -> impl Iterator<Item = UnknownValue<'_>> {
    let records = Records::new(message, 0).take(300).map_while(Result::ok);
    records.filter(move |record| record.number() == number).map(|record| record.value().clone())
}

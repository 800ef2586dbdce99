//! Fills `corpus/` with a start for each target: `cargo run --example seed`, in this folder.

use std::error::Error;
use std::fs;
use std::path::Path;

use tfreflect::text::PrintOptions;
use tfreflect::{Message, Schema};
use tfreflect_fuzz::{RECORD_SEPARATOR, TEST_DESCRIPTORS, TYPES};

fn main() -> Result<(), Box<dyn Error>> {
    let mut count = 0;
    let mut add = |target: &str, parts: &[&[u8]]| {
        let folder = Path::new("corpus").join(target);
        count += 1;
        fs::create_dir_all(&folder).and_then(|()| fs::write(folder.join(format!("seed-{count}")), parts.concat()))
    };
    for (choice, ty) in (0..).zip(TYPES.iter()) {
        for seed in 0..30 {
            let (message, mut text) = (Message::random(ty, seed)?, Vec::new());
            let _ =
                PrintOptions::new().with_single_line(true).with_expand_any(true).write(message.view(), &mut text)?;
            add("binary", &[&[choice], &message.encode()])?;
            add("text", &[&[choice], &text])?;
            add("json", &[&[choice], message.view().to_json().unwrap_or_default().as_bytes()])?;
            if ty.name() == "TensorProto" {
                add("tensor", &[&message.encode()])?;
            }
            if ty.name() == "GraphDef" {
                add("parts", &[&message.encode()])?;
            }
            if ty.name() == "Example" {
                // Twice, since the shortcut reads a feature that it has seen in another way.
                let record = message.encode();
                add("columns", &[&[seed as u8], &record, &[RECORD_SEPARATOR], &record])?;
                add("detect", &[&[0x80], &record, &[RECORD_SEPARATOR], &record])?;
            }
        }
        let mut paths = Vec::new();
        Message::random(ty, 0)?.view().walk(|found| paths.push(format!("{}={}", found.location(), found.value())));
        for assignment in paths.iter().take(40) {
            add("path", &[&[choice], assignment.as_bytes()])?;
            add("path", &[&[choice], assignment.split('=').next().unwrap_or_default().as_bytes()])?;
        }
    }
    for path in [
        r#"node[op == "a" && !(name =~ "^b") || input[0] < "c"].attr[*].key"#,
        "..tensor.tensor_content.as(NodeDef)",
        "node[-2:5]",
    ] {
        add("path", &[&[4], path.as_bytes()])?;
    }
    for row in fs::read_to_string("../tests/fixtures/text/encode.tsv")?.lines() {
        let quoted = row.split('\t').next().unwrap_or_default();
        add("text", &[&[0], quoted.trim_matches('"').replace("\\\"", "\"").replace("\\\\", "\\").as_bytes()])?;
    }
    for csv in ["id,text,score\n007,\"a \"\"b\"\"\nc\",1.5\n8,,nan\n", "\u{feff}Title\r\n\r\na;b\r\n1,5;[1, 2]\r\n"] {
        add("flat", &[&[0], csv.as_bytes()])?;
    }
    add(
        "flat",
        &[&[1], br#"{"a": 1, "b": ["\ud83e\udd80", "x"], "c": null} {"a": 2.5e3, "d": [[1], [2, 3]], "e": true}"#],
    )?;
    let tests = Schema::from_descriptor_set(TEST_DESCRIPTORS)?;
    for file in ["text.proto", "json_proto2.proto", "google/protobuf/struct.proto", "google/protobuf/timestamp.proto"] {
        add("schema", &[tests.subset([file])?.descriptor_set()])?;
    }
    let mut pending = vec![Path::new("../tests/fixtures").to_owned()];
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(fs::read_dir(&path)?.flatten().map(|entry| entry.path()));
            continue;
        }
        let (name, bytes) = (path.to_string_lossy(), fs::read(&path)?);
        add("detect", &[&[0], &bytes[..bytes.len().min(2048)]])?;
        if name.contains("tfrecord") {
            add("records", &[&bytes[..bytes.len().min(4096)]])?;
        } else if name.ends_with(".npz") || name.ends_with(".safetensors") {
            add("archive", &[&bytes])?;
        } else if name.ends_with("tiny/saved_model.pb") {
            let model = tfreflect::input::open(&path)?.read_document()?;
            add("model", &[model.view().get::<tfreflect::View>("meta_graphs[0]")?.to_document()?.as_bytes()])?;
        } else if name.ends_with(".index") || name.ends_with(".ckpt") {
            // The first block alone too: it ends where its checksum first holds.
            let is_end = |&end: &usize| bytes[end..].starts_with(&tfreflect_fuzz::masked_crc(&bytes[..end]));
            add("checkpoint", &[&bytes])?;
            add("checkpoint", &[&bytes[..(1..bytes.len().min(8192)).find(is_end).unwrap_or(0)]])?;
        }
    }
    Ok(())
}

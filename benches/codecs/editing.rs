//! Building and changing messages. `benches/peers/with_protobuf.py` does the same jobs.

#[allow(dead_code, reason = "it is a whole program")]
#[path = "../../examples/rewrite_functions.rs"]
mod rewrite_functions;

use tfreflect::tf::example::ExampleBuilder;
use tfreflect::{Builder, Message, MessageType, Result, Schema};

use crate::harness::{Workload, is_chosen, time_job};

const NODES: usize = 100_000;

fn ty(name: &str) -> MessageType {
    Schema::tensorflow().message(name).unwrap()
}

fn node_names() -> Vec<String> {
    (0..=NODES).map(|index| format!("layer_{index}/MatMul")).collect()
}

/// Prints the peak memory of this whole process once it has built a graph, so it must come before all other jobs.
pub fn memory() {
    if !is_chosen("push_peak_bytes\ttfreflect\tediting") {
        return;
    }
    by_paths(&node_names()).unwrap();
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    if let Some(peak) = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")) {
        println!("push_peak_bytes\ttfreflect\tediting\t{}", peak.trim().parse::<u64>().unwrap() * 1024);
    }
}

pub fn saved_model(workload: &Workload, ty: &MessageType) {
    workload.time("one_edit", "tfreflect", Clone::clone, |binary| {
        let mut model = Message::decode(ty, binary.clone()).unwrap();
        model.set("meta_graphs[0].graph_def.node[0].name", "renamed").unwrap();
        model.encode()
    });
    time_job("rewrite", || -> Result<usize> {
        let mut model = Message::decode(ty, workload.records[0].clone())?;
        model.for_each_mut("meta_graphs[*].graph_def.library.function", rewrite_functions::rewrite)?;
        Ok(model.encode().len())
    });
}

pub fn new_messages() {
    let names = node_names();
    time_job("paths", || by_paths(&names));
    time_job("cursors", || by_cursors(&names));
    time_job("builder", || by_builder(&names));
    time_job("examples", examples);

    if !is_chosen("merge_ms\tmerge_tenfold_ms\ttfreflect\tediting") {
        return;
    }
    let graph = ty("GraphDef");
    let part = |name| Message::parse_text(&graph, format!("node {{ name: '{name}' op: 'NoOp' }}")).unwrap();
    let parts: Vec<Message> = names[1..].iter().map(part).collect();
    time_job("merge", || merged(&parts[..10_000]));
    time_job("merge_tenfold", || merged(&parts));
}

fn by_paths(names: &[String]) -> Result<usize> {
    let node_type = ty("NodeDef");
    let mut graph = Message::new(&ty("GraphDef"));
    for (previous, name) in names.iter().zip(&names[1..]) {
        let mut node = Message::new(&node_type);
        node.set("name", name)?;
        node.set("op", "MatMul")?;
        node.push("input", previous)?;
        node.set("attr['T'].type", "DT_FLOAT")?;
        node.set("attr['transpose_a'].b", false)?;
        node.set("attr['transpose_b'].b", true)?;
        graph.push("node", node)?;
    }
    Ok(graph.encode().len())
}

fn by_cursors(names: &[String]) -> Result<usize> {
    let mut graph = Message::new(&ty("GraphDef"));
    let mut nodes = graph.list_mut("node")?;
    for (previous, name) in names.iter().zip(&names[1..]) {
        let mut node = nodes.push_message()?;
        node.set("name", name)?;
        node.set("op", "MatMul")?;
        node.list_mut("input")?.push(previous)?;
        let mut attrs = node.map_mut("attr")?;
        attrs.entry("T")?.or_message()?.set("type", "DT_FLOAT")?;
        attrs.entry("transpose_a")?.or_message()?.set("b", false)?;
        attrs.entry("transpose_b")?.or_message()?.set("b", true)?;
    }
    Ok(graph.encode().len())
}

fn by_builder(names: &[String]) -> Result<usize> {
    let mut graph = Builder::new(&ty("GraphDef"));
    for (previous, name) in names.iter().zip(&names[1..]) {
        graph.message("node", |node| {
            node.value("name", name)?.value("op", "MatMul")?.value("input", previous)?;
            node.entry("attr", "T", |attr| attr.value("type", "DT_FLOAT"))?;
            node.entry("attr", "transpose_a", |attr| attr.value("b", false))?;
            node.entry("attr", "transpose_b", |attr| attr.value("b", true))
        })?;
    }
    Ok(graph.finish_bytes()?.len())
}

fn examples() -> Result<usize> {
    let names = |kind: &str, count: usize| (0..count).map(|index| format!("{kind}_{index}")).collect::<Vec<_>>();
    let [integers, floats, strings] = [names("int", 8), names("float", 8), names("text", 4)];
    let mut example = ExampleBuilder::new(Schema::tensorflow())?;
    let mut size = 0;
    for row in 0..100_000 {
        for name in &integers {
            example.int64s(name, &[row]);
        }
        for name in &floats {
            example.floats(name, &[row as f32 * 0.5]);
        }
        for name in &strings {
            example.bytes(name, &["category"]);
        }
        size += example.finish_bytes()?.len();
    }
    Ok(size)
}

fn merged(parts: &[Message]) -> Result<usize> {
    let mut graph = Message::new(&ty("GraphDef"));
    for part in parts {
        graph.merge(part.view())?;
    }
    Ok(graph.encode().len())
}

//! Renames every node in a SavedModel's functions, drops the Identity nodes, and sorts the rest by name.

mod tool;

use std::collections::HashMap;
use std::io::Write;
use std::process::ExitCode;

use tfreflect::{Message, MessageMut, Result, Schema, View};

fn main() -> ExitCode {
    tool::main(run)
}

pub(crate) fn run(args: &[&str], out: &mut dyn Write) -> Result<()> {
    let [from, to] = args else { return tool::usage("rewrite_functions SAVED_MODEL_PB OUTPUT") };
    let mut model = Message::decode(&Schema::tensorflow().message("SavedModel")?, std::fs::read(from)?)?;
    let count = model.for_each_mut("meta_graphs[*].graph_def.library.function", rewrite)?;
    std::fs::write(to, model.encode())?;
    Ok(writeln!(out, "{count} functions rewritten")?)
}

pub(crate) fn rewrite(mut function: MessageMut<'_>) -> Result<()> {
    // Each node, and what it forwards if it is to go. An Identity with control inputs orders effects, so it stays.
    let mut sources = HashMap::<String, Option<String>>::new();
    for node in function.vec::<View>("node_def")? {
        let is_dropped = node.get::<&str>("op")? == "Identity" && !node.has("input[1]")?;
        sources.insert(node.get("name")?, if is_dropped { node.maybe("input[0]")? } else { None });
    }
    let mut nodes = function.list_mut("node_def")?;
    nodes.retain(|node| Ok(sources[node.get::<&str>("name")?].is_none()))?;
    nodes.for_each_mut(|mut node| {
        node.modify_str("name", |name| format!("new/{name}"))?;
        node.modify_str("input[*]", |input| fixed(input, &sources))
    })?;
    nodes.sort_by_path("name")?;
    function.modify_str("ret[*].value", |output| fixed(output, &sources))?;
    function.modify_str("control_ret[*].value", |name| node_of(&fixed(name, &sources)).to_owned())?;
    Ok(())
}

/// What an argument, `node:output:index` or `^node` has become.
fn fixed(reference: &str, sources: &HashMap<String, Option<String>>) -> String {
    if let Some(name) = reference.strip_prefix('^') {
        return format!("^{}", node_of(&fixed(name, sources)));
    }
    match sources.get(node_of(reference)) {
        Some(Some(source)) => fixed(source, sources),
        Some(None) => format!("new/{reference}"),
        None => reference.to_owned(),
    }
}

fn node_of(reference: &str) -> &str {
    reference.split_once(':').map_or(reference, |(name, _)| name)
}

//! `tfreflect model signatures`.

use std::io::{self, Write};

use serde_json::{Value, json};
use tfreflect::Result;
use tfreflect::tf::model::{Encoding, Graph, Port, Signature};

use super::{functions, with_type, write_tags};
use crate::term::{Out, Table, inert};

pub fn print(graphs: &[Graph<'_>], json: bool, out: &mut Out) -> Result<()> {
    for (index, graph) in graphs.iter().enumerate() {
        let signatures = graph.signatures();
        let guess = (signatures.is_empty() && graph.graph_def().is_some()).then(|| graph.likely_signature());
        if json {
            writeln!(out, "{}", object(graph, &signatures, guess.as_ref()))?;
            continue;
        }
        if graph.meta_graph().is_some() {
            write_tags(graph, index, out)?;
            writeln!(out)?;
        }
        for (position, signature) in signatures.iter().enumerate() {
            let method =
                if signature.method().is_empty() { String::new() } else { format!(" ({})", signature.method()) };
            writeln!(out, "{}{}{}", if position > 0 { "\n" } else { "" }, inert(signature.key()), inert(&method))?;
            write_ports(signature, out)?;
        }
        if let Some(guess) = guess {
            let is_empty = guess.inputs().is_empty() && guess.outputs().is_empty();
            writeln!(out, "no signatures{}", if is_empty { "" } else { "; the likely inputs and outputs:" })?;
            write_ports(&guess, out)?;
        }
        for (position, callable) in graph.callables().iter().enumerate() {
            let heading = if position == 0 { "\ncallable from Python:\n" } else { "" };
            writeln!(out, "{heading}  {}", inert(&callable.to_string()))?;
        }
        for function in bare_functions(graph) {
            writeln!(out, "{}", inert(&functions::declaration(&function)))?;
        }
    }
    Ok(())
}

/// The ways into a library are its functions.
fn bare_functions<'a>(graph: &Graph<'a>) -> impl Iterator<Item = tfreflect::tf::model::Function<'a>> {
    graph.graph_def().is_none().then(|| graph.functions()).into_iter().flatten()
}

fn write_ports(signature: &Signature<'_>, out: &mut Out) -> io::Result<()> {
    let mut table = Table::new(&[]);
    for (side, ports) in [("  input", signature.inputs()), ("  output", signature.outputs())] {
        for port in ports {
            let tensors = port.op().map_or_else(|| port.tensors().join(", "), str::to_owned);
            let tensors = match port.encoding() {
                Encoding::Dense => tensors,
                encoding => format!("{encoding}: {tensors}"),
            };
            let note = if port.has_default() { "optional" } else { "" };
            table.row([side, port.key(), &port.tensor_type().to_string(), &tensors, note]);
        }
    }
    table.write(out)
}

fn object(graph: &Graph<'_>, signatures: &[Signature<'_>], guess: Option<&Signature<'_>>) -> Value {
    let port = |port: &Port<'_>| {
        let encoding = port.encoding().to_string();
        let object = json!({ "tensors": port.tensors(), "encoding": encoding, "optional": port.has_default() });
        (port.key().to_owned(), with_type(object, port.tensor_type()))
    };
    let signature = |signature: &Signature<'_>| {
        let [inputs, outputs]: [Value; 2] =
            [signature.inputs(), signature.outputs()].map(|p| p.iter().map(port).collect());
        json!({ "method": signature.method(), "inputs": inputs, "outputs": outputs })
    };
    let callables = graph.callables().into_iter().map(
        |callable| json!({ "name": callable.name(), "function": callable.function(), "call": callable.to_string() }),
    );
    let bare = bare_functions(graph).map(|function| {
        json!({ "name": function.name(), "function": function.name(), "call": functions::declaration(&function) })
    });
    json!({
        "tags": graph.tags(),
        "signatures": signatures.iter().map(|each| (each.key(), signature(each))).collect::<Value>(),
        "likely": guess.map(signature),
        "callables": callables.chain(bare).collect::<Value>(),
    })
}

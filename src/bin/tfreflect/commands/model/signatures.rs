//! `tfreflect model signatures`.

use std::io::{self, Write};

use tfreflect::Result;
use tfreflect::output::inert_line;
use tfreflect::tasks::Interface;
use tfreflect::tf::model::{Encoding, Graph, Signature};

use super::write_tags;
use crate::term::{Out, Table, json};

pub fn print(graphs: &[Graph<'_>], as_json: bool, out: &mut Out) -> Result<()> {
    for (index, graph) in graphs.iter().enumerate() {
        let interface = Interface::of(*graph);
        if as_json {
            json::write_line(&interface, &mut *out)?;
            continue;
        }
        if graph.meta_graph().is_some() {
            write_tags(graph, index, out)?;
            writeln!(out)?;
        }
        for (position, signature) in interface.signatures().iter().enumerate() {
            let method =
                if signature.method().is_empty() { String::new() } else { format!(" ({})", signature.method()) };
            writeln!(
                out,
                "{}{}{}",
                if position > 0 { "\n" } else { "" },
                inert_line(signature.key()),
                inert_line(&method)
            )?;
            write_ports(signature, out)?;
        }
        if let Some(guess) = interface.likely_signature() {
            let is_empty = guess.inputs().is_empty() && guess.outputs().is_empty();
            writeln!(out, "no signatures{}", if is_empty { "" } else { "; the likely inputs and outputs:" })?;
            write_ports(guess, out)?;
        }
        for (position, callable) in interface.callables().iter().enumerate() {
            let heading = if position == 0 { "\ncallable from Python:\n" } else { "" };
            writeln!(out, "{heading}  {}", inert_line(&callable.to_string()))?;
        }
        for function in interface.bare_functions() {
            writeln!(out, "{}", inert_line(&function.to_string()))?;
        }
    }
    Ok(())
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

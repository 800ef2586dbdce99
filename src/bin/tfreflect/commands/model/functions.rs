//! `tfreflect model functions`.

use std::io::{self, Write};

use tfreflect::output::inert_line;
use tfreflect::report::FunctionReport;
use tfreflect::tf::model::{CallGraph, Caller, Function, Graph};
use tfreflect::{Result, View};

use super::write_tags;
use crate::context::Context;
use crate::term::json::ReportPrinter;
use crate::term::{Out, Table, counted};

pub fn print(graphs: &[Graph<'_>], as_json: bool, out: &mut Out, context: &Context) -> Result<()> {
    if as_json {
        let printer = ReportPrinter::limiting_nesting();
        for report in graphs.iter().flat_map(FunctionReport::all) {
            printer.write(&report, &mut *out)?;
        }
        context.remarks(&printer.into_remarks());
        return Ok(());
    }
    for (index, graph) in graphs.iter().enumerate() {
        if graphs.len() > 1 {
            write_tags(graph, index, out)?;
        }
        write_graph(graph, out)?;
    }
    Ok(())
}

fn write_graph(graph: &Graph<'_>, out: &mut Out) -> io::Result<()> {
    let calls = graph.call_graph();
    let mut unreachable = Vec::new();
    for function in graph.functions() {
        write_function(&function, &calls, out)?;
        if !calls.is_reachable(function.name()) {
            unreachable.push(function.name());
        }
    }
    let total = counted(graph.functions().count() as u64, "function");
    writeln!(out, "{total}, {} unreachable, {} missing", unreachable.len(), calls.missing().count())?;
    let mut table = Table::new(&[]);
    for name in unreachable {
        table.row(["  unreachable", name]);
    }
    for name in calls.missing() {
        table.row(["  missing", &format!("{name}, called by {}", callers(&calls, name).join(", "))]);
    }
    table.write(out)
}

fn callers<'a>(calls: &CallGraph<'a>, name: &str) -> Vec<&'a str> {
    let named = |caller| match caller {
        Caller::Function(name) => name,
        Caller::Graph => "(graph)",
        Caller::ObjectGraph => "(object graph)",
        _ => "(gradients)",
    };
    calls.callers(name).map(named).collect()
}

/// An attribute on one line, with the start of a long value.
fn attr_text((name, value): (&str, View<'_>)) -> String {
    const LONGEST: usize = 80;
    let mut text = value.fields().next().map_or(String::new(), |(_, value)| value.to_string());
    if let Some((end, _)) = text.char_indices().nth(LONGEST) {
        text.replace_range(end.., "…");
    }
    format!("{name}={text}")
}

fn write_function<'a>(function: &Function<'a>, calls: &CallGraph<'a>, out: &mut Out) -> io::Result<()> {
    let name = function.name();
    let stateful = if function.is_stateful() { ", stateful" } else { "" };
    let unreachable = if calls.is_reachable(name) { "" } else { ", unreachable" };
    writeln!(
        out,
        "{} ({}{stateful}{unreachable})",
        inert_line(name),
        counted(function.nodes().count() as u64, "node")
    )?;
    let mut table = Table::new(&[]);
    let mut row = |label: &str, text: String| table.row([format!("  {label:9}"), text]);
    for (name, ty) in function.parameters() {
        row("parameter", format!("{name}: {ty}"));
    }
    for argument in function.arguments() {
        let id = argument.resource_id().map(|id| format!("resource id {id}"));
        // The type shows the shape.
        let attrs = argument.attrs().filter(|&(name, _)| name != "_output_shapes").map(attr_text);
        row("argument", [argument.to_string()].into_iter().chain(id).chain(attrs).collect::<Vec<_>>().join(", "));
    }
    for result in function.returns() {
        row("returns", format!("{result} = {}", result.source().unwrap_or("(nothing)")));
    }
    for (name, node) in function.control_returns() {
        row("control", if name == node { name.to_owned() } else { format!("{name} = {node}") });
    }
    for attr in function.attrs().filter(|&(name, _)| name != "_input_shapes") {
        row("attribute", attr_text(attr));
    }
    if let Some(gradient) = calls.gradient(name) {
        row("gradient", gradient.to_owned());
    }
    for callee in calls.callees(Caller::Function(name)) {
        row("calls", callee.to_owned());
    }
    for caller in callers(calls, name) {
        row("called by", caller.to_owned());
    }
    table.write(&mut *out)?;
    writeln!(out)
}

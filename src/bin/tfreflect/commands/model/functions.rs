//! `tfreflect model functions`.

use std::io::{self, Write};

use serde_json::{Value, json};
use tfreflect::tf::model::{Argument, CallGraph, Caller, Function, Graph};
use tfreflect::{Remarks, Result, View, json as mapping};

use super::{with_type, write_tags};
use crate::flags::counted;
use crate::term::{Out, Table, inert};

pub fn print(graphs: &[Graph<'_>], json: bool, out: &mut Out) -> Result<Remarks> {
    let mut remarks = Remarks::new();
    for (index, graph) in graphs.iter().enumerate() {
        let calls = graph.call_graph();
        if json {
            write_objects(graph, &calls, out, &mut remarks)?;
            continue;
        }
        if graphs.len() > 1 {
            write_tags(graph, index, out)?;
        }
        graph.functions().try_for_each(|function| write_function(&function, &calls, out))?;
        let unreachable = graph.functions().map(|function| function.name()).filter(|name| !calls.is_reachable(name));
        let (unreachable, missing): (Vec<_>, Vec<_>) = (unreachable.collect(), calls.missing().collect());
        let total = counted(graph.functions().count() as u64, "function");
        writeln!(out, "{total}, {} unreachable, {} missing", unreachable.len(), missing.len())?;
        let mut table = Table::new(&[]);
        unreachable.into_iter().for_each(|name| table.row(["  unreachable", name]));
        for name in missing {
            table.row(["  missing", &format!("{name}, called by {}", callers(&calls, name).join(", "))]);
        }
        table.write(&mut *out)?;
    }
    Ok(remarks)
}

/// `f(x: float32[3]) -> (y: float32)`.
pub fn declaration(function: &Function<'_>) -> String {
    let list = |arguments: Vec<Argument<'_>>| arguments.iter().map(typed).collect::<Vec<_>>().join(", ");
    format!("{}({}) -> ({})", function.name(), list(function.arguments()), list(function.returns()))
}

fn typed(argument: &Argument<'_>) -> String {
    format!("{}: {}", argument.name(), argument.type_name())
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

/// The functions that call `name`, and the other places that do.
fn callers_apart<'a>(calls: &CallGraph<'a>, name: &str) -> (Vec<&'a str>, Vec<&'static str>) {
    let (mut functions, mut others) = (Vec::new(), Vec::new());
    for caller in calls.callers(name) {
        match caller {
            Caller::Function(name) => functions.push(name),
            Caller::Graph => others.push("graph"),
            Caller::ObjectGraph => others.push("object_graph"),
            _ => others.push("gradients"),
        }
    }
    (functions, others)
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
    writeln!(out, "{} ({}{stateful}{unreachable})", inert(name), counted(function.nodes().count() as u64, "node"))?;
    let mut table = Table::new(&[]);
    let mut row = |label: &str, text: String| table.row([format!("  {label:9}"), text]);
    function.parameters().for_each(|(name, ty)| row("parameter", format!("{name}: {ty}")));
    for argument in function.arguments() {
        let id = argument.resource_id().map(|id| format!("resource id {id}"));
        // The type shows the shape.
        let attrs = argument.attrs().filter(|&(name, _)| name != "_output_shapes").map(attr_text);
        row("argument", [typed(&argument)].into_iter().chain(id).chain(attrs).collect::<Vec<_>>().join(", "));
    }
    for result in function.returns() {
        row("returns", format!("{} = {}", typed(&result), result.source().unwrap_or("(nothing)")));
    }
    for (name, node) in function.control_returns() {
        row("control", if name == node { name.to_owned() } else { format!("{name} = {node}") });
    }
    function.attrs().filter(|&(name, _)| name != "_input_shapes").for_each(|attr| row("attribute", attr_text(attr)));
    calls.gradient(name).into_iter().for_each(|gradient| row("gradient", gradient.to_owned()));
    calls.callees(Caller::Function(name)).for_each(|callee| row("calls", callee.to_owned()));
    callers(calls, name).into_iter().for_each(|caller| row("called by", caller.to_owned()));
    table.write(&mut *out)?;
    writeln!(out)
}

fn write_objects<'a>(graph: &Graph<'a>, calls: &CallGraph<'a>, out: &mut Out, remarks: &mut Remarks) -> Result<()> {
    let tags = json!(graph.tags());
    for function in graph.functions() {
        let name = function.name();
        let typed = |each: &Argument<'_>| {
            with_type(json!({ "name": each.name(), "type": each.type_name() }), &each.tensor_type())
        };
        let arguments = function.arguments().into_iter().map(|argument| {
            let mut object = typed(&argument);
            (object["resource_id"], object["attrs"]) =
                (json!(argument.resource_id()), attrs_object(argument.attrs(), remarks)?);
            Ok(object)
        });
        let returns = function.returns().into_iter().map(|result| {
            let mut object = typed(&result);
            object["source"] = json!(result.source());
            object
        });
        let (called_by, called_from) = callers_apart(calls, name);
        let object = json!({
            "name": name,
            "tags": tags,
            "missing": false,
            "reachable": calls.is_reachable(name),
            "called_by": called_by,
            "called_from": called_from,
            "calls": calls.callees(Caller::Function(name)).collect::<Value>(),
            "gradient": calls.gradient(name),
            "nodes": function.nodes().count(),
            "stateful": function.is_stateful(),
            "parameters": function.parameters().collect::<Value>(),
            "arguments": arguments.collect::<Result<Value>>()?,
            "returns": returns.collect::<Value>(),
            "control_returns": function.control_returns().collect::<Value>(),
            "attrs": attrs_object(function.attrs(), remarks)?,
            "path": function.location().as_str(),
        });
        writeln!(out, "{object}")?;
    }
    for name in calls.missing() {
        let (called_by, called_from) = callers_apart(calls, name);
        let object = json!({
            "name": name,
            "tags": tags,
            "missing": true,
            "reachable": null,
            "called_by": called_by,
            "called_from": called_from,
            "calls": null,
            "gradient": null,
            "nodes": null,
            "stateful": null,
            "parameters": null,
            "arguments": null,
            "returns": null,
            "control_returns": null,
            "attrs": null,
            "path": null,
        });
        writeln!(out, "{object}")?;
    }
    Ok(())
}

/// Each `AttrValue` in protobuf's JSON mapping, or as a string of that if it nests too deep for `serde_json`.
fn attrs_object<'a>(attrs: impl Iterator<Item = (&'a str, View<'a>)>, remarks: &mut Remarks) -> Result<Value> {
    let member = |(name, value)| {
        let mut text = Vec::new();
        remarks.append(mapping::PrintOptions::new().with_single_line(true).write(value, &mut text)?);
        Ok((name, serde_json::from_slice(&text).unwrap_or_else(|_| json!(String::from_utf8_lossy(&text)))))
    };
    attrs.map(member).collect::<Result<Value>>()
}

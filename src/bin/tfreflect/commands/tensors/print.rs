//! Tensors as text and as JSON.

use std::io::{self, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use tfreflect::json::PrintOptions;
use tfreflect::tf::catalog::Entry;
use tfreflect::tf::tensor::Element;
use tfreflect::{Remarks, Result};

use crate::term::{Out, Table, inert};

pub fn table(entries: &[Entry<'_>], out: &mut Out) -> io::Result<()> {
    let columns = if entries.iter().any(|entry| entry.variable().is_some()) { 4 } else { 3 };
    let mut table = Table::new(&["name", "dtype", "shape", "variable"][..columns]);
    for entry in entries {
        table.row([entry.id(), entry.dtype().name(), &format!("{:?}", entry.shape()), entry.variable().unwrap_or("")]);
    }
    if entries.is_empty() { Ok(()) } else { table.write(out) }
}

pub fn object(entry: &Entry<'_>) -> Value {
    let kind = if entry.location().is_some() { "constant" } else { "variable" };
    json!({
        "name": entry.name(),
        "dtype": entry.dtype().name(),
        "shape": entry.shape(),
        "kind": kind,
        "id": entry.id(),
        "variable": entry.variable(),
        "function": entry.function(),
    })
}

pub fn tensor(entry: &Entry<'_>, is_whole: bool, out: &mut Out) -> Result<()> {
    let tensor = entry.read()?;
    let variable = entry.variable().map(|name| format!(" ({})", inert(name))).unwrap_or_default();
    writeln!(out, "{}{variable}: {} {:?}", inert(entry.id()), tensor.dtype(), tensor.shape())?;
    if is_whole { writeln!(out, "{tensor:#}") } else { writeln!(out, "{tensor}") }?;
    Ok(tensor.statistics().map_or(Ok(()), |statistics| writeln!(out, "{statistics}"))?)
}

pub fn tensor_as_json(entry: &Entry<'_>, out: &mut Out) -> Result<Remarks> {
    let (tensor, mut object, mut remarks) = (entry.read()?, object(entry), Remarks::new());
    let statistics = tensor.statistics();
    object["min"] = statistics.and_then(|all| all.min()).map_or(Value::Null, plain);
    object["max"] = statistics.and_then(|all| all.max()).map_or(Value::Null, plain);
    object["mean"] = statistics.and_then(|all| all.mean()).map_or(Value::Null, json_float);
    object["nan_count"] = statistics.map(|all| all.nan_count()).into();
    // The values are streamed, since as a tree they would take many times the tensor's memory.
    let mut head = object.to_string();
    head.pop();
    write!(out, "{head},\"values\":[")?;
    for (index, element) in tensor.elements().enumerate() {
        out.write_all(if index == 0 { b"" } else { b"," })?;
        match element {
            Element::Message(view) => {
                remarks.append(PrintOptions::new().with_single_line(true).write(view, &mut *out)?)
            }
            element => write!(out, "{}", plain(element))?,
        }
    }
    writeln!(out, "]}}")?;
    Ok(remarks)
}

fn plain(element: Element<'_>) -> Value {
    match element {
        Element::Bool(value) => value.into(),
        Element::Integer(value) => u64::try_from(value).map_or_else(|_| (value as i64).into(), Value::from),
        Element::Float(value) => json_float(value),
        Element::Complex(real, imaginary) => json!([json_float(real), json_float(imaginary)]),
        Element::String(bytes) => {
            str::from_utf8(bytes).map_or_else(|_| json!({ "b64": STANDARD.encode(bytes) }), Value::from)
        }
        _ => Value::Null,
    }
}

/// Spelt as in protobuf's JSON where it is not finite.
pub fn json_float(value: f64) -> Value {
    match value {
        f64::INFINITY => "Infinity".into(),
        f64::NEG_INFINITY => "-Infinity".into(),
        _ if value.is_nan() => "NaN".into(),
        _ => value.into(),
    }
}

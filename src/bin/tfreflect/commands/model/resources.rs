//! `tfreflect model resources`.

use std::io::Write;

use serde_json::{Value, json};
use tfreflect::tf::model::{Graph, Resource, ResourceKind};
use tfreflect::{Location, Result};

use super::{with_type, write_tags};
use crate::term::{Out, Table};

const HEADINGS: [&str; 7] = ["kind", "name", "holds", "made by", "container", "device", "object"];

pub fn print(graphs: &[Graph<'_>], json: bool, out: &mut Out) -> Result<()> {
    for (index, graph) in graphs.iter().enumerate() {
        let resources = graph.resources()?;
        if json {
            let tags = json!(graph.tags());
            resources.iter().try_for_each(|resource| writeln!(out, "{}", object(resource, &tags)))?;
            continue;
        }
        if graphs.len() > 1 {
            write_tags(graph, index, out)?;
        }
        if resources.is_empty() {
            writeln!(out, "no resources")?;
            continue;
        }
        let rows: Vec<[String; 7]> = resources.iter().map(cells).collect();
        let columns: Vec<usize> =
            (0..HEADINGS.len()).filter(|&at| rows.iter().any(|row| !row[at].is_empty())).collect();
        let mut table = Table::new(&columns.iter().map(|&at| HEADINGS[at]).collect::<Vec<_>>());
        for row in &rows {
            table.row(columns.iter().map(|&at| if row[at].is_empty() { "-" } else { &row[at] }));
        }
        table.write(&mut *out)?;
    }
    Ok(())
}

fn cells(resource: &Resource) -> [String; 7] {
    let types: Vec<String> = resource.types().iter().map(ToString::to_string).collect();
    let holds = types.join(if resource.kind() == ResourceKind::Table { " -> " } else { ", " });
    let (container, device, object) = (resource.container(), resource.device(), resource.object_path());
    [
        &resource.kind().to_string(),
        resource.name(),
        &holds,
        resource.made_by(),
        container,
        device,
        object.unwrap_or_default(),
    ]
    .map(str::to_owned)
}

fn object(resource: &Resource, tags: &Value) -> Value {
    let unless_empty = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    json!({
        "kind": resource.kind().to_string(),
        "name": resource.name(),
        "container": unless_empty(resource.container()),
        "device": unless_empty(resource.device()),
        "types": resource.types().iter().map(|ty| with_type(json!({}), ty)).collect::<Value>(),
        "made_by": resource.made_by(),
        "object": resource.object_path(),
        "trainable": resource.is_trainable(),
        "tags": tags,
        "paths": resource.locations().iter().map(Location::as_str).collect::<Value>(),
    })
}

//! `tfreflect model resources`.

use std::io::Write;

use tfreflect::Result;
use tfreflect::report::ResourceReport;
use tfreflect::tf::model::{Graph, Resource, ResourceKind};

use super::write_tags;
use crate::term::{Out, Table, json};

const HEADINGS: [&str; 7] = ["kind", "name", "holds", "made by", "container", "device", "object"];

pub fn print(graphs: &[Graph<'_>], as_json: bool, out: &mut Out) -> Result<()> {
    for (index, graph) in graphs.iter().enumerate() {
        if as_json {
            json::write_lines(ResourceReport::all(graph)?, &mut *out)?;
            continue;
        }
        let resources = graph.resources()?;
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
    [
        &resource.kind().to_string(),
        resource.name(),
        &holds,
        resource.made_by(),
        resource.container(),
        resource.device(),
        resource.object_path().unwrap_or_default(),
    ]
    .map(str::to_owned)
}

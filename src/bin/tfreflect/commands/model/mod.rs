//! `tfreflect model`.

mod dot;
mod functions;
mod resources;
mod signatures;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::{Value, json};
use tfreflect::tf::model::{Graph, Model, TensorType};
use tfreflect::{Document, Error, ErrorKind, Result};

use crate::context::{Context, Outcome};
use crate::flags::InputFlags;
use crate::term::{Out, Table, inert};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Tag sets and signatures, or a bare graph's likely inputs and outputs
    Signatures(Report),
    /// How many nodes have each op, in functions too
    Ops(Report),
    /// Each function's signature and calls, and which are unreachable or missing
    Functions(Report),
    /// Variables, tables and resource handles
    Resources(Report),
    /// Draw a graph, a function or the call graph, for Graphviz
    Dot(dot::Args),
}

#[derive(clap::Args)]
struct Report {
    #[command(flatten)]
    source: Source,
    /// Print JSON: for ops one object from op to count, and otherwise one object a line
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
struct Source {
    /// A SavedModel's folder or file, a meta graph, a graph, a function library, a function, or -
    #[arg(value_name = "MODEL")]
    path: PathBuf,
    /// Only the meta graph with just these tags
    #[arg(long, value_name = "TAG,...", value_delimiter = ',')]
    tags: Option<Vec<String>>,
    #[command(flatten)]
    input: InputFlags,
}

impl Source {
    fn read(&self, context: &Context) -> Result<Document> {
        let mut input = self.input.open(&[&self.path], context)?;
        let ty = input.message_type()?;
        // A stream of anything else should hear that it is no model, not that it has too many messages.
        Model::new(Document::new(&ty).view()).map_err(|error| error.in_file(input.path()))?;
        let document = input.read_document();
        context.remarks(&input.take_remarks());
        document
    }

    /// At least one.
    fn graphs<'a>(&self, document: &'a Document) -> Result<Vec<Graph<'a>>> {
        let model = Model::new(document.view())?;
        let wanted: Option<BTreeSet<&str>> = self.tags.as_ref().map(|tags| tags.iter().map(String::as_str).collect());
        let is_wanted =
            |graph: &Graph<'a>| wanted.as_ref().is_none_or(|tags| *tags == BTreeSet::from_iter(graph.tags()));
        let graphs: Vec<Graph<'a>> = model.graphs().filter(is_wanted).collect();
        let error = match (&graphs[..], model.graphs().next()) {
            ([_, ..], _) => return Ok(graphs),
            (_, None) => Error::new(ErrorKind::NotFound, "the SavedModel has no meta graph"),
            _ if model.graphs().all(|graph| graph.tags().is_empty()) => {
                Error::new(ErrorKind::NotFound, "this model has no tags").with_hint("leave out --tags")
            }
            (_, Some(_)) => Error::new(ErrorKind::NotFound, "no meta graph has just those tags")
                .with_hint(format!("the tag sets are {}", tag_sets(model.graphs()))),
        };
        Err(error.in_file(&self.path))
    }
}

pub fn run(args: Args, context: &Context) -> Result<Outcome> {
    type Print<'c> = dyn Fn(&[Graph<'_>], bool, &mut Out) -> Result<()> + 'c;
    let (report, print): (&Report, &Print<'_>) = match &args.command {
        Command::Signatures(report) => (report, &signatures::print),
        Command::Ops(report) => (report, &print_ops),
        Command::Functions(report) => {
            (report, &|graphs, json, out| functions::print(graphs, json, out).map(|remarks| context.remarks(&remarks)))
        }
        Command::Resources(report) => (report, &resources::print),
        Command::Dot(args) => return dot::run(args, context),
    };
    let (document, mut out) = (report.source.read(context)?, context.stdout());
    print(&report.source.graphs(&document)?, report.json, &mut out).map_err(|error| match error.kind() {
        ErrorKind::Io(_) => error,
        _ => error.in_file(&report.source.path),
    })?;
    out.finish().map(|()| Outcome::Done)
}

fn print_ops(graphs: &[Graph<'_>], json: bool, out: &mut Out) -> Result<()> {
    let mut counts: BTreeMap<&str, u64> = BTreeMap::new();
    graphs.iter().flat_map(Graph::op_counts).for_each(|(op, count)| *counts.entry(op).or_default() += count);
    if json {
        return Ok(writeln!(out, "{}", json!(counts))?);
    }
    let (mut counts, mut table) = (Vec::from_iter(counts), Table::new(&[]).with_right_aligned(&[0]));
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts.iter().for_each(|(op, count)| table.row([&count.to_string(), *op]));
    Ok(table.write(out)?)
}

fn tag_sets<'a>(graphs: impl Iterator<Item = Graph<'a>>) -> String {
    graphs.map(|graph| format!("`{}`", graph.tags().join(","))).collect::<Vec<_>>().join(" and ")
}

/// Starts the text about the graph at `index`.
fn write_tags(graph: &Graph<'_>, index: usize, out: &mut Out) -> io::Result<()> {
    let tags = Some(graph.tags().join(",")).filter(|tags| !tags.is_empty());
    writeln!(out, "{}tags: {}", if index > 0 { "\n" } else { "" }, inert(tags.as_deref().unwrap_or("(none)")))
}

/// `dtype` and `shape`, each null if it is unknown, after the members of `object`.
fn with_type(mut object: Value, ty: &TensorType) -> Value {
    (object["dtype"], object["shape"]) = (json!(ty.dtype_name()), json!(ty.shape()));
    object
}

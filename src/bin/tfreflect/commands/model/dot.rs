//! `tfreflect model dot`.

use std::io::Write;

use tfreflect::tf::model::DotOptions;
use tfreflect::{RemarkKind, Result};

use super::{Source, tag_sets};
use crate::context::{Context, Outcome};
use crate::flags::Destination;
use crate::term::inert;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Draw this function [default: for TensorFlow 2, the one that does the model's work]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Draw the nodes outside functions, even for TensorFlow 2
    #[arg(long, conflicts_with_all = ["function", "calls"])]
    top_level: bool,
    /// Draw which function calls which, starting at --function if it is given
    #[arg(long)]
    calls: bool,
    /// Draw only this name scope, and the nodes that feed it; a final * stands for any ending
    #[arg(long, value_name = "SCOPE", conflicts_with = "calls")]
    scope: Option<String>,
    /// Show N levels of name scopes, or of calls [default: what fits a page]
    #[arg(long, value_name = "N", value_parser = parse_depth)]
    depth: Option<usize>,
    /// Leave nothing out, and fold only at --depth
    #[arg(long)]
    all: bool,
    /// One object, with the drawing's source as `dot`
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    destination: Destination,
}

fn parse_depth(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&levels| levels > 0).ok_or("expected 1 or more; 1 shows only the outermost level")
}

pub fn run(args: &Args, context: &Context) -> Result<Outcome> {
    let json = args.destination.wants_json(args.json, "dot", "pipe the output to Graphviz, as in `| dot -Tsvg`")?;
    let document = args.source.read(context)?;
    let graphs = args.source.graphs(&document)?;
    if graphs.len() > 1 {
        let sets = tag_sets(graphs.iter().copied());
        context.remark(format_args!("this is the first of the tag sets {}; --tags picks one", inert(&sets)));
    }
    let options = DotOptions::new().with_top_level(args.top_level).with_all(args.all);
    let options = args.function.iter().fold(options, DotOptions::with_function);
    let options = args.scope.iter().fold(options, DotOptions::with_scope);
    let options = args.depth.into_iter().fold(options, DotOptions::with_depth);
    let mut out = args.destination.create(&[&args.source.path], context)?;
    let mut dot = Vec::new();
    if args.calls {
        options.write_calls(&graphs[0], &mut dot)?;
    } else {
        for remark in options.write(&graphs[0], &mut dot)? {
            context.remark(match remark.kind() {
                RemarkKind::Skipped => format!("{remark}; --all draws them"),
                _ => format!("{remark}; --function, --top-level and --calls draw the rest"),
            });
        }
    }
    match json {
        true => writeln!(out, "{}", serde_json::json!({ "dot": String::from_utf8_lossy(&dot) }))?,
        false => out.write_all(&dot)?,
    }
    out.finish().map(|()| Outcome::Done)
}

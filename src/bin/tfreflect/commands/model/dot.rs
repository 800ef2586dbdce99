//! `tfreflect model dot`.

use std::io::Write;

use tfreflect::output::FileType;
use tfreflect::tf::model::DotOptions;
use tfreflect::{RemarkKind, Result};

use super::ModelFlags;
use crate::context::{Context, Outcome};
use crate::flags::OutputPath;
use crate::term::json;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelFlags,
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
    output: OutputPath,
}

fn parse_depth(text: &str) -> Result<usize, &'static str> {
    text.parse().ok().filter(|&levels| levels > 0).ok_or("expected 1 or more; 1 shows only the outermost level")
}

impl Args {
    fn options(&self) -> DotOptions {
        let mut options = DotOptions::new().with_top_level(self.top_level).with_all(self.all);
        if let Some(name) = &self.function {
            options = options.with_function(name);
        }
        if let Some(scope) = &self.scope {
            options = options.with_scope(scope);
        }
        if let Some(levels) = self.depth {
            options = options.with_depth(levels);
        }
        options
    }
}

pub fn run(args: &Args, context: &Context) -> Result<Outcome> {
    let as_json =
        args.output.wants_json(args.json, FileType::Dot, "pipe the output to Graphviz, as in `| dot -Tsvg`")?;
    let model = args.model.open(context)?;
    let graph = model.first_graph()?;
    let options = args.options();
    let mut out = args.output.destination(context).create(&[&args.model.path])?;
    let mut dot = Vec::new();
    if args.calls {
        options.write_calls(&graph, &mut dot)?;
    } else {
        for remark in options.write(&graph, &mut dot)? {
            context.remark(match remark.kind() {
                RemarkKind::Skipped => format!("{remark}; --all draws them"),
                _ => format!("{remark}; --function, --top-level and --calls draw the rest"),
            });
        }
    }
    if as_json {
        json::write_line(&serde_json::json!({ "dot": String::from_utf8_lossy(&dot) }), &mut out)?;
    } else {
        out.write_all(&dot)?;
    }
    out.finish().map(|()| Outcome::Done)
}

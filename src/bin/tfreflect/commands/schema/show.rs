//! `schema show`.

use clap::ArgGroup;
use serde_json::json;
use tfreflect::report::SymbolReport;
use tfreflect::schema::{Fold, Symbol, SymbolKind, TreeRow};
use tfreflect::{Error, ErrorKind, Result};

use super::{described, print_json, print_lines, shows_descriptions};
use crate::context::Context;

#[derive(clap::Args)]
#[command(group(ArgGroup::new("view").args(["tree", "used_by", "paths_from", "dot"])))]
#[command(group(ArgGroup::new("unfolding").args(["tree", "dot"])))]
pub struct Args {
    /// A full name or any unambiguous suffix of one, or a file's path
    name: String,
    /// Unfold the types that it holds, and mark recursion
    #[arg(long)]
    tree: bool,
    /// End each row of --tree with what the field means [default on a terminal]
    #[arg(long, requires = "tree")]
    describe: bool,
    /// Stop --tree or --dot after this many levels of fields
    #[arg(long, value_name = "N", requires = "unfolding")]
    depth: Option<usize>,
    /// List the fields and methods that refer to it
    #[arg(long)]
    used_by: bool,
    /// Print the paths from the message type ROOT to it, ready for `get`
    #[arg(long, value_name = "ROOT")]
    paths_from: Option<String>,
    /// Print at most this many paths, shortest first
    #[arg(long, short = 'n', value_name = "N", requires = "paths_from", default_value = "1000")]
    limit: usize,
    /// Draw the types that it leads to, for Graphviz
    #[arg(long)]
    dot: bool,
}

pub fn run(args: Args, json: bool, context: &Context) -> Result<()> {
    let symbol = context.schema.symbol(&args.name)?;
    if let Some(root) = &args.paths_from {
        let root = context.schema.message(root)?;
        let (paths, remarks) = symbol.paths_from(&root, args.limit)?;
        for remark in &remarks {
            context.remark(format_args!("{remark}; see --limit"));
        }
        if paths.is_empty() && remarks.is_empty() {
            context.remark(format_args!("no path leads from {root} to {symbol}"));
        }
        if json {
            print_json(context, paths.iter().map(|path| json!({ "path": path })))
        } else {
            print_lines(context, paths)
        }
    } else if args.used_by {
        let users = symbol.used_by()?;
        if users.is_empty() {
            context.remark(format_args!("nothing refers to {symbol}"));
        }
        if json { print_json(context, users) } else { print_lines(context, users) }
    } else if args.tree {
        tree(&symbol, &args, json, context)
    } else if args.dot {
        graph(&symbol, args.depth, json, context)
    } else if json {
        print_json(context, [SymbolReport::full(&symbol)])
    } else if symbol.kind() == SymbolKind::File {
        print_lines(context, symbol.described_source().lines())
    } else {
        let heading = format!("// {symbol}, in {}", symbol.file_name());
        print_lines(context, [heading.as_str()].into_iter().chain(symbol.described_source().lines()))
    }
}

fn graph(symbol: &Symbol, depth: Option<usize>, json: bool, context: &Context) -> Result<()> {
    let graph = symbol.graph(depth);
    if json { print_json(context, [graph]) } else { print_lines(context, graph.to_dot().lines()) }
}

fn tree(symbol: &Symbol, args: &Args, json: bool, context: &Context) -> Result<()> {
    let roots = symbol.message_types();
    if roots.is_empty() {
        return Err(Error::new(
            ErrorKind::Mismatch,
            format!("the {} {symbol} holds no message to unfold", symbol.kind()),
        )
        .with_hint("leave out --tree"));
    }
    let describes = shows_descriptions(args.describe);
    for root in &roots {
        let rows = root.tree(args.depth);
        if json {
            print_json(context, rows)?;
            continue;
        }
        let mut lines = vec![described(root.to_string(), root.description().filter(|_| describes))];
        for row in &rows {
            lines.push(described(row_line(row), row.field().description().filter(|_| describes)));
        }
        print_lines(context, lines)?;
    }
    Ok(())
}

fn row_line(row: &TreeRow) -> String {
    let field = row.field();
    let oneof = field.oneof().map_or(String::new(), |oneof| format!(" (oneof {})", oneof.name()));
    let mark = match row.fold() {
        None => "",
        Some(Fold::Recursive) => " (recursive)",
        Some(Fold::Above) => " (see above)",
        Some(_) => " ...",
    };
    format!("{}{} = {}: {}{oneof}{mark}", "  ".repeat(row.depth()), field.name(), field.number(), field.type_name())
}

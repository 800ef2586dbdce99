//! The call graph as boxes and arrows.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use super::PAGE;
use super::canvas::{BoxStyle, Canvas};
use crate::tf::model::calls::{CallGraph, Caller};
use crate::tf::model::graph::{Function, Graph};
use crate::tf::model::wiring::without_number;

pub(super) fn write<'a>(
    graph: &Graph<'a>,
    start: Option<Function<'a>>,
    depth: Option<usize>,
    may_fold: bool,
    out: impl Write,
) -> io::Result<()> {
    let calls = graph.call_graph();
    let is_called = |name: &str| calls.callers(name).any(|caller| matches!(caller, Caller::Function(by) if by != name));
    let all = || graph.functions().map(|function| function.name()).chain(calls.missing());
    let roots = match (start, depth) {
        (Some(function), _) => vec![function.name()],
        (None, Some(_)) => all().filter(|name| !is_called(name)).chain(calls.callees(Caller::Graph)).collect(),
        (None, None) => all().collect(),
    };
    let names = calls.called_from(roots, depth.unwrap_or(usize::MAX).max(1));
    let folds = may_fold && names.len() > PAGE / 2;
    let mut kinds: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for &name in names.iter() {
        kinds.entry(if folds { without_number(name) } else { name }).or_default().push(name);
    }
    let ids: BTreeMap<&str, usize> =
        kinds.values().zip(1..).flat_map(|(names, id)| names.iter().map(move |&name| (name, id))).collect();

    let mut canvas = Canvas::new(out, "", "LR")?;
    let mut arrows = BTreeSet::new();
    if start.is_none() && graph.top_level_nodes().next().is_some() {
        canvas.node(0, &["graph"], BoxStyle::Input)?;
        arrows.extend(calls.callees(Caller::Graph).filter_map(|callee| Some((0, *ids.get(callee)?, false))));
    }
    for ((kind, names), id) in kinds.iter().zip(1..) {
        let (lines, look) = describe(&calls, kind, names);
        canvas.node(id, &lines, look)?;
        for &name in names {
            let callees = calls.callees(Caller::Function(name)).map(|callee| (callee, false));
            let targets = callees.chain(calls.gradient(name).map(|gradient| (gradient, true)));
            arrows.extend(targets.filter_map(|(target, is_gradient)| Some((id, *ids.get(target)?, is_gradient))));
        }
    }
    for (from, to, is_gradient) in arrows {
        canvas.edge(from, to, if is_gradient { "gradient" } else { "" }, is_gradient)?;
    }
    canvas.finish()
}

fn describe(calls: &CallGraph<'_>, kind: &str, names: &[&str]) -> ([String; 2], BoxStyle) {
    let sizes: Vec<usize> = names.iter().filter_map(|name| Some(calls.function(name)?.nodes().count())).collect();
    let nodes = match sizes.iter().sum() {
        1usize => "1 node".to_owned(),
        count => format!("{count} nodes"),
    };
    let (name, size, look) = match names {
        [name] => (name.to_string(), nodes, BoxStyle::Call),
        _ => (format!("{kind}_*"), format!("{} functions, {nodes}", names.len()), BoxStyle::Folded),
    };
    if sizes.is_empty() {
        ([name, "missing".to_owned()], BoxStyle::Missing)
    } else if names.iter().any(|name| calls.is_reachable(name)) {
        ([name, size], look)
    } else {
        ([name, format!("{size}, unreachable")], BoxStyle::Faint)
    }
}

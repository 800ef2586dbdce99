//! Drawings for Graphviz.

mod calls;
mod canvas;
mod flow;
mod fold;
mod picture;

use std::io::Write;

use self::flow::Flow;
use super::calls::Caller;
use super::graph::{Function, Graph};
use super::wiring::NodeInput;
use crate::error::{Advice, Error, Result};
use crate::location::Location;
use crate::remark::{RemarkKind, Remarks};
use crate::tf::fields::FieldsByName;

/// About as many boxes as can be read on one page.
const PAGE: usize = 60;

/// What to draw in Graphviz's DOT language, and in how much detail.
///
/// By default a small graph is drawn whole. A large one loses its constants, variables, savers and control edges, and
/// its name scopes are folded to fit a page. A TensorFlow 2 model is drawn as the function that does its work.
///
/// ```
/// use tfreflect::tf::model::{DotOptions, Model};
/// use tfreflect::{Document, Schema};
///
/// let text = r#"node { name: "x" op: "Placeholder" } node { name: "y" op: "Relu" input: "x" }"#;
/// let document = Document::parse_text(&Schema::tensorflow().message("GraphDef")?, text)?;
/// let graph = Model::new(document.view())?.graphs().next().unwrap();
/// let mut dot = Vec::new();
/// DotOptions::new().write(&graph, &mut dot)?;
/// assert!(String::from_utf8_lossy(&dot).contains("n1 -> n2"));
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DotOptions {
    function: Option<String>,
    scope: Option<String>,
    depth: Option<usize>,
    top_level: bool,
    everything: bool,
}

impl DotOptions {
    /// The defaults.
    pub fn new() -> Self {
        DotOptions::default()
    }

    /// Draws this function, or starts the call graph at it.
    #[must_use]
    pub fn with_function(mut self, name: impl Into<String>) -> Self {
        self.function = Some(name.into());
        self
    }

    /// Draws only what lies in this name scope, and the nodes that feed it. A final `*` stands for any ending.
    #[must_use]
    pub fn with_scope(mut self, scope: impl Into<String>) -> Self {
        self.scope = Some(scope.into());
        self
    }

    /// Shows this many levels of names, counted from the scope, or this many levels of calls.
    #[must_use]
    pub fn with_depth(mut self, levels: usize) -> Self {
        self.depth = Some(levels);
        self
    }

    /// Draws the nodes outside functions, even where they only call one.
    #[must_use]
    pub fn with_top_level(mut self, top_level: bool) -> Self {
        self.top_level = top_level;
        self
    }

    /// Leaves nothing out, and folds only at a depth that is asked for.
    #[must_use]
    pub fn with_all(mut self, all: bool) -> Self {
        self.everything = all;
        self
    }

    /// Draws the flow of tensors. The remarks say what was chosen and what was left out.
    ///
    /// # Errors
    ///
    /// `ErrorKind::NotFound` if the graph has no such function, or nothing in that scope. `ErrorKind::Io` if writing
    /// fails.
    pub fn write(&self, graph: &Graph<'_>, out: impl Write) -> Result<Remarks> {
        let mut remarks = Remarks::new();
        let function = match &self.function {
            Some(name) => Some(find_function(graph, name)?),
            None if self.top_level => None,
            None => main_function(graph),
        };
        if self.function.is_none()
            && let Some(function) = function
            && graph.nodes().any(|node| node.function().is_none_or(|owner| owner.name() != function.name()))
        {
            let text = format!("this is the function `{}`, which does the model's work", function.name());
            remarks.note(RemarkKind::Doubt, text, Location::default);
        }
        let mut flow =
            function.as_ref().map_or_else(|| Flow::of_graph(graph), |function| Flow::of_function(graph, function));
        if let Some(scope) = &self.scope {
            flow.restrict(scope.trim_end_matches('/'))?;
        }
        if !self.everything && flow.drawn().count() > PAGE / 2 {
            flow.simplify();
        }
        let depth = self.depth.or(self.everything.then_some(usize::MAX));
        let title = [function.map(|function| function.name()), self.scope.as_deref()];
        let title = title.into_iter().flatten().collect::<Vec<_>>().join(": ");
        picture::write(&flow, &fold::Scopes::new(&flow, depth), &title, !self.everything, out)?;
        if flow.is_simplified {
            let text = "constants, variables, savers and control edges are not drawn";
            remarks.note(RemarkKind::Skipped, text, Location::default);
        }
        Ok(remarks)
    }

    /// Draws which function calls which. Among many, functions whose names differ only in a last number share a box.
    ///
    /// # Errors
    ///
    /// `ErrorKind::NotFound` if the graph has no such function, and `ErrorKind::Io` if writing fails.
    pub fn write_calls(&self, graph: &Graph<'_>, out: impl Write) -> Result<()> {
        let start = self.function.as_ref().map(|name| find_function(graph, name)).transpose()?;
        Ok(calls::write(graph, start, self.depth, !self.everything, out)?)
    }
}

fn find_function<'a>(graph: &Graph<'a>, name: &str) -> Result<Function<'a>> {
    graph.functions().find(|function| function.name() == name).ok_or_else(|| {
        Error::not_found(format!("the graph has no function `{name}`"))
            .with_advice(Advice::ListFunctions)
            .suggesting(name, graph.functions().map(|function| function.name()))
    })
}

/// The largest function under a TensorFlow 2 model's default signature, or else under its object graph, or in a library.
fn main_function<'a>(graph: &Graph<'a>) -> Option<Function<'a>> {
    let largest = |functions: Vec<Function<'a>>| functions.into_iter().rev().max_by_key(|f| f.nodes().count());
    if graph.top_level_nodes().next().is_none() {
        return largest(graph.functions().collect());
    }
    graph.object_graph()?;
    let calls = graph.call_graph();
    let signatures = graph.signatures();
    let mut signatures: Vec<_> = signatures.iter().filter(|signature| !signature.key().starts_with("__")).collect();
    signatures.sort_by_key(|signature| signature.key() != "serving_default");
    let served = signatures.first().and_then(|signature| {
        let name = NodeInput::new(signature.outputs().first()?.tensors().first()?).name;
        let call = graph.top_level_nodes().find(|node| node.name() == name)?;
        calls.function(call.attr("f").message_named("func").text_named("name"))
    });
    let roots = served.map_or_else(|| calls.callees(Caller::ObjectGraph).collect(), |function| vec![function.name()]);
    largest(calls.called_from(roots, usize::MAX).into_iter().filter_map(|name| calls.function(name)).collect())
}

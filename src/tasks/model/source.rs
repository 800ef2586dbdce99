//! From a path to the graphs of its model.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::error::{Advice, Error, Result, inert_line};
use crate::format::Container;
use crate::input::Query;
use crate::remark::{Remark, RemarkKind};
use crate::tf::model::{Callable, Function, Graph, Model, Node, Signature};
use crate::view::{Document, View};

/// The message of a SavedModel, a meta graph, a graph, a function library or a function, and which graphs are wanted.
///
/// ```
/// use tfreflect::input::Query;
/// use tfreflect::tasks::ModelSource;
///
/// let model = ModelSource::open("tests/fixtures/models/two_tags", &Query::new())?;
/// assert_eq!(model.graphs()?.len(), 2);
/// assert_eq!(model.with_tags(["gpu", "serve"]).graphs()?.len(), 1);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ModelSource {
    /// As it was given, which for a SavedModel may be its folder.
    pub(super) path: PathBuf,
    /// The message's file.
    pub(super) file: PathBuf,
    pub(super) container: Container,
    pub(super) has_comments: bool,
    pub(super) query: Query,
    pub(super) message: Document,
    tags: Option<BTreeSet<String>>,
}

impl ModelSource {
    /// Reads and parses the model's message. Its variables are not read.
    ///
    /// # Errors
    ///
    /// Fails as [`Query::open`] does, if the type is unsure or is no model's, if the message does not parse, or if
    /// there is not exactly one.
    pub fn open(path: impl AsRef<Path>, query: &Query) -> Result<Self> {
        let path = path.as_ref();
        let mut input = query.open(&[path])?;
        // A stream of anything else should hear that it is no model, not that it has too many messages.
        let empty = Document::new(&input.message_type()?);
        Model::new(empty.view()).map_err(|error| error.in_file(input.path()))?;
        let file = input.path().to_owned();
        let container = input.container();
        let has_comments = Cell::new(false);
        let only = if input.is_stream() {
            Ok(None)
        } else {
            input.single(|item| {
                has_comments.set(item.has_comments());
                Ok(None)
            })
        };
        let message = only.and_then(|only| only.map_or_else(|| input.read_document(), Ok));
        query.say_all(input.take_remarks());
        Ok(ModelSource {
            path: path.to_owned(),
            file,
            container,
            has_comments: has_comments.get(),
            query: query.clone(),
            message: message?,
            tags: None,
        })
    }

    /// Wants only the meta graphs that have just these tags, in any order.
    #[must_use]
    pub fn with_tags(mut self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.tags = Some(tags.into_iter().map(Into::into).collect());
        self
    }

    /// The wanted graphs: at least one.
    ///
    /// # Errors
    ///
    /// Fails with [`ErrorKind::NotFound`](crate::ErrorKind::NotFound) if there is no meta graph, or none with the tags.
    pub fn graphs(&self) -> Result<Vec<Graph<'_>>> {
        let all: Vec<Graph<'_>> = Model::new(self.message.view())?.graphs().collect();
        let wanted: Vec<Graph<'_>> = all.iter().copied().filter(|graph| self.wants(graph)).collect();
        if !wanted.is_empty() {
            return Ok(wanted);
        }
        let error = if all.is_empty() {
            Error::not_found("the SavedModel has no meta graph")
        } else if all.iter().all(|graph| graph.tags().is_empty()) {
            Error::not_found("this model has no tags").with_advice(Advice::LeaveOutTags)
        } else {
            Error::not_found("no meta graph has just those tags")
                .with_hint(format!("the tag sets are {}", tag_sets(&all)))
        };
        Err(error.in_file(&self.path))
    }

    /// The first of the wanted graphs, with a remark if there are more.
    ///
    /// # Errors
    ///
    /// Fails as [`ModelSource::graphs`] does.
    pub fn first_graph(&self) -> Result<Graph<'_>> {
        let graphs = self.graphs()?;
        if graphs.len() > 1 {
            let text = format!("this is the first of the tag sets {}", inert_line(&tag_sets(&graphs)));
            self.query.say(Remark::new(RemarkKind::Skipped, text).with_advice(Advice::PickTags));
        }
        Ok(graphs[0])
    }

    /// How many nodes have each op, in all the wanted graphs and their functions.
    ///
    /// # Errors
    ///
    /// Fails as [`ModelSource::graphs`] does.
    pub fn op_counts(&self) -> Result<BTreeMap<&str, u64>> {
        let mut counts = BTreeMap::new();
        for (op, count) in self.graphs()?.iter().flat_map(Graph::op_counts) {
            *counts.entry(op).or_default() += count;
        }
        Ok(counts)
    }

    fn wants(&self, graph: &Graph<'_>) -> bool {
        self.tags.as_ref().is_none_or(|tags| BTreeSet::from_iter(graph.tags()).into_iter().eq(tags))
    }
}

fn tag_sets(graphs: &[Graph<'_>]) -> String {
    let sets: Vec<String> = graphs.iter().map(|graph| format!("`{}`", graph.tags().join(","))).collect();
    sets.join(" and ")
}

/// Every way into a graph: its signatures, its likely inputs and outputs, and its callables.
///
/// ```
/// use tfreflect::input::Query;
/// use tfreflect::tasks::{Interface, ModelSource};
///
/// let model = ModelSource::open("tests/fixtures/models/frozen.pb", &Query::new())?;
/// let interface = Interface::of(model.first_graph()?);
/// assert!(interface.signatures().is_empty());
/// assert!(interface.likely_signature().is_some());
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Interface<'a> {
    graph: Graph<'a>,
    signatures: Vec<Signature<'a>>,
    likely: Option<Signature<'a>>,
}

impl<'a> Interface<'a> {
    /// If the graph has no signatures, this goes through all its nodes.
    pub fn of(graph: Graph<'a>) -> Self {
        let signatures = graph.signatures();
        let needs_guess = signatures.is_empty() && graph.graph_def().is_some();
        Interface { graph, signatures, likely: needs_guess.then(|| graph.likely_signature()) }
    }

    /// The graph itself.
    pub fn graph(&self) -> Graph<'a> {
        self.graph
    }

    /// The signatures that it declares.
    pub fn signatures(&self) -> &[Signature<'a>] {
        &self.signatures
    }

    /// For a graph that declares none, its likely inputs and outputs.
    pub fn likely_signature(&self) -> Option<&Signature<'a>> {
        self.likely.as_ref()
    }

    /// What Python can call on the loaded model.
    pub fn callables(&self) -> Vec<Callable<'a>> {
        self.graph.callables()
    }

    /// For a library or a function with no graph around it, the functions. Otherwise none.
    pub fn bare_functions(&self) -> Vec<Function<'a>> {
        if self.graph.graph_def().is_some() { Vec::new() } else { self.graph.functions().collect() }
    }
}

/// What to say of a model that has no checkpoint. `None` if it needs none, or is no model.
pub(in crate::tasks) fn unsaved_variables(model: View<'_>) -> Option<String> {
    let count = Model::new(model).ok()?.nodes().filter(Node::is_variable).count();
    let plural = if count == 1 { "" } else { "s" };
    (count > 0).then(|| format!("no checkpoint is here for the values of {count} variable{plural}"))
}

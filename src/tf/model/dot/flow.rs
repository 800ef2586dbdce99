//! The nodes of one graph or function with their edges resolved, and which of them to draw.

use foldhash::HashMap;

use super::canvas::BoxStyle;
use crate::error::{Error, Result};
use crate::tf::fields::FieldsByName;
use crate::tf::model::calls::functions_in;
use crate::tf::model::graph::{Function, Graph, Node};
use crate::tf::model::wiring::{NodeInput, in_upkeep_scope, is_placeholder, is_upkeep, is_variable};
use crate::tf::tensor::DataType;

/// A node, an argument, a result, or a name that an input has and no node.
pub(super) struct FlowItem<'a> {
    pub(super) name: &'a str,
    pub(super) op: &'a str,
    /// Its type, or the functions that it calls.
    pub(super) details: Vec<String>,
    /// The shape of its first result, or nothing.
    pub(super) shape: String,
    pub(super) look: BoxStyle,
    pub(super) inputs: Vec<(usize, NodeInput<'a>)>,
    pub(super) is_drawn: bool,
    /// Whether its name places it in a scope.
    pub(super) is_scoped: bool,
}

impl<'a> FlowItem<'a> {
    fn apart(name: &'a str, op: &'a str, look: BoxStyle) -> Self {
        FlowItem {
            name,
            op,
            details: Vec::new(),
            shape: String::new(),
            look,
            inputs: Vec::new(),
            is_drawn: true,
            is_scoped: false,
        }
    }

    fn of_node(node: &Node<'a>) -> Self {
        const CALLS_NAMED: usize = 3;
        let op = node.op();
        let ty = node.result_type();
        let mut called = Vec::new();
        functions_in(node.view(), &mut |name| {
            if called.len() < CALLS_NAMED {
                called.push(name.to_owned());
            }
        });
        let (look, details) = match op {
            _ if is_placeholder(op) => (BoxStyle::Input, vec![ty.to_string()]),
            _ if is_variable(op) || op == "Const" => (BoxStyle::Stored, vec![ty.to_string()]),
            _ if !called.is_empty() => (BoxStyle::Call, called),
            _ => (BoxStyle::Op, Vec::new()),
        };
        let shape = if look == BoxStyle::Op || look == BoxStyle::Call { ty.shape_text() } else { String::new() };
        FlowItem { details, shape, is_scoped: true, ..FlowItem::apart(node.name(), op, look) }
    }

    fn data_inputs(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().filter(|(_, source)| !source.is_control).map(|&(from, _)| from)
    }
}

pub(super) struct Flow<'a> {
    pub(super) items: Vec<FlowItem<'a>>,
    /// Without control edges.
    pub(super) is_simplified: bool,
}

impl<'a> Flow<'a> {
    pub(super) fn of_graph(graph: &Graph<'a>) -> Self {
        let mut flow = Flow::connect(Vec::new(), graph.top_level_nodes().collect(), Vec::new());
        let signatures = Some(graph.signatures()).filter(|signatures| !signatures.is_empty());
        let signatures = signatures.unwrap_or_else(|| vec![graph.likely_signature()]);
        let tensors = signatures.iter().flat_map(|signature| signature.outputs()).flat_map(|port| port.tensors());
        let outputs: foldhash::HashSet<&str> = tensors.map(|tensor| NodeInput::new(tensor).name).collect();
        for item in flow.items.iter_mut().filter(|item| item.look == BoxStyle::Op && outputs.contains(item.name)) {
            item.look = BoxStyle::Output;
        }
        flow
    }

    pub(super) fn of_function(graph: &Graph<'a>, function: &Function<'a>) -> Self {
        let captured =
            graph.object_graph().look_up("concrete_functions", function.name()).raws_named("bound_inputs").count();
        let arguments = function.arguments();
        let given = arguments.len().saturating_sub(captured);
        let arguments = arguments.into_iter().enumerate().map(|(position, argument)| {
            let is_resource = argument.view().int_named("type") == DataType::Resource as i64;
            let look = if is_resource || position >= given { BoxStyle::Stored } else { BoxStyle::Input };
            FlowItem { details: vec![argument.type_name()], ..FlowItem::apart(argument.name(), "", look) }
        });
        let results = function.returns().into_iter().map(|result| {
            let item =
                FlowItem { details: vec![result.type_name()], ..FlowItem::apart(result.name(), "", BoxStyle::Output) };
            (item, result.source())
        });
        Flow::connect(arguments.collect(), function.nodes().collect(), results.collect())
    }

    fn connect(
        mut items: Vec<FlowItem<'a>>,
        nodes: Vec<Node<'a>>,
        results: Vec<(FlowItem<'a>, Option<&'a str>)>,
    ) -> Self {
        let first_node = items.len();
        items.extend(nodes.iter().map(FlowItem::of_node));
        let mut ids: HashMap<&str, usize> = items.iter().zip(0..).map(|(item, id)| (item.name, id)).collect();
        let mut link = |items: &mut Vec<FlowItem<'a>>, to: usize, source: NodeInput<'a>| {
            let from = *ids.entry(source.name).or_insert_with(|| {
                items.push(FlowItem::apart(source.name, "no such node", BoxStyle::Missing));
                items.len() - 1
            });
            items[to].inputs.push((from, source));
        };
        for (node, id) in nodes.iter().zip(first_node..) {
            for source in node.sources() {
                link(&mut items, id, source);
            }
        }
        for (item, source) in results {
            let id = items.len();
            items.push(item);
            if let Some(source) = source {
                link(&mut items, id, NodeInput::new(source));
            }
        }
        Flow { items, is_simplified: false }
    }

    pub(super) fn drawn(&self) -> impl Iterator<Item = (usize, &FlowItem<'a>)> {
        self.items.iter().enumerate().filter(|(_, item)| item.is_drawn)
    }

    /// Keeps the nodes in `scope`, named from there, and what feeds them.
    pub(super) fn restrict(&mut self, scope: &str) -> Result<()> {
        let inner = |item: &FlowItem<'a>| {
            let name = item.is_scoped.then_some(item.name)?;
            if let Some(start) = scope.strip_suffix('*') {
                return name.starts_with(start).then(|| &name[start.rfind('/').map_or(0, |slash| slash + 1)..]);
            }
            match name.strip_prefix(scope)? {
                "" => name.rsplit('/').next(),
                rest => rest.strip_prefix('/'),
            }
        };
        let names: Vec<Option<&'a str>> = self.items.iter().map(inner).collect();
        if names.iter().all(Option::is_none) {
            let scopes = self.items.iter().filter_map(|item| Some(item.name.rsplit_once('/')?.0));
            return Err(Error::not_found(format!("no node lies in the scope `{scope}`")).suggesting(scope, scopes));
        }
        let mut feeds = vec![false; names.len()];
        let inside = self.items.iter().zip(&names).filter(|(_, name)| name.is_some());
        for from in inside.flat_map(|(item, _)| item.data_inputs()) {
            feeds[from] = true;
        }
        for ((item, name), feeds) in self.items.iter_mut().zip(names).zip(feeds) {
            match name {
                Some(name) => item.name = name,
                None => {
                    (item.is_drawn, item.is_scoped, item.inputs) = (feeds, false, Vec::new());
                    item.look = if item.look == BoxStyle::Stored { BoxStyle::Stored } else { BoxStyle::Faint };
                }
            }
        }
        Ok(())
    }

    /// Leaves out control edges, what keeps variables, and stored values. Does nothing if nothing would be left.
    pub(super) fn simplify(&mut self) {
        let mut is_hidden = self.upkeep();
        let mut consumers = vec![Vec::new(); self.items.len()];
        for (id, item) in self.drawn() {
            for from in item.data_inputs() {
                consumers[from].push(id);
            }
        }
        let is_stored = |id: &usize| self.items[*id].look == BoxStyle::Stored;
        let mut stored: Vec<usize> = (0..self.items.len()).filter(is_stored).collect();
        while let Some(id) = stored.pop() {
            is_hidden[id] = true;
            let only_reads = |reader: &usize| {
                let FlowItem { op, look, .. } = self.items[*reader];
                look == BoxStyle::Op && matches!(op, "Identity" | "ReadVariableOp" | "Enter" | "RefEnter")
            };
            stored.extend(std::mem::take(&mut consumers[id]).into_iter().filter(only_reads));
        }
        if self.drawn().any(|(id, _)| !is_hidden[id]) {
            for (item, is_hidden) in self.items.iter_mut().zip(is_hidden) {
                item.is_drawn &= !is_hidden;
            }
            self.is_simplified = true;
        }
    }

    /// Marks what initialises, saves and restores variables, and all that feeds nothing else.
    fn upkeep(&self) -> Vec<bool> {
        let is_seed = |item: &FlowItem<'_>| {
            let variable = item.data_inputs().next().map(|from| self.items[from].name);
            let initialises = matches!(item.op, "Assign" | "AssignVariableOp")
                && variable.and_then(|name| item.name.strip_prefix(name)) == Some("/Assign");
            initialises || item.op == "NoOp" || is_upkeep(item.op) || in_upkeep_scope(item.name)
        };
        let mut uses = vec![0usize; self.items.len()];
        for from in self.drawn().flat_map(|(_, item)| item.data_inputs()) {
            uses[from] += 1;
        }
        let mut pending: Vec<usize> = self.drawn().filter(|(_, item)| is_seed(item)).map(|(id, _)| id).collect();
        let mut is_upkeep = vec![false; self.items.len()];
        while let Some(id) = pending.pop() {
            if std::mem::replace(&mut is_upkeep[id], true) {
                continue;
            }
            for from in self.items[id].data_inputs() {
                uses[from] -= 1;
                if uses[from] == 0 && self.items[from].look != BoxStyle::Output {
                    pending.push(from);
                }
            }
        }
        is_upkeep
    }
}

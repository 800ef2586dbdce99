//! The facts about one message.

use std::collections::BTreeSet;

use super::fact::{Fact, Facts};
use crate::tf::model::fields::Fields;
use crate::tf::model::{Graph, Model, Port};
use crate::tf::tensor::named::Named;
use crate::view::{Raw, View};

impl Facts {
    pub(super) fn add_message(&mut self, view: View<'_>) {
        match Model::new(view) {
            Ok(model) => self.add_model(&model),
            Err(_) => self.add_outermost_fields(view),
        }
    }

    fn add_model(&mut self, model: &Model<'_>) {
        let graphs: Vec<Graph<'_>> = model.graphs().collect();
        let writers: BTreeSet<String> = graphs.iter().filter_map(writer).collect();
        self.add_unless_empty("written_by", Fact::list(writers));
        let tag_sets = graphs.iter().map(|graph| graph.tags().join("+")).filter(|tags| !tags.is_empty());
        self.add_unless_empty("tag_sets", Fact::list(tag_sets));
        let keys: BTreeSet<&str> = graphs.iter().flat_map(Graph::signatures).map(|signature| signature.key()).collect();
        if let [graph] = graphs[..]
            && keys.is_empty()
        {
            let guess = graph.likely_signature();
            self.add_unless_empty("likely_inputs", Fact::list(guess.inputs().iter().map(Port::key)));
            self.add_unless_empty("likely_outputs", Fact::list(guess.outputs().iter().map(Port::key)));
        }
        // TensorFlow's own entries, such as `__saved_model_init_op`, are not for callers.
        self.add_unless_empty("signatures", Fact::list(keys.iter().filter(|key| !key.starts_with("__"))));
        let ops = model.op_counts();
        self.add("nodes", Fact::Count(ops.values().sum()));
        self.add("functions", Fact::Count(model.functions().count() as u64));
        self.add_unless_empty("ops", Fact::counts(ops));
        self.add_unless_empty(
            "devices",
            Fact::tally(model.nodes().map(|node| node.device()).filter(|d| !d.is_empty())),
        );
    }

    /// The length of each list and map, and the values that are short.
    fn add_outermost_fields(&mut self, view: View<'_>) {
        const SHORT: usize = 60;
        let (mut lengths, mut values) = (Vec::new(), Vec::new());
        for (field, raw) in view.raw_fields() {
            match raw {
                Raw::List(list) => lengths.push((&field.name, list.len() as u64)),
                Raw::Map(map) => lengths.push((&field.name, map.len() as u64)),
                Raw::Message(_) => values.push(format!("{} {{…}}", field.name)),
                Raw::Bytes(bytes) if bytes.len() > SHORT => values.push(format!("{}: …", field.name)),
                _ => values.push(format!("{}: {}", field.name, raw.into_value(field))),
            }
        }
        self.add_unless_empty("fields", Fact::List(values));
        self.add_unless_empty("lists", Fact::counts(lengths));
    }
}

fn writer(graph: &Graph<'_>) -> Option<String> {
    let release = graph.meta_graph().message_named("meta_info_def").text_named("tensorflow_version");
    match (release, graph.graph_def().message_named("versions").int_named("producer")) {
        ("", 0) => None,
        ("", producer) => Some(format!("graph version {producer}")),
        (release, 0) => Some(format!("TensorFlow {release}")),
        (release, producer) => Some(format!("TensorFlow {release} (graph version {producer})")),
    }
}

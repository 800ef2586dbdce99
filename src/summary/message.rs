//! The facts about one message.

use std::collections::BTreeSet;

use super::fact::{Fact, Facts};
use crate::tf::fields::FieldsByName;
use crate::tf::model::{Graph, Model, Port};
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
        self.add_versions(&graphs);
        let tag_sets = graphs.iter().map(|graph| graph.tags().join(",")).filter(|tags| !tags.is_empty());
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

    fn add_versions(&mut self, graphs: &[Graph<'_>]) {
        let info = graphs.iter().map(|graph| graph.meta_graph().message_named("meta_info_def"));
        let releases = info.map(|info| info.text_named("tensorflow_version")).filter(|release| !release.is_empty());
        self.add_unless_empty("tensorflow_versions", Fact::list(releases.collect::<BTreeSet<_>>()));
        let producers = graphs.iter().map(|graph| graph.graph_def().message_named("versions").int_named("producer"));
        let producers: BTreeSet<i64> = producers.filter(|&producer| producer != 0).collect();
        if let (Some(&least), Some(&most)) = (producers.first(), producers.last()) {
            self.add("graph_version", Fact::Range(least, most));
        }
    }

    /// The length of each list and map, and the values that are short.
    fn add_outermost_fields(&mut self, view: View<'_>) {
        const SHORT: usize = 60;
        let mut lengths = Vec::new();
        let mut values = Vec::new();
        for (field, raw) in view.raw_fields() {
            match raw {
                Raw::List(list) => lengths.push((&field.name, list.len() as u64)),
                Raw::Map(map) => lengths.push((&field.name, map.len() as u64)),
                Raw::Message(_) => values.push(format!("{} {{…}}", field.name)),
                Raw::Bytes(bytes) if bytes.len() > SHORT => values.push(format!("{}: …", field.name)),
                _ => values.push(format!("{}: {}", field.name, raw.into_value(field))),
            }
        }
        self.add_unless_empty("preview", Fact::List(values));
        self.add_unless_empty("lists", Fact::counts(lengths));
    }
}

//! The state that a model keeps between runs.

use std::borrow::Cow;
use std::fmt;

use foldhash::{HashMap, HashSet};

use super::graph::{Graph, Node};
use super::objects::Objects;
use super::tensor_type::TensorType;
use super::wiring::{is_placeholder, is_variable, listed_shapes};
use crate::error::Result;
use crate::location::{Location, Quoted};
use crate::tf::fields::FieldsByName;
use crate::tf::tensor::{DataType, Tensor};
use crate::view::View;

const RESOURCE: i64 = DataType::Resource as i64;

/// A variable, a table or another resource.
///
/// ```
/// use tfreflect::tf::model::{Model, ResourceKind};
/// use tfreflect::{Document, Schema};
///
/// let text = "node { name: 'w' op: 'VarHandleOp' attr { key: 'dtype' value { type: DT_INT64 } } }";
/// let document = Document::parse_text(&Schema::tensorflow().message("GraphDef")?, text)?;
/// let graph = Model::new(document.view())?.graphs().next().unwrap();
/// let resources = graph.resources()?;
/// assert_eq!(resources[0].kind(), ResourceKind::Variable);
/// assert_eq!(resources[0].types()[0].to_string(), "int64");
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Resource {
    kind: ResourceKind,
    name: String,
    container: String,
    device: String,
    types: Vec<TensorType>,
    made_by: String,
    object_path: Option<String>,
    is_trainable: Option<bool>,
    locations: Vec<Location>,
}

/// What a [`Resource`] is. It displays in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ResourceKind {
    /// A resource variable or a reference variable.
    Variable,
    /// A lookup table.
    Table,
    /// A `ResourceHandleProto` in a tensor, or a handle that the graph is fed.
    Handle,
    /// A queue, an iterator, a reader or the resource of a custom op.
    Other,
}

impl fmt::Display for ResourceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            ResourceKind::Variable => "variable",
            ResourceKind::Table => "table",
            ResourceKind::Handle => "handle",
            ResourceKind::Other => "other",
        })
    }
}

impl Resource {
    /// What it is.
    pub fn kind(&self) -> ResourceKind {
        self.kind
    }

    /// The name that it is shared under, or else its node's or its object's.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its container. The default one is an empty string.
    pub fn container(&self) -> &str {
        &self.container
    }

    /// Its node's device, or else the one in the object graph, or an empty string.
    pub fn device(&self) -> &str {
        &self.device
    }

    /// What it holds: one type for a variable, the key's and the value's for a table, the components' for a queue.
    pub fn types(&self) -> &[TensorType] {
        &self.types
    }

    /// The op that makes it, or else the type that its handle or its object names, or an empty string.
    pub fn made_by(&self) -> &str {
        &self.made_by
    }

    /// The attributes that lead to it from the loaded object: `layer-1/kernel`.
    pub fn object_path(&self) -> Option<&str> {
        self.object_path.as_deref()
    }

    /// Whether it is trainable, if it is a variable of the object graph.
    pub fn is_trainable(&self) -> Option<bool> {
        self.is_trainable
    }

    /// The nodes and the object that declare it.
    pub fn locations(&self) -> &[Location] {
        &self.locations
    }

    fn new(kind: ResourceKind, name: &str, location: Location) -> Self {
        Resource {
            kind,
            name: name.to_owned(),
            container: String::new(),
            device: String::new(),
            types: Vec::new(),
            made_by: String::new(),
            object_path: None,
            is_trainable: None,
            locations: vec![location],
        }
    }

    /// Adds what another declaration of the same resource says.
    fn absorb(&mut self, other: Resource) {
        if self.device.is_empty() {
            self.device = other.device;
        }
        self.object_path = self.object_path.take().or(other.object_path);
        self.is_trainable = self.is_trainable.or(other.is_trainable);
        self.locations.extend(other.locations);
    }
}

impl Graph<'_> {
    /// The resources that nodes, tensors and the object graph declare, in that order of appearance.
    ///
    /// Nodes that share a resource by name give one entry. So do an object and its node, if a function's captures or a
    /// name that is theirs alone tie them together. This is one pass over all the nodes and objects.
    ///
    /// # Errors
    ///
    /// As [`Tensor::from_proto`], for a tensor of handles in `tensor_content`.
    pub fn resources(&self) -> Result<Vec<Resource>> {
        let makers = self.resource_makers();
        let mut found: Vec<Resource> = Vec::new();
        let mut by_shared_name = HashMap::default();
        let mut by_node = HashMap::default();
        for node in self.nodes() {
            found.extend(stored_handles(&node)?);
            let Some(resource) = of_node(&node, &makers) else { continue };
            let is_shared = !string_attr(&node, "shared_name").is_empty();
            let key = (resource.made_by.clone(), resource.container.clone(), resource.name.clone());
            let key = is_shared.then(|| (key, node.device(), resource.types.clone()));
            let index = key.map_or(found.len(), |key| *by_shared_name.entry(key).or_insert(found.len()));
            match found.get_mut(index) {
                Some(first) => first.absorb(resource),
                None => found.push(resource),
            }
            if node.function().is_none() {
                by_node.insert(node.name(), index);
            }
        }
        self.add_objects(&mut found, &by_node);
        Ok(found)
    }

    /// The ops that, by the meta graph's own list, give a handle without taking one.
    fn resource_makers(&self) -> HashSet<&str> {
        let has_handle = |op: &View<'_>, args| op.messages_named(args).any(|arg| arg.int_named("type") == RESOURCE);
        let makers = self.op_defs().filter(|op| has_handle(op, "output_arg") && !has_handle(op, "input_arg"));
        makers.map(|op| op.text_named("name")).collect()
    }

    fn add_objects(&self, found: &mut Vec<Resource>, by_node: &HashMap<&str, usize>) {
        let objects = Objects::new(self);
        let outer = self.location().field("object_graph_def").field("nodes");
        let declared = objects.nodes.iter().enumerate().flat_map(|(id, &object)| {
            let resources = of_object(object, || (outer.clone().index(id), objects.path(id)));
            resources.into_iter().map(move |resource| (id, resource))
        });
        let declared: Vec<(usize, Resource)> = declared.collect();
        let mut name_counts: HashMap<String, usize> = HashMap::default();
        for (_, resource) in declared.iter() {
            *name_counts.entry(resource.name.clone()).or_default() += 1;
        }
        let captures = self.captures();
        for (id, resource) in declared {
            let is_only = name_counts[&resource.name] == 1;
            let node = captures.get(&id).copied().or(is_only.then_some(&resource.name));
            let is_same = |twin: &&mut Resource| match resource.kind {
                ResourceKind::Variable => twin.types == resource.types && twin.is_trainable.is_none(),
                _ => twin.kind != ResourceKind::Variable,
            };
            match node.and_then(|node| found.get_mut(*by_node.get(node)?)).filter(is_same) {
                Some(twin) => twin.absorb(resource),
                None => found.push(resource),
            }
        }
    }

    /// The top-level node that stands for each captured object: a call's last inputs are its function's bound inputs.
    fn captures(&self) -> HashMap<usize, &str> {
        let mut traces: HashMap<&str, View<'_>> = self.object_graph().keyed_named("concrete_functions").collect();
        let mut captures = HashMap::default();
        for node in self.top_level_nodes() {
            let Some(trace) = traces.remove(node.attr("f").message_named("func").text_named("name")) else { continue };
            let ids: Vec<usize> = trace.raws_named("bound_inputs").map(|id| id.bits() as usize).collect();
            let inputs: Vec<&str> = node.sources().filter(|source| !source.is_control).map(|s| s.name).collect();
            captures.extend(ids.into_iter().rev().zip(inputs.into_iter().rev()));
        }
        captures
    }
}

fn string_attr<'a>(node: &Node<'a>, name: &str) -> Cow<'a, str> {
    String::from_utf8_lossy(node.attr(name).bytes_named("s"))
}

/// The types in a pair of list attributes.
fn listed_types(node: &Node<'_>, dtypes: &str, shapes: &str) -> Vec<TensorType> {
    let mut shapes = listed_shapes(node.attr(shapes));
    let dtypes = node.attr(dtypes).message_named("list").raws_named("type");
    dtypes.map(|dtype| TensorType::new(dtype.bits() as i64, shapes.next())).collect()
}

fn of_node(node: &Node<'_>, makers: &HashSet<&str>) -> Option<Resource> {
    let op = node.op();
    let (kind, types) = if is_variable(op) {
        (
            ResourceKind::Variable,
            vec![TensorType::new(node.dtype_attr("dtype"), node.attr("shape").message_named("shape"))],
        )
    } else if op.contains("HashTable") && node.attr("key_dtype").is_some() {
        let value = TensorType::new(node.dtype_attr("value_dtype"), node.attr("value_shape").message_named("shape"));
        (ResourceKind::Table, vec![TensorType::new(node.dtype_attr("key_dtype"), None), value])
    } else if is_placeholder(op) && [node.dtype_attr("dtype"), node.dtype_attr("T")].contains(&RESOURCE) {
        (ResourceKind::Handle, listed_types(node, "_handle_dtypes", "_handle_shapes"))
    } else if makers.contains(op) || node.attr("container").is_some() && node.attr("shared_name").is_some() {
        let components = listed_types(node, "component_types", "shapes");
        (ResourceKind::Other, [components, listed_types(node, "output_types", "output_shapes")].concat())
    } else {
        return None;
    };
    let name = Some(string_attr(node, "shared_name")).filter(|name| !name.is_empty());
    Some(Resource {
        container: string_attr(node, "container").into_owned(),
        device: node.device().to_owned(),
        types,
        made_by: op.to_owned(),
        ..Resource::new(kind, name.as_deref().unwrap_or(node.name()), node.location())
    })
}

/// The handles in the tensors of a node's attributes.
fn stored_handles(node: &Node<'_>) -> Result<Vec<Resource>> {
    let mut found = Vec::new();
    for (key, value) in node.view().keyed_named("attr") {
        let listed = value.message_named("list").messages_named("tensor").zip((0..).map(Some));
        let tensors = value.message_named("tensor").map(|tensor| (tensor, None)).into_iter().chain(listed);
        for (proto, index) in tensors.filter(|(tensor, _)| tensor.int_named("dtype") == RESOURCE) {
            let attr = node.location().field("attr").subscript(Quoted(key.as_bytes()));
            let location = match index {
                Some(index) => attr.field("list").field("tensor").index(index),
                None => attr.field("tensor"),
            };
            // A short list repeats its last handle, which is then still one resource.
            if proto.bytes_named("tensor_content").is_empty() {
                found.extend(proto.messages_named("resource_handle_val").map(|handle| of_handle(handle, &location)));
            } else {
                let tensor = Tensor::from_proto(proto).map_err(|error| error.inside(location.clone()))?;
                found.extend(tensor.messages()?.map(|handle| of_handle(handle, &location)));
            }
        }
    }
    Ok(found)
}

fn of_handle(handle: View<'_>, location: &Location) -> Resource {
    Resource {
        container: handle.text_named("container").to_owned(),
        device: handle.text_named("device").to_owned(),
        types: handle.messages_named("dtypes_and_shapes").map(|ty| TensorType::declared_by(ty, "shape")).collect(),
        made_by: handle.text_named("maybe_type_name").to_owned(),
        ..Resource::new(ResourceKind::Handle, handle.text_named("name"), location.clone())
    }
}

/// What a `SavedObject` declares. A distributed variable gives its components, which name the devices.
fn of_object(object: View<'_>, place: impl Fn() -> (Location, Option<String>)) -> Vec<Resource> {
    let of_variable = |variable: View<'_>| {
        let (location, object_path) = place();
        Resource {
            device: variable.text_named("device").to_owned(),
            types: vec![TensorType::declared_by(variable, "shape")],
            is_trainable: Some(variable.int_named("trainable") != 0),
            object_path,
            ..Resource::new(ResourceKind::Variable, variable.text_named("name"), location)
        }
    };
    if let Some(variable) = object.message_named("variable") {
        let components = variable.messages_named("experimental_distributed_variable_components");
        let components: Vec<Resource> = components.map(of_variable).collect();
        return if components.is_empty() { vec![of_variable(variable)] } else { components };
    }
    let Some(resource) = object.message_named("resource") else { return Vec::new() };
    let (location, object_path) = place();
    let class = object.text_named("registered_name");
    let kind = if class.ends_with("Table") { ResourceKind::Table } else { ResourceKind::Other };
    let named = Resource::new(kind, object_path.as_deref().unwrap_or_default(), location);
    vec![Resource { device: resource.text_named("device").to_owned(), made_by: class.to_owned(), object_path, ..named }]
}

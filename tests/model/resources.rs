use tfreflect::tf::model::{Resource, ResourceKind};
use tfreflect::{Document, FieldPath};

use super::{first_graph, load, parse};

fn resources(document: &Document) -> Vec<Resource> {
    let resources = first_graph(document).resources().unwrap();
    for location in resources.iter().flat_map(Resource::locations) {
        assert!(document.view().has(FieldPath::parse(location.as_str()).unwrap()).unwrap(), "{location}");
    }
    resources
}

fn described(resource: &Resource) -> String {
    let types: Vec<String> = resource.types().iter().map(ToString::to_string).collect();
    format!(
        "{:?} {}/{} {} {}",
        resource.kind(),
        resource.container(),
        resource.name(),
        types.join(" "),
        resource.device()
    )
}

#[test]
fn nodes_and_objects_give_one_entry_each() {
    let found = resources(&load("tiny"));
    let at = |path| found.iter().find(|resource| resource.object_path() == Some(path)).unwrap();
    let cpu = "/job:localhost/replica:0/task:0/device:CPU:0";
    assert_eq!(described(at("kernel")), format!("Variable /dense/kernel float32[3, 2] {cpu}"));
    assert_eq!((at("kernel").is_trainable(), at("bias").is_trainable()), (Some(true), Some(false)));
    assert_eq!(described(at("table")), "Table /words string int64 ");
    // In the graph, in its creator function and in the object graph.
    assert_eq!(at("table").locations().len(), 3);
    // The fourth holds the asset's path.
    assert_eq!(found.len(), 4);
}

#[test]
fn a_reference_variable_in_a_container() {
    assert_eq!(
        resources(&load("two_tags")).iter().map(described).collect::<Vec<_>>(),
        ["Variable shared/weight float32[] "]
    );
}

#[test]
fn handles_and_queues() {
    let text = r#"
        node { name: "c" op: "Const" attr { key: "value" value { tensor { dtype: DT_RESOURCE resource_handle_val {
            device: "/cpu:0" container: "box" name: "v" dtypes_and_shapes { dtype: DT_HALF shape { dim { size: 2 } } } } } } } }
        node { name: "packed" op: "Const" attr { key: "value" value { tensor { dtype: DT_RESOURCE tensor_content: "\003\032\001w" } } } }
        node { name: "arg" op: "_Arg" attr { key: "T" value { type: DT_RESOURCE } }
            attr { key: "_handle_dtypes" value { list { type: DT_INT32 } } } attr { key: "_handle_shapes" value { list { shape {} } } } }
        node { name: "q" op: "FIFOQueueV2" attr { key: "container" value { s: "" } } attr { key: "shared_name" value { s: "" } }
            attr { key: "component_types" value { list { type: [DT_STRING, DT_INT64] } } } }"#;
    let found: Vec<String> = resources(&parse("GraphDef", text)).iter().map(described).collect();
    assert_eq!(
        found,
        ["Handle box/v float16[2] /cpu:0", "Handle /w  ", "Handle /arg int32[] ", "Other /q string int64 "]
    );
}

#[test]
fn a_damaged_handle_is_an_error_with_its_place() {
    let text = r#"node { attr { key: "value" value { tensor { dtype: DT_RESOURCE tensor_content: "\077" } } } }"#;
    let error = first_graph(&parse("GraphDef", text)).resources().unwrap_err();
    assert!(error.location().as_str().starts_with(r#"node[0].attr["value"].tensor"#), "{error}");
}

#[test]
fn an_object_graph_with_cycles_and_bad_ids() {
    let text = r#"object_graph_def {
        nodes { children { node_id: 0 } children { node_id: -1 } children { node_id: 9 } children { node_id: 1 local_name: "v" } }
        nodes { children { node_id: 1 } variable { name: "v"
            experimental_distributed_variable_components { name: "v" device: "GPU:0" }
            experimental_distributed_variable_components { name: "v/replica_1" device: "GPU:1" } } } }"#;
    let found = resources(&parse("MetaGraphDef", text));
    let found: Vec<_> = found.iter().map(|each| (each.kind(), each.device(), each.object_path())).collect();
    assert_eq!(found, ["GPU:0", "GPU:1"].map(|device| (ResourceKind::Variable, device, Some("v"))));
}

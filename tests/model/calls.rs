use tfreflect::tf::model::Caller;

use super::{first_graph, load, parse};

fn function(name: &str, body: &str) -> String {
    format!("function {{ signature {{ name: {name:?} }} {body} }}")
}

#[test]
fn nested_functions_of_a_saved_model() {
    let tiny = load("tiny");
    let graph = first_graph(&tiny);
    let calls = graph.call_graph();
    let named =
        |start: &str| graph.functions().map(|function| function.name()).find(|name| name.starts_with(start)).unwrap();
    let (serve, wrapper) = (named("__inference_serve"), named("__inference_signature_wrapper"));
    assert_eq!(Vec::from_iter(calls.callees(Caller::Function(serve))), [named("__inference_dense")]);
    assert_eq!(Vec::from_iter(calls.callers(serve)), [Caller::ObjectGraph, Caller::Function(wrapper)]);
    assert!(graph.functions().all(|function| calls.is_reachable(function.name())));
    assert_eq!(calls.missing().count(), 0);
}

#[test]
fn every_way_to_reach_a_function() {
    let interface = r#"attr { key: "api_implements" value { s: "lstm" } }"#;
    let functions = [
        function("AsOp", r#"attr { key: "backward_function_name" value { s: "backward" } }"#),
        function("branch", interface),
        function("ping", r#"node_def { op: "pong" }"#),
        function("pong", r#"node_def { op: "ping" } node_def { op: "__inference_gone_3" }"#),
        function("on_gpu", interface),
    ];
    let leaves = ["nested", "backward", "gradient", "registered", "dead_gradient"].map(|name| function(name, ""));
    let text = format!(
        r#"node {{ op: "AsOp" }} node {{ op: "CustomOp" }} node {{ op: "_Arg" }}
           node {{ op: "SymbolicGradient" attr {{ key: "f" value {{ func {{ name: "MatMul" }} }} }} }}
           node {{ op: "Case" attr {{ key: "branches" value {{ list {{ func {{ name: "Absent" }}
               func {{ name: "branch" attr {{ key: "g" value {{ func {{ name: "nested" }} }} }} }} }} }} }} }}
           library {{ {} {} gradient {{ function_name: "AsOp" gradient_func: "gradient" }}
               gradient {{ function_name: "ping" gradient_func: "dead_gradient" }}
               registered_gradients {{ gradient_func: "registered" }} }}"#,
        functions.concat(),
        leaves.concat()
    );
    let document = parse("GraphDef", &text);
    let graph = first_graph(&document);
    let calls = graph.call_graph();
    let unreachable = graph.functions().map(|function| function.name()).filter(|name| !calls.is_reachable(name));
    assert_eq!(Vec::from_iter(unreachable), ["ping", "pong", "dead_gradient"]);
    assert_eq!(Vec::from_iter(calls.missing()), ["Absent", "__inference_gone_3"]);
    assert_eq!(calls.gradient("AsOp"), Some("gradient"));
}

#[test]
fn a_long_chain_of_calls_needs_no_stack() {
    let link = |at: usize| function(&format!("f{at}"), &format!(r#"node_def {{ op: "f{}" }}"#, at + 1));
    let text = format!(r#"node {{ op: "f0" }} library {{ {} }}"#, (0..20_000).map(link).collect::<String>());
    let document = parse("GraphDef", &text);
    let calls = first_graph(&document).call_graph();
    assert!(calls.is_reachable("f19999"));
    assert_eq!(Vec::from_iter(calls.missing()), ["f20000"]);
}

use tfreflect::tf::model::{Encoding, Model, Port};

use super::{first_graph, graph_of, load, parse};

fn described(ports: &[Port<'_>]) -> Vec<String> {
    ports.iter().map(|port| format!("{} {} {}", port.key(), port.tensor_type(), port.tensors().join(","))).collect()
}

#[test]
fn a_saved_models_signatures() {
    let tiny = load("tiny");
    let graph = first_graph(&tiny);
    let [init, serving] = &graph.signatures()[..] else { panic!() };
    assert_eq!(described(init.outputs()), ["__saved_model_init_op ? NoOp"]);
    assert_eq!((serving.key(), serving.method()), ("serving_default", "tensorflow/serving/predict"));
    assert_eq!(
        described(serving.inputs()),
        ["word string[?] serving_default_word:0", "x float32[?, 3] serving_default_x:0"]
    );
    assert_eq!(serving.outputs()[1].tensor_type().shape(), Some(&[-1, 2][..]));
    let callables: Vec<String> = graph.callables().iter().map(ToString::to_string).collect();
    assert_eq!(callables, ["serve(x: float32[?, 3], word: string[?])"]);
}

#[test]
fn tag_sets_and_sparse_inputs() {
    let saved = load("two_tags");
    let tags: Vec<_> = Model::new(saved.view()).unwrap().graphs().map(|graph| graph.tags()).collect();
    assert_eq!(tags, [vec!["serve", "gpu"], vec!["train"]]);
    let signatures = first_graph(&saved).signatures();
    assert_eq!(signatures[0].inputs()[0].encoding(), Encoding::Sparse);
    assert_eq!(described(signatures[0].inputs()), ["ids float32 ids/values:0,ids/indices:0,ids/shape:0"]);
}

#[test]
fn composites_defaults_and_reference_types() {
    let text = r#"signature_def { key: "s" value {
        inputs { key: "r" value { composite_tensor { components { name: "a:0" } components { name: "b:0" } } } }
        inputs { key: "t" value { name: "t:0" dtype: DT_FLOAT_REF } }
        defaults { key: "t" value {} } } }"#;
    let meta_graph = parse("MetaGraphDef", text);
    let signatures = first_graph(&meta_graph).signatures();
    let inputs = signatures[0].inputs();
    assert_eq!(described(inputs), ["r ? a:0,b:0", "t float32_ref[] t:0"]);
    assert_eq!(
        (inputs[0].encoding(), inputs[0].has_default(), inputs[1].has_default()),
        (Encoding::Composite, false, true)
    );
}

#[test]
fn a_frozen_graphs_likely_inputs_and_outputs() {
    let frozen = load("frozen.pb");
    let guess = first_graph(&frozen).likely_signature();
    assert_eq!(described(guess.inputs()), ["image float32[?, 4, 4, 1] image:0"]);
    assert_eq!(described(guess.outputs()), ["scores float32 scores:0"]);
}

#[test]
fn a_guess_leaves_out_state_and_training() {
    let graph = graph_of([
        "x Placeholder",
        "w VariableV2",
        "w/read Identity w",
        "w/Assign Assign w x",
        "unused Const",
        "y Mul x:0 w",
        "check Greater y",
        "train NoOp ^check",
        "z Neg y:0",
        "save/Const PlaceholderWithDefault",
        "save/id Identity save/Const",
    ]);
    let guess = first_graph(&graph).likely_signature();
    assert_eq!(
        (described(guess.inputs()), described(guess.outputs())),
        (vec!["x ? x:0".into()], vec!["z ? z:0".into()])
    );
}

#[test]
fn a_guess_claims_no_type_that_the_graph_does_not_give() {
    for (producer, shape) in [(21, None), (22, Some(&[][..]))] {
        let text = format!(
            r#"node {{ name: "x" op: "Placeholder" attr {{ key: "shape" value {{ shape {{}} }} }} }}
               node {{ name: "y" op: "Equal" input: "x" attr {{ key: "T" value {{ type: DT_FLOAT }} }} }}
               versions {{ producer: {producer} }}"#
        );
        let graph = parse("GraphDef", &text);
        let guess = first_graph(&graph).likely_signature();
        assert_eq!(guess.inputs()[0].tensor_type().shape(), shape);
        assert_eq!(guess.outputs()[0].tensor_type().dtype(), None);
    }
}

#[test]
fn a_functions_signature() {
    let text = r#"signature { name: "f" is_stateful: true attr { name: "T" type: "type" }
            input_arg { name: "xs" type_attr: "T" number_attr: "N" } input_arg { name: "v" type: DT_RESOURCE }
            output_arg { name: "y" type: DT_INT32 } output_arg { name: "lost" type: DT_BOOL is_ref: true } }
        arg_attr { key: 1 value { attr { key: "_name" value { s: "w" } } } } resource_arg_unique_id { key: 1 value: 7 }
        ret { key: "y" value: "add:z:0" } control_ret { key: "done" value: "assign" }"#;
    let document = parse("FunctionDef", text);
    let function = first_graph(&document).functions().next().unwrap();
    let arguments: Vec<_> =
        function.arguments().iter().map(|a| (a.type_name(), a.resource_id(), a.attrs().count())).collect();
    assert_eq!(arguments, [("N * T".into(), None, 0), ("resource".into(), Some(7), 1)]);
    let returns: Vec<_> = function.returns().iter().map(|result| (result.type_name(), result.source())).collect();
    assert_eq!(returns, [("int32".into(), Some("add:z:0")), ("Ref(bool)".into(), None)]);
    assert_eq!(Vec::from_iter(function.control_returns()), [("done", "assign")]);
    assert_eq!(Vec::from_iter(function.parameters()), [("T", "type")]);
    assert!(function.is_stateful());
}

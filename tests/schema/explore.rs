//! Listing, searching, and following types.

use tfreflect::schema::{Fold, Symbol, SymbolKind};
use tfreflect::{Document, ErrorKind, FieldPath, Schema};

use crate::support::ty;

fn symbol(name: &str) -> Symbol<'static> {
    Schema::tensorflow().symbol(name).unwrap()
}

fn names(symbols: Vec<Symbol>) -> Vec<String> {
    symbols.iter().map(ToString::to_string).collect()
}

#[test]
fn a_pattern_is_a_part_or_a_glob() {
    let list = |kind, pattern| names(Schema::tensorflow().list(kind, pattern).unwrap());
    assert_eq!(
        list(SymbolKind::Message, "tensorflow.functiondef"),
        ["tensorflow.FunctionDef", "tensorflow.FunctionDef.ArgAttrs", "tensorflow.FunctionDefLibrary"]
    );
    assert_eq!(list(SymbolKind::Message, "ResourceH*Proto"), ["tensorflow.ResourceHandleProto"]);
    assert_eq!(list(SymbolKind::File, "node_de?.proto"), ["tensorflow/core/framework/node_def.proto"]);
    assert!(Schema::tensorflow().list(SymbolKind::Message, "[").is_err());
}

#[test]
fn every_kind_of_symbol_is_found_and_printed() {
    for (name, kind, start) in [
        ("GradientDef", SymbolKind::Message, "message GradientDef {\n  string function_name = 1;\n"),
        ("ResourceHandleProto.hashCode", SymbolKind::Field, "uint64 hash_code = 4;\n"),
        ("ConfigProto.gpu_options.allow_growth", SymbolKind::Field, "bool allow_growth = 4;\n"),
        ("Example.features.feature.value.kind", SymbolKind::Oneof, "oneof kind {\n  BytesList bytes_list = 1;\n"),
        ("DataType", SymbolKind::Enum, "enum DataType {\n  DT_INVALID = 0;\n"),
        ("DataType.DT_HALF", SymbolKind::EnumValue, "DT_HALF = 19;\n"),
        ("PredictionService", SymbolKind::Service, "service PredictionService {\n"),
        ("PredictionService.Predict", SymbolKind::Method, "rpc Predict(PredictRequest) returns (PredictResponse);\n"),
        ("node_def.proto", SymbolKind::File, "syntax = \"proto3\";\n"),
    ] {
        assert_eq!(symbol(name).kind(), kind);
        assert!(symbol(name).source().starts_with(start), "{}", symbol(name).source());
    }
    let error = |name| Schema::tensorflow().symbol(name).unwrap_err();
    assert_eq!(error("NodeDef.devise").hint(), Some("did you mean `device`?"));
    assert_eq!(error("GraphDef.node.devise").hint(), Some("did you mean `device`?"));
    assert_eq!(error("device").kind(), ErrorKind::Ambiguous);
}

#[test]
fn users_are_fields_methods_and_importers() {
    let users = |name| names(symbol(name).used_by().unwrap());
    assert_eq!(users("ArgAttrs"), ["tensorflow.FunctionDef.arg_attr"]);
    assert!(users("PredictResponse").contains(&"tensorflow.serving.PredictionService.Predict".to_owned()));
    assert!(users("node_def.proto").contains(&"tensorflow/core/framework/graph.proto".to_owned()));
    assert!(symbol("NodeDef.op").used_by().is_err());
}

#[test]
fn paths_are_shortest_first_and_select_what_they_promise() {
    let (paths, remarks) = symbol("ResourceHandleProto").paths_from(&ty("SavedModel"), 1000).unwrap();
    assert!(remarks.is_empty() && paths.iter().map(|path| path.matches('.').count()).is_sorted());
    let text = "meta_graphs { graph_def { node { attr { key: 'v' value { tensor { resource_handle_val {} } } } } } }";
    let model = Document::parse_text(&ty("SavedModel"), text).unwrap();
    let selects = |path: &&String| !FieldPath::parse(path).unwrap().select(model.view()).unwrap().is_empty();
    let found: Vec<&String> = paths.iter().filter(selects).collect();
    assert_eq!(found, ["meta_graphs[*].graph_def.node[*].attr[*].value.tensor.resource_handle_val[*]"]);

    let (few, remarks) = symbol("ResourceHandleProto").paths_from(&ty("SavedModel"), 3).unwrap();
    assert!(few == paths[..3] && !remarks.is_empty());
}

#[test]
fn paths_reach_fields_enums_extensions_and_the_root_itself() {
    let paths = |symbol: Symbol, root| symbol.paths_from(&root, 99).unwrap().0;
    assert_eq!(paths(symbol("Dim.size"), ty("TensorShapeProto")), ["dim[*].size"]);
    assert_eq!(paths(symbol("DataType"), ty("ResourceHandleProto")), ["dtypes_and_shapes[*].dtype"]);
    assert_eq!(paths(symbol("AttrValue"), ty("AttrValue")), [".", "func.attr[*].value", "list.func[*].attr[*].value"]);
    let kitchen = Schema::from_descriptor_set(super::kitchen_set()).unwrap();
    let sink = kitchen.message("kitchen.Sink").unwrap();
    assert_eq!(paths(kitchen.symbol("Between").unwrap(), sink.clone()), ["(kitchen.betweens)[*]"]);
    assert!(FieldPath::parse("(kitchen.betweens)[*]").unwrap().bind(&sink).is_ok());
}

#[test]
fn a_tree_unfolds_each_type_once_and_marks_recursion() {
    let attr = ty("AttrValue");
    let folds = |depth, name| {
        let rows = attr.tree(depth).into_iter().filter(|row| row.field().name() == name);
        rows.map(|row| (row.depth(), row.fold())).collect::<Vec<_>>()
    };
    assert_eq!(folds(None, "attr"), [(3, Some(Fold::Recursive))]);
    assert_eq!(folds(None, "func"), [(2, None), (1, Some(Fold::Above))]);
    assert_eq!(folds(Some(2), "func"), [(2, Some(Fold::Depth)), (1, None)]);
    assert!(attr.tree(Some(0)).is_empty());
}

#[test]
fn a_graph_goes_through_maps_and_stops_at_its_depth() {
    let types = |depth| symbol("Example").graph(depth).types().map(|(name, _)| name).collect::<Vec<_>>();
    assert_eq!(types(Some(2)), ["tensorflow.Example", "tensorflow.Features", "tensorflow.Feature"]);
    assert_eq!(types(None).len(), 6);
}

#[test]
fn search_forgives_case_and_spelling() {
    for (text, best) in [
        ("graphdef", "tensorflow.GraphDef"),
        ("GrpahDef", "tensorflow.GraphDef"),
        ("saved model", "tensorflow.SavedModel"),
        ("resorce handle", "tensorflow.ResourceHandleProto"),
        ("hashcode", "tensorflow.ResourceHandleProto.hash_code"),
        ("dt_bfloat16", "tensorflow.DataType.DT_BFLOAT16"),
        ("nodedef.device", "tensorflow.NodeDef.device"),
    ] {
        assert_eq!(Schema::tensorflow().search(text)[0].full_name(), best, "{text}");
    }
    assert!(Schema::tensorflow().search("zzqqzzqq").is_empty() && Schema::tensorflow().search("").is_empty());
}

#[test]
fn fields_are_found_in_every_message() {
    let fields = Schema::tensorflow().fields_named("gradientFunc").unwrap();
    let owners: Vec<String> = fields.iter().map(|field| field.containing_type().to_string()).collect();
    assert_eq!(owners, ["tensorflow.GradientDef", "tensorflow.RegisteredGradient"]);
}

#[test]
fn a_subset_holds_its_files_and_their_imports() {
    let subset = Schema::tensorflow().subset([ty("Example").file_name()]).unwrap();
    let files = names(subset.list(SymbolKind::File, "").unwrap());
    assert_eq!(files, ["tensorflow/core/example/example.proto", "tensorflow/core/example/feature.proto"]);
    assert_eq!(Schema::from_descriptor_set(subset.descriptor_set()).unwrap().diff(&subset), []);
}

//! `tfreflect schema` and `--schema`.

use serde_json::{Value, json};

use crate::support::{Run, tfreflect};

fn run(line: &str) -> Run {
    tfreflect(&line.split(' ').collect::<Vec<_>>(), b"")
}

fn json_of(run: &Run) -> Vec<Value> {
    serde_json::Deserializer::from_slice(&run.stdout).into_iter().map(Result::unwrap).collect()
}

#[test]
fn list_prints_full_names() {
    assert_eq!(run("schema list ArgAttrs").text(), "tensorflow.FunctionDef.ArgAttrs\n");
    assert_eq!(run("schema list prediction --kind service").text(), "tensorflow.serving.PredictionService\n");
}

#[test]
fn show_prints_a_users_comments() {
    let shown = run("schema show Run.metrics --schema tests/fixtures/schema/acme");
    let expected = "// acme.Run.metrics, in acme/run.proto\n// The last value of each metric.\n";
    assert_eq!(shown.text(), format!("{expected}map<string, tensorflow.TensorProto> metrics = 2;\n"));
}

#[test]
fn show_ends_lines_with_descriptions_and_json_keeps_them_apart_from_the_source() {
    assert!(run("schema show Image.width").text().ends_with("\nint32 width = 2;  // Its number of pixel columns.\n"));
    for (line, pointer) in [
        ("show Image.width", "/description"),
        ("show Summary.Image", "/fields/1/description"),
        ("search pixel columns", "/description"),
    ] {
        let report = &json_of(&run(&format!("schema {line} --json")))[0];
        assert_eq!(report.pointer(pointer), Some(&json!("Its number of pixel columns.")), "{line}");
    }
    assert_eq!(json_of(&run("schema show Image.width --json"))[0]["source"], "int32 width = 2;\n");
    assert_eq!(json_of(&run("schema show SessionLog.msg --json"))[0].get("description"), Some(&Value::Null));
}

#[test]
fn rows_in_a_pipe_have_descriptions_only_on_request() {
    for (line, plain, description) in [
        ("search pixel columns", "field    tensorflow.Summary.Image.width  (int32)", "Its number of pixel columns."),
        ("search --field colorspace", "tensorflow.Summary.Image", "Its channels;"),
        ("show Summary.Image --tree", "  width = 2: int32", "Its number of pixel columns."),
    ] {
        assert!(run(&format!("schema {line}")).text().contains(&format!("{plain}\n")), "{line}");
        assert!(run(&format!("schema {line} --describe")).text().contains(&format!("{plain}  // {description}")));
    }
}

#[test]
fn a_users_comment_stays_text_in_every_form() {
    let source =
        "message Odd {\n  // Zebra \u{1b}[2J \u{9b} \u{202e}\"\n  // stripes */\r} \n  optional int32 a = 1;\n}";
    let folder = super::folder(&[("odd.proto", source)]);
    let print = |line: &str| {
        let mut args = vec!["--schema", folder.path().to_str().unwrap(), "schema"];
        args.extend(line.split(' '));
        tfreflect(&args, b"")
    };
    for line in ["show .Odd", "show .Odd --tree --describe", "search zebra --describe", "export .Odd --to json-schema"]
    {
        let printed = print(line);
        let text = printed.text();
        assert!(text.contains("Zebra") && !text.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\r']), "{line}: {text}");
    }
    assert_eq!(print("search zebra stripes --describe").text().lines().count(), 1);
    let comment = json!("Zebra \u{1b}[2J \u{9b} \u{202e}\"\nstripes */\r}");
    assert_eq!(json_of(&print("show Odd.a --json"))[0]["description"], comment);
    let exported = &json_of(&print("export .Odd --to json-schema"))[0];
    assert_eq!(exported["$defs"]["Odd"]["properties"]["a"]["description"], comment);
}

#[test]
fn every_form_has_json() {
    for (line, pointer, expected) in [
        ("list ArgAttrs", "/file", json!("tensorflow/core/framework/function.proto")),
        ("show GradientDef", "/fields/1/json_name", json!("gradientFunc")),
        (
            "show DataType",
            "/values/1",
            json!({ "name": "DT_FLOAT", "number": 1, "description": "32-bit floating point: `tf.float32`." }),
        ),
        ("show Example --tree --depth 1", "/fold", json!("depth")),
        ("show ArgAttrs --used-by", "/number", json!(7)),
        ("show Features --paths-from Example", "/path", json!("features")),
        ("show Example --dot", "/edges/0/to", json!("tensorflow.Features")),
        ("search grpahdef", "/name", json!("tensorflow.GraphDef")),
        ("search --field hash_code", "/name", json!("tensorflow.ResourceHandleProto.hash_code")),
        ("export Example --to json-schema", "/$ref", json!("#/$defs/tensorflow.Example")),
        ("diff tests/fixtures/schema/old tests/fixtures/schema/new", "/breaks", json!(["text", "json"])),
    ] {
        assert_eq!(json_of(&run(&format!("schema {line} --json")))[0].pointer(pointer), Some(&expected), "{line}");
    }
}

#[test]
fn diff_exits_with_one_if_anything_differs() {
    assert_eq!(run("schema diff 2.3 2.12").status, 1);
    assert_eq!(run("schema diff 2.3 descriptors/tensorflow-2.3.binpb").text(), "");
}

#[test]
fn an_export_is_a_schema_again() {
    let out = super::folder(&[]);
    let [sources, set] = ["sources", "set.binpb"].map(|name| out.path().join(name).to_str().unwrap().to_owned());
    for path in [&sources, &set] {
        assert_eq!(tfreflect(&["schema", "export", "SavedModel", "-o", path], b"").text(), "");
    }
    assert_eq!(tfreflect(&["schema", "diff", &sources, &set], b"").text(), "");
    assert_eq!(tfreflect(&["schema", "diff", &set, "2.3"], b"").status, 1);
}

#[test]
fn an_export_does_not_overwrite_its_sources() {
    let folder = super::folder(&[("m.proto", "message  M {}")]);
    let path = folder.path().to_str().unwrap();
    let run = tfreflect(&["--schema", path, "schema", "export", ".M", "--to", "proto", "-o", path], b"");
    assert!(run.status == 2 && run.stderr.contains("would overwrite an input"), "{run:?}");
    assert_eq!(std::fs::read_to_string(folder.path().join("m.proto")).unwrap(), "message  M {}");
}

#[test]
fn a_release_stands_alone_and_paths_join_it() {
    assert_eq!(run("schema list FullTypeDef --schema 2.3").text(), "");
    let both = "schema list *Run --schema 2.3 --schema tests/fixtures/schema/acme";
    assert!(run(both).text().contains("acme.Run\n"));
    assert!(run("schema show xla.LayoutProto.format --schema 2.3").text().ends_with("Format format = 4;\n"));
}

#[test]
fn mistakes_say_what_to_try() {
    for (line, expected) in [
        ("schema show RemoteFusedGraphExecuteInfo", "in 2.3: pass --schema 2.3"),
        ("schema list --schema 2.4", "there are 2.3, 2.12, "),
        ("schema list --schema 2.3 --schema 2.12", "more than one release"),
        ("schema list --schema absent.binpb", "absent.binpb: "),
        ("schema list --schema Cargo.toml", "Cargo.toml: not a descriptor set"),
        ("schema export --to proto", "give -o FOLDER"),
        ("schema export", "give --to"),
        ("schema show DataType --tree", "leave out --tree"),
    ] {
        let run = run(line);
        assert!(run.status == 2 && run.stderr.contains(expected), "{line}: {run:?}");
    }
}

#[test]
fn a_search_that_finds_nothing_is_done_and_says_so() {
    for (line, expected) in [
        ("schema search --field hash_cod", "did you mean `hash_code`?"),
        ("schema search qqqqzzzz", "nothing has a name like that"),
        ("schema list qqqqzzzz", "no message matches"),
    ] {
        let run = run(line);
        assert!(run.text().is_empty() && run.stderr.contains(expected), "{line}: {run:?}");
    }
}

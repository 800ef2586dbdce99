//! A large message is edited and written in pieces. That must give what a `Message` gives.

use std::fs;

use tfreflect::input::{OpenOptions, Query};
use tfreflect::output::Destination;
use tfreflect::tasks::Script;
use tfreflect::{Document, ErrorKind, Message};

use crate::support::ty;

/// Two meta graphs of over half a megabyte, with large and small parts at several depths.
fn large_model() -> Vec<u8> {
    let node = |number: usize| {
        let value = "v".repeat(if number == 7 { 300_000 } else { number % 400 });
        format!("{{ name: 'n{number}' op: 'NoOp' device: 'd' attr {{ key: 'a' value {{ s: '{value}' }} }} }}")
    };
    let nodes = |field: &str| (0..800).map(|number| format!("{field} {}", node(number))).collect::<String>();
    let graph = format!("{} library {{ function {{ {} }} function {{}} }}", nodes("node"), nodes("node_def"));
    let text = format!("meta_graphs {{ graph_def {{ {graph} }} }}");
    let unknown_field = b"\xf8\x07\x01";
    [&Document::parse_text(&ty("SavedModel"), text).unwrap().view().encode()[..], unknown_field].concat().repeat(2)
}

#[test]
fn large_messages_are_edited_as_a_message_is() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("in.pb");
    let output = folder.path().join("out.pb");
    let bytes = large_model();
    assert!(bytes.len() > 1 << 20);
    fs::write(&input, &bytes).unwrap();
    let long = "x".repeat(200);
    for (set, cleared) in [
        ("meta_graphs[1].meta_info_def.meta_graph_version", "meta_graphs[0].graph_def.node[3]"),
        ("meta_graphs[*].graph_def.node[*].device", "..node_def[5:700].attr"),
        ("..name", "meta_graphs[0]"),
        ("..node_def[*].attr['b'].s", "meta_graphs[0].graph_def.node[*].attr['a']"),
    ] {
        let mut message = Message::decode(&ty("SavedModel"), bytes.clone()).unwrap();
        let mut document = Document::parse(&ty("SavedModel"), bytes.clone()).unwrap();
        assert_eq!(document.set(set, &*long).unwrap(), message.set(set, &*long).unwrap());
        assert_eq!(document.clear(cleared).unwrap(), message.clear(cleared).unwrap());
        let expected = message.view().encode();
        assert!(document.view().encode() == expected, "{set}");

        let query = Query::new().with_options(OpenOptions::new().with_type(&ty("SavedModel")));
        let script = Script::new().set(format!("{set}='{long}'")).clear(cleared);
        script.rewrite(&[&input], &query, Destination::file(&output)).unwrap();
        assert!(fs::read(&output).unwrap() == expected, "{set}");
    }
}

#[test]
fn a_long_script_goes_between_a_message_and_passes() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("in.pb");
    let output = folder.path().join("out.pb");
    fs::write(&input, large_model()).unwrap();
    let few = |number: usize| format!("meta_graphs[1].graph_def.node[{number}].attr['{number}'].s");
    // The step in the middle changes too many places for a `Message`.
    let paths: Vec<String> = (0..10).map(few).chain(["..node_def[*].op".into()]).chain((5..20).map(few)).collect();
    let mut message = Message::decode(&ty("SavedModel"), large_model()).unwrap();
    let mut script = Script::new();
    let mut changes = Vec::new();
    for (number, path) in paths.iter().enumerate() {
        changes.push(message.set(path, format!("step {number}")).unwrap() as u64);
        script = script.set(format!("{path}='step {number}'"));
    }
    let query = Query::new().with_options(OpenOptions::new().with_type(&ty("SavedModel")));
    let report = script.rewrite(&[&input], &query, Destination::file(&output)).unwrap();
    assert_eq!(Vec::from_iter(report.steps().iter().map(|step| step.changes())), changes);
    assert!(fs::read(&output).unwrap() == message.encode());

    let failing = script.set("meta_graphs[2].meta_info_def.meta_graph_version='v'");
    let error = failing.rewrite(&[&input], &query, Destination::file(&output)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound, "{error}");
}

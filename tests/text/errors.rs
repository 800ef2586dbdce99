//! Errors show the line, point at the place and suggest the fix.

use tfreflect::{Document, Error};

use crate::support::ty;

fn refusal(text: impl AsRef<[u8]>) -> Error {
    Document::parse_text(&ty("GraphDef"), text).unwrap_err()
}

#[test]
fn a_misspelt_field_is_shown_with_its_place_and_the_fix() {
    let expected = "line 3, column 3, at node[1]: tensorflow.NodeDef has no field `nmae`; did you mean `name`?
  |   nmae: \"a\"
  |   ^^^^";
    assert_eq!(refusal("node {}\nnode {\n  nmae: \"a\"\n}\n").to_string(), expected);
}

#[test]
fn each_slip_has_its_place_and_its_hint() {
    let slips = [
        ("node { name: “a” }", (1, 14), "node[0].name", "typographic quote"),
        ("node { name: \"a” }", (1, 16), "node[0].name", "typographic quote"),
        ("node { name: a }", (1, 14), "node[0].name", "in quotes"),
        ("node { name: 'a\n' }", (1, 14), "node[0].name", "closing quote"),
        (r"node { input: ['a', 'C:\dir'] }", (1, 24), "node[0].input[1]", "backslash"),
        (r"node { name: '\351' }", (1, 14), "node[0].name", "UTF-8"),
        ("node { name: <<END\na\n}", (1, 14), "node[0].name", "the word after"),
        ("node { name = 'a' }", (1, 13), "node[0].name", "write `:`"),
        ("node {\u{a0}}", (1, 7), "node[0]", "plain space"),
        ("node { attr { key: 'T' value { type: DT_FLAOT } } }", (1, 38), r#"node[0].attr["T"].type"#, "`DT_FLOAT`"),
        ("node { attr { key: 'T' value { i: 1 b: true } } }", (1, 37), r#"node[0].attr["T"]"#, "keep one"),
        ("node {\n  name: 'a'\nnode {\n}\n", (3, 1), "node[0]", "a `}` may be missing"),
        ("node {\n  name: 'a'\n", (1, 6), "node[0]", "missing `}`"),
        ("node {\n  attr {\n    value {\n  }\n}\n", (3, 11), "node[0]", "indentation"),
        ("node {}\n}", (2, 1), ".", "nothing is open"),
        ("node { 5: 3 }", (1, 8), "node[0]", "--lenient"),
        ("version: 2147483648", (1, 10), "version", "to 2147483647"),
        ("version: 09", (1, 10), "version", "octal"),
        ("version: '1'", (1, 10), "version", "leave out the quotes"),
        ("```json\n{}\n```", (1, 1), ".", "Markdown fence"),
        ("// note", (1, 1), ".", "start with `#`"),
        ("{\"node\": []}", (1, 1), ".", "JSON"),
    ];
    for (text, place, location, hint) in slips {
        let error = refusal(text);
        assert_eq!((error.line_column(), error.location().as_str()), (Some(place), location), "{error}");
        assert!(error.hint().is_some_and(|found| found.contains(hint)), "{error}");
    }
}

#[test]
fn an_error_is_short_and_has_no_control_characters() {
    for text in [b"\x1b[2J".to_vec(), b"a".repeat(1 << 20), [&b"version: "[..], &b"9".repeat(1 << 20)].concat()] {
        let shown = refusal(text).to_string();
        assert!(shown.len() < 1000 && !shown.contains('\x1b'), "{shown}");
    }
}

#[test]
fn text_cut_anywhere_inside_a_message_is_an_error_with_a_place() {
    let text = r#"node { input: ["a\001\x41\u00e9", 'é'] attr < key: "k" value { list { f: -1.5e+3f i: 0x1F } } > }"#;
    for end in 1..text.len() {
        assert!(refusal(&text.as_bytes()[..end]).line_column().is_some());
    }
}

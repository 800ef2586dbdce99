//! Differences between schemas, and what they break.

use tfreflect::schema::Change;
use tfreflect::{Document, Message, Schema};

fn schema(source: &str) -> Schema {
    Schema::from_paths([super::folder(&[("m.proto", source)])]).unwrap()
}

fn assert_changes(syntax: &str, cases: &[(&str, &str, &[&str])]) {
    for (old, new, expected) in cases {
        let [before, after] = [old, new].map(|body| schema(&format!("syntax = '{syntax}'; message M {{ {body} }}")));
        assert_eq!(before.diff(&after).iter().map(Change::to_string).collect::<Vec<_>>(), *expected, "{old} -> {new}");
    }
}

#[test]
#[cfg(feature = "releases")]
fn from_the_oldest_release_to_the_newest() {
    use tfreflect::schema::{ChangeKind, SymbolKind};
    let changes = Schema::release("2.3").unwrap().diff(Schema::release("2.22").unwrap());
    let messages = |kind| changes.iter().filter(|c| (c.kind(), c.subject()) == (kind, SymbolKind::Message)).count();
    assert_eq!((messages(ChangeKind::Removed), messages(ChangeKind::Added)), (79, 929));
    let of = |name| changes.iter().find(|change| change.name() == name).unwrap();
    assert_eq!(of("tensorflow.FunctionDefLibrary.registered_gradients").kind(), ChangeKind::Added);
    assert_eq!(of("xla.LayoutProto.format").kind(), ChangeKind::Removed);
    assert_eq!(of("tensorflow.AutotuningLog").detail(), "probably renamed to xla.AutotuningLog");
}

#[test]
fn a_type_that_only_changes_files_has_not_changed() {
    let moved = Schema::from_paths([super::folder(&[("elsewhere.proto", "message M {}")])]).unwrap();
    assert_eq!(schema("message M {}").diff(&moved), []);
}

#[test]
fn fields() {
    assert_changes(
        "proto3",
        &[
            ("", "int32 a = 1;", &["added field M.a: int32 = 1 (breaks nothing)"]),
            ("int32 a = 1;", "", &["removed field M.a: int32 = 1 (breaks text, JSON)"]),
            ("int32 a = 1;", "int32 b = 1;", &["renamed field M.a: a -> b (breaks text, JSON)"]),
            ("int32 a_b = 1;", "int32 aB = 1;", &["renamed field M.a_b: a_b -> aB (breaks text)"]),
            (
                "int32 a = 1;",
                "int32 a = 1 [json_name = 'b'];",
                &["renamed field M.a: \"a\" -> \"b\" in JSON (breaks JSON)"],
            ),
            ("int32 a = 1;", "int32 a = 2;", &["renumbered field M.a: 1 -> 2 (breaks wire)"]),
            ("int32 a = 1;", "repeated int32 a = 1;", &["retyped field M.a: int32 -> repeated int32 (breaks JSON)"]),
            (
                "int32 a = 1;",
                "optional int32 a = 1;",
                &["changed field M.a: implicit presence -> optional (breaks nothing)"],
            ),
            (
                "map<int32, int32> a = 1;",
                "map<int64, sint32> a = 1;",
                &["retyped field M.a: map<int32, int32> -> map<int64, sint32> (breaks wire)"],
            ),
            (
                "oneof o { int32 a = 1; } int32 b = 2;",
                "oneof o { int32 a = 1; int32 b = 2; }",
                &["changed field M.b: implicit presence -> in oneof o (breaks wire, text, JSON)"],
            ),
            (
                "oneof o { int32 a = 1; } oneof p { int32 b = 2; }",
                "oneof o { int32 a = 1; int32 b = 2; }",
                &["changed field M.b: in oneof p -> in oneof o (breaks wire, text, JSON)"],
            ),
        ],
    );
    assert_changes(
        "proto2",
        &[
            ("", "required int32 a = 1;", &["added field M.a: int32 = 1 (breaks wire, text, JSON)"]),
            ("optional int32 a = 1;", "optional int32 a = 1 [default = 0];", &[]),
            (
                "optional int32 a = 1;",
                "optional int64 a = 1 [default = 2];",
                &[
                    "retyped field M.a: int32 -> int64 (breaks nothing)",
                    "changed field M.a: default 0 -> default 2 (breaks wire, text, JSON)",
                ],
            ),
        ],
    );
}

#[test]
fn enum_values() {
    assert_changes(
        "proto3",
        &[(
            "enum E { Z = 0; A = 1; B = 2; C = 3; }",
            "enum E { Z = 0; R = 1; B = 5; N = 6; }",
            &[
                "renamed value M.E.A: A -> R (breaks text, JSON)",
                "renumbered value M.E.B: 2 -> 5 (breaks wire)",
                "removed value M.E.C: 3 (breaks text, JSON)",
                "added value M.E.N: 6 (breaks nothing)",
            ],
        )],
    );
    assert_changes(
        "proto2",
        &[("enum E { A = 1; B = 2; }", "enum E { A = 1; }", &["removed value M.E.B: 2 (breaks wire, text, JSON)"])],
    );
}

#[test]
fn a_field_of_a_renamed_type_breaks_what_the_types_differences_break() {
    let old = "message A { A next = 1; int32 n = 2; } A a = 1;";
    let listed = |verdict| {
        [
            "removed message M.A: probably renamed to M.B (breaks text, JSON)",
            "added message M.B (breaks nothing)",
            verdict,
        ]
    };
    assert_changes(
        "proto3",
        &[
            (
                old,
                "message B { B next = 1; int64 n = 2; } B a = 1;",
                &listed("retyped field M.a: M.A -> M.B (breaks nothing)"),
            ),
            (
                old,
                "message B { B next = 1; sint32 n = 2; } B a = 1;",
                &listed("retyped field M.a: M.A -> M.B (breaks wire)"),
            ),
        ],
    );
}

/// The verdicts on scalars, against what the codecs do with each type's extreme values.
#[test]
fn a_change_of_scalar_type_breaks_exactly_the_formats_that_lose_a_value() {
    let signed = |bits: u32| vec![(-(1i128 << (bits - 1))).to_string(), ((1i128 << (bits - 1)) - 1).to_string()];
    let unsigned = |bits: u32| vec![((1i128 << bits) - 1).to_string()];
    let types: Vec<(&str, Vec<String>)> = [
        (&["int32", "sint32", "sfixed32"][..], signed(32)),
        (&["int64", "sint64", "sfixed64"], signed(64)),
        (&["uint32", "fixed32"], unsigned(32)),
        (&["uint64", "fixed64"], unsigned(64)),
    ]
    .into_iter()
    .flat_map(|(names, values)| names.iter().map(move |&name| (name, values.clone())))
    .collect();
    let schemas: Vec<Schema> =
        types.iter().map(|(name, _)| schema(&format!("syntax = 'proto3'; message M {{ {name} a = 1; }}"))).collect();
    for ((name, values), old) in types.iter().zip(&schemas) {
        for new in &schemas {
            let Some(change) = old.diff(new).pop() else { continue };
            let (from, to, mut lost) = (old.message("M").unwrap(), new.message("M").unwrap(), [false; 3]);
            for value in values {
                let written = Document::parse_text(&from, format!("a: {value}")).unwrap();
                let binary = written.view().to_message().map(|message| Message::encode(&message)).unwrap();
                let read = [
                    Document::parse(&to, binary),
                    Document::parse_text(&to, written.to_string()),
                    Document::parse_json(&to, written.view().to_json().unwrap()),
                ];
                for (lost, read) in lost.iter_mut().zip(read) {
                    *lost |= !read.is_ok_and(|read| read.to_string() == written.to_string());
                }
            }
            let breaks = change.breaks();
            assert_eq!([breaks.wire(), breaks.text(), breaks.json()], lost, "{name}: {change}");
        }
    }
}

//! Names that the schema lacks.

use tfreflect::RemarkKind;
use tfreflect::text::ParseOptions;

use super::{SAMPLE, parse};
use crate::support::ty;

#[test]
fn lenient_parsing_skips_and_lists_them() {
    let text = "node { future: [1, -inf] name: 'a' 9 { 1: 0x01 } }
                node { future { a: <<END\n}\nEND } attr { key: 'T' value { type: DT_NEW i: 1 } } [an.extension] [{}] }";
    assert!(ParseOptions::new().parse(&ty("GraphDef"), text).is_err());
    let (graph, remarks) = ParseOptions::new().with_lenient(true).parse(&ty("GraphDef"), text).unwrap();
    assert_eq!(graph, parse("GraphDef", "node { name: 'a' } node { attr { key: 'T' value { i: 1 } } }"));
    assert!(remarks.iter().all(|remark| remark.kind() == RemarkKind::Skipped));
    assert_eq!(
        remarks.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "skipped: tensorflow.NodeDef has no field `future` (2 times, first at node[0])",
            "skipped: tensorflow.NodeDef has no field `9` (at node[0])",
            r#"skipped: tensorflow.DataType has no value `DT_NEW` (at node[1].attr["T"].type)"#,
            "skipped: tensorflow.NodeDef has no field `[an.extension]` (at node[1])",
        ]
    );
}

#[test]
fn bad_syntax_and_bad_values_are_still_errors() {
    for text in ["future {", "future: 'a", "future: [1", "future", "version: 'a'"] {
        assert!(ParseOptions::new().with_lenient(true).parse(&ty("GraphDef"), text).is_err(), "{text}");
    }
}

#[test]
fn a_reserved_name_is_skipped_with_a_remark() {
    let (sample, remarks) = ParseOptions::new().parse(&SAMPLE, "retired: 1 i32: 2").unwrap();
    assert_eq!(sample.to_string(), "i32: 2\n");
    assert_eq!(remarks.iter().next().unwrap().text(), "skipped: text.Sample has no field `retired` any more");
}

use tfreflect::json::ParseOptions;
use tfreflect::{Document, RemarkKind, Remarks};

use super::{binary, one_line, print, refusal, test_type};
use crate::support::ty;

fn places(remarks: &Remarks) -> Vec<(RemarkKind, &str)> {
    remarks.iter().map(|remark| (remark.kind(), remark.location().as_str())).collect()
}

#[test]
fn what_json_cannot_carry_is_reported_with_its_place() {
    for (ty, wire, json, place) in [
        (ty("GraphDef"), "0a000a020801", r#"{"node":[{},{}]}"#, "node[1]"),
        (ty("NodeDef"), "2a080a01611203a00601", r#"{"attr":{"a":{}}}"#, r#"attr["a"]"#),
        (ty("FloatList"), "0a040100c0ff", r#"{"value":["NaN"]}"#, "value"),
        (test_type("Old"), "08001201ff", "{\"id\":0,\"text\":\"\u{fffd}\"}", "text"),
        (test_type("All"), "d20100", r#"{"value":null}"#, "value"),
    ] {
        let document = binary(&ty, wire);
        let (printed, remarks) = print(one_line(), &document);
        assert_eq!((&*printed, places(&remarks)), (json, vec![(RemarkKind::Lost, place)]));
        assert_eq!(document.view().to_json().unwrap_err().location().as_str(), place);
    }
}

#[test]
fn an_any_that_cannot_be_opened_keeps_its_bytes() {
    for (wire, json) in [
        ("aa01090a03782f7912020801", r#"{"any":{"@type":"x/y","@value":"CAE="}}"#),
        ("aa010f0a0a782f6a736f6e2e416c6c120108", r#"{"any":{"@type":"x/json.All","@value":"CA=="}}"#),
    ] {
        let document = binary(&test_type("All"), wire);
        let (printed, remarks) = print(one_line(), &document);
        assert_eq!((&*printed, places(&remarks)), (json, vec![(RemarkKind::Doubt, "any")]));
        assert!(Document::parse_json(&test_type("All"), json).unwrap().view() == document.view());
    }
    assert!(refusal(r#"{"any":{"@type":"x/y","a":1}}"#).reason().contains("`x/y`"));
}

#[test]
fn lenient_reading_skips_unknown_names_and_lists_them() {
    let json = r#"{"child":{"new":[{"a":[]},null]},"colours":["RED","TEAL"],"byNumber":{"1":"PINK","2":"RED"}}"#;
    let lenient = ParseOptions::new().with_lenient(true);
    let (document, remarks) = lenient.parse(&test_type("All"), json).unwrap();
    assert_eq!(document.view().to_json().unwrap(), r#"{"colours":["RED"],"byNumber":{"2":"RED"},"child":{}}"#);
    assert_eq!(places(&remarks), ["child", "colours[1]", "by_number[1]"].map(|place| (RemarkKind::Skipped, place)));
    assert!(lenient.parse(&test_type("All"), r#"{"new":[1,}]}"#).is_err());
}

#[test]
fn a_missing_required_field_is_reported() {
    let missing = super::all(r#"{"old":{}}"#).view().missing_required();
    assert_eq!(missing.iter().map(|place| place.as_str()).collect::<Vec<_>>(), ["old.id"]);
}

use tfreflect::Document;

use super::{refusal, test_type};
use crate::support::ty;

#[test]
fn an_error_shows_the_line_the_place_and_the_fix() {
    let json = "{\"node\": [{}, {\n  \"attr\": {\"T\": {\"type\": \"DT_FLAOT\"}}\n}]}";
    let expected = r#"line 2, column 26, at node[1].attr["T"].type: tensorflow.DataType has no value `DT_FLAOT`; did you mean `DT_FLOAT`?
  |   "attr": {"T": {"type": "DT_FLAOT"}}
  |                          ^^^^^^^^^^"#;
    assert_eq!(Document::parse_json(&ty("GraphDef"), json).map(drop).unwrap_err().to_string(), expected);
}

#[test]
fn common_slips_get_their_fix() {
    for (json, column, hint) in [
        (r#"{“text”: 1}"#, 2, "typographic quote"),
        (r#"{"text": "a”}"#, 10, "typographic quote"),
        (r#"{'text': 1}"#, 2, "double quotes"),
        (r#"{text: 1}"#, 2, "double quotes"),
        (r#"{"colour": RED}"#, 12, "double quotes"),
        (r#"{"byNumbr": {}}"#, 2, "`byNumber`"),
        (r#"{"child": {"i32": 1}"#, 1, "add the missing `}`"),
        (r#"{"colours": [1}"#, 15, "may lack its `]`"),
        (r#"{"i32": 1, }"#, 10, "remove it"),
        (r#"{"i32": 1 "i64": 2}"#, 11, "add a comma"),
        (r#"{"flag": True}"#, 10, "lower case"),
        (r#"{"f32": NaN}"#, 9, "with the quotes"),
        (r#"{"f32": .5}"#, 9, "0.5"),
        (r#"{"data": "a cat"}"#, 10, "YSBjYXQ="),
        (r#"{"text": "C:\dir"}"#, 13, "backslash"),
        ("{\"text\": \"a\tb\"}", 12, "\\u0009"),
        (r#"{// note"#, 2, "no comments"),
        (r#"{} {}"#, 4, "JSON Lines"),
    ] {
        let error = refusal(json);
        assert_eq!(error.line_column(), Some((1, column)), "{error}");
        assert!(error.hint().is_some_and(|given| given.contains(hint)), "{error}");
    }
}

#[test]
fn damaged_text_is_an_error_or_a_message_that_reads_back() {
    let sample = r#"{"text":"é\u00e9\ud83d\ude01","i64":-1.5e1,"data":"AAA=","byNumber":{"1":"RED"},"mask":"aB,é",
        "any":{"value":[null,{"a":true}],"@type":"x/google.protobuf.Value"},"when":"2000-01-01T00:00:00.5+01:00"}"#;
    let (ty, mut random) = (test_type("All"), fastrand::Rng::with_seed(1));
    assert!(Document::parse_json(&ty, sample).is_ok());
    for end in 0..sample.len() {
        assert!(Document::parse_json(&ty, &sample.as_bytes()[..end]).is_err());
    }
    let letters: Vec<char> = sample.chars().collect();
    for _ in 0..3000 {
        let mut changed = letters.clone();
        changed[random.usize(..letters.len())] = letters[random.usize(..letters.len())];
        match Document::parse_json(&ty, String::from_iter(changed)) {
            Ok(read) => {
                assert!(Document::parse_json(&ty, read.view().to_json().unwrap()).unwrap().view() == read.view())
            }
            Err(error) => assert!(error.line_column().is_some(), "{error}"),
        }
    }
}

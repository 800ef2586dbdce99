use tfreflect::Document;
use tfreflect::json::PrintOptions;

use super::{all, binary, canonical, one_line, print, refusal, test_type};
use crate::support::{hex, ty};

#[test]
fn each_kind_has_its_canonical_form_and_its_binary() {
    for (json, wire) in [
        (r#"{"i32":-1}"#, "08ffffffffffffffffff01"),
        (r#"{"i64":"-9223372036854775808"}"#, "1080808080808080808001"),
        (r#"{"u32":4294967295}"#, "18ffffffff0f"),
        (r#"{"u64":"18446744073709551615"}"#, "20ffffffffffffffffff01"),
        (r#"{"s64":"-2"}"#, "2803"),
        (r#"{"f32":0.1}"#, "35cdcccc3d"),
        (r#"{"f32":-0.0}"#, "3500000080"),
        (r#"{"f32":"NaN"}"#, "350000c07f"),
        (r#"{"f64":"-Infinity"}"#, "39000000000000f0ff"),
        (r#"{"flag":true}"#, "4001"),
        (r#"{"text":"é\"\\\n"}"#, "4a05c3a9225c0a"),
        (r#"{"data":"+/8="}"#, "5202fbff"),
        (r#"{"colour":"RED"}"#, "5801"),
        (r#"{"colour":7}"#, "5807"),
        (r#"{"maybe":0}"#, "6000"),
        (r#"{"colours":["GREY","RED"]}"#, "6a020001"),
        (r#"{"byNumber":{"-1":"RED","0":"GREY"}}"#, "720408011001720408001000"),
        (r#"{"byFlag":{"false":""}}"#, "7a0408001200"),
        (r#"{"child":{}}"#, "820100"),
        (r#"{"other name":"x"}"#, "8a010178"),
        (r#"{"nothing":null}"#, "a00100"),
        (r#"{"old":{"id":0,"inner":{"n":1},"[json.extra_numbers]":[2]}}"#, "ea0109080023280124a00602"),
    ] {
        assert_eq!(hex(&all(json).view().encode()), wire, "{json}");
        assert_eq!(binary(&test_type("json.All"), wire).view().to_json().unwrap(), json);
    }
}

#[test]
fn other_spellings_read_the_same() {
    for (json, expected) in [
        (r#"{"i32":"1e2","i64":100.000,"u32":1500e-2}"#, r#"{"i32":100,"i64":"100","u32":15}"#),
        (r#"{"u64":18446744073709551615}"#, r#"{"u64":"18446744073709551615"}"#),
        (r#"{"i64":9.007199254740993e15}"#, r#"{"i64":"9007199254740993"}"#),
        (r#"{"i32":-0,"i64":0e999999999999999999999}"#, "{}"),
        (r#"{"f64":"1.5"}"#, r#"{"f64":1.5}"#),
        (r#"{"data":"-_"}"#, r#"{"data":"+w=="}"#),
        (r#"{"data":"-_8"}"#, r#"{"data":"+/8="}"#),
        (r#"{"text":"\ud83d\ude01\/\u0041"}"#, r#"{"text":"😁/A"}"#),
        (
            r#"{"by_number":{"2":1,"-3":"RED"},"renamed":"x"}"#,
            r#"{"byNumber":{"-3":"RED","2":"RED"},"other name":"x"}"#,
        ),
        (r#"{"i32":null,"child":null,"colours":null,"byFlag":null,"boxed":null}"#, "{}"),
        (r#"{"left":null,"right":"x"}"#, r#"{"right":"x"}"#),
    ] {
        assert_eq!(canonical(json), expected);
    }
}

#[test]
fn values_that_do_not_suit_their_field_are_refused() {
    for member in [
        r#""u64":18446744073709551616"#,
        r#""u64":"18446744073709551616""#,
        r#""u64":1e400"#,
        r#""u32":-1"#,
        r#""i32":2147483648"#,
        r#""i32":1.0000000000000000001"#,
        r#""i32":1e-999999999999999999999"#,
        r#""i32":" 1""#,
        r#""i32":"""#,
        r#""i32":01"#,
        r#""i32":true"#,
        r#""f32":3.5e38"#,
        r#""f64":1e309"#,
        r#""flag":"true""#,
        r#""text":1"#,
        r#""text":"\ud83d""#,
        r#""text":"\ude01\ud83d""#,
        r#""data":"a""#,
        r#""colours":[null]"#,
        r#""colours":"RED""#,
        r#""byFlag":{"1":""}"#,
        r#""byFlag":{"true":null}"#,
        r#""old":{"closed":2}"#,
        r#""old":{"json.extra_numbers":[1]}"#,
    ] {
        assert!(refusal(&format!("{{{member}}}")).line_column().is_some(), "{member}");
    }
}

#[test]
fn nothing_may_be_given_twice() {
    for json in [
        r#"{"i32":1,"i32":1}"#,
        r#"{"by_flag":{},"byFlag":{}}"#,
        r#"{"left":1,"right":""}"#,
        r#"{"byNumber":{"10":1,"2":1,"1e1":0}}"#,
        r#"{"object":{"a":1,"\u0061":2}}"#,
        r#"{"any":{"@type":"x/json.All","@type":"x/json.All"}}"#,
    ] {
        assert!(refusal(json).reason().ends_with("is given twice"), "{json}");
    }
}

#[test]
fn the_largest_float_reads_back_here_and_through_a_double() {
    let tensor = Document::parse_json(&ty("TensorProto"), r#"{"floatVal":[-3.4028235e+38]}"#).unwrap();
    assert_eq!(hex(&tensor.view().encode()), "2a04ffff7fff");
    let json = tensor.view().to_json().unwrap();
    assert!(Document::parse_json(&ty("TensorProto"), &json).unwrap().view() == tensor.view());
    let double: f64 = json.split(['[', ']']).nth(1).unwrap().parse().unwrap();
    assert_eq!(double, f64::from(f32::MIN));
}

#[test]
fn random_floats_and_long_bytes_come_back_exactly() {
    let mut random = fastrand::Rng::with_seed(3);
    let floats = std::iter::repeat_with(|| random.u32(..)).filter(|&bits| !f32::from_bits(bits).is_nan()).take(20_000);
    let run: Vec<u8> = floats.flat_map(u32::to_le_bytes).collect();
    let wire = [b"\x22\x80\xf1\x04", &run[..], b"\x2a\x80\xf1\x04", &run[..]].concat();
    let json = Document::parse(&ty("TensorProto"), wire.clone()).unwrap().view().to_json().unwrap();
    assert!(Document::parse_json(&ty("TensorProto"), json).unwrap().view().encode() == wire);
}

#[test]
fn nothing_that_drives_a_terminal_is_written() {
    let json = r#"{"text":"\u001b[2J\u007f\u009b\u202e\u0000"}"#;
    assert_eq!(canonical(json), json);
}

#[test]
fn indentation_keeps_numbers_on_one_line() {
    let json = r#"{"name":"x","input":["a"],"attr":{"k":{"list":{"i":[1,2]}},"e":{}}}"#;
    let expected = r#"{
  "name": "x",
  "input": [
    "a"
  ],
  "attr": {
    "e": {},
    "k": {
      "list": {
        "i": ["1", "2"]
      }
    }
  }
}"#;
    assert_eq!(print(PrintOptions::new(), &Document::parse_json(&ty("NodeDef"), json).unwrap()).0, expected);
}

#[test]
fn options_change_names_enums_and_defaults() {
    let document = all(r#"{"byNumber":{"1":"RED"},"other name":"x"}"#);
    let options = one_line().with_proto_names(true).with_enum_numbers(true);
    assert_eq!(print(options, &document).0, r#"{"by_number":{"1":1},"renamed":"x"}"#);
    let node = Document::new(&ty("NodeDef"));
    assert_eq!(
        print(one_line().with_defaults(true), &node).0,
        r#"{"name":"","op":"","input":[],"device":"","attr":{}}"#
    );
}

#[test]
fn single_values_are_written_as_in_their_message() {
    let document = all(r#"{"i64":1,"data":"AA==","colours":[1],"byFlag":{"true":"x"}}"#);
    let written = document.view().fields().map(|(_, value)| {
        let mut out = Vec::new();
        let _ = one_line().write_value(value, &mut out).unwrap();
        String::from_utf8(out).unwrap()
    });
    assert_eq!(written.collect::<Vec<_>>(), [r#""1""#, r#""AA==""#, r#"["RED"]"#, r#"{"true":"x"}"#]);
}

#[test]
fn a_bom_crlf_and_utf16_read_like_the_clean_text() {
    let saved = "\u{feff}{\r\n  \"text\": \"é😁\"\r\n}\r\n";
    let little: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = saved.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [saved.as_bytes(), &little, &big] {
        let document = Document::parse_json(&test_type("json.All"), bytes).unwrap();
        assert_eq!(document.view().to_json().unwrap(), r#"{"text":"é😁"}"#);
    }
}

#[cfg(feature = "serde")]
#[test]
fn serde_sees_the_same_mapping() {
    let document = all(r#"{"i32":-1,"i64":2,"f32":0.1,"colours":[1,7],"span":"1s","value":[null,true,{}]}"#);
    let expected = serde_json::json!({
        "i32": -1, "i64": "2", "f32": 0.1, "colours": ["RED", 7], "span": "1s", "value": [null, true, {}],
    });
    assert_eq!(serde_json::to_value(document.view()).unwrap(), expected);
    assert!(serde_json::to_value(binary(&ty("NodeDef"), "0801").view()).is_err());
}

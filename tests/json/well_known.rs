use tfreflect::ErrorKind;

use super::{all, binary, canonical, refusal, test_type};
use crate::support::hex;

#[test]
fn canonical_forms_come_back_unchanged() {
    for member in [
        r#""when":"0001-01-01T00:00:00Z""#,
        r#""when":"9999-12-31T23:59:59.999999999Z""#,
        r#""when":"1969-12-31T23:59:59.000010Z""#,
        r#""span":"-315576000000.999999999s""#,
        r#""span":"-0.500s""#,
        r#""mask":"fooBar.baz,a1""#,
        r#""mask":"""#,
        r#""object":{"a":[1.5,"x",null,{"b":false}],"c":{}}"#,
        r#""value":null"#,
        r#""boxed":"0""#,
        r#""empty":{}"#,
        r#""any":{}"#,
        r#""any":{"@type":"x/json.All","i32":1}"#,
        r#""any":{"@type":"x/google.protobuf.Empty"}"#,
        r#""any":{"@type":"x/google.protobuf.Any","value":{"@type":"x/google.protobuf.Duration","value":"1s"}}"#,
    ] {
        let json = format!("{{{member}}}");
        assert_eq!(canonical(&json), json);
    }
}

#[test]
fn times_have_the_right_seconds() {
    // 2000-02-29T00:00:00Z is 951,782,400.
    assert_eq!(hex(&all(r#"{"when":"2000-02-28T16:00:00-08:00"}"#).view().encode()), "b20106088098ecc503");
    assert_eq!(canonical(r#"{"when":"1970-01-01T01:30:00.1+01:30"}"#), r#"{"when":"1970-01-01T00:00:00.100Z"}"#);
}

#[test]
fn the_type_of_an_any_may_come_last() {
    assert_eq!(
        canonical(r#"{"any":{"child":{"i32":1},"@type":"x/json.All"}}"#),
        r#"{"any":{"@type":"x/json.All","child":{"i32":1}}}"#
    );
}

#[test]
fn malformed_forms_are_refused() {
    for member in [
        r#""when":"0000-12-31T23:59:59Z""#,
        r#""when":"2001-02-29T00:00:00Z""#,
        r#""when":"2001-01-01t00:00:00Z""#,
        r#""when":"2001-01-01T00:00:00""#,
        r#""when":"2001-01-01T00:00:60Z""#,
        r#""when":"ééééé""#,
        r#""span":"315576000001s""#,
        r#""span":"1""#,
        r#""span":"1.0000000001s""#,
        r#""mask":"foo_bar""#,
        r#""any":{"i32":1}"#,
        r#""any":{"@type":"json.All"}"#,
        r#""any":{"@type":"x/google.protobuf.Duration","seconds":1}"#,
        r#""any":{"@type":"x/json.All","@value":"","i32":1}"#,
    ] {
        assert!(refusal(&format!("{{{member}}}")).line_column().is_some(), "{member}");
    }
}

#[test]
fn values_with_no_form_are_errors_that_say_where() {
    for (wire, field) in [
        ("b20107088083d1ffaf07", "when"),
        ("ba010d080110ffffffffffffffffff01", "span"),
        ("c201050a03615f31", "mask"),
        ("d2010911000000000000f07f", "value"),
    ] {
        let error = binary(&test_type("json.All"), wire).view().to_json().unwrap_err();
        assert_eq!((error.kind(), error.location().as_str()), (ErrorKind::Unsupported, field));
    }
}

#[test]
fn the_bytes_in_an_any_are_canonical() {
    let plain = all(r#"{"any":{"@type":"x/json.All","i32":1,"flag":true}}"#);
    assert_eq!(all(r#"{"any":{"@type":"x/json.All","flag":true,"u32":0,"i32":1}}"#).view(), plain.view());
}

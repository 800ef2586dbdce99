//! Options, remarks, `Display` and `Debug`.

use std::io;

use tfreflect::text::PrintOptions;
use tfreflect::{Document, ErrorKind, RemarkKind};

use super::{SAMPLE, decode, parse};

fn print(options: PrintOptions, document: &Document) -> (String, Vec<String>) {
    let mut out = Vec::new();
    let remarks = options.write(document.view(), &mut out).unwrap();
    assert!(remarks.iter().all(|remark| remark.kind() == RemarkKind::Lost));
    (String::from_utf8(out).unwrap(), remarks.iter().map(ToString::to_string).collect())
}

#[test]
fn a_single_line_has_single_spaces() {
    let text = r#"child { child { } tight: 1 tight: 2 } loose: 3 loose: 4 by_number { key: 0 value: "" }"#;
    let document = Document::parse_text(&SAMPLE, text).unwrap();
    assert_eq!(print(PrintOptions::new().with_single_line(true), &document), (text.to_owned(), vec![]));
}

#[test]
fn an_any_is_expanded_only_on_request_and_where_it_can_be() {
    let options = PrintOptions::new().with_single_line(true);
    let expanded = "any { [example.org/a/text.Sample] { i32: 1 } }";
    let document = Document::parse_text(&SAMPLE, expanded).unwrap();
    assert_eq!(print(options, &document).0, r#"any { type_url: "example.org/a/text.Sample" value: "\010\001" }"#);
    assert_eq!(print(options.with_expand_any(true), &document).0, expanded);
    for (url, value) in [("a/text.None", r"\010\001"), ("a/text.Sample", r"\010"), (r"]\n/text.Sample", r"\010\001")] {
        let plain = format!(r#"any {{ type_url: "{url}" value: "{value}" }}"#);
        assert_eq!(print(options.with_expand_any(true), &Document::parse_text(&SAMPLE, &plain).unwrap()).0, plain);
    }
}

#[test]
fn unknown_fields_are_printed_and_reported() {
    let (text, remarks) = print(PrintOptions::new(), &decode("GraphDef", "0a00 0a05 28030a0161 0a02 2804"));
    assert_eq!(text, "node {\n}\nnode {\n  name: \"a\"\n  5: 3\n}\nnode {\n  5: 4\n}\n");
    let remark = "unknown field 5 of tensorflow.NodeDef is printed by number, which will not parse back";
    assert_eq!(remarks, [format!("{remark} (2 times, first at node[1])")]);
}

#[test]
fn only_a_nan_that_will_not_read_back_is_reported() {
    let node = |floats: &str| parse("NodeDef", format!("attr {{ key: 'a' value {{ list {{ f: [{floats}] }} }} }}"));
    assert!(print(PrintOptions::new(), &node("1, nan")).1.is_empty());
    let remark = r#"a NaN is printed as `nan`, without its sign and payload (at attr["a"].list.f[1])"#;
    assert_eq!(print(PrintOptions::new(), &node("1, -nan")).1, [remark]);
    assert_eq!(print(PrintOptions::new(), &decode("HistogramProto", "09 010000000000f87f")).1.len(), 1);
}

#[test]
fn values_display_on_one_line_and_debug_names_the_type() {
    let node = parse("NodeDef", r#"name: "é\033'" input: ["a", "b"] attr { key: "T" value { type: DT_HALF } }"#);
    let shown: Vec<String> = node.view().fields().map(|(_, value)| value.to_string()).collect();
    assert_eq!(shown, [r#""é\033'""#, r#"["a", "b"]"#, r#"[{ key: "T" value { type: DT_HALF } }]"#]);
    assert_eq!(format!("{:?}", node.view().fields().nth(1).unwrap().1), r#"repeated string ["a", "b"]"#);
    assert_eq!(format!("{:?}", parse("AttrValue", "")), "tensorflow.AttrValue { }");
    assert_eq!(format!("{:?}", parse("AttrValue", "i: 3").view()), "tensorflow.AttrValue { i: 3 }");
    assert_eq!(format!("{:>4}", tfreflect::Value::I32(-3)), "  -3");
}

#[test]
fn output_streams_and_a_failed_write_is_an_error() {
    struct Closing(usize);
    impl io::Write for Closing {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            assert!(bytes.len() <= 1 << 16);
            self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::BrokenPipe)?;
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let graph = decode("GraphDef", &"0a00".repeat(30_000));
    let size = 30_000 * "node {\n}\n".len();
    assert!(PrintOptions::new().write(graph.view(), Closing(size)).is_ok());
    for room in [0, size / 2, size - 1] {
        let error = PrintOptions::new().write(graph.view(), Closing(room)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Io(io::ErrorKind::BrokenPipe));
    }
}

//! Text as editors, shells and TensorFlow's own tools save it.

use tfreflect::Document;

use super::parse;
use crate::support::{hex, ty};

const CLEAN: &str = "# A node.\nname: \"é😀\"\nop: \"Add\"\n";
const BINARY: &str = "0a06c3a9f09f98801203416464";

#[test]
fn encodings_and_line_ends_read_like_the_clean_file() {
    let marked = format!("\u{feff}{CLEAN}");
    let mut forms =
        vec![marked.clone().into_bytes(), CLEAN.replace('\n', "\r\n").into(), CLEAN.replace('\n', "\r").into()];
    for text in [CLEAN, &marked] {
        forms.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
        forms.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
    }
    forms.push([b"# caf\xe9\n", CLEAN.as_bytes()].concat());
    for form in forms {
        assert_eq!(hex(&parse("NodeDef", &form).view().encode()), BINARY, "{form:?}");
    }
}

#[test]
fn broken_utf16_and_binary_are_refused() {
    for (bytes, offset) in
        [(&b"\xff\xfea\0\0\xd8a\0"[..], Some(4)), (b"\xff\xfea\0b", Some(4)), (b"\n\0\n\0\n\0", None)]
    {
        assert_eq!(Document::parse_text(&ty("GraphDef"), bytes).unwrap_err().offset(), offset);
    }
}

#[test]
fn tensorflows_multi_line_strings_are_read() {
    let block =
        "summary: <<END\nSays \"hi\" \\n # all of it\n\n  END is indented.\nEND\ndescription:<<X\nX\narg_order: 'a'\n";
    let quoted = r#"summary: 'Says "hi" \\n # all of it\n\n  END is indented.' arg_order: 'a'"#;
    assert_eq!(parse("ApiDef", block), parse("ApiDef", quoted));
    assert_eq!(parse("ApiDef", block.replace('\n', "\r\n")), parse("ApiDef", quoted));
    assert_eq!(parse("ApiDefs", "op { summary: <<END\na\nEND }"), parse("ApiDefs", "op { summary: 'a' }"));
}

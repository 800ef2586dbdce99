//! The limits, on a small stack.

use tfreflect::text::{ParseOptions, PrintOptions};
use tfreflect::{Document, ErrorKind, Limit, Limits};

use super::SAMPLE;
use crate::support::{ty, varint};

const TOO_DEEP: ErrorKind = ErrorKind::Limit(Limit::Depth);

fn on_stack(bytes: usize, test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(bytes).spawn(test).unwrap().join().unwrap();
}

fn nest(opener: &str, times: usize) -> String {
    opener.repeat(times) + &"}".repeat(times * opener.matches('{').count())
}

/// `heads` gives what precedes each level's length, from the inside out.
fn nest_binary<'a>(heads: impl Iterator<Item = &'a [u8]>) -> Vec<u8> {
    let mut reversed = Vec::new();
    for head in heads {
        let mut prefix = head.to_vec();
        prefix.extend(varint(reversed.len() as u64));
        reversed.extend(prefix.iter().rev());
    }
    reversed.into_iter().rev().collect()
}

#[test]
fn a_hundred_levels_are_read_and_printed_and_no_more() {
    on_stack(2 << 20, || {
        let any = "any { [a/text.Sample] {";
        for (opener, times) in [("child {", 100), ("by_name { value {", 50), (any, 50), ("retired {", 100)] {
            let deepest = Document::parse_text(&SAMPLE, nest(opener, times)).unwrap();
            let mut text = Vec::new();
            let _ = PrintOptions::new().with_expand_any(true).write(deepest.view(), &mut text).unwrap();
            assert_eq!(Document::parse_text(&SAMPLE, text).unwrap(), deepest);
            for text in [format!("child {{ {} }}", nest(opener, times)), nest(opener, 20_000)] {
                assert_eq!(Document::parse_text(&SAMPLE, text).unwrap_err().kind(), TOO_DEEP, "{opener}");
            }
        }
    });
}

#[test]
fn deep_attributes_and_skipped_fields_are_refused_by_name() {
    on_stack(2 << 20, || {
        for text in [nest("func{attr{value{", 1400), nest("future:[{", 100_000)] {
            let error = ParseOptions::new().with_lenient(true).parse(&ty("AttrValue"), text).unwrap_err();
            assert_eq!(error.kind(), TOO_DEEP);
            assert!(error.to_string().contains("depth limit of 100; raise it with --max-depth"), "{error}");
        }
    });
}

#[test]
fn a_raised_limit_needs_only_the_documented_stack() {
    on_stack(2000 * (16 << 10), || {
        let ty = SAMPLE.schema().with_limits(Limits::new().with_max_depth(2000)).message("Sample").unwrap();
        assert_eq!(Document::parse_text(&ty, nest("children {", 2000)).unwrap().to_string().lines().count(), 4000);
    });
}

#[test]
fn deep_unknown_fields_print_as_bytes_past_ten_levels() {
    on_stack(2 << 20, || {
        let binary = nest_binary(std::iter::repeat_n(&b"\x7a"[..], 100_000));
        let text = Document::parse(&ty("NodeDef"), binary).unwrap().to_string();
        assert_eq!(text.lines().count(), 21);
        assert!(text.lines().nth(10).unwrap().trim_start().starts_with("15: \"z"));
    });
}

#[test]
fn expanding_any_in_any_stops_at_the_limit() {
    on_stack(2 << 20, || {
        let binary = nest_binary(std::iter::repeat_n(&b"\x0a\x15a/google.protobuf.Any\x12"[..], 20_000));
        let any = Document::parse(&ty("google.protobuf.Any"), binary).unwrap();
        assert_eq!(any.to_string().lines().count(), 2);
        let error = PrintOptions::new().with_expand_any(true).write(any.view(), std::io::sink()).unwrap_err();
        assert_eq!(error.kind(), TOO_DEEP);
    });
}

#[test]
fn the_size_limit_counts_the_binary() {
    let ty = SAMPLE.schema().with_limits(Limits::new().with_max_size(5)).message("Sample").unwrap();
    assert!(Document::parse_text(&ty, "s: 'abc'   # five bytes").is_ok());
    assert_eq!(Document::parse_text(&ty, "s: 'abcd'").unwrap_err().kind(), ErrorKind::Limit(Limit::Size));
}

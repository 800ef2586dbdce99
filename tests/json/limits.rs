//! Tests run on threads with the default stack of 2 MiB.

use std::io;

use tfreflect::json::{ParseOptions, PrintOptions};
use tfreflect::{Document, ErrorKind, Limit, Limits};

use super::{all, canonical, refusal, test_type};
use crate::support::varint;

const TOO_DEEP: ErrorKind = ErrorKind::Limit(Limit::Depth);

fn nested(opening: &str, core: &str, closing: &str, times: usize) -> String {
    [&opening.repeat(times), core, &closing.repeat(times)].concat()
}

#[test]
fn messages_nest_as_deep_as_in_binary() {
    for depth in [90, 100] {
        let json = nested(r#"{"child":"#, "{}", "}", depth);
        assert_eq!(canonical(&json), json);
    }
    assert_eq!(refusal(&nested(r#"{"child":"#, "{}", "}", 101)).kind(), TOO_DEEP);
    assert_eq!(refusal(&nested(r#"{"child":"#, r#"{"byFlag":{"true":""}}"#, "}", 100)).kind(), TOO_DEEP);
    assert_eq!(refusal(&format!(r#"{{"value":{}}}"#, nested("[", "", "]", 100_000))).kind(), TOO_DEEP);
}

#[test]
fn the_limit_can_be_raised() {
    let deeper = test_type("All").schema().with_limits(Limits::new().with_max_depth(110));
    assert!(Document::parse_json(&deeper.message("All").unwrap(), nested(r#"{"child":"#, "{}", "}", 110)).is_ok());
}

#[test]
fn any_in_any_stops_at_the_limit_both_ways() {
    let any = test_type("google.protobuf.Any");
    let json = |times| nested(r#"{"@type":"x/google.protobuf.Any","value":"#, "{}", "}", times);
    assert_eq!(Document::parse_json(&any, json(100)).unwrap().view().to_json().unwrap(), json(100));
    assert_eq!(Document::parse_json(&any, json(1000)).map(drop).unwrap_err().kind(), TOO_DEEP);

    // Built from the inside out, so backwards.
    let mut wire = Vec::new();
    for _ in 0..20_000 {
        let mut head = b"\x0a\x15x/google.protobuf.Any\x12".to_vec();
        head.extend(varint(wire.len() as u64));
        wire.extend(head.iter().rev());
    }
    wire.reverse();
    assert_eq!(Document::parse(&any, wire).unwrap().view().to_json().unwrap_err().kind(), TOO_DEEP);
}

#[test]
fn a_skipped_value_is_held_to_the_depth_limit() {
    let skip = |levels| {
        let json = format!(r#"{{"new":{}}}"#, nested("[", "", "]", levels));
        ParseOptions::new().with_lenient(true).parse(&crate::support::ty("NodeDef"), json)
    };
    assert_eq!(skip(200).unwrap().1.iter().count(), 1);
    assert_eq!(skip(100_000).unwrap_err().kind(), TOO_DEEP);
}

#[test]
fn output_is_streamed_and_a_failing_writer_is_heard() {
    struct Sizes(Vec<usize>);
    impl io::Write for Sizes {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.push(bytes.len());
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let document = all(&format!(r#"{{"data":"{}","colours":[{}1]}}"#, "AAAA".repeat(100_000), "1,".repeat(30_000)));
    let mut sizes = Sizes(Vec::new());
    let _ = PrintOptions::new().write(document.view(), &mut sizes).unwrap();
    assert!(sizes.0.iter().all(|&size| size < 140_000) && sizes.0.iter().sum::<usize>() > 700_000);
    let full = PrintOptions::new().write(document.view(), &mut [0; 10][..]).unwrap_err();
    assert_eq!(full.kind(), ErrorKind::Io(io::ErrorKind::WriteZero));
}

//! Only what is touched is opened, and nothing shows it. The large cases would take minutes if they were quadratic.

use tfreflect::bytes::Bytes;
use tfreflect::tasks::Script;
use tfreflect::{Document, ErrorKind, FieldPath, Limit, Limits, List, Map, Message, Result, Schema, Text, Value};

use super::{document, message};
use crate::support::{delimited, ty, unhex, varint};

#[test]
fn a_long_list_of_tiny_messages_survives_encoding_and_decoding() -> Result<()> {
    let binary = unhex("0a05 1a03 0a01 01").repeat(200_000);
    let list = Message::decode(&ty("FeatureList"), binary.clone())?;
    assert_eq!(list.encode(), binary);
    assert_eq!(list.try_as_dynamic().unwrap_err().kind(), ErrorKind::Limit(Limit::Expansion));
    Ok(())
}

#[test]
fn merging_costs_what_is_merged_in() -> Result<()> {
    let part = message("GraphDef", "node { name: 'n' } library { function {} }");
    let mut graph = Message::new(&ty("GraphDef"));
    for _ in 0..30_000 {
        graph.merge(part.view())?;
    }
    assert_eq!(graph.view(), Document::parse(&ty("GraphDef"), part.encode().repeat(30_000))?.view());
    Ok(())
}

#[test]
fn large_maps_and_packed_lists_are_looked_up_directly() -> Result<()> {
    const COUNT: u64 = 40_000;
    let entry = |n: u64| {
        let value = delimited(3, &delimited(1, &varint(n % COUNT * 300)));
        delimited(1, &[delimited(1, (n % COUNT).to_string().as_bytes()), delimited(2, &value)].concat())
    };
    // Out of order, and the first key comes twice.
    let stale = delimited(1, &delimited(1, b"7"));
    let features = Document::parse(&ty("Features"), [stale, (0..COUNT).rev().flat_map(entry).collect()].concat())?;
    let run: Vec<u8> = (0..COUNT).flat_map(|n| varint(n * 300)).collect();
    let numbers = Document::parse(&ty("Int64List"), delimited(1, &run))?;
    let messages = [features.view().to_message()?, numbers.view().to_message()?];
    for [features, numbers] in [[features.view(), numbers.view()], [messages[0].view(), messages[1].view()]] {
        for n in 0..COUNT {
            let map: Map = features.get("feature")?;
            assert_eq!(map.len() as u64, COUNT);
            assert_eq!(map.get(&n.to_string()).unwrap().get::<u64>("int64_list.value[0]")?, n * 300);
            let list: List = numbers.get("value")?;
            assert_eq!(list.len() as u64, COUNT);
            assert_eq!(list.get(n as usize), Some(Value::I64(n as i64 * 300)));
            assert_eq!(list.iter().skip(n as usize).take(2).count() as u64, (COUNT - n).min(2));
        }
        assert_eq!(features.get::<Map>("feature")?.get("missing"), None);
        assert_eq!(numbers.vec::<u64>("value[39998:]")?, [39998 * 300, 39999 * 300]);
        assert!(numbers.vec::<u64>("value[50000:]")?.is_empty());
    }
    Ok(())
}

#[test]
fn a_long_script_costs_its_steps() -> Result<()> {
    let script = (0..10_000).fold(Script::new(), |script, n| script.set(format!("@f{n}={n}")));
    let mut example = Document::new(&ty("Example"));
    assert_eq!(script.clear("@f7").apply(&mut example)?.changes(), 10_001);
    assert_eq!(example.get::<Map>("features.feature")?.len(), 9_999);
    assert_eq!(example.vec::<i64>("@f9999")?, [9999]);
    Ok(())
}

#[test]
fn a_long_script_also_edits_what_only_a_document_holds() -> Result<()> {
    let script = (0..20).fold(Script::new(), |script, n| script.push(format!("fixeds={n}")));
    let mut old = Document::new(&super::old());
    assert_eq!(script.clone().set(r#"text="\xff""#).apply(&mut old)?.changes(), 21);
    assert_eq!(script.apply(&mut old)?.changes(), 20);
    assert_eq!(old.get::<&[u8]>("text")?, b"\xff");
    assert_eq!(old.vec::<i32>("fixeds")?.len(), 40);
    Ok(())
}

#[test]
fn searches_nested_in_conditions_judge_each_message_once() -> Result<()> {
    let nested = |depth: usize| (0..depth).fold("s == 'end'".to_owned(), |inner, _| format!("..args[{inner}]"));
    let chain = |end: &str| document("FullTypeDef", &format!("{}s: '{end}'{}", "args {".repeat(90), "}".repeat(90)));
    let path = FieldPath::parse(&nested(12))?;
    assert_eq!(path.select(chain("other").view())?.len(), 0);
    // Those with at least 11 levels below them.
    assert_eq!(path.select(chain("end").view())?.len(), 79);
    Ok(())
}

#[test]
fn editing_and_opening_everything_can_take_turns() -> Result<()> {
    let mut graph = Message::decode(&ty("GraphDef"), delimited(1, b"\x0a\x01n").repeat(10_000))?;
    for version in 1..10_000 {
        graph.set("version", version)?;
        assert_eq!(graph.as_dynamic().get_field_by_name("version").unwrap().as_i32(), Some(version));
    }
    graph.push("node", Text("name: 'last'"))?;
    assert_eq!(prost::Message::encode_to_vec(graph.as_dynamic()), graph.encode());
    Ok(())
}

#[test]
fn a_taken_message_shares_the_input_until_it_is_compacted() -> Result<()> {
    let input =
        Bytes::from(message("GraphDef", "node { name: 'a' } library { function { ret { key: 'y' } } }").encode());
    let mut graph = Message::decode(&ty("GraphDef"), input.clone())?;
    let mut library: Message = graph.take("library")?;
    assert_eq!(graph, message("GraphDef", "node { name: 'a' }"));
    drop(graph);
    assert!(!input.is_unique());
    library.compact()?;
    assert!(input.is_unique());
    assert_eq!(library, message("FunctionDefLibrary", "function { ret { key: 'y' } }"));
    Ok(())
}

#[test]
fn an_encoding_past_the_size_limit_is_refused_by_the_checked_forms() -> Result<()> {
    let ty = Schema::tensorflow().with_limits(Limits::new().with_max_size(20)).message("NodeDef")?;
    let mut node = Message::new(&ty);
    node.push("input", "0123456789")?;
    assert_eq!(node.try_encode()?.len(), 12);
    node.push("input", "0123456789")?;
    let too_large = ErrorKind::Limit(Limit::Size);
    assert_eq!(node.try_encode().unwrap_err().kind(), too_large);
    let mut buffer = Vec::new();
    assert_eq!(node.encode_to(&mut buffer).unwrap_err().kind(), too_large);
    assert!(buffer.is_empty());
    assert_eq!(node.encoded_len(), 24);
    Ok(())
}

#[test]
fn a_part_that_encodes_past_a_limit_can_still_be_read() -> Result<()> {
    let under = |limits: Limits, name: &str| Schema::tensorflow().with_limits(limits).message(name);
    let mut attr = Message::new(&under(Limits::new().with_max_size(8), "AttrValue")?);
    attr.set("i", -1)?;
    assert_eq!(attr.get::<i64>("i")?, -1);

    let mut node = Message::decode(&under(Limits::new().with_max_depth(1), "NodeDef")?, unhex("2a03 0a01 61"))?;
    node.as_cursor().keep(["attr"])?;
    assert_eq!(node.get::<&str>("attr[*].key")?, "a");
    Ok(())
}

#[test]
fn a_default_that_is_set_leaves_no_trace_in_the_dynamic_message() -> Result<()> {
    let mut node = message("NodeDef", "name: 'a' input: 'b'");
    node.as_dynamic();
    node.set("name", "")?;
    node.set("input", [""; 0])?;
    assert_eq!(node.as_dynamic(), message("NodeDef", "").as_dynamic());
    Ok(())
}

#[test]
fn a_large_element_keeps_its_bytes_when_the_next_is_pushed() -> Result<()> {
    let content = Bytes::from(vec![7; 20 << 20]);
    let mut list = Message::new(&ty("AttrValue.ListValue"));
    let mut tensors = list.list_mut("tensor")?;
    tensors.push_message()?.set("tensor_content", &content)?;
    for _ in 0..10_000 {
        tensors.push_message()?;
        tensors.truncate(1);
    }
    assert_eq!(list.get::<Bytes>("tensor[0].tensor_content")?.as_ptr(), content.as_ptr());
    Ok(())
}

//! A walk through `FunctionDefLibrary` as a user of proto-lens would take it. TensorFlow wrote the expected bytes.

use std::collections::BTreeMap;

use tfreflect::{Document, Map, Message, Result, Text, Value, View};

use super::fixture_bytes;
use crate::support::{hex, ty};

fn library() -> Result<Message> {
    let mut arg_attrs = Message::new(&ty("FunctionDef.ArgAttrs"));
    arg_attrs.push("attr", ("_user_specified_name", Text("s: 'x'")))?;

    let mut done = Message::new(&ty("FunctionDef.ControlRetEntry"));
    done.set("key", "done")?;
    done.set("value", "mul")?;

    let mut function = Message::new(&ty("FunctionDef"));
    let signature = "name: 'square' input_arg { name: 'x' type: DT_FLOAT } output_arg { name: 'y' type: DT_FLOAT }";
    function.set("signature", Text(signature))?;
    function.push("nodeDef", Text("name: 'mul' op: 'Mul'"))?;
    function.set("nodeDef[0].input", ["x", "x"])?;
    function.set(r#"nodeDef[0].attr["T"].type"#, "DT_FLOAT")?;
    function.set("ret", BTreeMap::from([("y", "mul:z:0")]))?;
    function.push("controlRet", done)?;
    function.set(r#"attr["_noinline"].b"#, true)?;
    function.set("argAttr[0]", arg_attrs)?;
    function.set("resourceArgUniqueId[0]", 0)?;

    let mut gradient = Message::new(&ty("GradientDef"));
    gradient.set("functionName", "square")?;
    gradient.set("gradientFunc", "square_grad")?;

    let mut library = Message::new(&ty("FunctionDefLibrary"));
    library.set("function", [function])?;
    library.push("gradient", gradient)?;
    Ok(library)
}

#[test]
fn builds_what_tensorflow_writes() -> Result<()> {
    assert_eq!(hex(&library()?.encode()), hex(&fixture_bytes("function_library.pb")));
    Ok(())
}

#[test]
fn reads_what_tensorflow_writes_through_both_forms() -> Result<()> {
    let document = Document::parse(&ty("FunctionDefLibrary"), fixture_bytes("function_library.pb"))?;
    let message = document.view().to_message()?;
    for library in [document.view(), message.view()] {
        let function: View = library.get("function[0]")?;
        assert_eq!(function.get::<&str>("signature.name")?, "square");
        assert_eq!(function.vec::<&str>("nodeDef[*].input")?, ["x", "x"]);
        assert_eq!(function.vec::<(&str, &str)>("controlRet")?, [("done", "mul")]);
        assert_eq!(function.vec::<(u32, u32)>("resourceArgUniqueId")?, [(0, 0)]);
        assert_eq!(function.get::<&[u8]>(r#"argAttr[0].attr["_user_specified_name"].s"#)?, b"x");
        assert_eq!(library.get::<&str>("gradient[0].functionName")?, "square");
        assert_eq!(library.get::<&str>("gradient[0].gradientFunc")?, "square_grad");

        let ret: Map = function.get("ret")?;
        assert_eq!((ret.len(), ret.get("y"), ret.get("z")), (1, Some(Value::String("mul:z:0")), None));
        let entry = ret.entries().next().unwrap();
        assert_eq!((entry.get::<&str>("key")?, entry.get::<&str>("value")?), ("y", "mul:z:0"));
    }
    Ok(())
}

#[test]
fn a_oneof_has_one_case() -> Result<()> {
    let mut attr: Message = library()?.get(r#"function[0].attr["_noinline"]"#)?;
    assert_eq!(attr.oneof("value")?.map(|(field, value)| (field.name(), value)), Some(("b", Value::Bool(true))));
    attr.set("i", 0)?;
    assert_eq!((attr.maybe::<bool>("b")?, attr.maybe::<i64>("i")?), (None, Some(0)));
    assert_eq!(hex(&attr.encode()), "1800");
    attr.clear("value")?;
    assert!(attr.oneof("value")?.is_none());
    Ok(())
}

#[test]
fn any_packs_unpacks_and_prints_both_ways() -> Result<()> {
    let gradient: Message = library()?.get("gradient[0]")?;
    let any = Message::pack(gradient.view())?;
    assert_eq!(any.get::<&str>("type_url")?, "type.googleapis.com/tensorflow.GradientDef");
    assert_eq!(any.view().unpack()?, gradient.view());

    let mut expanded = Vec::new();
    let _ = tfreflect::text::PrintOptions::new().with_expand_any(true).write(any.view(), &mut expanded)?;
    assert!(expanded.starts_with(b"[type.googleapis.com/tensorflow.GradientDef] {\n  function_name: \"square\"\n"));
    assert_eq!(Message::parse_text(&any.message_type(), expanded)?, any);
    assert_eq!(Message::parse_text(&any.message_type(), any.to_string())?, any);
    Ok(())
}

#[test]
fn decoding_is_eager() {
    let mut bytes = fixture_bytes("function_library.pb");
    let at = bytes.windows(7).position(|window| window == b"mul:z:0").unwrap();
    bytes[at] = 0xff;
    let error = Message::decode(&ty("FunctionDefLibrary"), bytes).unwrap_err();
    assert_eq!((error.location().as_str(), error.offset()), (r#"function[0].ret["y"]"#, Some(at as u64)));
}

#[test]
fn random_libraries_follow_their_seed() -> Result<()> {
    let ty = ty("FunctionDefLibrary");
    assert_eq!(Message::random(&ty, 7)?, Message::random(&ty, 7)?);
    let mut all = (0..20).map(|seed| Ok(Message::random(&ty, seed)?.encode())).collect::<Result<Vec<_>>>()?;
    all.sort();
    all.dedup();
    assert!(all.len() > 12);
    Ok(())
}

//! Walks that prune, stop, fail and change.

use tfreflect::{Error, ErrorKind, Flow, MatchMut, Result, Value};

use super::{document, message};

const NODE: &str =
    "name: 'a' input: ['x', 'y', 'z'] attr { key: 'T' value { i: 1 } } attr { key: 'U' value { s: 'x' } }";

#[test]
fn a_walk_with_keys_prunes_stops_and_fails() {
    let node = document("NodeDef", NODE);
    let mut places = Vec::new();
    let walked = node.view().try_walk_with_keys(|found| {
        places.push(found.location().to_string());
        assert_eq!(node.get::<Value>(found.location())?, found.value());
        Ok::<_, Error>(if found.value() == Value::String("T") { Flow::Prune } else { Flow::Continue })
    });
    walked.unwrap();
    assert_eq!(places[5..], [r#"attr[key == "T"].key"#, r#"attr[key == "U"].key"#, r#"attr["U"]"#, r#"attr["U"].s"#]);

    for ending in [Ok(Flow::Stop), Err("failed")] {
        let mut visits = 0;
        let outcome = node.view().try_walk(|found| {
            visits += 1;
            if found.value() == Value::String("y") { ending } else { Ok(Flow::Continue) }
        });
        assert_eq!(outcome, ending.map(drop));
        assert_eq!(visits, 4);
    }
}

#[test]
fn a_walk_changes_and_removes_alike_in_both_forms() -> Result<()> {
    fn visit(found: &mut MatchMut<'_>) -> Result<Flow> {
        match found.location().as_str() {
            "input[0]" | "input[2]" | r#"attr["T"]"# => found.clear()?,
            "input[1]" | r#"attr["U"].s"# => found.set("new")?,
            _ => {}
        }
        Ok(Flow::Continue)
    }
    let mut node = message("NodeDef", NODE);
    let mut parsed = document("NodeDef", NODE);
    assert_eq!(node.walk_mut(visit)?, 5);
    assert_eq!(parsed.walk_mut(visit)?, 5);
    assert_eq!(node, message("NodeDef", "name: 'a' input: 'new' attr { key: 'U' value { s: 'new' } }"));
    assert_eq!(parsed.view(), node.view());
    Ok(())
}

#[test]
fn a_walk_that_stops_keeps_its_changes_and_one_that_fails_makes_none() -> Result<()> {
    let mut node = message("NodeDef", NODE);
    let failed = node.walk_mut(|found| {
        if !matches!(found.value(), Value::Message(_)) {
            found.set("text")?;
        }
        Ok(Flow::Continue)
    });
    let error = failed.unwrap_err();
    assert_eq!((error.kind(), error.location().as_str()), (ErrorKind::Mismatch, r#"attr["T"].i"#));
    assert_eq!(node, message("NodeDef", NODE));

    node.walk_mut(|found| match found.value() {
        Value::String(_) => found.set("first").map(|()| Flow::Stop),
        _ => Ok(Flow::Continue),
    })?;
    assert_eq!(node, message("NodeDef", &NODE.replace("'a'", "'first'")));
    Ok(())
}

//! Seeded properties over random messages.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use tfreflect::{Document, ErrorKind, FieldPath, Kind, Match, Message, MessageType, Result, Schema, Value, diff};

use crate::support::ty;

fn rich_types() -> impl Iterator<Item = MessageType> {
    let names = [
        "GraphDef",
        "FunctionDef",
        "AttrValue",
        "TensorProto",
        "SequenceExample",
        "Event",
        "MetaGraphDef",
        "ConfigProto",
    ];
    names.into_iter().map(ty).chain([super::old()])
}

fn samples(seeds: u64) -> impl Iterator<Item = Message> {
    rich_types().flat_map(move |ty| (0..seeds).map(move |seed| Message::random(&ty, seed).unwrap()))
}

#[test]
fn every_type_survives_every_format_through_both_forms() -> Result<()> {
    let types: Vec<_> = Schema::tensorflow().messages().collect();
    assert_eq!(types.iter().filter(|ty| !ty.file_name().starts_with("google/protobuf/")).count(), 1506);
    let mut bytes_seen = 0;
    for (ty, seed) in
        types.iter().chain([&super::old()]).zip(0..).flat_map(|(ty, n)| (0..3).map(move |i| (ty, 3 * n + i)))
    {
        let message = Message::random(ty, seed)?;
        let bytes = message.encode();
        let document = Document::parse(ty, bytes.clone())?;
        assert_eq!(document.view(), message.view());
        assert_eq!(document.view().encode(), bytes);
        assert_eq!(Message::decode(ty, bytes.clone())?, message);
        assert_eq!(document.to_string(), message.to_string());
        assert_eq!(Document::parse_text(ty, document.to_string())?, document);
        assert_eq!(Message::parse_text(ty, message.to_string())?, message);
        assert_eq!(document.view().to_json()?, message.view().to_json()?);
        assert_eq!(Document::parse_json(ty, document.view().to_json()?)?, document);
        bytes_seen += bytes.len();
    }
    assert!(bytes_seen > 200_000, "the random messages have become too small to show much");
    Ok(())
}

#[test]
fn parsing_a_concatenation_is_merging() -> Result<()> {
    for ty in rich_types() {
        for seed in 0..40 {
            let (first, second) = (Message::random(&ty, seed)?, Message::random(&ty, seed + 1000)?);
            // prost-reflect's own merge is the outside opinion.
            let mut expected = first.as_dynamic().clone();
            prost::Message::merge(&mut expected, &second.encode()[..]).unwrap();
            let expected = Message::from_dynamic(&ty, &expected)?;
            assert_eq!(Document::parse(&ty, [first.encode(), second.encode()].concat())?.view(), expected.view());
            let mut merged = first;
            merged.merge(second.view())?;
            assert_eq!(merged, expected);
        }
    }
    Ok(())
}

#[test]
fn order_is_total_and_agrees_with_hashing_and_encoding() -> Result<()> {
    let mut messages: Vec<Message> = samples(12).collect();
    messages.sort();
    let (hasher, bytes) = (RandomState::new(), messages.iter().map(Message::encode).collect::<Vec<_>>());
    for (i, a) in messages.iter().enumerate() {
        assert_eq!(hasher.hash_one(a), hasher.hash_one(a.view().to_document()?));
        for (j, b) in messages.iter().enumerate().skip(i) {
            assert!(a <= b && a.cmp(b) == b.cmp(a).reverse());
            assert_eq!(a == b, a.message_type() == b.message_type() && bytes[i] == bytes[j]);
            assert_eq!(a == b, hasher.hash_one(a) == hasher.hash_one(b));
        }
    }
    Ok(())
}

#[test]
fn mutated_input_is_refused_or_stable() {
    let mut rng = fastrand::Rng::with_seed(3);
    let mut accepted = 0;
    for message in samples(30).filter(|message| !message.view().is_empty()) {
        for _ in 0..20 {
            let mut bytes = message.encode();
            let at = rng.usize(..bytes.len());
            bytes[at] = rng.u8(..);
            let Ok(document) = Document::parse(&message.message_type(), bytes) else { continue };
            assert_eq!(document.view().to_document().unwrap(), document);
            match document.view().to_message() {
                Ok(copy) => assert_eq!(copy.view(), document.view()),
                Err(error) => assert_eq!(error.kind(), ErrorKind::Unsupported, "{error}"),
            }
            accepted += 1;
        }
    }
    assert!(accepted > 1000);
}

/// Another value for the same place, unless its type has only one. A new message is put into `spare`.
fn other<'v>(hit: &Match<'v>, spare: &'v mut Option<Message>) -> Option<Value<'v>> {
    Some(match hit.value() {
        Value::Bool(value) => Value::Bool(!value),
        Value::I32(value) => Value::I32(!value),
        Value::I64(value) => Value::I64(if value == 0 { 1 } else { 0 }),
        Value::U32(value) => Value::U32(!value),
        Value::U64(value) => Value::U64(!value),
        Value::F32(value) => Value::F32(-value),
        Value::F64(value) => Value::F64(-value),
        Value::String(text) => Value::String(if text.is_empty() { "new" } else { "" }),
        Value::Bytes(bytes) => Value::Bytes(if bytes.is_empty() { b"\xff" } else { b"" }),
        Value::Enum(old) => {
            let (_, number) = hit.field()?.enum_type()?.values().find(|new| new.1 != old.number())?;
            let field = hit.field()?;
            let holder = spare.insert(Message::new(&field.containing_type()));
            holder.set(field, number).or_else(|_| holder.push(field, number)).unwrap();
            *holder.vec(field).unwrap().first()?
        }
        Value::Message(old) => {
            let mut others = (0..20).map(|seed| Message::random(&old.message_type(), seed).unwrap());
            Value::Message(spare.insert(others.find(|new| new.view() != old)?).view())
        }
        value => panic!("a walk gave {value:?}"),
    })
}

#[test]
fn the_lens_laws_hold_at_every_location_in_both_forms() -> Result<()> {
    let mut places = 0;
    let mut kinds = HashSet::new();
    for original in samples(6) {
        let mut hits = Vec::new();
        original.view().walk(|hit| hits.push(hit.clone()));
        for hit in hits.iter().skip(1).step_by(3) {
            let path = FieldPath::parse(hit.location().as_str())?;
            let old = hit.value();
            let mut spare = None;
            let Some(new) = other(hit, &mut spare) else { continue };
            assert_ne!(new, old, "at {path}");
            kinds.insert(hit.field().map(|field| field.kind()));
            assert_eq!(path.select(original.view())?[0].location(), hit.location());
            let (mut message, mut document) = (original.clone(), original.view().to_document()?);

            message.set(&path, old)?;
            document.set(&path, old)?;
            assert_eq!((&message, document.view()), (&original, original.view()), "setting what is there, at {path}");

            message.set(&path, new)?;
            document.set(&path, new)?;
            assert_eq!(
                (message.get::<Value>(&path)?, document.view()),
                (new, message.view()),
                "getting what was set, at {path}"
            );
            let differences = diff::CompareOptions::new().compare(original.view(), message.view())?;
            assert!(!differences.is_empty(), "at {path}");

            message.set(&path, old)?;
            document.set(&path, old)?;
            assert_eq!((&message, document.view()), (&original, original.view()), "setting twice, at {path}");

            assert_eq!((message.clear(&path)?, document.clear(&path)?), (1, 1));
            assert!(document.view() == message.view() && message != original, "clearing {path}");
            places += 1;
        }
    }
    assert!(places > 500);
    for kind in [Kind::Double, Kind::Uint32, Kind::Uint64, Kind::Bytes, Kind::Enum, Kind::Message] {
        assert!(kinds.contains(&Some(kind)), "no {kind} was set");
    }
    Ok(())
}

//! Seeded: random messages, written in every way that the syntax allows, under random edits.

use fastrand::Rng;
use tfreflect::{Document, Field, Message, MessageType, Result, TextDocument, Value, View};

use super::SAMPLE;
use crate::support::{compile, ty};

fn types() -> Vec<MessageType> {
    let mut types = ["GraphDef", "FunctionDef", "ConfigProto", "Example", "MetaGraphDef"].map(ty).to_vec();
    types.extend([SAMPLE.clone(), SAMPLE.clone(), compile("core.proto").message("Old").unwrap()]);
    types
}

/// Writes a message as no tidy person would. Every comment is `#<N>`, with a number of its own.
struct Scribbler {
    rng: Rng,
    out: String,
    line_end: &'static str,
}

impl Scribbler {
    fn write(view: View<'_>, seed: u64) -> String {
        let line_end = ["\n", "\n", "\r\n"][seed as usize % 3];
        let mut scribbler = Scribbler { rng: Rng::with_seed(seed), out: String::new(), line_end };
        scribbler.fields(view);
        scribbler.out
    }

    fn pick(&mut self, choices: &[&str]) {
        self.out.push_str(choices[self.rng.usize(..choices.len())]);
    }

    /// Blanks, line ends and comments, at least one.
    fn gap(&mut self) {
        for _ in 0..self.rng.usize(1..3) {
            match self.rng.u8(..6) {
                0 => self.out += &format!("#<{}>{}", self.out.len(), self.line_end),
                1 | 2 => self.out += self.line_end,
                _ => self.pick(&[" ", " ", "  ", "\t"]),
            }
        }
    }

    fn maybe_gap(&mut self) {
        if self.rng.u8(..4) == 0 {
            self.gap();
        }
    }

    fn fields(&mut self, view: View<'_>) {
        if let Ok(contents) = view.unpack()
            && self.rng.bool()
        {
            self.out += &format!("[{}]", view.get::<&str>("type_url").unwrap());
            return self.value(Value::Message(contents));
        }
        let mut pending: Vec<(Field<'_>, bool, Vec<Value<'_>>)> = Vec::new();
        for (field, value) in view.fields() {
            pending.push(match value {
                Value::List(list) => (field, true, list.iter().collect()),
                // Now and then each key comes twice.
                Value::Map(map) if self.rng.u8(..4) == 0 => {
                    (field, true, map.entries().chain(map.entries()).map(Value::Message).collect())
                }
                Value::Map(map) => (field, true, map.entries().map(Value::Message).collect()),
                single => (field, false, vec![single]),
            });
        }
        while !pending.is_empty() {
            let at = self.rng.usize(..pending.len());
            let (field, is_repeated, values) = &mut pending[at];
            self.maybe_gap();
            self.out += field.text_format_name();
            self.maybe_gap();
            self.pick(if matches!(values[0], Value::Message(_)) { &["", ":"] } else { &[":", ": "] });
            if *is_repeated && self.rng.bool() {
                let count = self.rng.usize(..=values.len());
                self.list(values.drain(..count).collect());
            } else {
                self.value(values.remove(0));
            }
            pending.retain(|(.., values)| !values.is_empty());
            if self.rng.u8(..3) == 0 {
                self.maybe_gap();
                self.pick(&[",", ";"]);
            } else if !self.out.ends_with(['}', '>', ']', '"']) || self.rng.bool() {
                self.gap();
            }
        }
    }

    fn list(&mut self, values: Vec<Value<'_>>) {
        self.out.push('[');
        for (index, value) in values.into_iter().enumerate() {
            self.out += if index > 0 { "," } else { "" };
            self.value(value);
            self.maybe_gap();
        }
        self.out.push(']');
    }

    fn value(&mut self, value: Value<'_>) {
        self.maybe_gap();
        let is_odd = self.rng.bool();
        match value {
            Value::Message(view) => {
                self.out.push(if is_odd { '<' } else { '{' });
                self.fields(view);
                self.maybe_gap();
                self.out.push(if is_odd { '>' } else { '}' });
            }
            Value::String(text) if is_odd && text.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
                let (head, tail) = text.split_at(text.len() / 2);
                self.out += &format!("'{head}'");
                self.maybe_gap();
                self.out += &format!("\"{tail}\"");
            }
            Value::I32(number @ 0..) if is_odd => self.out += &format!("{number:#x}"),
            Value::I64(number @ 0..) if is_odd => self.out += &format!("0{number:o}"),
            Value::F64(number) if is_odd && number.is_finite() => self.out += &format!("{number:e}f"),
            Value::Bool(truth) => self.pick(if truth { &["t", "True", "1"] } else { &["f", "false", "0"] }),
            Value::Enum(value) if is_odd => self.out += &value.number().to_string(),
            plain => self.out += &plain.to_string(),
        }
    }
}

fn comments(text: &TextDocument) -> Vec<String> {
    let text = String::from_utf8_lossy(text.as_bytes());
    text.split("#<").skip(1).filter_map(|rest| Some(rest.split_once('>')?.0.to_owned())).collect()
}

/// Every place in the message, with its field and value, and what each `Any` holds too.
fn places(view: View<'_>) -> Vec<(String, Field<'_>, Value<'_>)> {
    let mut places = Vec::new();
    view.walk(|hit| places.extend(hit.field().map(|field| (hit.location().to_string(), field, hit.value()))));
    for (path, _, value) in places.clone() {
        if let Value::Message(any) = value
            && let Ok(contents) = any.unpack()
        {
            let way = format!("{path}.as({})", contents.message_type());
            places.extend(
                self::places(contents).into_iter().map(|(path, field, value)| (format!("{way}.{path}"), field, value)),
            );
        }
    }
    places
}

/// Makes one random edit to both, with a value from `donor`, and gives its verb if it could be made.
fn edit(text: &mut TextDocument, binary: &mut Document, donor: View<'_>, rng: &mut Rng) -> Option<&'static str> {
    let before = binary.clone();
    let (path, field, _) = rng.choice(places(before.view()))?;
    let given = places(donor);
    let alike: Vec<_> = given.iter().filter(|place| place.1 == field).map(|place| place.2).collect();
    let list = path.rsplit_once('[').map_or("", |(list, _)| list);
    let (verb, kept, plain) = match (rng.u8(..5), rng.choice(alike)) {
        (0, Some(value)) => ("set", text.set(&path, value), binary.set(&path, value)),
        (1, Some(value)) => ("push", text.push(list, value), binary.push(list, value)),
        (2, Some(value)) => {
            let front = format!("{list}[0:0]");
            ("push", text.set(&front, [value]), binary.set(&front, [value]))
        }
        (3, _) => ("clear", text.clear(&path), binary.clear(&path)),
        _ => {
            let (path, _, value) = rng.choice(given)?;
            ("set", text.set(&path, value), binary.set(&path, value))
        }
    };
    assert_eq!(
        kept.as_ref().ok(),
        plain.as_ref().ok(),
        "{verb} {path}: {kept:?}\n{}",
        String::from_utf8_lossy(text.as_bytes())
    );
    plain.ok().map(|_| verb)
}

#[track_caller]
fn assert_says(text: &TextDocument, wanted: View<'_>) {
    let parsed = Document::parse_text(&wanted.message_type(), text.as_bytes()).unwrap();
    // JSON shows what an `Any` holds, whose bytes an edit may leave in another order.
    assert!(parsed.view() == wanted || parsed.view().to_json().unwrap() == wanted.to_json().unwrap());
}

#[test]
fn the_kept_text_parses_to_what_the_binary_edit_gives() -> Result<()> {
    let mut edits = 0;
    for (ty, seed) in types().iter().cycle().zip(0..240) {
        let mut binary = Message::random(ty, seed)?.view().to_document()?;
        let donor = Message::random(ty, seed + 10_000)?;
        let mut text = TextDocument::parse(ty, Scribbler::write(binary.view(), seed))?;
        let mut rng = Rng::with_seed(seed);
        for _ in 0..8 {
            let before = comments(&text);
            let Some(verb) = edit(&mut text, &mut binary, donor.view(), &mut rng) else { continue };
            assert_says(&text, binary.view());
            let after = comments(&text);
            assert!(verb != "push" || before.iter().all(|comment| after.contains(comment)), "seed {seed}");
            edits += 1;
        }
        text.update(donor.view())?;
        assert_says(&text, donor.view());
    }
    assert!(edits > 800, "{edits}");
    Ok(())
}

#[test]
fn a_reordered_list_moves_the_text_of_its_elements() -> Result<()> {
    for seed in 0..60 {
        let mut rng = Rng::with_seed(seed);
        let mut order: Vec<i32> = (0..6).collect();
        let graph = |order: &[i32]| {
            let children: String =
                order.iter().map(|id| format!("children {{ i32: {id} b: true }} loose: {id} ")).collect();
            Document::parse_text(&SAMPLE, children)
        };
        let mut text = TextDocument::parse(&SAMPLE, Scribbler::write(graph(&order)?.view(), seed))?;
        let in_hex = |text: &TextDocument| String::from_utf8_lossy(text.as_bytes()).matches("0x").count();
        let spellings = in_hex(&text);
        rng.shuffle(&mut order);
        text.update(graph(&order)?.view())?;
        assert_says(&text, graph(&order)?.view());
        assert_eq!(in_hex(&text), spellings, "seed {seed}");
    }
    Ok(())
}

#[test]
fn setting_a_number_changes_one_line_and_no_comment() -> Result<()> {
    let mut edits = 0;
    for (ty, seed) in types().iter().cycle().zip(0..80) {
        let message = Message::random(ty, seed)?;
        let original = TextDocument::parse(ty, Scribbler::write(message.view(), seed))?;
        for (path, _, value) in places(message.view()).into_iter().step_by(3) {
            let mut text = original.clone();
            let count = match value {
                // A key cannot be set.
                _ if path.ends_with(".key") => continue,
                Value::I32(number) => text.set(&path, !number)?,
                Value::Bool(truth) => text.set(&path, !truth)?,
                _ => continue,
            };
            let lines = |text: &TextDocument| -> Vec<Vec<u8>> {
                text.as_bytes().split(|&byte| byte == b'\n').map(Vec::from).collect()
            };
            let (before, after) = (lines(&original), lines(&text));
            let changed = before.iter().zip(&after).filter(|(old, new)| old != new).count();
            // The value of a map's entry may have been left out.
            assert!(path.contains(']') && after.len() > before.len() || (count, changed) == (1, 1), "{seed} {path}");
            assert_eq!(comments(&text), comments(&original));
            edits += 1;
        }
    }
    assert!(edits > 100, "{edits}");
    Ok(())
}

#[test]
fn what_protoc_printed_keeps_the_layout_that_protoc_prints() -> Result<()> {
    let layout =
        |text: &str| -> Vec<String> { text.lines().map(|line| line.split(':').next().unwrap().into()).collect() };
    for (ty, seed) in types().iter().cycle().zip(0..160) {
        let (old, new) = (Message::random(ty, seed)?, Message::random(ty, seed + 10_000)?);
        let mut text = TextDocument::parse(ty, old.to_string())?;
        text.update(new.view())?;
        assert_eq!(layout(&String::from_utf8_lossy(text.as_bytes())), layout(&new.to_string()), "seed {seed}");
    }
    Ok(())
}

//! The numbers that TensorFlow draws from a per-process counter while it traces and exports.
//!
//! A number counts as generated only where the model shows it to be, so `dense_12` keeps its 12 even if some function
//! is `__inference_call_12`. Each is then replaced wherever it follows the same stem.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashMap;
use once_cell::sync::Lazy;
use regex::bytes::{Captures, Regex};

use crate::error::Result;
use crate::schema::{FieldDef, Kind};
use crate::view::{Document, Key, Map, Raw, Value, View, write_element, write_field};
use crate::wire::Writer;

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?-u){source}")).expect("the patterns here are valid")
}

static DIGITS: Lazy<Regex> = Lazy::new(|| pattern("[0-9]+"));
/// Names that say by their form that they end in an id.
static MARKED: Lazy<Regex> =
    Lazy::new(|| pattern("((?:CustomGradient|PartitionedCall)-|key_value_init|text_file_init)([0-9]+)"));
/// What precedes the id of a traced function, a branch or a part of a loop.
static TRACED: Lazy<Regex> =
    Lazy::new(|| pattern("^__(inference|forward|backward)|_(cond|body|true|false|grad|branch[0-9]+)_$"));
static RANDOM: Lazy<Regex> = Lazy::new(|| {
    pattern(
        "(hash_table_)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(_temp_)[0-9a-f]{32}|[0-9]+(___redundant_placeholder)",
    )
});

/// A copy of a model in which generated ids are replaced, so that two exports of one model are equal.
///
/// `__inference_call_1234` becomes `__inference_call_#0`, where 0 is its rank among the functions of that name. The
/// copy is for comparing, not for loading.
///
/// ```
/// use tfreflect::tf::compare::without_generated_ids;
/// use tfreflect::{Document, Schema};
///
/// let ty = Schema::tensorflow().message("FunctionDef")?;
/// let function = Document::parse_text(&ty, "signature { name: '__inference_call_1234' }")?;
/// let copy = without_generated_ids(function.view())?;
/// assert_eq!(copy.view().get::<&str>("signature.name")?, "__inference_call_#0");
/// # Ok::<(), tfreflect::Error>(())
/// ```
///
/// # Errors
///
/// `ErrorKind::Limit` if the new names take the copy past the size limit.
pub fn without_generated_ids(model: View<'_>) -> Result<Document> {
    let mut out = Writer::with_capacity(model.source().len());
    Renamer::new(find_ids(model)).message(model, b"", &mut out);
    Document::parse(&model.message_type(), out.finish())
}

/// The ids that follow each stem, which is in lower case as it is in the names of arguments.
type Ids = BTreeMap<Vec<u8>, BTreeSet<u64>>;

fn number(digits: &[u8]) -> Option<u64> {
    std::str::from_utf8(digits).ok().filter(|text| text.bytes().all(|byte| byte.is_ascii_digit()))?.parse().ok()
}

/// `stem_123` as `stem_` and 123.
fn split_id(name: &[u8]) -> Option<(&[u8], u64)> {
    let (stem, digits) = name.split_at(memchr::memrchr(b'_', name)? + 1);
    Some((stem, number(digits)?))
}

fn find_ids(model: View<'_>) -> Ids {
    let mut ids = Ids::new();
    let mut captured = Captured::default();
    let mut add = |(stem, id): (&[u8], u64)| ids.entry(stem.to_ascii_lowercase()).or_default().extend([id]);
    model.walk(|hit| match hit.value() {
        Value::Message(function) if function.def().full_name == "tensorflow.FunctionDef" => {
            if let Some((stem, id)) = function.get("signature.name").ok().and_then(split_id)
                && TRACED.is_match(stem)
            {
                add((stem, id));
            }
            for argument in captured.read(function).unwrap_or_default() {
                add(argument);
            }
        }
        Value::Message(node) if node.def().full_name == "tensorflow.NodeDef" => {
            // A table without a name is shared under its id, alone or after `table_`.
            if let Some(name) = text_attr(node, "shared_name") {
                if let Some(id) = number(name) {
                    add((b"", id));
                } else if let Some((stem @ b"table_", id)) = split_id(name) {
                    add((stem, id));
                }
            }
        }
        value @ (Value::String(_) | Value::Bytes(_)) if hit.field().is_some_and(|field| holds_names(field.def)) => {
            for found in MARKED.captures_iter(value.to().unwrap_or_default()) {
                if let Some(id) = number(&found[2]) {
                    add((&found[1], id));
                }
            }
        }
        _ => {}
    });
    captured.resources.iter().copied().filter(|(_, id)| captured.ids.contains(id)).for_each(add);
    ids
}

/// The ids of captured tensors, and the arguments that may be named after them.
#[derive(Default)]
struct Captured<'a> {
    ids: BTreeSet<u64>,
    /// A loop's body names a resource after its id without saying so, so these count once the id is known.
    resources: Vec<(&'a [u8], u64)>,
}

impl<'a> Captured<'a> {
    /// A captured tensor's argument has its id as the `_user_specified_name`. Gives those named after it too.
    fn read(&mut self, function: View<'a>) -> Result<Vec<(&'a [u8], u64)>> {
        let arguments: Vec<View> = function.vec("signature.input_arg")?;
        for argument in arguments.iter().filter(|argument| argument.get("type").ok() == Some("DT_RESOURCE")) {
            let name: &[u8] = argument.get("name")?;
            // `unknown_7` is only the eighth argument without a name.
            self.resources
                .extend(split_id(name.strip_suffix(b"_0").unwrap_or(name)).filter(|(stem, _)| *stem != b"unknown_"));
        }
        let mut named = Vec::new();
        for (index, attrs) in function.vec::<(usize, View)>("arg_attr")? {
            let Some(id) = text_attr(attrs, "_user_specified_name").and_then(number) else { continue };
            self.ids.insert(id);
            let name = arguments.get(index).and_then(|argument| argument.get("name").ok());
            named.extend(name.and_then(split_id).filter(|&(_, own)| own == id));
        }
        Ok(named)
    }
}

fn text_attr<'a>(holder: View<'a>, name: &str) -> Option<&'a [u8]> {
    holder.get::<Map>("attr").ok()?.get(name)?.to::<View>().ok()?.get("s").ok()
}

/// Strings, and the bytes of attributes. A tensor's bytes are data.
fn holds_names(field: &FieldDef) -> bool {
    field.kind == Kind::String || field.name == "s"
}

struct Renamer {
    /// For each id, its stems and its rank under each.
    ranks: HashMap<u64, Vec<(Vec<u8>, usize)>>,
}

impl Renamer {
    fn new(ids: Ids) -> Self {
        let mut ranks: HashMap<_, Vec<_>> = HashMap::default();
        for (stem, ids) in ids {
            for (rank, id) in ids.into_iter().enumerate() {
                ranks.entry(id).or_default().push((stem.clone(), rank));
            }
        }
        Renamer { ranks }
    }

    /// `attr` is the key of the nearest map entry around the message.
    fn message(&self, view: View<'_>, attr: &[u8], out: &mut Writer) {
        for (field, raw) in view.raw_fields() {
            match raw {
                _ if field.kind.is_numeric() => write_field(field, raw, out),
                Raw::List(list) => list.raw_iter().for_each(|element| self.value(field, element, attr, out)),
                Raw::Map(map) => map.entries().for_each(|entry| {
                    let key = if let Key::Text(key) = entry.entry_key() { key } else { attr };
                    self.value(field, Raw::Message(entry), key, out);
                }),
                single => self.value(field, single, attr, out),
            }
        }
        view.write_unknown_fields(out);
    }

    fn value(&self, field: &FieldDef, raw: Raw<'_>, attr: &[u8], out: &mut Writer) {
        match raw {
            Raw::Message(view) => {
                let record = out.open(field);
                self.message(view, attr, out);
                out.close(record);
            }
            Raw::Bytes(name) if attr == b"_user_specified_name" && number(name).is_some() => {
                out.bytes_field(field, b"#")
            }
            Raw::Bytes(name) if holds_names(field) => out.bytes_field(field, &without_random(&self.rename(name, attr))),
            Raw::Bytes(text) if field.name == "string_val" => out.bytes_field(field, &without_random(text)),
            _ => write_element(field, raw, out),
        }
    }

    fn rename<'n>(&self, name: &'n [u8], attr: &[u8]) -> Cow<'n, [u8]> {
        DIGITS.replace_all(name, |found: &Captures<'_>| {
            let digits = found.get_match();
            let before = &name[..digits.start()];
            let follows = |stem: &[u8]| match before.len().checked_sub(stem.len()) {
                _ if stem.is_empty() => attr == b"shared_name" && digits.len() == name.len(),
                start => start.map(|start| before.split_at(start)).is_some_and(|(outer, end)| {
                    end.eq_ignore_ascii_case(stem) && !outer.last().is_some_and(u8::is_ascii_alphanumeric)
                }),
            };
            let stems = number(digits.as_bytes()).and_then(|id| self.ranks.get(&id)).into_iter().flatten();
            match stems.filter(|(stem, _)| follows(stem)).max_by_key(|(stem, _)| stem.len()) {
                Some((_, rank)) => format!("#{rank}").into_bytes(),
                None => digits.as_bytes().to_vec(),
            }
        })
    }
}

fn without_random(text: &[u8]) -> Cow<'_, [u8]> {
    RANDOM.replace_all(text, b"${1}${2}#${3}")
}

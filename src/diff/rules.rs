//! The lists that the caller says are unordered, or matched by a key.

use std::collections::VecDeque;
use std::hash::Hasher;

use foldhash::HashMap;

use super::align::Pair;
use crate::error::{Error, Result};
use crate::path::{BoundPath, FieldPath, Mode, Places, Selector};
use crate::schema::{FieldDef, Kind, Shape, TypeId};
use crate::view::{List, Raw, Value, View, cmp_raw, hash_raw};

/// With no keys, the lists are multisets.
#[derive(Clone, Debug)]
pub(super) struct ListRule {
    pub(super) lists: FieldPath,
    pub(super) keys: Vec<FieldPath>,
}

/// A rule's keys, for each type of element that has them.
pub(super) struct BoundRule(HashMap<TypeId, Vec<BoundPath>>);

impl ListRule {
    /// Checks it against the type of `view`. A path such as `..node` need suit only one of the fields that it can name.
    pub(super) fn bind(&self, view: View<'_>) -> Result<BoundRule> {
        let mut by_type = HashMap::default();
        let mut refusal = None;
        let mut is_usable = false;
        self.lists.resolve(view)?.visit_ends(view, &mut |end| {
            match (end.raw, end.field.and_then(|field| field.message)) {
                (Raw::List(_), _) if self.keys.is_empty() => is_usable = true,
                (Raw::List(_), Some(id)) => match self.bind_keys(view, id) {
                    Ok(keys) => drop(by_type.insert(id, keys)),
                    Err(error) => refusal = Some(error),
                },
                _ => {}
            }
            Ok(true)
        })?;
        if is_usable || !by_type.is_empty() {
            return Ok(BoundRule(by_type));
        }
        let wanted = if self.keys.is_empty() { "a list" } else { "a list of messages" };
        let no_list = Error::mismatch(format!("`{}` is not {wanted}", self.lists));
        Err(refusal.unwrap_or(no_list.with_hint("name a repeated field as a whole; a map goes by its keys anyway")))
    }

    fn bind_keys(&self, view: View<'_>, element: TypeId) -> Result<Vec<BoundPath>> {
        let mut keys = Vec::new();
        for key in &self.keys {
            let bound = key.bind(&view.schema().message_type(element))?;
            if !bound.is_single() {
                return Err(Error::mismatch(format!("the key `{key}` can lead to more than one value")));
            }
            keys.push(bound);
        }
        Ok(keys)
    }

    /// Gives the lists of `view` that it is about its `number`.
    pub(super) fn mark(&self, view: View<'_>, number: usize, places: &mut Places) -> Result<()> {
        self.lists.resolve(view)?.visit(view, Mode::Present, &mut |target| {
            if matches!(target.raw, Raw::List(_)) {
                places.set_label(&target.trail.hops(), number);
            }
            Ok(true)
        })
    }
}

/// What a rule makes of one list.
pub(super) enum Matching<'r> {
    Unordered,
    Keyed(&'r [BoundPath]),
}

impl BoundRule {
    pub(super) fn matching(&self, list: &FieldDef) -> Option<Matching<'_>> {
        if self.0.is_empty() {
            return Some(Matching::Unordered);
        }
        self.0.get(&list.message?).map(|keys| Matching::Keyed(keys))
    }
}

/// The value of one of an element's keys.
#[derive(Clone, Copy)]
struct KeyPart<'a> {
    raw: Raw<'a>,
    /// Its field, if a predicate would find it there.
    field: Option<&'a FieldDef>,
    kind: Kind,
}

/// The keys of an element, compared exactly. An unset field counts as its default, and a missing entry as `None`.
struct ElementKey<'a>(Vec<Option<KeyPart<'a>>>);

impl<'a> ElementKey<'a> {
    fn of(element: View<'a>, keys: &[BoundPath]) -> Self {
        let find = |key: &BoundPath, mode| {
            let mut found = None;
            let visited = key.resolve(element).ok()?.visit(element, mode, &mut |target| {
                let field = target
                    .field
                    .filter(|field| mode == Mode::Present && (target.is_set || field.shape == Shape::Implicit));
                found = Some(KeyPart {
                    raw: target.raw,
                    field,
                    kind: target.field.map_or(Kind::Bytes, |field| field.kind),
                });
                Ok(false)
            });
            visited.ok().and(found)
        };
        ElementKey(keys.iter().map(|key| find(key, Mode::Present).or_else(|| find(key, Mode::Defaults))).collect())
    }

    /// The predicate that picks it, such as `name == "a" && port == 80`, if each part is a plain literal.
    fn predicate(&self, keys: &[BoundPath]) -> Option<String> {
        let mut terms = Vec::new();
        for (key, part) in keys.iter().zip(&self.0) {
            let part = (*part)?;
            match part.raw.into_value(part.field?) {
                Value::Message(_) | Value::List(_) | Value::Map(_) | Value::F32(_) | Value::F64(_) => return None,
                literal => terms.push(format!("{key} == {literal}")),
            }
        }
        Some(terms.join(" && "))
    }
}

impl PartialEq for ElementKey<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|parts| match parts {
            (Some(ours), Some(theirs)) => cmp_raw(ours.kind, ours.raw, theirs.raw).is_eq(),
            (ours, theirs) => ours.is_none() && theirs.is_none(),
        })
    }
}

impl Eq for ElementKey<'_> {}

impl std::hash::Hash for ElementKey<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.iter().flatten().for_each(|part| hash_raw(part.raw, state));
    }
}

/// Pairs in the old list's order, then what was added, each with a predicate that finds it and no other.
///
/// Elements that share a key are paired in their order.
pub(super) fn pair_by_keys(old: List<'_>, new: List<'_>, keys: &[BoundPath]) -> Vec<(Pair, Option<String>)> {
    /// The elements of one key.
    #[derive(Default)]
    struct Group {
        counts: [usize; 2],
        unpaired_new: VecDeque<usize>,
    }
    let old: Vec<_> = old.messages().map(|element| ElementKey::of(element, keys)).collect();
    let new: Vec<_> = new.messages().map(|element| ElementKey::of(element, keys)).collect();
    #[expect(clippy::mutable_key_type, reason = "a view's caches take no part in its hash")]
    let mut groups: HashMap<&ElementKey<'_>, Group> = HashMap::default();
    for key in &old {
        groups.entry(key).or_default().counts[0] += 1;
    }
    for (at, key) in new.iter().enumerate() {
        let group = groups.entry(key).or_default();
        group.counts[1] += 1;
        group.unpaired_new.push_back(at);
    }
    let mut pairs = Vec::new();
    let old_sides = old.iter().enumerate().map(|(at, key)| (Some(at), key));
    for (old_at, key) in old_sides.chain(new.iter().map(|key| (None, key))) {
        let group = groups.entry(key).or_default();
        let new_at = group.unpaired_new.pop_front();
        if old_at.is_some() || new_at.is_some() {
            let is_unique = group.counts.iter().all(|&count| count <= 1);
            pairs.push(((old_at, new_at), key.predicate(keys).filter(|_| is_unique)));
        }
    }
    pairs
}

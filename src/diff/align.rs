//! Pairs the elements of two lists.

use std::hash::{BuildHasher, Hasher};

use foldhash::HashMap;

use super::ignored::{Ignored, Side};
use super::subsequence::common_subsequence;
use crate::location::Location;
use crate::path::Hop;
use crate::schema::{FieldDef, Kind, Schema};
use crate::view::{List, Raw, View, hash_raw};

/// Positions in the old list and in the new. One without the other was removed or added.
pub(crate) type Pair = (Option<usize>, Option<usize>);

/// The way to the string that names each element of a list.
pub(super) struct Naming<'a> {
    through: Option<&'a FieldDef>,
    name: &'a FieldDef,
}

impl<'a> Naming<'a> {
    /// By the string field `key`, or by that of the field `signature`.
    pub(super) fn of(schema: &'a Schema, list: &FieldDef, key: &str) -> Option<Self> {
        let single = |id, name: &str| schema.def(id).field_named(name).filter(|field| !field.is_repeated());
        let name_in = |id| single(id, key).filter(|field| field.kind == Kind::String);
        if let Some(name) = name_in(list.message?) {
            return Some(Naming { through: None, name });
        }
        let signature = single(list.message?, "signature")?;
        Some(Naming { through: Some(signature), name: name_in(signature.message?)? })
    }

    pub(super) fn path(&self) -> Location {
        self.through.into_iter().chain([self.name]).fold(Location::default(), |path, field| path.field(&field.name))
    }

    pub(super) fn name<'v>(&self, element: View<'v>) -> &'v [u8] {
        let holder = self.through.map_or(Some(element), |field| element.raw(field)?.message());
        holder.and_then(|holder| holder.raw(self.name)).map_or(&[], Raw::bytes)
    }

    /// Pairs in the old list's order, then what was added. `None` unless every element has a name of its own.
    pub(super) fn pair(&self, old: Side<'_, List<'_>>, new: Side<'_, List<'_>>) -> Option<Vec<Pair>> {
        if self.is_ignored(old) || self.is_ignored(new) {
            return None;
        }
        let old = old.0;
        let new = new.0;
        let old_positions = self.positions(old)?;
        let new_positions = self.positions(new)?;
        let kept = old.messages().enumerate().map(|(at, view)| (Some(at), new_positions.get(self.name(view)).copied()));
        let added = new.messages().enumerate().filter(|&(_, view)| !old_positions.contains_key(self.name(view)));
        Some(kept.chain(added.map(|(at, _)| (None, Some(at)))).collect())
    }

    /// Whether some element counts while its name does not.
    fn is_ignored(&self, (list, ignored): Side<'_, List<'_>>) -> bool {
        let mut elements = (0..list.len()).map(|at| ignored.at(Hop::Element(at))).filter(|element| !element.is_whole());
        let way = || self.through.into_iter().chain([self.name]);
        ignored.has_parts()
            && elements.any(|element| way().fold(element, |place, field| place.at(Hop::Field(field))).is_whole())
    }

    fn positions<'v>(&self, list: List<'v>) -> Option<HashMap<&'v [u8], usize>> {
        let positions: HashMap<_, _> = list.messages().map(|view| self.name(view)).zip(0..).collect();
        (positions.len() == list.len() && !positions.contains_key(&b""[..])).then_some(positions)
    }
}

/// Pairs equal elements along a common subsequence, and the rest by position between those.
pub(super) fn align(old: Side<'_, List<'_>>, new: Side<'_, List<'_>>) -> Vec<Pair> {
    // Numbers are mostly vectors, where a changed element is likelier than an insertion and a removal.
    if old.0.field().kind().is_numeric() && old.0.len() == new.0.len() {
        return (0..old.0.len()).map(|at| (Some(at), Some(at))).collect();
    }
    align_digests(&digests(old), &digests(new))
}

/// [`align`], for elements that are known by a hash.
pub(crate) fn align_digests(old: &[u64], new: &[u64]) -> Vec<Pair> {
    let mut pairs = Vec::new();
    let mut next = (0, 0);
    let ends = (old.len(), new.len());
    for equal in common_subsequence(old, new).into_iter().chain([ends]) {
        let mut removed = next.0..equal.0;
        let mut added = next.1..equal.1;
        while !removed.is_empty() || !added.is_empty() {
            pairs.push((removed.next(), added.next()));
        }
        if equal != ends {
            pairs.push((Some(equal.0), Some(equal.1)));
        }
        next = (equal.0 + 1, equal.1 + 1);
    }
    pairs
}

fn digests((list, ignored): Side<'_, List<'_>>) -> Vec<u64> {
    let digest = |(at, element)| {
        let mut state = foldhash::quality::FixedState::default().build_hasher();
        hash_what_counts(Hop::Element(at), element, ignored, &mut state);
        state.finish()
    };
    list.raw_iter().enumerate().map(digest).collect()
}

/// Hashes the value at `hop`, without its ignored parts. Values that only hash alike are still compared.
fn hash_what_counts(hop: Hop<'_>, raw: Raw<'_>, outer: &Ignored, state: &mut impl Hasher) {
    let ignored = outer.at(hop);
    match raw {
        _ if ignored.is_whole() => {}
        Raw::Message(view) => {
            view.raw_fields().for_each(|(field, raw)| hash_what_counts(Hop::Field(field), raw, ignored, state))
        }
        Raw::List(list) => {
            list.raw_iter().enumerate().for_each(|(at, raw)| hash_what_counts(Hop::Element(at), raw, ignored, state))
        }
        Raw::Map(map) => map
            .entries()
            .for_each(|entry| hash_what_counts(Hop::Entry(entry.entry_key()), Raw::Message(entry), ignored, state)),
        Raw::Bits(_) | Raw::Bytes(_) => {
            state.write_u32(if let Hop::Field(field) = hop { field.number } else { 0 });
            hash_raw(raw, state);
        }
    }
}

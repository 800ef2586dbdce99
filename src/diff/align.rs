//! Pairs the elements of two lists.

use std::hash::{BuildHasher, Hasher};
use std::time::{Duration, Instant};

use foldhash::HashMap;
use similar::{Algorithm, DiffTag};

use crate::location::Location;
use crate::schema::{FieldDef, Kind, Schema};
use crate::view::{List, Raw, View, hash_raw};

/// Positions in the old list and in the new. One without the other was removed or added.
pub(super) type Pair = (Option<usize>, Option<usize>);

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
    pub(super) fn pair(&self, old: List<'_>, new: List<'_>) -> Option<Vec<Pair>> {
        let (old_positions, new_positions) = (self.positions(old)?, self.positions(new)?);
        let kept = old.messages().enumerate().map(|(at, view)| (Some(at), new_positions.get(self.name(view)).copied()));
        let added = new.messages().enumerate().filter(|&(_, view)| !old_positions.contains_key(self.name(view)));
        Some(kept.chain(added.map(|(at, _)| (None, Some(at)))).collect())
    }

    fn positions<'v>(&self, list: List<'v>) -> Option<HashMap<&'v [u8], usize>> {
        let positions: HashMap<_, _> = list.messages().map(|view| self.name(view)).zip(0..).collect();
        (positions.len() == list.len() && !positions.contains_key(&b""[..])).then_some(positions)
    }
}

/// Pairs equal elements along a longest common subsequence, and the rest by position between those.
pub(super) fn align(old: List<'_>, new: List<'_>) -> Vec<Pair> {
    /// Aligning takes quadratic time at worst. Past this, the result is still right, only not the shortest.
    const PATIENCE: Duration = Duration::from_secs(2);

    // Numbers are mostly vectors, where a changed element is likelier than an insertion and a removal.
    if old.field().kind().is_numeric() && old.len() == new.len() {
        return (0..old.len()).map(|at| (Some(at), Some(at))).collect();
    }
    let digest = |raw| {
        let mut state = foldhash::quality::FixedState::default().build_hasher();
        hash_raw(raw, &mut state);
        state.finish()
    };
    let (old, new): (Vec<u64>, Vec<u64>) = (old.raw_iter().map(digest).collect(), new.raw_iter().map(digest).collect());
    let (mut pairs, mut removed, mut added) = (Vec::new(), Vec::new(), Vec::new());
    let flush = |pairs: &mut Vec<Pair>, removed: &mut Vec<usize>, added: &mut Vec<usize>| {
        pairs.extend((0..removed.len().max(added.len())).map(|at| (removed.get(at).copied(), added.get(at).copied())));
        removed.clear();
        added.clear();
    };
    for op in similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + PATIENCE)) {
        if op.tag() == DiffTag::Equal {
            flush(&mut pairs, &mut removed, &mut added);
            pairs.extend(op.old_range().map(Some).zip(op.new_range().map(Some)));
        } else {
            removed.extend(op.old_range());
            added.extend(op.new_range());
        }
    }
    flush(&mut pairs, &mut removed, &mut added);
    pairs
}

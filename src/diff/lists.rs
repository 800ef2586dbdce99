//! Compares two lists: as the caller says, by name, or in order.

use super::align::{Naming, Pair, align};
use super::differ::{Differ, as_float, is_same};
use super::ignored::{Ignored, Side};
use super::leaves::Leaves;
use super::rules::{Matching, pair_by_keys};
use super::unordered::{Judge, Partners};
use crate::location::{Location, Quoted};
use crate::path::Hop;
use crate::schema::Kind;
use crate::view::{List, Raw, View};

/// The steps that pairing unordered messages may take in one comparison, and for each unit of their own size.
pub(super) const STEPS: u64 = 1 << 26;
const STEPS_PER_UNIT: u64 = 32;

/// Two lists of one field, with the messages that have them.
struct Lists<'i, 'a> {
    owners: (View<'a>, View<'a>),
    old: ElementCursor<'i, 'a>,
    new: ElementCursor<'i, 'a>,
}

impl<'a> Differ<'_, 'a> {
    pub(super) fn list(&mut self, owners: (View<'a>, View<'a>), old: Side<'_, List<'a>>, new: Side<'_, List<'a>>) {
        let field = old.0.field();
        let mut lists = Lists { owners, old: ElementCursor::new(old), new: ElementCursor::new(new) };
        let rules = self.rules;
        // Where the order does not pair the elements, a superset may have more of them.
        let is_subset = self.options.is_subset;
        let counts = |pair: &Pair| pair.0.is_some() || !is_subset;
        match old.1.label().or(new.1.label()).and_then(|rule| rules[rule].matching(field.def)) {
            Some(Matching::Unordered) => {
                for pair in self.unpaired(&mut lists).into_iter().filter(counts) {
                    self.elements(&mut lists, pair, |_| None);
                }
                return;
            }
            Some(Matching::Keyed(keys)) => {
                for (pair, predicate) in pair_by_keys(old.0, new.0, keys).into_iter().filter(|(pair, _)| counts(pair)) {
                    self.elements(&mut lists, pair, |_| predicate);
                }
                return;
            }
            None => {}
        }
        let set_key = self.options.meaning.and_then(|meaning| meaning.set_key(field));
        if let Some(naming) = Naming::of(field.schema, field.def, set_key.unwrap_or("name"))
            && let Some(pairs) = naming.pair(old, new)
        {
            if set_key.is_none() && is_reordered(&pairs) {
                self.summarise("the elements are in another order".to_owned());
            }
            let predicate = |element| Some(format!("{} == {}", naming.path(), Quoted(naming.name(element))));
            for pair in pairs.into_iter().filter(counts) {
                self.elements(&mut lists, pair, predicate);
            }
            return;
        }
        // Aligning goes by what is the same, and so can part elements that match as they stand.
        if old.0.len() == new.0.len() && self.options.is_loose() && self.match_in_order(&mut lists) {
            return;
        }
        for pair in align(old, new) {
            self.elements(&mut lists, pair, |_| None);
        }
    }

    /// Whether the elements of two lists of one length match by position. In a trial that is all there is to know, so
    /// it notes any difference and says that it is done.
    fn match_in_order(&mut self, lists: &mut Lists<'_, 'a>) -> bool {
        let mut in_order = |this: &mut Self| {
            for at in 0..lists.old.list.0.len() {
                this.elements(lists, (Some(at), Some(at)), |_| None);
            }
        };
        if self.is_trial() {
            in_order(self);
            return true;
        }
        self.finds_nothing(in_order)
    }

    /// Compares a pair. It is located by what `predicate` makes of either message, or else by index.
    fn elements(&mut self, lists: &mut Lists<'_, 'a>, pair: Pair, predicate: impl FnOnce(View<'a>) -> Option<String>) {
        if self.has_verdict() {
            return;
        }
        let field = lists.old.list.0.field().def;
        let before = lists.old.get(pair.0);
        let after = lists.new.get(pair.1);
        if is_same(field, before.0, after.0) {
            return;
        }
        let step = |place: Location| match before.0.or(after.0).and_then(Raw::message).and_then(predicate) {
            Some(predicate) => place.subscript(predicate),
            None => place.index(pair.0.or(pair.1).unwrap_or(0)),
        };
        self.within(step, |this| this.value(lists.owners, field, before, after));
    }

    /// The elements that are left when as many as can be are paired, whatever their order.
    fn unpaired(&mut self, lists: &mut Lists<'_, 'a>) -> Vec<Pair> {
        let old_side = lists.old.list;
        let new_side = lists.new.list;
        let kind = old_side.0.field().def.kind;
        let old: Vec<Raw<'a>> = old_side.0.raw_iter().collect();
        let new: Vec<Raw<'a>> = new_side.0.raw_iter().collect();
        let tolerance = self.options.tolerance;
        if matches!(kind, Kind::Float | Kind::Double) && !tolerance.is_exact() {
            let floats =
                |list: &[Raw<'a>]| -> Vec<f64> { list.iter().filter_map(|raw| as_float(kind, raw.bits())).collect() };
            return Partners::of_floats(&floats(&old), &floats(&new), tolerance).left_over();
        }
        let mut partners = Partners::of_equals(kind, &old, &new);
        if old_side.0.field().def.message.is_none() || partners.is_settled() {
            return partners.left_over();
        }
        let leaves = |(list, ignored): Side<'_, List<'a>>| -> Vec<Leaves> {
            let elements = list.messages().enumerate();
            elements.map(|(at, view)| Leaves::of((view, ignored.at(Hop::Element(at))), self.options)).collect()
        };
        let old_leaves = leaves(old_side);
        let new_leaves = leaves(new_side);
        if !self.is_trial()
            && let Some(steps) = &mut self.steps
        {
            *steps += STEPS_PER_UNIT * old_leaves.iter().chain(&new_leaves).map(|leaves| leaves.size).sum::<u64>();
        }
        let may_reassign = self.options.is_subset || !tolerance.is_exact();
        partners.extend(&old_leaves, &new_leaves, may_reassign, &mut Trials { differ: self, lists });
        if self.steps.is_none() && !self.is_trial() {
            self.give_up();
        }
        partners.left_over()
    }
}

/// Tries pairs of elements with all of the comparison's options.
struct Trials<'d, 'o, 'i, 'a> {
    differ: &'d mut Differ<'o, 'a>,
    lists: &'d mut Lists<'i, 'a>,
}

impl Judge for Trials<'_, '_, '_, '_> {
    fn matches(&mut self, old: usize, new: usize) -> bool {
        self.differ.finds_nothing(|differ| differ.elements(self.lists, (Some(old), Some(new)), |_| None))
    }

    fn spend(&mut self, steps: u64) -> bool {
        self.differ.steps = self.differ.steps.and_then(|left| left.checked_sub(steps));
        self.differ.steps.is_some()
    }
}

fn is_reordered(pairs: &[Pair]) -> bool {
    !pairs.iter().filter_map(|&(old, new)| old.and(new)).is_sorted()
}

/// Elements by position, in constant time while positions ascend: packed varints cannot be indexed.
struct ElementCursor<'i, 'a> {
    list: Side<'i, List<'a>>,
    rest: crate::view::RawElements<'a>,
    next: usize,
}

impl<'i, 'a> ElementCursor<'i, 'a> {
    fn new(list: Side<'i, List<'a>>) -> Self {
        ElementCursor { list, rest: list.0.raw_iter(), next: 0 }
    }

    fn get(&mut self, position: Option<usize>) -> Side<'i, Option<Raw<'a>>> {
        let Some(position) = position else { return (None, Ignored::nothing()) };
        if position < self.next {
            *self = ElementCursor::new(self.list);
        }
        let skipped = position - std::mem::replace(&mut self.next, position + 1);
        (self.rest.nth(skipped), self.list.1.at(Hop::Element(position)))
    }
}

//! What an edit will do: a tree of places and actions, kept flat because it can have millions of leaves.

use std::cmp::Ordering;

use smallvec::{SmallVec, smallvec};

use crate::path::{Hop, OwnedKey};
use crate::schema::{FieldDef, TypeId};
use crate::view::{Document, Key, Raw};

#[derive(Default)]
pub(crate) struct Plan {
    /// In depth-first order. A place can come more than once, when `..name` finds one match inside another.
    nodes: Vec<Node>,
    keys: Vec<OwnedKey>,
    /// Each new value, as a message of the type that has its field.
    values: Vec<Document>,
    /// The nodes on the way to the last leaf.
    open: Vec<u32>,
    count: usize,
}

#[derive(Clone, Copy)]
struct Node {
    step: Step,
    action: Action,
}

#[derive(Clone, Copy)]
enum Step {
    Field(u32),
    Element(u32),
    Entry(u32),
    Cast(TypeId),
}

#[derive(Clone, Copy)]
pub(crate) enum Action {
    /// The nodes up to this one are below.
    Enter(u32),
    Set(u32),
    Push(u32),
    Clear,
    /// No change: the place is one to keep, or to visit.
    Mark,
}

/// One step down, to a field by its index, an element, an entry or the message in some bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Way<'p> {
    Field(usize),
    Element(usize),
    Entry(Key<'p>),
    Cast(TypeId),
}

impl<'p> From<Hop<'p>> for Way<'p> {
    fn from(hop: Hop<'p>) -> Self {
        match hop {
            Hop::Field(field) => Way::Field(field.index as usize),
            Hop::Element(index) => Way::Element(index),
            Hop::Entry(key) => Way::Entry(key),
            Hop::Cast(def) => Way::Cast(def.id),
        }
    }
}

impl Plan {
    /// The number of places changed.
    pub(crate) fn count(&self) -> usize {
        self.count
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut Document> {
        self.values.iter_mut()
    }

    pub(super) fn add_value(&mut self, value: Document) -> u32 {
        self.values.push(value);
        self.values.len() as u32 - 1
    }

    /// Plans `action` at the end of `hops`.
    pub(crate) fn add(&mut self, hops: &[Hop<'_>], action: Action) {
        self.count += usize::from(!hops.is_empty());
        self.add_uncounted(hops, action);
    }

    /// Plans what another action needs, and is no change in its own right.
    pub(super) fn add_uncounted(&mut self, hops: &[Hop<'_>], action: Action) {
        let Some((&last, way)) = hops.split_last() else { return };
        let shared = self.open.iter().zip(way).take_while(|&(&node, &hop)| self.way(node) == hop.into()).count();
        self.open.truncate(shared);
        for &hop in &way[shared..] {
            self.open.push(self.nodes.len() as u32);
            self.push(hop, Action::Enter(0));
        }
        self.push(last, action);
        for &node in &self.open {
            self.nodes[node as usize].action = Action::Enter(self.nodes.len() as u32);
        }
    }

    fn push(&mut self, hop: Hop<'_>, action: Action) {
        let step = match hop {
            Hop::Field(field) => Step::Field(field.index),
            Hop::Element(index) => Step::Element(index as u32),
            Hop::Cast(def) => Step::Cast(def.id),
            Hop::Entry(key) => {
                // An edit of many maps has the same few keys in each.
                let mut recent = (0..self.keys.len()).rev().take(4);
                let at = recent.find(|&at| self.keys[at].get() == key).unwrap_or_else(|| {
                    self.keys.push(OwnedKey::new(key));
                    self.keys.len() - 1
                });
                Step::Entry(at as u32)
            }
        };
        self.nodes.push(Node { step, action });
    }

    fn way(&self, node: u32) -> Way<'_> {
        match self.nodes[node as usize].step {
            Step::Field(index) => Way::Field(index as usize),
            Step::Element(index) => Way::Element(index as usize),
            Step::Entry(key) => Way::Entry(self.keys[key as usize].get()),
            Step::Cast(id) => Way::Cast(id),
        }
    }

    /// The changes to the outermost message.
    pub(crate) fn root(&self) -> Selection<'_> {
        self.select(smallvec![(0, self.nodes.len() as u32)])
    }

    fn select(&self, ranges: SmallVec<[(u32, u32); 1]>) -> Selection<'_> {
        let mut nodes = SmallVec::new();
        for (mut node, end) in ranges {
            while node < end {
                nodes.push(node);
                node = if let Action::Enter(next) = self.nodes[node as usize].action { next } else { node + 1 };
            }
        }
        let order = |a: &u32, b: &u32| self.way(*a).cmp(&self.way(*b));
        if !nodes.is_sorted_by(|a, b| order(a, b) != Ordering::Greater) {
            nodes.sort_by(order);
        }
        Selection { plan: self, nodes }
    }
}

/// The changes directly below one place.
pub(crate) struct Selection<'p> {
    plan: &'p Plan,
    nodes: SmallVec<[u32; 4]>,
}

impl<'p> Selection<'p> {
    /// One for each place, in order.
    pub(crate) fn changes(&self) -> impl Iterator<Item = (Way<'p>, Change<'p, '_>)> {
        let plan = self.plan;
        self.nodes
            .chunk_by(move |&a, &b| plan.way(a) == plan.way(b))
            .map(move |nodes| (plan.way(nodes[0]), Change { plan, nodes }))
    }
}

/// All that happens at one place. Setting or clearing it overrides whatever was planned below.
#[derive(Clone, Copy)]
pub(crate) struct Change<'p, 's> {
    plan: &'p Plan,
    nodes: &'s [u32],
}

impl<'p> Change<'p, '_> {
    fn actions(&self) -> impl Iterator<Item = Action> {
        self.nodes.iter().map(|&node| self.plan.nodes[node as usize].action)
    }

    fn value(&self, value: u32, field: &FieldDef) -> Option<Raw<'p>> {
        self.plan.values[value as usize].view().raw(field)
    }

    /// `Some` if the place is replaced: by a new value of the whole of `field`, or by nothing.
    pub(crate) fn replacement(&self, field: &FieldDef) -> Option<Option<Raw<'p>>> {
        self.actions().find_map(|action| match action {
            Action::Set(value) => Some(self.value(value, field)),
            Action::Clear => Some(None),
            Action::Enter(_) | Action::Push(_) | Action::Mark => None,
        })
    }

    /// Like [`Change::replacement`], where the place is one element of `field`.
    pub(crate) fn new_element(&self, field: &FieldDef) -> Option<Option<Raw<'p>>> {
        self.replacement(field).map(|value| match value {
            Some(Raw::List(list)) => list.raw_iter().next(),
            _ => None,
        })
    }

    /// The list or map to append to `field`.
    pub(crate) fn pushed(&self, field: &FieldDef) -> Option<Raw<'p>> {
        self.actions().find_map(|action| if let Action::Push(value) = action { self.value(value, field) } else { None })
    }

    pub(crate) fn is_marked(&self) -> bool {
        self.actions().any(|action| matches!(action, Action::Mark))
    }

    pub(crate) fn has_below(&self) -> bool {
        self.actions().any(|action| matches!(action, Action::Enter(_)))
    }

    pub(crate) fn below(&self) -> Selection<'p> {
        let ranges = self.nodes.iter().zip(self.actions());
        self.plan.select(
            ranges
                .filter_map(|(node, action)| if let Action::Enter(end) = action { Some((node + 1, end)) } else { None })
                .collect(),
        )
    }
}

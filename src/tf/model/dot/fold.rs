//! The tree of name scopes, and which of them to show as one box.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use foldhash::HashMap;

use super::PAGE;
use super::flow::Flow;
use crate::tf::model::wiring::without_number;

/// Deeper names stay in one piece, which bounds the recursion in drawing.
const MAX_LEVELS: usize = 32;
/// A scope with less than one in this many nodes stays folded, even if the page has room.
const SMALLEST_SHARE: usize = 50;

/// One step of a name: a node, a scope, or both, as with `weights` and `weights/read`.
#[derive(Default)]
pub(super) struct Scope<'a> {
    pub(super) name: &'a str,
    level: usize,
    pub(super) children: Vec<usize>,
    /// The items with just this name: one at most, in a sound graph.
    pub(super) own: Vec<usize>,
    /// The number of items in it, at any depth.
    pub(super) size: usize,
    /// Whether its children are drawn.
    pub(super) is_open: bool,
    /// Whether it is no name scope, but the siblings whose names start with `name`.
    pub(super) is_group: bool,
}

/// The root comes first.
pub(super) struct Scopes<'a>(pub(super) Vec<Scope<'a>>);

impl<'a> Scopes<'a> {
    /// Opens all scopes above `depth`, or without one, as many as fit a page.
    pub(super) fn new(flow: &Flow<'a>, depth: Option<usize>) -> Self {
        let mut scopes = vec![Scope::default()];
        let mut ids = HashMap::default();
        for (id, item) in flow.drawn() {
            let mut at = 0;
            for name in item.name.splitn(if item.is_scoped { MAX_LEVELS } else { 1 }, '/') {
                // A result may have the name of an argument or of a node.
                let key = (at, name, (!item.is_scoped).then_some(id));
                at = *ids.entry(key).or_insert_with(|| {
                    let child = scopes.len();
                    scopes.push(Scope { name, level: scopes[at].level + 1, ..Scope::default() });
                    scopes[at].children.push(child);
                    child
                });
                scopes[at].size += 1;
            }
            scopes[at].own.push(id);
            scopes[0].size += 1;
        }
        let mut scopes = Scopes(scopes);
        match depth {
            Some(depth) => scopes.0.iter_mut().for_each(|scope| scope.is_open = scope.level < depth.max(1)),
            None => {
                scopes.group_crowds();
                scopes.open_to_fit();
            }
        }
        scopes
    }

    /// Keras puts all layers in one scope, and shows its blocks only in their names: `block2a_expand`, `block2a_add`.
    fn group_crowds(&mut self) {
        const ROUNDS: usize = 3;
        let mut crowded: Vec<usize> = (0..self.0.len()).filter(|&id| self.0[id].children.len() > PAGE).collect();
        for _ in 0..ROUNDS {
            let first_new = self.0.len();
            for id in crowded {
                self.group_children(id);
            }
            crowded = (first_new..self.0.len()).collect();
        }
    }

    fn group_children(&mut self, id: usize) {
        let shared = if self.0[id].is_group { self.0[id].name.len() } else { 0 };
        let mut blocks: BTreeMap<Option<&str>, Vec<usize>> = BTreeMap::new();
        for child in std::mem::take(&mut self.0[id].children) {
            blocks.entry(block_name(self.0[child].name, shared)).or_default().push(child);
        }
        for (name, children) in blocks {
            let Some(name) = name.filter(|_| children.len() > 1) else {
                self.0[id].children.extend(children);
                continue;
            };
            let group = self.0.len();
            let size = children.iter().map(|&child| self.0[child].size).sum();
            self.0.push(Scope {
                name,
                level: self.0[id].level + 1,
                children,
                size,
                is_group: true,
                ..Scope::default()
            });
            self.0[id].children.push(group);
        }
    }

    /// Opens the outer scopes first, and of those the largest. Scopes of one kind, such as `layer_1` and `layer_2`, open
    /// together or not at all.
    fn open_to_fit(&mut self) {
        let total = self.0[0].size;
        let mut boxes = 1;
        let mut candidates = BinaryHeap::from([(Reverse(0), total, vec![0])]);
        let mut is_whole_model = true;
        while let Some((_, size, kin)) = candidates.pop() {
            let parts = |&id: &usize| self.0[id].children.len() + usize::from(!self.0[id].own.is_empty());
            let opened = boxes + kin.iter().map(parts).sum::<usize>() - kin.len();
            // A few boxes, with the whole model in one of them, would say nothing.
            is_whole_model &= boxes < PAGE / 4;
            if opened > PAGE && !(is_whole_model && kin.len() == 1 && size * 2 >= total) {
                continue;
            }
            boxes = opened;
            let mut kinds: HashMap<&str, Vec<usize>> = HashMap::default();
            for id in kin {
                self.0[id].is_open = true;
                for &child in &self.0[id].children {
                    let scope = &self.0[child];
                    // A scope with a node of its own name only spells out that one op.
                    let is_one_op = total > PAGE / 2 && !scope.own.is_empty() && scope.size * 2 < total;
                    let is_detail = is_one_op || scope.size * SMALLEST_SHARE < total;
                    if !scope.children.is_empty() && !is_detail && (total <= PAGE || !is_training(scope.name)) {
                        kinds
                            .entry(if scope.is_group { "*" } else { without_number(scope.name) })
                            .or_default()
                            .push(child);
                    }
                }
            }
            for kin in kinds.into_values() {
                candidates.push((Reverse(self.0[kin[0]].level), kin.iter().map(|&id| self.0[id].size).sum(), kin));
            }
        }
    }

    /// For each scope, the one whose box holds its own items.
    pub(super) fn boxes(&self) -> Vec<usize> {
        let mut boxes = vec![0; self.0.len()];
        let mut pending = vec![0];
        while let Some(id) = pending.pop() {
            for &child in &self.0[id].children {
                boxes[child] = if self.0[id].is_open && boxes[id] == id { child } else { boxes[id] };
                pending.push(child);
            }
        }
        boxes
    }
}

/// `name` up to the end of its first word with a digit after the byte `start`, if words follow: `block_1_` of `block_1_relu`.
fn block_name(name: &str, start: usize) -> Option<&str> {
    let digit = start + name.get(start..)?.find(|c: char| c.is_ascii_digit())?;
    let (block, rest) = name.split_at(digit + name[digit..].find('_')? + 1);
    rest.contains(char::is_alphabetic).then_some(block)
}

/// The scopes that TensorFlow makes for training mirror the whole model, and are tied to every part of it.
pub(super) fn is_training(scope: &str) -> bool {
    let optimizers = ["Adadelta", "Adagrad", "Adam", "Ftrl", "GradientDescent", "Momentum", "RMSProp", "SGD"];
    let scope = without_number(scope);
    matches!(scope, "gradients" | "gradient_tape" | "OptimizeLoss") || optimizers.contains(&scope)
}

//! Boxes and arrows for a folded flow.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use super::canvas::{BoxStyle, Canvas};
use super::flow::Flow;
use super::fold::{Scope, Scopes, is_training};

/// A box with more arrows in or out than these gives their number instead: they would cross the whole page.
const MOST_ARROWS: [usize; 2] = [12, 24];
/// The same for a scope of training.
const MOST_TRAINING_ARROWS: [usize; 2] = [3, 3];

/// All the edges from one box to another.
#[derive(Default)]
struct Arrow<'f> {
    carries_data: bool,
    /// Set while all its tensors have one known shape.
    shape: Option<&'f str>,
}

struct Picture<'f, 'a> {
    flow: &'f Flow<'a>,
    scopes: &'f [Scope<'a>],
    /// The items in each box.
    members: Vec<Vec<usize>>,
    /// For each box, the arrows in and out that are not drawn.
    cut: Vec<[usize; 2]>,
}

pub(super) fn write(flow: &Flow, scopes: &Scopes, title: &str, cuts_hubs: bool, out: impl Write) -> io::Result<()> {
    let boxes = scopes.boxes();
    let scopes = &scopes.0[..];
    let mut box_of = vec![None; flow.items.len()];
    let mut members = vec![Vec::new(); scopes.len()];
    for (scope, &home) in scopes.iter().zip(&boxes) {
        for &item in scope.own.iter() {
            box_of[item] = Some(home);
        }
        members[home].extend_from_slice(&scope.own);
    }
    let mut arrows = arrows(flow, &box_of);
    let mut picture = Picture { flow, scopes, members, cut: vec![[0; 2]; scopes.len()] };
    if cuts_hubs && flow.is_simplified {
        picture.cut_hubs(&mut arrows);
    }
    let mut canvas = Canvas::new(out, title, "TB")?;
    scopes[0].children.iter().try_for_each(|&child| picture.draw(child, "", &mut canvas))?;
    for ((from, to), arrow) in arrows {
        canvas.edge(from, to, arrow.shape.unwrap_or_default(), !arrow.carries_data)?;
    }
    canvas.finish()
}

fn arrows<'f>(flow: &'f Flow, box_of: &[Option<usize>]) -> BTreeMap<(usize, usize), Arrow<'f>> {
    let mut arrows: BTreeMap<_, Arrow> = BTreeMap::new();
    for (id, item) in flow.drawn() {
        for &(input, source) in item.inputs.iter().filter(|(_, source)| !(source.is_control && flow.is_simplified)) {
            let Some(ends) = box_of[input].zip(box_of[id]).filter(|(from, to)| from != to) else { continue };
            let arrow = arrows.entry(ends).or_default();
            if !source.is_control {
                let shape = source.is_first.then_some(flow.items[input].shape.as_str());
                arrow.shape = shape.filter(|_| !arrow.carries_data || arrow.shape == shape);
                arrow.carries_data = true;
            }
        }
    }
    arrows
}

impl Picture<'_, '_> {
    fn cut_hubs(&mut self, arrows: &mut BTreeMap<(usize, usize), Arrow<'_>>) {
        let mut degrees = vec![[0; 2]; self.scopes.len()];
        for &(from, to) in arrows.keys() {
            degrees[to][0] += 1;
            degrees[from][1] += 1;
        }
        arrows.retain(|&(from, to), _| {
            let is_hub = |&(id, side): &(usize, usize)| {
                let most = if is_training(self.scopes[id].name) { MOST_TRAINING_ARROWS } else { MOST_ARROWS };
                // A box at the other end that has just this arrow is drawn beside it.
                degrees[id][side] > most[side] && degrees[from + to - id].iter().sum::<usize>() > 1
            };
            let mut is_kept = true;
            for (id, side) in [(to, 0), (from, 1)].into_iter().filter(is_hub) {
                self.cut[id][side] += 1;
                is_kept = false;
            }
            is_kept
        });
    }

    /// `outer` holds the names of the scopes around it that hold nothing else, and so get no frame.
    fn draw(&self, id: usize, outer: &str, canvas: &mut Canvas<impl Write>) -> io::Result<()> {
        let scope = &self.scopes[id];
        let name = format!("{outer}{}{}", scope.name, if scope.is_group { "*" } else { "" });
        match &scope.children[..] {
            [only] if scope.is_open && scope.is_group => self.draw(*only, outer, canvas),
            [only] if scope.is_open && scope.own.is_empty() => self.draw(*only, &format!("{name}/"), canvas),
            [_, ..] if scope.is_open => {
                canvas.open_cluster(id, &name)?;
                self.draw_box(id, scope.name, canvas)?;
                scope.children.iter().try_for_each(|&child| self.draw(child, "", canvas))?;
                canvas.close_cluster()
            }
            _ => self.draw_box(id, &name, canvas),
        }
    }

    fn draw_box(&self, id: usize, name: &str, canvas: &mut Canvas<impl Write>) -> io::Result<()> {
        let (mut lines, look) = match self.members[id][..] {
            [] => return Ok(()),
            [only] => {
                let item = &self.flow.items[only];
                let op = if name.rsplit('/').next() == Some(item.op) { "" } else { item.op };
                ([&[name.to_owned(), op.to_owned()], &item.details[..]].concat(), item.look)
            }
            ref members => (vec![name.to_owned(), self.describe(members)], BoxStyle::Folded),
        };
        let cut = self.cut[id].iter().zip(["fed by", "feeds"]).filter(|(count, _)| **count > 0);
        lines.extend(cut.map(|(count, verb)| format!("({verb} {count} more)")));
        canvas.node(id, &lines, look)
    }

    /// The number of nodes and the ops that say most about them.
    fn describe(&self, members: &[usize]) -> String {
        const OPS_NAMED: usize = 2;
        const CHIEF: [&str; 8] = ["Conv", "MatMul", "Einsum", "BatchNorm", "Pool", "LSTM", "Softmax", "Gather"];
        let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
        for &item in members.iter() {
            *counts.entry(self.flow.items[item].op).or_default() += 1;
        }
        let mut ops: Vec<(&str, usize)> = counts.into_iter().collect();
        ops.sort_by_key(|&(op, count)| {
            let moves_data = matches!(op, "Const" | "Identity" | "ReadVariableOp" | "Reshape" | "Shape");
            (!CHIEF.iter().any(|chief| op.contains(chief)), moves_data, Reverse(count))
        });
        let mut named: Vec<&str> = ops.iter().take(OPS_NAMED).map(|&(op, _)| op).collect();
        if ops.len() > OPS_NAMED {
            named.push("…");
        }
        format!("{} nodes: {}", members.len(), named.join(", "))
    }
}

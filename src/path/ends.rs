//! Where a path can end, whatever the data: what lets an edit that matches nothing still check its value.

use super::program::{Op, OpId, Route};
use super::select::{Target, Visitor};
use super::trail::Hop;
use crate::error::Result;
use crate::view::{Key, Raw, View};

/// Calls `visitor` with the default value of each place where the operations from `start` can end. The indexes and keys
/// in its trail are made up.
pub(super) fn visit<'a>(ops: &[Op], start: OpId, view: View<'a>, visitor: Visitor<'_, 'a>) -> Result<()> {
    let root = Target::root(view.empty(view.def()), 0);
    Ends { ops, view, visitor, is_seen: vec![false; ops.len()] }.run(start, &root)
}

struct Ends<'p, 'v, 'a> {
    ops: &'p [Op],
    view: View<'a>,
    visitor: Visitor<'v, 'a>,
    is_seen: Vec<bool>,
}

impl<'a> Ends<'_, '_, 'a> {
    fn run(&mut self, op: OpId, at: &Target<'a, '_>) -> Result<()> {
        if std::mem::replace(&mut self.is_seen[op], true) {
            return Ok(());
        }
        let schema = self.view.schema();
        match (&self.ops[op], at.raw) {
            (Op::Done, _) => (self.visitor)(at).map(drop),
            (&Op::Field(route), Raw::Message(view)) => self.field(view, route, at),
            (Op::Oneof { cases, .. }, Raw::Message(view)) => {
                cases.iter().try_for_each(|&case| self.field(view, case, at))
            }
            (&(Op::RemoveOr(next) | Op::Filter(_, next) | Op::Holds(_, next)), _) => self.run(next, at),
            (&Op::Both(first, second), _) => {
                self.run(first, at)?;
                self.run(second, at)
            }
            (&(Op::Element(_, next) | Op::Slice(_, _, next)), Raw::List(list)) => {
                let field = list.field();
                let element = match (field.child(), field.enum_type()) {
                    (Some(def), _) => Raw::Message(self.view.empty(def)),
                    (_, Some(ty)) => Raw::Bits(ty.default_number() as u64),
                    _ if field.kind().is_numeric() => Raw::Bits(0),
                    _ => Raw::Bytes(&[]),
                };
                self.run(next, &at.part(Hop::Element(0), element, false))
            }
            (&(Op::Entry(_, next) | Op::Entries(next)), Raw::Map(map)) => {
                let entry = Raw::Message(self.view.empty(map.entry_def()));
                self.run(next, &at.part(Hop::Entry(Key::Unsigned(0)), entry, false))
            }
            (Op::Anywhere(search), _) => {
                let mut routes: Vec<_> = search.routes.iter().collect();
                routes.sort_unstable();
                routes.into_iter().try_for_each(|(&id, &route)| self.field(self.view.empty(schema.def(id)), route, at))
            }
            (&Op::Cast(id, next), _) => {
                let def = schema.def(id);
                self.run(next, &at.part(Hop::Cast(def), Raw::Message(self.view.empty(def)), false))
            }
            _ => Ok(()),
        }
    }

    fn field(&mut self, view: View<'a>, (index, next): Route, at: &Target<'a, '_>) -> Result<()> {
        let field = &view.def().fields[index];
        self.run(next, &Target { field: Some(field), ..at.part(Hop::Field(field), view.default_of(field), false) })
    }
}

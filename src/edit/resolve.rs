//! Finds an edit's targets and checks its values, without changing anything.

use foldhash::HashMap;

use super::field_writer::{Destination, Extent};
use super::plan::{Action, Plan};
use super::to_value::{Outline, ToValue};
use crate::error::{Error, Result};
use crate::path::{Hop, Hops, Mode, Resolved, Selector, Target, slice_range};
use crate::schema::{FieldDef, Kind, Schema, TypeId};
use crate::view::{Document, FromValue, List, Raw, View, write_element, write_field};
use crate::wire::Writer;

/// Plans edits to one message.
#[derive(Clone, Copy)]
pub(crate) struct Planner<'a> {
    pub(super) view: View<'a>,
    /// That of the message in the outermost one.
    pub(super) depth: u32,
}

type Placement = (Extent, fn(u32) -> Action);

impl<'a> Planner<'a> {
    pub(crate) fn new(view: View<'a>, depth: u32) -> Self {
        Planner { view, depth }
    }

    pub(crate) fn set(self, path: &dyn Selector, value: &dyn ToValue) -> Result<Plan> {
        if matches!(value.outline(), Outline::Absent) {
            return self.clear(path);
        }
        let path = path.resolve(self.view)?;
        match (path.last_slice(), value.outline()) {
            (Some((lists, start, end)), Outline::Sequence { .. }) => self.replace_slices(&lists, start, end, value),
            _ => self.constant(&path, value, |target| Ok((extent(target.raw, target.field)?, Action::Set))),
        }
    }

    pub(crate) fn push(self, path: &dyn Selector, value: &dyn ToValue) -> Result<Plan> {
        self.constant(&path.resolve(self.view)?, value, |target| match (target.raw, target.field) {
            (Raw::List(_) | Raw::Map(_), _) => Ok((Extent::Appended, Action::Push)),
            (_, field) => {
                let what = field.map_or(String::new(), |field| format!(" of {}", self.view.field(field)));
                Err(Error::mismatch(format!("this is one value{what}, and only a list or a map can be pushed to"))
                    .with_hint("set it"))
            }
        })
    }

    fn constant(
        self,
        path: &Resolved<'_>,
        value: &dyn ToValue,
        place: impl Fn(&Target<'_, '_>) -> Result<Placement>,
    ) -> Result<Plan> {
        // One value serves all the targets that have the same field at the same depth.
        let mut checked: HashMap<(TypeId, u32, u32), u32> = HashMap::default();
        let mut plan = Plan::default();
        path.visit_at(self.view, self.depth, creating(path, value), &mut |target| {
            located(target, || {
                let (field, hops) = place_of(target.field, &target.trail.hops())?;
                let (extent, action) = place(target)?;
                let key = (field.owner, field.index, target.depth);
                let id = match checked.get(&key) {
                    Some(&id) => id,
                    None => plan.add_value(self.destination(field, extent, target).check(value)?),
                };
                checked.insert(key, id);
                plan.add(&hops, action(id));
                name_new_anys(&mut plan, self.view.schema(), target)
            })
        })?;
        self.check_if_unmatched(&plan, path, |end| {
            let (field, _) = place_of(end.field, &end.trail.hops())?;
            self.destination(field, place(end)?.0, end).check(value).map(drop)
        })?;
        Ok(plan)
    }

    /// Puts the elements of `value` in the place of a slice of each list, as Python's `list[start:end] = value` does.
    fn replace_slices(
        self,
        lists: &Resolved<'_>,
        start: Option<i64>,
        end: Option<i64>,
        value: &dyn ToValue,
    ) -> Result<Plan> {
        let check = |list: List<'a>, target: &Target<'a, '_>| {
            self.destination(list.field().def, Extent::All, target).check(value)
        };
        let mut plan = Plan::default();
        lists.visit_at(self.view, self.depth, creating(lists, value), &mut |target| {
            located(target, || {
                let Raw::List(old) = target.raw else { return Ok(()) };
                let field = old.field();
                let new = check(old, target)?;
                let replaced = slice_range(old, start, end);
                let mut out = Writer::default();
                let copy = |out: &mut Writer, positions: std::ops::Range<usize>| {
                    let elements = old.raw_iter().enumerate().take(positions.end).skip(positions.start);
                    elements.for_each(|(index, element)| old.copy_element(index, element, out));
                };
                copy(&mut out, 0..replaced.start);
                write_field(field.def, new.view().raw_or_default(field.def), &mut out);
                copy(&mut out, replaced.end..usize::MAX);
                let id =
                    plan.add_value(Document::parse_at(field.schema, field.owner(), out.finish().into(), target.depth)?);
                plan.add(&target.trail.hops(), Action::Set(id));
                name_new_anys(&mut plan, self.view.schema(), target)
            })
        })?;
        self.check_if_unmatched(&plan, lists, |end| match end.raw {
            Raw::List(list) => check(list, end).map(drop),
            _ => Err(Error::mismatch("only a list has slices")),
        })?;
        Ok(plan)
    }

    pub(crate) fn modify<T: FromValue<'a>, U: ToValue>(
        self,
        path: &dyn Selector,
        mut change: impl FnMut(T) -> U,
    ) -> Result<Plan> {
        let path = path.resolve(self.view)?;
        let mode = match path.is_single() {
            true => Mode::Create { must_match: true, switches_case: false, value_kind: None },
            false => Mode::Present,
        };
        let mut plan = Plan::default();
        let mut has_matched = false;
        path.visit_at(self.view, self.depth, mode, &mut |target| {
            has_matched = true;
            let value = change(target.read(self.view)?);
            located(target, || {
                if matches!(value.outline(), Outline::Absent) {
                    return clear(&mut plan, target);
                }
                let (field, hops) = place_of(target.field, &target.trail.hops())?;
                let extent = extent(target.raw, target.field)?;
                let id = plan.add_value(self.destination(field, extent, target).check(&value)?);
                plan.add(&hops, Action::Set(id));
                name_new_anys(&mut plan, self.view.schema(), target)
            })
        })?;
        if !has_matched {
            self.check_if_unmatched(&plan, &path, |end| {
                let value = end.value();
                // A default may be no good value, as that of a `DataType` is not, and still be of the right type.
                if T::from_value(value).is_some() || T::refusal(value).is_some() {
                    return Ok(());
                }
                Err(value.not_a::<T>(end.field.map(|field| self.view.field(field))))
            })?;
        }
        Ok(plan)
    }

    pub(crate) fn clear(self, path: &dyn Selector) -> Result<Plan> {
        let mut plan = Plan::default();
        let visitor = &mut |target: &Target<'a, '_>| located(target, || clear(&mut plan, target));
        path.resolve(self.view)?.visit_at(self.view, self.depth, Mode::Remove, visitor)?;
        Ok(plan)
    }

    /// A wrong type is an error whatever the data: some place where the path can end must pass `check`.
    pub(crate) fn check_if_unmatched(
        self,
        plan: &Plan,
        path: &Resolved<'_>,
        check: impl Fn(&Target<'a, '_>) -> Result<()>,
    ) -> Result<()> {
        if plan.count() > 0 {
            return Ok(());
        }
        let mut outcome = None;
        path.visit_ends(self.view, &mut |end| {
            if !matches!(outcome, Some(Ok(()))) {
                let checked = check(end);
                if checked.is_ok() || outcome.is_none() {
                    outcome = Some(checked);
                }
            }
            Ok(true)
        })?;
        outcome.unwrap_or(Ok(()))
    }

    fn destination(self, field: &'a FieldDef, extent: Extent, target: &Target<'a, '_>) -> Destination<'a> {
        let field = self.view.field(field);
        let message = target.raw.message().map(|view| view.def()).or(field.child());
        Destination { field, extent, message, depth: target.depth }
    }
}

/// How `set` and `push` go through what is missing.
fn creating(path: &Resolved<'_>, value: &dyn ToValue) -> Mode {
    let is_single = path.is_single();
    let value_kind = (!is_single).then(|| value.value_kind().unwrap_or(Kind::Int64));
    Mode::Create { must_match: is_single, switches_case: is_single, value_kind }
}

/// Sets the `type_url` of each `Any` that the way to `target` creates.
fn name_new_anys(plan: &mut Plan, schema: &Schema, target: &Target<'_, '_>) -> Result<()> {
    let Some(first) = target.new_any else { return Ok(()) };
    let hops = target.trail.hops();
    for at in first as usize..hops.len() {
        if let [Hop::Field(value), Hop::Cast(held), ..] = hops[at..]
            && let any = schema.def(value.owner)
            && any.is_any()
        {
            let mut out = Writer::default();
            write_element(&any.fields[0], Raw::Bytes(held.type_url().as_bytes()), &mut out);
            let url = plan.add_value(Document::parse_at(schema, any, out.finish().into(), 0)?);
            plan.add_uncounted(&[&hops[..at], &[Hop::Field(&any.fields[0])]].concat(), Action::Set(url));
        }
    }
    Ok(())
}

fn clear(plan: &mut Plan, target: &Target<'_, '_>) -> Result<()> {
    let (_, hops) = place_of(target.field, &target.trail.hops())?;
    if target.is_set {
        plan.add(without_entry_value(&hops), Action::Clear);
    }
    Ok(())
}

/// `attr["T"]` is the entry's value, and without a value there is no entry.
pub(super) fn without_entry_value<'h, 't>(hops: &'h [Hop<'t>]) -> &'h [Hop<'t>] {
    match hops {
        [.., Hop::Entry(_), Hop::Field(_)] => &hops[..hops.len() - 1],
        _ => hops,
    }
}

fn located(target: &Target<'_, '_>, work: impl FnOnce() -> Result<()>) -> Result<bool> {
    work().map(|()| true).map_err(|error| error.inside(target.trail.location()))
}

/// A target's field and the way to it. A message in bytes stands for those bytes.
pub(super) fn place_of<'a, 't>(field: Option<&'a FieldDef>, hops: &[Hop<'t>]) -> Result<(&'a FieldDef, Hops<'t>)> {
    let field =
        field.ok_or_else(|| Error::mismatch("an edit needs a path to a field, and `.` is the whole message"))?;
    match hops {
        [.., Hop::Entry(_), Hop::Field(key)] if key.index == 0 => {
            Err(Error::mismatch("a map's key cannot be changed").with_hint("set the new key, and clear the old"))
        }
        [to_bytes @ .., Hop::Cast(_)] => Ok((field, Hops::from_slice(to_bytes))),
        _ => Ok((field, Hops::from_slice(hops))),
    }
}

/// How much of its field a new value in the place of `old` stands for.
fn extent(old: Raw<'_>, field: Option<&FieldDef>) -> Result<Extent> {
    match (old, field) {
        (Raw::List(_) | Raw::Map(_), _) => Ok(Extent::All),
        (Raw::Message(entry), Some(_)) if entry.def().is_map_entry => {
            Err(Error::mismatch("a map's entry cannot be replaced").with_hint("set its `.value`"))
        }
        _ => Ok(Extent::One),
    }
}

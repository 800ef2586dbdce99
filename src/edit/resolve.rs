//! Finds an edit's targets and checks its values, without changing anything.

use foldhash::HashMap;

use super::plan::{Action, Plan};
use super::to_value::{Extent, Sink, ToValue};
use crate::error::{Error, Result};
use crate::path::{Hop, Mode, Selector, Target};
use crate::schema::{FieldDef, Schema, TypeId};
use crate::view::{Document, FromValue, Raw, View, write_element};
use crate::wire::Writer;

pub(crate) fn plan_set(view: View<'_>, path: &dyn Selector, value: &dyn ToValue) -> Result<Plan> {
    if value.is_absent() {
        return plan_clear(view, path);
    }
    plan_constant(view, path, value, |target| Ok((extent(target)?, Action::Set)))
}

pub(crate) fn plan_push(view: View<'_>, path: &dyn Selector, value: &dyn ToValue) -> Result<Plan> {
    plan_constant(view, path, value, |target| match (target.raw, target.field) {
        (Raw::List(_) | Raw::Map(_), _) => Ok((Extent::Appended, Action::Push)),
        (_, field) => {
            let what = field.map_or(String::new(), |field| format!(" of {}", view.field(field)));
            Err(Error::mismatch(format!("this is one value{what}, and only a list or a map can be pushed to"))
                .with_hint("set it"))
        }
    })
}

type Placement = (Extent, fn(u32) -> Action);

fn plan_constant(
    view: View<'_>,
    path: &dyn Selector,
    value: &dyn ToValue,
    place: impl Fn(&Target<'_, '_>) -> Result<Placement>,
) -> Result<Plan> {
    let path = path.resolve(view)?;
    // One value serves all the targets that have the same field at the same depth.
    let mut checked: HashMap<(TypeId, u32, u32, bool), u32> = HashMap::default();
    let mut plan = Plan::default();
    let mode = Mode::Create { must_match: path.is_single(), switches_case: path.is_single() };
    path.visit(view, mode, &mut |target| {
        located(target, || {
            let (field, hops) = place_of(target)?;
            let (extent, action) = place(target)?;
            let key = (field.owner, field.index, target.depth, target.is_new_feature);
            let id = match checked.get(&key) {
                Some(&id) => id,
                None => plan.add_value(Sink::check(view.field(field), extent, target, value)?),
            };
            checked.insert(key, id);
            plan.add(&hops, action(id));
            name_new_anys(&mut plan, view.schema(), target)
        })
    })?;
    Ok(plan)
}

pub(crate) fn plan_modify<'a, T: FromValue<'a>, U: ToValue>(
    view: View<'a>,
    path: &dyn Selector,
    mut change: impl FnMut(T) -> U,
) -> Result<Plan> {
    let path = path.resolve(view)?;
    let mode = if path.is_single() { Mode::Create { must_match: true, switches_case: false } } else { Mode::Present };
    let mut plan = Plan::default();
    path.visit(view, mode, &mut |target| {
        let value = change(target.read(view)?);
        located(target, || {
            if value.is_absent() {
                return clear(&mut plan, target);
            }
            let (field, hops) = place_of(target)?;
            let id = plan.add_value(Sink::check(view.field(field), extent(target)?, target, &value)?);
            plan.add(&hops, Action::Set(id));
            name_new_anys(&mut plan, view.schema(), target)
        })
    })?;
    Ok(plan)
}

pub(crate) fn plan_clear(view: View<'_>, path: &dyn Selector) -> Result<Plan> {
    let mut plan = Plan::default();
    path.resolve(view)?.visit(view, Mode::Remove, &mut |target| located(target, || clear(&mut plan, target)))?;
    Ok(plan)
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
    let (_, mut hops) = place_of(target)?;
    // `attr["T"]` is the entry's value, and without a value there is no entry.
    if matches!(hops[..], [.., Hop::Entry(_), Hop::Field(_)]) {
        hops.pop();
    }
    if target.is_set {
        plan.add(&hops, Action::Clear);
    }
    Ok(())
}

fn located(target: &Target<'_, '_>, work: impl FnOnce() -> Result<()>) -> Result<bool> {
    work().map(|()| true).map_err(|error| error.inside(target.trail.location()))
}

/// The target's field and the way to it. A message in bytes stands for those bytes.
fn place_of<'a, 't>(target: &Target<'a, 't>) -> Result<(&'a FieldDef, smallvec::SmallVec<[Hop<'t>; 12]>)> {
    let field =
        target.field.ok_or_else(|| Error::mismatch("an edit needs a path to a field, and `.` is the whole message"))?;
    let mut hops = target.trail.hops();
    match hops[..] {
        [.., Hop::Entry(_), Hop::Field(key)] if key.index == 0 => {
            return Err(
                Error::mismatch("a map's key cannot be changed").with_hint("set the new key, and clear the old")
            );
        }
        [.., Hop::Cast(_)] => drop(hops.pop()),
        _ => {}
    }
    Ok((field, hops))
}

/// How much of its field a new value at the target stands for.
fn extent(target: &Target<'_, '_>) -> Result<Extent> {
    match (target.raw, target.field) {
        (Raw::List(_) | Raw::Map(_), _) => Ok(Extent::All),
        (Raw::Message(entry), Some(_)) if entry.def().is_map_entry => {
            Err(Error::mismatch("a map's entry cannot be replaced").with_hint("set its `.value`"))
        }
        _ => Ok(Extent::One),
    }
}

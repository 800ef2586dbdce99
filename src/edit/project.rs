//! Projection: a copy with only what some paths match.

use super::plan::{Action, Change, Plan, Selection, Way};
use crate::error::Result;
use crate::path::{Mode, Selector};
use crate::schema::FieldDef;
use crate::view::{Document, List, Map, Raw, View, write_element};
use crate::wire::Writer;

impl View<'_> {
    /// A copy with only what `paths` match, and the messages on the way there.
    ///
    /// What is matched stays whole. An element or entry in which nothing is matched goes, and so do the unknown fields
    /// of the messages on the way. It costs the paths' search and the size of what is kept.
    ///
    /// # Errors
    ///
    /// If a path does not suit the type, or bytes that `.as(Type)` reads are damaged.
    ///
    /// ```
    /// # let ty = tfreflect::Schema::tensorflow().message("GraphDef")?;
    /// let text = r#"node { name: "a" op: "Const" } node { name: "b" op: "Neg" } version: 1"#;
    /// let graph = tfreflect::Document::parse_text(&ty, text)?;
    /// let names = graph.view().project([r#"node[op == "Neg"].name"#, "version"])?;
    /// assert_eq!(names.to_string(), "node {\n  name: \"b\"\n}\nversion: 1\n");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn project(&self, paths: impl IntoIterator<Item: Selector>) -> Result<Document> {
        let mut plan = Plan::default();
        let mut keeps_all = false;
        for path in paths {
            // As for `clear`, `@name` is the feature rather than its values.
            path.resolve(*self)?.visit(*self, Mode::Remove, &mut |target| {
                keeps_all |= target.field.is_none();
                plan.add(&target.trail.hops(), Action::Mark);
                Ok(true)
            })?;
        }
        if keeps_all {
            return self.to_shared_document();
        }
        let mut out = Writer::default();
        keep_fields(*self, &plan.root(), &mut out)?;
        Document::parse_at(self.schema(), self.def(), out.finish().into(), 0)
    }
}

fn keep_fields(view: View<'_>, kept: &Selection<'_>, out: &mut Writer) -> Result<()> {
    let fields = &view.def().fields;
    let mut changes = kept.changes().peekable();
    // An entry means nothing without its key, nor an `Any` without its type.
    if (view.def().is_map_entry || view.def().is_any()) && changes.peek().is_some_and(|first| first.0 != Way::Field(0))
    {
        view.copy_field(&fields[0], out);
    }
    for (way, change) in changes {
        let Way::Field(index) = way else { continue };
        let field = &fields[index];
        match view.raw(field) {
            None => {}
            Some(_) if change.is_marked() => view.copy_field(field, out),
            Some(Raw::List(list)) => keep_elements(view, list, &change.below(), out)?,
            Some(Raw::Map(map)) => keep_entries(view, map, &change.below(), out)?,
            Some(single) => keep_element(view, field, single, change, out)?,
        }
    }
    Ok(())
}

fn keep_elements(owner: View<'_>, list: List<'_>, kept: &Selection<'_>, out: &mut Writer) -> Result<()> {
    let field = list.field().def;
    let run = field.is_packed.then(|| out.open(field));
    let mut elements = list.raw_iter();
    let mut next = 0;
    for (way, change) in kept.changes() {
        let Way::Element(index) = way else { continue };
        match elements.nth(index - next) {
            Some(number) if run.is_some() => out.bits(field.kind, number.bits()),
            Some(element) => keep_element(owner, field, element, change, out)?,
            None => {}
        }
        next = index + 1;
    }
    if let Some(run) = run {
        out.close(run);
    }
    Ok(())
}

fn keep_entries(owner: View<'_>, map: Map<'_>, kept: &Selection<'_>, out: &mut Writer) -> Result<()> {
    for (way, change) in kept.changes() {
        if let Way::Entry(key) = way
            && let Some(entry) = map.entry(key)
        {
            keep_element(owner, map.field().def, Raw::Message(entry), change, out)?;
        }
    }
    Ok(())
}

/// Writes one record of `field`: whole if it is marked, else with what is kept inside it.
fn keep_element(
    owner: View<'_>,
    field: &FieldDef,
    value: Raw<'_>,
    change: Change<'_, '_>,
    out: &mut Writer,
) -> Result<()> {
    if change.is_marked() {
        write_element(field, value, out);
        return Ok(());
    }
    let below = change.below();
    let record = out.open(field);
    match (value, below.changes().next()) {
        (Raw::Message(inner), _) => keep_fields(inner, &below, out)?,
        (_, Some((Way::Cast(id), inside))) if !inside.is_marked() => {
            let inner = owner.parse_embedded(owner.schema().def(id), value.bytes(), 0)?;
            keep_fields(inner.view(), &inside.below(), out)?;
        }
        _ => out.raw(value.bytes()),
    }
    out.close(record);
    Ok(())
}

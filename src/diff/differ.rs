//! Walks two messages side by side.

use super::align::{Naming, Pair, align};
use super::ignored::{Ignored, Side};
use super::{CompareOptions, Difference};
use crate::location::{Location, Quoted};
use crate::path::Hop;
use crate::schema::{FieldDef, Kind, MessageDef, Shape};
use crate::view::{List, Map, Raw, Value, View, cmp_raw};
use crate::wire::UnknownValue;

pub(super) struct Differ<'o, 'a> {
    options: &'o CompareOptions,
    here: Location,
    depth: u32,
    found: Vec<Difference<'a>>,
}

impl<'o, 'a> Differ<'o, 'a> {
    pub(super) fn run(
        options: &'o CompareOptions,
        old: Side<'_, View<'a>>,
        new: Side<'_, View<'a>>,
    ) -> Vec<Difference<'a>> {
        let mut differ = Differ { options, here: Location::default(), depth: 0, found: Vec::new() };
        differ.message(old, new);
        differ.found
    }

    fn within(&mut self, step: impl FnOnce(Location) -> Location, work: impl FnOnce(&mut Self)) {
        let outer = self.here.mark();
        self.here = step(std::mem::take(&mut self.here));
        work(self);
        self.here.rewind(outer);
    }

    fn summarise(&mut self, detail: String) {
        self.found.push(Difference { location: self.here.clone(), old: None, new: None, detail: Some(detail) });
    }

    fn message(&mut self, old: Side<'_, View<'a>>, new: Side<'_, View<'a>>) {
        if old.1.is_whole() || new.1.is_whole() {
            return;
        }
        let verdict = self.options.meaning.and_then(|meaning| meaning.compare(old.0, new.0, self.options.tolerance));
        // A difference of the whole may lie in an ignored part, which only going through the fields can tell.
        if let Some(verdict) = verdict.filter(|verdict| verdict.is_none() || !old.1.has_parts() && !new.1.has_parts()) {
            let location = self.here.clone();
            let old = Some(Value::Message(old.0));
            let new = Some(Value::Message(new.0));
            return self.found.extend(verdict.is_some().then_some(Difference { location, old, new, detail: verdict }));
        }
        self.depth += 1;
        for field in &old.0.def().fields {
            let value = |view: View<'a>| match field.shape {
                Shape::Explicit if !view.def().is_map_entry => view.raw(field),
                _ => Some(view.raw_or_default(field)),
            };
            let hop = Hop::Field(field);
            let before = (value(old.0), old.1.at(hop));
            let after = (value(new.0), new.1.at(hop));
            if !is_same(field, before.0, after.0) {
                self.within(
                    |place| place.field(&field.path_name()),
                    |this| this.value((old.0, new.0), field, before, after),
                );
            }
        }
        self.depth -= 1;
        self.unknown_fields(old.0, new.0);
    }

    fn unknown_fields(&mut self, old: View<'a>, new: View<'a>) {
        if old.unknown_content() != new.unknown_content() {
            self.summarise(format!("unknown fields {} -> {}", list_unknown(old), list_unknown(new)));
        }
    }

    /// Two values that are not the same, of a field of `owners` or of its elements.
    fn value(
        &mut self,
        owners: (View<'a>, View<'a>),
        field: &'a FieldDef,
        old: Side<'_, Option<Raw<'a>>>,
        new: Side<'_, Option<Raw<'a>>>,
    ) {
        if old.1.is_whole() || new.1.is_whole() {
            return;
        }
        let is_handled = match (old.0, new.0) {
            (Some(Raw::Message(before)), Some(Raw::Message(after))) => {
                return self.message((before, old.1), (after, new.1));
            }
            (Some(Raw::List(before)), Some(Raw::List(after))) => {
                return self.list(owners, (before, old.1), (after, new.1));
            }
            (Some(Raw::Map(before)), Some(Raw::Map(after))) => {
                return self.map(owners, (before, old.1), (after, new.1));
            }
            (Some(Raw::Bytes(before)), Some(Raw::Bytes(after))) => {
                self.embedded(owners, field, (before, old.1), (after, new.1))
            }
            (Some(Raw::Bits(before)), Some(Raw::Bits(after))) => self.is_close(field.kind, before, after),
            (Some(Raw::Message(only)), None) if !field.is_repeated() => self.is_all_ignored((only, old.1)),
            (None, Some(Raw::Message(only))) if !field.is_repeated() => self.is_all_ignored((only, new.1)),
            _ => false,
        };
        if !is_handled {
            let old = old.0.map(|raw| raw.into_value(field));
            let new = new.0.map(|raw| raw.into_value(field));
            self.found.push(Difference { location: self.here.clone(), old, new, detail: None });
        }
    }

    fn is_close(&self, kind: Kind, old: u64, new: u64) -> bool {
        let (old, new) = match kind {
            Kind::Float => (f32::from_bits(old as u32).into(), f32::from_bits(new as u32).into()),
            Kind::Double => (f64::from_bits(old), f64::from_bits(new)),
            _ => return false,
        };
        self.options.tolerance > 0.0 && ((old - new).abs() <= self.options.tolerance || old.is_nan() && new.is_nan())
    }

    /// Whether a message that only one side has is there just for the sake of what is ignored.
    fn is_all_ignored(&self, only: Side<'_, View<'a>>) -> bool {
        let nothing = (only.0.empty(only.0.def()), Ignored::nothing());
        only.1.has_parts() && !only.0.is_empty() && Differ::run(self.options, only, nothing).is_empty()
    }

    /// Compares bytes as the messages that they hold, if their type is known and both parse.
    fn embedded(
        &mut self,
        owners: (View<'a>, View<'a>),
        field: &'a FieldDef,
        old: Side<'_, &'a [u8]>,
        new: Side<'_, &'a [u8]>,
    ) -> bool {
        let schema = owners.0.schema();
        let in_any = || -> Option<&'a MessageDef> {
            let ((old_url, def, _), (new_url, ..)) = (owners.0.any_parts()?, owners.1.any_parts()?);
            def.filter(|_| old_url == new_url)
        };
        let declared = || schema.def_named(self.options.meaning?.embedded_type(owners.0.field(field))?);
        let def = old.1.cast().or(new.1.cast()).map(|id| schema.def(id)).or_else(in_any).or_else(declared);
        let Some(def) = def.filter(|_| field.kind == Kind::Bytes) else { return false };
        let (Ok(before), Ok(after)) =
            (owners.0.embedded(def, old.0, self.depth), owners.1.embedded(def, new.0, self.depth))
        else {
            return false;
        };
        let hop = Hop::Cast(def);
        self.within(
            |place| place.cast(&def.full_name),
            |this| this.message((before, old.1.at(hop)), (after, new.1.at(hop))),
        );
        true
    }

    fn list(&mut self, owners: (View<'a>, View<'a>), old: Side<'_, List<'a>>, new: Side<'_, List<'a>>) {
        let field = old.0.field();
        let set_key = self.options.meaning.and_then(|meaning| meaning.set_key(field));
        let named = Naming::of(field.schema, field.def, set_key.unwrap_or("name"))
            .and_then(|naming| Some((naming.pair(old, new)?, naming)));
        let (pairs, naming) = named.map_or_else(|| (align(old, new), None), |(pairs, naming)| (pairs, Some(naming)));
        if naming.is_some() && set_key.is_none() && is_reordered(&pairs) {
            self.summarise("the elements are in another order".to_owned());
        }
        let mut old_elements = ElementCursor::new(old);
        let mut new_elements = ElementCursor::new(new);
        for (old_at, new_at) in pairs {
            let before = old_elements.get(old_at);
            let after = new_elements.get(new_at);
            if is_same(field.def, before.0, after.0) {
                continue;
            }
            let step = |place: Location| match (&naming, before.0.or(after.0).and_then(Raw::message)) {
                (Some(naming), Some(element)) => {
                    place.subscript(format_args!("{} == {}", naming.path(), Quoted(naming.name(element))))
                }
                _ => place.index(old_at.or(new_at).unwrap_or(0)),
            };
            self.within(step, |this| this.value(owners, field.def, before, after));
        }
    }

    fn map(&mut self, owners: (View<'a>, View<'a>), old: Side<'_, Map<'a>>, new: Side<'_, Map<'a>>) {
        let field = &old.0.entry_def().fields[1];
        let mut old_entries = old.0.entries().peekable();
        let mut new_entries = new.0.entries().peekable();
        self.depth += 1;
        while let Some(key) = old_entries.peek().into_iter().chain(new_entries.peek()).map(View::entry_key).min() {
            let before = old_entries.next_if(|entry| entry.entry_key() == key);
            let after = new_entries.next_if(|entry| entry.entry_key() == key);
            if before == after {
                continue;
            }
            let old_value = before.map(|entry| entry.entry_value());
            let new_value = after.map(|entry| entry.entry_value());
            let ignored = [old.1, new.1].map(|ignored| ignored.at(Hop::Entry(key)).at(Hop::Field(field)));
            self.within(
                |place| place.subscript(key),
                |this| {
                    if !is_same(field, old_value, new_value) {
                        this.value(owners, field, (old_value, ignored[0]), (new_value, ignored[1]));
                    }
                    if let (Some(before), Some(after), false) =
                        (before, after, ignored.iter().any(|side| side.is_whole()))
                    {
                        this.unknown_fields(before, after);
                    }
                },
            );
        }
        self.depth -= 1;
    }
}

fn is_same(field: &FieldDef, old: Option<Raw<'_>>, new: Option<Raw<'_>>) -> bool {
    match (old, new) {
        (Some(old), Some(new)) => cmp_raw(field.kind, old, new).is_eq(),
        _ => old.is_none() && new.is_none(),
    }
}

fn is_reordered(pairs: &[Pair]) -> bool {
    !pairs.iter().filter_map(|&(old, new)| old.and(new)).is_sorted()
}

fn list_unknown(view: View<'_>) -> String {
    let fields = view.unknown_fields().map(|field| match field.value() {
        UnknownValue::Varint(value) => format!("{}: {value}", field.number()),
        UnknownValue::Fixed32(value) => format!("{}: {value:#010x}", field.number()),
        UnknownValue::Fixed64(value) => format!("{}: {value:#018x}", field.number()),
        UnknownValue::Bytes(bytes) | UnknownValue::Group(bytes) => format!("{}: {}", field.number(), Quoted(bytes)),
    });
    format!("[{}]", fields.collect::<Vec<_>>().join(", "))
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

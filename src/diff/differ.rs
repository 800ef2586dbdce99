//! Walks two messages side by side.

use std::collections::VecDeque;

use foldhash::HashMap;

use super::ignored::{Ignored, Side};
use super::lists::STEPS;
use super::rules::BoundRule;
use super::{CompareOptions, Difference};
use crate::error::{Error, Result};
use crate::location::{Location, Quoted};
use crate::path::Hop;
use crate::schema::{FieldDef, Kind, MessageDef, Shape};
use crate::view::{Map, Raw, Value, View, cmp_raw};
use crate::wire::UnknownValue;

pub(super) struct Differ<'o, 'a> {
    pub(super) options: &'o CompareOptions,
    pub(super) rules: &'o [BoundRule],
    /// What is left for pairing unordered lists. `None` once that did not suffice.
    pub(super) steps: Option<u64>,
    /// The list at which they ran out.
    too_hard: Option<Location>,
    /// During a trial, whether it has met a difference.
    trial: Option<bool>,
    here: Location,
    depth: u32,
    /// What is left of the expansion limits of the two messages.
    room: u64,
    found: Vec<Difference<'a>>,
}

impl<'o, 'a> Differ<'o, 'a> {
    pub(super) fn run(
        options: &'o CompareOptions,
        rules: &'o [BoundRule],
        old: Side<'_, View<'a>>,
        new: Side<'_, View<'a>>,
    ) -> Result<Vec<Difference<'a>>> {
        let limit = |view: View<'_>| view.schema().limits().max_expansion(view.document_size());
        let mut differ = Differ {
            options,
            rules,
            steps: Some(STEPS),
            too_hard: None,
            trial: None,
            here: Location::default(),
            depth: 0,
            room: limit(old.0).saturating_add(limit(new.0)),
            found: Vec::new(),
        };
        differ.message(old, new);
        let Some(list) = differ.too_hard else { return Ok(differ.found) };
        let error = Error::unsupported("too many of these messages are alike to try them in every order");
        Err(error.with_hint("match them by a key").inside(list))
    }

    pub(super) fn give_up(&mut self) {
        self.too_hard.get_or_insert_with(|| self.here.clone());
    }

    /// Runs `work` as a trial: it reports nothing, and stops at the first difference.
    pub(super) fn finds_nothing(&mut self, work: impl FnOnce(&mut Self)) -> bool {
        let outer = self.trial.replace(false);
        work(self);
        let is_clean = std::mem::replace(&mut self.trial, outer) == Some(false);
        if self.steps.is_none() && outer.is_none() {
            self.give_up();
        }
        is_clean
    }

    pub(super) fn is_trial(&self) -> bool {
        self.trial.is_some()
    }

    /// Whether there is no need to look further.
    pub(super) fn has_verdict(&self) -> bool {
        self.trial == Some(true) || self.too_hard.is_some()
    }

    fn report(&mut self, old: Option<Value<'a>>, new: Option<Value<'a>>, detail: Option<String>) {
        match &mut self.trial {
            Some(has_found) => *has_found = true,
            None => self.found.push(Difference { location: self.here.clone(), old, new, detail }),
        }
    }

    pub(super) fn within(&mut self, step: impl FnOnce(Location) -> Location, work: impl FnOnce(&mut Self)) {
        if self.is_trial() {
            return work(self);
        }
        let outer = self.here.mark();
        self.here = step(std::mem::take(&mut self.here));
        work(self);
        self.here.rewind(outer);
    }

    pub(super) fn summarise(&mut self, detail: String) {
        self.report(None, None, Some(detail));
    }

    /// As `Meaning::compare`, while there is room for it.
    fn compare_by_meaning(&mut self, old: View<'a>, new: View<'a>) -> Option<Option<String>> {
        let meaning = self.options.meaning?;
        self.room = self.room.checked_sub(meaning.expansion(old).saturating_add(meaning.expansion(new)))?;
        meaning.compare(old, new, self.options.tolerance)
    }

    fn message(&mut self, old: Side<'_, View<'a>>, new: Side<'_, View<'a>>) {
        if old.1.is_whole() || new.1.is_whole() {
            return;
        }
        let verdict = self.compare_by_meaning(old.0, new.0);
        // A difference of the whole may lie in an ignored part, which only going through the fields can tell.
        if let Some(verdict) = verdict.filter(|verdict| verdict.is_none() || !old.1.has_parts() && !new.1.has_parts()) {
            // The old one may say only a part, such as a tensor's shape.
            if verdict.is_some() && !(self.options.is_subset && self.finds_nothing(|this| this.fields(old, new))) {
                self.report(Some(Value::Message(old.0)), Some(Value::Message(new.0)), verdict);
            }
            return;
        }
        self.fields(old, new);
    }

    fn fields(&mut self, old: Side<'_, View<'a>>, new: Side<'_, View<'a>>) {
        self.depth += 1;
        for field in &old.0.def().fields {
            if self.has_verdict() || self.options.is_subset && old.0.raw(field).is_none() {
                continue;
            }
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
        if old.unknown_content() != new.unknown_content() && !(self.options.is_subset && has_unknown_of(new, old)) {
            self.summarise(format!("unknown fields {} -> {}", list_unknown(old), list_unknown(new)));
        }
    }

    /// Two values that are not the same, of a field of `owners` or of its elements.
    pub(super) fn value(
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
            self.report(old, new, None);
        }
    }

    fn is_close(&self, kind: Kind, old: u64, new: u64) -> bool {
        as_float(kind, old).zip(as_float(kind, new)).is_some_and(|(old, new)| self.options.tolerance.is_close(old, new))
    }

    /// Whether a message that only one side has is there just for the sake of what is ignored.
    fn is_all_ignored(&mut self, only: Side<'_, View<'a>>) -> bool {
        let nothing = (only.0.empty(only.0.def()), Ignored::nothing());
        only.1.has_parts() && !only.0.is_empty() && self.finds_nothing(|this| this.message(only, nothing))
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

    fn map(&mut self, owners: (View<'a>, View<'a>), old: Side<'_, Map<'a>>, new: Side<'_, Map<'a>>) {
        let field = &old.0.entry_def().fields[1];
        let mut old_entries = old.0.entries().peekable();
        let mut new_entries = new.0.entries().peekable();
        self.depth += 1;
        while let Some(key) = old_entries.peek().into_iter().chain(new_entries.peek()).map(View::entry_key).min() {
            let before = old_entries.next_if(|entry| entry.entry_key() == key);
            let after = new_entries.next_if(|entry| entry.entry_key() == key);
            if self.has_verdict() || before.is_none() && self.options.is_subset || before == after {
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

pub(super) fn as_float(kind: Kind, bits: u64) -> Option<f64> {
    match kind {
        Kind::Float => Some(f32::from_bits(bits as u32).into()),
        Kind::Double => Some(f64::from_bits(bits)),
        _ => None,
    }
}

/// Whether, for each number, the unknown fields of `whole` start with those of `part`.
fn has_unknown_of(whole: View<'_>, part: View<'_>) -> bool {
    let mut by_number: HashMap<u32, VecDeque<_>> = HashMap::default();
    for field in whole.unknown_fields() {
        by_number.entry(field.number()).or_default().push_back(field);
    }
    part.unknown_fields().all(|field| {
        by_number.get_mut(&field.number()).and_then(VecDeque::pop_front).is_some_and(|own| own.value() == field.value())
    })
}

pub(crate) fn is_same(field: &FieldDef, old: Option<Raw<'_>>, new: Option<Raw<'_>>) -> bool {
    match (old, new) {
        (Some(old), Some(new)) => cmp_raw(field.kind, old, new).is_eq(),
        _ => old.is_none() && new.is_none(),
    }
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

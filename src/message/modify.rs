//! Replacing values with what a closure makes of them.

use std::collections::HashMap;

use prost_reflect::Value as Dynamic;

use super::cursor::MessageMut;
use crate::edit::{Destination, Extent, Outline, Plan, ToValue};
use crate::error::Result;
use crate::location::Location;
use crate::path::Selector;
use crate::schema::{FieldDef, Kind, Shape};
use crate::view::{FromValue, Raw, Value, View};

/// An edit that has been checked, and borrows nothing.
enum Modification {
    /// The new value of the field with this index, if it has one, and the number of places that this changes.
    Field(usize, Option<Dynamic>, usize),
    Plan(Plan),
}

impl MessageMut<'_> {
    /// Replaces each value at `path` with what `change` makes of it.
    ///
    /// # Errors
    ///
    /// As [`Message::modify`](super::Message::modify).
    pub fn modify<T, U>(&mut self, path: impl Selector, change: impl FnMut(T) -> U) -> Result<usize>
    where
        T: for<'v> FromValue<'v>,
        U: ToValue,
    {
        self.make(self.modification(&path, change)?)
    }

    /// Like [`MessageMut::modify`], for strings that `change` only borrows.
    ///
    /// # Errors
    ///
    /// As [`Message::modify`](super::Message::modify).
    pub fn modify_str<U: ToValue>(&mut self, path: impl Selector, mut change: impl FnMut(&str) -> U) -> Result<usize> {
        self.make(self.modification(&path, |text: &str| change(text))?)
    }

    /// Like [`MessageMut::modify`], for messages that `change` only borrows.
    ///
    /// # Errors
    ///
    /// As [`Message::modify`](super::Message::modify).
    pub fn modify_view<U: ToValue>(
        &mut self,
        path: impl Selector,
        mut change: impl FnMut(View<'_>) -> U,
    ) -> Result<usize> {
        self.make(self.modification(&path, |view: View<'_>| change(view))?)
    }

    /// A plan parses each new value. `name`, `input[*]` and `ret[*].value`, which a loop over messages changes, need
    /// none.
    fn modification<'v, T: FromValue<'v>, U: ToValue>(
        &'v self,
        path: &dyn Selector,
        mut change: impl FnMut(T) -> U,
    ) -> Result<Modification> {
        let view = self.view();
        let resolved = path.resolve(view)?;
        // Bytes are left to the plan, which can share them.
        let is_plain = |field: &FieldDef| field.kind.is_numeric() || field.kind == Kind::String;
        let plain_field = |index: Option<usize>| Some(&view.def().fields[index?]).filter(|field| is_plain(field));
        let place = |field: &FieldDef| Location::default().field(&field.path_name());

        if let Some(field) = plain_field(resolved.field_index())
            && field.shape == Shape::Implicit
        {
            let old = view.raw(field);
            let new = self.changed(field, old.unwrap_or_else(|| view.default_of(field)), &mut change);
            let new = new.map_err(|error| error.inside(place(field)))?;
            let count = usize::from(old.is_some() || new.is_some());
            return Ok(Modification::Field(field.index as usize, new, count));
        }
        if let Some(field) = plain_field(resolved.each_of_field_index())
            && let Some(Raw::List(old)) = view.raw(field)
        {
            let mut elements = Vec::with_capacity(old.len());
            for (index, element) in old.raw_iter().enumerate() {
                let new = self.changed(field, element, &mut change);
                elements.extend(new.map_err(|error| error.inside(place(field).index(index)))?);
            }
            return Ok(Modification::Field(field.index as usize, Some(Dynamic::List(elements)), old.len()));
        }
        if let Some(index) = resolved.each_value_of_map_index()
            && let field = &view.def().fields[index]
            && let Some(Raw::Map(old)) = view.raw(field)
            && let [key_field, value_field] = &old.entry_def().fields[..]
            && is_plain(value_field)
        {
            let old = old.entries();
            let count = old.len();
            let mut entries = HashMap::with_capacity(count);
            for entry in old {
                let key = entry.entry_key();
                let new = self.changed(value_field, entry.entry_value(), &mut change);
                let new = new.map_err(|error| error.inside(place(field).subscript(key)))?;
                entries.extend(key.to_dynamic(key_field.kind).zip(new));
            }
            return Ok(Modification::Field(index, Some(Dynamic::Map(entries)), count));
        }
        self.planner().modify(path, change).map(Modification::Plan)
    }

    /// What `change` makes of `old`, the value or an element of `field`. `None` if it is to go.
    fn changed<'v, T: FromValue<'v>, U: ToValue>(
        &'v self,
        field: &'v FieldDef,
        old: Raw<'v>,
        change: &mut impl FnMut(T) -> U,
    ) -> Result<Option<Dynamic>> {
        let old: Value<'v> = old.into_value(field);
        let field = self.blank().field(field);
        let new = change(T::from_value(old).ok_or_else(|| old.not_a::<T>(Some(field)))?);
        if matches!(new.outline(), Outline::Absent) {
            return Ok(None);
        }
        self.store.checked(Destination::new(field, Extent::One, self.depth), &new).map(Some)
    }

    fn make(&mut self, modification: Modification) -> Result<usize> {
        let (index, new, count) = match modification {
            Modification::Plan(plan) => return self.apply(plan),
            Modification::Field(index, new, count) => (index, new, count),
        };
        self.store.backing.before_write();
        let field = &self.store.def(self.ty).fields[index];
        match new {
            Some(new) => self.store.set_field(field, self.value, new),
            None => self.store.clear_field(field, self.value),
        }
        Ok(count)
    }
}

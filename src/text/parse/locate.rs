//! Gives errors and remarks their place in the message on the way out, so that parsing keeps no trail.

use super::TextParser;
use crate::error::Error;
use crate::location::{Location, Quoted};
use crate::schema::{Field, FieldDef, Kind, MessageDef, Shape};

impl TextParser<'_> {
    /// Puts an error inside value `index` of `field`, which starts at `start`.
    #[cold]
    #[inline(never)]
    pub(super) fn locate_error(
        &mut self,
        mut error: Error,
        def: &MessageDef,
        field: &FieldDef,
        index: u32,
        start: usize,
    ) -> Error {
        if let Some(name) = self.stray_name.take_if(|name| def.fields.iter().any(|field| field.text_name() == name)) {
            let near = error.hint().filter(|hint| hint.starts_with("did you")).map(|hint| format!(", or {hint}"));
            let hint = format!("{} has one, so a `}}` may be missing before `{name}`", def.full_name);
            error = error.with_hint(hint + &near.unwrap_or_default());
        }
        match self.key_literal(field, start) {
            Some(key) => error.inside_entry(place(field), &key),
            None => error.inside(element_place(field, index)),
        }
    }

    #[cold]
    #[inline(never)]
    pub(super) fn locate_remarks(&mut self, mark: usize, field: &FieldDef, index: u32, start: usize) {
        let key = self.key_literal(field, start);
        self.remarks.relocate(mark, |inner| match &key {
            Some(key) => place(field).entry(key, inner),
            None => element_place(field, index).join(inner),
        });
    }

    /// The key of the map entry at `start`, if it comes first.
    fn key_literal(&self, field: &FieldDef, start: usize) -> Option<String> {
        let kind = Field::new(self.schema, field).entry_fields()?.0.kind();
        let mut cursor = self.cursor.moved_to(start);
        let mut text = Vec::new();
        cursor.open_brace()?;
        cursor.peek();
        (cursor.eat_word(b"key") && cursor.eat(b':')).then_some(())?;
        match kind {
            Kind::String => cursor.string(&mut text).ok().map(|()| Quoted(&text).to_string()),
            Kind::Bool => cursor.boolean().ok().map(|bits| kind.key_literal(bits)),
            _ => cursor.integer(kind).ok().map(|bits| kind.key_literal(bits)),
        }
    }
}

pub(super) fn place(field: &FieldDef) -> Location {
    Location::default().field(&field.path_name())
}

fn element_place(field: &FieldDef, index: u32) -> Location {
    match field.shape {
        Shape::List => place(field).index(index as usize),
        Shape::Map => place(field).subscript('*'),
        _ => place(field),
    }
}

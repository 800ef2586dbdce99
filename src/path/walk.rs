//! Every value of a message, with locations.

use super::read::Match;
use crate::location::Location;
use crate::schema::{FieldDef, MessageType, types_reaching};
use crate::view::{Raw, Value, View};

impl<'a> View<'a> {
    /// Calls `visit` with this message and then every value that is set in it, depth first.
    ///
    /// A list is visited as its elements, and a map as its values. Bytes and `Any` are not opened.
    pub fn walk(&self, mut visit: impl FnMut(&Match<'a>)) {
        Walk::start(*self, &|_| true, &mut visit);
    }

    /// Every message of type `ty` in this one, itself included. Only fields that can lead to one are looked at.
    ///
    /// ```
    /// # let schema = tfreflect::Schema::tensorflow();
    /// let text = r#"node { name: "a" } library { function { node_def { name: "b" } } }"#;
    /// let graph = tfreflect::Document::parse_text(&schema.message("GraphDef")?, text)?;
    /// let nodes = graph.view().find_all(&schema.message("NodeDef")?);
    /// assert_eq!(nodes[1].location().as_str(), "library.function[0].node_def[0]");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn find_all(&self, ty: &MessageType) -> Vec<Match<'a>> {
        let reaches = types_reaching(&self.schema().tables().messages, |def| def.full_name == ty.full_name());
        let mut found = Vec::new();
        Walk::start(*self, &|field| field.message.is_some_and(|id| reaches[id as usize]), &mut |hit| {
            if matches!(hit.value, Value::Message(view) if view.def().full_name == ty.full_name()) {
                found.push(hit.clone());
            }
        });
        found
    }
}

struct Walk<'w, 'a> {
    /// One match is reused, so that a location costs only its last step.
    here: Match<'a>,
    wants: &'w dyn Fn(&FieldDef) -> bool,
    visit: &'w mut dyn FnMut(&Match<'a>),
}

impl<'w, 'a> Walk<'w, 'a> {
    fn start(view: View<'a>, wants: &'w dyn Fn(&FieldDef) -> bool, visit: &'w mut dyn FnMut(&Match<'a>)) {
        let here = Match { value: Value::Message(view), field: None, location: Location::default() };
        visit(&here);
        Walk { here, wants, visit }.fields(view);
    }

    fn fields(&mut self, view: View<'a>) {
        for (field, raw) in view.raw_fields() {
            if (self.wants)(field) {
                self.within(|place| place.field(&field.path_name()), view, field, raw);
            }
        }
    }

    fn within(&mut self, step: impl FnOnce(Location) -> Location, owner: View<'a>, field: &'a FieldDef, raw: Raw<'a>) {
        let outer = self.here.location.mark();
        self.here.location = step(std::mem::take(&mut self.here.location));
        self.value(owner, field, raw);
        self.here.location.rewind(outer);
    }

    fn value(&mut self, owner: View<'a>, field: &'a FieldDef, raw: Raw<'a>) {
        match raw {
            Raw::List(list) => {
                for (index, element) in list.raw_iter().enumerate() {
                    self.within(|place| place.index(index), owner, field, element);
                }
            }
            Raw::Map(map) => {
                for entry in map.entries() {
                    self.within(
                        |place| place.subscript(entry.entry_key()),
                        entry,
                        &entry.def().fields[1],
                        entry.entry_value(),
                    );
                }
            }
            _ => {
                (self.here.value, self.here.field) = (raw.into_value(field), Some(owner.field(field)));
                (self.visit)(&self.here);
                if let Raw::Message(view) = raw {
                    self.fields(view);
                }
            }
        }
    }
}

//! proto2's `required`.

use super::View;
use super::raw::Raw;
use crate::location::Location;

impl View<'_> {
    /// The `required` fields that are unset, at any depth.
    ///
    /// As with `protoc`, a message that lacks some still parses and prints.
    pub fn missing_required(&self) -> Vec<Location> {
        if !self.def.reaches_required {
            return Vec::new();
        }
        let mut missing = Vec::new();
        for field in &self.def.fields {
            let here = || Location::default().field(&field.path_name());
            match self.raw(field) {
                None if field.is_required => missing.push(here()),
                Some(Raw::Message(view)) => {
                    missing.extend(view.missing_required().iter().map(|inner| here().join(inner)))
                }
                Some(Raw::List(list)) if field.kind.is_message() => {
                    for (index, view) in list.messages().enumerate() {
                        missing.extend(view.missing_required().iter().map(|inner| here().index(index).join(inner)));
                    }
                }
                Some(Raw::Map(map)) => {
                    for entry in map.entries() {
                        let place = |inner| here().entry(&entry.entry_key().to_string(), inner);
                        missing.extend(entry.missing_required().iter().map(place));
                    }
                }
                _ => {}
            }
        }
        missing
    }
}

//! Fields by name, for types that a user's schema may declare in another way.

use crate::view::{Raw, View};

/// A field that the type lacks, or has with another kind, reads as unset.
pub(crate) trait Named<'a> {
    fn raw_named(&self, name: &str) -> Option<Raw<'a>>;

    fn int_named(&self, name: &str) -> i64 {
        self.raw_named(name).map_or(0, |raw| raw.bits() as i64)
    }

    fn bytes_named(&self, name: &str) -> &'a [u8] {
        self.raw_named(name).map_or(&[], Raw::bytes)
    }

    fn message_named(&self, name: &str) -> Option<View<'a>> {
        self.raw_named(name)?.message()
    }

    fn messages_named(&self, name: &str) -> impl Iterator<Item = View<'a>> + use<'a, Self> {
        let list = if let Some(Raw::List(list)) = self.raw_named(name) { Some(list) } else { None };
        list.into_iter().flat_map(|list| list.messages())
    }
}

impl<'a> Named<'a> for View<'a> {
    fn raw_named(&self, name: &str) -> Option<Raw<'a>> {
        self.raw(self.def().fields.iter().find(|field| field.name == name)?)
    }
}

impl<'a> Named<'a> for Option<View<'a>> {
    fn raw_named(&self, name: &str) -> Option<Raw<'a>> {
        self.as_ref()?.raw_named(name)
    }
}

//! Fields by name, for types that a user's schema may declare in another way.

use crate::view::{Key, Map, Raw, View};

/// A string field's text, or none if it is not UTF-8.
pub(crate) fn text(raw: Raw<'_>) -> &str {
    std::str::from_utf8(raw.bytes()).unwrap_or_default()
}

/// A field that the type lacks, or has with another kind, reads as unset, where [`View::get`] would fail.
pub(crate) trait FieldsByName<'a> {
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

    fn text_named(&self, name: &str) -> &'a str {
        self.raw_named(name).map_or("", text)
    }

    fn raws_named(&self, name: &str) -> impl Iterator<Item = Raw<'a>> + use<'a, Self> {
        let list = if let Some(Raw::List(list)) = self.raw_named(name) { Some(list) } else { None };
        list.into_iter().flat_map(|list| list.raw_iter())
    }

    fn texts_named(&self, name: &str) -> impl Iterator<Item = &'a str> + use<'a, Self> {
        self.raws_named(name).map(text)
    }

    fn map_named(&self, name: &str) -> Option<Map<'a>> {
        if let Raw::Map(map) = self.raw_named(name)? { Some(map) } else { None }
    }

    /// The keys and values of a map, in order of key.
    fn entries_named(&self, name: &str) -> impl Iterator<Item = (Raw<'a>, Raw<'a>)> + use<'a, Self> {
        let entries = self.map_named(name).into_iter().flat_map(|map| map.entries());
        entries.map(|entry| (entry.entry_key().raw(), entry.entry_value()))
    }

    /// The entries of a map from text to messages, in order of key.
    fn keyed_named(&self, name: &str) -> impl Iterator<Item = (&'a str, View<'a>)> + use<'a, Self> {
        self.entries_named(name).filter_map(|(key, value)| Some((text(key), value.message()?)))
    }

    /// The entries of a map from text to text, in order of key.
    fn text_pairs_named(&self, name: &str) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a, Self> {
        self.entries_named(name).map(|(key, value)| (text(key), text(value)))
    }

    /// The message under `key` in a map.
    fn look_up(&self, name: &str, key: &str) -> Option<View<'a>> {
        self.map_named(name)?.entry(Key::Text(key.as_bytes()))?.entry_value().message()
    }
}

impl<'a> FieldsByName<'a> for View<'a> {
    fn raw_named(&self, name: &str) -> Option<Raw<'a>> {
        self.raw(self.def().fields.iter().find(|field| field.name == name)?)
    }
}

impl<'a> FieldsByName<'a> for Option<View<'a>> {
    fn raw_named(&self, name: &str) -> Option<Raw<'a>> {
        self.as_ref()?.raw_named(name)
    }
}

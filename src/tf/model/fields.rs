//! Text and maps by field name. A field that a user's schema lacks, or has with another kind, reads as unset.

use crate::tf::tensor::named::Named;
use crate::view::{Key, Map, Raw, View};

pub(crate) fn text(raw: Raw<'_>) -> &str {
    std::str::from_utf8(raw.bytes()).unwrap_or_default()
}

pub(crate) trait Fields<'a>: Named<'a> {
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

impl<'a, T: Named<'a>> Fields<'a> for T {}

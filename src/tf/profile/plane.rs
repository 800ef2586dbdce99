//! What a plane's events refer to: its lines, and the names and stats that events share.

use std::ops::Range;

use super::span::StatValue;
use crate::tf::fields::{FieldsByName, text};
use crate::view::View;

/// Text lies in one string, since a plane can have as many names as events.
#[derive(Default)]
pub(super) struct Plane {
    pub(super) name: String,
    pub(super) lines: Vec<Line>,
    /// Each in order of id, once the plane has ended.
    pub(super) kinds: Vec<EventKind>,
    stat_names: Vec<(i64, Range<usize>)>,
    own_stats: Range<usize>,
    stats: Vec<(i64, Stored<Range<usize>>)>,
    text: String,
}

pub(super) struct Line {
    pub(super) name: String,
    /// Lines with the same one are shown as one row.
    pub(super) display_id: i64,
    pub(super) start_ns: i64,
}

/// An `XEventMetadata`.
pub(super) struct EventKind {
    id: i64,
    /// Where the name starts. The display name follows it.
    start: usize,
    name_size: u32,
    display_size: u32,
    first_stat: usize,
    stat_count: u32,
}

/// The value of an `XStat`, before a reference is resolved.
#[derive(Clone)]
enum Stored<T> {
    Plain(StatValue<'static>),
    Text(T),
    Reference(i64),
}

/// An `XStat`'s id and value, unless it has no value.
fn read_stat(stat: View<'_>) -> Option<(i64, Stored<&str>)> {
    let mut id = 0;
    for (field, raw) in stat.raw_fields() {
        let value = match field.name.as_str() {
            "metadata_id" => {
                id = raw.bits() as i64;
                continue;
            }
            "double_value" => Stored::Plain(StatValue::Float(f64::from_bits(raw.bits()))),
            "uint64_value" => Stored::Plain(StatValue::Integer(raw.bits().into())),
            "int64_value" => Stored::Plain(StatValue::Integer((raw.bits() as i64).into())),
            "bytes_value" => Stored::Plain(StatValue::Opaque(raw.bytes().len() as u64)),
            "str_value" => Stored::Text(text(raw)),
            "ref_value" => Stored::Reference(raw.bits() as i64),
            _ => continue,
        };
        return Some((id, value));
    }
    None
}

impl Plane {
    pub(super) fn add_line(&mut self, line: View<'_>) {
        let name = Some(line.text_named("display_name")).filter(|name| !name.is_empty());
        let display_id = Some(line.int_named("display_id")).filter(|&id| id != 0);
        self.lines.push(Line {
            name: name.unwrap_or_else(|| line.text_named("name")).to_owned(),
            display_id: display_id.unwrap_or_else(|| line.int_named("id")),
            start_ns: line.int_named("timestamp_ns"),
        });
    }

    /// Takes an entry of `event_metadata`.
    pub(super) fn add_kind(&mut self, entry: View<'_>) {
        let metadata = entry.message_named("value");
        let name = self.add_text(metadata.text_named("name"));
        let display_name = self.add_text(metadata.text_named("display_name"));
        let stats = self.add_stats(metadata);
        self.kinds.push(EventKind {
            id: entry.int_named("key"),
            start: name.start,
            name_size: name.len() as u32,
            display_size: display_name.len() as u32,
            first_stat: stats.start,
            stat_count: stats.len() as u32,
        });
    }

    /// Takes an entry of `stat_metadata`.
    pub(super) fn add_stat_name(&mut self, entry: View<'_>) {
        let name = self.add_text(entry.message_named("value").text_named("name"));
        self.stat_names.push((entry.int_named("key"), name));
    }

    /// Takes the plane's other fields.
    pub(super) fn end(&mut self, plane: View<'_>) {
        plane.text_named("name").clone_into(&mut self.name);
        self.own_stats = self.add_stats(Some(plane));
        // Text is added in the order written, so the last entry for a key stays the last.
        self.kinds.sort_unstable_by_key(|kind| (kind.id, kind.start, kind.name_size));
        self.stat_names.sort_unstable_by_key(|(id, name)| (*id, name.start, name.end));
    }

    fn add_text(&mut self, text: &str) -> Range<usize> {
        self.text.push_str(text);
        self.text.len() - text.len()..self.text.len()
    }

    fn add_stats(&mut self, owner: Option<View<'_>>) -> Range<usize> {
        let start = self.stats.len();
        for (id, value) in owner.messages_named("stats").filter_map(read_stat) {
            let value = match value {
                Stored::Plain(stat) => Stored::Plain(stat),
                Stored::Text(text) => Stored::Text(self.add_text(text)),
                Stored::Reference(id) => Stored::Reference(id),
            };
            self.stats.push((id, value));
        }
        start..self.stats.len()
    }

    /// The position in `kinds` of the one with this id.
    pub(super) fn find_kind(&self, id: i64) -> Option<usize> {
        last_with_id(&self.kinds, id, |kind| kind.id)
    }

    /// The name and the display name, which may be empty.
    pub(super) fn names(&self, kind: usize) -> (&str, &str) {
        let kind = &self.kinds[kind];
        let size = kind.name_size as usize + kind.display_size as usize;
        self.text[kind.start..][..size].split_at(kind.name_size as usize)
    }

    pub(super) fn stat_name(&self, id: i64) -> Option<&str> {
        let at = last_with_id(&self.stat_names, id, |name| name.0)?;
        Some(&self.text[self.stat_names[at].1.clone()])
    }

    pub(super) fn own_stats(&self) -> impl Iterator<Item = (i64, StatValue<'_>)> {
        self.stored_stats(self.own_stats.clone())
    }

    /// The stats that all events of a kind share, and then those of `event`.
    pub(super) fn event_stats<'a>(
        &'a self,
        kind: Option<usize>,
        event: View<'a>,
    ) -> impl Iterator<Item = (i64, StatValue<'a>)> + use<'a> {
        let kind = kind.map(|kind| &self.kinds[kind]);
        let shared = kind.map_or(0..0, |kind| kind.first_stat..kind.first_stat + kind.stat_count as usize);
        let own = event.messages_named("stats").filter_map(read_stat);
        self.stored_stats(shared).chain(own.map(|(id, value)| (id, self.resolve(value, |text| text))))
    }

    fn stored_stats(&self, stats: Range<usize>) -> impl Iterator<Item = (i64, StatValue<'_>)> {
        self.stats[stats].iter().map(|(id, value)| (*id, self.resolve(value.clone(), |text| &self.text[text])))
    }

    fn resolve<'a, T>(&'a self, value: Stored<T>, text: impl FnOnce(T) -> &'a str) -> StatValue<'a> {
        match value {
            Stored::Plain(stat) => stat,
            Stored::Text(stored) => StatValue::Text(text(stored)),
            Stored::Reference(id) => self.stat_name(id).map_or(StatValue::Integer(id.into()), StatValue::Text),
        }
    }
}

fn last_with_id<T>(sorted: &[T], id: i64, id_of: impl Fn(&T) -> i64) -> Option<usize> {
    let has_id = |at: usize| sorted.get(at).is_some_and(|item| id_of(item) == id);
    // Profilers count their ids up, so the id mostly tells the place.
    let guess = id.wrapping_sub(id_of(sorted.first()?)) as usize;
    if has_id(guess) && !has_id(guess + 1) {
        return Some(guess);
    }
    sorted.partition_point(|item| id_of(item) <= id).checked_sub(1).filter(|&at| has_id(at))
}

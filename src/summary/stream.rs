//! The facts about a stream of records, gathered on all cores.

use foldhash::HashMap;
use jiff::Timestamp;

use super::Summary;
use super::fact::{Fact, Facts};
use super::sizes::Sizes;
use crate::error::{ErrorKind, Result};
use crate::input::{Input, Item};
use crate::remark::{Remark, RemarkKind};
use crate::tf::example::{Example, Spec};
use crate::tf::fields::FieldsByName;
use crate::view::View;

impl Summary {
    pub(super) fn read_stream(&mut self, input: &mut Input) -> Result<Sizes> {
        match input.message_type() {
            Ok(ty) => self.ty = Some(ty),
            Err(_) if input.is_known_empty() => {}
            Err(why) => self.remarks.push(Remark::of_error(RemarkKind::Doubt, "", why)),
        }
        let content = match &self.ty {
            Some(ty) if Example::accepts(ty) => StreamContent::Examples,
            Some(ty) if ty.full_name() == "tensorflow.Event" => StreamContent::Events,
            Some(_) => StreamContent::Messages,
            None => StreamContent::Bytes,
        };
        let mut all = StreamTally::default();
        let merge = |batch: StreamTally| {
            all.merge(batch);
            Ok(())
        };
        match input.process(|item, batch: &mut StreamTally| batch.add(item, content), merge) {
            Err(damage) if matches!(damage.kind(), ErrorKind::Malformed | ErrorKind::Truncated) => {
                self.damage = Some(damage);
            }
            result => result?,
        }
        all.events.report_writers(&mut self.facts);
        self.facts.add("records", Fact::Count(all.records));
        all.record_bytes.report("record_bytes", &mut self.facts);
        self.facts.add_unless_empty("features", Fact::list(all.spec.features().map(|feature| feature.name())));
        self.facts.add_unless_empty("feature_lists", Fact::list(all.spec.feature_lists().map(|list| list.name())));
        all.events.report(&mut self.facts);
        self.facts.add_unless_empty("fields", Fact::counts(all.fields.counts));
        Ok(all.sizes)
    }
}

#[derive(Clone, Copy)]
enum StreamContent {
    Examples,
    Events,
    Messages,
    Bytes,
}

#[derive(Default)]
struct StreamTally {
    records: u64,
    record_bytes: MinMax,
    sizes: Sizes,
    spec: Spec,
    events: Events,
    /// How many records have each outermost field.
    fields: NameCounts,
}

impl StreamTally {
    fn add(&mut self, item: Item<'_>, content: StreamContent) -> Result<()> {
        match content {
            StreamContent::Examples => self.spec.add(item.view()?)?,
            StreamContent::Events => self.events.add(item.view()?),
            StreamContent::Messages => item.view()?.raw_fields().for_each(|(field, _)| self.fields.add(&field.name, 1)),
            StreamContent::Bytes => {}
        }
        if !matches!(content, StreamContent::Bytes) {
            self.sizes.add(item.document()?);
        }
        self.records += 1;
        self.record_bytes.add(item.bytes().len() as i64);
        Ok(())
    }

    fn merge(&mut self, later: StreamTally) {
        self.records += later.records;
        self.record_bytes.merge(later.record_bytes);
        self.sizes.merge(&later.sizes);
        self.spec.merge(&later.spec);
        self.events.merge(later.events);
        self.fields.merge(later.fields);
    }
}

#[derive(Default)]
struct Events {
    writers: NameCounts,
    versions: NameCounts,
    kinds: NameCounts,
    tags: NameCounts,
    steps: MinMax,
    seconds: MinMax,
}

impl Events {
    fn add(&mut self, event: View<'_>) {
        for (field, raw) in event.raw_fields() {
            match field.name.as_str() {
                "wall_time" => self.seconds.add(f64::from_bits(raw.bits()) as i64),
                "file_version" => self.versions.add(event.text_named("file_version"), 1),
                "source_metadata" => self.writers.add(raw.message().text_named("writer"), 1),
                "summary" => {
                    self.steps.add(event.int_named("step"));
                    for value in raw.message().messages_named("value") {
                        self.tags.add(value.text_named("tag"), 1);
                    }
                }
                _ => {}
            }
            if field.oneof.is_some() {
                self.kinds.add(&field.name, 1);
            }
        }
    }

    fn merge(&mut self, later: Events) {
        self.writers.merge(later.writers);
        self.versions.merge(later.versions);
        self.kinds.merge(later.kinds);
        self.tags.merge(later.tags);
        self.steps.merge(later.steps);
        self.seconds.merge(later.seconds);
    }

    fn report_writers(&self, facts: &mut Facts) {
        for (name, names) in [("written_by", &self.writers), ("file_version", &self.versions)] {
            facts.add_unless_empty(name, Fact::list(names.counts.keys().collect::<std::collections::BTreeSet<_>>()));
        }
    }

    fn report(self, facts: &mut Facts) {
        facts.add_unless_empty("events", Fact::counts(self.kinds.counts));
        self.steps.report("steps", facts);
        let time = |seconds| Timestamp::from_second(seconds).map_or_else(|_| seconds.to_string(), |at| at.to_string());
        if let Some((first, last)) = self.seconds.0 {
            facts.add("first_time", Fact::Text(time(first)));
            facts.add("last_time", Fact::Text(time(last)));
        }
        facts.add_unless_empty("summary_tags", Fact::counts(self.tags.counts));
    }
}

/// The least and the most so far.
#[derive(Clone, Copy, Default)]
struct MinMax(Option<(i64, i64)>);

impl MinMax {
    fn add(&mut self, value: i64) {
        let (least, most) = self.0.unwrap_or((value, value));
        self.0 = Some((least.min(value), most.max(value)));
    }

    fn merge(&mut self, other: MinMax) {
        if let Some((least, most)) = other.0 {
            self.add(least);
            self.add(most);
        }
    }

    fn report(self, name: &'static str, facts: &mut Facts) {
        if let Some((least, most)) = self.0 {
            facts.add(name, Fact::Range(least, most));
        }
    }
}

/// How often each name has come.
#[derive(Default)]
struct NameCounts {
    counts: HashMap<String, u64>,
}

impl NameCounts {
    /// Any more are counted together, so that memory stays bounded.
    const MOST: usize = 100_000;
    const OTHERS: &str = "(others)";

    fn add(&mut self, name: &str, count: u64) {
        if let Some(total) = self.counts.get_mut(name) {
            *total += count;
        } else {
            let name = if self.counts.len() < Self::MOST { name } else { Self::OTHERS };
            *self.counts.entry(name.to_owned()).or_default() += count;
        }
    }

    fn merge(&mut self, other: NameCounts) {
        for (name, &count) in other.counts.iter() {
            self.add(name, count);
        }
    }
}

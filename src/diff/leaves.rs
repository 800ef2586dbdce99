//! The values of a message that any match of it must have too, so that an unordered list need not try every pair.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

use super::CompareOptions;
use super::ignored::{Ignored, Side};
use crate::path::Hop;
use crate::schema::{FieldDef, Kind};
use crate::view::{Raw, View};

#[derive(Default)]
pub(super) struct Leaves {
    /// For each value that is compared exactly, a hash of it and of its way, without any positions in lists.
    pub(super) digests: Vec<u64>,
    /// What comparing the message can cost: one for each value, and for each 64 bytes.
    pub(super) size: u64,
}

impl Leaves {
    pub(super) fn of(message: Side<'_, View<'_>>, options: &CompareOptions) -> Self {
        let mut leaves = Leaves::default();
        leaves.message(message, Some(0), options);
        leaves.digests.sort_unstable();
        leaves.digests.dedup();
        leaves
    }

    /// `way` is `None` inside what may match in another form.
    fn message(&mut self, (view, ignored): Side<'_, View<'_>>, way: Option<u64>, options: &CompareOptions) {
        self.size += 1;
        let way = way.filter(|_| !options.meaning.is_some_and(|meaning| meaning.has_other_forms(view)));
        for (field, raw) in view.raw_fields() {
            let ignored = ignored.at(Hop::Field(field));
            let holds_message = field.kind == Kind::Bytes
                && (view.def().is_any()
                    || options.meaning.and_then(|meaning| meaning.embedded_type(view.field(field))).is_some());
            self.value(
                field,
                (raw, ignored),
                way.filter(|_| !holds_message).map(|way| step(way, field.number)),
                options,
            );
        }
    }

    fn value(
        &mut self,
        field: &FieldDef,
        (raw, ignored): Side<'_, Raw<'_>>,
        way: Option<u64>,
        options: &CompareOptions,
    ) {
        let way = way.filter(|_| !ignored.is_whole());
        self.size += 1 + raw.bytes().len() as u64 / 64;
        match raw {
            Raw::Message(view) => self.message((view, ignored), way, options),
            Raw::List(list) => {
                for (at, element) in list.raw_iter().enumerate() {
                    self.value(field, (element, ignored.at(Hop::Element(at))), way, options);
                }
            }
            Raw::Map(map) => {
                let value = &map.entry_def().fields[1];
                for entry in map.entries() {
                    let key = entry.entry_key();
                    let ignored: &Ignored = ignored.at(Hop::Entry(key)).at(Hop::Field(value));
                    self.value(value, (entry.entry_value(), ignored), way.map(|way| step(way, key)), options);
                }
            }
            Raw::Bits(_) if matches!(field.kind, Kind::Float | Kind::Double) && !options.tolerance.is_exact() => {}
            Raw::Bits(bits) => self.digests.extend(way.map(|way| step(way, bits))),
            // A path that reads them as a message makes them one.
            Raw::Bytes(_) if ignored.has_parts() => {}
            Raw::Bytes(bytes) => self.digests.extend(way.map(|way| step(way, bytes))),
        }
    }
}

fn step(way: u64, next: impl Hash) -> u64 {
    FixedState::with_seed(way).hash_one(next)
}

//! Reports on inputs, and on what was done to them.

use std::ops::RangeInclusive;
use std::path::Path;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::Style;
use super::parts::{Bounds, Members, Styled, list, object, report};
use crate::error::Error;
use crate::input::Identity;
use crate::schema::{Kind, MessageType};
use crate::summary::{Fact, Summary};
use crate::tasks::{
    EditReport, Extracted, FileCount, Identification, InputDifference, RecordCounts, Rescued, StepReport, Verification,
};
use crate::tf::example::{FeatureSpec, Spec};

report!(Error);
report!(Verification);
report!(Identification);
report!(Summary);
report!(RecordCounts);
report!(InputDifference<'_>);

fn errors<'e, 's, St>(errors: impl IntoIterator<Item = &'e Error>, style: &'s St) -> Vec<Styled<'s, &'e Error, St>> {
    list(errors.into_iter().map(|error| Styled(error, style)))
}

impl<St: Style> Serialize for Styled<'_, &Error, St> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Styled(error, style) = *self;
        let line = error.line_column().map(|(line, _)| line);
        object!(serializer, {
            "message": style.word(error),
            "file": error.file().map(Path::to_string_lossy),
            "record": error.record(),
            "offset": error.offset().filter(|_| line.is_none()),
            "line": line,
            "path": (!error.location().is_root()).then(|| error.location().as_str()),
        })
    }
}

impl<St: Style> Serialize for Styled<'_, &Verification, St> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Styled(report, style) = *self;
        object!(serializer, {
            "file": report.path().to_string_lossy(),
            "ok": report.errors().is_empty(),
            "partial": report.is_partial(),
            "type": report.message_type().map(MessageType::full_name),
            "records": report.records(),
            "tensors": report.tensors(),
            "errors": errors(report.errors(), style),
        })
    }
}

impl<St: Style> Serialize for Styled<'_, &Identification, St> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Styled(found, style) = *self;
        let identity = found.identity().ok();
        object!(serializer, {
            "file": found.path().to_string_lossy(),
            "path": found.path().to_string_lossy(),
            "container": identity.map(Identity::container_name),
            "type": identity.and_then(Identity::message_type).map(MessageType::full_name),
            "candidates": list(identity.into_iter().flat_map(Identity::candidates).map(MessageType::full_name)),
            "note": identity.and_then(Identity::note),
            "errors": errors(found.identity().err(), style),
        })
    }
}

impl<St: Style> Serialize for Styled<'_, &Summary, St> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Styled(summary, style) = *self;
        let key = |name: &str, fact: &Fact| match fact {
            Fact::Bytes(_) => format!("{name}_bytes"),
            Fact::Picoseconds(_) => format!("{name}_ps"),
            _ => name.to_owned(),
        };
        let facts = list(summary.facts().map(|(name, fact)| (key(name, fact), fact)));
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("container", summary.container_name())?;
        map.serialize_entry("type", &summary.message_type().map(MessageType::full_name))?;
        for (key, fact) in Members::of(facts.iter().map(|(key, fact)| (key.as_str(), fact))).into_pairs() {
            map.serialize_entry(key, fact)?;
        }
        map.serialize_entry("measured_bytes", &summary.measured_bytes())?;
        map.serialize_entry("largest", &list(summary.largest().iter().map(|(name, bytes)| LargePart(name, *bytes))))?;
        map.serialize_entry("errors", &errors(summary.damage(), style))?;
        map.end()
    }
}

struct LargePart<'a>(&'a str, u64);

impl Serialize for LargePart<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        object!(serializer, { "name": self.0, "bytes": self.1 })
    }
}

impl Serialize for Fact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Fact::Count(number) | Fact::Bytes(number) => number.serialize(serializer),
            Fact::Text(text) => text.serialize(serializer),
            Fact::Range(least, most) => Bounds(least, most).serialize(serializer),
            Fact::List(items) => items.serialize(serializer),
            Fact::Counts(counts) | Fact::Picoseconds(counts) => {
                Members::of(counts.iter().map(|(name, count)| (name.as_str(), count))).serialize(serializer)
            }
        }
    }
}

impl<St: Style> Serialize for Styled<'_, &RecordCounts, St> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Styled(counts, style) = *self;
        let files = list(counts.files().iter().filter(|count| count.path().is_some()));
        object!(serializer, {
            "total": counts.total(),
            "files": (!files.is_empty()).then_some(files),
            "errors": errors(counts.damage(), style),
        })
    }
}

impl Serialize for FileCount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        object!(serializer, { "file": self.path().map(Path::to_string_lossy), "records": self.records() })
    }
}

impl Serialize for Spec {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        object!(serializer, {
            "records": self.records(),
            "features": list(self.features()),
            "feature_lists": list(self.feature_lists()),
        })
    }
}

impl Serialize for FeatureSpec<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let bounds = |range: RangeInclusive<usize>| Bounds(*range.start(), *range.end());
        object!(serializer, {
            "name": self.name(),
            "kinds": list(self.kinds().iter().map(|(kind, _)| kind.to_string())),
            "length": self.lengths().map(bounds),
            "steps": self.steps().map(bounds),
            "missing": self.missing(),
        })
    }
}

impl<St: Style> Serialize for Styled<'_, &InputDifference<'_>, St> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Styled(difference, style) = *self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("change", &difference.kind().to_string())?;
        map.serialize_entry("record", &difference.record())?;
        map.serialize_entry("path", &difference.path())?;
        map.serialize_entry("variable", &difference.variable_key())?;
        map.serialize_entry("old", &difference.old_value().map(|value| Styled(value, style)))?;
        map.serialize_entry("new", &difference.new_value().map(|value| Styled(value, style)))?;
        map.serialize_entry("detail", &difference.detail())?;
        if let Some(name) = difference.variable_name() {
            map.serialize_entry("variable_name", name)?;
        }
        map.end()
    }
}

impl Serialize for EditReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        object!(serializer, { "changes": self.changes(), "steps": self.steps() })
    }
}

impl Serialize for StepReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        object!(serializer, {
            "label": self.label(),
            "path": self.path(),
            "changes": self.changes(),
            "feature_kinds": list(self.feature_kinds().iter().map(Kind::to_string)),
        })
    }
}

impl Serialize for Extracted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        object!(serializer, { "values": self.values(), "messages": self.messages(), "lacking": self.lacking() })
    }
}

impl Serialize for Rescued {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        object!(serializer, { "records": self.records(), "lost_bytes": self.lost_bytes(), "lost_rest": self.has_lost_rest() })
    }
}

//! Reports on the features of datasets, and on reshaping them.

use serde::{Serialize, Serializer};

use super::parts::{Bounds, Members, list, object};
use crate::tasks::Reshaped;
use crate::tf::example::{Bin, CommonValue, FeatureStats, Stats};
use crate::view::Value;

impl Serialize for Stats {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let of_all = |feature| FeatureReport { feature, records: self.records() };
        object!(serializer, {
            "records": self.records(),
            "features": list(self.features().map(of_all)),
            "feature_lists": list(self.feature_lists().map(of_all)),
        })
    }
}

struct FeatureReport<'a> {
    feature: &'a FeatureStats,
    records: u64,
}

impl Serialize for FeatureReport<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let FeatureReport { feature, records } = *self;
        let estimated: &[&str] = if feature.is_estimated() { &["distinct", "top"] } else { &[] };
        object!(serializer, {
            "name": feature.name(),
            "kind": feature.kind().to_string(),
            "present": feature.present(),
            "missing": records - feature.present(),
            "length": Bounds(*feature.lengths().start(), *feature.lengths().end()),
            "values": feature.values(),
            "min": feature.min().map(Plain),
            "max": feature.max().map(Plain),
            "mean": feature.mean(),
            "std": feature.std(),
            "zeros": feature.zero_count(),
            "nan": feature.nan_count(),
            "inf": feature.infinity_count(),
            "size": feature.sizes().map(|sizes| Bounds(*sizes.start(), *sizes.end())),
            "histogram": feature.histogram(),
            "distinct": feature.distinct(),
            "top": feature.top(),
            "estimated": estimated,
            "undercount": feature.undercount(),
        })
    }
}

/// An integer as a number, and bytes as text. Bytes that are no text are as in a tensor.
struct Plain<'a>(Value<'a>);

impl Serialize for Plain<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::I64(integer) => integer.serialize(serializer),
            Value::Bytes(bytes) => match str::from_utf8(bytes) {
                Ok(text) => text.serialize(serializer),
                Err(_) => object!(serializer, { "b64": self.0 }),
            },
            other => other.serialize(serializer),
        }
    }
}

impl Serialize for Bin {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        object!(serializer, { "left": self.left(), "right": self.right(), "count": self.count() })
    }
}

impl Serialize for CommonValue<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        object!(serializer, {
            "value": Plain(self.value()),
            "cut": self.is_cut(),
            "count": self.count(),
        })
    }
}

impl Serialize for Reshaped {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        object!(serializer, { "read": self.read(), "written": self.written(), "parts": Members::of(self.parts()) })
    }
}

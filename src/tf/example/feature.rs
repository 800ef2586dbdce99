//! Reading one record's features.

use std::fmt;

use crate::error::{Error, Result};
use crate::schema::{Field, FieldDef, Kind, MessageDef, MessageType, Schema};
use crate::view::{FromValue, Key, List, Map, Raw, View};

/// What a feature's values are. It displays as `bytes`, `float` or `int64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum FeatureKind {
    /// A `bytes_list`.
    Bytes,
    /// A `float_list`.
    Float,
    /// An `int64_list`.
    Int64,
}

impl FeatureKind {
    /// In the order of `Feature`'s fields.
    pub(crate) const ALL: [FeatureKind; 3] = [FeatureKind::Bytes, FeatureKind::Float, FeatureKind::Int64];

    fn element(self) -> Kind {
        match self {
            FeatureKind::Bytes => Kind::Bytes,
            FeatureKind::Float => Kind::Float,
            FeatureKind::Int64 => Kind::Int64,
        }
    }
}

impl fmt::Display for FeatureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.element().fmt(f)
    }
}

/// An `Example` or a `SequenceExample`, borrowed. The features of a `SequenceExample` are its context.
///
/// ```
/// use tfreflect::tf::example::Example;
/// use tfreflect::{Document, Schema};
///
/// let text = "features { feature { key: 'words' value { bytes_list { value: ['to', 'be'] } } } }";
/// let record = Document::parse_text(&Schema::tensorflow().message("Example")?, text)?;
/// let example = Example::new(record.view())?;
/// assert_eq!(example.feature("words").unwrap().to_vec::<&str>()?, ["to", "be"]);
/// assert!(example.feature("label").is_none());
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Example<'a> {
    record: View<'a>,
    features: Option<View<'a>>,
    feature_lists: Option<View<'a>>,
}

impl<'a> Example<'a> {
    /// Reads `record` as an example. No feature is read yet.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Mismatch` for a message of any other type, or if the schema declares these types otherwise than
    /// TensorFlow does.
    pub fn new(record: View<'a>) -> Result<Self> {
        let (features, feature_lists) =
            holders(record.schema(), record.def()).ok_or_else(|| not_an_example(record.def()))?;
        let holder = |field| record.raw_or_default(field).message();
        Ok(Example { record, features: holder(features), feature_lists: feature_lists.and_then(holder) })
    }

    /// Whether messages of this type can be read as examples.
    pub fn accepts(ty: &MessageType) -> bool {
        holders(ty.schema(), ty.def()).is_some()
    }

    /// The features in order of name.
    pub fn features(&self) -> impl Iterator<Item = (&'a str, Feature<'a>)> + use<'a> {
        named(self.feature_map()).map(|(name, value)| (name, Feature::new(value)))
    }

    /// The feature with this name.
    pub fn feature(&self, name: &str) -> Option<Feature<'a>> {
        Some(Feature::new(self.feature_map()?.entry(Key::Text(name.as_bytes()))?.entry_value()))
    }

    /// A `SequenceExample`'s feature lists in order of name.
    pub fn feature_lists(&self) -> impl Iterator<Item = (&'a str, FeatureList<'a>)> + use<'a> {
        named(self.feature_list_map()).map(|(name, value)| (name, FeatureList::new(value)))
    }

    /// The feature list with this name.
    pub fn feature_list(&self, name: &str) -> Option<FeatureList<'a>> {
        Some(FeatureList::new(self.feature_list_map()?.entry(Key::Text(name.as_bytes()))?.entry_value()))
    }

    pub(super) fn is_sequence(&self) -> bool {
        self.feature_lists.is_some()
    }

    #[inline]
    pub(crate) fn feature_map(&self) -> Option<Map<'a>> {
        only_map(self.features?)
    }

    #[inline]
    pub(crate) fn feature_list_map(&self) -> Option<Map<'a>> {
        only_map(self.feature_lists?)
    }

    /// Whether there are unknown fields outside the features themselves.
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    pub(crate) fn has_unknown_fields(&self) -> bool {
        [Some(self.record), self.features, self.feature_lists].iter().flatten().any(View::has_unknown_fields)
    }
}

/// One feature: a list of one kind, or no kind at all.
#[derive(Clone, Copy, Debug)]
pub struct Feature<'a> {
    kind: Option<FeatureKind>,
    values: Option<List<'a>>,
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    pub(crate) has_unknown_fields: bool,
}

impl<'a> Feature<'a> {
    /// From a message in an [`Example`], whose type is thus known to be as expected.
    #[inline(always)]
    pub(crate) fn new(feature: Raw<'a>) -> Self {
        let mut read = Feature { kind: None, values: None, has_unknown_fields: false };
        let Raw::Message(feature) = feature else { return read };
        read.has_unknown_fields = feature.has_unknown_fields();
        if let Some((case, Raw::Message(list))) = feature.raw_fields().next() {
            read.kind = FeatureKind::ALL.get(case.index as usize).copied();
            read.values = only_list(list);
            read.has_unknown_fields |= list.has_unknown_fields();
        }
        read
    }

    /// `None` if no list is set, which TensorFlow reads as a missing feature.
    #[inline]
    pub fn kind(&self) -> Option<FeatureKind> {
        self.kind
    }

    /// The number of values.
    #[inline]
    pub fn len(&self) -> usize {
        self.values.map_or(0, |values| values.len())
    }

    /// Whether there are no values.
    pub fn is_empty(&self) -> bool {
        self.values.is_none()
    }

    /// The values, unless there are none.
    #[inline]
    pub fn values(&self) -> Option<List<'a>> {
        self.values
    }

    /// The values as `i64`, `f32`, `&[u8]`, `&str` or whatever else holds them exactly.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Mismatch` if a value is not a `T`: bytes as a number, say, or an integer that is out of range.
    pub fn to_vec<T: FromValue<'a>>(&self) -> Result<Vec<T>> {
        self.values.map_or(Ok(Vec::new()), |values| values.to_vec())
    }
}

/// A feature for each step of a sequence.
///
/// ```
/// use tfreflect::tf::example::Example;
/// use tfreflect::{Document, Schema};
///
/// let text = "feature_lists { feature_list { key: 'clicks' value {
///     feature { int64_list { value: [1, 2] } }
///     feature { int64_list { value: 3 } }
/// } } }";
/// let record = Document::parse_text(&Schema::tensorflow().message("SequenceExample")?, text)?;
/// let clicks = Example::new(record.view())?.feature_list("clicks").unwrap();
/// assert_eq!(clicks.iter().map(|step| step.len()).collect::<Vec<_>>(), [2, 1]);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct FeatureList<'a> {
    steps: Option<List<'a>>,
    #[cfg_attr(not(feature = "arrow"), allow(dead_code))]
    pub(crate) has_unknown_fields: bool,
}

impl<'a> FeatureList<'a> {
    #[inline]
    pub(crate) fn new(list: Raw<'a>) -> Self {
        let list = list.message();
        FeatureList {
            steps: list.and_then(only_list),
            has_unknown_fields: list.is_some_and(|list| list.has_unknown_fields()),
        }
    }

    /// The number of steps.
    pub fn len(&self) -> usize {
        self.steps.map_or(0, |steps| steps.len())
    }

    /// Whether there are no steps.
    pub fn is_empty(&self) -> bool {
        self.steps.is_none()
    }

    /// The steps in order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Feature<'a>> + use<'a> {
        self.steps.into_iter().flat_map(|steps| steps.raw_iter()).map(Feature::new)
    }
}

#[inline(always)]
fn only_list(view: View<'_>) -> Option<List<'_>> {
    if let (_, Raw::List(list)) = view.raw_fields().next()? { Some(list) } else { None }
}

#[inline(always)]
fn only_map(view: View<'_>) -> Option<Map<'_>> {
    if let (_, Raw::Map(map)) = view.raw_fields().next()? { Some(map) } else { None }
}

fn named(map: Option<Map<'_>>) -> impl Iterator<Item = (&str, Raw<'_>)> {
    let entries = map.into_iter().flat_map(|map| map.entries());
    entries.filter_map(|entry| Some((std::str::from_utf8(entry.entry_key().raw().bytes()).ok()?, entry.entry_value())))
}

/// The fields that hold the features and the feature lists, if every type beneath them is as TensorFlow has it.
///
/// A user's schema may differ, and the readers above go by position.
fn holders<'a>(schema: &'a Schema, def: &'a MessageDef) -> Option<(&'a FieldDef, Option<&'a FieldDef>)> {
    let single = |field: Field<'a>| field.child().filter(|_| !field.def.is_repeated());
    let only_field = |def: &'a MessageDef, name: &str| match &def.fields[..] {
        [field] if field.name == name => Some(Field::new(schema, field)),
        _ => None,
    };
    let map_values = |holder: &'a FieldDef, name: &str| {
        let (key, value) = only_field(single(Field::new(schema, holder))?, name)?.entry_fields()?;
        value.child().filter(|_| key.def.needs_utf8)
    };
    let is_feature = |def: &'a MessageDef| {
        let holds = |(case, kind): (&'a FieldDef, FeatureKind)| {
            let values = single(Field::new(schema, case)).and_then(|list| only_field(list, "value"));
            case.oneof == Some(0) && values.is_some_and(|values| values.is_list() && values.kind() == kind.element())
        };
        def.fields.len() == FeatureKind::ALL.len() && def.fields.iter().zip(FeatureKind::ALL).all(holds)
    };
    let (features, feature_lists) = match (def.full_name.as_str(), &def.fields[..]) {
        ("tensorflow.Example", [features]) => (features, None),
        ("tensorflow.SequenceExample", [context, lists]) => {
            let steps = only_field(map_values(lists, "feature_list")?, "feature").filter(Field::is_list)?;
            (context, Some(is_feature(steps.child()?).then_some(lists)?))
        }
        _ => return None,
    };
    is_feature(map_values(features, "feature")?).then_some((features, feature_lists))
}

#[cold]
fn not_an_example(def: &MessageDef) -> Error {
    Error::mismatch(match def.full_name.as_str() {
        name @ ("tensorflow.Example" | "tensorflow.SequenceExample") => {
            format!("this schema's {name} is not TensorFlow's")
        }
        name => format!("{name} has no features: only Example and SequenceExample do"),
    })
}

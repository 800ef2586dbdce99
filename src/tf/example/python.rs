//! A spec as the Python that TensorFlow's parsers take.

use super::feature::FeatureKind;
use super::spec::{FeatureSpec, Spec};
use crate::error::{Error, Result};
use crate::location::Quoted;

impl Spec {
    /// A Python expression: the features for `tf.io.parse_example(records, spec)`, or the keyword arguments for
    /// `tf.io.parse_sequence_example(records, **spec)`.
    ///
    /// A feature that is always there, with one length, is a `FixedLenFeature`; any other is a `VarLenFeature`. One
    /// that never has a kind becomes a comment.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Mismatch` if a feature changes kind, since no spec would parse every record.
    pub fn to_python(&self) -> Result<String> {
        if !self.is_sequence() {
            return Ok(dictionary(self.features(), "")? + "\n");
        }
        let context = dictionary(self.features(), "    ")?;
        let lists = dictionary(self.feature_lists(), "    ")?;
        Ok(format!("{{\n    \"context_features\": {context},\n    \"sequence_features\": {lists},\n}}\n"))
    }
}

fn dictionary<'a>(features: impl Iterator<Item = FeatureSpec<'a>>, indent: &str) -> Result<String> {
    let mut text = "{\n".to_owned();
    for feature in features {
        let name = literal(feature.name());
        text += &match feature.kinds()[..] {
            [] => format!("{indent}    # {name} never has a kind\n"),
            [(kind, _)] => format!("{indent}    {name}: tf.io.{},\n", parser(&feature, kind)),
            [(kind, record), (other, other_record), ..] => {
                let name = Quoted(feature.name().as_bytes());
                let reason =
                    format!("feature {name} is {kind} in record {record}, but {other} in record {other_record}");
                return Err(Error::mismatch(reason).with_hint("no feature spec can parse both"));
            }
        };
    }
    Ok(text + indent + "}")
}

fn parser(feature: &FeatureSpec<'_>, kind: FeatureKind) -> String {
    let dtype = match kind {
        FeatureKind::Bytes => "tf.string",
        FeatureKind::Float => "tf.float32",
        FeatureKind::Int64 => "tf.int64",
    };
    let shape = feature.fixed_length().filter(|&length| length > 0).map(|length| match length {
        1 => "[]".to_owned(),
        _ => format!("[{length}]"),
    });
    match (shape, feature.steps(), feature.missing()) {
        (Some(shape), None, 0) => format!("FixedLenFeature({shape}, {dtype})"),
        (Some(shape), Some(_), 0) => format!("FixedLenSequenceFeature({shape}, {dtype})"),
        (Some(shape), Some(_), _) => format!("FixedLenSequenceFeature({shape}, {dtype}, allow_missing=True)"),
        _ => format!("VarLenFeature({dtype})"),
    }
}

/// In ASCII, so that no name can end its string or its comment, whatever the file's encoding.
fn literal(name: &str) -> String {
    let escaped = name.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        ' '..='~' => c.to_string(),
        ..='\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
        _ => format!("\\U{:08x}", u32::from(c)),
    });
    format!("\"{}\"", String::from_iter(escaped))
}

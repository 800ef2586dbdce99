//! What a summary holds, decoded from its old form or from its tensor.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::hparam::{Hparam, read_hparams};
use super::kind::{Plugin, PointKind};
use super::media::{audio_suffix, image_suffix};
use super::run::number_of;
use crate::error::{Error, Result};
use crate::tf::fields::FieldsByName;
use crate::tf::tensor::{Data, DataType, Tensor};
use crate::view::View;

/// What [`Point::content`](super::Point::content) gives.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Content {
    /// As [`Scalar::value`](super::Scalar::value).
    Scalar(f64),
    /// The buckets, in order. The old form's are as TensorBoard shows them: without the empty ones at either end, and
    /// from the least value to the greatest.
    Histogram(Vec<Bucket>),
    /// Each image of the step.
    Images(Vec<Blob>),
    /// Each clip of the step.
    Audio(Vec<Blob>),
    /// A tensor of strings: one text, or a list or a table of them.
    Text(Tensor),
    /// The thresholds, from 0 to 1.
    PrCurve(Vec<Threshold>),
    /// The hyperparameters with which a run started, by name.
    Hparams(BTreeMap<String, Hparam>),
    /// A binary message, or a Keras model as JSON.
    Graph(Blob),
    /// The whole `Summary.Value` as binary: of another plugin, or an experiment's description or a session's end.
    Other(Blob),
}

/// One bar of a histogram.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bucket([f64; 3]);

impl Bucket {
    /// Its lower edge.
    pub fn left(&self) -> f64 {
        self.0[0]
    }

    /// Its upper edge.
    pub fn right(&self) -> f64 {
        self.0[1]
    }

    /// How many values it has, or their weight.
    pub fn count(&self) -> f64 {
        self.0[2]
    }
}

/// A classifier's results at one threshold. The counts may be weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    value: f64,
    rows: [f64; 6],
}

impl Threshold {
    /// The least prediction that counts as positive.
    pub fn value(&self) -> f64 {
        self.value
    }

    /// The positives that count as positive.
    pub fn true_positives(&self) -> f64 {
        self.rows[0]
    }

    /// The negatives that count as positive.
    pub fn false_positives(&self) -> f64 {
        self.rows[1]
    }

    /// The negatives that count as negative.
    pub fn true_negatives(&self) -> f64 {
        self.rows[2]
    }

    /// The positives that count as negative.
    pub fn false_negatives(&self) -> f64 {
        self.rows[3]
    }

    /// The threshold, the four counts, the precision and the recall, for a table.
    pub(crate) fn row(&self) -> [f64; 7] {
        let [true_positives, false_positives, true_negatives, false_negatives, precision, recall] = self.rows;
        [self.value, true_positives, false_positives, true_negatives, false_negatives, precision, recall]
    }

    /// The precision, as it was logged.
    pub fn precision(&self) -> f64 {
        self.rows[4]
    }

    /// The recall, as it was logged.
    pub fn recall(&self) -> f64 {
        self.rows[5]
    }
}

/// The bytes of a file that a summary holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blob {
    bytes: Bytes,
    suffix: &'static str,
    label: String,
}

impl Blob {
    /// The file's contents.
    pub fn bytes(&self) -> &Bytes {
        &self.bytes
    }

    /// The suffix that suits its first bytes, such as `png`, `wav` or `pb`, or else `bin`.
    pub fn suffix(&self) -> &'static str {
        self.suffix
    }

    /// A clip's label, or a message's type. It may be empty.
    pub fn label(&self) -> &str {
        &self.label
    }

    pub(super) fn message(bytes: Bytes, type_name: &str) -> Self {
        Blob { bytes, suffix: "pb", label: type_name.to_owned() }
    }

    pub(crate) fn of_message(message: View<'_>) -> Self {
        Blob::message(message.encode().into(), &message.def().full_name)
    }

    fn image(bytes: Bytes) -> Self {
        Blob { suffix: image_suffix(&bytes), bytes, label: String::new() }
    }

    fn clip(bytes: Bytes, label: &[u8]) -> Self {
        Blob { suffix: audio_suffix(&bytes), bytes, label: String::from_utf8_lossy(label).into_owned() }
    }
}

impl Content {
    pub(super) fn of(value: View<'_>, plugin: Plugin) -> Result<Content> {
        if let Some(histogram) = value.message_named("histo") {
            return old_histogram(histogram).map(Content::Histogram);
        }
        if let Some(image) = value.message_named("image") {
            return Ok(Content::Images(vec![Blob::image(image.share(image.bytes_named("encoded_image_string")))]));
        }
        if let Some(audio) = value.message_named("audio") {
            return Ok(Content::Audio(vec![Blob::clip(audio.share(audio.bytes_named("encoded_audio_string")), b"")]));
        }
        let other = || Content::Other(Blob::of_message(value));
        let kind = plugin.kind();
        let tensor = match (kind, value.message_named("tensor")) {
            (PointKind::Scalar, _) => return number_of(value).map(Content::Scalar),
            (PointKind::Hparams, _) => return Ok(read_hparams(value)?.map_or_else(other, Content::Hparams)),
            (PointKind::Other, _) | (_, None) => return Ok(other()),
            (_, Some(proto)) => Tensor::from_proto(proto)?,
        };
        of_tensor(&tensor, plugin).ok_or_else(|| {
            Error::mismatch(format!("{} {:?} is no tensor of the kind `{kind}`", tensor.dtype(), tensor.shape()))
        })
    }
}

/// `None` if the dtype or the shape is not the plugin's.
fn of_tensor(tensor: &Tensor, plugin: Plugin) -> Option<Content> {
    let strings = if let Data::Strings(strings) = tensor.data() { Some(&strings[..]) } else { None };
    let number = |index| tensor.element(index)?.to_f64();
    Some(match (plugin.kind(), tensor.shape()) {
        (PointKind::Histogram, &[count, 3]) => {
            let bucket = |at: usize| Some(Bucket([number(3 * at)?, number(3 * at + 1)?, number(3 * at + 2)?]));
            Content::Histogram((0..count as usize).map(bucket).collect::<Option<_>>()?)
        }
        (PointKind::PrCurve, &[6, count]) => {
            let count = count as usize;
            let threshold = |at: usize| {
                let mut rows = [0.0; 6];
                for (row, cell) in rows.iter_mut().enumerate() {
                    *cell = number(row * count + at)?;
                }
                Some(Threshold { value: at as f64 / (count - 1).max(1) as f64, rows })
            };
            Content::PrCurve((0..count).map(threshold).collect::<Option<_>>()?)
        }
        // The width and the height come first.
        (PointKind::Image, [_]) => Content::Images(strings?.get(2..)?.iter().cloned().map(Blob::image).collect()),
        (PointKind::Audio, [_, 2]) => {
            Content::Audio(strings?.chunks_exact(2).map(|pair| Blob::clip(pair[0].clone(), &pair[1])).collect())
        }
        (PointKind::Audio, [_]) => Content::Audio(strings?.iter().map(|clip| Blob::clip(clip.clone(), b"")).collect()),
        (PointKind::Text, _) if tensor.dtype() == DataType::String => Content::Text(tensor.clone()),
        (PointKind::Graph, _) => match strings? {
            [json] if plugin == Plugin::KerasModel => {
                Content::Graph(Blob { bytes: json.clone(), suffix: "json", label: String::new() })
            }
            [message] => Content::Graph(Blob::message(message.clone(), "tensorflow.RunMetadata")),
            _ => return None,
        },
        _ => return None,
    })
}

fn old_histogram(histogram: View<'_>) -> Result<Vec<Bucket>> {
    let doubles = |name| histogram.raws_named(name).map(|raw| f64::from_bits(raw.bits())).collect::<Vec<_>>();
    let double = |name| f64::from_bits(histogram.int_named(name) as u64);
    let limits = doubles("bucket_limit");
    let counts = doubles("bucket");
    let is_filled = |count: &f64| *count > 0.0;
    let Some((first, last)) = counts.iter().position(is_filled).zip(counts.iter().rposition(is_filled)) else {
        return Ok(Vec::new());
    };
    if limits.len() < last {
        return Err(Error::mismatch(format!("a histogram has {} buckets but {} limits", counts.len(), limits.len())));
    }
    let bucket = |at: usize| {
        let left = if at == first { double("min") } else { limits[at - 1] };
        let right = if at == last { double("max") } else { limits[at] };
        Bucket([left, right, counts[at]])
    };
    Ok((first..=last).map(bucket).collect())
}

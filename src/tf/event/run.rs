//! The scalars in a run's events.

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::location::Location;
use crate::remark::{RemarkKind, Remarks};
use crate::tf::fields::FieldsByName;
use crate::tf::tensor::{Element, Tensor};
use crate::view::View;

/// `DATA_CLASS_SCALAR`, by which any plugin can say that it writes scalars.
const SCALAR_CLASS: i64 = 1;

/// One point of one curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scalar<'a> {
    run: &'a str,
    tag: &'a str,
    step: i64,
    wall_time: f64,
    value: f64,
}

impl<'a> Scalar<'a> {
    /// The name of its run.
    pub fn run(&self) -> &'a str {
        self.run
    }

    /// The name of its curve.
    pub fn tag(&self) -> &'a str {
        self.tag
    }

    /// The training step.
    pub fn step(&self) -> i64 {
        self.step
    }

    /// When it was written, in seconds since 1970.
    pub fn wall_time(&self) -> f64 {
        self.wall_time
    }

    /// The value: exact, unless it was an integer beyond 2⁵³.
    pub fn value(&self) -> f64 {
        self.value
    }
}

/// Finds the scalars in the events of one run, which it must be given in order.
///
/// A scalar is a `simple_value`, or a tensor whose metadata says that it is one. Only a tag's first event need carry
/// the metadata. Where none has, a number of rank 0 counts too. [`Logs`](super::Logs) does all this for files.
///
/// ```
/// use tfreflect::tf::event::Run;
/// use tfreflect::{Document, Schema};
///
/// let text = "step: 7 summary { value { tag: 'loss' simple_value: 0.25 } }";
/// let event = Document::parse_text(&Schema::tensorflow().message("Event")?, text)?;
/// let mut points = Vec::new();
/// let skipped = Run::new("train").scalars(event.view(), |scalar| {
///     points.push((scalar.step(), scalar.value()));
///     Ok(())
/// })?;
/// assert_eq!(points, [(7, 0.25)]);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Run {
    name: String,
    /// For each tag that has had metadata, whether that said "scalars".
    declared: HashMap<Vec<u8>, bool>,
}

impl Run {
    /// A run with no events yet.
    pub fn new(name: impl Into<String>) -> Self {
        Run { name: name.into(), declared: HashMap::default() }
    }

    /// Calls `each` with the scalars of an `Event`. The remarks name what should have been a scalar and is not.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Mismatch` if `event` is not a `tensorflow.Event`, and what `each` returns.
    pub fn scalars(&mut self, event: View<'_>, mut each: impl FnMut(Scalar<'_>) -> Result<()>) -> Result<Remarks> {
        if event.def().full_name != "tensorflow.Event" {
            return Err(Error::mismatch(format!("{} is not a tensorflow.Event", event.def().full_name)));
        }
        let mut remarks = Remarks::new();
        let step = event.int_named("step");
        let wall_time = f64::from_bits(event.int_named("wall_time") as u64);
        for summary in event.message_named("summary").messages_named("value") {
            let tag = Some(summary.bytes_named("tag")).filter(|tag| !tag.is_empty());
            let tag = tag.unwrap_or_else(|| summary.bytes_named("node_name"));
            let value = self.value(tag, summary);
            let tag = String::from_utf8_lossy(tag);
            match value {
                Ok(Some(value)) => each(Scalar { run: &self.name, tag: &tag, step, wall_time, value })?,
                Ok(None) => {}
                Err(error) => {
                    let text = format!("skipped a point of `{tag}` in the run `{}`: {}", self.name, error.reason());
                    remarks.note(RemarkKind::Skipped, text, Location::default);
                }
            }
        }
        Ok(remarks)
    }

    fn value(&mut self, tag: &[u8], summary: View<'_>) -> Result<Option<f64>> {
        if let Some(simple) = summary.raw_named("simple_value") {
            return Ok(Some(f32::from_bits(simple.bits() as u32).into()));
        }
        let declared = self.declare(tag, summary.message_named("metadata"));
        let Some(proto) = summary.message_named("tensor").filter(|_| declared != Some(false)) else { return Ok(None) };
        let (dtype, shape) = match Tensor::declared_by(proto) {
            Ok((dtype, shape)) if dtype.width().is_some() && dtype.parts() == 1 && shape.is_empty() => (dtype, shape),
            _ if declared.is_none() => return Ok(None),
            other => other?,
        };
        let no_number = || Error::mismatch(format!("{dtype} {shape:?} is not one real number"));
        if shape.iter().any(|&size| size != 1) {
            return Err(no_number());
        }
        Tensor::from_proto(proto)?.element(0).and_then(Element::to_f64).map(Some).ok_or_else(no_number)
    }

    /// Whether this metadata, or else the last for `tag`, says "scalars".
    fn declare(&mut self, tag: &[u8], metadata: Option<View<'_>>) -> Option<bool> {
        let known = self.declared.get(tag).copied();
        let is_scalar = match (
            metadata.message_named("plugin_data").bytes_named("plugin_name"),
            metadata.int_named("data_class"),
        ) {
            ([], 0) => return known,
            (plugin, class) => plugin == b"scalars" || class == SCALAR_CLASS,
        };
        if known != Some(is_scalar) {
            self.declared.insert(tag.to_vec(), is_scalar);
        }
        Some(is_scalar)
    }
}

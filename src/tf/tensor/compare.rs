//! Two tensors, by value.

use std::fmt;

use super::dense::Tensor;
use super::display::Shown;
use super::element::Element;
use super::shape;
use crate::diff::Tolerance;

/// How two tensors differ. `Display` is one line: `2 of 6 elements differ, by at most 0.5 at [1, 0]: 4.0 -> 4.5`.
///
/// ```
/// use tfreflect::tf::tensor::Tensor;
///
/// let old = Tensor::new(&[3], &[1.0, 2.0, 3.0])?;
/// let new = Tensor::new(&[3], &[1.0, 2.5, 3.001])?;
/// let difference = old.difference(&new, 0.01).unwrap();
/// assert_eq!(difference.to_string(), "1 of 3 elements differs, by at most 0.5 at [1]: 2.0 -> 2.5");
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct TensorDifference {
    count: Option<u64>,
    largest: Option<f64>,
    position: Option<Vec<u64>>,
    summary: String,
}

impl TensorDifference {
    /// How many elements differ. `None` if the dtypes or the shapes do.
    pub fn count(&self) -> Option<u64> {
        self.count
    }

    /// The largest distance between two numbers. That between a NaN and a number is infinite.
    pub fn largest(&self) -> Option<f64> {
        self.largest
    }

    /// Where the largest distance is, or among strings and messages the first difference.
    pub fn position(&self) -> Option<&[u64]> {
        self.position.as_deref()
    }
}

impl fmt::Display for TensorDifference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)
    }
}

impl Tensor {
    /// `None` if the dtypes and shapes are the same and no two numbers lie more than `tolerance` apart.
    ///
    /// A NaN equals any NaN, and -0 equals 0. Bools, strings and messages must be equal whatever the tolerance.
    pub fn difference(&self, other: &Tensor, tolerance: f64) -> Option<TensorDifference> {
        self.difference_within(other, Tolerance::absolute(tolerance))
    }

    pub(crate) fn difference_within(&self, other: &Tensor, tolerance: Tolerance) -> Option<TensorDifference> {
        let dtype = self.dtype();
        let shape = self.shape();
        if (dtype, shape) != (other.dtype(), other.shape()) {
            let summary = format!("{dtype} {shape:?} -> {} {:?}", other.dtype(), other.shape());
            return Some(TensorDifference { count: None, largest: None, position: None, summary });
        }
        if self == other {
            return None;
        }
        let mut count = 0;
        let mut worst = None::<(usize, Option<f64>)>;
        for (index, (ours, theirs)) in self.elements().zip(other.elements()).enumerate() {
            let distance = distance(ours, theirs);
            let is_far = |distance| !tolerance.allows(distance, || magnitude(ours).max(magnitude(theirs)));
            if distance.map_or_else(|| ours != theirs, is_far) {
                count += 1;
                if worst.is_none_or(|(_, largest)| distance > largest) {
                    worst = Some((index, distance));
                }
            }
        }
        let (index, largest) = worst?;
        let position = shape::coordinates(shape, index);
        let change = format!("{} -> {}", Shown(dtype, self.element_at(index)), Shown(dtype, other.element_at(index)));
        let total = self.len();
        let verb = if count == 1 { "differs" } else { "differ" };
        let summary = match largest.map(Shown::rounded) {
            _ if shape.is_empty() => change,
            Some(by) => format!("{count} of {total} elements {verb}, by at most {by} at {position:?}: {change}"),
            None => format!("{count} of {total} elements {verb}, first at {position:?}: {change}"),
        };
        Some(TensorDifference { count: Some(count), largest, position: Some(position), summary })
    }
}

fn magnitude(element: Element<'_>) -> f64 {
    match element {
        Element::Integer(value) => value.unsigned_abs() as f64,
        Element::Float(value) => value.abs(),
        Element::Complex(real, imaginary) => real.hypot(imaginary),
        _ => 0.0,
    }
}

#[inline]
fn distance(a: Element<'_>, b: Element<'_>) -> Option<f64> {
    let apart = |a: f64, b: f64| match (a.is_nan(), b.is_nan()) {
        (false, false) if a != b => (a - b).abs(),
        (true, false) | (false, true) => f64::INFINITY,
        _ => 0.0,
    };
    match (a, b) {
        (Element::Integer(a), Element::Integer(b)) => Some(a.abs_diff(b) as u64 as f64),
        (Element::Float(a), Element::Float(b)) => Some(apart(a, b)),
        (Element::Complex(a, ai), Element::Complex(b, bi)) => Some(apart(a, b).hypot(apart(ai, bi))),
        _ => None,
    }
}

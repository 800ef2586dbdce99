//! A tensor's numbers in brief.

use std::fmt;

use super::dense::Tensor;
use super::display::Shown;
use super::dtype::DataType;
use super::element::Element;

/// The range and mean of a tensor's numbers, with NaNs counted and left out. `Display` is one line.
///
/// Complex numbers have no order, so they have only the count.
///
/// ```
/// let tensor = tfreflect::tf::tensor::Tensor::new(&[3], &[1.0, f32::NAN, 2.0])?;
/// let statistics = tensor.statistics().unwrap();
/// assert_eq!(statistics.mean(), Some(1.5));
/// assert_eq!(statistics.nan_count(), 1);
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Statistics<'a> {
    dtype: DataType,
    range: Option<(Element<'a>, Element<'a>)>,
    mean: Option<f64>,
    nan_count: u64,
}

impl<'a> Statistics<'a> {
    /// The least element, exactly.
    pub fn min(&self) -> Option<Element<'a>> {
        self.range.map(|(min, _)| min)
    }

    /// The greatest element, exactly.
    pub fn max(&self) -> Option<Element<'a>> {
        self.range.map(|(_, max)| max)
    }

    /// The mean, summed as `f64`.
    pub fn mean(&self) -> Option<f64> {
        self.mean
    }

    /// How many elements are NaN, or have a part that is.
    pub fn nan_count(&self) -> u64 {
        self.nan_count
    }
}

impl Tensor {
    /// The range and the mean, in one pass over the numbers. `None` for strings and messages.
    pub fn statistics(&self) -> Option<Statistics<'_>> {
        let dtype = self.dtype();
        let numbers =
            self.as_le_bytes()?.chunks_exact(dtype.width()?).map(|bytes| Element::from_le_bytes(dtype, bytes));
        if dtype.parts() == 2 {
            let is_nan = |number: &Element<'_>| matches!(number, Element::Complex(a, b) if a.is_nan() || b.is_nan());
            return Some(Statistics {
                dtype,
                range: None,
                mean: None,
                nan_count: numbers.filter(is_nan).count() as u64,
            });
        }
        let mut floats = (f64::INFINITY, f64::NEG_INFINITY);
        let mut integers = (i128::MAX, i128::MIN);
        let mut float_sum = 0.0;
        let mut integer_sum = 0i128;
        let mut nan_count = 0;
        for number in numbers.clone() {
            let integer = match number {
                Element::Integer(value) => value,
                Element::Bool(value) => value.into(),
                Element::Float(value) if !value.is_nan() => {
                    floats = (floats.0.min(value), floats.1.max(value));
                    float_sum += value;
                    continue;
                }
                _ => {
                    nan_count += 1;
                    continue;
                }
            };
            integers = (integers.0.min(integer), integers.1.max(integer));
            integer_sum += integer;
        }
        let count = (self.len() as u64 - nan_count) as f64;
        let mut mean = (float_sum + integer_sum as f64) / count;
        if !mean.is_finite() {
            // The sum of finite doubles can overflow where their mean does not.
            mean = numbers.filter_map(Element::to_f64).filter(|value| !value.is_nan()).map(|value| value / count).sum();
        }
        let range = match self.element(0).filter(|_| count > 0.0) {
            Some(Element::Bool(_)) => Some((Element::Bool(integers.0 != 0), Element::Bool(integers.1 != 0))),
            Some(Element::Integer(_)) => Some((Element::Integer(integers.0), Element::Integer(integers.1))),
            Some(_) => Some((Element::Float(floats.0), Element::Float(floats.1))),
            None => None,
        };
        Some(Statistics { dtype, range, mean: range.map(|_| mean), nan_count })
    }
}

impl fmt::Display for Statistics<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (Some((min, max)), Some(mean)) = (self.range, self.mean) {
            write!(
                f,
                "min {}, max {}, mean {}, ",
                Shown(self.dtype, min),
                Shown(self.dtype, max),
                Shown::rounded(mean)
            )?;
        }
        write!(f, "{} NaN", self.nan_count)
    }
}

//! A tensor's numbers in brief.

use std::fmt;

use super::blocks::BLOCK;
use super::dense::Tensor;
use super::display::Shown;
use super::dtype::DataType;
use super::element::Element;

/// The range and mean of a tensor's numbers, with NaNs counted and left out. `Display` is one line.
///
/// Complex numbers have no order, so they have only the counts.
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
    infinity_count: u64,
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

    /// How many elements are infinite, or have a part that is. They count in the range and the mean.
    pub fn infinity_count(&self) -> u64 {
        self.infinity_count
    }

    /// The least, the greatest and the mean, each as `Display` shows it.
    #[doc(hidden)]
    pub fn range_and_mean_text(&self) -> Option<[String; 3]> {
        let (min, max) = self.range?;
        Some(
            [Shown(self.dtype, min), Shown(self.dtype, max), Shown::rounded(self.mean?)].map(|shown| shown.to_string()),
        )
    }
}

impl Tensor {
    /// The range and the mean, in one pass over the numbers. `None` for strings and messages.
    pub fn statistics(&self) -> Option<Statistics<'_>> {
        self.owned_statistics()
    }

    /// Numbers borrow nothing from their tensor.
    pub(crate) fn owned_statistics(&self) -> Option<Statistics<'static>> {
        let dtype = self.dtype();
        let numbers =
            self.as_le_bytes()?.chunks_exact(dtype.width()?).map(|bytes| Element::from_le_bytes(dtype, bytes));
        if dtype.parts() == 2 {
            let mut statistics = Statistics { dtype, range: None, mean: None, nan_count: 0, infinity_count: 0 };
            for number in numbers {
                if let Element::Complex(real, imaginary) = number {
                    statistics.nan_count += u64::from(real.is_nan() || imaginary.is_nan());
                    statistics.infinity_count += u64::from(real.is_infinite() || imaginary.is_infinite());
                }
            }
            return Some(statistics);
        }
        let mut floats = FloatTotals::new();
        let mut integers = (i128::MAX, i128::MIN);
        let mut integer_sum = 0i128;
        if !self.for_each_float_block(|block| floats.add_block(block)) {
            for number in numbers.clone() {
                let integer = match number {
                    Element::Integer(value) => value,
                    Element::Bool(value) => value.into(),
                    float => {
                        floats.add(float.to_f64().unwrap_or(f64::NAN));
                        continue;
                    }
                };
                integers = (integers.0.min(integer), integers.1.max(integer));
                integer_sum += integer;
            }
        }
        let FloatTotals { min, max, sum: float_sum, nan_count, infinity_count } = floats;
        let count = (self.len() as u64 - nan_count) as f64;
        let mut mean = (float_sum + integer_sum as f64) / count;
        if infinity_count > 0 {
            mean = min + max;
        } else if !mean.is_finite() {
            // The sum of finite doubles can overflow where their mean does not.
            mean = numbers.filter_map(Element::to_f64).filter(|value| !value.is_nan()).map(|value| value / count).sum();
        }
        let range = match self.element(0).filter(|_| count > 0.0) {
            Some(Element::Bool(_)) => Some((Element::Bool(integers.0 != 0), Element::Bool(integers.1 != 0))),
            Some(Element::Integer(_)) => Some((Element::Integer(integers.0), Element::Integer(integers.1))),
            Some(_) => Some((Element::Float(min), Element::Float(max))),
            None => None,
        };
        Some(Statistics { dtype, range, mean: range.map(|_| mean), nan_count, infinity_count })
    }
}

struct FloatTotals {
    min: f64,
    max: f64,
    sum: f64,
    nan_count: u64,
    infinity_count: u64,
}

impl FloatTotals {
    fn new() -> Self {
        FloatTotals { min: f64::INFINITY, max: f64::NEG_INFINITY, sum: 0.0, nan_count: 0, infinity_count: 0 }
    }

    #[inline]
    fn add(&mut self, value: f64) {
        if value.is_nan() {
            self.nan_count += 1;
            return;
        }
        self.min = self.min.min(value);
        self.max = self.max.max(value);
        self.sum += value;
        self.infinity_count += u64::from(value.is_infinite());
    }

    /// One running sum would have each addition wait for the last, so a whole block is summed in lanes. A sum that is
    /// finite shows that there is nothing to count.
    fn add_block(&mut self, block: &[f32]) {
        const LANES: usize = 8;
        let mut mins = [f32::INFINITY; LANES];
        let mut maxes = [f32::NEG_INFINITY; LANES];
        let mut sums = [0.0; LANES];
        for values in block.as_chunks::<LANES>().0 {
            for (lane, &value) in values.iter().enumerate() {
                mins[lane] = if value < mins[lane] { value } else { mins[lane] };
                maxes[lane] = if value > maxes[lane] { value } else { maxes[lane] };
                sums[lane] += f64::from(value);
            }
        }
        let sum: f64 = sums.iter().sum();
        if block.len() < BLOCK || !sum.is_finite() {
            return block.iter().for_each(|&value| self.add(value.into()));
        }
        self.min = mins.into_iter().map(f64::from).fold(self.min, f64::min);
        self.max = maxes.into_iter().map(f64::from).fold(self.max, f64::max);
        self.sum += sum;
    }
}

impl fmt::Display for Statistics<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some([min, max, mean]) = self.range_and_mean_text() {
            write!(f, "min {min}, max {max}, mean {mean}, ")?;
        }
        write!(f, "{} NaN", self.nan_count)
    }
}

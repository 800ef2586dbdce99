//! Tensors as text, laid out and shortened as NumPy does it.

use std::fmt::{self, Write};

use half::{bf16, f16};

use super::dense::Tensor;
use super::dtype::DataType;
use super::element::Element;
use crate::location::Quoted;
use crate::view::Value;

/// A tensor with more elements than this shows only the `EDGE` first and last of each dimension.
const THRESHOLD: usize = 1000;
const EDGE: usize = 3;
const LINE_WIDTH: usize = 75;
/// The bytes shown of one string, which can be a whole model.
const STRING_LENGTH: usize = 200;

/// An element, a float with the fewest digits that tell it from the others of its dtype. `{:#}` cuts no string short.
pub(super) struct Shown<'a>(pub(super) DataType, pub(super) Element<'a>);

impl Shown<'_> {
    /// A computed figure, to seven digits.
    pub(super) fn rounded(value: f64) -> Self {
        Shown(DataType::Float64, Element::Float(with_digits(value, 7)))
    }
}

fn with_digits(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().ok().filter(|short: &f64| short.is_finite()).unwrap_or(value)
}

fn write_float(f: &mut fmt::Formatter<'_>, dtype: DataType, value: f64) -> fmt::Result {
    let shortest = |narrow: fn(f64) -> f64| {
        (1..=5).map(|digits| with_digits(value, digits)).find(|&short| narrow(short) == value).unwrap_or(value)
    };
    match dtype {
        _ if value.is_nan() => f.write_str("nan"),
        DataType::Float64 | DataType::Complex128 => write!(f, "{value:?}"),
        _ if value.fract() == 0.0 && value.abs() < 1e5 => write!(f, "{value:?}"),
        DataType::Float16 => write!(f, "{:?}", shortest(|short| f16::from_f64(short).to_f64())),
        DataType::Bfloat16 => write!(f, "{:?}", shortest(|short| bf16::from_f64(short).to_f64())),
        _ => write!(f, "{:?}", value as f32),
    }
}

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.1 {
            Element::Bool(value) => write!(f, "{value}"),
            Element::Integer(value) => write!(f, "{value}"),
            Element::Float(value) => write_float(f, self.0, value),
            Element::Complex(real, imaginary) => {
                write_float(f, self.0, real)?;
                f.write_char(if imaginary.is_sign_negative() && !imaginary.is_nan() { '-' } else { '+' })?;
                write_float(f, self.0, imaginary.abs())?;
                f.write_char('j')
            }
            Element::String(bytes) if bytes.len() > STRING_LENGTH && !f.alternate() => {
                write!(f, "{}...({} bytes)", Quoted(&bytes[..STRING_LENGTH]), bytes.len())
            }
            Element::String(bytes) => write!(f, "{}", Quoted(bytes)),
            Element::Message(view) => write!(f, "{}", Value::Message(view)),
        }
    }
}

struct TensorPrinter<'a> {
    tensor: &'a Tensor,
    is_whole: bool,
}

impl TensorPrinter<'_> {
    /// The offsets of what is shown of dimension `axis` from element `start` on, with `None` for the gap.
    fn offsets(&self, axis: usize, start: usize) -> impl Iterator<Item = Option<usize>> + use<> {
        let shape = self.tensor.shape();
        let size = shape[axis] as usize;
        let stride = shape[axis + 1..].iter().product::<u64>() as usize;
        let has_gap = !self.is_whole && self.tensor.len() > THRESHOLD && size > 2 * EDGE;
        let (head, tail) = if has_gap { (EDGE, size - EDGE) } else { (size, size) };
        let positions = (0..head).map(Some).chain(has_gap.then_some(None)).chain((tail..size).map(Some));
        positions.map(move |position| Some(start + position? * stride))
    }

    fn cell(&self, index: usize) -> String {
        let shown = Shown(self.tensor.dtype(), self.tensor.element_at(index));
        if self.is_whole { format!("{shown:#}") } else { shown.to_string() }
    }

    fn widest(&self, axis: usize, start: usize) -> usize {
        if axis == self.tensor.shape().len() {
            return self.cell(start).len();
        }
        self.offsets(axis, start).flatten().map(|offset| self.widest(axis + 1, offset)).max().unwrap_or(0)
    }

    fn write_block(&self, f: &mut fmt::Formatter<'_>, axis: usize, start: usize, width: usize) -> fmt::Result {
        let rank = self.tensor.shape().len();
        let indent = axis + 1;
        f.write_char('[')?;
        let mut column = indent;
        for (n, offset) in self.offsets(axis, start).enumerate() {
            if indent < rank {
                if n > 0 {
                    write!(f, "{}{:indent$}", "\n".repeat(rank - indent), "")?;
                }
                match offset {
                    Some(offset) => self.write_block(f, axis + 1, offset, width)?,
                    None => f.write_str("...")?,
                }
                continue;
            }
            let cell = offset.map_or_else(|| "...".to_owned(), |offset| format!("{:>width$}", self.cell(offset)));
            let length = cell.chars().count();
            if n > 0 && column + 1 + length + rank > LINE_WIDTH {
                write!(f, "\n{:indent$}", "")?;
                column = indent;
            } else if n > 0 {
                f.write_char(' ')?;
                column += 1;
            }
            f.write_str(&cell)?;
            column += length;
        }
        f.write_char(']')
    }
}

impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let printer = TensorPrinter { tensor: self, is_whole: f.alternate() };
        if self.is_empty() {
            return f.write_str("[]");
        }
        if self.shape().is_empty() {
            return f.write_str(&printer.cell(0));
        }
        let width = if self.dtype().width().is_some() { printer.widest(0, 0) } else { 0 };
        printer.write_block(f, 0, 0, width)
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?} {self}", self.dtype(), self.shape())
    }
}

//! NumPy's `.npy` format, version 1.0.

use std::io::{self, Read, Write};

use super::dense::{Data, Tensor};
use super::dtype::DataType;
use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::location::Location;
use crate::remark::{RemarkKind, Remarks};

const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
const ALIGNMENT: usize = 64;
/// NumPy 2's limit.
const MAX_RANK: usize = 64;

impl Tensor {
    /// Writes the tensor as a `.npy` file, [widened](DataType::widened) if NumPy lacks its dtype.
    ///
    /// Strings become NumPy's `S` type, padded to the longest. NumPy drops the zero bytes at the end of such a string,
    /// and a remark says so where there are any.
    ///
    /// ```
    /// let mut file = Vec::new();
    /// let lost = tfreflect::tf::tensor::Tensor::new(&[2], &[0.5_f32, 1.0])?.write_npy(&mut file)?;
    /// assert!(file.starts_with(b"\x93NUMPY"));
    /// assert!(lost.is_empty());
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// `ErrorKind::Unsupported` for resources, variants and more than 64 dimensions, and `ErrorKind::Limit` if padding
    /// expands the strings too much. Nothing has then been written. `ErrorKind::Io` if writing fails.
    pub fn write_npy(&self, out: impl Write) -> Result<Remarks> {
        self.write_npy_with_limits(out, Limits::new())
    }

    /// Like [`Tensor::write_npy`], with another limit on what padding may expand strings to.
    ///
    /// # Errors
    ///
    /// As [`Tensor::write_npy`].
    pub fn write_npy_with_limits(&self, mut out: impl Write, limits: Limits) -> Result<Remarks> {
        out.write_all(&self.npy_header(&limits)?)?;
        self.write_npy_body(out)
    }

    /// Fails if NumPy cannot hold the tensor.
    pub(crate) fn npy_header(&self, limits: &Limits) -> Result<Vec<u8>> {
        use DataType::*;
        let dtype = self.dtype().widened();
        let letter = match dtype {
            Bool => 'b',
            Int8 | Int16 | Int32 | Int64 => 'i',
            Uint8 | Uint16 | Uint32 | Uint64 => 'u',
            Float16 | Float32 | Float64 => 'f',
            Complex64 | Complex128 => 'c',
            String => 'S',
            _ => return Err(Error::unsupported(format!("NumPy has nothing to hold a {dtype} tensor"))),
        };
        if self.shape().len() > MAX_RANK {
            return Err(Error::unsupported(format!("NumPy holds no more than {MAX_RANK} dimensions")));
        }
        if let Data::Strings(strings) = self.data() {
            let size = strings.iter().map(|string| string.len() as u64 + 1).sum();
            limits.check_expansion(size, self.npy_size(), "as strings padded to the longest")?;
        }
        let width = self.npy_width();
        let order = if width == 1 || dtype == String { '|' } else { '<' };
        let sizes: Vec<_> = self.shape().iter().map(u64::to_string).collect();
        let shape = sizes.join(", ") + if sizes.len() == 1 { "," } else { "" };
        let fields = format!("{{'descr': '{order}{letter}{width}', 'fortran_order': False, 'shape': ({shape}), }}");
        let start = MAGIC.len() + size_of::<u16>();
        let padded = (start + fields.len() + 1).next_multiple_of(ALIGNMENT) - start - 1;
        Ok([MAGIC, &(padded as u16 + 1).to_le_bytes(), format!("{fields:padded$}\n").as_bytes()].concat())
    }

    /// The bytes that follow the header.
    pub(crate) fn npy_size(&self) -> u64 {
        (self.len() as u64).saturating_mul(self.npy_width() as u64)
    }

    fn npy_width(&self) -> usize {
        match self.data() {
            Data::Strings(strings) => strings.iter().map(|string| string.len()).fold(1, usize::max),
            _ => self.dtype().widened().width().unwrap_or(0),
        }
    }

    pub(crate) fn write_npy_body(&self, mut out: impl Write) -> Result<Remarks> {
        let mut remarks = Remarks::new();
        let Data::Strings(strings) = self.data() else {
            out.write_all(&self.bytes_as(self.dtype().widened()).unwrap_or_default())?;
            return Ok(remarks);
        };
        let width = self.npy_width();
        let mut out = io::BufWriter::new(out);
        for string in strings {
            if string.ends_with(&[0]) {
                remarks.note(RemarkKind::Lost, "NumPy drops the zero bytes that end a string", Location::default);
            }
            out.write_all(string)?;
            io::copy(&mut io::repeat(0).take((width - string.len()) as u64), &mut out)?;
        }
        out.flush()?;
        Ok(remarks)
    }
}

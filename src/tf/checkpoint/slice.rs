//! The parts that a partitioned variable is saved in.

use std::ops::Range;

use bytes::Bytes;

use crate::error::{Error, Result};
use crate::tf::fields::FieldsByName;
use crate::tf::tensor::{Data, DataType, Tensor, shape};
use crate::view::View;

/// A `TensorSliceProto`: in each dimension a start and a length, where no length means all of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Slice(Vec<(i64, Option<i64>)>);

impl Slice {
    pub(super) fn read(proto: View<'_>) -> Slice {
        let extent = |extent: View<'_>| {
            let length = extent.raw_named("length").map(|length| length.bits() as i64);
            (extent.int_named("start"), length.filter(|&length| length != -1))
        };
        Slice(proto.messages_named("extent").map(extent).collect())
    }

    /// The key of this slice of the tensor `name`, in TensorFlow's order-preserving code.
    pub(super) fn key(&self, name: &[u8]) -> Vec<u8> {
        let mut key = vec![0];
        for &byte in name {
            key.push(byte);
            if matches!(byte, 0 | 0xff) {
                key.push(!byte);
            }
        }
        key.extend([0, 1]);
        let rank = self.0.len() as u64;
        let digits = &rank.to_be_bytes()[rank.leading_zeros() as usize / 8..];
        key.push(digits.len() as u8);
        key.extend(digits);
        for number in self.0.iter().flat_map(|&(start, length)| [start, length.unwrap_or(-1)]) {
            // Seven bits a byte with the sign, under as many leading ones as there are bytes; zeros if negative.
            let size = (64 - number.max(!number).leading_zeros() as usize) / 7 + 1;
            let coded = i128::from(number) ^ ((1 << size) - 1) << (7 * size);
            key.extend(&coded.to_be_bytes()[size_of::<i128>() - size..]);
        }
        key
    }

    /// What it covers of each dimension of `whole`.
    fn ranges(&self, whole: &[u64]) -> Result<Vec<Range<u64>>> {
        let range = |(&(start, length), &size): (&(i64, Option<i64>), &u64)| {
            let start = u64::try_from(start).ok()?;
            let end = start.checked_add(length.map_or(Some(size), |length| length.try_into().ok())?)?;
            (end <= size).then_some(start..end)
        };
        let ranges = self.0.iter().zip(whole).map(range).collect::<Option<_>>().filter(|_| self.0.len() == whole.len());
        ranges.ok_or_else(|| Error::malformed(format!("a slice lies outside the shape {whole:?}")))
    }

    pub(super) fn shape(&self, whole: &[u64]) -> Result<Vec<u64>> {
        Ok(self.ranges(whole)?.iter().map(|range| range.end - range.start).collect())
    }
}

/// Joins `slices`, which must cover `whole` exactly. `read` gives the one at an index, with the shape asked for.
///
/// The whole is allocated first, so the caller must have seen that there is data for that much.
pub(super) fn assemble(
    dtype: DataType,
    whole: &[u64],
    slices: &[Slice],
    mut read: impl FnMut(usize, &[u64]) -> Result<Tensor>,
) -> Result<Tensor> {
    let count = check_total(whole, slices)?;
    if slices.len() == 1 {
        return read(0, whole);
    }
    if dtype.width().is_none() && dtype != DataType::String {
        return Err(Error::unsupported(format!("a {dtype} tensor cannot be saved in slices")));
    }
    let width = dtype.width().unwrap_or(0);
    let mut numbers = vec![0; count * width];
    let mut strings = vec![Bytes::new(); if width == 0 { count } else { 0 }];
    let mut covered = vec![0u64; count.div_ceil(64)];
    for (index, slice) in slices.iter().enumerate() {
        let part = read(index, &slice.shape(whole)?)?;
        let mut from = 0;
        for run in runs(whole, &slice.ranges(whole)?) {
            if !claim(&mut covered, run.clone()) {
                return Err(Error::malformed("two slices overlap"));
            }
            match part.data() {
                Data::Numbers(bytes) => numbers[run.start * width..run.end * width]
                    .copy_from_slice(&bytes[from * width..][..run.len() * width]),
                Data::Strings(part) => strings[run.clone()].clone_from_slice(&part[from..][..run.len()]),
                Data::Messages(_) => {}
            }
            from += run.len();
        }
    }
    Tensor::checked(dtype, whole, if width == 0 { Data::Strings(strings) } else { Data::Numbers(numbers.into()) })
}

/// The number of elements in `whole`, if `slices` have as many.
pub(super) fn check_total(whole: &[u64], slices: &[Slice]) -> Result<usize> {
    let count = shape::element_count(whole)?;
    let mut total = 0u128;
    for slice in slices {
        total += shape::element_count(&slice.shape(whole)?)? as u128;
    }
    if total != count as u128 {
        return Err(Error::malformed(format!("the shape {whole:?} has {count} elements, but its slices have {total}")));
    }
    Ok(count)
}

/// The stretches of `whole`, in row-major order, that `ranges` select.
fn runs<'a>(whole: &'a [u64], ranges: &'a [Range<u64>]) -> impl Iterator<Item = Range<usize>> + 'a {
    let size = |range: &Range<u64>| range.end - range.start;
    // The dimensions after the last partial one are contiguous with it.
    let axis = ranges.iter().zip(whole).rposition(|(range, &full)| size(range) != full).unwrap_or(0);
    let length: u64 = ranges[axis..].iter().map(size).product();
    let count = if length == 0 { 0 } else { ranges[..axis].iter().map(size).product() };
    (0..count).map(move |mut rest: u64| {
        let mut start = 0;
        let mut stride = 1;
        for (dimension, (range, full)) in ranges.iter().zip(whole).enumerate().rev() {
            start += range.start * stride;
            if dimension < axis {
                start += rest % size(range) * stride;
                rest /= size(range);
            }
            stride *= full;
        }
        start as usize..(start + length) as usize
    })
}

/// Sets these bits, and tells whether all were clear.
fn claim(bits: &mut [u64], mut run: Range<usize>) -> bool {
    while !run.is_empty() {
        let word = &mut bits[run.start / 64];
        let first = run.start % 64;
        let taken = run.len().min(64 - first);
        let mask = u64::MAX >> (64 - taken) << first;
        if *word & mask != 0 {
            return false;
        }
        *word |= mask;
        run.start += taken;
    }
    true
}

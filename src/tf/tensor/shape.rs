//! The sizes of a tensor's dimensions.

use crate::error::{Error, Result};
use crate::tf::fields::FieldsByName;
use crate::view::View;

/// TensorFlow's own limit. It also bounds the recursion in printing.
const MAX_RANK: usize = 254;

/// The sizes in a `TensorShapeProto`, which must all be known. No message is a scalar's shape.
pub(crate) fn read(proto: Option<View<'_>>) -> Result<Vec<u64>> {
    if proto.int_named("unknown_rank") != 0 {
        return Err(Error::malformed("the shape is of unknown rank, but a tensor with values must have a full shape"));
    }
    let size = |dim: View<'_>| {
        let size = dim.int_named("size");
        u64::try_from(size).map_err(|_| {
            Error::malformed(format!(
                "a dimension has the size {size}, but a tensor with values must have a full shape"
            ))
        })
    };
    let shape = proto.messages_named("dim").take(MAX_RANK + 1).map(size).collect::<Result<Vec<_>>>()?;
    element_count(&shape)?;
    Ok(shape)
}

/// The product of the sizes. With any zeros left out it still fits an `isize`, so strides cannot overflow.
pub(crate) fn element_count(shape: &[u64]) -> Result<usize> {
    if shape.len() > MAX_RANK {
        return Err(Error::malformed(format!("the shape has more than TensorFlow's {MAX_RANK} dimensions")));
    }
    let product = shape.iter().try_fold(1isize, |product, &size| product.checked_mul(size.max(1).try_into().ok()?));
    match product {
        Some(_) if shape.contains(&0) => Ok(0),
        Some(product) => Ok(product as usize),
        None => Err(Error::malformed(format!("the number of elements in the shape {shape:?} overflows"))),
    }
}

/// The position in each dimension of the element at `index`, which must exist.
pub(super) fn coordinates(shape: &[u64], index: usize) -> Vec<u64> {
    let mut rest = index as u64;
    let mut coordinates = vec![0; shape.len()];
    for (coordinate, size) in coordinates.iter_mut().zip(shape).rev() {
        (*coordinate, rest) = (rest % size, rest / size);
    }
    coordinates
}

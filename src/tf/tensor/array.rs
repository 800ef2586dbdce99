//! Tensors to and from `ndarray`'s arrays.

use std::borrow::Cow;

use ndarray::{ArrayD, ArrayRef, ArrayViewD, CowArray, Dimension, IxDyn};

use super::dense::Tensor;
use super::number::Number;
use crate::error::{Error, Result};

impl Tensor {
    /// The numbers as an array, borrowed where [`Tensor::values`] borrows.
    ///
    /// ```
    /// let tensor = tfreflect::tf::tensor::Tensor::new(&[2, 2], &[1, 2, 3, 4])?;
    /// assert_eq!(tensor.to_ndarray::<i32>()?[[1, 0]], 3);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Tensor::values`], and `ErrorKind::Unsupported` for a shape that `ndarray` cannot hold.
    pub fn to_ndarray<T: Number>(&self) -> Result<CowArray<'_, T, IxDyn>> {
        let shape: Vec<usize> = self.shape().iter().map(|&size| size as usize).collect();
        let array = match self.values()? {
            Cow::Borrowed(values) => ArrayViewD::from_shape(shape, values).map(CowArray::from),
            Cow::Owned(values) => ArrayD::from_shape_vec(shape, values).map(CowArray::from),
        };
        array.map_err(|error| Error::unsupported(format!("ndarray cannot hold the shape {:?}: {error}", self.shape())))
    }

    /// A tensor with the array's shape and numbers, whatever its layout in memory.
    ///
    /// # Errors
    ///
    /// `ErrorKind::Malformed` if the array has more than TensorFlow's 254 dimensions.
    pub fn from_ndarray<T: Number, D: Dimension>(array: &ArrayRef<T, D>) -> Result<Self> {
        let shape: Vec<u64> = array.shape().iter().map(|&size| size as u64).collect();
        match array.as_slice() {
            Some(values) => Tensor::new(&shape, values),
            None => Tensor::new(&shape, &array.iter().copied().collect::<Vec<T>>()),
        }
    }
}

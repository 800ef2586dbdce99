//! What TensorFlow's messages mean.

pub mod catalog;
pub mod checkpoint;
pub mod compare;
pub mod event;
pub mod example;
pub mod model;
pub mod tensor;

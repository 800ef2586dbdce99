//! Errors that name a tensor.

use crate::error::Error;

impl Error {
    /// Says which tensor the error is about.
    pub(crate) fn about_tensor(self, name: &str) -> Error {
        self.prefixed(&format!("tensor `{name}`: "))
    }
}

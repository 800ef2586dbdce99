//! Errors that name a tensor.

use crate::error::Error;

impl Error {
    /// Says which tensor the error is about.
    pub(crate) fn about_tensor(self, name: &str) -> Error {
        let mut named = Error::new(self.kind(), format!("tensor `{name}`: {}", self.reason()));
        named = named.inside(self.location().clone());
        if let Some(hint) = self.hint() {
            named = named.with_hint(hint);
        }
        if let Some(offset) = self.offset() {
            named = named.at_offset(offset);
        }
        match self.file() {
            Some(file) => named.in_file(file),
            None => named,
        }
    }
}

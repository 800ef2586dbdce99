//! Errors as the commands show them.

use serde_json::{Value, json};
use tfreflect::Error;

use crate::advice::InFlags;

/// Names `flag` in place of a file, in an error that points into the flag's own text.
pub fn blame(flag: &str) -> impl Fn(Error) -> Error {
    move |error| if error.line_column().is_some() { error.in_file(flag) } else { error }
}

/// The value of the key `errors`.
pub fn errors_json<'e>(errors: impl IntoIterator<Item = &'e Error>) -> Value {
    let object = |error: &Error| {
        json!({
            "message": error.in_flags(),
            "file": error.file().map(|file| file.to_string_lossy()),
            "record": error.record(),
            "offset": error.offset().filter(|_| error.line_column().is_none()),
            "line": error.line_column().map(|(line, _)| line),
            "path": Some(error.location()).filter(|place| !place.is_root()).map(|place| place.as_str()),
        })
    };
    errors.into_iter().map(object).collect()
}

//! The Arrow and Parquet crates panic on some damaged files. Here that becomes an error, and nothing is printed.

use std::cell::Cell;
use std::io;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::error::{Error, ErrorKind, Result};

thread_local! {
    static IS_GUARDED: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn guarded<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    silence_guarded_panics();
    let was_guarded = IS_GUARDED.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(read));
    IS_GUARDED.set(was_guarded);
    outcome.unwrap_or_else(|_| Err(Error::malformed("the table is damaged"))).map_err(|error| match error.kind() {
        ErrorKind::Io(io::ErrorKind::UnexpectedEof) => {
            Error::new(ErrorKind::Truncated, "the table is cut off").with_hint("the file may be incomplete")
        }
        ErrorKind::Malformed if error.hint().is_none() => error.with_hint("the file may be cut off or corrupt"),
        _ => error,
    })
}

/// The hook prints before a panic is caught. Every other panic still reaches the hook that the program had.
fn silence_guarded_panics() {
    static INSTALLED: Once = Once::new();
    // No hook can be set while a thread panics.
    if std::thread::panicking() {
        return;
    }
    INSTALLED.call_once(|| {
        let earlier = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_GUARDED.get() {
                earlier(panic);
            }
        }));
    });
}

//! Mistakes get a message that says what to try.

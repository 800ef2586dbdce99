//! The only words of the library that name flags of the command.
//!
//! Programs match these texts, so they stay. New advice never gets a case here.

use super::advice::Advice;
use super::kind::Limit;

/// The text of [`Error::hint`](crate::Error::hint).
pub(super) fn as_hint(advice: &Advice) -> String {
    match advice {
        Advice::UseRelease(versions) => {
            format!("in {}: pass --schema {}", versions.join(" and "), versions.last().unwrap_or(&""))
        }
        Advice::TryType(name) => format!("this looks like {name}: try --type {name}"),
        Advice::SkipNumberedFields => "fields printed by number cannot be read back; --lenient skips them".to_owned(),
        _ => as_displayed(advice),
    }
}

/// The text that ends an error's `Display`.
pub(super) fn as_displayed(advice: &Advice) -> String {
    match advice {
        Advice::RaiseLimit(Limit::Depth) => "raise it with --max-depth or Limits::with_max_depth".to_owned(),
        _ => advice.to_string(),
    }
}

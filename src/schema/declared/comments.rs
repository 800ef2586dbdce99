//! Comments, and places in `.proto` source.

use prost_types::source_code_info::Location;

/// The comments around a declaration, as protoc gives them: without `//` or `/* */`, with their spaces and line ends.
///
/// Sources have them, and so do descriptor sets made with `--include_source_info`. The built-in schemas have none.
///
/// ```
/// # #[cfg(feature = "compiler")] {
/// let run = tfreflect::Schema::from_paths(["tests/fixtures/schema/acme"])?.message("Run")?;
/// assert_eq!(run.comments().leading().trim(), "One training run.");
/// assert_eq!(run.field("name")?.comments().trailing().trim(), "Unique in its project.");
/// # }
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Comments {
    leading: String,
    trailing: String,
    detached: Vec<String>,
}

impl Comments {
    /// The comment directly above the declaration, or `""`.
    pub fn leading(&self) -> &str {
        &self.leading
    }

    /// The comment after it on its line or on the next, or `""`.
    pub fn trailing(&self) -> &str {
        &self.trailing
    }

    /// The comments above it that a blank line sets apart, in order.
    pub fn detached(&self) -> &[String] {
        &self.detached
    }

    /// Whether there is no comment of any of the three kinds.
    pub fn is_empty(&self) -> bool {
        self.leading.is_empty() && self.trailing.is_empty() && self.detached.is_empty()
    }
}

/// A stretch of `.proto` source: a declaration, or a part of one. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceLocation {
    path: Vec<i32>,
    start: (u64, u64),
    end: (u64, u64),
    pub(super) comments: Comments,
}

impl SourceLocation {
    pub(in crate::schema) fn new(location: &Location) -> SourceLocation {
        let span = |at: usize| location.span.get(at).and_then(|&n| u64::try_from(n).ok()).unwrap_or(0) + 1;
        // A span on one line leaves out its second line number.
        let end = if location.span.len() == 3 { (span(0), span(2)) } else { (span(2), span(3)) };
        let comments = Comments {
            leading: location.leading_comments().to_owned(),
            trailing: location.trailing_comments().to_owned(),
            detached: location.leading_detached_comments.clone(),
        };
        SourceLocation { path: location.path.clone(), start: (span(0), span(1)), end, comments }
    }

    /// What it is the place of: field numbers of `descriptor.proto` and indices, from the file's descriptor down.
    pub fn path(&self) -> &[i32] {
        &self.path
    }

    /// The line and column of its first character.
    pub fn start(&self) -> (u64, u64) {
        self.start
    }

    /// The line and column just past its last character.
    pub fn end(&self) -> (u64, u64) {
        self.end
    }

    /// The comments around it.
    pub fn comments(&self) -> &Comments {
        &self.comments
    }
}

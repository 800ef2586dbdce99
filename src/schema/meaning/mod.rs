//! What a declaration means: its author's comment, or else this project's line about one of TensorFlow's.

mod built_in;

use crate::schema::{Comments, Declaration, EnumValue};

impl Declaration {
    /// What it means, in prose.
    ///
    /// 1. If it has a leading or trailing [comment](Declaration::comments), that is the text, without its markers and
    ///    with its line ends. It is the author's, and may hold control characters.
    /// 2. Otherwise, if it is one of the types, fields and enum values that TensorFlow's main messages lead to, it is
    ///    one line. These lines are this project's own: a model wrote them, and checked them against TensorFlow's
    ///    source. They go with other releases and copies of TensorFlow's files too, but not with a type that only shares
    ///    a name.
    ///
    /// The first call indexes those lines. Nothing else reads them, so they cost other programs no time.
    ///
    /// ```
    /// let ty = tfreflect::Schema::tensorflow().message("TensorShapeProto.Dim")?;
    /// assert_eq!(ty.description().as_deref(), Some("One axis of a shape."));
    /// assert!(ty.field("size")?.description().is_some_and(|text| text.contains("-1")));
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn description(&self) -> Option<String> {
        prose_of(&self.comments()).or_else(|| built_in::description(self).map(str::to_owned))
    }

    /// Its description, unless that is a comment, which printed source has already.
    pub(in crate::schema) fn description_beyond_comments(&self) -> Option<&'static str> {
        built_in::description(self).filter(|_| prose_of(&self.comments()).is_none())
    }
}

impl EnumValue<'_> {
    /// What it means, as from [`Declaration::description`]. A number that the enum does not declare has none.
    pub fn description(&self) -> Option<String> {
        self.constant()?.description()
    }
}

/// Detached comments are left out, since they are headings and licences.
fn prose_of(comments: &Comments) -> Option<String> {
    let mut lines = Vec::new();
    for line in comments.leading().lines().chain(comments.trailing().lines()) {
        // `///` and `/**` leave their third character in the comment.
        let line = line.trim_start_matches(['/', '*']);
        lines.push(line.strip_prefix(' ').unwrap_or(line).trim_end());
    }
    let prose = lines.join("\n").trim().to_owned();
    (!prose.is_empty()).then_some(prose)
}

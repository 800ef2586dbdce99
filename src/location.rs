//! Where in a message something is.

use std::fmt::{self, Write};

/// A place in a message, written as a path that selects it: `node[2].attr["T"].type`.
///
/// Errors, matches and differences all give their place this way, so it can be pasted back in as a
/// [`FieldPath`](crate::FieldPath). The message itself is `.`.
///
/// ```
/// use tfreflect::{Document, Schema};
///
/// let text = "node { name: 'a' } node { name: 7 }";
/// let error = Document::parse_text(&Schema::tensorflow().message("GraphDef")?, text).unwrap_err();
/// assert!(error.location().as_str().starts_with("node[1]"));
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location(String);

impl Location {
    /// The path as text.
    pub fn as_str(&self) -> &str {
        if self.is_root() { "." } else { &self.0 }
    }

    /// Whether this is the whole message.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn field(mut self, name: &str) -> Self {
        if !self.is_root() {
            self.0.push('.');
        }
        self.0.push_str(name);
        self
    }

    pub(crate) fn index(self, index: usize) -> Self {
        self.subscript(index)
    }

    /// Appends `[inside]`: an index, a map key's literal or a filter.
    pub(crate) fn subscript(mut self, inside: impl fmt::Display) -> Self {
        let _ = write!(self.0, "[{inside}]");
        self
    }

    /// Appends the place `inner` of this map's entry whose key has the literal `key`.
    pub(crate) fn entry(self, key: &str, inner: &Location) -> Self {
        match inner.0.strip_prefix("value").filter(|rest| rest.is_empty() || rest.starts_with('.')) {
            Some(rest) => Location(self.subscript(key).0 + rest),
            None => self.subscript(format_args!("key == {key}")).join(inner),
        }
    }

    /// Appends the step into bytes that hold a message of this type.
    pub(crate) fn cast(self, full_name: &str) -> Self {
        self.field(&format!("as({full_name})"))
    }

    /// The place as seen from the value of `field`: a list, or else the only element.
    pub(crate) fn below(&self, field: &str, is_list: bool) -> Self {
        let rest = self.0.strip_prefix(field).unwrap_or(&self.0);
        let rest = rest.strip_prefix("[0]").filter(|_| !is_list).unwrap_or(rest);
        Location(rest.trim_start_matches('.').to_owned())
    }

    /// A point that [`Location::rewind`] can go back to.
    pub(crate) fn mark(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn rewind(&mut self, mark: usize) {
        self.0.truncate(mark);
    }

    pub(crate) fn join(mut self, inner: &Location) -> Self {
        if inner.is_root() || inner.0.starts_with('[') {
            self.0.push_str(&inner.0);
            self
        } else {
            self.field(&inner.0)
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// Bytes as a string literal of the path language and of text format. Readable text stays as it is.
pub(crate) struct Quoted<'a>(pub(crate) &'a [u8]);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let octal = |f: &mut fmt::Formatter<'_>, bytes: &[u8]| bytes.iter().try_for_each(|b| write!(f, "\\{b:03o}"));
        f.write_char('"')?;
        for chunk in self.0.utf8_chunks() {
            for c in chunk.valid().chars() {
                match c {
                    '"' | '\\' | '\n' | '\r' | '\t' => write!(f, "{}", c.escape_default())?,
                    c if drives_terminals(c) => octal(f, c.encode_utf8(&mut [0; 4]).as_bytes())?,
                    c => f.write_char(c)?,
                }
            }
            octal(f, chunk.invalid())?;
        }
        f.write_char('"')
    }
}

/// Control characters, and the marks that reorder the text around them.
pub(crate) fn drives_terminals(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

//! One difference between two schemas.

use std::fmt;
use std::ops::BitOr;

use crate::schema::explore::symbol::SymbolKind;

/// A difference between two schemas, from [`Schema::diff`](crate::Schema::diff).
///
/// ```
/// # #[cfg(feature = "releases")] {
/// use tfreflect::Schema;
/// use tfreflect::schema::ChangeKind;
///
/// let changes = Schema::release("2.3")?.diff(Schema::tensorflow());
/// let added = changes.iter().find(|change| change.name() == "tensorflow.FullTypeDef").unwrap();
/// assert_eq!(added.kind(), ChangeKind::Added);
/// assert!(!added.breaks().wire());
/// # }
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Change {
    pub(super) kind: ChangeKind,
    pub(super) subject: SymbolKind,
    pub(super) name: String,
    pub(super) detail: String,
    pub(super) breaks: Breaks,
}

/// What happened to a message, enum, field or enum value. It displays in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ChangeKind {
    /// Only the old schema has it.
    Removed,
    /// Its number has another name, or another name in JSON.
    Renamed,
    /// Its name has another number.
    Renumbered,
    /// A field holds another type, or has become or ceased to be a list or a map.
    Retyped,
    /// Anything else that bears on data: presence, `required`, a default, a oneof, packing, UTF-8, an enum's openness.
    Changed,
    /// Only the new schema has it.
    Added,
}

/// The formats in which data written under the old schema may be refused, changed or lost under the new.
///
/// It displays as a list: `wire, text, JSON`, or `nothing`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Breaks(u8);

impl Change {
    /// What happened.
    pub fn kind(&self) -> ChangeKind {
        self.kind
    }

    /// What it happened to: a message, an enum, a field or an enum value.
    pub fn subject(&self) -> SymbolKind {
        self.subject
    }

    /// The subject's full name: the old one, unless it was added.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// For a reader: what it was and what it is, such as `int32 -> int64`. It may be empty.
    pub fn detail(&self) -> &str {
        &self.detail
    }

    /// The formats that it breaks.
    pub fn breaks(&self) -> Breaks {
        self.breaks
    }
}

impl Breaks {
    pub(super) const NOTHING: Breaks = Breaks(0);
    pub(super) const WIRE: Breaks = Breaks(1);
    pub(super) const TEXT: Breaks = Breaks(2);
    pub(super) const JSON: Breaks = Breaks(4);
    /// The formats that spell names out.
    pub(super) const NAMED: Breaks = Breaks(6);
    pub(super) const ALL: Breaks = Breaks(7);

    pub(super) fn when(self, condition: bool) -> Breaks {
        if condition { self } else { Breaks::NOTHING }
    }

    /// Whether binary data breaks. A field that only becomes an unknown field, and so survives, does not count.
    pub fn wire(self) -> bool {
        self.0 & Breaks::WIRE.0 != 0
    }

    /// Whether text format breaks.
    pub fn text(self) -> bool {
        self.0 & Breaks::TEXT.0 != 0
    }

    /// Whether JSON breaks.
    pub fn json(self) -> bool {
        self.0 & Breaks::JSON.0 != 0
    }
}

impl BitOr for Breaks {
    type Output = Breaks;

    fn bitor(self, other: Breaks) -> Breaks {
        Breaks(self.0 | other.0)
    }
}

impl fmt::Display for Breaks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let formats = [(self.wire(), "wire"), (self.text(), "text"), (self.json(), "JSON")];
        let names: Vec<&str> = formats.into_iter().filter_map(|(breaks, name)| breaks.then_some(name)).collect();
        if names.is_empty() { f.pad("nothing") } else { f.pad(&names.join(", ")) }
    }
}

impl fmt::Display for ChangeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Change { kind, subject, name, detail, breaks } = self;
        write!(f, "{kind} {subject} {name}{}{detail} (breaks {breaks})", if detail.is_empty() { "" } else { ": " })
    }
}

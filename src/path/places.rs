//! The places of one message that some paths match.

use foldhash::HashMap;

use super::{Hop, Mode, OwnedKey, Selector};
use crate::error::Result;
use crate::schema::TypeId;
use crate::view::View;

/// A tree of hops, in which a leaf stands for all that is below it.
#[derive(Default)]
pub(crate) struct Places {
    is_whole: bool,
    label: Option<usize>,
    below: Option<HashMap<Branch, Places>>,
}

#[derive(PartialEq, Eq, Hash)]
enum Branch {
    Field(u32),
    Element(usize),
    Entry(OwnedKey),
    Cast(TypeId),
}

impl From<Hop<'_>> for Branch {
    fn from(hop: Hop<'_>) -> Self {
        match hop {
            Hop::Field(field) => Branch::Field(field.index),
            Hop::Element(index) => Branch::Element(index),
            Hop::Entry(key) => Branch::Entry(OwnedKey::new(key)),
            Hop::Cast(def) => Branch::Cast(def.id),
        }
    }
}

static NOTHING: Places = Places { is_whole: false, label: None, below: None };

impl Places {
    pub(crate) fn new(view: View<'_>, paths: impl IntoIterator<Item: Selector>) -> Result<Self> {
        let mut root = Places::default();
        for path in paths {
            path.resolve(view)?.visit(view, Mode::Present, &mut |target| {
                root.make(&target.trail.hops()).is_whole = true;
                Ok(true)
            })?;
        }
        Ok(root)
    }

    fn make(&mut self, hops: &[Hop<'_>]) -> &mut Places {
        hops.iter().fold(self, |node, &hop| node.below.get_or_insert_default().entry(hop.into()).or_default())
    }

    /// Notes something of the caller's about one place, and not about those below it.
    pub(crate) fn set_label(&mut self, hops: &[Hop<'_>], label: usize) {
        self.make(hops).label = Some(label);
    }

    pub(crate) fn label(&self) -> Option<usize> {
        self.label
    }

    pub(crate) fn nothing() -> &'static Places {
        &NOTHING
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub(crate) fn has_parts(&self) -> bool {
        self.below.is_some()
    }

    pub(crate) fn at(&self, hop: Hop<'_>) -> &Places {
        if self.is_whole {
            return self;
        }
        self.below.as_ref().and_then(|below| below.get(&hop.into())).unwrap_or(&NOTHING)
    }

    /// The type that a path reads these bytes as.
    pub(crate) fn cast(&self) -> Option<TypeId> {
        self.below
            .as_ref()?
            .keys()
            .filter_map(|branch| if let Branch::Cast(id) = branch { Some(*id) } else { None })
            .min()
    }
}

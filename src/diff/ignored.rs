//! The places of one message that a comparison leaves out.

use foldhash::HashMap;

use crate::error::Result;
use crate::path::{FieldPath, Hop, Mode, OwnedKey, Selector};
use crate::schema::TypeId;
use crate::view::View;

/// A value of one of the two messages, with what is ignored in it.
pub(super) type Side<'i, T> = (T, &'i Ignored);

/// A tree of hops, with everything below a leaf ignored.
#[derive(Default)]
pub(super) struct Ignored {
    is_whole: bool,
    below: Option<HashMap<Branch, Ignored>>,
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

static NOTHING: Ignored = Ignored { is_whole: false, below: None };

impl Ignored {
    pub(super) fn new(view: View<'_>, paths: &[FieldPath]) -> Result<Self> {
        let mut root = Ignored::default();
        for path in paths {
            path.resolve(view)?.visit(view, Mode::Present, &mut |target| {
                let hops = target.trail.hops().into_iter();
                hops.fold(&mut root, |node, hop| node.below.get_or_insert_default().entry(hop.into()).or_default())
                    .is_whole = true;
                Ok(true)
            })?;
        }
        Ok(root)
    }

    pub(super) fn nothing() -> &'static Ignored {
        &NOTHING
    }

    pub(super) fn is_whole(&self) -> bool {
        self.is_whole
    }

    pub(super) fn has_parts(&self) -> bool {
        self.below.is_some()
    }

    pub(super) fn at(&self, hop: Hop<'_>) -> &Ignored {
        if self.is_whole {
            return self;
        }
        self.below.as_ref().and_then(|below| below.get(&hop.into())).unwrap_or(&NOTHING)
    }

    /// The type that an ignored path reads these bytes as.
    pub(super) fn cast(&self) -> Option<TypeId> {
        self.below
            .as_ref()?
            .keys()
            .filter_map(|branch| if let Branch::Cast(id) = branch { Some(*id) } else { None })
            .min()
    }
}

//! The paths that a thread bound last, so that a string in a loop is parsed and bound once.

use std::cell::RefCell;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::{BoundPath, FieldPath};
use crate::error::Result;
use crate::view::View;

const SETS: usize = 32;
/// Paths whose hashes meet share a set, and the oldest gives way.
const PATHS_IN_A_SET: usize = 4;
/// Longer paths are not kept, so that the whole stays small.
const MAX_TEXT: usize = 256;

thread_local! {
    static RECENT: RefCell<[[Option<BoundPath>; PATHS_IN_A_SET]; SETS]> =
        const { RefCell::new([const { [const { None }; PATHS_IN_A_SET] }; SETS]) };
}

/// `text` bound to the type of `view`.
pub(super) fn bind(text: &str, view: View<'_>) -> Result<BoundPath> {
    let set = FixedState::default().hash_one((text, view.def().id)) as usize % SETS;
    let suits = |path: &&BoundPath| {
        let ty = path.message_type();
        *path.0.text == *text && super::selector::is_of(ty, view) && ty.schema().limits() == view.schema().limits()
    };
    // A thread that is ending has no cache left, and goes without.
    if let Ok(Some(known)) = RECENT.try_with(|recent| recent.borrow()[set].iter().flatten().find(suits).cloned()) {
        return Ok(known);
    }
    let path = FieldPath::parse(text)?.bind(&view.message_type())?;
    if text.len() <= MAX_TEXT {
        let _ = RECENT.try_with(|recent| {
            let paths = &mut recent.borrow_mut()[set];
            paths.rotate_right(1);
            paths[0] = Some(path.clone());
        });
    }
    Ok(path)
}

//! Finding a feature by name without hashing it.

use std::sync::Arc;

use foldhash::HashMap;

/// Feature names, numbered in the order that they were added.
///
/// A writer puts the features of each record in much the same order, so the name that followed this one last time is
/// tried first. Only a wrong guess costs a hash.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    entries: Vec<Entry>,
    numbers: HashMap<Arc<[u8]>, usize>,
    /// The name found last.
    last: usize,
}

#[derive(Clone, Debug)]
struct Entry {
    name: Arc<[u8]>,
    follower: usize,
}

impl Names {
    /// The number of `name`. A new name gets the next one, unless it is not UTF-8: so each is checked only once.
    #[inline(always)]
    pub(crate) fn number(&mut self, name: &[u8]) -> Option<usize> {
        let guess = self.entries.get(self.last).map_or(0, |last| last.follower);
        self.last = match self.entries.get(guess) {
            Some(entry) if same(&entry.name, name) => guess,
            _ => self.look_up(name)?,
        };
        Some(self.last)
    }

    #[inline(never)]
    fn look_up(&mut self, name: &[u8]) -> Option<usize> {
        let number = self.numbers.get(name).copied().or_else(|| {
            let name = Arc::<[u8]>::from(str::from_utf8(name).ok()?.as_bytes());
            self.numbers.insert(name.clone(), self.entries.len());
            self.entries.push(Entry { name, follower: 0 });
            Some(self.entries.len() - 1)
        })?;
        self.entries[self.last].follower = number;
        Some(number)
    }
}

/// Most names are short enough to compare as two words that overlap, which saves a call.
#[inline(always)]
fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && match a.len() {
            4..8 => a.first_chunk::<4>() == b.first_chunk() && a.last_chunk::<4>() == b.last_chunk(),
            8..=16 => a.first_chunk::<8>() == b.first_chunk() && a.last_chunk::<8>() == b.last_chunk(),
            _ => a == b,
        }
}

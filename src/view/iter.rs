//! Lists and maps in `for` loops.

use std::fmt;

use super::list::{List, ListIter};
use super::map::{Entries, Map};
use super::value::Value;

/// The keys and values of a [`Map`], in order of key.
pub struct MapIter<'a>(pub(super) Entries<'a>);

impl<'a> Iterator for MapIter<'a> {
    type Item = (Value<'a>, Value<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let entry = self.0.next()?;
        let fields = &entry.def.fields;
        Some((entry.entry_key().raw().into_value(&fields[0]), entry.entry_value().into_value(&fields[1])))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for MapIter<'_> {}

macro_rules! iterable {
    ($($collection:ident => $iter:ident),*) => {$(
        impl<'a> IntoIterator for $collection<'a> {
            type Item = <$iter<'a> as Iterator>::Item;
            type IntoIter = $iter<'a>;

            #[inline]
            fn into_iter(self) -> $iter<'a> {
                self.iter()
            }
        }

        impl<'a> IntoIterator for &$collection<'a> {
            type Item = <$iter<'a> as Iterator>::Item;
            type IntoIter = $iter<'a>;

            #[inline]
            fn into_iter(self) -> $iter<'a> {
                self.iter()
            }
        }

        impl fmt::Debug for $iter<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($iter)).finish_non_exhaustive()
            }
        }
    )*};
}

iterable!(List => ListIter, Map => MapIter);

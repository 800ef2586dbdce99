//! Lists and maps in `for` loops.

use std::fmt;

use super::View;
use super::list::{List, ListIter};
use super::map::{Entries, Map};
use super::raw::Raw;
use super::value::Value;

/// The keys and values of a [`Map`], in order of key.
pub struct MapIter<'a>(pub(super) Entries<'a>);

impl<'a> Iterator for MapIter<'a> {
    type Item = (Value<'a>, Value<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(key_and_value)
    }

    /// Usual entries have a call of their own, so that their values stay in registers.
    #[inline]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(self, mut state: B, mut each: F) -> B {
        for entry in self.0 {
            let value = |(field, slot)| Raw::from_slot(entry.backing, field, slot).into_value(field);
            state = match entry.written_entry() {
                Some([key, held]) => each(state, (value(key), value(held))),
                None => each(state, key_and_value(entry)),
            };
        }
        state
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for MapIter<'_> {}

#[inline]
fn key_and_value(entry: View<'_>) -> (Value<'_>, Value<'_>) {
    let fields = &entry.def.fields;
    (entry.entry_key().raw().into_value(&fields[0]), entry.entry_value().into_value(&fields[1]))
}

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

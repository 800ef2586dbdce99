//! The cursor to a list.

use std::fmt;

use prost_reflect::Value as Dynamic;

use super::Message;
use super::cursor::MessageMut;
use super::store::{FieldId, Store};
use crate::edit::{Destination, Extent, Text, ToValue};
use crate::error::{Error, Result};
use crate::location::Location;
use crate::path::Selector;
use crate::schema::{Kind, TypeId};
use crate::view::{FromValue, List, Raw, Stub, Value};

/// A cursor to a repeated field, from [`Message::list_mut`].
///
/// Its methods cost what those of a `Vec` do: messages are moved as handles, never copied or opened. Each call is all or
/// nothing, and an index out of range is an error.
///
/// ```
/// use tfreflect::{Message, Schema, Text};
///
/// let text = r#"node { name: "c" op: "Neg" } node { name: "b" op: "Identity" }"#;
/// let mut graph = Message::parse_text(&Schema::tensorflow().message("GraphDef")?, text)?;
/// let mut nodes = graph.list_mut("node")?;
/// nodes.push(Text(r#"name: "a" op: "Const""#))?;
/// nodes.retain(|node| Ok(node.get::<&str>("op")? != "Identity"))?;
/// nodes.sort_by_path("name")?;
/// assert_eq!(graph.vec::<&str>("node[*].name")?, ["a", "c"]);
/// # Ok::<(), tfreflect::Error>(())
/// ```
pub struct ListMut<'a> {
    pub(super) store: &'a mut Store,
    pub(super) field: FieldId,
    pub(super) elements: &'a mut Vec<Dynamic>,
    /// That of the message that has the list.
    pub(super) depth: u32,
}

impl ListMut<'_> {
    /// The list, to read.
    pub fn view(&self) -> List<'_> {
        List::dynamic(&self.store.backing, self.store.field(self.field).def, self.elements)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.elements.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.elements.is_empty()
    }

    /// The element at `index`.
    ///
    /// # Errors
    ///
    /// If there is none, or it cannot be read as a `T` exactly.
    pub fn get<'v, T: FromValue<'v>>(&'v self, index: usize) -> Result<T> {
        let list = self.view();
        let value = list.get(index).ok_or_else(|| self.no_element(index))?;
        T::from_shared(value, &|part| list.share(index, part))
            .ok_or_else(|| at(index, value.not_a::<T>(Some(list.field()))))
    }

    /// Replaces the element at `index`.
    ///
    /// # Errors
    ///
    /// If there is none, or `value` does not suit the field.
    pub fn set(&mut self, index: usize, value: impl ToValue) -> Result<()> {
        self.check_index(index)?;
        self.elements[index] = self.checked(index, &value)?;
        Ok(())
    }

    /// Appends one element.
    ///
    /// # Errors
    ///
    /// If `value` does not suit the field.
    pub fn push(&mut self, value: impl ToValue) -> Result<()> {
        self.insert(self.len(), value)
    }

    /// Puts one element at `index`, before the one that is there now.
    ///
    /// # Errors
    ///
    /// If `index` is more than the length, or `value` does not suit the field.
    pub fn insert(&mut self, index: usize, value: impl ToValue) -> Result<()> {
        if index > self.len() {
            return Err(self.no_element(index));
        }
        let new = self.checked(index, &value)?;
        self.elements.insert(index, new);
        Ok(())
    }

    /// Appends every value of any iterator.
    ///
    /// # Errors
    ///
    /// If a value does not suit the field. None is appended then.
    pub fn extend(&mut self, values: impl IntoIterator<Item: ToValue>) -> Result<()> {
        let old_length = self.len();
        let checked = values.into_iter().zip(old_length..).map(|(value, index)| self.checked(index, &value));
        let mut new = checked.collect::<Result<Vec<_>>>()?;
        self.elements.append(&mut new);
        Ok(())
    }

    /// Appends an empty message, and gives a cursor to it.
    ///
    /// The element before it is taken to be finished and goes back to wire bytes, so a list that is built this way
    /// takes little more memory than its encoding.
    ///
    /// # Errors
    ///
    /// If the elements are no messages, or one here would be past the depth limit.
    pub fn push_message(&mut self) -> Result<MessageMut<'_>> {
        let ty = self.element_type()?;
        self.store.backing.before_write();
        if let Some(last) = self.elements.last_mut() {
            self.store.finish(self.store.def(ty), last);
        }
        self.elements.push(self.store.default_element(self.store.field(self.field).def));
        self.message_mut(self.len() - 1)
    }

    /// Inserts an empty message before the element at `index`, or at the end, and gives a cursor to it.
    ///
    /// # Errors
    ///
    /// As [`ListMut::push_message`], and if `index` is past the length.
    pub fn insert_message(&mut self, index: usize) -> Result<MessageMut<'_>> {
        self.element_type()?;
        self.insert(index, Text(""))?;
        self.message_mut(index)
    }

    /// A cursor to the message at `index`.
    ///
    /// # Errors
    ///
    /// If there is none, or the elements are no messages.
    pub fn message_mut(&mut self, index: usize) -> Result<MessageMut<'_>> {
        let ty = self.element_type()?;
        self.check_index(index)?;
        Ok(MessageMut { store: self.store, ty, value: &mut self.elements[index], depth: self.depth + 1 })
    }

    /// Calls `visit` with a cursor to each message in turn.
    ///
    /// # Errors
    ///
    /// If the elements are no messages, or with the first error of `visit`. The changes before it stay.
    pub fn for_each_mut<T>(&mut self, mut visit: impl FnMut(MessageMut<'_>) -> Result<T>) -> Result<()> {
        let ty = self.element_type()?;
        for (index, value) in self.elements.iter_mut().enumerate() {
            let was_stub = Stub::of(value).is_some();
            visit(MessageMut { store: self.store, ty, value, depth: self.depth + 1 })
                .map_err(|error| at(index, error))?;
            if was_stub && self.store.is_crowded() {
                self.store.finish(self.store.def(ty), value);
            }
        }
        Ok(())
    }

    /// Removes the element at `index`.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn remove(&mut self, index: usize) -> Result<()> {
        self.check_index(index)?;
        self.store.backing.before_write();
        self.elements.remove(index);
        Ok(())
    }

    /// Removes the element at `index`, and gives it. A [`Message`] is moved, as by [`Message::take`].
    ///
    /// # Errors
    ///
    /// If there is none, or it cannot be read as a `T` exactly.
    pub fn take<T: for<'v> FromValue<'v> + 'static>(&mut self, index: usize) -> Result<T> {
        self.check_index(index)?;
        let ty = self.store.field(self.field).def.message;
        if let Some(moved) = Message::move_out(self.store, ty, |_| Some(self.elements.remove(index))) {
            return Ok(moved);
        }
        let value = self.get(index)?;
        self.remove(index)?;
        Ok(value)
    }

    /// Exchanges two elements.
    ///
    /// # Errors
    ///
    /// If either is missing.
    pub fn swap(&mut self, a: usize, b: usize) -> Result<()> {
        self.check_index(a.max(b))?;
        self.store.backing.before_write();
        self.elements.swap(a, b);
        Ok(())
    }

    /// Reverses the order of the elements.
    pub fn reverse(&mut self) {
        self.store.backing.before_write();
        self.elements.reverse();
    }

    /// Keeps the first `length` elements. With 0, it clears the list.
    pub fn truncate(&mut self, length: usize) {
        self.store.backing.before_write();
        self.elements.truncate(length);
    }

    /// Keeps the elements for which `keep` says `true`, in order.
    ///
    /// # Errors
    ///
    /// The first of `keep`. Nothing is removed then.
    pub fn retain(&mut self, keep: impl FnMut(Value<'_>) -> Result<bool>) -> Result<()> {
        let mut verdicts = self.keys(keep)?.into_iter();
        self.store.backing.before_write();
        self.elements.retain(|_| verdicts.next() == Some(true));
        Ok(())
    }

    /// Sorts by what `key` gives, which is asked once for each element. Equal elements keep their order.
    ///
    /// # Errors
    ///
    /// The first of `key`. Nothing is moved then.
    pub fn sort_by_key<K: Ord>(&mut self, key: impl FnMut(Value<'_>) -> Result<K>) -> Result<()> {
        let keys = self.keys(key)?;
        self.reorder(order_by(&keys, K::cmp));
        Ok(())
    }

    /// Sorts by value: strings by their bytes, floats by IEEE 754's total order, and messages as their `Ord` has it.
    pub fn sort(&mut self) {
        let keys: Vec<_> = self.view().raw_iter().collect();
        let kind = self.view().field().kind();
        self.reorder(order_by(&keys, |&a, &b| crate::view::cmp_raw(kind, a, b)));
    }

    /// Sorts messages by the value at `path` in each, in the order of [`ListMut::sort`]. Equal ones keep their order.
    ///
    /// # Errors
    ///
    /// If the elements are no messages, or [`View::get`](crate::View::get) fails on one. Nothing is moved then.
    pub fn sort_by_path(&mut self, path: impl Selector) -> Result<()> {
        let blank = self.store.backing.default_view(self.store.def(self.element_type()?));
        let path = path.resolve(blank)?;
        let keys = self
            .view()
            .messages()
            .enumerate()
            .map(|(index, view)| view.raw_at_path(&path).map_err(|error| at(index, error)));
        let keys = keys.collect::<Result<Vec<(Kind, Raw<'_>)>>>()?;
        let by_kind = |a: Kind, b: Kind| (a as u8).cmp(&(b as u8));
        self.reorder(order_by(&keys, |a, b| by_kind(a.0, b.0).then_with(|| crate::view::cmp_raw(a.0, a.1, b.1))));
        Ok(())
    }

    fn keys<K>(&self, mut key: impl FnMut(Value<'_>) -> Result<K>) -> Result<Vec<K>> {
        self.view().iter().enumerate().map(|(index, value)| key(value).map_err(|error| at(index, error))).collect()
    }

    pub(crate) fn reorder(&mut self, order: Vec<usize>) {
        self.store.backing.before_write();
        *self.elements =
            order.into_iter().map(|index| std::mem::replace(&mut self.elements[index], Stub::EMPTY)).collect();
    }

    /// `value` as the element at `index`.
    #[inline]
    fn checked(&mut self, index: usize, value: &impl ToValue) -> Result<Dynamic> {
        self.store.backing.before_write();
        let destination = Destination::new(self.store.field(self.field), Extent::One, self.depth);
        self.store.checked(destination, value).map_err(|error| at(index, error))
    }

    #[inline]
    fn element_type(&self) -> Result<TypeId> {
        let field = self.store.field(self.field);
        let ty = field
            .def
            .message
            .ok_or_else(|| Error::mismatch(format!("{field} holds {}, not messages", field.type_name())))?;
        self.store.schema().limits().check_depth(self.depth + 1)?;
        Ok(ty)
    }

    #[inline]
    fn check_index(&self, index: usize) -> Result<()> {
        if index < self.len() { Ok(()) } else { Err(self.no_element(index)) }
    }

    #[cold]
    fn no_element(&self, index: usize) -> Error {
        Error::not_found(format!("there is no element {index} in {}, a list of {}", self.view().field(), self.len()))
    }
}

/// The positions of `keys` in sorted order.
fn order_by<K>(keys: &[K], compare: impl Fn(&K, &K) -> std::cmp::Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..keys.len()).collect();
    order.sort_by(|&a, &b| compare(&keys[a], &keys[b]));
    order
}

#[cold]
fn at(index: usize, error: Error) -> Error {
    error.inside(Location::default().index(index))
}

impl fmt::Debug for ListMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.view(), f)
    }
}

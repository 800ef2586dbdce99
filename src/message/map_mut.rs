//! The cursor to a map.

use std::collections::HashMap;
use std::fmt;

use prost_reflect::{MapKey, Value as Dynamic};

use super::Message;
use super::cursor::MessageMut;
use super::store::{FieldId, Store};
use crate::edit::{Destination, Extent, ToValue};
use crate::error::{Error, Result};
use crate::location::Location;
use crate::schema::{Field, TypeId};
use crate::view::{FromValue, Key, Map, Stub, Value};

/// A cursor to a map field, from [`Message::map_mut`].
///
/// Its methods cost what those of a `HashMap` do. Each call is all or nothing, and a key of the wrong type is an error.
///
/// ```
/// use tfreflect::{Message, Schema, Text};
///
/// let mut node = Message::new(&Schema::tensorflow().message("NodeDef")?);
/// let mut attrs = node.map_mut("attr")?;
/// attrs.insert("_class", Text("list {}"))?;
/// attrs.entry("T")?.or_message()?.set("type", "DT_HALF")?;
/// attrs.entry("T")?.or_insert(Text("type: DT_FLOAT"))?;
/// attrs.retain(|key, _| Ok(!key.to::<&str>()?.starts_with('_')))?;
/// assert_eq!(node.vec::<&str>("attr[*].value.type")?, ["DT_HALF"]);
/// # Ok::<(), tfreflect::Error>(())
/// ```
pub struct MapMut<'a> {
    pub(super) store: &'a mut Store,
    pub(super) field: FieldId,
    pub(super) entries: &'a mut HashMap<MapKey, Dynamic>,
    /// That of the message that has the map.
    pub(super) depth: u32,
}

/// One key of a [`MapMut`], which may have no value yet.
#[must_use = "an entry does nothing until it is given a value"]
pub struct MapEntry<'a> {
    map: MapMut<'a>,
    key: MapKey,
}

impl MapMut<'_> {
    /// The map, to read.
    pub fn view(&self) -> Map<'_> {
        Map::dynamic(&self.store.backing, self.store.field(self.field).def, self.entries)
    }

    /// The number of keys.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether `key` has a value.
    ///
    /// # Errors
    ///
    /// If `key` is of the wrong type.
    pub fn contains_key(&self, key: impl ToValue) -> Result<bool> {
        Ok(self.entries.contains_key(&self.checked_key(&key)?))
    }

    /// The value under `key`, if there is one.
    ///
    /// # Errors
    ///
    /// If `key` is of the wrong type, or the value cannot be read as a `T` exactly.
    pub fn get<'v, T: FromValue<'v>>(&'v self, key: impl ToValue) -> Result<Option<T>> {
        let key = self.checked_key(&key)?;
        let Some(entry) = self.view().entry(Key::from_dynamic(&key)) else { return Ok(None) };
        let field = self.value_field();
        let value = entry.entry_value().into_value(field.def);
        let read = T::from_shared(value, &|part| entry.share(part));
        read.map(Some).ok_or_else(|| under(&key, value.not_a::<T>(Some(field))))
    }

    /// Puts `value` under `key`, and says whether the key is new.
    ///
    /// # Errors
    ///
    /// If either does not suit the field.
    pub fn insert(&mut self, key: impl ToValue, value: impl ToValue) -> Result<bool> {
        let (key, value) = self.checked_entry(&key, &value)?;
        Ok(self.entries.insert(key, value).is_none())
    }

    /// Inserts every key and value of any iterator.
    ///
    /// # Errors
    ///
    /// If one does not suit the field. None is inserted then.
    pub fn extend<K: ToValue, V: ToValue>(&mut self, entries: impl IntoIterator<Item = (K, V)>) -> Result<()> {
        let checked = entries.into_iter().map(|(key, value)| self.checked_entry(&key, &value));
        let new = checked.collect::<Result<Vec<_>>>()?;
        self.entries.extend(new);
        Ok(())
    }

    /// The entry of `key`, to fill if it is missing.
    ///
    /// # Errors
    ///
    /// If `key` is of the wrong type.
    pub fn entry(&mut self, key: impl ToValue) -> Result<MapEntry<'_>> {
        let key = self.checked_key(&key)?;
        Ok(MapEntry { map: MapMut { store: self.store, entries: self.entries, ..*self }, key })
    }

    /// Removes the entry of `key`, and says whether there was one.
    ///
    /// # Errors
    ///
    /// If `key` is of the wrong type.
    pub fn remove(&mut self, key: impl ToValue) -> Result<bool> {
        let key = self.checked_key(&key)?;
        self.store.backing.before_write();
        Ok(self.entries.remove(&key).is_some())
    }

    /// Removes the entry of `key`, and gives its value. A [`Message`] is moved, as by [`Message::take`].
    ///
    /// # Errors
    ///
    /// As [`MapMut::get`].
    pub fn take<T: for<'v> FromValue<'v> + 'static>(&mut self, key: impl ToValue) -> Result<Option<T>> {
        let checked = self.checked_key(&key)?;
        let ty = self.value_field().def.message;
        if let Some(moved) = Message::move_out(self.store, ty, |_| self.entries.remove(&checked)) {
            return Ok(Some(moved));
        }
        let value = self.get(&key)?;
        self.remove(key)?;
        Ok(value)
    }

    /// Removes every entry.
    pub fn clear(&mut self) {
        self.store.backing.before_write();
        self.entries.clear();
    }

    /// Keeps the entries for whose key and value `keep` says `true`. It is asked in order of key.
    ///
    /// # Errors
    ///
    /// The first of `keep`. Nothing is removed then.
    pub fn retain(&mut self, mut keep: impl FnMut(Value<'_>, Value<'_>) -> Result<bool>) -> Result<()> {
        let mut dropped = Vec::new();
        for ((key, value), stored) in self.view().iter().zip(self.sorted_keys()) {
            if !keep(key, value).map_err(|error| under(stored, error))? {
                dropped.push(stored.clone());
            }
        }
        self.store.backing.before_write();
        for key in &dropped {
            self.entries.remove(key);
        }
        Ok(())
    }

    /// Calls `visit` with each key and a cursor to its message, in order of key.
    ///
    /// # Errors
    ///
    /// If the values are no messages, or with the first error of `visit`. The changes before it stay.
    pub fn for_each_mut<T>(&mut self, mut visit: impl FnMut(Value<'_>, MessageMut<'_>) -> Result<T>) -> Result<()> {
        let ty = self.value_type()?;
        let mut entries: Vec<_> = self.entries.iter_mut().collect();
        entries.sort_unstable_by_key(|entry| entry.0);
        for (key, value) in entries {
            let was_stub = Stub::of(value).is_some();
            let message = MessageMut { store: self.store, ty, value, depth: self.depth + 2 };
            visit(key_as_value(key), message).map_err(|error| under(key, error))?;
            if was_stub && self.store.is_crowded() {
                self.store.finish(self.store.def(ty), value);
            }
        }
        Ok(())
    }

    fn sorted_keys(&self) -> Vec<&MapKey> {
        let mut keys: Vec<_> = self.entries.keys().collect();
        keys.sort_unstable();
        keys
    }

    #[inline]
    fn value_field(&self) -> Field<'_> {
        self.store.field(self.field).held()
    }

    #[inline]
    fn value_type(&self) -> Result<TypeId> {
        let field = self.store.field(self.field);
        let no_messages =
            || Error::mismatch(format!("{field} is a {}, whose values are no messages", field.type_name()));
        let ty = field.held().def.message.ok_or_else(no_messages)?;
        self.store.schema().limits().check_depth(self.depth + 2)?;
        Ok(ty)
    }

    #[inline]
    fn checked_key(&self, key: &impl ToValue) -> Result<MapKey> {
        let [to_key, _] = Destination::new(self.store.field(self.field), Extent::One, self.depth).entry_parts()?;
        self.store.checked(to_key, key)?.into_map_key().ok_or_else(|| to_key.refuse("this as a key"))
    }

    fn checked_value(&mut self, key: &MapKey, value: &impl ToValue) -> Result<Dynamic> {
        self.store.backing.before_write();
        let destination = Destination::new(self.value_field(), Extent::One, self.depth + 1);
        self.store.checked(destination, value).map_err(|error| under(key, error))
    }

    fn checked_entry(&mut self, key: &impl ToValue, value: &impl ToValue) -> Result<(MapKey, Dynamic)> {
        let key = self.checked_key(key)?;
        let value = self.checked_value(&key, value)?;
        Ok((key, value))
    }
}

impl<'a> MapEntry<'a> {
    /// Puts `value` under the key unless that has one already, and says whether it did.
    ///
    /// # Errors
    ///
    /// If `value` does not suit the field, whether or not it is needed.
    pub fn or_insert(mut self, value: impl ToValue) -> Result<bool> {
        let value = self.map.checked_value(&self.key, &value)?;
        let old_length = self.map.len();
        self.map.entries.entry(self.key).or_insert(value);
        Ok(self.map.entries.len() > old_length)
    }

    /// A cursor to the message under the key, which is an empty one if there was none.
    ///
    /// # Errors
    ///
    /// If the map's values are no messages, or one here would be past the depth limit.
    pub fn or_message(self) -> Result<MessageMut<'a>> {
        let ty = self.map.value_type()?;
        let MapMut { store, field, entries, depth } = self.map;
        store.backing.before_write();
        let value = entries.entry(self.key).or_insert_with(|| store.default_element(store.field(field).held().def));
        Ok(MessageMut { store, ty, value, depth: depth + 2 })
    }
}

fn key_as_value(key: &MapKey) -> Value<'_> {
    match key {
        MapKey::Bool(key) => Value::Bool(*key),
        MapKey::I32(key) => Value::I32(*key),
        MapKey::I64(key) => Value::I64(*key),
        MapKey::U32(key) => Value::U32(*key),
        MapKey::U64(key) => Value::U64(*key),
        MapKey::String(key) => Value::String(key),
    }
}

#[cold]
fn under(key: &MapKey, error: Error) -> Error {
    error.inside(Location::default().subscript(Key::from_dynamic(key)))
}

impl fmt::Debug for MapMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.view(), f)
    }
}

impl fmt::Debug for MapEntry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("MapEntry").field(&key_as_value(&self.key)).finish()
    }
}

//! The edits of a whole message, and their manual. Each is that of a cursor to it.

use super::{ListMut, MapMut, MergeOptions, Message, MessageMut};
use crate::edit::{MatchMut, ToValue};
use crate::error::Result;
use crate::path::{Flow, Selector};
use crate::view::{FromValue, View};

impl Message {
    /// Sets every place that `path` names, creating the messages and map entries that are missing on the way, and
    /// gives the number of places. [`ToValue`] lists what `value` can be; `None` clears.
    ///
    /// A list given to a slice replaces it, as in Python: `set("input[1:1]", ["p"])` inserts, and counts as one place.
    ///
    /// # Errors
    ///
    /// If the path does not suit the type or names an element that is missing; if the value does not suit the place,
    /// whether or not anything matches; or if it would nest past the depth limit.
    pub fn set(&mut self, path: impl Selector, value: impl ToValue) -> Result<usize> {
        self.as_cursor().set(path, value)
    }

    /// Replaces each value at `path` with what `change` makes of it, and gives the number of places.
    ///
    /// A path to one place gives `change` the default if that place is unset.
    ///
    /// # Errors
    ///
    /// If a value cannot be read as a `T`; if a oneof on the way to one place holds another case, which would be lost;
    /// and as [`Message::set`].
    ///
    /// ```
    /// # let ty = tfreflect::Schema::tensorflow().message("GraphDef")?;
    /// let mut graph = tfreflect::Message::parse_text(&ty, r#"node { name: "a" } node { name: "b" }"#)?;
    /// graph.modify("versions.producer", |version: i32| version + 1)?;
    /// graph.modify_str("node[*].name", |name| format!("import/{name}"))?;
    /// assert_eq!(graph.vec::<&str>("node[*].name")?, ["import/a", "import/b"]);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn modify<T, U>(&mut self, path: impl Selector, change: impl FnMut(T) -> U) -> Result<usize>
    where
        T: for<'a> FromValue<'a>,
        U: ToValue,
    {
        self.as_cursor().modify(path, change)
    }

    /// Like [`Message::modify`], for strings that `change` only borrows.
    ///
    /// # Errors
    ///
    /// As [`Message::modify`].
    pub fn modify_str<U: ToValue>(&mut self, path: impl Selector, change: impl FnMut(&str) -> U) -> Result<usize> {
        self.as_cursor().modify_str(path, change)
    }

    /// Like [`Message::modify`], for messages that `change` only borrows.
    ///
    /// # Errors
    ///
    /// As [`Message::modify`].
    pub fn modify_view<U: ToValue>(&mut self, path: impl Selector, change: impl FnMut(View<'_>) -> U) -> Result<usize> {
        self.as_cursor().modify_view(path, change)
    }

    /// Appends one element or several to every list, or entries to every map, that `path` names, and gives the number
    /// of places. It costs the size of `value`.
    ///
    /// # Errors
    ///
    /// If the path ends at a single value, and as [`Message::set`].
    pub fn push(&mut self, path: impl Selector, value: impl ToValue) -> Result<usize> {
        self.as_cursor().push(path, value)
    }

    /// Unsets the fields, and removes the elements and entries, that `path` matches, and gives their number.
    ///
    /// # Errors
    ///
    /// If the path does not suit the type, or ends at a map's key or at the whole message.
    pub fn clear(&mut self, path: impl Selector) -> Result<usize> {
        self.as_cursor().clear(path)
    }

    /// Removes the value at `path`, and gives it, or its default if it is unset.
    ///
    /// A `Message` is moved, not copied: it shares this one's input until it is [compacted](Message::compact).
    ///
    /// # Errors
    ///
    /// As [`View::get`] and [`Message::clear`].
    ///
    /// ```
    /// use tfreflect::{Message, Schema};
    ///
    /// let mut graph = Message::parse_text(&Schema::tensorflow().message("GraphDef")?, "library { function {} }")?;
    /// let library: Message = graph.take("library")?;
    /// assert!(library.has("function")? && !graph.has("library")?);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn take<T: for<'a> FromValue<'a> + 'static>(&mut self, path: impl Selector) -> Result<T> {
        self.as_cursor().take(path)
    }

    /// Drops all but what `paths` match: see [`View::project`]. The old input is let go.
    ///
    /// # Errors
    ///
    /// As [`View::project`].
    pub fn keep(&mut self, paths: impl IntoIterator<Item: Selector>) -> Result<()> {
        *self = self.view().project(paths)?.try_into()?;
        Ok(())
    }

    /// Merges a message of the same type into this one, as parsing the one after the other would. It costs the size of
    /// `other`, and opening the lists and maps that it adds to.
    ///
    /// # Errors
    ///
    /// If `other` is of another type, is past this schema's limits, or has what only a `Document` can hold. The size
    /// of the result is not checked: [`Message::try_encode`] does that.
    pub fn merge(&mut self, other: View<'_>) -> Result<()> {
        self.as_cursor().merge(other)
    }

    /// Takes the places that `paths` name from `other`, as an update under a `google.protobuf.FieldMask` does.
    ///
    /// A number, a string or the value under a key becomes what it is in `other`, and is cleared if it is unset there.
    /// A message, list or map is merged, unless `options` say to replace it.
    ///
    /// # Errors
    ///
    /// If a path has more than the names of fields and one key at its end, and as [`Message::merge`].
    ///
    /// ```
    /// use tfreflect::{MergeOptions, Message, Schema};
    ///
    /// let ty = Schema::tensorflow().message("NodeDef")?;
    /// let mut node = Message::parse_text(&ty, r#"name: "a" input: "x" device: "/gpu:0""#)?;
    /// let update = Message::parse_text(&ty, r#"name: "b" input: "y""#)?;
    /// node.merge_paths(update.view(), ["input", "device"], MergeOptions::new().with_replace_repeated(true))?;
    /// assert_eq!(node.to_string(), "name: \"a\"\ninput: \"y\"\n");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn merge_paths(
        &mut self,
        other: View<'_>,
        paths: impl IntoIterator<Item: Selector>,
        options: MergeOptions,
    ) -> Result<()> {
        self.as_cursor().merge_paths(other, paths, options)
    }

    /// A cursor to the message at `path`. It and what is missing on the way are created, which unsets the other cases of
    /// their oneofs. A path with a filter must match exactly one message, and creates nothing.
    ///
    /// # Errors
    ///
    /// If the path does not lead to one message, goes through `.as(Type)`, or nests past the depth limit.
    pub fn message_mut(&mut self, path: impl Selector) -> Result<MessageMut<'_>> {
        self.as_cursor().into_message(path)
    }

    /// A cursor to the list at `path`, with the way there made as by [`Message::message_mut`]. The first one to a
    /// decoded list takes a pass over its elements, but not into them.
    ///
    /// # Errors
    ///
    /// If the path does not lead to one list, goes through `.as(Type)`, or nests past the depth limit.
    pub fn list_mut(&mut self, path: impl Selector) -> Result<ListMut<'_>> {
        self.as_cursor().into_list(path)
    }

    /// A cursor to the map at `path`, made as by [`Message::list_mut`].
    ///
    /// # Errors
    ///
    /// If the path does not lead to one map, goes through `.as(Type)`, or nests past the depth limit.
    pub fn map_mut(&mut self, path: impl Selector) -> Result<MapMut<'_>> {
        self.as_cursor().into_map(path)
    }

    /// Calls `visit` with a cursor to each message that `path` matches, and gives their number.
    ///
    /// A list stands for its elements, and a map for its values. All matches are found first, and are visited in order,
    /// except that one inside another comes before it.
    ///
    /// # Errors
    ///
    /// If the path does not suit the type, leads to anything but messages, or goes through `.as(Type)`. Also the first
    /// error of `visit`, with its place; the changes before it stay.
    ///
    /// ```
    /// # let ty = tfreflect::Schema::tensorflow().message("GraphDef")?;
    /// let text = r#"library { function { node_def { name: "a" device: "/gpu:0" } } }"#;
    /// let mut graph = tfreflect::Message::parse_text(&ty, text)?;
    /// assert_eq!(graph.for_each_mut("..node_def[*]", |mut node| node.set("device", ""))?, 1);
    /// assert!(!graph.has("..device")?);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn for_each_mut<T>(
        &mut self,
        path: impl Selector,
        visit: impl FnMut(MessageMut<'_>) -> Result<T>,
    ) -> Result<usize> {
        self.as_cursor().for_each_mut(path, visit)
    }

    /// Visits every value as [`View::try_walk`] does, makes the changes that `visit` asks for, and gives their number.
    ///
    /// The changes are made when the walk ends, so it sees the message as it was, and opens only the way to them.
    ///
    /// # Errors
    ///
    /// The first of `visit`, with its place. Nothing is changed then.
    ///
    /// ```
    /// use tfreflect::{Flow, Message, Schema, Value};
    ///
    /// let text = r#"node { name: "old/a" input: "old/b" }"#;
    /// let mut graph = Message::parse_text(&Schema::tensorflow().message("GraphDef")?, text)?;
    /// graph.walk_mut(|found| {
    ///     if let Value::String(text) = found.value() && let Some(rest) = text.strip_prefix("old/") {
    ///         found.set(format!("new/{rest}"))?;
    ///     }
    ///     Ok(Flow::Continue)
    /// })?;
    /// assert_eq!(graph.get::<&str>("node[0].input[0]")?, "new/b");
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn walk_mut(&mut self, visit: impl FnMut(&mut MatchMut<'_>) -> Result<Flow>) -> Result<usize> {
        self.as_cursor().walk_mut(visit)
    }
}

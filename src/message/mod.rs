//! The editable message: a checked layer over prost-reflect's `DynamicMessage`.

mod build;
mod interop;
mod patch;
mod random;
mod unknown;

use std::fmt;

use bytes::Bytes;
use prost_reflect::DynamicMessage;

use crate::edit::{Plan, Sink, ToValue, plan_clear, plan_modify, plan_push, plan_set};
use crate::error::{Error, ErrorKind, Result};
use crate::path::Selector;
use crate::schema::{Field, MessageType, Schema, TypeId};
use crate::view::{Document, FromValue, Home, Sealed, Value, View, ordered_by_content};
use crate::wire::read_varint;

/// A message of any type, owned and editable.
///
/// Every accessor takes a [`Selector`]: a field's name, its tag, a [`Field`] or a path. A wrong name or type is an
/// error, and an edit that fails changes nothing. Messages are equal, ordered and hashed by content, and `Display` is
/// text format.
///
/// ```
/// use tfreflect::{Message, Schema, Text};
///
/// let ty = Schema::tensorflow().message("ResourceHandleProto")?;
/// let mut handle = Message::new(&ty);
/// handle.set("device", "/job:worker/device:GPU:0")?;
/// handle.set("hashCode", 42u64)?;
/// handle.push("dtypes_and_shapes", Text("dtype: DT_FLOAT shape { dim { size: 3 } }"))?;
///
/// assert_eq!(handle.vec::<i64>("dtypes_and_shapes[0].shape.dim[*].size")?, [3]);
/// assert_eq!(Message::decode(&ty, handle.encode())?, handle);
/// # Ok::<(), tfreflect::Error>(())
/// ```
///
/// To only read, a [`Document`] is many times faster and smaller.
#[derive(Clone)]
pub struct Message {
    home: Home,
    ty: TypeId,
    /// Holds only values that suit their fields, within the depth limit. No `&mut` to it leaves this module.
    dynamic: DynamicMessage,
}

impl Message {
    /// The default message of a type: every field unset. It encodes to no bytes.
    pub fn new(ty: &MessageType) -> Self {
        Message { home: Home::new(ty.schema().clone()), ty: ty.def().id, dynamic: DynamicMessage::new(ty.descriptor()) }
    }

    /// Decodes binary, eagerly. See [`View::to_message`] for the few messages that only a [`Document`] can hold.
    pub fn decode(ty: &MessageType, bytes: impl Into<Bytes>) -> Result<Self> {
        Document::parse(ty, bytes)?.view().to_message()
    }

    /// Decodes one message that follows its length as a varint, and moves `input` past it.
    pub fn decode_delimited(ty: &MessageType, input: &mut &[u8]) -> Result<Self> {
        let cut_off = |reason: String| Error::new(ErrorKind::Truncated, reason);
        let (length, start) = read_varint(input, 0).ok_or_else(|| cut_off("the input holds no whole length".into()))?;
        ty.schema().limits().check_size(length)?;
        let (bytes, rest) = input[start..].split_at_checked(length as usize).ok_or_else(|| {
            cut_off(format!("a message claims {length} bytes, but only {} follow", input.len() - start))
        })?;
        let message = Message::decode(ty, bytes.to_vec())?;
        *input = rest;
        Ok(message)
    }

    /// Parses text format.
    pub fn parse_text(ty: &MessageType, text: impl AsRef<[u8]>) -> Result<Self> {
        Document::parse_text(ty, text)?.view().to_message()
    }

    /// Parses JSON.
    pub fn parse_json(ty: &MessageType, json: impl AsRef<[u8]>) -> Result<Self> {
        Document::parse_json(ty, json)?.view().to_message()
    }

    /// A `google.protobuf.Any` that holds `message`. [`View::unpack`] is the way back.
    pub fn pack(message: View<'_>) -> Result<Self> {
        const ANY: &str = ".google.protobuf.Any";
        let mut any = Message::new(&message.schema().message(ANY).or_else(|_| Schema::tensorflow().message(ANY))?);
        any.set("type_url", message.def().type_url())?;
        any.set("value", message.encode())?;
        Ok(any)
    }

    /// The message, to read. Printing, walking and comparing all take a view.
    pub fn view(&self) -> View<'_> {
        View::dynamic(&self.home, self.home.schema.def(self.ty), &self.dynamic)
    }

    /// The message's type.
    pub fn message_type(&self) -> MessageType {
        self.view().message_type()
    }

    /// The canonical binary: see [`View::encode`].
    pub fn encode(&self) -> Vec<u8> {
        self.view().encode()
    }

    /// The canonical binary after its length as a varint.
    pub fn encode_delimited(&self) -> Vec<u8> {
        self.view().encode_delimited()
    }

    /// The value at `path`, or its default where it is unset: see [`View::get`].
    pub fn get<'a, T: FromValue<'a>>(&'a self, path: impl Selector) -> Result<T> {
        self.view().get(path)
    }

    /// The value at `path` if it is set.
    pub fn maybe<'a, T: FromValue<'a>>(&'a self, path: impl Selector) -> Result<Option<T>> {
        self.view().maybe(path)
    }

    /// All the values at `path`. A list gives its elements, and a map its entries.
    pub fn vec<'a, T: FromValue<'a>>(&'a self, path: impl Selector) -> Result<Vec<T>> {
        self.view().vec(path)
    }

    /// Whether anything at `path` is set.
    pub fn has(&self, path: impl Selector) -> Result<bool> {
        self.view().has(path)
    }

    /// The case of the oneof `name` that is set, with its value.
    pub fn oneof(&self, name: &str) -> Result<Option<(Field<'_>, Value<'_>)>> {
        self.view().oneof(name)
    }

    /// Sets every place that `path` names, creating the messages and map entries that are missing on the way, and
    /// gives the number of places. [`ToValue`] lists what `value` can be; `None` clears.
    pub fn set(&mut self, path: impl Selector, value: impl ToValue) -> Result<usize> {
        self.apply(&plan_set(self.view(), &path, &value)?)
    }

    /// Replaces each value at `path` with what `change` makes of it, and gives the number of places.
    ///
    /// A path to one place gives `change` the default if that place is unset. It fails if a oneof on the way holds
    /// another case, which would be lost.
    ///
    /// ```
    /// # let ty = tfreflect::Schema::tensorflow().message("GraphDef")?;
    /// let mut graph = tfreflect::Message::parse_text(&ty, r#"node { name: "a" } node { name: "b" }"#)?;
    /// graph.modify("node[*].name", |name: String| format!("import/{name}"))?;
    /// assert_eq!(graph.vec::<&str>("node[*].name")?, ["import/a", "import/b"]);
    /// # Ok::<(), tfreflect::Error>(())
    /// ```
    pub fn modify<T, U>(&mut self, path: impl Selector, change: impl FnMut(T) -> U) -> Result<usize>
    where
        T: for<'a> FromValue<'a>,
        U: ToValue,
    {
        self.apply(&plan_modify(self.view(), &path, change)?)
    }

    /// Appends one element or several to every list, or entries to every map, that `path` names, and gives the number
    /// of places.
    pub fn push(&mut self, path: impl Selector, value: impl ToValue) -> Result<usize> {
        self.apply(&plan_push(self.view(), &path, &value)?)
    }

    /// Unsets the fields, and removes the elements and entries, that `path` matches, and gives their number.
    pub fn clear(&mut self, path: impl Selector) -> Result<usize> {
        self.apply(&plan_clear(self.view(), &path)?)
    }

    /// Merges a message of the same type into this one, as parsing the one after the other would.
    pub fn merge(&mut self, other: View<'_>) -> Result<()> {
        let ty = self.message_type();
        if other.def().full_name != ty.full_name() {
            return Err(Error::mismatch(format!("a {} cannot be merged into a {ty}", other.def().full_name)));
        }
        *self = Message::decode(&ty, [self.encode(), other.encode()].concat())?;
        Ok(())
    }

    fn apply(&mut self, plan: &Plan) -> Result<usize> {
        let patch = patch::prepare(self.view(), &plan.root())?;
        self.home.forget_embedded();
        patch::apply(&self.home.schema, self.home.schema.def(self.ty), &mut self.dynamic, patch);
        Ok(plan.count())
    }
}

ordered_by_content!(Message, Message::view);

impl<'a> From<&'a Message> for View<'a> {
    fn from(message: &'a Message) -> Self {
        message.view()
    }
}

impl ToValue for Message {
    fn write_to(&self, sink: &mut Sink<'_>) -> Result<()> {
        sink.value(Value::Message(self.view()))
    }
}

impl FromValue<'_> for Message {
    fn from_value(value: Value<'_>) -> Option<Self> {
        View::from_value(value)?.to_message().ok()
    }

    fn refusal(value: Value<'_>) -> Option<Error> {
        View::from_value(value)?.to_message().err()
    }
}

impl Sealed for Message {}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.view(), f)
    }
}

impl fmt::Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.view(), f)
    }
}

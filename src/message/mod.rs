//! The editable message: a checked layer over prost-reflect's `DynamicMessage`, in which only what is written is opened.

mod convert;
mod cursor;
mod edits;
mod for_each;
mod interop;
mod list_mut;
mod map_mut;
mod merge;
mod modify;
mod patch;
mod random;
mod route;
mod store;
mod unknown;
mod vet;

use std::any::Any;
use std::fmt;

use bytes::Bytes;
use once_cell::sync::OnceCell;
use prost_reflect::{DynamicMessage, Value as Dynamic};

pub use cursor::MessageMut;
pub use list_mut::ListMut;
pub use map_mut::{MapEntry, MapMut};
pub use merge::MergeOptions;

use self::store::Store;
use crate::edit::{FieldWriter, Outline, ToValue};
use crate::error::{Error, ErrorKind, Result};
use crate::path::{Selector, view_readers};
use crate::schema::{MessageType, Schema, TypeId};
use crate::view::{Backing, Document, FromValue, Sealed, Stub, Value, View, ordered_by_content};
use crate::wire::read_varint;

/// A message of any type, owned and editable.
///
/// Every accessor takes a [`Selector`]: a field's name, its tag, a [`Field`](crate::Field) or a path. A wrong name or
/// type is an error, and an edit that fails changes nothing. Messages are equal, ordered and hashed by content, and
/// `Display` is text format.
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
/// # Costs
///
/// Decoding and reading cost what they do on a [`Document`]. A write opens the messages on its way, at about 700 bytes
/// each, and the lists and maps on its way, at 56 bytes an element. All else stays wire bytes, and so does a message
/// that is set, pushed or merged in. The input is kept until the message is dropped or [compacted](Message::compact).
/// To write many new messages, a [`Builder`](crate::Builder) is several times faster.
#[derive(Clone)]
pub struct Message {
    store: Store,
    ty: TypeId,
    /// A stub, or an opened message that holds only stubs and values that suit their fields, within the depth limit.
    /// No `&mut` to it leaves this module.
    root: Dynamic,
    /// What `as_dynamic` opened. The next write takes it as the root.
    whole: OnceCell<Box<DynamicMessage>>,
}

impl Message {
    /// The default message of a type: every field unset. It encodes to no bytes.
    pub fn new(ty: &MessageType) -> Self {
        Message::from_parts(Backing::new(ty.schema().clone()), ty.def().id, Stub::EMPTY)
    }

    #[inline]
    fn from_parts(backing: Backing, ty: TypeId, root: Dynamic) -> Self {
        Message { store: Store::new(backing), ty, root, whole: OnceCell::new() }
    }

    /// Checks and indexes binary, as [`Document::parse`] does. A `Vec<u8>` or `Bytes` is kept without a copy.
    ///
    /// # Errors
    ///
    /// As [`Document::parse`], and for the few messages that only a `Document` can hold: see [`View::to_message`].
    #[inline]
    pub fn decode(ty: &MessageType, bytes: impl Into<Bytes>) -> Result<Self> {
        Document::parse(ty, bytes)?.try_into()
    }

    /// Like [`Message::decode`], for bytes that are only borrowed. They are copied once.
    ///
    /// # Errors
    ///
    /// As [`Message::decode`].
    pub fn decode_slice(ty: &MessageType, bytes: &[u8]) -> Result<Self> {
        Document::parse_slice(ty, bytes)?.try_into()
    }

    /// Decodes one message that follows its length as a varint, and moves `input` past it.
    ///
    /// # Errors
    ///
    /// If `input` ends early, and as [`Message::decode`]. It is not moved then.
    pub fn decode_delimited(ty: &MessageType, input: &mut &[u8]) -> Result<Self> {
        let cut_off = |reason: String| Error::new(ErrorKind::Truncated, reason);
        let (length, start) = read_varint(input, 0).ok_or_else(|| cut_off("the input holds no whole length".into()))?;
        ty.schema().limits().check_size(length)?;
        let (bytes, rest) = input[start..].split_at_checked(length as usize).ok_or_else(|| {
            cut_off(format!("a message claims {length} bytes, but only {} follow", input.len() - start))
        })?;
        let message = Message::decode_slice(ty, bytes)?;
        *input = rest;
        Ok(message)
    }

    /// Parses text format.
    ///
    /// # Errors
    ///
    /// As [`Document::parse_text`] and [`View::to_message`].
    pub fn parse_text(ty: &MessageType, text: impl AsRef<[u8]>) -> Result<Self> {
        Document::parse_text(ty, text)?.try_into()
    }

    /// Parses JSON.
    ///
    /// # Errors
    ///
    /// As [`Document::parse_json`] and [`View::to_message`].
    pub fn parse_json(ty: &MessageType, json: impl AsRef<[u8]>) -> Result<Self> {
        Document::parse_json(ty, json)?.try_into()
    }

    /// A message from a value of your own type, through serde: see [`Serialized`](crate::Serialized).
    ///
    /// # Errors
    ///
    /// As [`Document::from_serialize`] and [`View::to_message`].
    #[cfg(feature = "serde")]
    pub fn from_serialize(ty: &MessageType, value: &impl serde::Serialize) -> Result<Self> {
        Document::from_serialize(ty, value)?.try_into()
    }

    /// A `google.protobuf.Any` that holds `message`. [`View::unpack`] is the way back.
    ///
    /// # Errors
    ///
    /// If the message is past the size limit.
    pub fn pack(message: View<'_>) -> Result<Self> {
        const ANY: &str = ".google.protobuf.Any";
        let mut any = Message::new(&message.schema().message(ANY).or_else(|_| Schema::tensorflow().message(ANY))?);
        any.set("type_url", message.def().type_url())?;
        any.set("value", Bytes::from(message.try_encode()?))?;
        Ok(any)
    }

    /// The message, to read. Printing, walking and comparing all take a view.
    #[inline]
    pub fn view(&self) -> View<'_> {
        self.store.backing.view(self.store.def(self.ty), &self.root)
    }

    /// The message's type.
    pub fn message_type(&self) -> MessageType {
        self.store.schema().message_type(self.ty)
    }

    view_readers!();

    /// A cursor to the whole message, for a function that takes a [`MessageMut`].
    #[inline]
    pub fn as_cursor(&mut self) -> MessageMut<'_> {
        if self.whole.get().is_some() {
            self.adopt_whole();
        }
        MessageMut { store: &mut self.store, ty: self.ty, value: &mut self.root, depth: 0 }
    }

    /// Otherwise a loop of edits and `as_dynamic` would open everything each time.
    #[cold]
    fn adopt_whole(&mut self) {
        if let Some(whole) = self.whole.take() {
            self.root = Dynamic::Message(*whole);
            self.store = Store::new(Backing::new(self.store.schema().clone()));
            self.store.stays_open = true;
        }
    }

    /// Encodes the message and decodes it again, so that it takes the least memory: all that was opened is closed, and
    /// the old input is let go. A message that was [taken](Message::take) from a large one keeps that alive until then.
    ///
    /// # Errors
    ///
    /// If the message is past the size limit. It is unchanged then.
    pub fn compact(&mut self) -> Result<()> {
        *self = self.view().to_document()?.try_into()?;
        Ok(())
    }

    /// If `T` is `Message` and `ty` a type, has `remove` take a value of that type out of `store`, and gives it as a
    /// message of its own.
    fn move_out<T: Any>(
        store: &mut Store,
        ty: Option<TypeId>,
        remove: impl FnOnce(&Store) -> Option<Dynamic>,
    ) -> Option<T> {
        let mut moved: Option<T> = None;
        let as_message = (&mut moved as &mut dyn Any).downcast_mut::<Option<Message>>()?;
        let ty = ty?;
        store.backing.before_write();
        let root = remove(store)?;
        *as_message = Some(Message::from_parts(store.backing.split(), ty, root));
        moved
    }
}

/// It keeps the document's bytes and index, and fails as [`View::to_message`] does.
impl TryFrom<Document> for Message {
    type Error = Error;

    #[inline(always)]
    fn try_from(document: Document) -> Result<Self> {
        // Lending the document to a call would keep it from being built in its final place.
        let document = if document.is_unusual() { vet::vetted(document)? } else { document };
        let (backing, ty, root) = document.into_stub();
        Ok(Message::from_parts(backing, ty, root))
    }
}

impl View<'_> {
    /// An editable copy. A whole document's bytes are shared; a part is encoded, so that it does not keep them alive.
    ///
    /// # Errors
    ///
    /// It fails, and never drops anything, if the copy needs what a `DynamicMessage` cannot hold: a proto2 string that is
    /// not UTF-8, an unknown field with a known field's number (a wrong wire type, or a number that a closed enum lacks),
    /// or an unknown field inside a map's entry. It also fails on a part that has grown past the size limit; a whole
    /// `Message` can always be cloned.
    pub fn to_message(&self) -> Result<Message> {
        self.to_shared_document()?.try_into()
    }
}

ordered_by_content!(Message, Message::view);

impl<'a> From<&'a Message> for View<'a> {
    fn from(message: &'a Message) -> Self {
        message.view()
    }
}

impl ToValue for Message {
    fn write_to(&self, writer: &mut FieldWriter<'_>) -> Result<()> {
        writer.value(Value::Message(self.view()))
    }

    fn outline(&self) -> Outline<'_> {
        Outline::One(Value::Message(self.view()))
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

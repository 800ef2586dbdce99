//! The fast, read-only form of a message.

use std::ops::Range;

use bytes::Bytes;

use super::home::Home;
use super::{Node, View};
use crate::error::Result;
use crate::index;
use crate::schema::{MessageDef, MessageType, Schema, TypeId};

/// A message as its encoded bytes and one flat index: the fast way to read, and the form that can hold any message.
///
/// Parsing checks everything, so reading cannot fail later. Strings and bytes are borrowed from the input.
///
/// ```
/// use tfreflect::{Document, Schema};
///
/// let ty = Schema::tensorflow().message("NodeDef")?;
/// let node = Document::parse(&ty, b"\x12\x03Add\x0a\x01x".to_vec())?;
/// assert_eq!(node.to_string(), "name: \"x\"\nop: \"Add\"\n");
/// # Ok::<(), tfreflect::Error>(())
/// ```
#[derive(Clone)]
pub struct Document {
    home: Home,
    ty: TypeId,
    root_slots: Range<usize>,
}

impl Document {
    /// The default message of a type: every field unset.
    pub fn new(ty: &MessageType) -> Self {
        Document::empty(ty.schema(), ty.def())
    }

    fn empty(schema: &Schema, def: &MessageDef) -> Self {
        Document { home: Home::new(schema.clone()), ty: def.id, root_slots: 0..0 }
    }

    /// Checks and indexes binary. A `Vec<u8>` or `Bytes` is kept without a copy.
    pub fn parse(ty: &MessageType, bytes: impl Into<Bytes>) -> Result<Self> {
        Document::parse_at(ty.schema(), ty.def(), bytes.into(), 0)
    }

    /// For a message that is to lie `depth` levels inside another.
    pub(crate) fn parse_at(schema: &Schema, def: &MessageDef, bytes: Bytes, depth: u32) -> Result<Self> {
        let mut document = Document::empty(schema, def);
        document.home.slots.reserve(bytes.len().min(4096) / 4);
        document.index(bytes, depth)?;
        Ok(document)
    }

    /// Becomes another message of the same type, in the index's old memory: the fast way through a stream of records.
    ///
    /// After an error it is the default message.
    #[inline]
    pub fn reparse(&mut self, bytes: impl Into<Bytes>) -> Result<()> {
        self.index(bytes.into(), 0)
    }

    fn index(&mut self, bytes: Bytes, depth: u32) -> Result<()> {
        let home = &mut self.home;
        home.forget_embedded();
        let indexed = index::index(&home.schema, home.schema.def(self.ty), &bytes, depth, &mut home.slots);
        let outcome;
        (self.root_slots, home.bytes, outcome) = match indexed {
            Ok(root_slots) => (root_slots, bytes, Ok(())),
            Err(error) => (0..0, Bytes::new(), Err(error)),
        };
        outcome
    }

    /// The message, to read.
    #[inline]
    pub fn view(&self) -> View<'_> {
        let node = Node::Indexed(&self.home.slots[self.root_slots.clone()]);
        View { home: &self.home, def: self.home.schema.def(self.ty), node }
    }

    /// The message's type.
    pub fn message_type(&self) -> MessageType {
        self.home.schema.message_type(self.ty)
    }

    /// The binary that was parsed, as it was. [`View::encode`] gives the canonical form.
    pub fn as_bytes(&self) -> &Bytes {
        &self.home.bytes
    }
}

impl<'a> From<&'a Document> for View<'a> {
    fn from(document: &'a Document) -> Self {
        document.view()
    }
}

impl View<'_> {
    /// A copy that borrows nothing. Fails only if the message is past the size limit.
    pub fn to_document(&self) -> Result<Document> {
        Document::parse_at(self.schema(), self.def, self.encode().into(), 0)
    }

    /// Bytes of this message as a handle of their own, without a copy where the view reads a document.
    pub(crate) fn share(&self, part: &[u8]) -> Bytes {
        self.home.share(part)
    }
}

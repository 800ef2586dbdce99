//! The fast, read-only form of a message.

use std::ops::Range;

use bytes::Bytes;
use prost_reflect::Value as Dynamic;

use super::backing::{Backing, slice_of};
use super::stub::Stub;
use super::{Node, View};
use crate::error::Result;
use crate::index;
use crate::limits::Limits;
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
    backing: Backing,
    ty: TypeId,
    root_slots: Range<usize>,
}

impl Document {
    /// The default message of a type: every field unset.
    pub fn new(ty: &MessageType) -> Self {
        Document { backing: Backing::new(ty.schema().clone()), ty: ty.def().id, root_slots: 0..0 }
    }

    /// Checks and indexes binary, in one pass. A `Vec<u8>` or `Bytes` is kept without a copy.
    ///
    /// # Errors
    ///
    /// If the bytes are damaged, cut off, or past the size or depth [limit](crate::Limits). The error has the offset and
    /// the path of the place.
    #[inline]
    pub fn parse(ty: &MessageType, bytes: impl Into<Bytes>) -> Result<Self> {
        Document::parse_at(ty.schema(), ty.def(), bytes.into(), 0)
    }

    /// Like [`Document::parse`], for bytes that are only borrowed. They are copied once.
    ///
    /// # Errors
    ///
    /// As [`Document::parse`].
    pub fn parse_slice(ty: &MessageType, bytes: &[u8]) -> Result<Self> {
        ty.schema().limits().check_size(bytes.len() as u64)?;
        Document::parse(ty, Bytes::copy_from_slice(bytes))
    }

    /// For a message that is to lie `depth` levels inside another.
    #[inline(always)]
    pub(crate) fn parse_at(schema: &Schema, def: &MessageDef, bytes: Bytes, depth: u32) -> Result<Self> {
        Document::parse_under(schema, schema.limits(), def, bytes, depth)
    }

    #[inline(always)]
    pub(super) fn parse_under(
        schema: &Schema,
        limits: &Limits,
        def: &MessageDef,
        bytes: Bytes,
        depth: u32,
    ) -> Result<Self> {
        // A tiny message gets all that it can need, since growing would cost as much as parsing.
        let expected = (bytes.len() / 2 + 1).min(64).max(bytes.len().min(4096) / 4);
        let mut slots = Vec::with_capacity(expected);
        let indexed = index::index(schema, limits, def, &bytes, depth, &mut slots)?;
        let backing = Backing::with_input(schema.clone(), bytes, slots, indexed.is_unusual);
        Ok(Document { backing, ty: def.id, root_slots: indexed.root })
    }

    /// Becomes another message of the same type, in the index's old memory: the fast way through a stream of records.
    ///
    /// # Errors
    ///
    /// As [`Document::parse`]. The document is then the default message.
    #[inline]
    pub fn reparse(&mut self, bytes: impl Into<Bytes>) -> Result<()> {
        self.index(bytes.into())
    }

    fn index(&mut self, bytes: Bytes) -> Result<()> {
        let backing = &mut self.backing;
        backing.clear_caches();
        let schema = &backing.schema;
        let indexed = index::index(schema, schema.limits(), schema.def(self.ty), &bytes, 0, &mut backing.slots);
        match indexed {
            Ok(indexed) => {
                self.root_slots = indexed.root;
                backing.bytes = bytes;
                backing.is_unusual = indexed.is_unusual;
                Ok(())
            }
            Err(error) => {
                self.root_slots = 0..0;
                backing.bytes = Bytes::new();
                backing.slots.clear();
                Err(error)
            }
        }
    }

    /// The default message, with room for as large an index set aside but not yet touched. One that grew to that size
    /// would leave its smaller forms behind in the allocator.
    pub(crate) fn blank_with_room(&self) -> Document {
        let mut blank = Document::new(&self.message_type());
        let _ = blank.backing.slots.try_reserve_exact(self.backing.slots.capacity());
        blank
    }

    /// Whether it has unknown fields, or strings that are not UTF-8.
    #[inline]
    pub(crate) fn is_unusual(&self) -> bool {
        self.backing.is_unusual
    }

    /// Orders the unknown fields as a `Message` has them.
    pub(crate) fn group_unknown_fields(&mut self) {
        let Backing { schema, slots, .. } = &mut self.backing;
        index::group_unknown_fields(schema, schema.def(self.ty), self.root_slots.clone(), slots);
    }

    /// The backing of a `Message`, its type, and the stub that stands for all of it.
    #[inline]
    pub(crate) fn into_stub(self) -> (Backing, TypeId, Dynamic) {
        (self.backing, self.ty, Stub::indexed(self.root_slots))
    }

    /// The message, to read.
    #[inline]
    pub fn view(&self) -> View<'_> {
        let node = Node::Indexed(&self.backing.slots[self.root_slots.clone()]);
        View { backing: &self.backing, def: self.backing.schema.def(self.ty), node }
    }

    /// The message's type.
    pub fn message_type(&self) -> MessageType {
        self.backing.schema.message_type(self.ty)
    }

    /// The binary that was parsed, as it was. [`View::encode`] gives the canonical form.
    pub fn as_bytes(&self) -> &Bytes {
        &self.backing.bytes
    }
}

impl<'a> From<&'a Document> for View<'a> {
    fn from(document: &'a Document) -> Self {
        document.view()
    }
}

impl View<'_> {
    /// The size of all the binary that this is a part of, which the expansion limit goes by.
    pub(crate) fn document_size(&self) -> u64 {
        self.backing.input().bytes.len() as u64
    }

    /// A copy that borrows nothing, in canonical binary. It costs encoding and parsing.
    ///
    /// # Errors
    ///
    /// If the message is past the size limit.
    pub fn to_document(&self) -> Result<Document> {
        Document::parse_at(self.schema(), self.def, self.encode().into(), 0)
    }

    /// Whether this is the outermost message of its input, and has a field.
    #[inline]
    pub(super) fn is_whole_input(&self) -> bool {
        // The first slot stands for the outermost message.
        matches!((self.node, self.backing.slots.first()), (Node::Indexed(own @ [_, ..]), Some(root))
            if std::ptr::eq(own, &self.backing.slots[root.range()]))
    }

    /// Like [`View::to_document`], but a whole input is shared rather than encoded.
    pub(crate) fn to_shared_document(self) -> Result<Document> {
        if self.is_whole_input() {
            let root_slots = self.backing.slots[0].range();
            return Ok(Document { backing: self.backing.clone(), ty: self.def.id, root_slots });
        }
        self.to_document()
    }

    /// Bytes of one of this message's singular fields as a handle of their own, without a copy if they lie in the
    /// input or in `Bytes`.
    pub(crate) fn share(&self, part: &[u8]) -> Bytes {
        let stored = match self.node {
            Node::Indexed(_) => None,
            _ => self.stored_fields().find_map(|(_, value)| slice_of(value.as_bytes()?, part)),
        };
        stored.unwrap_or_else(|| self.backing.share(part))
    }
}

//! Writes a new message straight to wire bytes, checked against its type.

use std::fmt;

use bytes::Bytes;

use crate::edit::{Destination, Extent, FieldWriter, Outline, ToValue};
use crate::error::{Error, Result};
use crate::location::Location;
use crate::path::{Hop, Resolved, Selector};
use crate::schema::{Field, FieldDef, MessageType, Shape, TypeId};
use crate::view::{Backing, Document, Raw, Value, View, write_element, write_field};
use crate::wire::{Mark, Open, Writer};

/// The fastest way to write a new message: append only, checked against the type, and straight to wire bytes.
///
/// Fields are named by name, tag or [`Field`], and are written in the order given. As in any binary message, a list or
/// map grows with each call, a later single value replaces an earlier one, and two messages for one field are merged. A
/// call that fails writes nothing. After [`Builder::finish`] it is empty and ready for the next message.
///
/// ```
/// use tfreflect::{Builder, Schema};
///
/// let mut graph = Builder::new(&Schema::tensorflow().message("GraphDef")?);
/// for name in ["x", "y"] {
///     graph.message("node", |node| {
///         node.value("name", name)?.value("op", "Placeholder")?;
///         node.entry("attr", "dtype", |attr| attr.value("type", "DT_FLOAT"))
///     })?;
/// }
/// let graph = graph.finish()?;
/// assert_eq!(graph.get::<&str>(r#"node[1].attr["dtype"].type"#)?, "DT_FLOAT");
/// # Ok::<(), tfreflect::Error>(())
/// ```
pub struct Builder {
    /// It holds only the schema, and gives the empty views that selectors are checked against.
    backing: Backing,
    root: TypeId,
    out: Writer,
    level: Level,
    /// The levels around the current one, each with the start of the record that is open in it.
    outer: Vec<(Level, Mark, Open)>,
    /// Whether `out` still holds the last message that was finished.
    is_finished: bool,
}

/// A message that is being written.
#[derive(Clone, Copy)]
struct Level {
    ty: TypeId,
    /// No field from this index on has been written, so a zero for one of them has nothing to replace.
    untouched_from: u32,
}

impl Builder {
    /// An empty builder of messages of type `ty`.
    pub fn new(ty: &MessageType) -> Self {
        let root = ty.def().id;
        Builder {
            backing: Backing::new(ty.schema().clone()),
            root,
            out: Writer::default(),
            level: Level { ty: root, untouched_from: 0 },
            outer: Vec::new(),
            is_finished: false,
        }
    }

    /// Writes a field's value, or appends one element or several to a list, or entries to a map. [`ToValue`] lists what
    /// `value` can be; `None` writes nothing.
    ///
    /// # Errors
    ///
    /// If the message has no such field, or the value does not suit it.
    #[inline]
    pub fn value(&mut self, field: impl Selector, value: impl ToValue) -> Result<&mut Self> {
        let index = self.field_index(&field)?;
        self.restart_if_finished();
        let field = Field::new(&self.backing.schema, &self.backing.schema.def(self.level.ty).fields[index]);
        let extent = if field.def.is_repeated() { Extent::Appended } else { Extent::One };
        let destination = Destination::new(field, extent, self.outer.len() as u32);
        let may_drop_zero = field.def.shape == Shape::Implicit && field.def.index >= self.level.untouched_from;
        let mark = self.out.mark();
        if let Err(error) = write_value(destination, &value, may_drop_zero, &mut self.out) {
            self.out.rewind(mark);
            return Err(inside(field.def, error));
        }
        self.level.untouched_from = self.level.untouched_from.max(index as u32 + 1);
        Ok(self)
    }

    /// Writes a message field, or appends a message to a list. `fill` gets this builder to write its fields with.
    ///
    /// # Errors
    ///
    /// If the message has no such field, that holds no messages, or one here would be past the depth limit; and the
    /// error of `fill`.
    #[inline]
    pub fn message(
        &mut self,
        field: impl Selector,
        fill: impl FnOnce(&mut Builder) -> Result<&mut Builder>,
    ) -> Result<&mut Self> {
        let index = self.field_index(&field)?;
        let field = self.field(index);
        if field.is_map() || field.child().is_none() {
            let way = if field.is_map() { "use `entry`" } else { "use `value`" };
            return Err(Error::mismatch(format!("{field} holds {}, not messages", field.type_name())).with_hint(way));
        }
        self.nested(index, fill).map_err(|error| self.locate(index, error))?;
        Ok(self)
    }

    /// Appends an entry to a map of messages. `fill` gets this builder to write the fields of its value with.
    ///
    /// # Errors
    ///
    /// If the field is no map of messages, or `key` does not suit it; and as [`Builder::message`].
    #[inline]
    pub fn entry(
        &mut self,
        field: impl Selector,
        key: impl ToValue,
        fill: impl FnOnce(&mut Builder) -> Result<&mut Builder>,
    ) -> Result<&mut Self> {
        let index = self.field_index(&field)?;
        let field = self.field(index);
        if !field.is_map() || field.held().child().is_none() {
            let reason = format!("{field} holds {}, which is no map of messages", field.type_name());
            return Err(Error::mismatch(reason).with_hint("`value` takes a key and a value as a pair"));
        }
        let written = self.nested(index, |entry| {
            let key_field = Field::new(&entry.backing.schema, &entry.backing.schema.def(entry.level.ty).fields[0]);
            let destination = Destination::new(key_field, Extent::One, entry.outer.len() as u32);
            match key.outline() {
                Outline::One(key) => write_element(key_field.def, destination.admit(key)?, &mut entry.out),
                _ => key.write_to(&mut FieldWriter::new(destination, &mut entry.out))?,
            }
            entry.nested(1, fill).map_err(|error| under(&key, error))?;
            Ok(entry)
        });
        written.map_err(|error| self.locate(index, error))?;
        Ok(self)
    }

    /// Drops all that has been written, as for a record that turns out to be bad. Inside a `fill` it does nothing:
    /// there, an error drops what that `fill` wrote.
    pub fn clear(&mut self) {
        self.is_finished |= self.outer.is_empty();
    }

    /// The message, indexed for reading. The builder is empty afterwards.
    ///
    /// # Errors
    ///
    /// As [`Builder::finish_bytes`].
    pub fn finish(&mut self) -> Result<Document> {
        const MAX_COPIED: usize = 64 << 10;
        let bytes = match self.finish_bytes()? {
            small if small.len() <= MAX_COPIED => Bytes::copy_from_slice(small),
            _ => std::mem::take(&mut self.out).finish().into(),
        };
        Document::parse_at(&self.backing.schema, self.backing.schema.def(self.root), bytes, 0)
    }

    /// The message as binary, in the builder's own memory: a stream of records is written with no allocation. The
    /// builder is empty afterwards.
    ///
    /// The bytes are canonical if the fields came in order of number, each packed list in one call, and map keys in
    /// order.
    ///
    /// # Errors
    ///
    /// If the message is past the size limit, or this is called inside a `fill`.
    pub fn finish_bytes(&mut self) -> Result<&[u8]> {
        if !self.outer.is_empty() {
            return Err(Error::mismatch("a builder cannot be finished while it is inside a message"));
        }
        self.restart_if_finished();
        self.is_finished = true;
        self.backing.schema.limits().check_size(self.out.len() as u64)?;
        Ok(self.out.settle())
    }

    /// Writes one record of the message field at `index`, with the contents that `fill` writes.
    #[inline]
    fn nested(&mut self, index: usize, fill: impl FnOnce(&mut Builder) -> Result<&mut Builder>) -> Result<()> {
        self.restart_if_finished();
        let depth = self.outer.len() + 1;
        self.backing.schema.limits().check_depth(depth as u32)?;
        let field = &self.backing.schema.def(self.level.ty).fields[index];
        // A second record of one message is merged into the first, so its zeros may have something to replace.
        let may_merge = !field.is_repeated() && field.index < self.level.untouched_from;
        self.level.untouched_from = self.level.untouched_from.max(field.index + 1);
        self.outer.push((self.level, self.out.mark(), self.out.open(field)));
        let untouched_from = if may_merge { u32::MAX } else { 0 };
        self.level = Level { ty: field.message.unwrap_or(field.owner), untouched_from };
        let filled = fill(self).map(drop);
        // Only swapping builders inside `fill` can leave another depth here.
        let Some((level, mark, record)) = self.outer.pop().filter(|_| self.outer.len() + 1 == depth) else {
            return Err(Error::mismatch("a builder was replaced while it was inside a message"));
        };
        self.level = level;
        match filled {
            Ok(()) => self.out.close(record),
            Err(_) => self.out.rewind(mark),
        }
        filled
    }

    /// The output, for records that the caller knows to suit the current message.
    #[inline]
    pub(crate) fn unchecked_output(&mut self) -> &mut Writer {
        self.restart_if_finished();
        &mut self.out
    }

    #[inline]
    fn restart_if_finished(&mut self) {
        if self.is_finished {
            self.is_finished = false;
            self.level.untouched_from = 0;
            self.out.rewind(Mark::default());
        }
    }

    #[inline]
    fn field(&self, index: usize) -> Field<'_> {
        Field::new(&self.backing.schema, &self.backing.schema.def(self.level.ty).fields[index])
    }

    #[cold]
    fn locate(&self, index: usize, error: Error) -> Error {
        match self.backing.schema.def(self.level.ty).fields.get(index) {
            Some(field) => inside(field, error),
            None => error,
        }
    }

    #[inline(always)]
    fn field_index(&self, field: &impl Selector) -> Result<usize> {
        let view = self.backing.default_view(self.backing.schema.def(self.level.ty));
        let resolved = field.resolve(view)?;
        resolved.field_index().map_or_else(|| index_of_only_step(&resolved, view), Ok)
    }
}

#[cold]
fn index_of_only_step(path: &Resolved<'_>, view: View<'_>) -> Result<usize> {
    match path.fixed_hops(view.schema(), view.def()).as_deref() {
        Some([Hop::Field(field)]) => Ok(field.index as usize),
        _ => Err(Error::unsupported(format!("a builder takes one field, and `{}` is a path", path.text(view)))
            .with_hint("go into a message with `message`, and into a map with `entry`")),
    }
}

#[inline]
fn write_value(to: Destination<'_>, value: &impl ToValue, may_drop_zero: bool, out: &mut Writer) -> Result<()> {
    let field = to.field.def;
    let one = match value.outline() {
        Outline::Absent => return Ok(()),
        Outline::One(Value::Message(_)) | Outline::Sequence { is_plain: false } | Outline::Other => {
            write_field(field, to.check(value)?.view().raw_or_default(field), out);
            return Ok(());
        }
        Outline::Sequence { is_plain: true } => return value.write_to(&mut FieldWriter::new(to, out)),
        Outline::One(one) => one,
        Outline::Shared(bytes) => Value::Bytes(bytes),
    };
    match to.admit(one)? {
        raw if may_drop_zero && raw.is_zero() => {}
        Raw::Bits(bits) if field.is_packed => {
            let run = out.open(field);
            out.bits(field.kind, bits);
            out.close(run);
        }
        raw => write_element(field, raw, out),
    }
    Ok(())
}

#[cold]
fn inside(field: &FieldDef, error: Error) -> Error {
    let place = Location::default().field(&field.path_name());
    // Elements are not counted, so the place is all of them.
    let is_in_element =
        field.shape == Shape::List && !error.location().is_root() && !error.location().as_str().starts_with('[');
    error.inside(if is_in_element { place.subscript('*') } else { place })
}

#[cold]
fn under(key: &dyn ToValue, error: Error) -> Error {
    error.inside(match key.outline() {
        Outline::One(key) => Location::default().subscript(key),
        _ => Location::default().subscript('*').field("value"),
    })
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Builder").field(&self.backing.schema.def(self.level.ty).full_name).finish()
    }
}

//! The ways to say which field is meant.

use std::borrow::Cow;

use super::program::{Op, OpId};
use super::select::{self, Mode, Visitor};
use super::trail::{Hop, Hops};
use super::{BoundPath, FieldPath, ends, recent};
use crate::error::{Error, Result};
use crate::location::Location;
use crate::schema::{Field, MessageDef, MessageType, Schema};
use crate::view::View;

/// Says where in a message to read or write.
///
/// | Selector | Means |
/// | --- | --- |
/// | `&str`, `String` | a field's `.proto` or camelCase name, or any path |
/// | `u32` | the field with that tag |
/// | [`Field`] | that field |
/// | [`FieldPath`] | a path that is parsed already |
/// | [`BoundPath`] | a path that is checked already |
/// | [`Location`] | the place of a match, a difference or an error |
///
/// A thread remembers the last hundred or so paths that it was given as text, and their schemas, so a path in a loop
/// is parsed once.
///
/// This trait is sealed.
pub trait Selector {
    #[doc(hidden)]
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>>;
}

/// A selector checked against one view's type.
#[allow(unnameable_types, reason = "this is what seals the trait")]
pub struct Resolved<'s>(Form<'s>);

enum Form<'s> {
    /// A field's index: the common case needs no parsing and no allocation.
    Field(u32),
    Path(Cow<'s, BoundPath>),
}

impl Resolved<'_> {
    pub(crate) fn is_single(&self) -> bool {
        match &self.0 {
            Form::Field(_) => true,
            Form::Path(path) => path.is_single(),
        }
    }

    /// Whether this is `.`.
    pub(crate) fn is_root(&self) -> bool {
        matches!(&self.0, Form::Path(path) if matches!(path.0.program.ops[path.0.start], Op::Done))
    }

    /// The field's index, if the selector is one field and no more.
    #[inline]
    pub(crate) fn field_index(&self) -> Option<usize> {
        match self.0 {
            Form::Field(index) => Some(index as usize),
            Form::Path(_) => None,
        }
    }

    /// The list's index, if the selector is `field[*]` and no more.
    pub(crate) fn each_of_field_index(&self) -> Option<usize> {
        let Form::Path(path) = &self.0 else { return None };
        let ops = &path.0.program.ops;
        let Op::Field((index, next)) = ops[path.0.start] else { return None };
        matches!(ops[next], Op::Slice(None, None, end) if matches!(ops[end], Op::Done)).then_some(index)
    }

    /// The map's index, if the selector is `field[*].value` and no more.
    pub(crate) fn each_value_of_map_index(&self) -> Option<usize> {
        let Form::Path(path) = &self.0 else { return None };
        let ops = &path.0.program.ops;
        let Op::Field((index, next)) = ops[path.0.start] else { return None };
        let Op::Entries(next) = ops[next] else { return None };
        matches!(ops[next], Op::Field((1, end)) if matches!(ops[end], Op::Done)).then_some(index)
    }

    /// Calls `visitor` with each match until it returns `false`.
    #[inline]
    pub(crate) fn visit<'a>(&self, view: View<'a>, mode: Mode, visitor: Visitor<'_, 'a>) -> Result<()> {
        self.visit_at(view, 0, mode, visitor)
    }

    /// The same, for a message that lies `depth` levels inside another.
    #[inline]
    pub(crate) fn visit_at<'a>(&self, view: View<'a>, depth: u32, mode: Mode, visitor: Visitor<'_, 'a>) -> Result<()> {
        self.with_ops(|ops, start| select::run(ops, start, view, depth, mode, visitor))
    }

    /// Calls `visitor` with the default value of each kind of place where the selector can end.
    pub(crate) fn visit_ends<'a>(&self, view: View<'a>, visitor: Visitor<'_, 'a>) -> Result<()> {
        self.with_ops(|ops, start| ends::visit(ops, start, view, visitor))
    }

    #[inline]
    fn with_ops<T>(&self, run: impl FnOnce(&[Op], OpId) -> T) -> T {
        match &self.0 {
            Form::Field(index) => run(&[Op::Field((*index as usize, 1)), Op::Done], 0),
            Form::Path(path) => run(&path.0.program.ops, path.0.start),
        }
    }

    /// The way from a message of type `def`, if it is only fields and keys, and so the same whatever the data.
    #[inline]
    pub(crate) fn fixed_hops<'h>(&'h self, schema: &'h Schema, def: &'h MessageDef) -> Option<Hops<'h>> {
        let mut hops = Hops::new();
        let path = match &self.0 {
            Form::Field(index) => {
                hops.push(Hop::Field(&def.fields[*index as usize]));
                return Some(hops);
            }
            Form::Path(path) => &path.0,
        };
        let mut owner = def;
        let mut op = path.start;
        loop {
            op = match &path.program.ops[op] {
                Op::Done => return Some(hops),
                &Op::Field((index, next)) => {
                    let field = &owner.fields[index];
                    hops.push(Hop::Field(field));
                    owner = field.message.map_or(owner, |id| schema.def(id));
                    next
                }
                Op::Entry(key, next) => {
                    hops.push(Hop::Entry(key.get()));
                    *next
                }
                _ => return None,
            };
        }
    }

    /// If the path ends in `[start:end]`: the path to the lists, and the two bounds.
    pub(crate) fn last_slice(&self) -> Option<(Resolved<'_>, Option<i64>, Option<i64>)> {
        let Form::Path(path) = &self.0 else { return None };
        let (lists, start, end) = path.0.last_slice.as_ref()?;
        Some((Resolved(Form::Path(Cow::Borrowed(lists))), *start, *end))
    }

    /// For error messages.
    pub(crate) fn text(&self, view: View<'_>) -> String {
        match &self.0 {
            Form::Field(index) => view.def().fields[*index as usize].path_name().into_owned(),
            Form::Path(path) => path.to_string(),
        }
    }
}

#[inline]
pub(super) fn is_of(ty: &MessageType, view: View<'_>) -> bool {
    ty.schema().shares_types_with(view.schema()) && ty.def().id == view.def().id
}

#[inline]
pub(super) fn check_type(text: &str, ty: &MessageType, view: View<'_>) -> Result<()> {
    if is_of(ty, view) {
        return Ok(());
    }
    let found = if ty.full_name() == view.def().full_name { "that of another schema" } else { &view.def().full_name };
    Err(Error::mismatch(format!("`{text}` is bound to {ty}, not to {found}")))
}

impl Selector for str {
    // Inlined, a literal name is compared as a number or two.
    #[inline(always)]
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        if let Some(field) = view.def().fields.iter().find(|field| field.name == self && !field.is_extension) {
            return Ok(Resolved(Form::Field(field.index)));
        }
        resolve_text(self, view)
    }
}

fn resolve_text(text: &str, view: View<'_>) -> Result<Resolved<'static>> {
    let is_name = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let by_text_name = || view.def().fields.iter().find(|field| field.is_extension && field.text_name() == text);
    Ok(Resolved(match if is_name { view.def().field_named(text) } else { by_text_name() } {
        Some(field) => Form::Field(field.index),
        None => Form::Path(Cow::Owned(recent::bind(text, view)?)),
    }))
}

impl Selector for Location {
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        self.as_str().resolve(view)
    }
}

impl Selector for String {
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        self.as_str().resolve(view)
    }
}

impl Selector for u32 {
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        Ok(Resolved(Form::Field(view.def().field_by_tag(*self)?.index)))
    }
}

impl Selector for Field<'_> {
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        let is_ours = std::ptr::eq(self.owner(), view.def()) || self.owner().full_name == view.def().full_name;
        if !is_ours {
            return Err(Error::mismatch(format!("{self} is no field of {}", view.def().full_name))
                .suggesting(self.name(), view.def().fields.iter().map(|field| field.name.as_str())));
        }
        Ok(Resolved(Form::Field(view.def().field_by_tag(self.number())?.index)))
    }
}

impl Selector for FieldPath {
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        let bind = || self.bind(&view.message_type());
        let first = self.first_binding.get_or_try_init(bind)?;
        Ok(Resolved(Form::Path(if is_of(&first.0.ty, view) { Cow::Borrowed(first) } else { Cow::Owned(bind()?) })))
    }
}

impl Selector for BoundPath {
    #[inline]
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        check_type(&self.0.text, &self.0.ty, view)?;
        Ok(Resolved(Form::Path(Cow::Borrowed(self))))
    }
}

impl<S: Selector + ?Sized> Selector for &S {
    #[inline]
    fn resolve(&self, view: View<'_>) -> Result<Resolved<'_>> {
        (**self).resolve(view)
    }
}
